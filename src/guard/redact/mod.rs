//! Masks secrets in text.
//!
//! Text is searched as is and under up to three layers of encoding, in any order: percent and form
//! encoding, backslash escapes, HTML entities and base64 (either alphabet, at any offset).
//! A secret becomes `${VARIABLE}`, and a cookie or token `[redacted]`. In a flow, a plain
//! occurrence becomes a reference, so the spec still runs.
//!
//! A credential in a URL (`?access_token=...`) is masked even if its value was never registered.
//!
//! Masking `admin` in `/admin/users` or "administration" would corrupt the report and reveal the
//! password. So where a secret is masked depends on how likely a coincidental match is:
//!
//! | The secret | Is masked |
//! | --- | --- |
//! | A common word (see below) | only in the contexts listed below |
//! | Another word or number of under eight characters | wherever it is a whole word |
//! | Anything else | everywhere; from twelve characters on, case-insensitively |
//!
//! A common word is one such as `admin` or `test`, any value of three characters or fewer, or a
//! word in the host or path of a URL seen before any secret was typed. It is masked where it is
//! typed or is the whole text, follows a key such as `password:`, is a query's value, is in
//! base64, or is in a line about typing or signing in.
//!
//! Not covered: a common word that a page echoes without such context; a secret that is hashed,
//! compressed, encrypted, split or partly shown (except a prefix followed by an ellipsis); and
//! images. If the user name equals the password, both are typed as the same reference, so a page
//! that shows the name reveals the password.

mod context;
mod decode;
pub(super) mod log;
#[cfg(test)]
mod tests;
mod trace;

use std::{cmp::Reverse, ops::Range, sync::OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use url::Url;

use crate::scenario::{Secret, find_url_tokens};
use context::{PublicUrlParts, ValueOccurrence, ValueRarity, is_probable_token};
use decode::Encoding;

const OPAQUE_MASK: &str = "[redacted]";
const MAX_ENCODING_LAYERS: usize = 3;
/// A shorter value matches by chance when prose is decoded as base64.
const MIN_BASE64_MATCH_LENGTH: usize = 3;
/// From this length on, a case-insensitive match is not a coincidence.
const MIN_CASE_INSENSITIVE_LENGTH: usize = 12;
const MIN_TRUNCATED_LENGTH: usize = 8;
const MIN_ALPHABETIC_PREFIX_LENGTH: usize = 14;

const MAX_KNOWN_VALUES: usize = 500;

/// Stands for a token that is recognised by its position in a URL.
static URL_TOKEN: SensitiveValue = SensitiveValue { variable: None, value: String::new() };

#[derive(Clone, Default)]
pub struct Redactor {
    values: Vec<SensitiveValue>,
    public_url_parts: PublicUrlParts,
    /// Built on first use.
    index: OnceLock<SecretSearchIndex>,
}

#[derive(Clone, PartialEq)]
struct SensitiveValue {
    /// `None` for a cookie or token.
    variable: Option<String>,
    value: String,
}

#[derive(Clone)]
struct SecretSearchIndex {
    automaton: AhoCorasick,
    needles: Vec<SecretPattern>,
    encodings: Vec<Encoding>,
    min_length: usize,
}

/// One spelling of a known value.
#[derive(Clone)]
struct SecretPattern {
    text: String,
    value_index: usize,
    rarity: ValueRarity,
}

/// The kind of text being redacted, which decides where a common word counts as the secret.
#[derive(Clone, Copy, PartialEq)]
enum TextKind {
    /// Messages, steps and values.
    Prose,
    /// As `Prose`, but "Sign in as admin" names a role, and that text identifies the goal.
    GoalName,
    /// The app's own URLs and labels.
    App,
}

struct SecretMatch<'a> {
    span: Range<usize>,
    sensitive: &'a SensitiveValue,
    /// The match is unencoded or only URL-encoded.
    is_plain_or_url_encoded: bool,
}

impl SensitiveValue {
    fn format_mask(&self) -> String {
        self.variable.as_ref().map_or(OPAQUE_MASK.to_owned(), |name| format!("${{{name}}}"))
    }

