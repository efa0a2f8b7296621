//! The part of [`Session`]'s interface that records steps and returns the redacted trace.

use std::{collections::HashMap, time::Duration};

use super::{Recorder, Result, Session, TracePosition};
use crate::trace::{
    Action, Assertion, LlmCall, PageError, Status, Step, StepGroup, StepPhase, StepResult, Text,
    Trace,
};

const FINAL_SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(10);
/// After an internal error, the browser may not respond.
const ERROR_SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(1);

/// Sentences and steps.
impl Session {
    pub fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    pub fn recorder_mut(&mut self) -> &mut Recorder {
        &mut self.recorder
    }

    /// Starts the record of one sentence.
    pub fn begin_sentence(&mut self, sentence: &str, phase: StepPhase) {
        self.recorder.begin_sentence(sentence, phase);
    }

    /// Ends the current sentence with `status`, and returns a redacted copy of its result.
    pub fn end_sentence(&mut self, status: Status) -> StepResult {
        self.collect_events();
        let result = self.recorder.end_sentence(status, self.driver.clone_cached_page());
        let mut redacted = Trace::new("", status, "");
        redacted.timeline.push(StepResult { requests: Vec::new(), ..result.clone() });
        self.enforcer.lock_redactor().redact_trace(&mut redacted);
        redacted.timeline.remove(0)
    }

    /// Removes the current sentence from the trace, and returns its unredacted steps.
    pub fn take_sentence_steps(&mut self) -> Vec<Step> {
        self.collect_events();
        self.recorder.remove_last_sentence()
    }

    /// Removes the last `later_count` sentences, and gives the one before them `status`.
    /// `screenshot` replaces the trace's screenshot of the last state.
    pub fn fail_earlier_sentence(
        &mut self,
        later_count: usize,
        status: Status,
        screenshot: Option<Vec<u8>>,
    ) {
        self.recorder.fail_earlier_sentence(later_count, status);
        self.rejection_screenshot = screenshot;
    }

    /// Evaluates `assertion` and records it if it passes. Returns whether it passed.
    pub async fn record_if_passing(&mut self, assertion: Assertion) -> Result<bool> {
        let passes = self.evaluate_assertion(&assertion).await?;
        if passes {
            self.recorder.record_step(Step::Assertion(assertion));
        }
        Ok(passes)
    }

    /// Records `assertion` without evaluating it, for a transient effect of the last action.
    pub fn assert_after_action(&mut self, assertion: Assertion) {
        self.recorder.record_step(Step::Assertion(assertion));
    }

    /// Records that the last action must cause some reaction, for an effect that has no assertion.
    pub fn assert_reaction(&mut self) {
        // A spec's watcher observes the first tab only.
        if self.get_tab_indices().1 == 0 {
            self.recorder.assert_reaction();
        }
    }

    /// Adds `call` to the trace and returns a redacted copy for display.
    pub fn record_llm_call(&mut self, call: LlmCall) -> LlmCall {
        let call = LlmCall { reasoning: self.redact_text(&call.reasoning), ..call };
        self.recorder.record_llm_call(&call);
        call
    }

    pub fn variables(&self) -> &HashMap<String, String> {
        self.recorder.variables.values()
    }

    /// Replaces the unique token in `assertion` with a reference, since a replay has its own token.
    pub fn parameterize_assertion(&self, assertion: &mut Assertion) {
        assertion.texts_mut().into_iter().for_each(|(_, text)| self.parameterize_text(text));
    }

    pub fn parameterize_text(&self, text: &mut Text) {
        self.recorder.variables.parameterize_text(text);
    }

    pub fn get_trace_position(&self) -> TracePosition {
        self.recorder.get_trace_position()
    }

    pub fn rewind_to(&mut self, position: TracePosition) {
        self.recorder.rewind_to(position);
    }

    pub fn remove_steps_between(&mut self, from: TracePosition, to: TracePosition) {
        self.recorder.remove_steps_between(from, to);
    }

    pub fn replace_last_action(&mut self, replace: impl FnOnce(Action) -> Action) {
        self.recorder.replace_last_action(replace)
    }

    pub fn record_settle_step(&mut self) {
        self.recorder.record_settle_step();
    }

    pub fn prepare_absence_check(&mut self) {
        self.recorder.prepare_absence_check();
    }

    pub fn insert_assertion_before_click(&mut self, name: &str, assertion: Assertion) -> bool {
        self.recorder.insert_assertion_before_click(name, assertion)
    }

    pub fn add_note(&mut self, note: String) {
        self.recorder.add_note(note);
    }

    pub fn record_answer(&mut self, question: &str, answer: String) {
        self.recorder.record_answer(question, answer);
    }

    pub fn record_action_description(&mut self, description: String) {
        self.recorder.record_action_description(description);
    }

    pub fn record_plain_steps(&mut self, steps: Vec<String>) {
        self.recorder.record_plain_steps(steps);
    }

    pub fn get_actions_since(&self, position: TracePosition) -> Vec<String> {
        self.recorder.get_actions_since(position)
    }

    pub fn get_llm_calls(&self) -> &[LlmCall] {
        self.recorder.get_llm_calls()
    }

    pub fn get_script_errors(&self) -> Vec<PageError> {
        self.recorder.get_script_errors()
    }

    pub fn get_setup_groups(&self) -> Vec<StepGroup> {
        self.recorder.get_setup_groups()
    }

    pub fn set_trace_name(&mut self, name: &str) {
        self.recorder.set_trace_name(name);
    }
}

/// Redacted output.
impl Session {
    /// Returns `text` with secrets masked.
    pub fn redact_text(&self, text: &str) -> String {
        self.enforcer.lock_redactor().redact_text(text)
    }

    pub fn has_secret(&self, text: &str) -> bool {
        self.enforcer.lock_redactor().contains_secret(text)
    }

    /// Redacts a `trace` that was built outside the session.
    pub fn redact_trace(&self, mut trace: Trace) -> Trace {
        trace.secrets = self.recorder.trace().secrets.clone();
        self.enforcer.lock_redactor().redact_trace(&mut trace);
        trace
    }

    /// Returns a redacted copy of the trace without ending the session.
    pub fn get_partial_trace(&self) -> Trace {
        self.redact_trace(self.recorder.copy_trace())
    }

    /// Returns the redacted trace and a screenshot of the final state with secrets masked.
    pub async fn finish(&mut self, status: Status, reason: String) -> (Trace, Option<Vec<u8>>) {
        let timeout = if status == Status::Error {
            ERROR_SCREENSHOT_TIMEOUT
        } else {
            FINAL_SCREENSHOT_TIMEOUT
        };
        let final_screenshot = match self.rejection_screenshot.take() {
            None => tokio::time::timeout(timeout, self.take_screenshot()).await.ok().flatten(),
            screenshot => screenshot,
        };
        (self.finish_without_screenshot(status, reason), final_screenshot)
    }

    /// Returns the redacted trace without taking a screenshot.
    pub fn finish_without_screenshot(&mut self, status: Status, reason: String) -> Trace {
        self.collect_events();
        if self.enforcer.has_writable_socket() && !self.scenario.disposable {
            self.add_note("The app uses a WebSocket. Writes over it cannot be told from reads, so only the scenario's steps submitted anything.".into());
        }
        let mut trace = self.recorder.take_trace(status, reason);
        self.enforcer.lock_redactor().redact_trace(&mut trace);
        trace
    }

    /// Ends the session without a verdict, and returns its redacted trace.
    pub fn take_trace(&mut self) -> Trace {
        self.finish_without_screenshot(Status::Passed, String::new())
    }
}
