//! Normalises, quotes and recognises the labels of controls.

use url::Url;

use super::phrase::{NormalizedText, PhrasePatterns, phrases};
use crate::text::truncate::take_chars;

/// Only this many leading characters of a label are classified.
const MAX_LABEL_LENGTH: usize = 500;

pub fn is_sign_out_label(label: &str) -> bool {
    phrases!(SIGN_OUT).is_match(&NormalizedText::new(truncate_label(label)))
}

pub fn is_sign_in_label(label: &str) -> bool {
    phrases!(SIGN_IN).is_match(&NormalizedText::new(truncate_label(label)))
}

/// Splits `text` into lower-case words, also at `camelCase` and between letters and digits.
pub fn split_words(text: &str) -> Vec<String> {
    NormalizedText::new(truncate_label(text)).words().map(str::to_owned).collect()
}

pub fn is_sign_out_url(url: &Url) -> bool {
    let last = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let command = last.split('.').next().unwrap_or_default().replace(['-', '_'], "");
    matches!(&*command.to_lowercase(), "logout" | "signout" | "logoff")
}

pub(super) fn truncate_label(text: &str) -> &str {
    take_chars(text, MAX_LABEL_LENGTH)
}

/// Returns the normalised letters of `text`, without the filler words that `allow` may omit.
pub(super) fn normalize_label(text: &str) -> String {
    let whole = NormalizedText::new(truncate_label(text));
    let mut stripped = whole.clone();
    phrases!(FILLER).remove_from(&mut stripped);
    if stripped.word_count() == 0 { whole } else { stripped }.letters().to_owned()
}

/// Quotes `label` as a JSON string, which is valid YAML for any content.
pub(super) fn quote_label(label: &str) -> serde_json::Value {
    truncate_label(label).split_whitespace().collect::<Vec<_>>().join(" ").into()
}

/// Returns the scenario line that allows the control `label`.
pub fn format_allow_line(label: &str) -> String {
    format!("`allow: [{}]`", quote_label(label))
}
