//! Decides whether a control may be pressed, a field filled or a dialog accepted.
//!
//! `check_control_risk` and `check_dialog_risk` apply the default rules for high-risk controls. The
//! other checks apply guardrails, which `disposable`, `allow` and a person's confirmation do not
//! lift.

use url::Url;

use super::{
    label::{format_allow_line, normalize_label, quote_label, truncate_label},
    phrase::{NormalizedText, PhrasePatterns},
    press::PendingPress,
    risk::{RiskKind, classify_label, get_dialog_questions, is_delete_url},
    step::StepIntent,
    synonyms::expand_synonyms,
};
use crate::{
    guard::glob::matches_glob,
    scenario::{Guardrail, Rule, Scenario},
    trace::Denial,
};

/// The rules for the controls of one scenario and one of its goals.
#[derive(Debug)]
pub struct ControlPolicy {
    /// The base of relative links.
    start_url: Url,
    /// The label patterns of the high-risk controls that may be pressed autonomously.
    allow: Vec<String>,
    is_disposable: bool,
    guardrails: Vec<Guardrail>,
}

impl ControlPolicy {
    /// Creates the policy of `scenario`. `guardrails` are those of the scenario and of the goal.
    pub fn new(scenario: &Scenario, guardrails: &[Guardrail]) -> Self {
        ControlPolicy {
            start_url: scenario.url.clone(),
            allow: scenario.allow.clone(),
            is_disposable: scenario.disposable,
            guardrails: guardrails.to_vec(),
        }
    }

    /// Returns whether qa may press the control `label` autonomously and send its writes.
    pub fn allows_control(&self, label: &str) -> bool {
        let matches_label = |entry: &String| {
            let parts: Vec<_> = entry.split('*').map(normalize_label).collect();
            let pattern = parts.join("*");
            entry.trim() == label.trim()
                || (!pattern.is_empty() && matches_glob(&pattern, &normalize_label(label)))
        };
        self.is_disposable || self.allow.iter().any(matches_label)
    }

    /// Checks that a control with these `labels` and this `href` is low-risk or authorised. `step`
    /// is the user's clause that the press executes.
    pub fn check_control_risk(
        &self,
        labels: &[String],
        href: Option<&str>,
        step: Option<&str>,
    ) -> Result<(), Denial> {
        if self.is_disposable {
            return Ok(());
        }
        let intent = step.map(StepIntent::parse).unwrap_or_default();
        let labels = labels.iter().map(|label| label.trim()).filter(|label| !label.is_empty());
        let label_risks = labels.clone().flat_map(|label| {
            classify_label(label, &intent.quoted_names).into_iter().map(move |kind| (kind, label))
        });
        let link = href.and_then(|href| self.start_url.join(href).ok());
        let link = link.filter(|url| url.has_host() && is_delete_url(url));
        let linked = link.as_ref().map(|url| labels.clone().next().unwrap_or(url.path()));
        let risks: Vec<_> =
            label_risks.chain(linked.map(|label| (RiskKind::Delete, label))).collect();
        // A tooltip that `allow` names does not make a control with another consequence harmless.
        let is_allowed =
            |kind| risks.iter().any(|(other, label)| *other == kind && self.allows_control(label));
        let unmet =
            risks.iter().find(|(kind, _)| !intent.authorizes_kind(*kind) && !is_allowed(*kind));
        if !risks.is_empty() {
            tracing::debug!(?risks, unauthorized = ?unmet, "classified a high-risk control");
        }
        match unmet {
            Some(&(kind, label))
                if !labels.clone().chain([label]).any(|label| intent.names_control(label)) =>
            {
                Err(build_risk_denial(kind, label))
            }
            _ => Ok(()),
        }
    }

    /// Checks that qa may answer `dialog` with the control `label`: "OK" has the dialog's risk
    /// kind. `opener` is the allowed control that opened the dialog.
    pub fn check_dialog_risk(
        &self,
        label: &str,
        dialog: &str,
        opener: Option<&str>,
    ) -> Result<(), Denial> {
        let intent = opener.map(StepIntent::parse).unwrap_or_default();
        let mut kinds = get_dialog_questions(dialog).flat_map(|line| classify_label(line, &[]));
        match kinds.find(|kind| !intent.authorizes_kind(*kind)) {
            Some(kind) if !self.allows_control(label) => Err(build_risk_denial(kind, label)),
            _ => Ok(()),
        }
    }

    /// Returns the denial of the first guardrail that forbids `press`.
    pub fn check_press(&self, press: &PendingPress) -> Result<(), Denial> {
        let violated =
            self.guardrails.iter().find(|guardrail| press.violates_rule(&guardrail.rule));
        violated.map_or(Ok(()), |Guardrail { text, .. }| {
            let label = press
                .labels
                .first()
                .map_or("the control".into(), |label| quote_label(label).to_string());
            tracing::debug!(guardrail = %text, %label, "a guardrail forbids the press");
            Err(Denial { rule: text.clone(), operation: format!("click {label}") })
        })
    }

    /// Returns the denial of the first guardrail on a field that `step` names. The field with this
    /// `label` was chosen for the step, perhaps as a paraphrase.
    pub fn check_entry(&self, step: &str, label: &str) -> Result<(), Denial> {
        let names_field = |variant: &String| {
            let name = NormalizedText::new(variant).letters().to_owned();
            let phrases = format!(
                "into {name} $, into {name} field/box/input, ^ fill/fillin/set/clear {name} with/to/field"
            );
            let mut words = NormalizedText::new(truncate_label(step));
            PhrasePatterns::new("the").remove_from(&mut words);
            !name.is_empty() && PhrasePatterns::new(&phrases).is_match(&words)
        };
        let violated = self.guardrails.iter().find(|guardrail| {
            matches!(&guardrail.rule, Rule::Type(name) if expand_synonyms(name).iter().any(names_field))
        });
        violated.map_or(Ok(()), |Guardrail { text, .. }| {
            Err(Denial {
                rule: text.clone(),
                operation: format!("type into {}", quote_label(label)),
            })
        })
    }

    /// Returns the denial of the first guardrail that forbids accepting a native dialog.
    pub fn check_dialog(&self, message: &str) -> Result<(), Denial> {
        self.check_press(&PendingPress { dialog: Some(message), ..PendingPress::default() })
            .map_err(|denial| Denial {
                operation: format!("accept the dialog {}", quote_label(message)),
                ..denial
            })
    }
}

fn build_risk_denial(kind: RiskKind, label: &str) -> Denial {
    Denial {
        rule: format!(
            "Do not {} unless a step asks for it, or with {}",
            kind.as_str(),
            format_allow_line(label)
        ),
        operation: format!("click {}", quote_label(label)),
    }
}
