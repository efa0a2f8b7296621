//! Runs a roam with the run's browser and app.

use std::time::Duration;

use super::{RunEvent, Runner, scenario::ScenarioContext, scheduler::WorkItem};
use crate::{
    baseline,
    codegen::render_statements,
    guard::Redactor,
    roam::{RoamEnvironment, run_roam},
    scenario::Scenario,
    session::SessionOptions,
    trace::{InconclusiveCause, RoamResult, Trace},
};

const DEFAULT_ROAM_TIMEOUT: Duration = Duration::from_secs(60);
/// No baseline replay starts after this fraction of the roam's budget.
const BASELINE_BUDGET_FRACTION: f32 = 0.6;

impl Runner<'_> {
    pub(super) fn get_roam_budget(&self, work_item: &WorkItem) -> Option<Duration> {
        work_item.should_roam().then(|| {
            self.settings.budget.or(work_item.scenario.explore).unwrap_or(DEFAULT_ROAM_TIMEOUT)
        })
    }

    pub(super) fn report_roam_not_started(
        &self,
        scenario: &Scenario,
        cause: InconclusiveCause,
        reason: &str,
    ) -> RoamResult {
        let error = Redactor::new(&scenario.secrets).redact_text(reason);
        let roam_result = RoamResult::from_start_failure(cause, error);
        (self.listener)(RunEvent::RoamEnded(&roam_result));
        roam_result
    }

    /// Compares with the baseline if there is one, then roams for the rest of `budget` if there is one.
    pub(super) async fn compare_and_roam(
        &self,
        context: &ScenarioContext<'_>,
        goals: &[&Trace],
        budget: Option<Duration>,
    ) -> RoamResult {
        let ScenarioContext { scenario, app, plan_cache: memory, .. } = context;
        let get_guardrails = |name: &str| {
            let goal = context.goals.iter().zip(goals).find(|(_, trace)| trace.name == name);
            goal.map_or(&[][..], |(goal, _)| &goal.guardrails)
        };
        // A roam operates hundreds of controls, so it never asks for confirmation.
        let options = &SessionOptions { confirm: None, max_actions: None, ..self.options.clone() };
        let environment = RoamEnvironment {
            scenario,
            plan_cache: memory,
            open_session: &|name| {
                Box::pin(async move {
                    self.launcher
                        .open_session(scenario, &name, get_guardrails(&name), options.clone())
                        .await
                })
            },
            reset: &|| {
                Box::pin(async {
                    app.reset().await.map_err(|failure| anyhow::anyhow!("{}", failure.report))
                })
            },
            progress: &|activity| (self.listener)(RunEvent::RoamProgress(activity)),
            interrupt: &self.settings.interrupt,
            seed: self.settings.seed,
            shard: self.settings.shard,
            budget: budget.unwrap_or_default(),
        };
        if let Some(budget) = budget {
            (self.listener)(RunEvent::RoamStarted { budget });
        }
        let mut compared = RoamResult::default();
        if let Some(previous) = context.baseline {
            let replay_budget = budget.map(|budget| budget.mul_f32(BASELINE_BUDGET_FRACTION));
            compared = baseline::compare_with_baseline(
                &environment,
                previous,
                goals,
                replay_budget,
                &render_statements,
            )
            .await;
            compared.findings.splice(0..0, context.regressions.take());
        }
        let remaining =
            environment.budget.saturating_sub(Duration::from_millis(compared.coverage.duration_ms));
        let roamed = match budget {
            Some(_) if !self.settings.interrupt.is_cancelled() => {
                run_roam(&RoamEnvironment { budget: remaining, ..environment }).await
            }
            _ => RoamResult::default(),
        };
        let roam_result = baseline::merge_results(roamed, compared);
        (self.listener)(RunEvent::RoamEnded(&roam_result));
        roam_result
    }
}
