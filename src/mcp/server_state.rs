//! The state that the server passes to each worker.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::backend::SharedState;

/// The state shared by all clients of one process.
#[derive(Clone)]
pub struct ServerState {
    pub shared: Arc<SharedState>,
    pub token_budget: usize,
    /// The runtime that drives the browsers.
    pub runtime: Handle,
    pub workers: TaskTracker,
    pub stop: CancellationToken,
}
