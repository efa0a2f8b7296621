//! Builds the unredacted trace of a session. It does no I/O.

mod snapshots;
mod tabs;
mod variables;
mod waits;

use std::{sync::Arc, time::Instant};

use self::{
    snapshots::{SnapshotHistory, store_snapshot},
    tabs::FlowTabs,
    variables::RecordedVariables,
    waits::PendingWaits,
};
use super::policy::TypedSecret;
use crate::{
    page::Page,
    scenario::Secret,
    trace::{
        Action, Answer, Assertion, Denial, Endpoint, LlmCall, Locator, PageError, RecordedAction,
        RecordedRequest, Status, Step, StepGroup, StepPhase, StepResult, Trace,
    },
};

const MAX_DENIALS: usize = 200;
const MAX_RECORDED_REQUESTS: usize = 100;

/// A position in the current sentence's record, for `rewind_to`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TracePosition {
    step_count: usize,
    action_count: usize,
    tab_count: usize,
}

/// The trace in progress, and the state that makes its steps replayable.
pub struct Recorder {
    trace: Trace,
    pub(super) variables: RecordedVariables,
    pub(super) tabs: FlowTabs,
    pub(super) waits: PendingWaits,
    snapshots: SnapshotHistory,
    opened_at: Instant,
    sentence_started_at: Instant,
}