    /// Returns the value and the unencoded variants that pages and browsers derive from it.
    fn get_variants(&self) -> indexmap::IndexSet<String> {
        let normalized = self.value.split_whitespace().collect::<Vec<_>>().join(" ");
        let token = strip_auth_scheme(&self.value).to_owned();
        // A browser encodes the rest of a URL but leaves `%41` unchanged.
        let decoded = super::pattern::percent_decode(&self.value);
        let spellings = [self.value.clone(), normalized, token, decoded];
        let spellings = spellings.into_iter().chain(get_card_formats(&self.value));
        spellings.filter(|spelling| !spelling.is_empty()).collect()
    }
}

/// Returns the usual groupings of `value`, if it has the digits of a card number.
fn get_card_formats(value: &str) -> Vec<String> {
    let digits = value.replace([' ', '-'], "");
    if !(14..=16).contains(&digits.len()) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Vec::new();
    }
    let in_fours = [&digits[..4], &digits[4..8], &digits[8..12], &digits[12..]];
    let as_amex = [&digits[..4], &digits[4..10], &digits[10..]];
    ["", " ", "-"]
        .into_iter()
        .flat_map(|separator| [in_fours.join(separator), as_amex.join(separator)])
        .collect()
}

/// Returns the token of `Bearer token`, or `value` if it has no authentication scheme.
fn strip_auth_scheme(value: &str) -> &str {
    let is_scheme =
        |word: &str| matches!(&*word.to_ascii_lowercase(), "bearer" | "basic" | "token");
    let token = value.split_once(' ').filter(|(scheme, rest)| is_scheme(scheme) && rest.len() >= 8);
    token.map_or(value, |(_, token)| token.trim())
}

impl Redactor {
    pub fn new(secrets: &[Secret]) -> Redactor {
        let mut redactor = Redactor::default();
        secrets.iter().for_each(|secret| redactor.register_secret(&secret.variable, &secret.value));
        redactor
    }

    pub fn register_secret(&mut self, variable: &str, value: &str) {
        self.add_value(SensitiveValue {
            variable: Some(variable.to_owned()),
            value: value.to_owned(),
        });
    }

    /// Registers a cookie or token. Ignores a short or plain `value`.
    pub fn register_token(&mut self, value: &str) {
        let value = strip_auth_scheme(value.trim().trim_matches('"'));
        if is_probable_token(value) {
            self.add_value(SensitiveValue { variable: None, value: value.to_owned() });
        }
    }

    /// Registers the tokens in `url`, so that they are also masked where a page echoes them.
    pub fn register_url_tokens(&mut self, url: &Url) {
        // Signed URLs produce unboundedly many tokens, and each one rebuilds the index.
        if self.values.len() < MAX_KNOWN_VALUES {
            find_url_tokens(url.as_str())
                .into_iter()
                .for_each(|span| self.register_token(&url.as_str()[span]));
        }
    }

    fn add_value(&mut self, sensitive: SensitiveValue) {
        log::register_value(&sensitive);
        self.insert_value(sensitive);
    }

    fn insert_value(&mut self, sensitive: SensitiveValue) {
        if !sensitive.value.is_empty() && !self.values.contains(&sensitive) {
            self.values.push(sensitive);
            self.index.take();
        }
    }

    /// Records a `url` that was seen before any secret was typed, so its words are not secret.
    pub fn record_public_url(&mut self, url: &Url) {
        self.public_url_parts.record_url(url);
        self.index.take();
    }

    /// Returns the variable of the secret that equals `value`.
    pub fn find_variable(&self, value: &str) -> Option<&str> {
        self.values
            .iter()
            .filter(|entry| entry.value == value)
            .find_map(|entry| entry.variable.as_deref())
    }

    /// Returns whether `redact` would change `text`.
    pub fn needs_redaction(&self, text: &str) -> bool {
        !self.find_matches(text, TextKind::Prose).is_empty()
    }

