//! Detects how the result of a step differs between two runs, and whether the app is the cause.

use super::{
    change::{BaselineChange, UnstableChangeKeys, build_change_key, locate_first_by_text},
    contents,
    step_view::{StepView, get_action_groups, get_actions, get_typed_values, has_assertion},
};
use crate::{
    roam::page_digest::parse_stored_text,
    trace::{Action, Assertion, Endpoint, Locator, LocatorPart, StepPhase, Trace},
};

/// A shorter value occurs in other text by coincidence.
const MIN_ECHO_LENGTH: usize = 4;

/// Returns the changes from `old` to `new` that are not in `noise`. `may_have_written` is true if
/// qa's earlier writes may be in the app's data.
pub fn find_changes(
    old: StepView,
    new: StepView,
    may_have_written: bool,
    noise: &UnstableChangeKeys,
) -> Vec<BaselineChange> {
    let is_same_data =
        old.trace.baseline_data.had_fresh_data && new.trace.baseline_data.had_fresh_data;
    let has_same_start = old
        .prior_digest
        .zip(new.prior_digest)
        .is_some_and(|(old, new)| contents::are_equivalent(old, new, noise));
    let mut changes: Vec<_> = detect_request_failure(old, new).into_iter().collect();
    changes.extend(detect_validation_change(old, new, has_same_start));
    changes.extend(detect_unresponsive_click(old, new, has_same_start));
    if old.digest.url_pattern == new.digest.url_pattern {
        // A step that re-renders rows which both runs had depends on little other data.
        let is_anchored = has_same_start
            && old.prior_digest.is_some_and(|prior| {
                prior.url_pattern == old.digest.url_pattern && !prior.lists.is_empty()
            });
        let has_responses = !old.get_responses().is_empty() || !new.get_responses().is_empty();
        changes.extend(contents::detect_row_changes(
            old,
            new,
            is_anchored && !(has_responses && may_have_written),
        ));
        changes.extend(contents::detect_number_changes(old, new, is_anchored));
        changes.extend(detect_missing_echoes(old, new));
        changes.extend(detect_value_changes(old, new));
    }
    changes.retain(|change| !noise.contains(&build_change_key(old.digest, &change.description)));
    let is_same_client = get_client_profile(old.trace) == get_client_profile(new.trace);
    for change in &mut changes {
        change.is_data_independent = is_same_client && (is_same_data || change.is_data_independent);
    }
    changes
}

/// Returns the emulation and the `setup` values of `trace`. Either may change what a page shows.
fn get_client_profile(trace: &Trace) -> (&str, Vec<String>) {
    let setup = trace.flow.step_groups.iter().filter(|group| group.phase == StepPhase::Setup);
    (&trace.baseline_data.emulation, setup.flat_map(get_typed_values).collect())
}

fn detect_request_failure(old: StepView, new: StepView) -> Option<BaselineChange> {
    let before = old.get_responses();
    let succeeded_before = |to: &Endpoint| {
        let mut statuses = before
            .iter()
            .filter(|(endpoint, _)| endpoint == to)
            .map(|(_, status)| *status)
            .peekable();
        statuses.peek().is_some() && statuses.all(|status| status < 400)
    };
    // A redesign may add a GET that fails normally, such as a query for the signed-in user.
    let is_failure = |to: &Endpoint, status| status >= 500 || status >= 400 && to.method != "GET";
    let (to, status) = new
        .get_responses()
        .into_iter()
        .find(|(to, status)| is_failure(to, *status) && succeeded_before(to))?;
    let name = format!("{} {}", to.method, to.pattern);
    Some(BaselineChange {
        code: "request-failed",
        description: format!("{name} fails"),
        expected: format!("{name} succeeds"),
        actual: format!("{name} is answered with status {status}."),
        assertion: Assertion::NoFailure { to },
        is_data_independent: false,
    })
}

