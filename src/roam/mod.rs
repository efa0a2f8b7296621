//! Roams an app and looks for bugs, with no goal.
//!
//! Each page yields tasks for the probes in [`checks`], and the invariants are evaluated after each
//! action. A violation becomes a bug only once it has been reproduced in a fresh context.

mod app_status;
mod areas;
mod bounded_cache;
mod checks;
mod explorer;
mod finding_store;
mod frontier;
mod identity;
mod list_pages;
mod navigator;
mod normalization;
pub mod page_digest;
mod priority;
mod probe_context;
pub mod replay;
mod reproduce;
pub mod restart;
mod result;
mod routes;
mod shrink;
mod site_map;
mod task;
mod values;
mod view;
pub mod violation;

pub use self::normalization::get_url_pattern;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use self::{checks::llm_suggestions::SuggestionSource, explorer::Explorer, replay::StartFailure};
use futures_util::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

use crate::{
    agent::PlanCache,
    scenario::Scenario,
    session::Session,
    trace::{RoamResult, Shard},
};

/// Limits one probe task, so that it cannot consume the whole budget.
pub const PROBE_TIMEOUT: Duration = Duration::from_secs(25);

/// The services and settings that the runner provides to a roam.
pub struct RoamEnvironment<'a> {
    pub scenario: &'a Arc<Scenario>,
    pub plan_cache: &'a PlanCache,
    /// Opens a fresh browser context with the given name.
    pub open_session: &'a dyn Fn(String) -> LocalBoxFuture<'a, anyhow::Result<Session>>,
    /// Resets the app's data, if the scenario has `reset`.
    pub reset: &'a dyn Fn() -> LocalBoxFuture<'a, anyhow::Result<()>>,
    /// Receives a redacted description of the current task.
    pub progress: &'a dyn Fn(&str),
    pub interrupt: &'a CancellationToken,
    pub seed: u64,
    pub shard: Shard,
    /// The time for exploration and reproduction together.
    pub budget: Duration,
}

pub async fn run_roam<'a>(environment: &'a RoamEnvironment<'a>) -> RoamResult {
    let started = Instant::now();
    let mut result = match Explorer::start(environment).await {
        Ok(mut explorer) => {
            let mut suggestion_source = SuggestionSource::default();
            let exploration = explorer.run_tasks(&mut suggestion_source, started);
            let error = environment
                .interrupt
                .run_until_cancelled(exploration)
                .await
                .flatten()
                .or(suggestion_source.error);
            let mut result =
                result::build_roam_result(explorer, started + environment.budget).await;
            result.coverage.error = error;
            result
        }
        Err(StartFailure { cause, reason }) => RoamResult::from_start_failure(cause, reason),
    };
    result.coverage.seed = environment.seed;
    result.coverage.duration_ms = started.elapsed().as_millis() as u64;
    result
}
