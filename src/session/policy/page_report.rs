//! The page script's reports about writes: see `browser/page/writes.js`.

use serde::Deserialize;
use url::Url;

#[derive(Deserialize)]
#[serde(tag = "report", rename_all = "snake_case")]
pub enum PageReport {
    /// A request to `url` is about to be sent by a task that the current action did not cause.
    Request { url: String, origin: TaskOrigin },
    /// A WebSocket message was dropped as a write.
    SuppressedMessage { url: String, is_background: bool },
    /// A WebSocket message was dropped because it carries a password to another origin.
    SecretMessage { url: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskOrigin {
    /// A timer that the page set as it loaded.
    LoadTimer,
    /// A timer or callback of an earlier action that had no permission to write.
    UnrequestedAction,
    /// A handler that runs as the page is left.
    Unload,
}

/// The origins of the requests that have been reported and not yet evaluated.
#[derive(Default)]
pub struct PendingOrigins(Vec<(String, TaskOrigin)>);

impl PendingOrigins {
    const MAX_ENTRIES: usize = 200;

    pub fn insert(&mut self, url: String, origin: TaskOrigin) {
        if self.0.len() == Self::MAX_ENTRIES {
            self.0.remove(0);
        }
        self.0.push((url, origin));
    }

    pub fn take(&mut self, url: &Url) -> Option<TaskOrigin> {
        let index = self.0.iter().position(|(reported, _)| reported == url.as_str())?;
        Some(self.0.remove(index).1)
    }

    /// Drops the reports of requests that were never sent, so that they cannot suppress a later
    /// one.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
