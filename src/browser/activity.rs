//! The activity that the hooks in the page's main world have recorded since the last action.

use std::time::Duration;

use serde::Deserialize;

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default)]
pub struct PageActivity {
    /// The kinds of effect outside the DOM, such as `clipboard`: see `hooks/external.js`.
    pub external_effects: Vec<String>,
    /// The messages of the exceptions that the action's handlers did not catch.
    pub exceptions: Vec<String>,
    pub requests: Vec<PageRequest>,
    /// Each WebSocket message that the page sent came from background work, as a heartbeat does.
    pub has_only_background_messages: bool,
    /// The page attached input listeners to existing markup after its load event.
    pub is_hydrated_late: bool,
    pub pending: PendingWork,
}

/// A `fetch`, `XMLHttpRequest` or beacon.
#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default)]
pub struct PageRequest {
    pub method: String,
    pub url: String,
    /// The last action did not cause it.
    pub is_background: bool,
    pub status: Option<u16>,
    pub has_network_error: bool,
}

/// The unfinished work of the last action, or before any action of the page load.
#[derive(Debug, Default, Clone, Copy, Deserialize)]
#[serde(default)]
pub struct PendingWork {
    /// A request or a message to a worker has no reply yet.
    pub is_awaiting_reply: bool,
    /// A poll, a socket or a worker may still deliver a result.
    pub expects_update: bool,
    /// The action was a button click that kept the URL, on a page that polls or reads a stream.
    pub may_be_polled: bool,
    /// The time until its next one-shot timer fires.
    pub next_timer_ms: Option<u64>,
}

impl PendingWork {
    /// Whether the work may change the page within `duration`.
    pub fn is_due_within(&self, duration: Duration) -> bool {
        let is_timer_due =
            self.next_timer_ms.is_some_and(|ms| Duration::from_millis(ms) < duration);
        !duration.is_zero() && (self.is_awaiting_reply || self.expects_update || is_timer_due)
    }
}

impl PageActivity {
    /// Whether only background work sent requests with this `method` and `url`.
    pub fn is_background_request(&self, method: &str, url: &str) -> bool {
        let mut matches = self
            .requests
            .iter()
            .filter(|request| request.method == method && request.url == url)
            .peekable();
        matches.peek().is_some() && matches.all(|request| request.is_background)
    }

    /// As `is_background_request`, but ignores requests that have a response, such as the first
    /// request of a poll that the page load started.
    pub(super) fn is_pending_background_request(&self, method: &str, url: &str) -> bool {
        let matches = || {
            self.requests.iter().filter(|request| request.method == method && request.url == url)
        };
        matches().next_back().is_some_and(|last| last.is_background)
            && matches().all(|request| request.is_background || request.status.is_some())
    }

    /// Adds the activity of a frame.
    pub(super) fn merge(&mut self, frame: PageActivity) {
        self.external_effects.extend(frame.external_effects);
        self.exceptions.extend(frame.exceptions);
        self.requests.extend(frame.requests);
        self.has_only_background_messages |= frame.has_only_background_messages;
        self.pending.is_awaiting_reply |= frame.pending.is_awaiting_reply;
        self.pending.expects_update |= frame.pending.expects_update;
        self.pending.next_timer_ms =
            self.pending.next_timer_ms.into_iter().chain(frame.pending.next_timer_ms).min();
    }
}
