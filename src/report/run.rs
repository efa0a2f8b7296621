//! `run.json`, and the traces and screenshots that it refers to.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    FeatureEntry, FindingEntry, GoalEntry, RecordedEntry, RecordingFiles, RetainedEntries,
};
use crate::{
    codegen::ProjectSettings,
    trace::{Coverage, Denial, ResourceUsage, Shard, Status, Trace},
};

/// The version of `run.json`.
pub const RUN_FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub format: u32,
    /// The version of `qa` that produced the run.
    pub version: String,
    pub started: jiff::Timestamp,
    /// The run was interrupted before it completed.
    pub interrupted: bool,
    /// The shards that it contains, if it was split with `--shard`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shards: Vec<Shard>,
    pub goals: Vec<GoalEntry>,
    /// Bugs come first, and accepted findings last.
    pub findings: Vec<FindingEntry>,
    pub features: Vec<FeatureEntry>,
    #[serde(default, skip_serializing_if = "RetainedEntries::is_empty")]
    pub retained: RetainedEntries,
    #[serde(rename = "refusals")]
    pub denials: Vec<Denial>,
    pub usage: ResourceUsage,
    pub scenarios: Vec<ScenarioEntry>,
    /// The directory given as `--templates`.
    pub templates: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScenarioEntry {
    pub name: String,
    /// Its directory under `tests/`, by which goals refer to it.
    #[serde(rename = "folder")]
    pub spec_directory: String,
    pub path: Option<PathBuf>,
    /// `serve` or `reset` was in effect, and so `--url` was not.
    pub manages_app: bool,
    pub disposable: bool,
    /// The saved sign-in that the run used.
    pub storage_state: Option<PathBuf>,
    pub settings: ProjectSettings,
    /// What roaming covered, if the scenario roamed.
    pub coverage: Option<Coverage>,
}

/// The trace and screenshot that a recording refers to.
#[derive(Debug, Clone)]
pub struct RecordingEvidence {
    pub trace: Trace,
    pub screenshot_jpeg: Option<Vec<u8>>,
}

/// The input of all reports.
#[derive(Debug, Clone, Default)]
pub struct RunResults {
    pub run: Run,
    /// For every recording of `run`, by the path of its trace.
    pub evidence: BTreeMap<String, RecordingEvidence>,
}

impl RunResults {
    pub fn get_evidence(&self, recording: &RecordingFiles) -> &RecordingEvidence {
        &self.evidence[&recording.trace]
    }

    pub fn get_goals<'a>(
        &'a self,
        scenario: &'a ScenarioEntry,
    ) -> impl Iterator<Item = (&'a GoalEntry, &'a RecordingEvidence)> {
        let goals =
            self.run.goals.iter().filter(|goal| goal.recording.scenario == scenario.spec_directory);
        goals.map(|goal| (goal, self.get_evidence(&goal.recording)))
    }

    pub fn get_features<'a>(
        &'a self,
        scenario: &'a ScenarioEntry,
    ) -> impl Iterator<Item = (&'a FeatureEntry, &'a RecordingEvidence)> {
        let features = self
            .run
            .features
            .iter()
            .filter(|feature| feature.recording.scenario == scenario.spec_directory);
        features.map(|feature| (feature, self.get_evidence(&feature.recording)))
    }

    /// Returns a scenario's findings, including those recorded under another that found them too.
    pub fn get_findings<'a>(
        &'a self,
        ScenarioEntry { spec_directory, .. }: &'a ScenarioEntry,
    ) -> impl Iterator<Item = &'a FindingEntry> + Clone {
        let findings = self.run.findings.iter();
        findings.filter(move |finding| {
            finding.recording.scenario == *spec_directory
                || finding.also_in.contains(spec_directory)
        })
    }

    /// Returns the origins outside the fence that the pages of `scenario` requested. Pages control
    /// these values, so one that a scenario would not parse as a plain origin is omitted.
    pub fn get_blocked_origins<'a>(&'a self, scenario: &'a ScenarioEntry) -> BTreeSet<&'a String> {
        let is_plain =
            |character: char| character.is_ascii_alphanumeric() || ":/.-_[]".contains(character);
        let blocked =
            self.get_goals(scenario).flat_map(|(_, evidence)| &evidence.trace.blocked_origins);
        let blocked =
            blocked.chain(scenario.coverage.iter().flat_map(|coverage| &coverage.blocked_origins));
        blocked.filter(|origin| origin.contains("://") && origin.chars().all(is_plain)).collect()
    }

    /// Formats the `origins` of `scenario` with the blocked ones added, if there are any.
    pub fn format_origins_line(&self, scenario: &ScenarioEntry) -> Option<String> {
        let (blocked, settings) = (self.get_blocked_origins(scenario), &scenario.settings);
        let listed = settings.origins.iter().flatten();
        let listed = listed.filter(|origin| {
            !settings.trusted_origins.contains(origin) && !blocked.contains(origin)
        });
        let to_yaml = |origin: &String| {
            if origin.contains(['[', ']']) { format!("'{origin}'") } else { origin.clone() }
        };
        let origins: Vec<String> = listed.chain(blocked.iter().copied()).map(to_yaml).collect();
        (!blocked.is_empty()).then(|| format!("origins: [{}]", origins.join(", ")))
    }
}