    /// Returns whether `text` contains a secret, as opposed to a cookie or token of the app.
    pub fn contains_secret(&self, text: &str) -> bool {
        self.contains_secret_except(text, &[])
    }

    /// Like `contains_secret`, but ignores the secrets with these `variables`.
    pub fn contains_secret_except(&self, text: &str, variables: &[String]) -> bool {
        let hits = self.find_matches(text, TextKind::Prose);
        hits.iter()
            .filter_map(|hit| hit.sensitive.variable.as_ref())
            .any(|variable| !variables.contains(variable))
    }

    pub fn redact_text(&self, text: &str) -> String {
        self.replace_matches(text, TextKind::Prose, SensitiveValue::format_mask)
    }

    fn replace_matches(
        &self,
        text: &str,
        text_kind: TextKind,
        mask: impl Fn(&SensitiveValue) -> String,
    ) -> String {
        let (mut redacted, mut offset) = (String::new(), 0);
        for hit in self.find_matches(text, text_kind) {
            redacted += &text[offset..hit.span.start];
            redacted += &mask(hit.sensitive);
            offset = hit.span.end;
        }
        redacted + &text[offset..]
    }

    fn get_index(&self) -> &SecretSearchIndex {
        self.index.get_or_init(|| {
            let needles = self.values.iter().enumerate().flat_map(|(value_index, sensitive)| {
                let needle = move |text: String| SecretPattern {
                    rarity: self.public_url_parts.classify_rarity(&text),
                    text,
                    value_index,
                };
                sensitive.get_variants().into_iter().map(needle)
            });
            let needles: Vec<_> = needles.collect();
            let automaton = AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                .ascii_case_insensitive(true)
                .build(needles.iter().map(|needle| &needle.text))
                .expect("secrets are far below the automaton's limit of 2^31 states");
            let mut encodings = vec![Encoding::Percent, Encoding::Backslash, Encoding::Html];
            encodings.extend((0..4).map(Encoding::Base64));
            if needles.iter().any(|needle| needle.text.contains(' ')) {
                encodings.push(Encoding::Form);
            }
            let min_length =
                needles.iter().map(|needle| needle.text.len()).min().unwrap_or_default();
            SecretSearchIndex {
                automaton,
                needles,
                encodings,
                min_length: min_length.max(MIN_BASE64_MATCH_LENGTH),
            }
        })
    }

