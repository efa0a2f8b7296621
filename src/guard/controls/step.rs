//! Parses which high-risk operations a user's step requests.

use super::{
    label::truncate_label,
    phrase::{NormalizedText, PhrasePatterns, phrases},
    risk::{RiskKind, classify_clause, classify_label, classify_risk, split_clauses},
};

#[derive(Default)]
pub struct StepIntent {
    kinds: Vec<RiskKind>,
    /// Its words, up to any negation. Empty if it enters text.
    words: NormalizedText,
    /// Quoted names that resemble high-risk labels, such as a to-do called "Buy milk".
    pub quoted_names: Vec<NormalizedText>,
}

impl StepIntent {
    pub fn parse(step: &str) -> StepIntent {
        let (mut affirmed_text, mut unquoted, mut quoted_names) =
            (String::new(), String::new(), Vec::new());
        for (index, part) in split_at_quotes(truncate_label(step)).into_iter().enumerate() {
            if index % 2 == 0 {
                let affirmed_part = truncate_at_negation(part);
                affirmed_text += affirmed_part;
                unquoted += &affirmed_part.replace(['$', '€', '£', '¥'], " dollars ");
                if affirmed_part.len() < part.len() {
                    break;
                }
            } else {
                affirmed_text += &format!(" {part} ");
                // In `Click "Delete"`, the quoted words are the request itself.
                let prefix = split_clauses(&unquoted).pop().map(strip_preamble).unwrap_or_default();
                unquoted += &format!(" {} ", if prefix.word_count() == 0 { part } else { "it" });
                quoted_names.extend(classify_risk(part).map(|_| NormalizedText::new(part)));
            }
        }
        let kinds = split_clauses(&unquoted)
            .into_iter()
            .map(strip_preamble)
            .flat_map(get_requested_kinds)
            .collect();
        let words = strip_preamble(NormalizedText::new(&affirmed_text));
        if phrases!(ENTERS_TEXT).is_match(&words) {
            return StepIntent { kinds, ..StepIntent::default() };
        }
        StepIntent { kinds, words, quoted_names }
    }

    /// Returns whether the step names the control `label`. A single word counts only as the verb or
    /// as a whole name: `Open the order history` does not name "Order".
    pub fn names_control(&self, label: &str) -> bool {
        let label = NormalizedText::new(truncate_label(label));
        let label = Some(strip_preamble(label.clone()))
            .filter(|stripped| stripped.word_count() > 1)
            .unwrap_or(label);
        self.words.find(&label).is_some_and(|span| {
            let mut rest = self.words.clone();
            rest.remove(0..span.end);
            let ends_name = rest.word_count() == 0 || phrases!(AFTER_NAME).is_match(&rest);
            label.word_count() > 1 || span.start == 0 || ends_name
        })
    }

    pub(super) fn authorizes_kind(&self, needed: RiskKind) -> bool {
        self.kinds.iter().any(|kind| kind.authorizes(needed))
    }
}

/// Returns the words of `step` from its verb or from the name that it clicks, or `None` if the
/// step only navigates or enters text.
pub fn get_command(step: &str) -> Option<NormalizedText> {
    let command = strip_preamble(NormalizedText::new(truncate_label(step)));
    let is_passive = phrases!(PASSIVE_STEP_PREFIXES).is_match(&command)
        || phrases!(ENTERS_TEXT).is_match(&command);
    (!is_passive).then_some(command)
}

fn get_requested_kinds(mut clause: NormalizedText) -> Vec<RiskKind> {
    if phrases!(PASSIVE_STEP_PREFIXES).is_match(&clause) || phrases!(ENTERS_TEXT).is_match(&clause)
    {
        return Vec::new();
    }
    let mut kinds = classify_clause(clause.clone());
    phrases!(HARMLESS).remove_from(&mut clause);
    let requested =
        get_request_phrases().into_iter().filter(|(_, phrases)| phrases.is_match(&clause));
    kinds.extend(requested.map(|(kind, _)| kind));
    kinds
}

fn get_request_phrases() -> [(RiskKind, &'static PhrasePatterns); 5] {
    [
        (RiskKind::Transfer, phrases!(TRANSFER_REQUESTS)),
        (RiskKind::Pay, phrases!(PAY_REQUESTS)),
        (RiskKind::Buy, phrases!(BUY_REQUESTS)),
        (RiskKind::Delete, phrases!(DELETE_REQUESTS)),
        (RiskKind::Send, phrases!(SEND_REQUESTS)),
    ]
}

fn truncate_at_negation(text: &str) -> &str {
    let mut end = 0;
    for word in text.split_inclusive(' ') {
        if phrases!(NEGATION).is_match(&NormalizedText::new(word)) {
            break;
        }
        end += word.len();
    }
    &text[..end]
}

fn strip_preamble(mut clause: NormalizedText) -> NormalizedText {
    phrases!(STEP_PREAMBLE).remove_from(&mut clause);
    clause
}

/// Splits `text` into alternating unquoted and quoted parts. Ignores apostrophes inside words.
fn split_at_quotes(text: &str) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (offset, quote) in text.match_indices(['"', '“', '”', '„', '«', '»', '`', '\'', '‘', '’'])
    {
        let end = offset + quote.len();
        let follows_word = text[..offset].ends_with(char::is_alphanumeric);
        let is_open = parts.len() % 2 == 1;
        let in_word = follows_word && (!is_open || text[end..].starts_with(char::is_alphanumeric));
        if !(in_word && matches!(quote, "'" | "’")) {
            parts.push(&text[start..offset]);
            start = end;
        }
    }
    parts.push(&text[start..]);
    parts
}

/// Returns whether a control with this `label` is low-risk, or `step` requests its risk kind.
pub fn is_authorized_by_step(step: &str, label: &str) -> bool {
    let intent = StepIntent::parse(step);
    intent.names_control(label)
        || classify_label(label, &intent.quoted_names)
            .into_iter()
            .all(|kind| intent.authorizes_kind(kind))
}
