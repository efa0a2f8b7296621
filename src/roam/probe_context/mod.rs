//! The interface for probes: page actions, result reporting and requests for further tasks.

mod actions;
mod discovery;

use std::{collections::HashMap, rc::Rc, sync::Arc};

use futures_util::future::LocalBoxFuture;

pub use self::discovery::DiscoveredPage;
use super::{
    RoamEnvironment,
    app_status::AppStatus,
    bounded_cache::BoundedCache,
    finding_store::{FindingStore, PendingFeature, PendingFinding},
    identity::{Identity, has_sign_in_form, has_sign_out_control},
    list_pages::ListPages,
    navigator::{Navigator, find_element},
    normalization::get_url_pattern,
    replay::{ReplayStep, TOKEN_SUFFIX_LENGTH, extract_step_tokens, open_fresh_session},
    site_map::SiteMap,
    task::ProbeTask,
    violation::Violation,
};
use crate::{
    interaction::ElementRef,
    page::{Element, Page},
    session::{ActionEffect, Result, Session, fail},
    trace::{Coverage, Denial, Step, UNIQUE},
};

const MAX_NOT_TESTED: usize = 200;

pub type CheckFuture<'a, T> = LocalBoxFuture<'a, Result<T>>;
/// `None` if the invariant did not apply.
pub type InvariantResult = Option<Vec<Violation>>;
/// The deferred remainder of a probe that has already begun.
pub type Continuation = Rc<dyn for<'a> Fn(&'a mut ProbeContext<'_>) -> CheckFuture<'a, ()>>;

/// A check that is evaluated after each action.
pub struct Invariant {
    pub kind: &'static str,
    /// The property that the app must satisfy.
    pub title: &'static str,
    pub evaluate:
        for<'a> fn(&'a mut ProbeContext<'_>, &'a ActionEffect) -> CheckFuture<'a, InvariantResult>,
}

/// A change to the task queue. The explorer applies these in order once the probe has returned.
pub enum FrontierUpdate {
    AddPage(DiscoveredPage),
    AddContinuation { task: ProbeTask, priority: f32, continuation: Continuation },
    RemoveTasks(Identity),
    ReplacePathPrefix { old: Vec<ReplayStep>, new: ReplayStep },
}

pub struct ProbeContext<'h> {
    pub environment: &'h RoamEnvironment<'h>,
    pub session: Session,
    pub navigator: Navigator,
    pub findings: FindingStore,
    pub site_map: SiteMap,
    pub app_status: AppStatus,
    pub coverage: Coverage,
    invariants: &'static [Invariant],
    frontier_updates: Vec<FrontierUpdate>,
    pub task: Option<ProbeTask>,
    /// The continuation that the current task runs instead of its probe.
    continuation: Option<Continuation>,
    /// By finding id, the continuation that reported the finding, for rerunning its task.
    pub finding_continuations: HashMap<String, Continuation>,
    /// The current task had no effect, but may have one in another state.
    pub is_ineffective: bool,
    /// The guard blocked an action or a write of the current task.
    pub is_blocked: bool,
    /// The last clicked link loaded a document, and was not handled by a script.
    pub links_load_pages: bool,
    /// The URL patterns of the client-side routes that render their pages when loaded directly.
    loadable_routes: BoundedCache,
    list_pages: ListPages,
    /// The page that `setup` ends on.
    pub home: Arc<Page>,
    /// By field label, the value to enter after the field rejected a generated one.
    pub fallback_values: HashMap<String, &'static str>,
    /// By a form's fields, the labels that the creation form marks as required.
    pub required_labels: HashMap<String, Vec<String>>,
    token_count: u32,
    /// The keys that the invariants have already evaluated, so that each page is evaluated once.
    pub seen: BoundedCache,
}

impl<'h> ProbeContext<'h> {
    pub fn new(
        environment: &'h RoamEnvironment<'h>,
        session: Session,
        invariants: &'static [Invariant],
    ) -> Self {
        ProbeContext {
            environment,
            session,
            navigator: Navigator::new(),
            findings: FindingStore::new(&environment.scenario.areas),
            site_map: SiteMap::default(),
            app_status: AppStatus::default(),
            coverage: Coverage::default(),
            invariants,
            frontier_updates: Vec::new(),
            task: None,
            continuation: None,
            finding_continuations: HashMap::new(),
            is_ineffective: false,
            is_blocked: false,
            links_load_pages: false,
            loadable_routes: BoundedCache::default(),
            list_pages: ListPages::default(),
            home: Arc::default(),
            fallback_values: HashMap::new(),
            required_labels: HashMap::new(),
            token_count: 0,
            seen: BoundedCache::default(),
        }
    }

    /// Makes `task` the current task, to which reports and deferred work are attributed.
    pub fn begin_task(&mut self, task: ProbeTask, continuation: Option<Continuation>) {
        (self.task, self.continuation) = (Some(task), continuation);
        (self.is_ineffective, self.is_blocked) = (false, false);
    }

