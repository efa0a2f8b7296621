//! Schedules probe tasks and runs them in a [`ProbeContext`].

use std::time::{Duration, Instant};

use super::{
    PROBE_TIMEOUT, RoamEnvironment,
    checks::{self, llm_suggestions::SuggestionSource},
    frontier::Frontier,
    identity::{Identity, has_sign_in_form},
    probe_context::{Continuation, ProbeContext},
    replay::{StartFailure, prepare_session},
    restart::{SetupControls, count_missing_landmarks, record_restart},
    task::ProbeTask,
};
use crate::{
    interaction::ElementRef,
    page::Page,
    session::{ActionEffect, Result, StepError},
};

/// After more internal errors than this, the roam stops.
const MAX_INTERNAL_ERRORS: usize = 3;
/// The estimated time of a replay after its context has started.
const REPLAY_DURATION: Duration = Duration::from_millis(300);

pub struct Explorer<'h> {
    pub context: ProbeContext<'h>,
    pub frontier: Frontier,
    /// The time that a fresh context takes to reach the page that `setup` ends on.
    startup_duration: Duration,
}

impl<'h> Explorer<'h> {
    pub async fn start(
        environment: &'h RoamEnvironment<'h>,
    ) -> std::result::Result<Self, StartFailure> {
        let started = Instant::now();
        (environment.reset)().await.map_err(StepError::Internal)?;
        let mut session =
            (environment.open_session)("Roaming".into()).await.map_err(StepError::Internal)?;
        prepare_session(environment, &mut session, true).await?;
        session.enable_timer_skipping();
        let mut explorer = Explorer {
            context: ProbeContext::new(environment, session, checks::INVARIANTS),
            frontier: Frontier::new(environment.seed),
            startup_duration: started.elapsed(),
        };
        explorer.discover_start_pages().await?;
        Ok(explorer)
    }

    /// Discovers the page that `setup` ends on, and the scenario's `url` if that differs.
    async fn discover_start_pages(&mut self) -> Result<()> {
        self.context.home = self.context.session.get_page().await?;
        let is_posted = self.context.is_post_response();
        let has_server_sign_in = self.has_loaded_page_after_post();
        let setup_controls = SetupControls::collect(&mut self.context.session).await?;
        self.context.visit_url(&self.context.home.url.clone()).await?;
        let page = self.context.get_page().await?;
        self.context.app_status.record_start(&page, &self.context.session);
        if !is_posted {
            checks::check_lasting(&mut self.context, has_server_sign_in).await?;
            if setup_controls.is_setup_lost(&mut self.context.session, &self.context.home).await? {
                self.enable_restarts(&page).await?;
            }
        }
        self.context.discover_page().await?;
        if self.context.app_status.is_start_page_inert(&page) {
            self.update_frontier();
            self.frontier.remove_tasks(Identity::ScenarioUser);
        } else if !self.context.environment.scenario.setup.is_empty()
            && self.context.navigator.restart.is_none()
        {
            self.context.visit_url(self.context.environment.scenario.url.as_str()).await?;
            if !has_sign_in_form(&*self.context.get_page().await?) {
                self.context.discover_page().await?;
            }
        }
        Ok(())
    }

    /// Returns whether a document was loaded by or after a write, as a server's sign-in does.
    fn has_loaded_page_after_post(&self) -> bool {
        let requests = self.context.session.observed_events().requests.iter();
        requests
            .skip_while(|(_, request)| request.method == "GET")
            .any(|(kind, _)| kind == "Document")
    }

    /// Repeats `setup`, which loading `reloaded` has undone, and from now on does so after each
    /// load.
    async fn enable_restarts(&mut self, reloaded: &Page) -> Result<()> {
        self.context.reset_path();
        let restart = record_restart(&mut self.context.session).await?;
        let page = self.context.get_page().await?;
        self.context.app_status.is_setup_unrepeatable =
            count_missing_landmarks(&self.context.home, &page)
                >= count_missing_landmarks(&self.context.home, reloaded);
        self.context.navigator.path.push(restart.clone());
        self.context.navigator.restart = Some(restart);
        self.context.evaluate_invariants(&ActionEffect::empty(page)).await
    }

