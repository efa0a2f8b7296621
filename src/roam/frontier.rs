//! The priority queue of probe tasks.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use super::{
    RoamEnvironment, areas,
    bounded_cache::BoundedCache,
    checks::{
        CONTROLS, Candidate, DELETES, FORMS, LINKS, PROBES, SIGN_IN, get_account_names,
        is_applicable, is_order_form,
    },
    identity::Identity,
    priority::{
        AREA_BONUS, PriorityFactors, VISITED_ROUTE_PENALTY, compute_priority, compute_run_penalty,
        get_repeat_key,
    },
    probe_context::{Continuation, DiscoveredPage, FrontierUpdate},
    replay::{ReplayStep, find_selection},
    routes::Route,
    site_map::{SiteMap, compute_fingerprint},
    task::ProbeTask,
};
use crate::{
    interaction::ElementRef,
    semantics::{checkout::advances_checkout, items},
};

const MAX_TASKS: usize = 800;
/// Each task retains its page snapshot, so these limits bound the memory of a long roam.
const MAX_PAGE_BYTES: usize = 10 << 20;
const MIN_PAGES: usize = 8;
const MAX_PATH_LENGTH: usize = 25;
const MAX_ROUTES: usize = 300;
/// The number of page states in which an ineffective task is tried.
const MAX_INEFFECTIVE_RUNS: usize = 4;
/// Added to the total action count, so that the first probes do not have a large share.
const INITIAL_ACTION_COUNT: f32 = 30.0;
/// Further runs on one page type do not increase its penalty.
const MAX_PAGE_RUN_COUNT: u8 = 25;
const MIN_LONG_LIST_ROWS: usize = 4;

struct QueuedTask {
    task: ProbeTask,
    priority: f32,
    /// A link's target route, until an equivalent route has been visited.
    route: Option<Route>,
    continuation: Option<Continuation>,
}

pub struct Frontier {
    rng: fastrand::Rng,
    tasks: Vec<QueuedTask>,
    /// This and the next two caches are keyed by a probe's kind and a task's key or label.
    known_tasks: BoundedCache,
    /// Tasks that had no effect, with their pages' fingerprints. They are retried in other states.
    ineffective_tasks: BoundedCache<Vec<u64>>,
    run_counts: BoundedCache<u8>,
    /// The number of actions that each kind of probe has performed.
    action_counts: HashMap<&'static str, f32>,
    /// The latest routes that were visited.
    routes: VecDeque<Route>,
}

impl Frontier {
    pub fn new(seed: u64) -> Self {
        Frontier {
            rng: fastrand::Rng::with_seed(seed),
            tasks: Vec::new(),
            known_tasks: BoundedCache::default(),
            ineffective_tasks: BoundedCache::default(),
            run_counts: BoundedCache::default(),
            action_counts: HashMap::new(),
            routes: VecDeque::new(),
        }
    }

    pub fn apply_update(&mut self, update: FrontierUpdate, environment: &RoamEnvironment) {
        match update {
            FrontierUpdate::AddPage(discovered) => self.add_page(&discovered, environment),
            FrontierUpdate::AddContinuation { task, priority, continuation } => {
                self.add_continuation(task, priority, continuation)
            }
            FrontierUpdate::RemoveTasks(identity) => self.remove_tasks(identity),
            FrontierUpdate::ReplacePathPrefix { old, new } => self.replace_path_prefix(&old, &new),
        }
    }