    pub fn take_frontier_updates(&mut self) -> Vec<FrontierUpdate> {
        std::mem::take(&mut self.frontier_updates)
    }

    /// Queues `continuation`, the remainder of the current probe, with `priority`.
    pub fn defer_continuation(
        &mut self,
        priority: f32,
        continuation: impl for<'a> Fn(&'a mut ProbeContext<'_>) -> CheckFuture<'a, ()> + 'static,
    ) {
        if let Some(task) = &self.task {
            let (task, continuation) = (task.clone(), Rc::new(continuation));
            self.frontier_updates.push(FrontierUpdate::AddContinuation {
                task,
                priority,
                continuation,
            });
        }
    }

    /// As `defer`, for a `continuation` that navigates by itself, since the control will be
    /// removed.
    pub fn defer_without_control(
        &mut self,
        priority: f32,
        continuation: impl for<'a> Fn(&'a mut ProbeContext<'_>) -> CheckFuture<'a, ()> + 'static,
    ) {
        if let Some(task) = &mut self.task {
            task.element_ref = task.element_ref.with_element(task.element_ref.page.root());
        }
        self.defer_continuation(priority, continuation);
    }

    /// Continues in a fresh context as `identity`.
    pub async fn reset_session(&mut self, identity: Identity) -> Result<()> {
        let mut session =
            open_fresh_session(self.environment, "Roaming", identity == Identity::ScenarioUser)
                .await?;
        session.inherit_state(&self.session);
        session.enable_timer_skipping();
        self.coverage.merge_trace(std::mem::replace(&mut self.session, session).take_trace());
        self.navigator.reset_identity(identity);
        self.frontier_updates.push(FrontierUpdate::RemoveTasks(Identity::GeneratedUser));
        Ok(())
    }

    pub async fn get_page(&mut self) -> Result<Arc<Page>> {
        self.session.get_page().await
    }

    pub fn path(&self) -> &[ReplayStep] {
        &self.navigator.path
    }

    pub fn reset_path(&mut self) {
        self.navigator.reset_path();
    }

    pub async fn replay_path(&mut self, path: &[ReplayStep]) -> Result<()> {
        self.navigator.replay_path(&mut self.session, path).await
    }

    /// Finds `element_ref`, from an earlier snapshot, on the current page.
    pub async fn find_element(&mut self, element_ref: &ElementRef) -> Result<ElementRef> {
        find_element(&mut self.session, element_ref).await
    }

    /// Returns the equivalent of `link` on the current page, if the task may follow it from there.
    pub async fn find_visible_link(&mut self, link: Element<'_>) -> Result<Option<ElementRef>> {
        self.navigator.find_visible_link(&mut self.session, self.task.as_ref(), link).await
    }

    /// Restores the state in which the current task was queued, and returns its control.
    pub async fn restore_task_state(&mut self) -> Result<ElementRef> {
        let Some(mut task) = self.task.clone() else { fail!("no probe task is running") };
        if *task.path != *self.navigator.path {
            task.path = self.replay_task_path(&task).await?;
            self.task = Some(task.clone());
        }
        let mut found = self.find_element(&task.element_ref).await;

        if found.is_err() && task.may_replay_writes() {
            found = self
                .navigator
                .find_after_setup_steps(&mut self.session, &task)
                .await?
                .map_or(found, Ok);
        }
        self.navigator.probe_start_index = self.navigator.path.len();
        found
    }

    /// Replays the path of `task` under the task's identity. Returns the path used.
    async fn replay_task_path(&mut self, task: &ProbeTask) -> Result<Arc<[ReplayStep]>> {
        // A sign-up that should have been rejected has signed the anonymous user in.
        if task.identity == Identity::Anonymous && has_sign_out_control(&*self.get_page().await?) {
            self.reset_session(Identity::Anonymous).await?;
        }
        let on_shortened = |old: &[ReplayStep], new: &ReplayStep| {
            self.frontier_updates
                .push(FrontierUpdate::ReplacePathPrefix { old: old.to_vec(), new: new.clone() });
        };
        let path = self.navigator.replay_task_path(&mut self.session, task, on_shortened).await?;
        if task.identity == Identity::ScenarioUser
            && has_sign_in_form(&*self.get_page().await?)
            && !has_sign_in_form(&task.element_ref.page)
        {
            self.reset_session(Identity::ScenarioUser).await?;
            self.replay_path(&path).await?;
        }
        Ok(path)
    }

    /// Replays the current task's path without ending the current one, as when checking saved data.
    pub async fn revisit_task(&mut self) -> Result<ElementRef> {
        let Some(task) = self.task.clone() else { fail!("no probe task is running") };
        self.replay_path(&task.path).await?;
        self.find_element(&task.element_ref).await
    }