impl Run {
    /// Returns the directory of the templates that the run was written with, if it still exists.
    pub fn get_templates_directory(&self) -> Option<&Path> {
        self.templates.as_deref().filter(|directory| directory.is_dir())
    }

    pub fn subjects(&self) -> impl Iterator<Item = RecordedEntry<'_>> {
        let goals = self.goals.iter().map(RecordedEntry::Goal);
        let features = self.features.iter().map(RecordedEntry::Feature);
        goals.chain(features).chain(self.findings.iter().map(RecordedEntry::Finding))
    }

    /// Returns the run's own subjects, followed by those retained from an earlier run.
    pub fn subjects_with_retained(&self) -> impl Iterator<Item = RecordedEntry<'_>> {
        self.subjects().chain(self.retained.subjects())
    }

    pub fn get_scenario_subjects<'a>(
        &'a self,
        scenario: &'a ScenarioEntry,
    ) -> impl Iterator<Item = RecordedEntry<'a>> {
        self.subjects().filter(|subject| subject.recording().scenario == scenario.spec_directory)
    }

    pub fn recordings_mut(&mut self) -> impl Iterator<Item = &mut RecordingFiles> {
        let goals = self.goals.iter_mut().map(|goal| &mut goal.recording);
        let features = self.features.iter_mut().map(|feature| &mut feature.recording);
        goals.chain(features).chain(self.findings.iter_mut().map(|finding| &mut finding.recording))
    }

    pub fn coverages(&self) -> impl Iterator<Item = &Coverage> {
        self.scenarios.iter().filter_map(|scenario| scenario.coverage.as_ref())
    }

    /// Returns whether the browser, app or model could not be used.
    pub fn has_error(&self) -> bool {
        self.goals.iter().any(|goal| goal.status == Status::Error)
            || self.coverages().any(|coverage| coverage.error.is_some())
    }

    /// Returns whether a roam ended without testing its app.
    pub fn is_inconclusive(&self) -> bool {
        self.coverages().any(|coverage| coverage.inconclusive.is_some())
    }

    /// Returns whether a goal did not pass, a bug is open or a spec failed.
    pub fn has_failure(&self) -> bool {
        self.goals.iter().any(|goal| goal.status != Status::Passed)
            || self.findings.iter().any(FindingEntry::is_open_bug)
            || self.subjects().any(RecordedEntry::has_failing_verdict)
    }

    /// Returns the content of `run.json`: the run, after a summary that is derived from it.
    pub fn with_summary(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct RunFile<'a> {
            summary: Value,
            #[serde(flatten)]
            run: &'a Run,
        }
        let unanswered = self.goals.iter().flat_map(|goal| {
            goal.get_unanswered()
                .map(|answer| json!({ "goal": goal.name, "question": answer.question }))
        });
        let summary = json!({
            "passed": self.has_passed(),
            "tally": self.format_totals(),
            "inconclusive": self.coverages().flat_map(Coverage::describe_gaps).collect::<Vec<_>>(),
            "unanswered": unanswered.collect::<Vec<_>>(),
        });
        RunFile { summary, run: self }
    }

    pub fn has_passed(&self) -> bool {
        !self.has_failure() && !self.interrupted && !self.has_error() && !self.is_inconclusive()
    }

    /// Formats the totals, such as "2 passed, 1 failed, 3 bugs".
    pub fn format_totals(&self) -> String {
        let goals =
            [Status::Passed, Status::Failed, Status::Blocked, Status::Error].map(|status| {
                (
                    self.goals.iter().filter(|goal| goal.status == status).count(),
                    get_status_label(status),
                )
            });
        let findings = ["bug", "warning", "accepted"].map(|label| {
            (self.findings.iter().filter(|finding| finding.label() == label).count(), label)
        });
        let has_roamed = !self.is_inconclusive()
            && self.coverages().any(|coverage| !coverage.page_types.is_empty());
        let counts = goals.into_iter().chain(findings).filter_map(|(count, label)| match count {
            0 => (label == "bug" && has_roamed).then(|| "no bug found".into()),
            2.. if !label.ends_with("ed") => Some(format!("{count} {label}s")),
            _ => Some(format!("{count} {label}")),
        });
        let was_aborted = self.coverages().any(|coverage| coverage.get_distinct_error().is_some());
        let area_count = self.coverages().flat_map(Coverage::get_inconclusive_areas).count();
        let question_count = self.goals.iter().flat_map(GoalEntry::get_unanswered).count();
        let gaps = [
            format_gap_count(question_count, "question", "not answered"),
            match self.is_inconclusive() {
                true => Some("roaming inconclusive".into()),
                false => format_gap_count(area_count, "area", "inconclusive"),
            },
            was_aborted.then(|| "roaming broke off".into()),
        ];
        let counts: Vec<String> = counts.chain(gaps.into_iter().flatten()).collect();
        if counts.is_empty() { "No goal ran".into() } else { counts.join(", ") }
    }
}

/// Formats a count such as "2 questions not answered". Returns `None` if `count` is 0.
pub fn format_gap_count(count: usize, noun: &str, outcome: &str) -> Option<String> {
    let suffix = if count == 1 { "" } else { "s" };
    (count > 0).then(|| format!("{count} {noun}{suffix} {outcome}"))
}

pub fn get_status_label(status: Status) -> &'static str {
    match status {
        Status::Passed => "passed",
        Status::Failed => "failed",
        Status::Blocked => "blocked",
        Status::Error => "error",
    }
}
