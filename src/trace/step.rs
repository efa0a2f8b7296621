//! Actions and assertions, grouped under the user's own sentences.

use serde::{Deserialize, Serialize};

use super::{
    Action, Assertion, Locator, RecordedAction, TextContext,
    text_context::{TextsWithContext, collect_texts},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    #[serde(rename = "passages")]
    pub step_groups: Vec<StepGroup>,
}

/// The steps that carried out one sentence: a `test.step` in the spec.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepGroup {
    pub title: String,
    pub phase: StepPhase,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepPhase {
    /// Opening the app, and the scenario's `setup`.
    Setup,
    Do,
    Expect,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    #[serde(rename = "act")]
    Action(RecordedAction),
    #[serde(rename = "check")]
    Assertion(Assertion),
}

impl Step {
    /// Returns the locator of the step's element, or the first of two.
    pub fn get_target(&self) -> Option<&Locator> {
        match self {
            Step::Action(RecordedAction { action, .. }) => match action {
                Action::Click { on, .. }
                | Action::ClickHolding { on, .. }
                | Action::Hover { on }
                | Action::Fill { on, .. }
                | Action::Type { on, .. }
                | Action::Select { on, .. }
                | Action::SetChecked { on, .. }
                | Action::Press { on: Some(on), .. }
                | Action::Upload { on, .. }
                | Action::Drag { on, .. }
                | Action::ScrollUntil { until: on, .. }
                | Action::ScrollIntoView { on }
                | Action::EndUnless { on }
                | Action::Remember { on, .. } => Some(on),
                _ => None,
            },
            Step::Assertion(
                Assertion::Visible { on }
                | Assertion::Hidden { on }
                | Assertion::Count { on, .. }
                | Assertion::Content { on, .. }
                | Assertion::CountMatchesText { on, .. }
                | Assertion::Text { on, .. }
                | Assertion::Number { on, .. }
                | Assertion::Value { on, .. }
                | Assertion::Selected { on, .. }
                | Assertion::State { on, .. }
                | Assertion::Before { on, .. },
            ) => Some(on),
            Step::Assertion(_) => None,
        }
    }

    /// Returns every text in the step, with its context.
    pub fn texts_mut(&mut self) -> TextsWithContext<'_> {
        match self {
            Step::Assertion(assertion) => assertion.texts_mut(),
            Step::Action(recorded) => {
                let mut texts = recorded.action.texts_mut();
                let dialog_texts = recorded.dialogs.iter_mut().flat_map(|dialog| {
                    std::iter::once(&mut dialog.message).chain(&mut dialog.reply)
                });
                texts.extend(collect_texts([], dialog_texts.chain(&mut recorded.download)));
                texts.extend(
                    recorded.writes.iter_mut().map(|to| (TextContext::Url, &mut to.pattern)),
                );
                texts
            }
        }
    }
}

impl StepGroup {
    /// Returns whether it acts on the page. The wait that precedes an expectation is no action.
    pub fn has_action(&self) -> bool {
        let is_wait = |recorded: &RecordedAction| {
            self.phase == StepPhase::Expect && recorded.action == Action::Settle
        };
        self.steps.iter().any(|step| matches!(step, Step::Action(recorded) if !is_wait(recorded)))
    }
}

impl Flow {
    /// Returns whether replaying it changes the app's data. `setup` does not count.
    pub fn has_writes(&self) -> bool {
        let groups = self.step_groups.iter().filter(|group| group.phase != StepPhase::Setup);
        groups
            .flat_map(|group| &group.steps)
            .any(|step| matches!(step, Step::Action(recorded) if !recorded.writes.is_empty()))
    }
}