/// The operations of a session's callers.
impl Recorder {
    /// Returns the unredacted trace. Use `Session::get_partial_trace` for one to store or display.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn set_trace_name(&mut self, name: &str) {
        self.trace.name = name.into();
    }

    pub fn snapshots(&self) -> &[(usize, Option<Arc<Page>>)] {
        &self.snapshots
    }

    pub fn clear_snapshots(&mut self) {
        self.snapshots.clear();
    }

    /// Starts the record of one sentence.
    pub fn begin_sentence(&mut self, sentence: &str, phase: StepPhase) {
        self.sentence_started_at = Instant::now();
        self.trace.flow.step_groups.push(StepGroup {
            title: sentence.into(),
            phase,
            steps: Vec::new(),
        });
        self.trace.timeline.push(StepResult {
            sentence: sentence.into(),
            status: Status::Error,
            actions: Vec::new(),
            url: String::new(),
            page_errors: Vec::new(),
            requests: Vec::new(),
            model: Vec::new(),
            plain_steps: Vec::new(),
            duration_ms: 0,
        });
    }

    pub fn get_last_sentence(&self) -> Option<&str> {
        self.trace.timeline.last().map(|result| &*result.sentence)
    }

    pub fn answers(&self) -> &[crate::trace::Answer] {
        &self.trace.answers
    }

    /// Removes the last sentence from the trace, and returns its unredacted steps.
    pub fn remove_last_sentence(&mut self) -> Vec<Step> {
        self.trace.timeline.pop();
        self.trace.flow.step_groups.pop().map(|group| group.steps).unwrap_or_default()
    }

    /// Replaces the text and the status of the last sentence.
    pub fn amend_last_sentence(&mut self, sentence: String, status: Status) {
        let Trace { timeline, flow, .. } = &mut self.trace;
        if let Some((group, result)) = flow.step_groups.last_mut().zip(timeline.last_mut()) {
            (group.title, result.sentence, result.status) = (sentence.clone(), sentence, status);
        }
    }

    /// Removes the last sentence's steps from the flow. Its timeline entry remains.
    pub fn discard_sentence_steps(&mut self) {
        self.trace.flow.step_groups.last_mut().into_iter().for_each(|group| group.steps.clear());
    }

    /// Returns the LLM calls of the current sentence.
    pub fn get_llm_calls(&self) -> &[LlmCall] {
        self.trace.timeline.last().map_or(&[], |result| &result.model)
    }

    pub fn record_plain_steps(&mut self, steps: Vec<String>) {
        if let Some(result) = self.trace.timeline.last_mut() {
            result.plain_steps = steps;
        }
    }

    /// Returns the descriptions of the current sentence's actions since `position`.
    pub fn get_actions_since(&self, position: TracePosition) -> Vec<String> {
        let actions = self
            .trace
            .timeline
            .last()
            .and_then(|result| result.actions.get(position.action_count..));
        actions.unwrap_or_default().to_vec()
    }

    /// Returns the unredacted steps that opened the app and ran `setup`.
    pub fn get_setup_groups(&self) -> Vec<StepGroup> {
        let groups = self.trace.flow.step_groups.iter();
        groups.filter(|group| group.phase == StepPhase::Setup).cloned().collect()
    }

    /// Returns the last recorded action of the current sentence.
    pub fn get_last_action(&self) -> Option<Action> {
        let mut steps = self.trace.flow.step_groups.last()?.steps.iter().rev();
        steps.find_map(
            |step| if let Step::Action(act) = step { Some(act.action.clone()) } else { None },
        )
    }

    /// Returns the uncaught exceptions and `console.error` calls of the flow so far.
    pub fn get_script_errors(&self) -> Vec<PageError> {
        self.trace.timeline.iter().flat_map(|result| result.page_errors.clone()).collect()
    }

    pub fn get_trace_position(&self) -> TracePosition {
        let step_count = self.trace.flow.step_groups.last().map_or(0, |group| group.steps.len());
        let action_count = self.trace.timeline.last().map_or(0, |result| result.actions.len());
        TracePosition { step_count, action_count, tab_count: self.tabs.get_tab_count() }
    }

    /// Removes the steps after `position` from the flow. The caller must restore the page's state.
    pub fn rewind_to(&mut self, position: TracePosition) {
        self.steps_mut().truncate(position.step_count);
        self.tabs.truncate(position.tab_count);
        if let Some(result) = self.trace.timeline.last_mut() {
            result.actions.truncate(position.action_count);
        }
    }

    /// Removes the steps between `from` and `to`, which a later action has superseded.
    pub fn remove_steps_between(&mut self, from: TracePosition, to: TracePosition) {
        self.steps_mut().drain(from.step_count..to.step_count);
        if let Some(result) = self.trace.timeline.last_mut() {
            result.actions.drain(from.action_count..to.action_count);
        }
    }

    /// Replaces the last recorded action with the equivalent action that `replace` returns.
    pub fn replace_last_action(&mut self, replace: impl FnOnce(Action) -> Action) {
        let step_index = self.get_last_action_index();
        self.update_action(step_index, |act| act.action = replace(act.action.clone()));
    }

    /// Records that a spec must wait for the page, which has settled here already.
    pub fn record_settle_step(&mut self) {
        self.record_step(Step::Action(Action::Settle.into()));
    }

    pub fn add_note(&mut self, note: String) {
        if !self.trace.notes.contains(&note) {
            self.trace.notes.push(note);
        }
    }

    pub fn record_answer(&mut self, question: &str, answer: String) {
        self.trace.answers.push(Answer { question: question.into(), answer });
    }

    pub fn record_action_description(&mut self, description: String) {
        if let Some(result) = self.trace.timeline.last_mut() {
            result.actions.push(description);
        }
    }

    /// Makes the spec wait for the page to settle, unless it already does.
    pub fn prepare_absence_check(&mut self) {
        let steps = self.trace.flow.step_groups.iter().flat_map(|group| &group.steps);
        let last_action = steps.rev().find_map(|step| match step {
            Step::Action(RecordedAction { action, .. }) => Some(action),
            Step::Assertion(_) => None,
        });
        if last_action != Some(&Action::Settle) {
            self.record_settle_step();
        }
    }

    /// Inserts `assertion` before the first click whose locator has the text `name`. Returns false
    /// if there is no such click.
    pub fn insert_assertion_before_click(&mut self, name: &str, assertion: Assertion) -> bool {
        let is_click_on_name = |step: &Step| match step {
            Step::Action(RecordedAction { action: Action::Click { on, .. }, .. }) => {
                on.clone().texts_mut().iter().any(|text| text.to_string().contains(name))
            }
            _ => false,
        };
        let assertion = Step::Assertion(assertion);
        for group in &mut self.trace.flow.step_groups {
            if let Some(index) = group.steps.iter().position(is_click_on_name) {
                if !group.steps[..index].ends_with(std::slice::from_ref(&assertion)) {
                    group.steps.insert(index, assertion);
                }
                return true;
            }
        }
        false
    }
}

