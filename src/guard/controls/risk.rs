//! Classifies a label, a URL or a dialog by the kind of risk that it names.

use url::Url;

use super::{
    label::truncate_label,
    phrase::{NormalizedText, PhrasePatterns, phrases},
};
use crate::{guard::pattern::percent_decode, scenario::ActionKind};

/// A longer URL segment is an article's title.
const MAX_COMMAND_WORDS: usize = 3;
const MAX_DIALOG_LINES: usize = 6;
const MAX_HEADING_WORDS: usize = 6;
const COMMAND_PARAMETERS: [&str; 8] =
    ["action", "act", "do", "op", "cmd", "task", "mode", "_method"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RiskKind {
    Account,
    Transfer,
    Pay,
    Buy,
    Delete,
    Send,
}

impl RiskKind {
    pub fn as_str(self) -> &'static str {
        match self {
            RiskKind::Account => "change an account",
            RiskKind::Transfer => "transfer",
            RiskKind::Pay => "pay",
            RiskKind::Buy => "buy",
            RiskKind::Delete => "delete",
            RiskKind::Send => "send",
        }
    }

    pub fn belongs_to(self, action: ActionKind) -> bool {
        match action {
            ActionKind::Delete => self == RiskKind::Delete,
            ActionKind::Pay => matches!(self, RiskKind::Buy | RiskKind::Pay | RiskKind::Transfer),
            ActionKind::Send => self == RiskKind::Send,
        }
    }

    /// Returns whether a request for this kind covers `needed`: a purchase ends at a "Pay" button,
    /// and a transfer often at "Send".
    pub fn authorizes(self, needed: RiskKind) -> bool {
        use RiskKind::*;
        self == needed
            || matches!((self, needed), (Buy, Pay) | (Pay, Buy | Transfer) | (Transfer, Pay | Send))
    }
}

/// Returns the phrases of each kind, most specific first: "Delete account" is `Account`.
pub(super) fn get_risk_phrases() -> [(RiskKind, &'static PhrasePatterns); 6] {
    [
        (RiskKind::Account, phrases!(ACCOUNT)),
        (RiskKind::Transfer, phrases!(TRANSFER)),
        (RiskKind::Pay, phrases!(PAY)),
        (RiskKind::Buy, phrases!(BUY)),
        (RiskKind::Delete, phrases!(DELETE)),
        (RiskKind::Send, phrases!(SEND)),
    ]
}

/// Returns the name of the risk kind of a control with this `label`, if any.
pub fn classify_risk(label: &str) -> Option<&'static str> {
    classify_label(label, &[]).first().map(|kind| kind.as_str())
}

/// Splits `text` into clauses. "Review and pay" has two.
pub(super) fn split_clauses(text: &str) -> Vec<NormalizedText> {
    let mut clauses = Vec::new();
    for part in truncate_label(text).split([',', ';', '&', '?', '!', '|', '，', '、', '。']) {
        let words: Vec<_> = part.split_whitespace().collect();
        let is_conjunction = |word: &&str| {
            ["and", "then"].iter().any(|conjunction| word.eq_ignore_ascii_case(conjunction))
        };
        let runs = words
            .split(is_conjunction)
            .flat_map(|run| run.split_inclusive(|word| word.ends_with('.')));
        clauses.extend(runs.map(|run| NormalizedText::new(&run.join(" "))));
    }
    clauses
}

/// Returns the risk kind of each clause of `label`, ignoring the `names` in it.
pub(super) fn classify_label(label: &str, names: &[NormalizedText]) -> Vec<RiskKind> {
    let kinds = split_clauses(label).into_iter().flat_map(|mut clause| {
        for name in names {
            if let Some(span) = clause.find(name) {
                clause.remove(span);
            }
        }
        phrases!(PREAMBLE).remove_from(&mut clause);
        classify_clause(clause).first().copied()
    });
    kinds.collect()
}

/// Returns the risk kinds of the earliest match in `clause`: "Delete Buy milk" is a deletion.
pub(super) fn classify_clause(mut clause: NormalizedText) -> Vec<RiskKind> {
    if phrases!(READ_ONLY_PREFIXES).is_match(&clause) {
        return Vec::new();
    }
    phrases!(HARMLESS).remove_from(&mut clause);
    let found =
        get_risk_phrases().map(|(kind, phrases)| Some((phrases.find(&clause)?.start, kind)));
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    found.sort_by_key(|(start, _)| *start);
    let first = found.first().map(|(start, _)| *start);
    found.into_iter().filter(|(start, _)| Some(*start) == first).map(|(_, kind)| kind).collect()
}

pub fn is_delete_url(url: &Url) -> bool {
    let route = url.fragment().unwrap_or_default();
    let segments = url.path().split('/').chain(route.split('/')).map(percent_decode);
    let parameters = url.query_pairs().map(|(name, value)| {
        let is_command =
            COMMAND_PARAMETERS.iter().any(|parameter| name.eq_ignore_ascii_case(parameter));
        if is_command { value.into_owned() } else { name.into_owned() }
    });
    segments.chain(parameters).any(|part| {
        let command = NormalizedText::new(part.split('.').next().unwrap_or_default());
        command.word_count() <= MAX_COMMAND_WORDS
            && classify_clause(command).contains(&RiskKind::Delete)
    })
}

/// Returns the heading and the questions of `dialog`. Other text is skipped, since a consent
/// banner may mention that cookies can be deleted.
pub(super) fn get_dialog_questions(dialog: &str) -> impl Iterator<Item = &str> {
    dialog.lines().take(MAX_DIALOG_LINES).filter(|line| {
        line.contains(['?', '？']) || line.split_whitespace().count() <= MAX_HEADING_WORDS
    })
}