    pub async fn evaluate_invariants(&mut self, effect: &ActionEffect) -> Result<()> {
        self.app_status.record_effect(effect);
        for invariant in self.invariants {
            let Some(violations) = (invariant.evaluate)(self, effect).await? else { continue };
            self.findings.record_run(invariant.kind);
            for violation in violations {
                let essential_step_count = usize::from(violation.preconditions.is_empty());
                self.store_violation(invariant.kind, violation, essential_step_count).await?;
            }
        }
        Ok(())
    }

    /// Counts one check of the current probe's kind, and lists `description` in the task's areas.
    pub fn record_check(&mut self, description: &str) {
        if let Some(task) = &self.task {
            self.findings.record_check(task, description);
        }
    }

    /// Reports a `violation` that the current probe found. All of the probe's steps stay in the
    /// spec.
    pub async fn report_violation(&mut self, violation: Violation) -> Result<()> {
        let Some(kind) = self.task.as_ref().map(|task| task.kind) else {
            return Ok(());
        };
        self.store_violation(
            kind,
            violation,
            self.navigator.path.len().saturating_sub(self.navigator.probe_start_index),
        )
        .await
    }

    /// Stores `violation` of the check `kind` with the current path, unless it is redundant or its
    /// assertion holds. Shrinking keeps the last `essential_step_count` steps.
    pub async fn store_violation(
        &mut self,
        kind: &'static str,
        mut violation: Violation,
        essential_step_count: usize,
    ) -> Result<()> {
        let id = violation.compute_id(kind);
        if self.findings.is_redundant(kind, &violation, self.task.as_ref(), &self.site_map) {
            return Ok(());
        }
        if let Some(assertion) = &violation.assertion
            && self.session.evaluate_assertion(assertion).await?
        {
            return Ok(());
        }
        violation
            .assertion
            .iter_mut()
            .chain(&mut violation.preconditions)
            .chain(&mut violation.rejection_assertions)
            .for_each(|assertion| self.session.parameterize_assertion(assertion));
        let task = self.task.clone();
        let (path, prior_write_count, identity) = (
            self.navigator.get_full_path(),
            self.navigator.count_replayable_writes(),
            self.navigator.identity,
        );
        let asserted_tokens =
            violation.assertion.iter().cloned().map(Step::Assertion).flat_map(extract_step_tokens);
        let tokens = asserted_tokens.chain(self.get_task_tokens()).collect();
        let pending = PendingFinding {
            kind,
            violation,
            path,
            sign_up_step_count: self.navigator.sign_up_steps.len(),
            essential_step_count,
            prior_write_count,
            tokens,
            identity,
            task,
        };
        match self.continuation.clone() {
            Some(continuation) => self.finding_continuations.insert(id.clone(), continuation),
            None => self.finding_continuations.remove(&id),
        };
        self.findings.pending_findings.insert(id, pending);
        Ok(())
    }

    /// Records the current path as the feature `name`, which may become a passing spec.
    pub fn record_feature(&mut self, name: String) {
        self.add_feature(name, self.navigator.path.clone());
    }

    fn add_feature(&mut self, name: String, path: Vec<ReplayStep>) {
        let feature = PendingFeature {
            path,
            prior_write_count: self.navigator.count_replayable_writes(),
            tokens: self.get_task_tokens(),
            identity: self.navigator.identity,
        };
        self.findings.add_feature(name, feature);
    }

    fn get_task_tokens(&self) -> Vec<String> {
        let unique = &self.session.variables()[UNIQUE];
        self.task.as_ref().map(|task| task.collect_tokens(unique)).unwrap_or_default()
    }

    pub fn record_not_tested(&mut self, operation: &str, rule: &str) {
        self.is_blocked = true;
        let denial = Denial {
            rule: self.session.redact_text(rule),
            operation: self.session.redact_text(operation),
        };
        if self.coverage.not_tested.len() < MAX_NOT_TESTED
            && !self.coverage.not_tested.contains(&denial)
        {
            self.coverage.not_tested.push(denial);
        }
    }

    /// Returns a token that occurs in no other record and differs on each run of a spec.
    pub fn generate_token(&mut self) -> String {
        self.token_count += 1;
        let letters: [_; TOKEN_SUFFIX_LENGTH] = [self.token_count / 26 % 26, self.token_count % 26]
            .map(|offset| char::from(b'a' + offset as u8));
        format!("{}{}", self.session.variables()[UNIQUE], String::from_iter(letters))
    }

    /// Returns the first token in `text` that `generate_token` produced.
    pub fn find_token<'t>(&self, text: &'t str) -> Option<&'t str> {
        let unique = &self.session.variables()[UNIQUE];
        text[text.find(unique)?..].get(..unique.len() + TOKEN_SUFFIX_LENGTH)
    }

    /// Returns the URL pattern of `page`, for a finding's title.
    pub fn format_page_url(page: &Page) -> String {
        get_url_pattern(&page.url)
    }
}
