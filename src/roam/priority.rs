//! Scores probe tasks. A higher score runs earlier.

use super::{
    checks::{CONTROLS, FORMS, LINKS},
    normalization::{get_url_pattern, strip_digits},
    probe_context::DiscoveredPage,
    task::ProbeTask,
};
use crate::{
    guard::classify_risk,
    scenario::Scenario,
    semantics::{
        lexicon::{
            ControlIntent,
            access::SETTINGS_TOPICS,
            controls::{ADVANCING_PHRASES, PAGE_SPECIFIC_LABELS},
        },
        words,
    },
};

/// With this many nodes, each action on a page takes the time of several elsewhere.
const SLOW_PAGE_NODE_COUNT: f32 = 6000.0;

/// Added to the priority of a task in one of the scenario's areas.
pub const AREA_BONUS: f32 = 0.5;

/// Added to the priority of a link whose route was already visited for another record.
pub const VISITED_ROUTE_PENALTY: f32 = -0.25;

/// The next step of a checkout or a wizard is available only until another task changes its data.
const NEXT_STEP_BONUS: f32 = 0.4;

/// Another shard's tasks run last. They are kept, as one may be the only path to this shard's.
const OTHER_SHARD_PENALTY: f32 = -2.0;

/// Subtracted for a page with at least `SLOW_PAGE_NODE_COUNT` nodes.
const SLOW_PAGE_COST: f32 = 0.3;
const SETTINGS_COST: f32 = 0.2;
const GENERATED_RECORD_COST: f32 = 0.1;
const COST_PER_DEPTH: f32 = 0.02;
const COST_PER_STEP: f32 = 0.01;
const MAX_JITTER: f32 = 0.05;

/// The inputs of a new task's priority that the task and its page do not hold.
pub struct PriorityFactors {
    /// The priority that the probe gave its candidate.
    pub base: f32,
    /// The task depends on an item that its path selected.
    pub follows_selection: bool,
    pub is_route_visited: bool,
    /// A random number from 0 to 1.
    pub jitter: f32,
}

/// Returns the priority with which `task`, a candidate on `discovered`, is queued.
pub fn compute_priority(
    task: &ProbeTask,
    discovered: &DiscoveredPage,
    scenario: &Scenario,
    factors: PriorityFactors,
) -> f32 {
    let (page, control) = (&discovered.page, task.element_ref.element());
    let distance = COST_PER_DEPTH * f32::from(discovered.depth)
        + GENERATED_RECORD_COST * f32::from(discovered.is_generated);
    // Settings pages are used less than the app's main pages, unless the roam starts on one.
    let is_settings_url = |url: &str| {
        !is_settings_path(scenario.url.path()) && is_settings_path(&get_url_pattern(url))
    };
    let is_in_flow = discovered.source_label.as_deref().is_some_and(is_continue_label);
    let label = control.label();
    let ends_flow = scenario.disposable && matches!(classify_risk(label), Some("buy" | "pay"));
    let is_next_step = factors.follows_selection
        || is_in_flow && (is_continue_label(label) || ends_flow && task.kind != LINKS);
    factors.base
        + if is_next_step { NEXT_STEP_BONUS } else { 0.0 }
        + if factors.is_route_visited { VISITED_ROUTE_PENALTY } else { 0.0 }
        + if task.areas.is_empty() { 0.0 } else { AREA_BONUS }
        + if task.is_own_shard { 0.0 } else { OTHER_SHARD_PENALTY }
        - SLOW_PAGE_COST * (page.nodes.len() as f32 / SLOW_PAGE_NODE_COUNT).min(1.0).powi(2)
        - if task.kind == FORMS { 0.0 } else { distance }
        - SETTINGS_COST * f32::from(is_settings_url(&page.url) || is_settings_url(&control.href))
        + MAX_JITTER * factors.jitter
        - COST_PER_STEP * task.path.len() as f32
}

/// Returns the penalty of a task of `kind` for earlier runs: `page_run_count` on its page type, its
/// probe's `share` of all actions, and `repeats` under its repeat key.
pub fn compute_run_penalty(kind: &str, page_run_count: f32, share: f32, repeats: f32) -> f32 {
    // Links and forms lead to more pages, so their penalty for earlier runs is lower.
    match kind {
        LINKS => 0.003 * page_run_count + 0.3 * share + 0.03 * repeats.min(3.0),
        FORMS => 0.012 * page_run_count + 0.3 * share + 0.03 * repeats.min(3.0),
        CONTROLS => 0.012 * page_run_count + 0.6 * share + 0.2 * repeats,
        _ => 0.012 * page_run_count + 0.6 * share + 0.12 * repeats.min(3.0),
    }
}

/// Returns the key under which repeated runs are counted. Controls with one label mostly behave
/// alike on every page, except "Edit" and "Continue", which are counted per page type.
pub fn get_repeat_key(task: &ProbeTask) -> (&'static str, String) {
    let label = strip_digits(task.element_ref.element().label());
    let is_page_specific = task.kind == CONTROLS && words::is_one_of(&label, PAGE_SPECIFIC_LABELS);
    (task.kind, if is_page_specific { format!("{label} {}", task.page_type_index) } else { label })
}

fn is_settings_path(path: &str) -> bool {
    words::contains_any_phrase(path, SETTINGS_TOPICS)
}

fn is_continue_label(label: &str) -> bool {
    ControlIntent::Advance.is_label(label) || words::contains_any_phrase(label, ADVANCING_PHRASES)
}