/// The operations of the session's other components.
impl Recorder {
    pub(super) fn new(name: &str, secrets: Vec<Secret>, opened_at: Instant) -> Self {
        Recorder {
            trace: Trace::new(name, Status::Error, ""),
            variables: RecordedVariables::new(secrets),
            tabs: FlowTabs::default(),
            waits: PendingWaits::default(),
            snapshots: Vec::new(),
            opened_at,
            sentence_started_at: opened_at,
        }
    }

    pub(super) fn sentence_started_at(&self) -> Instant {
        self.sentence_started_at
    }

    /// Ends the current sentence with `status` on `page`, and returns its result.
    pub(super) fn end_sentence(&mut self, status: Status, page: Option<Arc<Page>>) -> &StepResult {
        let url = page.as_ref().map(|page| page.url.clone()).unwrap_or_default();
        store_snapshot(&mut self.snapshots, &self.trace, page);
        let result = self.trace.timeline.last_mut().expect("a sentence has begun");
        (result.status, result.url, result.duration_ms) =
            (status, url, self.sentence_started_at.elapsed().as_millis() as u64);
        result
    }

    /// Removes the last `later_count` sentences, and gives the one before them `status`.
    pub(super) fn fail_earlier_sentence(&mut self, later_count: usize, status: Status) {
        let Trace { timeline, flow, .. } = &mut self.trace;
        timeline.truncate(timeline.len().saturating_sub(later_count));
        flow.step_groups.truncate(flow.step_groups.len().saturating_sub(later_count));
        self.snapshots.retain(|(index, _)| *index < timeline.len());
        if let Some(result) = timeline.last_mut() {
            result.status = status;
        }
    }

    /// Appends `step`, which sends no input, and returns its index.
    pub(super) fn record_step(&mut self, step: Step) -> usize {
        self.append_step(step, None)
    }

    /// Appends and counts the `action` that was performed on `page`, and returns its index.
    pub(super) fn record_action(&mut self, action: RecordedAction, page: Option<&Page>) -> usize {
        self.trace.usage.actions += 1;
        let step_index = self.append_step(Step::Action(action), page);
        self.waits.clear_rerender();
        step_index
    }

    /// Adds the pending waits to `step`, replaces variable values with references, and appends it.
    fn append_step(&mut self, mut step: Step, page: Option<&Page>) -> usize {
        self.waits.add_rerender_wait(&mut step, &self.variables, &mut self.trace.flow.step_groups);
        self.waits.add_hydration_wait(&mut step, &self.variables, page);
        self.variables.parameterize_step(&mut step, self.get_last_sentence().unwrap_or_default());
        let steps = self.steps_mut();
        if !matches!(step, Step::Assertion(_)) || steps.last() != Some(&step) {
            steps.push(step);
        }
        steps.len() - 1
    }

    fn steps_mut(&mut self) -> &mut Vec<Step> {
        &mut self.trace.flow.step_groups.last_mut().expect("a sentence has begun").steps
    }

    pub(super) fn get_last_action_index(&mut self) -> usize {
        self.steps_mut().iter().rposition(|step| matches!(step, Step::Action(_))).unwrap_or(0)
    }

    pub(super) fn update_action(
        &mut self,
        step_index: usize,
        change: impl FnOnce(&mut RecordedAction),
    ) {
        let group = self.trace.flow.step_groups.last_mut().expect("a sentence has begun");
        if let Some(step @ Step::Action(_)) = group.steps.get_mut(step_index) {
            if let Step::Action(recorded) = step {
                change(recorded);
            }
            step.texts_mut()
                .into_iter()
                .for_each(|(_, text)| self.variables.parameterize_text(text));
        }
    }

