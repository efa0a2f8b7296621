//! The state and origin of a run, and their serialized form.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::trace::Status;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Queued,
    Running,
    Passed,
    Failed,
    Blocked,
    /// Nothing failed, but a roam ended without testing its app.
    Inconclusive,
    Error,
    Stopped,
    Cancelled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunOrigin {
    Console,
    Schedule,
    Terminal,
}

impl RunState {
    pub fn to_label(self) -> String {
        serialize_variant(self)
    }

    /// Returns whether the run completed, and so has a result for the app.
    pub fn is_verdict(self) -> bool {
        matches!(self, RunState::Passed | RunState::Failed | RunState::Blocked)
    }
}

impl From<Status> for RunState {
    fn from(status: Status) -> Self {
        match status {
            Status::Passed => RunState::Passed,
            Status::Failed => RunState::Failed,
            Status::Blocked => RunState::Blocked,
            Status::Error => RunState::Error,
        }
    }
}

/// Serializes `variant`, a state or an origin, as it is stored in its column.
pub(super) fn serialize_variant(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().to_owned()
}