    /// Returns the sorted, non-overlapping matches in `text`.
    fn find_matches(&self, text: &str, text_kind: TextKind) -> Vec<SecretMatch<'_>> {
        let mut hits = Vec::new();
        if !self.values.is_empty() {
            hits = self.search_layers(text.as_bytes(), text_kind, &mut Vec::new());
            hits.extend(self.find_truncated_matches(text));
        }
        // A secret inside the token keeps its variable, which a spec can read.
        let mut tokens = find_url_tokens(text);
        tokens.retain(|token| {
            !hits.iter().any(|SecretMatch { span, sensitive: known, .. }| {
                known.variable.is_some() && token.contains(&span.start)
            })
        });
        hits.extend(tokens.into_iter().map(|span| SecretMatch {
            span,
            sensitive: &URL_TOKEN,
            is_plain_or_url_encoded: true,
        }));
        if hits.is_empty() {
            return hits;
        }
        // A secret may be spelled like part of a mask, and text may be redacted twice.
        let masks: indexmap::IndexSet<_> =
            self.values.iter().map(SensitiveValue::format_mask).collect();
        let masked = masks.iter().flat_map(|mask| text.match_indices(mask.as_str()));
        let masked: Vec<_> = masked.map(|(start, mask)| start..start + mask.len()).collect();
        hits.retain(|SecretMatch { span, .. }| {
            !masked.iter().any(|mask| mask.start <= span.start && span.end <= mask.end)
        });
        hits.sort_by_key(|SecretMatch { span, sensitive: known, .. }| {
            let is_exact = text.get(span.clone()) == Some(&known.value);
            (span.start, Reverse(span.end), known.variable.is_none(), !is_exact)
        });
        let mut offset = 0;
        hits.retain_mut(|SecretMatch { span, .. }| {
            *span =
                text.floor_char_boundary(span.start).max(offset)..text.ceil_char_boundary(span.end);
            offset = offset.max(span.end);
            span.start < span.end
        });
        hits
    }

    /// Searches `text`, already decoded through `layers`, and recurses into further encodings.
    fn search_layers(
        &self,
        text: &[u8],
        text_kind: TextKind,
        layers: &mut Vec<Encoding>,
    ) -> Vec<SecretMatch<'_>> {
        let index = self.get_index();
        let in_base64 = layers.iter().any(|layer| matches!(layer, Encoding::Base64(_)));
        let is_plain_or_url_encoded =
            matches!(layers[..], [] | [Encoding::Percent | Encoding::Form]);
        let mut hits = Vec::new();
        for found in index.automaton.find_overlapping_iter(text) {
            let (needle, span) = (&index.needles[found.pattern()], found.range());
            let is_same_case = text[span.clone()] == *needle.text.as_bytes();
            let get_occurrence = || ValueOccurrence::new(text, &span);
            let is_match = match needle.rarity {
                ValueRarity::Distinctive => {
                    is_same_case || span.len() >= MIN_CASE_INSENSITIVE_LENGTH
                }
                _ if !is_same_case || !get_occurrence().is_whole_word() => false,
                _ if in_base64 => span.len() >= MIN_BASE64_MATCH_LENGTH,
                ValueRarity::Short => true,
                ValueRarity::Common => {
                    let is_all = text.trim_ascii() == needle.text.as_bytes();
                    let occurrence = get_occurrence();
                    let is_prose = match text_kind {
                        TextKind::Prose => true,
                        TextKind::GoalName => !is_all && !occurrence.follows_word("as"),
                        TextKind::App => false,
                    };
                    occurrence.is_credential_value(&self.public_url_parts)
                        || (is_prose && (is_all || occurrence.is_described_as_input()))
                }
            };
            if is_match {
                hits.push(SecretMatch {
                    span,
                    sensitive: &self.values[needle.value_index],
                    is_plain_or_url_encoded,
                });
            }
        }
        if layers.len() == MAX_ENCODING_LAYERS {
            return hits;
        }
        for &encoding in &index.encodings {
            let Some(decoded) = encoding.decode(text, index.min_length) else { continue };
            layers.push(encoding);
            let inner = self.search_layers(&decoded.bytes, text_kind, layers);
            layers.pop();
            hits.extend(
                inner
                    .into_iter()
                    .map(|hit| SecretMatch { span: decoded.get_source_range(&hit.span), ..hit }),
            );
        }
        hits
    }

    /// Finds secrets in `text` that were truncated with an ellipsis for display.
    fn find_truncated_matches(&self, text: &str) -> Vec<SecretMatch<'_>> {
        let needles = self
            .get_index()
            .needles
            .iter()
            .filter(|needle| needle.rarity == ValueRarity::Distinctive);
        let ellipses = text.match_indices('…').chain(text.match_indices("..."));
        let hits = ellipses.flat_map(|(ellipsis_index, _)| {
            needles.clone().filter_map(move |needle| {
                let is_kept = |&length: &usize| {
                    text.as_bytes()[..ellipsis_index].ends_with(&needle.text.as_bytes()[..length])
                };
                let length = (MIN_TRUNCATED_LENGTH..needle.text.len()).rev().find(is_kept)?;
                // "Enter password..." is not a prefix of the secret `password123`.
                let is_word = needle.text.as_bytes()[..length].iter().all(u8::is_ascii_alphabetic);
                let known = &self.values[needle.value_index];
                let hit = SecretMatch {
                    span: ellipsis_index - length..ellipsis_index,
                    sensitive: known,
                    is_plain_or_url_encoded: false,
                };
                (!is_word || length >= MIN_ALPHABETIC_PREFIX_LENGTH).then_some(hit)
            })
        });
        hits.collect()
    }
}