/// Detects input that was rejected and is now accepted, or the reverse.
fn detect_validation_change(
    old: StepView,
    new: StepView,
    has_same_start: bool,
) -> Option<BaselineChange> {
    let has_other_url = old.digest.url_pattern != new.digest.url_pattern;
    let kept_url = |view: StepView| {
        view.prior_digest.is_some_and(|prior| prior.url_pattern == view.digest.url_pattern)
    };
    if let Some(error) = old.find_new_error().filter(|_| new.digest.errors.is_empty()) {
        let assertion =
            match new.find_accepted_write().filter(|_| old.find_accepted_write().is_none()) {
                Some(to)
                    if !new.contains_text(error)
                        && new.digest.controls != new.prior_digest?.controls =>
                {
                    Assertion::SentAtMost { to, times: 0 }
                }
                _ if has_other_url && kept_url(old) && !kept_url(new) => Assertion::Url {
                    pattern: old.digest.url_pattern.as_str().into(),
                    negated: false,
                },
                _ => return None,
            };
        return Some(BaselineChange {
            code: "rejected-input-now-accepted",
            description: "what was refused is accepted".into(),
            expected: format!("The app refuses, as it did with \"{error}\""),
            actual: "The app goes on, and shows no error.".into(),
            assertion,
            is_data_independent: has_same_start && old.get_responses().is_empty(),
        });
    }
    let error = new
        .find_new_error()
        .filter(|error| old.digest.errors.is_empty() && !old.contains_text(error))?;
    let is_rejected = old.find_accepted_write().is_some()
        && (new.find_accepted_write().is_none()
            || has_other_url && kept_url(new) && !kept_url(old));
    is_rejected.then(|| BaselineChange {
        code: "accepted-input-now-rejected",
        description: "what was accepted is refused".into(),
        expected: "The app accepts it".into(),
        actual: format!("The app says \"{error}\"."),
        assertion: Assertion::Hidden { on: locate_first_by_text(error, true) },
        is_data_independent: false,
    })
}

/// Detects a click that changed the page's content and now has no effect.
fn detect_unresponsive_click(
    old: StepView,
    new: StepView,
    has_same_start: bool,
) -> Option<BaselineChange> {
    let group = old.get_step_group()?;
    let is_click = matches!(get_actions(group).last()?.action, Action::Click { .. });
    let had_visible_effect = has_assertion(group);
    // A native validation tooltip, which is not in the DOM, may have replaced an error message.
    let may_be_native = old.find_new_error().is_some()
        && new.get_responses().is_empty()
        && !new.get_fields().is_empty();
    (is_click
        && had_visible_effect
        && !may_be_native
        && old.prior_digest? != old.digest
        && new.prior_digest? == new.digest)
        .then(|| BaselineChange {
            code: "control-unresponsive",
            description: "nothing happens".into(),
            expected: "The page reacts".into(),
            actual: "Nothing changes on the page.".into(),
            assertion: Assertion::Reacted,
            is_data_independent: has_same_start && old.get_responses().is_empty(),
        })
}

/// Detects typed values that were displayed in a list and no longer are.
fn detect_missing_echoes(old: StepView, new: StepView) -> Vec<BaselineChange> {
    let typed = get_action_groups(old.trace).take(old.checkpoint_index).flat_map(get_typed_values);
    let is_lost = |value: &String| {
        value.len() >= MIN_ECHO_LENGTH
            && !new.digest.is_partial
            && old.digest.lists.iter().flatten().any(|row| row.contains(value))
            && !new.contains_text(value)
    };
    let change = |value: String| BaselineChange {
        code: "entered-value-missing",
        description: "what was entered does not come back".into(),
        expected: format!("\"{value}\" is shown"),
        actual: format!("\"{value}\" is not on the page."),
        assertion: Assertion::Visible { on: locate_first_by_text(&value, false) },
        is_data_independent: false,
    };
    typed.filter(is_lost).map(change).collect()
}

fn detect_value_changes(old: StepView, new: StepView) -> Vec<BaselineChange> {
    let get_unique_value = |view: StepView, label: &str| {
        let mut values = view.get_fields().iter().filter(|(field_label, _)| field_label == label);
        values.next().filter(|_| values.next().is_none()).map(|(_, value)| value.clone())
    };
    let change = |(label, _): &(String, String)| {
        let (old_value, new_value) = (get_unique_value(old, label)?, get_unique_value(new, label)?);
        let on = Locator(vec![
            LocatorPart::Label { text: parse_stored_text(label), exact: true },
            LocatorPart::Visible,
        ]);
        (!old_value.is_empty()
            && contents::normalize_text(&old_value) != contents::normalize_text(&new_value))
        .then(|| BaselineChange {
            code: "field-value-changed",
            description: format!("\"{label}\" holds another value"),
            expected: format!("\"{label}\" holds \"{old_value}\""),
            actual: format!("It holds \"{new_value}\"."),
            assertion: Assertion::Value {
                on,
                value: parse_stored_text(&old_value),
                negated: false,
            },
            is_data_independent: false,
        })
    };
    old.get_fields().iter().filter_map(change).collect()
}
