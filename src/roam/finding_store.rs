//! Stores what probes and invariants report: check counts, violations and working features.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{
    identity::Identity, replay::ReplayStep, site_map::SiteMap, task::ProbeTask,
    violation::Violation,
};
use crate::trace::{RoamArea, Severity};

const MAX_FEATURES: usize = 30;

const MAX_WARNINGS_PER_KIND: usize = 10;

const MAX_CHECKS_PER_AREA: usize = 20;

/// A violation, with the steps that led to it.
pub struct PendingFinding {
    pub kind: &'static str,
    pub violation: Violation,
    pub path: Vec<ReplayStep>,
    /// The number of leading steps of `path` that sign up a generated user.
    pub sign_up_step_count: usize,
    /// The number of trailing steps of `path` that the assertion depends on. Shrinking keeps them.
    pub essential_step_count: usize,
    /// The number of earlier paths with persistent effects.
    pub prior_write_count: usize,
    /// The generated tokens on the page where the task began.
    pub tokens: Vec<String>,
    pub identity: Identity,
    pub task: Option<ProbeTask>,
}

pub struct PendingFeature {
    pub path: Vec<ReplayStep>,
    pub prior_write_count: usize,
    pub tokens: Vec<String>,
    pub identity: Identity,
}

pub struct FindingStore {
    /// By finding id.
    pub pending_findings: IndexMap<String, PendingFinding>,
    /// By feature name.
    pub features: IndexMap<String, PendingFeature>,
    /// The number of runs of each kind of check.
    pub run_counts: BTreeMap<&'static str, u64>,
    /// One for each of the scenario's areas, not yet redacted.
    pub areas: Vec<RoamArea>,
}

impl FindingStore {
    pub fn new(area_names: &[String]) -> Self {
        let build_area = |name: &String| RoamArea { name: name.clone(), ..RoamArea::default() };
        FindingStore {
            pending_findings: IndexMap::new(),
            features: IndexMap::new(),
            run_counts: BTreeMap::new(),
            areas: area_names.iter().map(build_area).collect(),
        }
    }

    /// Counts one run of the check `kind`.
    pub fn record_run(&mut self, kind: &'static str) {
        *self.run_counts.entry(kind).or_default() += 1;
    }

    /// Counts one check of the kind of `task`, and lists `description` in its areas.
    pub fn record_check(&mut self, task: &ProbeTask, description: &str) {
        self.record_run(task.kind);
        for index in &task.areas {
            let tried = &mut self.areas[*index].tried;
            if tried.len() < MAX_CHECKS_PER_AREA && !tried.iter().any(|known| known == description)
            {
                tried.push(description.into());
            }
        }
    }

    /// Returns whether `violation`, which the check `kind` found during `task`, duplicates a stored
    /// finding or exceeds the limit on warnings.
    pub fn is_redundant(
        &self,
        kind: &str,
        violation: &Violation,
        task: Option<&ProbeTask>,
        site_map: &SiteMap,
    ) -> bool {
        let id = violation.compute_id(kind);
        let is_outranked = self
            .pending_findings
            .get(&id)
            .is_some_and(|stored| stored.violation.severity <= violation.severity);
        let is_at_limit = || {
            self.pending_findings.values().filter(|pending| pending.kind == kind).count()
                >= MAX_WARNINGS_PER_KIND
        };
        // One view may have several URLs.
        let get_view_title = |task: &ProbeTask| &site_map.page_types[task.page_type_index].title;
        let is_known_elsewhere = self.pending_findings.iter().any(|(stored_id, pending)| {
            *stored_id != id
                && (&pending.violation.title, pending.violation.severity)
                    == (&violation.title, violation.severity)
                && pending.task.as_ref().map(get_view_title) == task.map(get_view_title)
        });
        is_outranked
            || is_known_elsewhere
            || violation.severity == Severity::Warning && is_at_limit()
    }

    pub fn count_bugs(&self) -> usize {
        self.pending_findings
            .values()
            .filter(|pending| pending.violation.severity == Severity::Bug)
            .count()
    }

    /// Stores `feature` under `name`, if its last step has an assertion and the limit allows it.
    pub fn add_feature(&mut self, name: String, feature: PendingFeature) {
        let limit = if name.contains("\" opens ") { MAX_FEATURES } else { 2 * MAX_FEATURES };
        let has_assertion =
            feature.path.last().is_some_and(|step| step.assertions().next().is_some());
        if has_assertion
            && self.features.len() < limit
            && feature.identity != Identity::GeneratedUser
        {
            self.features.entry(name).or_insert(feature);
        }
    }
}
