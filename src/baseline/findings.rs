//! Builds and stores the findings of a baseline comparison.

use indexmap::IndexMap;
use similar::TextDiff;

use crate::{
    roam::violation::compute_finding_id,
    scenario::Scenario,
    trace::{Finding, Severity, Trace},
};

pub const REGRESSION: &str = "regression";
pub const HEALED: &str = "healed";
pub const CHANGED: &str = "changed";
const MAX_WARNINGS_PER_KIND: usize = 20;

pub struct FindingSet<'a> {
    scenario: &'a Scenario,
    findings: IndexMap<String, Finding>,
}

impl<'a> FindingSet<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        FindingSet { scenario, findings: IndexMap::new() }
    }

    pub fn get_finding(&self, id: &str) -> Option<&Finding> {
        self.findings.get(id)
    }

    /// Returns whether a finding of `kind` with `key` is stored.
    pub fn has_finding(&self, kind: &str, key: &str) -> bool {
        self.findings.contains_key(&compute_finding_id(kind, key))
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.findings.into_values().collect()
    }

    /// Stores `finding`, unless one at least as severe has its id. Its texts are already redacted.
    pub fn store_finding(&mut self, mut finding: Finding) {
        let is_outranked = self
            .findings
            .get(&finding.id)
            .is_some_and(|stored| stored.severity <= finding.severity);
        let same_kind_count =
            self.findings.values().filter(|stored| stored.kind == finding.kind).count();
        if !is_outranked
            && (finding.severity == Severity::Bug || same_kind_count < MAX_WARNINGS_PER_KIND)
        {
            finding.accepted = self.scenario.accept.contains(&finding.id);
            self.findings.insert(finding.id.clone(), finding);
        }
    }

    /// Warns that the step group with `title` now targets a different control. `old` and `new`
    /// are its rendered steps.
    pub fn record_healed(&mut self, title: &str, old: &str, new: &str, trace: &Trace) {
        let diff = TextDiff::from_lines(old, new)
            .unified_diff()
            .context_radius(2)
            .header("baseline", "today")
            .to_string();
        let title = title.lines().next().unwrap_or_default();
        let control = title.split(" for \"").next().unwrap_or(title);
        let control = control.rsplit(" into ").next().unwrap_or(control);
        let texts = [
            format!("The control for '{title}' was renamed or moved"),
            "The baseline's spec finds its control".into(),
            "qa found the control another way, and went on.".into(),
            diff,
        ];
        self.store_finding(build_warning(HEALED, "locator-healed", control, texts, trace));
    }
}

pub fn build_warning(
    kind: &str,
    code: &str,
    key: &str,
    [title, expected, actual, suggestion]: [String; 4],
    trace: &Trace,
) -> Finding {
    Finding {
        id: compute_finding_id(kind, key),
        kind: kind.into(),
        code: code.into(),
        severity: Severity::Warning,
        title,
        expected,
        actual,
        suggestion,
        seen_once: false,
        accepted: false,
        trace: Trace { baseline_data: Default::default(), ..trace.clone() },
        screenshot_jpeg: None,
    }
}
