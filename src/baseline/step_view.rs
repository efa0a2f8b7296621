//! Reads the steps of a stored trace and the state that followed each.

use url::Url;

use crate::{
    page::build_url_pattern,
    trace::{
        Action, Endpoint, PageDigest, RecordedAction, RecordedRequest, Step, StepGroup, StepPhase,
        StepResult, Trace,
    },
};

/// One step of one run.
#[derive(Clone, Copy)]
pub struct StepView<'a> {
    pub trace: &'a Trace,
    pub checkpoint_index: usize,
    pub digest: &'a PageDigest,
    /// The page before the step.
    pub prior_digest: Option<&'a PageDigest>,
}

impl<'a> StepView<'a> {
    pub fn from_trace(trace: &'a Trace, checkpoint_index: usize) -> Option<Self> {
        let prior_digest =
            checkpoint_index.checked_sub(1).and_then(|index| trace.baseline_data.get_digest(index));
        Some(StepView {
            trace,
            checkpoint_index,
            digest: trace.baseline_data.get_digest(checkpoint_index)?,
            prior_digest,
        })
    }

    pub fn get_step_group(self) -> Option<&'a StepGroup> {
        get_action_groups(self.trace).nth(self.checkpoint_index.checked_sub(1)?)
    }

    pub fn get_step_result(self) -> Option<&'a StepResult> {
        self.trace
            .timeline
            .get(self.trace.baseline_data.checkpoints[self.checkpoint_index].timeline_index)
            .filter(|_| self.checkpoint_index > 0)
    }

    pub fn get_fields(self) -> &'a [(String, String)] {
        &self.trace.baseline_data.checkpoints[self.checkpoint_index].fields
    }

    /// Returns the endpoint and status of each response that the step got from the page's origin.
    pub fn get_responses(self) -> Vec<(Endpoint, u16)> {
        let Some(step_result) = self.get_step_result() else { return Vec::new() };
        let origin = Url::parse(&step_result.url).ok().map(|url| url.origin());
        let to_response = |request: &RecordedRequest| {
            let url = Url::parse(&request.url).ok().filter(|url| Some(url.origin()) == origin)?;
            let pattern = build_url_pattern(&url, true).into();
            Some((Endpoint { method: request.method.clone(), pattern }, request.status?))
        };
        step_result.requests.iter().filter_map(to_response).collect()
    }

    pub fn find_accepted_write(self) -> Option<Endpoint> {
        let responses = self.get_responses().into_iter();
        responses
            .filter(|(to, status)| to.method != "GET" && *status < 400)
            .map(|(to, _)| to)
            .next()
    }

    pub fn find_new_error(self) -> Option<&'a String> {
        self.digest
            .errors
            .iter()
            .find(|error| self.prior_digest.is_some_and(|prior| !prior.errors.contains(error)))
    }

    pub fn contains_text(self, text: &str) -> bool {
        let text = text.to_lowercase();
        let values = self.get_fields().iter().map(|(_, value)| value.as_str());
        get_texts(self.digest)
            .chain(values)
            .any(|candidate| candidate.to_lowercase().contains(&text))
    }
}

/// Returns the step groups after `setup` that have an action. The nth, from 1, ends in checkpoint
/// n.
pub fn get_action_groups(trace: &Trace) -> impl Iterator<Item = &StepGroup> {
    trace
        .flow
        .step_groups
        .iter()
        .filter(|group| group.phase != StepPhase::Setup && group.has_action())
}

pub fn get_actions(group: &StepGroup) -> impl Iterator<Item = &RecordedAction> {
    group
        .steps
        .iter()
        .filter_map(|step| if let Step::Action(act) = step { Some(act) } else { None })
}

pub fn has_assertion(group: &StepGroup) -> bool {
    group.steps.iter().any(|step| matches!(step, Step::Assertion(_)))
}

pub fn get_typed_values(group: &StepGroup) -> impl Iterator<Item = String> {
    get_actions(group).filter_map(|act| match &act.action {
        Action::Fill { value, .. } | Action::Type { value, .. } => Some(value.to_string()),
        _ => None,
    })
}

pub fn get_texts(digest: &PageDigest) -> impl Iterator<Item = &str> {
    get_rows(digest).flat_map(|row| row.split('\t')).chain(digest.texts.iter().map(String::as_str))
}

fn get_rows(digest: &PageDigest) -> impl Iterator<Item = &String> {
    digest.lists.iter().flatten()
}
