//! Runs one scenario: its app, its plan cache and its goals.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
    time::Duration,
};

use futures_util::{FutureExt, StreamExt};
use tokio::sync::Mutex;

use super::{RunEvent, Runner, app::App, get_data_directory, report_step, scheduler::WorkItem};
use crate::{
    agent::{Agent, PlanCache},
    baseline::{Baseline, build_baseline_data, find_failed_expectation},
    guard::Redactor,
    scenario::{Goal, Scenario, Secret},
    session::Session,
    trace::{Finding, InconclusiveCause, RoamResult, Status, Trace, Verdict},
};

/// A goal's redacted trace, and its final screenshot.
type GoalResult = (Trace, Option<Vec<u8>>);

#[derive(Default)]
pub struct ScenarioResults {
    pub goals: Vec<GoalResult>,
    pub roam_result: Option<RoamResult>,
    /// With `--keep-open`, the app and session that keep the last goal's page open.
    pub left_open: Option<(App, Session)>,
}

pub(super) struct ScenarioContext<'a> {
    pub scenario: &'a Arc<Scenario>,
    pub goals: &'a [&'a Goal],
    pub app: &'a App,
    pub plan_cache: PlanCache,
    pub baseline: Option<&'a Baseline>,
    /// Goals that passed in the baseline, and no longer meet an expectation.
    pub regressions: RefCell<Vec<Finding>>,
    /// The app rejected the sign-in. Retrying the password for each goal could lock the account.
    is_locked_out: Cell<bool>,
    /// To avoid a lockout, goals with a `setup` run sequentially until one has passed.
    has_passed: Mutex<bool>,
}

