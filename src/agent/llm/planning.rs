//! The planning state of a goal, and the keys and redacted text of its cached plans.

use crate::{
    agent::plan_cache::{StepPlan, compute_digest},
    scenario::{Guardrail, language::Condition},
    session::Session,
    trace::StepPhase,
};

/// What is being worked out during one goal.
#[derive(Default)]
pub struct PlanningState {
    /// The digest that memory keeps the goal's plans under.
    pub goal: String,
    /// A model's check stands in for an expectation.
    pub has_checked: bool,
    pub rules: Vec<Guardrail>,
    /// The sentences that have been carried out.
    pub said: Vec<String>,
    /// The user's checks that directly follow the current sentence.
    pub awaited: Vec<Condition>,
    pub phase: Option<StepPhase>,
    /// The current clause names one control, so a model may say which.
    pub may_choose: bool,
    /// The user's words for a control, and the page's.
    pub rewordings: Vec<(String, String)>,
    /// Kept in memory only if the goal passes.
    pub plans: Vec<(String, StepPlan)>,
    /// The keys of the plans that were replayed.
    pub replayed: Vec<String>,
}

/// All goals share the plans of `setup`.
pub const SETUP: &str = "setup";

/// The same words mean something else after another sentence.
pub fn plan_key(session: &Session, planning: &PlanningState, words: &str) -> String {
    let PlanningState { goal, phase, said, .. } = planning;
    let owner = if *phase == Some(StepPhase::Setup) { SETUP } else { goal };
    let before = concealed(session, said.last().map_or("", |it| it));
    format!("{owner}-{}", compute_digest(&[&before, &concealed(session, words)]))
}

/// Text as memory and scenarios hold it, with names for secrets and for this run's values.
pub fn concealed(session: &Session, text: &str) -> String {
    let variables: std::collections::BTreeMap<_, _> = session.variables().iter().collect();
    let variables = variables.into_iter().filter(|(_, value)| value.len() >= 4);
    variables.fold(session.redact_text(text), |text, (name, value)| {
        text.replace(value, &format!("{{{{{name}}}}}"))
    })
}

/// The text with values for the names of what was remembered.
pub fn revealed(session: &Session, text: &str) -> String {
    let variables = session.variables().iter();
    variables.fold(text.to_owned(), |text, (name, value)| {
        text.replace(&format!("{{{{{name}}}}}"), value)
    })
}

pub fn as_task(session: &Session, words: &str) -> String {
    session.redact_text(&revealed(session, words))
}
