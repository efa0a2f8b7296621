//! The waits that qa performed before an action, and that Playwright's auto-waiting lacks.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precondition {
    /// The scripts in the markup of the page that a click opened have run.
    DomContentLoaded,
    /// The lazily loaded scripts have arrived and attached their handlers.
    NetworkIdle,
    /// A transition has removed the old copy of the action's element.
    SingleMatch,
}
