//! Tracks connected viewers.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

/// How long a viewer counts as present after disconnecting, to cover navigation between pages.
const RECONNECT_GRACE_PERIOD: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct ViewerTracker {
    connection_count: usize,
    /// The number of connected pages that display the browser preview.
    pub preview_count: usize,
    last_seen: Option<Instant>,
    /// A question timed out, and no form has been submitted since.
    pub is_away: bool,
    question_count: u64,
}

impl ViewerTracker {
    pub fn allocate_question_id(&mut self) -> u64 {
        self.question_count += 1;
        self.question_count
    }

    pub fn has_viewer(&self) -> bool {
        let is_recently_seen =
            self.last_seen.is_some_and(|last_seen| last_seen.elapsed() < RECONNECT_GRACE_PERIOD);
        !self.is_away && (self.connection_count > 0 || is_recently_seen)
    }
}

/// Counts one connected page until dropped.
pub struct ViewerGuard {
    tracker: Arc<Mutex<ViewerTracker>>,
    shows_preview: bool,
}

impl ViewerGuard {
    pub fn new(tracker: &Arc<Mutex<ViewerTracker>>, shows_preview: bool) -> Self {
        let mut viewers = tracker.lock();
        viewers.connection_count += 1;
        viewers.preview_count += usize::from(shows_preview);
        ViewerGuard { tracker: tracker.clone(), shows_preview }
    }
}

impl Drop for ViewerGuard {
    fn drop(&mut self) {
        let mut viewers = self.tracker.lock();
        viewers.connection_count -= 1;
        viewers.preview_count -= usize::from(self.shows_preview);
        viewers.last_seen = Some(Instant::now());
    }
}