    /// Removes the current sentence's steps from `step_index` on.
    pub(super) fn truncate_steps(&mut self, step_index: usize) {
        self.steps_mut().truncate(step_index);
    }

    /// If the flow's last action is a click, removes it and the rest of its sentence's steps, and
    /// returns its locator.
    pub(super) fn take_last_click(&mut self) -> Option<Locator> {
        let is_action = |step: &Step| matches!(step, Step::Action(_));
        let mut groups = self.trace.flow.step_groups.iter_mut();
        let steps = &mut groups.rfind(|group| group.steps.iter().any(is_action))?.steps;
        let step_index = steps.iter().rposition(is_action)?;
        let Step::Action(RecordedAction { action: Action::Click { on, .. }, .. }) =
            steps[step_index].clone()
        else {
            return None;
        };
        steps.truncate(step_index);
        Some(on)
    }

    /// Asserts that the last action causes some reaction, unless a step asserts one already.
    pub(super) fn assert_reaction(&mut self) {
        let index = self.get_last_action_index();
        let is_asserted = |step: &Step| match step {
            Step::Action(act) => {
                !act.writes.is_empty()
                    || !act.dialogs.is_empty()
                    || act.download.is_some()
                    || act.opens_tab
            }
            Step::Assertion(_) => true,
        };
        if !self.steps_mut().iter().skip(index).any(is_asserted) {
            self.steps_mut().insert(index, Step::Action(Action::Watch.into()));
            self.steps_mut().push(Step::Assertion(Assertion::Reacted));
        }
    }

    pub(super) fn record_denial(&mut self, denial: Denial) {
        if self.trace.denials.len() < MAX_DENIALS && !self.trace.denials.contains(&denial) {
            self.trace.denials.push(denial);
        }
    }

    pub(super) fn record_blocked_origin(&mut self, origin: String) {
        if !self.trace.blocked_origins.contains(&origin) {
            self.trace.blocked_origins.push(origin);
        }
    }

    pub(super) fn record_suppressed_write(&mut self, endpoint: Endpoint) {
        if !self.trace.suppressed_writes.contains(&endpoint) {
            self.trace.suppressed_writes.push(endpoint);
        }
    }

    /// Adds `page_errors` and `requests` to the current sentence's result.
    pub(super) fn record_page_events(
        &mut self,
        page_errors: Vec<PageError>,
        requests: impl Iterator<Item = RecordedRequest>,
    ) {
        if let Some(result) = self.trace.timeline.last_mut() {
            result.page_errors.extend(page_errors);
            result
                .requests
                .extend(requests.take(MAX_RECORDED_REQUESTS.saturating_sub(result.requests.len())));
        }
    }

    pub(super) fn record_typed_secrets(&mut self, secrets: Vec<TypedSecret>) {
        for TypedSecret { source, note } in secrets {
            self.add_note(note);
            self.trace.secrets.push(source);
        }
    }

    pub(super) fn record_llm_call(&mut self, call: &LlmCall) {
        self.trace.usage += call.into();
        if let Some(result) = self.trace.timeline.last_mut() {
            result.model.push(call.clone());
        }
    }

    /// Returns a copy of the trace so far.
    pub(super) fn copy_trace(&self) -> Trace {
        self.complete_trace(self.trace.clone())
    }

    /// Returns the trace with `status` and `reason`, and leaves an empty one.
    pub(super) fn take_trace(&mut self, status: Status, reason: String) -> Trace {
        let trace = std::mem::replace(&mut self.trace, Trace::new("", Status::Error, ""));
        self.complete_trace(Trace { status, reason, ..trace })
    }

    fn complete_trace(&self, mut trace: Trace) -> Trace {
        trace.flow.step_groups.retain(|group| !group.steps.is_empty());
        trace.duration_ms = self.opened_at.elapsed().as_millis() as u64;
        trace
    }
}