    /// Runs tasks until none is left or the remaining time is reserved for reproduction. Returns
    /// the fatal error, if any.
    pub async fn run_tasks(
        &mut self,
        suggestion_source: &mut SuggestionSource,
        started: Instant,
    ) -> Option<String> {
        let mut error_count = 0;
        loop {
            let budget = self.context.environment.budget;
            let remaining = budget.saturating_sub(
                started.elapsed() + self.estimate_replay_duration().min(budget * 2 / 5),
            );
            if remaining.is_zero() {
                tracing::debug!(
                    "exploration stopped: the remaining budget is reserved for reproduction"
                );
                return None;
            }
            let request_start = Instant::now();
            suggestion_source.advise(&mut self.context, remaining).await;
            let remaining = remaining.saturating_sub(request_start.elapsed());
            self.context.app_status.has_run_probe = true;
            let (task, continuation) = self.pop_next_task()?;
            let (areas, task_timeout) = (task.areas.clone(), PROBE_TIMEOUT.max(budget / 3));
            let outcome = tokio::time::timeout(
                remaining.min(task_timeout),
                self.run_task(task, continuation),
            )
            .await;
            if let Ok(Err(StepError::Internal(error))) = outcome {
                error_count += 1;
                let reason = self.context.session.redact_text(&format!("{error:#}"));
                if error_count > MAX_INTERNAL_ERRORS
                    || self.context.reset_session(Identity::ScenarioUser).await.is_err()
                {
                    return Some(reason);
                }
            } else if outcome.is_err() {
                tracing::debug!(timeout = ?remaining.min(task_timeout), "probe timed out");
                areas
                    .iter()
                    .for_each(|index| self.context.findings.areas[*index].pending_count += 1);
                self.context.reset_path();
                // The page may be permanently unresponsive.
                if task_timeout < remaining {
                    self.context.reset_session(Identity::ScenarioUser).await.ok();
                }
            }
        }
    }

    fn estimate_replay_duration(&self) -> Duration {
        let (findings, replay) = (&self.context.findings, self.startup_duration + REPLAY_DURATION);
        replay * 2 * findings.count_bugs() as u32
            + (replay * findings.features.len() as u32).min(self.context.environment.budget / 7)
    }

    /// Applies the changes to the task queue that the context has collected.
    pub fn update_frontier(&mut self) {
        for update in self.context.take_frontier_updates() {
            self.frontier.apply_update(update, self.context.environment);
        }
    }

    fn pop_next_task(&mut self) -> Option<(ProbeTask, Option<Continuation>)> {
        self.update_frontier();
        let current_path = self.context.navigator.get_shortest_path(&self.context.session);
        // Signing in again takes as long as several tasks.
        let identity_bonus = |identity| match (self.context.navigator.identity, identity) {
            (Identity::GeneratedUser, Identity::GeneratedUser) => 0.7,
            (Identity::Anonymous, Identity::Anonymous) => 0.5,
            (Identity::GeneratedUser, Identity::Anonymous) => 0.25,
            _ => 0.0,
        };
        let proximity = |task: &ProbeTask| {
            0.1 * f32::from(*task.path == current_path) + identity_bonus(task.identity)
        };
        self.frontier.pop_best_task(&mut self.context.site_map, proximity)
    }

    /// Navigates to `task` and runs `continuation`, or else its probe.
    pub async fn run_task(
        &mut self,
        task: ProbeTask,
        continuation: Option<Continuation>,
    ) -> Result<()> {
        (self.context.environment.progress)(&self.context.session.redact_text(&format!(
            "{}: {}",
            task.kind,
            task.element_ref.element()
        )));
        if self.context.navigator.identity != task.identity {
            self.context.reset_session(task.identity).await?;
        }
        self.context.begin_task(task.clone(), continuation.clone());
        let initial_step_count = self.context.navigator.step_count;
        // The link probe navigates by itself, possibly by a shorter path.
        let control = match task.kind == checks::LINKS {
            true => Ok(task.element_ref.clone()),
            false => self.navigate_to_task(&task).await,
        };
        let outcome = match (control, &continuation) {
            (Ok(_), Some(continuation)) => continuation(&mut self.context).await,
            (Ok(control), None) => {
                (checks::get_probe(task.kind).run)(&mut self.context, control).await
            }
            (Err(error), _) => Err(error),
        };
        if let Err(error) = &outcome {
            tracing::debug!(probe = task.kind, reason = describe_error(error), "probe skipped");
        }
        self.update_frontier();
        self.frontier.record_cost(&task, self.context.navigator.step_count - initial_step_count);
        if let Err(StepError::Blocked(denial)) = &outcome {
            self.context.record_not_tested(&denial.operation, &denial.rule);
        }
        for index in &task.areas {
            self.context.findings.areas[*index].blocked_count += u64::from(self.context.is_blocked);
        }
        self.frontier.record_outcome(
            &task,
            self.context.is_ineffective || matches!(outcome, Err(StepError::Failed(_))),
        );
        if outcome.is_err() {
            self.context.reset_path();
        }
        outcome?;
        self.context.revisit_list().await.inspect_err(|_| self.context.reset_path())
    }

    /// Returns the control of `task`, replaying its path unless its page is already displayed.
    async fn navigate_to_task(&mut self, task: &ProbeTask) -> Result<ElementRef> {
        let context = &mut self.context;
        match context.navigator.reuse_current_page(&mut context.session, task).await? {
            Some(tab) => Ok(tab),
            None => context.restore_task_state().await,
        }
    }
}

/// Returns the cause of `error` for the log. Its message is left out, as it may quote entered
/// values.
fn describe_error(error: &StepError) -> &str {
    match error {
        StepError::Blocked(denial) => &denial.rule,
        StepError::Stale => "a control on its path is missing",
        StepError::Covered(_) => "a control is covered by another element",
        StepError::Internal(_) => "internal error",
        _ => "an action failed",
    }
}
