//! Adds waits to a spec for a page that re-renders some time after an action.
//!
//! Playwright waits for a missing element, but not for one that is about to be replaced: it acts
//! or asserts on the old one, or fails immediately because two elements match.

use std::{collections::HashSet, sync::Arc};

use super::variables::RecordedVariables;
use crate::{
    browser::EventBuffer,
    page::{Element, Page, PageChanges},
    semantics::locator_match::find_possible_matches,
    session::effect::ActionEffect,
    trace::{
        Action, Assertion, ComparisonOperator, Locator, LocatorPart, Precondition, RecordedAction,
        Step, StepGroup,
    },
};

/// The pending waits for the next steps of a spec.
#[derive(Default)]
pub struct PendingWaits {
    /// Kept until the next step that has a locator.
    rerender: Option<Rerender>,
    /// What a spec must wait for before the next input that depends on the page's scripts.
    script_wait: Option<Precondition>,
}

impl PendingWaits {
    /// Records whether the page's scripts attach their handlers after the action with `effect`.
    pub fn track_hydration(&mut self, effect: &ActionEffect, events: &EventBuffer) {
        let script_wait = self.script_wait.take().filter(|_| !effect.has_loaded_page());
        self.script_wait = get_script_wait(effect, events).or(script_wait);
    }

    /// Records whether the action with `effect` caused a delayed re-render.
    pub fn track_rerender(&mut self, effect: &ActionEffect, events: &EventBuffer) {
        self.rerender = Rerender::from_effect(effect, events).or(self.rerender.take());
    }

    pub fn clear_rerender(&mut self) {
        self.rerender = None;
    }

    /// Makes `next` wait for the page's scripts, if it is the first input that depends on them.
    pub(super) fn add_hydration_wait(
        &mut self,
        next: &mut Step,
        variables: &RecordedVariables,
        page: Option<&Page>,
    ) {
        let Some(wait) = self.script_wait.filter(|_| is_input(next)) else { return };
        let filled = variables.resolve_references(next.clone());
        let (Some(page), Some(on), Step::Action(recorded)) = (page, filled.get_target(), next)
        else {
            return;
        };
        let matches = find_possible_matches(page, on);
        let is_plain_link = |element: &Element| {
            element.href.starts_with("http")
                && !element.href.contains('#')
                && element.href != page.url
        };
        if matches.is_empty() || !matches.iter().all(is_plain_link) {
            recorded.precondition = Some(wait);
            self.script_wait = None;
        }
    }

    /// Makes the last action wait for its re-render, unless `step` cannot succeed before that.
    pub(super) fn add_rerender_wait(
        &mut self,
        step: &mut Step,
        variables: &RecordedVariables,
        step_groups: &mut [StepGroup],
    ) {
        if self.rerender.is_none() {
            return;
        }
        let next = variables.resolve_references(step.clone());
        if let Step::Assertion(Assertion::Url { .. } | Assertion::UrlContains { .. }) = next {
            self.rerender.take_if(|rerender| {
                rerender.old.root().document != rerender.new.root().document
                    && rerender.old.url != rerender.new.url
            });
        }
        let Some(on) = next.get_target() else { return };
        let Some(rerender) = self.rerender.take() else { return };
        if rerender.is_awaited {
            match step {
                Step::Action(act) if is_input(&next) && rerender.has_removed_match(on) => {
                    act.precondition = Some(Precondition::SingleMatch);
                }
                Step::Action(_) => {}
                Step::Assertion(_) => self.rerender = Some(rerender),
            }
            return;
        }
        let auto_waits = match &next {
            Step::Assertion(Assertion::Count {
                compare: ComparisonOperator::Equal,
                count: 0,
                ..
            }) => may_match(&rerender.old, on),
            Step::Assertion(Assertion::Hidden { .. }) => {
                on.0.last() == Some(&LocatorPart::Visible) && may_match(&rerender.old, on)
            }
            _ => !may_match(&rerender.old, on),
        };
        let steps = step_groups.iter_mut().flat_map(|group| &mut group.steps);
        let mut actions =
            steps.filter_map(|step| if let Step::Action(act) = step { Some(act) } else { None });
        if let Some(last) = actions.next_back() {
            last.rerenders |= !auto_waits && rerender.has_replaced_content();
        }
        if auto_waits && rerender.is_timed && matches!(next, Step::Assertion(_)) {
            self.rerender = Some(Rerender { is_awaited: true, ..rerender });
        }
    }
}

/// The snapshots before and after an action that caused a delayed re-render.
struct Rerender {
    old: Arc<Page>,
    new: Arc<Page>,
    /// A timer ended it, so the old content may have stayed beside the new during a transition.
    is_timed: bool,
    /// An assertion has waited for the new content.
    is_awaited: bool,
}

impl Rerender {
    fn from_effect(effect: &ActionEffect, events: &EventBuffer) -> Option<Self> {
        // Playwright auto-waits for a navigation that the action starts immediately.
        let mut before_load = events.network_entries.iter().take_while(|entry| !entry.is_top_level);
        let is_late = before_load.any(|entry| matches!(&*entry.kind, "XHR" | "Fetch"))
            || !effect.has_loaded_page()
                && (effect.settle_result.waited_for_timers || events.socket_message_count > 0);
        (is_late && !effect.opened_tab).then(|| Rerender {
            old: effect.before.clone(),
            new: effect.after.clone(),
            is_timed: effect.settle_result.waited_for_timers && !effect.has_loaded_page(),
            is_awaited: false,
        })
    }

    /// Returns whether `locator` matched an element that the re-render removed.
    fn has_removed_match(&self, locator: &Locator) -> bool {
        let is_named = |part: &LocatorPart| {
            !matches!(part, LocatorPart::Css { .. } | LocatorPart::TestId { .. })
        };
        let kept: HashSet<_> =
            self.new.visible_elements().map(|element| element.element_id()).collect();
        locator.0.iter().any(is_named)
            && find_possible_matches(&self.old, locator)
                .iter()
                .any(|element| !element.hidden && !kept.contains(&element.element_id()))
    }

    fn has_replaced_content(&self) -> bool {
        let changes = PageChanges::from_snapshots(&self.old, &self.new);
        !changes.removed.is_empty() || changes.reordered
    }
}

/// Returns what a spec must wait for, after the action with this `effect`, until the page's
/// scripts have attached their handlers. Playwright does not wait for that.
fn get_script_wait(effect: &ActionEffect, events: &EventBuffer) -> Option<Precondition> {
    let scripts = || {
        let entries = events.network_entries.iter();
        entries.filter(|entry| entry.kind == "Script" && entry.status.is_some())
    };
    if effect.settle_result.activity.is_hydrated_late || scripts().any(|script| script.is_lazy) {
        return Some(Precondition::NetworkIdle);
    }
    // Unlike `goto`, a click returns as soon as the next document starts loading.
    let is_parsing =
        effect.has_loaded_page() && effect.acted_on.is_some() && scripts().next().is_some();
    is_parsing.then_some(Precondition::DomContentLoaded)
}

/// Whether `step` sends input to an element.
fn is_input(step: &Step) -> bool {
    let Step::Action(RecordedAction { action, .. }) = step else { return false };
    step.get_target().is_some()
        && !matches!(
            action,
            Action::ScrollUntil { .. }
                | Action::ScrollIntoView { .. }
                | Action::EndUnless { .. }
                | Action::Remember { .. }
        )
}

/// Returns false only if nothing on `page` can match `locator`.
fn may_match(page: &Page, locator: &Locator) -> bool {
    !find_possible_matches(page, locator).is_empty()
}
