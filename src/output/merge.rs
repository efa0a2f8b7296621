//! Merges the results of several roams.

use super::uploads::UploadSource;
use crate::{
    report::{FindingEntry, RecordingEvidence},
    trace::{Coverage, PageType},
};

/// A finding that has no files yet, since a better reproduction may still replace it.
pub struct UnmergedFinding {
    pub entry: FindingEntry,
    pub evidence: RecordingEvidence,
    pub upload_source: UploadSource,
}

impl UnmergedFinding {
    /// Merges `other` into `self`, keeping the more certain finding, or else the shorter one.
    pub fn merge(&mut self, mut other: UnmergedFinding) {
        let get_rank = |entry: &FindingEntry| (entry.severity, entry.seen_once, entry.steps.len());
        if get_rank(&other.entry) < get_rank(&self.entry) {
            std::mem::swap(self, &mut other);
        }
        let (kept, other) = (&mut self.entry, other.entry);
        kept.accepted &= other.accepted;
        extend_unique(
            &mut kept.also_in,
            other.also_in.into_iter().chain([other.recording.scenario]),
        );
        kept.also_in.retain(|spec_directory| *spec_directory != kept.recording.scenario);
    }
}

pub fn extend_unique<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// Merges `other`, the coverage of another roam of the same scenario, into `total`.
pub fn merge_coverage(total: &mut Coverage, other: Coverage) {
    let mut indexes: Vec<usize> = Vec::new();
    for page_type in other.page_types {
        // States of one page share a URL and title, so each page type is matched at most once.
        let is_same = |(index, candidate): (usize, &PageType)| {
            (&candidate.url_pattern, &candidate.title) == (&page_type.url_pattern, &page_type.title)
                && !indexes.contains(&index)
        };
        match total.page_types.iter().enumerate().position(is_same) {
            Some(index) => {
                total.page_types[index].tried_count += page_type.tried_count;
                indexes.push(index);
            }
            None => {
                let remap_parent =
                    |(from, control): (usize, String)| Some((*indexes.get(from)?, control));
                total.page_types.push(PageType {
                    reached_from: page_type.reached_from.and_then(remap_parent),
                    ..page_type
                });
                indexes.push(total.page_types.len() - 1);
            }
        }
    }
    for check in other.checks {
        match total.checks.iter_mut().find(|stats| stats.kind == check.kind) {
            Some(existing) => existing.run_count += check.run_count,
            None => total.checks.push(check),
        }
    }
    for area in other.areas {
        match total.areas.iter_mut().find(|candidate| candidate.name == area.name) {
            Some(existing) => {
                extend_unique(&mut existing.tried, area.tried);
                extend_unique(&mut existing.findings, area.findings);
                existing.pending_count += area.pending_count;
                existing.blocked_count += area.blocked_count;
                existing.inconclusive = existing.get_inconclusive_reason();
            }
            None => total.areas.push(area),
        }
    }
    if let Some(other_baseline) = other.baseline {
        let total_baseline = total.baseline.get_or_insert_default();
        (total_baseline.compared, total_baseline.skipped) = (
            total_baseline.compared + other_baseline.compared,
            total_baseline.skipped + other_baseline.skipped,
        );
        extend_unique(&mut total_baseline.fixed, other_baseline.fixed);
    }
    extend_unique(&mut total.not_tested, other.not_tested);
    extend_unique(&mut total.denials, other.denials);
    extend_unique(&mut total.blocked_origins, other.blocked_origins);
    total.pending_count = total.pending_count.max(other.pending_count);
    total.unreplayed_count = total.unreplayed_count.max(other.unreplayed_count);
    total.error = total.error.take().or(other.error);
    total.inconclusive = total.inconclusive.take().or(other.inconclusive);
    total.model.extend(other.model);
    total.usage += other.usage;
    total.duration_ms += other.duration_ms;
}
