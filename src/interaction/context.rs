//! The session and the state that consecutive actions share.

use super::{element_ref::ElementRef, entered_values::EnteredValues, step_reporter::StepReporter};
use crate::{
    page::ElementId,
    scenario::language::{Statement, Target},
    semantics::resolution::ResolutionContext,
    session::{ActionEffect, Authorization, Session},
    trace::{Assertion, Denial, StepResult},
};

/// The referent of the pronoun "it".
#[derive(Clone)]
pub struct PronounReferent {
    /// The target that matched it, which a later "the cheapest one" narrows.
    pub target: Target,
    /// Set once the target resolves to a single element.
    pub element: Option<ElementId>,
    pub title: String,
    /// Its row at the time of the match, for questions about it.
    pub row: Option<ElementRef>,
}

/// The executor's context for the current clause.
#[derive(Default)]
pub struct ClauseState {
    /// The statement after the current clause, so that a driver does not perform its action early.
    pub next_statement: Option<Statement>,
    pub is_optional: bool,
}

/// The forms and dialogs that are in progress on the page.
#[derive(Default)]
pub struct InputState {
    /// The page has entered values that a navigation would discard.
    pub has_unsaved_input: bool,
    pub entered_values: EnteredValues,
    /// The text of the step that opened the dialog on the page.
    pub dialog_opener: String,
}

/// The observations from the last action.
#[derive(Default)]
pub struct LastAction {
    /// Text that it showed only temporarily.
    pub transient_text: Vec<String>,
    /// Its toasts and alerts that no assertion or wait has accounted for.
    pub notifications: Vec<String>,
    /// If it wrote, the assertion that the page shows the typed value.
    pub echo_assertion: Option<Assertion>,
    pub saw_native_dialog: bool,
    /// An action had no effect since the caller last cleared this flag.
    pub was_ignored: bool,
}

/// The app's rejection of the last action, or the possibility of one.
#[derive(Default)]
pub struct RejectionState {
    /// The app's error for the last action, until an assertion expects it.
    pub app_error: Option<String>,
    /// The most recent error, even if an assertion expected it.
    pub last_app_error: Option<String>,
    /// The new texts that may explain a 4xx status. With `None`, the page itself had that status.
    pub explanations: Option<Vec<String>>,
    /// The effect of an action that the app is still working on, and the text of its step.
    pub unfinished: Option<(ActionEffect, Option<String>)>,
}

/// The guard's denials during attempts whose failure is not an error.
#[derive(Default)]
pub struct Denials {
    pub first_denial: Option<Denial>,
    /// The label of the first control whose write was suppressed.
    pub suppressed_control: Option<String>,
}

/// The input of every driver: the session, and the state that earlier actions left.
pub struct ActionContext<'a> {
    pub session: &'a mut Session,
    pub authorization: Authorization,
    pub clause: ClauseState,
    pub resolution: ResolutionContext,
    pub focus: Option<PronounReferent>,
    /// The title of the record that was last opened, and the resulting URL.
    pub opened_record: Option<(String, String)>,
    pub input: InputState,
    pub last_action: LastAction,
    pub rejection: RejectionState,
    pub denials: Denials,
    pub reporter: StepReporter<'a>,
    /// The number of actions that have sent a write.
    pub write_count: usize,
}

/// The part of an [`ActionContext`] that is kept between the tasks of a conversation.
#[derive(Default)]
pub struct SavedContext {
    pub(super) resolution: ResolutionContext,
    pub(super) transient_text: Vec<String>,
    focus: Option<PronounReferent>,
    has_unsaved_input: bool,
    dialog_opener: String,
    notifications: Vec<String>,
}

impl<'a> ActionContext<'a> {
    /// Creates a context with no history. `on_step` receives the result of each sentence.
    pub fn new(session: &'a mut Session, on_step: &'a dyn Fn(StepResult)) -> Self {
        ActionContext {
            session,
            authorization: Authorization::default(),
            clause: ClauseState::default(),
            resolution: ResolutionContext::default(),
            focus: None,
            opened_record: None,
            input: InputState::default(),
            last_action: LastAction::default(),
            rejection: RejectionState::default(),
            denials: Denials::default(),
            reporter: StepReporter::new(on_step),
            write_count: 0,
        }
    }

    /// Exchanges the state that is kept between tasks with `saved`.
    pub fn swap_saved(&mut self, saved: &mut SavedContext) {
        std::mem::swap(&mut self.resolution, &mut saved.resolution);
        std::mem::swap(&mut self.focus, &mut saved.focus);
        std::mem::swap(&mut self.input.has_unsaved_input, &mut saved.has_unsaved_input);
        std::mem::swap(&mut self.input.dialog_opener, &mut saved.dialog_opener);
        std::mem::swap(&mut self.last_action.transient_text, &mut saved.transient_text);
        std::mem::swap(&mut self.last_action.notifications, &mut saved.notifications);
    }
}