    /// Queues the new tasks of `discovered`.
    fn add_page(
        &mut self,
        discovered: &DiscoveredPage,
        RoamEnvironment { scenario, shard, .. }: &RoamEnvironment,
    ) {
        let (page, identity) = (&discovered.page, discovered.identity);
        let names = get_account_names(scenario);
        self.record_visit(Route::from_url(&page.url, &names));
        if discovered.path.len() > MAX_PATH_LENGTH {
            tracing::debug!(
                step_count = discovered.path.len(),
                "page skipped: its path is too long"
            );
            return;
        }
        let path: Arc<[ReplayStep]> = discovered.path.as_slice().into();
        for probe in PROBES {
            let candidates = (probe.find_candidates)(page, scenario).into_iter();
            for mut candidate in
                candidates.filter(|candidate| is_applicable(identity, probe, candidate.control))
            {
                let follows_selection = self.qualify_key(probe.kind, &mut candidate, discovered);
                if !self.register_task(probe.kind, &candidate.key, discovered.fingerprint) {
                    tracing::trace!(probe = probe.kind, control = %candidate.control, "probe skipped: already queued or run");
                    continue;
                }
                let is_own_shard = probe.kind == LINKS || shard.has_name(&candidate.key);
                let may_write = probe.kind == SIGN_IN || !scenario.allow.is_empty();
                if !is_own_shard && may_write && !scenario.disposable {
                    tracing::debug!(probe = probe.kind, control = %candidate.control, "probe skipped: it may write and belongs to another shard");
                    continue;
                }
                let is_link = probe.kind == LINKS && identity == Identity::ScenarioUser;
                let mut route = is_link.then(|| Route::from_url(&candidate.control.href, &names));
                let visited_route =
                    route.take_if(|route| self.routes.iter().any(|visited| visited.covers(route)));
                let task = ProbeTask {
                    kind: probe.kind,
                    element_ref: ElementRef::from_element(page, candidate.control),
                    path: path.clone(),
                    prior_write_count: discovered.prior_write_count,
                    identity,
                    page_type_index: discovered.page_type_index,
                    key: candidate.key,
                    areas: areas::find_matching_areas(&scenario.areas, probe, candidate.control),
                    is_own_shard,
                    is_generic_probe: [LINKS, CONTROLS].contains(&probe.kind),
                };
                let factors = PriorityFactors {
                    base: candidate.priority,
                    follows_selection,
                    is_route_visited: visited_route.is_some(),
                    jitter: self.rng.f32(),
                };
                let priority = compute_priority(&task, discovered, scenario, factors);
                self.tasks.push(QueuedTask { task, priority, route, continuation: None });
            }
        }
        self.evict_tasks();
    }

    /// Appends the identity and the selection of `discovered` to the key of `candidate`, where they
    /// affect the probe `kind`. Returns whether a selection does.
    fn qualify_key(
        &mut self,
        kind: &'static str,
        candidate: &mut Candidate,
        discovered: &DiscoveredPage,
    ) -> bool {
        if discovered.identity == Identity::GeneratedUser {
            // Keys assign tasks to shards, so this text must not change.
            candidate.key += " as a newcomer";
        }
        // A cart, a checkout and a rejected action behave differently once an item is selected.
        let depends_on_selection = |_: &&str| match kind {
            FORMS => is_order_form(candidate.control) || advances_checkout(candidate.control),
            LINKS => advances_checkout(candidate.control),
            CONTROLS => {
                advances_checkout(candidate.control)
                    || self.ineffective_tasks.contains((kind, &candidate.key))
            }
            _ => false,
        };
        let Some(selection) = find_selection(&discovered.path).filter(depends_on_selection) else {
            return false;
        };
        if kind == FORMS {
            self.known_tasks.insert((kind, &candidate.key));
        }
        candidate.key += &format!(" after {selection}");
        true
    }

    /// Marks the task with `kind` and `key` as known. Returns whether to queue it: it is new, or
    /// was ineffective only on pages other than the one with `fingerprint`.
    fn register_task(&mut self, kind: &'static str, key: &str, fingerprint: u64) -> bool {
        let may_retry = self.ineffective_tasks.get((kind, key)).is_some_and(|fingerprints| {
            fingerprints.len() < MAX_INEFFECTIVE_RUNS && !fingerprints.contains(&fingerprint)
        });
        self.known_tasks.insert((kind, key))
            || may_retry && !self.tasks.iter().any(|queued| queued.task.key == key)
    }

    /// Evicts the lowest-priority tasks beyond the limits. A revisited page may queue them again.
    fn evict_tasks(&mut self) {
        self.tasks.sort_by(|a, b| b.priority.total_cmp(&a.priority));
        let (mut pages, mut bytes, mut count) = (HashSet::new(), 0, 0);
        self.tasks.retain(|QueuedTask { task, continuation, .. }| {
let page = Arc::as_ptr(&task.element_ref.page);
            if (bytes < MAX_PAGE_BYTES || pages.len() < MIN_PAGES) && pages.insert(page) {
                bytes += task.element_ref.page.estimate_size();
            }
            let is_kept = pages.contains(&page) && count < MAX_TASKS;
            count += usize::from(is_kept);
            if !is_kept && continuation.is_none() {
tracing::debug!(probe = task.kind, control = %task.element_ref.element(), "probe skipped: the queue is full");
                self.known_tasks.remove((task.kind, &task.key));
            }
            is_kept
        });
    }

    fn record_visit(&mut self, route: Route) {
        if self.routes.contains(&route) {
            return;
        }
        for queued in &mut self.tasks {
            queued.priority += queued
                .route
                .take_if(|target| route.covers(target))
                .map_or(0.0, |_| VISITED_ROUTE_PENALTY);
        }
        self.routes.truncate(MAX_ROUTES - 1);
        self.routes.push_front(route);
    }

