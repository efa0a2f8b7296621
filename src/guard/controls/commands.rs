//! Recognises controls that change state without being high-risk: Approve, Disable, "Run now".
//!
//! Their writes are often GET requests, so the method does not identify them.

use url::Url;

use super::{
    label::{format_allow_line, quote_label, truncate_label},
    phrase::{NormalizedText, PhrasePatterns, phrases},
};
use crate::{
    guard::{
        SUPPRESS_RULE,
        operation::{CommandStrength, OperationName, RequestOperation},
    },
    trace::Denial,
};

/// A longer label is the title of a record or an article.
const MAX_LABEL_WORDS: usize = 5;

/// The attributes of a link that indicate whether it changes state.
pub struct LinkAttributes<'a> {
    pub labels: &'a [String],
    pub url: &'a Url,
    /// The method that `data-method`, `hx-post` or a similar attribute declares.
    pub declared_method: Option<&'a str>,
    /// It is inside a navigation landmark.
    pub is_in_navigation: bool,
}

/// Returns how certainly a control with one of these `labels` changes state.
pub fn get_command_strength(labels: &[String]) -> CommandStrength {
    let get_strength = |label: &String| {
        let mut normalized = NormalizedText::new(truncate_label(label));
        phrases!(PREAMBLE).remove_from(&mut normalized);
        let words: Vec<_> = normalized.words().collect();
        if words.len() > MAX_LABEL_WORDS || phrases!(CHANGES_VIEW).is_match(&normalized) {
            CommandStrength::None
        } else if phrases!(COMMAND).is_match(&normalized) {
            CommandStrength::Certain
        } else {
            OperationName::parse(&words[..words.len().min(2)].join(" ")).get_command_strength()
        }
    };
    labels.iter().map(get_strength).max().unwrap_or_default()
}

impl LinkAttributes<'_> {
    /// Checks whether following the link probably changes data on the server.
    pub fn changes_state(&self) -> bool {
        let operation = RequestOperation::parse(self.url, "");
        if self.declared_method.is_some_and(|method| !method.eq_ignore_ascii_case("get"))
            || operation.has_nonce()
        {
            return true;
        }
        let labels: Vec<_> =
            self.labels.iter().map(|label| NormalizedText::new(truncate_label(label))).collect();
        let has_phrase =
            |phrases: &PhrasePatterns| labels.iter().any(|label| phrases.is_match(label));
        let is_single_word = labels.iter().any(|label| label.word_count() == 1);
        // "Approve the budget" at `/issues/7` is the title of a record.
        let is_record_title =
            operation.is_record_path() && !is_single_word && !has_phrase(phrases!(COMMAND));
        let is_page_name = has_phrase(phrases!(PAGE_NAME));
        // "Archive 2024" at `/archive/2024`, "Run 7" at `/run/7`.
        let is_numbered_page = operation.is_record_path()
            && labels
                .iter()
                .any(|label| label.words().nth(1).is_some_and(|word| word.parse::<u32>().is_ok()));
        use CommandStrength::*;
        match (get_command_strength(self.labels), operation.get_command_strength()) {
            (_, Certain) => true,
            (Certain, Ambiguous) => true,
            (Certain, None) => !is_record_title,
            (_, Ambiguous) if operation.is_record_action() => true,
            (Ambiguous, _) if self.is_in_navigation || is_page_name || is_numbered_page => false,
            (Ambiguous, Ambiguous) => {
                operation.has_record_id() || !has_phrase(phrases!(NOUN_LABEL))
            }
            (Ambiguous, None) => {
                operation.has_record_id()
                    && !operation.is_record_path()
                    && !has_phrase(phrases!(EXIT_LABEL))
            }
            (None, _) => false,
        }
    }

    /// Returns the denial for following the link autonomously.
    pub fn to_denial(&self) -> Denial {
        let label = self.labels.first().map_or(self.url.path(), String::as_str);
        Denial {
            rule: format!(
                "{SUPPRESS_RULE}. This link looks like a write. To permit it, add {}",
                format_allow_line(label)
            ),
            operation: format!("click {}", quote_label(label)),
        }
    }
}
