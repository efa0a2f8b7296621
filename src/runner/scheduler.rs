//! Distributes a run's work between shards, and between the parallel jobs of one shard.

use std::{collections::HashMap, sync::Arc};

use tokio::sync::{RwLock, Semaphore, SemaphorePermit};

use crate::{
    baseline::Baseline,
    guard::Guard,
    scenario::{Goal, Scenario},
    trace::Shard,
};

/// This shard's work for one scenario.
pub struct WorkItem {
    pub scenario: Arc<Scenario>,
    /// Indices into the scenario's goals.
    goal_indices: Vec<usize>,
    pub baseline: Option<Baseline>,
}

impl WorkItem {
    pub fn goals(&self) -> Vec<&Goal> {
        self.goal_indices.iter().map(|index| &self.scenario.goals[*index]).collect()
    }

    /// Returns whether the scenario roams. A scenario with no goals always does.
    pub fn should_roam(&self) -> bool {
        self.scenario.explore.is_some() || self.scenario.goals.is_empty()
    }

    /// Returns whether the goals must run sequentially: they share data that `reset` clears, the
    /// user's browser profile, or a rate-limited site.
    pub fn is_sequential(&self) -> bool {
        self.scenario.reset.is_some()
            || self.scenario.access.own_browser
            || Guard::new(&self.scenario, &[]).get_action_interval().is_some()
    }

    /// Returns whether no other scenario may use the app concurrently. Roams and baseline
    /// comparisons evaluate data that must not change meanwhile.
    fn needs_exclusive_app(&self) -> bool {
        self.is_sequential()
            || self.scenario.serve.is_some()
            || self.should_roam()
            || self.baseline.is_some()
    }
}

/// Returns the goals of `scenarios` and the features of `baselines` that belong to `shard`.
/// Every shard roams.
pub fn assign_work_items(
    scenarios: Vec<Scenario>,
    baselines: Vec<Option<Baseline>>,
    shard: Shard,
) -> Vec<WorkItem> {
    let (mut positions, mut baselines) = (0.., baselines.into_iter());
    let build_work_item = |scenario: Scenario| {
        let numbered_goals = (0..scenario.goals.len()).zip(&mut positions);
        let goals = numbered_goals
            .filter(|(_, position)| shard.has_nth(*position))
            .map(|(index, _)| index)
            .collect();
        let mut baseline = baselines.next().flatten();
        baseline
            .iter_mut()
            .for_each(|baseline| baseline.features.retain(|feature| shard.has_name(&feature.name)));
        WorkItem { scenario: Arc::new(scenario), goal_indices: goals, baseline }
    };
    scenarios
        .into_iter()
        .map(build_work_item)
        .filter(|work_item| work_item.should_roam() || !work_item.goal_indices.is_empty())
        .collect()
}

pub struct Scheduler {
    permits: Semaphore,
    /// Keyed by port, since one machine has many host names.
    app_locks: HashMap<Option<u16>, RwLock<()>>,
}

fn get_port(work_item: &WorkItem) -> Option<u16> {
    work_item.scenario.url.port_or_known_default()
}

impl Scheduler {
    pub fn new(job_count: usize, work_items: &[WorkItem]) -> Self {
        let apps = work_items.iter().map(|work_item| (get_port(work_item), RwLock::default()));
        Scheduler { permits: Semaphore::new(job_count), app_locks: apps.collect() }
    }

    /// Runs `work` with the app of `work_item` locked, exclusively if the item needs that.
    pub async fn run_with_app_lock<T>(
        &self,
        work_item: &WorkItem,
        work: impl Future<Output = T>,
    ) -> T {
        let app = &self.app_locks[&get_port(work_item)];
        let _guard = match work_item.needs_exclusive_app() {
            true => (Some(app.write().await), None),
            false => (None, Some(app.read().await)),
        };
        work.await
    }

    /// Waits for a permit to run one goal or roam.
    pub async fn acquire_permit(&self) -> SemaphorePermit<'_> {
        self.permits.acquire().await.expect("it is never closed")
    }
}
