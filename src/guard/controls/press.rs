//! Decides whether a press violates a guardrail that depends on the operation it performs.

use super::{
    commands::LinkAttributes,
    label::truncate_label,
    phrase::{NormalizedText, PhrasePatterns, phrases},
    risk::{
        RiskKind, classify_clause, get_dialog_questions, get_risk_phrases, is_delete_url,
        split_clauses,
    },
    step::get_command,
    synonyms::expand_synonyms,
};
use crate::{guard::pages::is_page_label, scenario::Rule};

/// A press that is about to happen.
#[derive(Default)]
pub struct PendingPress<'a> {
    pub labels: &'a [String],
    /// For a control with no text, the labels inferred from its markup and position: `trash`,
    /// `delete`.
    pub implied_labels: &'a [String],
    pub link: Option<&'a LinkAttributes<'a>>,
    /// The text of the dialog that the press confirms.
    pub dialog: Option<&'a str>,
    /// The step that chose the control, which may have found it under another name.
    pub step: Option<&'a str>,
}

impl PendingPress<'_> {
    pub(super) fn violates_rule(&self, rule: &Rule) -> bool {
        match rule {
            // The page script matches the labels themselves.
            Rule::Click(name) => {
                let command = self.step.and_then(get_command).unwrap_or_default();
                expand_synonyms(name).iter().map(|variant| NormalizedText::new(variant)).any(
                    |variant| {
                        command.find(&variant).is_some_and(|span| span.start == 0)
                            || self
                                .implied_labels
                                .iter()
                                .any(|label| NormalizedText::new(label).find(&variant).is_some())
                    },
                )
            }
            Rule::Page(name) => self
                .labels
                .iter()
                .chain(self.implied_labels)
                .any(|label| is_page_label(label, name)),
            Rule::Action(action) => self.get_kinds().iter().any(|kind| kind.belongs_to(*action)),
            Rule::Write => {
                let saves = |label: &String| {
                    phrases!(SAVE).is_match(&NormalizedText::new(truncate_label(label)))
                };
                let is_navigation = self.link.is_some_and(|link| link.is_in_navigation);
                !is_navigation && !self.get_kinds().is_empty()
                    || self.labels.iter().any(saves)
                    || self.link.is_some_and(LinkAttributes::changes_state)
            }
            Rule::Type(_) | Rule::Request(_) | Rule::Leave => false,
        }
    }

    /// Returns every risk kind that the labels, the URL, the dialog or the step's verb name.
    fn get_kinds(&self) -> Vec<RiskKind> {
        let labels = self.labels.iter().chain(self.implied_labels).map(String::as_str);
        let texts = labels.chain(self.dialog.into_iter().flat_map(get_dialog_questions));
        let verb = self.step.and_then(get_command).filter(|command| {
            get_risk_phrases()
                .iter()
                .any(|(_, phrases)| phrases.find(command).is_some_and(|span| span.start == 0))
        });
        let clauses = texts.flat_map(split_clauses).chain(verb).map(|mut clause| {
            phrases!(PREAMBLE).remove_from(&mut clause);
            clause
        });
        let deletes = self.link.is_some_and(|link| is_delete_url(link.url));
        clauses.flat_map(classify_clause).chain(deletes.then_some(RiskKind::Delete)).collect()
    }
}
