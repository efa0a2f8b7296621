//! The goals, features and findings of `run.json`.

use serde::{Deserialize, Serialize};

use crate::{
    scenario::RequestPattern,
    trace::{Answer, Finding, Severity, Status},
};

/// The paths of a flow's files, relative to the output directory, and its spec's verdicts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordingFiles {
    pub spec: Option<String>,
    /// The scenario's spec directory.
    pub scenario: String,
    pub trace: String,
    pub writes: bool,
    /// The guardrails on requests among a goal's own steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forbidden: Vec<RequestPattern>,
    /// The results of `qa verify`, one for each browser.
    #[serde(default)]
    pub verified: Vec<Verification>,
}

impl RecordingFiles {
    /// Replaces the browser's verdict with `new`. A skipped spec keeps its earlier verdict.
    pub fn record_verification(&mut self, new: Verification) {
        match self.verified.iter_mut().find(|old| old.browser == new.browser) {
            Some(old) if new.verdict != VerificationVerdict::Skipped => *old = new,
            Some(_) => {}
            None => self.verified.push(new),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GoalEntry {
    pub name: String,
    pub status: Status,
    pub reason: String,
    pub answers: Vec<Answer>,
    #[serde(flatten)]
    pub recording: RecordingFiles,
}

impl GoalEntry {
    pub fn get_unanswered(&self) -> impl Iterator<Item = &Answer> {
        self.answers.iter().filter(|answer| !answer.is_answered())
    }
}

/// A feature that worked when a roam tested it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FeatureEntry {
    pub name: String,
    #[serde(flatten)]
    pub recording: RecordingFiles,
}

/// A [`Finding`] whose trace and screenshot are stored in files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindingEntry {
    pub id: String,
    pub kind: String,
    #[serde(default)]
    pub code: String,
    pub severity: Severity,
    pub title: String,
    pub expected: String,
    pub actual: String,
    #[serde(rename = "advice")]
    pub suggestion: String,
    pub steps: Vec<String>,
    pub seen_once: bool,
    pub accepted: bool,
    /// The spec directories of other scenarios that found it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_in: Vec<String>,
    #[serde(flatten)]
    pub recording: RecordingFiles,
}

impl FindingEntry {
    pub fn new(finding: &Finding, recording: RecordingFiles) -> Self {
        let step_groups = finding.trace.flow.step_groups.iter();
        FindingEntry {
            id: finding.id.clone(),
            kind: finding.kind.clone(),
            code: finding.code.clone(),
            severity: finding.severity,
            title: finding.title.clone(),
            expected: finding.expected.clone(),
            actual: finding.actual.clone(),
            suggestion: finding.suggestion.clone(),
            steps: step_groups.map(|group| group.title.clone()).collect(),
            seen_once: finding.seen_once,
            accepted: finding.accepted,
            also_in: Vec::new(),
            recording,
        }
    }

    /// Returns whether the finding is an unaccepted bug, which fails the run.
    pub fn is_open_bug(&self) -> bool {
        self.severity == Severity::Bug && !self.accepted
    }

    pub fn label(&self) -> &'static str {
        match self.severity {
            _ if self.accepted => "accepted",
            Severity::Bug => "bug",
            Severity::Warning => "warning",
        }
    }
}

/// A goal, feature or finding that has a recording.
#[derive(Debug, Clone, Copy)]
pub enum RecordedEntry<'a> {
    Goal(&'a GoalEntry),
    Feature(&'a FeatureEntry),
    Finding(&'a FindingEntry),
}

impl<'a> RecordedEntry<'a> {
    pub fn name(self) -> &'a str {
        match self {
            RecordedEntry::Goal(goal) => &goal.name,
            RecordedEntry::Feature(feature) => &feature.name,
            RecordedEntry::Finding(finding) => &finding.title,
        }
    }

    pub fn recording(self) -> &'a RecordingFiles {
        match self {
            RecordedEntry::Goal(goal) => &goal.recording,
            RecordedEntry::Feature(feature) => &feature.recording,
            RecordedEntry::Finding(finding) => &finding.recording,
        }
    }

    pub fn finding(self) -> Option<&'a FindingEntry> {
        match self {
            RecordedEntry::Finding(finding) => Some(finding),
            RecordedEntry::Goal(_) | RecordedEntry::Feature(_) => None,
        }
    }

    /// Returns whether `verdict` on the subject's spec fails the run.
    pub fn is_failing_verdict(self, verdict: VerificationVerdict) -> bool {
        match verdict {
            VerificationVerdict::Failed | VerificationVerdict::Flaky => true,
            VerificationVerdict::Reproduces => {
                self.finding().is_some_and(FindingEntry::is_open_bug)
            }
            VerificationVerdict::Passed
            | VerificationVerdict::Fixed
            | VerificationVerdict::Skipped => false,
        }
    }

    pub fn has_failing_verdict(self) -> bool {
        self.recording().verified.iter().any(|verified| self.is_failing_verdict(verified.verdict))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    pub browser: String,
    pub verdict: VerificationVerdict,
    pub runs: u32,
    pub passes: u32,
    /// The first failure, or why it was skipped.
    pub message: String,
    #[serde(rename = "millis")]
    pub duration_ms: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerificationVerdict {
    Passed,
    /// For a bug's spec: it failed before its last step, so the result is inconclusive.
    Failed,
    /// It both passed and failed.
    Flaky,
    Skipped,
    /// A bug's spec failed at its last step.
    Reproduces,
    /// A bug's spec passed.
    Fixed,
}

impl VerificationVerdict {
    pub fn label(self) -> &'static str {
        match self {
            VerificationVerdict::Passed => "passed",
            VerificationVerdict::Failed => "failed",
            VerificationVerdict::Flaky => "flaky",
            VerificationVerdict::Skipped => "skipped",
            VerificationVerdict::Reproduces => "reproduces",
            VerificationVerdict::Fixed => "fixed",
        }
    }
}