impl Runner<'_> {
    fn emit_notices(&self, WorkItem { scenario, baseline, .. }: &WorkItem) {
        let (name, redactor) = (&scenario.name, Redactor::new(&scenario.secrets));
        let notify = |text: String| (self.listener)(RunEvent::Notice(&redactor.redact_text(&text)));
        if self.settings.baseline.is_some() && baseline.is_none() {
            notify(format!("The baseline has no scenario \"{name}\", so nothing is compared."));
        }
        for Secret { variable, .. } in scenario.secrets.iter().filter(|secret| secret.inline) {
            notify(format!(
                "A secret is written inline in \"{name}\". Specs read it from {variable}."
            ));
        }
    }

    pub(super) async fn run_scenario(
        &self,
        work_item: &WorkItem,
        stays_open: bool,
    ) -> ScenarioResults {
        if self.settings.interrupt.is_cancelled() {
            return ScenarioResults::default();
        }
        let (scenario, baseline, goals) =
            (&work_item.scenario, work_item.baseline.as_ref(), work_item.goals());
        self.emit_notices(work_item);
        let startup = self.settings.interrupt.run_until_cancelled(async {
            tokio::join!(self.launcher.get_or_launch_browser(), App::start(scenario))
        });
        let app = match startup.await {
            Some((Ok(_), Ok(app))) => Ok(app),
            Some((Err(error), _)) => Err(format!("{error:#}")),
            Some((_, Err(failure))) => Err(failure.report.to_string()),
            None => return ScenarioResults::default(),
        };
        let app = match app {
            Ok(app) => app,
            Err(reason) => return self.report_start_failure(work_item, &goals, &reason),
        };
        let plan_cache = PlanCache::open(get_data_directory(), scenario, self.embedder.clone())
            .with_chat(self.llm_client.clone());
        let has_passed = Mutex::new(scenario.setup.is_empty() || scenario.disposable);
        let context = ScenarioContext {
            scenario,
            goals: &goals,
            app: &app,
            plan_cache,
            baseline,
            regressions: RefCell::default(),
            is_locked_out: Cell::new(false),
            has_passed,
        };
        let (results, last_session) = self.run_goals(work_item, &context, stays_open).await;
        let roam_result = match self.get_roam_budget(work_item) {
            Some(_) if context.is_locked_out.get() => {
                let reason = "the app refused the sign-in in `setup`";
                Some(self.report_roam_not_started(
                    scenario,
                    InconclusiveCause::SignInRefused,
                    reason,
                ))
            }
            _ if self.settings.interrupt.is_cancelled() => None,
            budget if budget.is_some() || baseline.is_some() => {
                let goals: Vec<_> = results.iter().map(|(trace, _)| trace).collect();
                let _permit = self.scheduler.acquire_permit().await;
                Some(self.compare_and_roam(&context, &goals, budget).await)
            }
            _ => None,
        };
        if let Err(error) = context.plan_cache.save() {
            (self.listener)(RunEvent::Notice(&format!("Cannot save the plan cache: {error:#}")));
        }
        let left_open = match last_session {
            Some(session) => Some((app, session)),
            None => {
                app.stop().await;
                None
            }
        };
        ScenarioResults { goals: results, roam_result, left_open }
    }

    /// Reports the `goals` and the roam of `work_item` as not run, because of `reason`.
    fn report_start_failure(
        &self,
        work_item: &WorkItem,
        goals: &[&Goal],
        reason: &str,
    ) -> ScenarioResults {
        let scenario = &work_item.scenario;
        let goals = goals
            .iter()
            .map(|goal| self.report_goal_not_run(scenario, goal, Status::Error, reason));
        let roam_result = self.get_roam_budget(work_item).map(|_| {
            self.report_roam_not_started(scenario, InconclusiveCause::StartFailed, reason)
        });
        ScenarioResults { goals: goals.collect(), roam_result, left_open: None }
    }

    /// Returns the results of the goals in scenario order and, if `stays_open`, the last session.
    async fn run_goals(
        &self,
        work_item: &WorkItem,
        context: &ScenarioContext<'_>,
        stays_open: bool,
    ) -> (Vec<GoalResult>, Option<Session>) {
        let (scenario, goals) = (context.scenario, context.goals);
        let jobs = if work_item.is_sequential() { 1 } else { self.settings.jobs.max(1) };
        // The first goal runs alone, so that a wrong password in `setup` is tried only once.
        let serial_count = usize::from(!scenario.setup.is_empty() && !scenario.disposable);
        let numbered: Vec<_> = goals.iter().copied().enumerate().collect();
        let (first, rest) = numbered.split_at(serial_count.min(goals.len()));
        let [first, rest] = [first, rest].map(|goals| {
            let goals = futures_util::stream::iter(goals.iter().copied())
                .take_while(|_| std::future::ready(!self.settings.interrupt.is_cancelled()));
            goals
                .map(|(index, goal)| {
                    self.run_goal(context, goal).map(move |result| (index, result))
                })
                .buffer_unordered(jobs)
        });
        let mut running = first.chain(rest);
        let (mut results, mut last_session) = (Vec::new(), None);
        while let Some((index, (result, session))) = running.next().await {
            results.push((index, result));
            last_session = session.filter(|_| stays_open);
        }
        drop(running);
        results.sort_by_key(|(index, _)| *index);
        let results: Vec<_> = results.into_iter().map(|(_, result)| result).collect();
        (results, last_session)
    }

    fn report_goal_not_run(
        &self,
        scenario: &Scenario,
        goal: &Goal,
        status: Status,
        reason: &str,
    ) -> GoalResult {
        let mut trace = Trace::new(&goal.name, status, reason);
        Redactor::new(&scenario.secrets).redact_trace(&mut trace);
        (self.listener)(RunEvent::GoalEnded(&trace));
        (trace, None)
    }

    async fn run_goal(
        &self,
        context: &ScenarioContext<'_>,
        goal: &Goal,
    ) -> (GoalResult, Option<Session>) {
        let scenario = context.scenario;
        let mut serial_guard =
            Some(context.has_passed.lock().await).filter(|has_passed| !**has_passed);
        if context.is_locked_out.get() && !scenario.disposable {
            let reason = "not run: the app refused the sign-in in `setup`, and trying again could lock the account";
            return (self.report_goal_not_run(scenario, goal, Status::Blocked, reason), None);
        }
        let _permit = self.scheduler.acquire_permit().await;
        let session_startup = async {
            context.app.reset().await.map_err(|failure| anyhow::anyhow!("{}", failure.report))?;
            self.launcher
                .open_session(scenario, &goal.name, &goal.guardrails, self.options.clone())
                .await
        };
        let interrupt = &self.settings.interrupt;
        let mut session = match interrupt
            .run_until_cancelled(session_startup)
            .await
            .unwrap_or(Err(anyhow::anyhow!("interrupted")))
        {
            Ok(session) => session,
            Err(error) => {
                return (
                    self.report_goal_not_run(scenario, goal, Status::Error, &format!("{error:#}")),
                    None,
                );
            }
        };
        let name = session.redact_text(&goal.name);
        (self.listener)(RunEvent::GoalStarted { name: &name });
        let on_step = |step_result| report_step(&self.listener, &name, &step_result);
        let mut agent = Agent::new(&mut session, &context.plan_cache, &on_step);
        let budget = self.settings.budget.unwrap_or(Duration::MAX);
        let Verdict { status, reason } = match interrupt
            .run_until_cancelled(tokio::time::timeout(budget, agent.run_goal(goal)))
            .await
        {
            Some(Ok(verdict)) => verdict,
            Some(Err(_)) => Verdict::new(
                Status::Failed,
                format!(
                    "the goal was not reached within the budget of {}",
                    humantime::format_duration(budget)
                ),
            ),
            None => Verdict::new(Status::Error, "interrupted"),
        };
        context.is_locked_out.set(context.is_locked_out.get() || agent.is_sign_in_rejected);
        if let Some(mut has_passed) = serial_guard.take() {
            *has_passed = status == Status::Passed;
        }
        let (mut trace, screenshot) = session.finish(status, reason).await;
        trace.baseline_data = build_baseline_data(&session);
        let mut baseline_goals = context.baseline.iter().flat_map(|baseline| &baseline.goals);
        if let Some(old) = baseline_goals.find(|old| old.name == trace.name)
            && let Some(regression) = find_failed_expectation(old, &trace, &mut session).await
        {
            context
                .regressions
                .borrow_mut()
                .push(Finding { screenshot_jpeg: screenshot.clone(), ..regression });
        }
        (self.listener)(RunEvent::GoalEnded(&trace));
        ((trace, screenshot), Some(session))
    }
}
