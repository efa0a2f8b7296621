//! Specs of an earlier run that stay in an output directory.

use serde::{Deserialize, Serialize};

use super::{FeatureEntry, FindingEntry, GoalEntry, RecordedEntry, RecordingFiles};

/// The entries of an earlier run that the current run did not retest. They keep their specs and
/// still serve as a baseline, but they are not results of the current run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RetainedEntries {
    pub goals: Vec<GoalEntry>,
    pub features: Vec<FeatureEntry>,
    pub findings: Vec<FindingEntry>,
}

impl RetainedEntries {
    pub fn is_empty(&self) -> bool {
        self.subjects().next().is_none()
    }

    pub fn subjects(&self) -> impl Iterator<Item = RecordedEntry<'_>> {
        let goals = self.goals.iter().map(RecordedEntry::Goal);
        let features = self.features.iter().map(RecordedEntry::Feature);
        goals.chain(features).chain(self.findings.iter().map(RecordedEntry::Finding))
    }

    /// Adds a copy of `subject` whose recording is replaced by `recording`.
    pub fn push(&mut self, subject: RecordedEntry, recording: RecordingFiles) {
        match subject {
            RecordedEntry::Goal(goal) => self.goals.push(GoalEntry { recording, ..goal.clone() }),
            RecordedEntry::Feature(feature) => {
                self.features.push(FeatureEntry { recording, ..feature.clone() });
            }
            RecordedEntry::Finding(finding) => {
                let also_in = Vec::new();
                self.findings.push(FindingEntry { recording, also_in, ..finding.clone() });
            }
        }
    }
}
