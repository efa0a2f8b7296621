//! The snapshots that a baseline is built from.

use std::sync::Arc;

use crate::{
    page::Page,
    trace::{StepPhase, Trace},
};

const MAX_SNAPSHOTS: usize = 100;

/// The snapshot after `setup` and after each later sentence that acted, with its timeline index.
pub type SnapshotHistory = Vec<(usize, Option<Arc<Page>>)>;

/// Stores the `current` snapshot. A sentence without actions may have waited, so its snapshot
/// replaces that of the last action.
pub(super) fn store_snapshot(
    snapshots: &mut SnapshotHistory,
    trace: &Trace,
    current: Option<Arc<Page>>,
) {
    let Some(group) = trace.flow.step_groups.last().filter(|_| snapshots.len() < MAX_SNAPSHOTS)
    else {
        return;
    };
    let has_acted = group.has_action();
    match snapshots.last_mut() {
        Some((_, page)) if group.phase == StepPhase::Setup || !has_acted => *page = current,
        _ => snapshots.push((trace.timeline.len() - 1, current)),
    }
}