    /// Removes and returns the highest-scoring task. The score adds `proximity` to the priority and
    /// penalises probes, pages and labels that have run often.
    pub fn pop_best_task(
        &mut self,
        site_map: &mut SiteMap,
        proximity: impl Fn(&ProbeTask) -> f32,
    ) -> Option<(ProbeTask, Option<Continuation>)> {
        let total_actions: f32 = self.action_counts.values().sum::<f32>() + INITIAL_ACTION_COUNT;
        let deferred_forms = self
            .tasks
            .iter()
            .filter(|queued| queued.continuation.is_some() && queued.task.kind == FORMS);
        let deferred_form_urls: HashSet<_> =
            deferred_forms.map(|queued| &queued.task.element_ref.page.url).collect();
        let score = |QueuedTask { task, priority, .. }: &QueuedTask| {
            // In a short list, a delete may remove the record whose form has a pending
            // continuation.
            let is_early = task.kind == DELETES
                && deferred_form_urls.contains(&task.element_ref.page.url)
                && items::find_enclosing_row(task.element_ref.element())
                    .is_none_or(|row| items::get_sibling_rows(row).len() < MIN_LONG_LIST_ROWS);
            // A kind of probe that has not run yet gets a bonus.
            let share = self
                .action_counts
                .get(task.kind)
                .map_or(-0.1, |action_count| action_count / total_actions);
            let page_run_count =
                f32::from(site_map.run_counts[task.page_type_index].min(MAX_PAGE_RUN_COUNT));
            let repeats =
                f32::from(self.run_counts.get(get_repeat_key(task)).copied().unwrap_or(0));
            let penalty = compute_run_penalty(task.kind, page_run_count, share, repeats);
            priority + proximity(task) - f32::from(is_early) - penalty
        };
        let (best_index, best_score) = (0..self.tasks.len())
            .map(|index| (index, score(&self.tasks[index])))
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        let QueuedTask { task, continuation, .. } = self.tasks.swap_remove(best_index);
        tracing::debug!(probe = task.kind, control = %task.element_ref.element(), score = best_score, is_deferred = continuation.is_some(), queued_count = self.tasks.len(), "probe selected");
        site_map.record_task_run(task.page_type_index, task.kind == LINKS);
        let run_count = self.run_counts.entry(get_repeat_key(&task));
        *run_count = run_count.saturating_add(1);
        Some((task, continuation))
    }

    fn add_continuation(&mut self, task: ProbeTask, priority: f32, continuation: Continuation) {
        let priority = priority + if task.areas.is_empty() { 0.0 } else { AREA_BONUS };
        self.tasks.push(QueuedTask {
            task,
            priority,
            route: None,
            continuation: Some(continuation),
        });
    }

    pub fn remove_tasks(&mut self, identity: Identity) {
        self.tasks.retain(|queued| queued.task.identity != identity);
    }

    /// Replaces the prefix `old` with the step `new` in the path of each task.
    fn replace_path_prefix(&mut self, old: &[ReplayStep], new: &ReplayStep) {
        for QueuedTask { task, .. } in &mut self.tasks {
            if let Some(rest) = task.path.strip_prefix(old) {
                task.path = [new].into_iter().chain(rest).cloned().collect();
            }
        }
    }

    /// Records the cost of `task` in actions. Elapsed time would make a seed's order depend on
    /// load.
    pub fn record_cost(&mut self, task: &ProbeTask, action_count: u64) {
        *self.action_counts.entry(task.kind).or_default() += action_count as f32;
    }

    pub fn record_outcome(&mut self, task: &ProbeTask, is_ineffective: bool) {
        let cache_key = (task.kind, &task.key);
        match is_ineffective {
            true => self
                .ineffective_tasks
                .entry(cache_key)
                .push(compute_fingerprint(&task.element_ref.page)),
            false => self.ineffective_tasks.remove(cache_key),
        }
    }

    /// Counts this shard's queued tasks in the area at `area_index`. A link whose page was already
    /// opened by its URL does not count.
    pub fn count_pending(&self, area_index: usize) -> u64 {
        let is_pending = |QueuedTask { task, continuation, .. }: &&QueuedTask| {
            task.areas.contains(&area_index)
                && task.is_own_shard
                && !(task.kind == LINKS && continuation.is_some())
        };
        self.tasks.iter().filter(is_pending).count() as u64
    }

    pub fn count_tasks(&self) -> usize {
        self.tasks.len()
    }
}
