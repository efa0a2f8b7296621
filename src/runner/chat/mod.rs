//! A conversation: typed tasks, one after another, on a browser that stays open.
//!
//! A front end calls [`Conversation::run_task`] for each task and displays the run's events.

mod export;

use std::{cell::RefCell, sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;

use super::{
    RunEvent, RunEventListener, RunSettings,
    app::App,
    get_data_directory,
    launcher::{Launcher, validate_session_settings},
    tasks::parse_task,
};
use crate::{
    agent::{Agent, ConversationState, PlanCache},
    failure::Failure,
    ml::Embedder,
    output::OutputCollector,
    scenario::{
        Goal, Scenario, Secret,
        language::Statement,
        {self},
    },
    session::{
        Session, {self},
    },
    trace::{ResourceUsage, Status, StepResult, Trace, Verdict},
};

pub struct Conversation {
    /// Its goals are not run. It gains the guardrails that tasks state.
    scenario: Scenario,
    settings: RunSettings,
    listener: RunEventListener,
    plan_cache: PlanCache,
    /// Opened by the first task, so that its guardrails apply from the start.
    thread: Option<ConversationThread>,
    task_count: usize,
    launcher: Launcher,
    app: App,
}

/// The state of the conversation in one browser context.
struct ConversationThread {
    session: Session,
    state: ConversationState,
    /// The passed sentences, in scenario syntax.
    steps: Vec<String>,
    /// The sentences that failed after they had acted, so that later ones may depend on them.
    partial_steps: Vec<String>,
    name: String,
    /// The status and reason of the last task.
    last_result: Verdict,
}

impl ConversationThread {
    /// Appends the sentences of the task with this `trace` to `steps` or `partial_steps`.
    fn record_steps(&mut self, trace: &Trace, mut step_results: Vec<StepResult>) {
        // The failed sentence is the last that started, whether or not it finished.
        if trace.status != Status::Passed
            && let Some(last) = trace.timeline.last()
        {
            step_results
                .pop_if(|result| result.sentence == last.sentence && result.status == last.status);
            self.partial_steps.extend((!last.actions.is_empty()).then(|| last.sentence.clone()));
            self.session.recorder_mut().discard_sentence_steps();
        }
        if self.name.is_empty() && !step_results.is_empty() {
            self.name = trace.name.clone();
        }
        self.steps.extend(step_results.into_iter().flat_map(|result| {
            if result.plain_steps.is_empty() { vec![result.sentence] } else { result.plain_steps }
        }));
    }
}

/// Returns the verdict of `task`, or a failure if `budget` elapses or `stop` is cancelled first.
async fn run_with_budget(
    task: impl Future<Output = Verdict>,
    budget: Duration,
    stop: &CancellationToken,
) -> Verdict {
    match stop.run_until_cancelled(tokio::time::timeout(budget, task)).await {
        Some(Ok(verdict)) => verdict,
        Some(Err(_)) => Verdict::new(
            Status::Failed,
            format!(
                "the task was not done within the budget of {}",
                humantime::format_duration(budget)
            ),
        ),
        None => Verdict::new(Status::Failed, "interrupted"),
    }
}

impl Conversation {
    /// Starts the app and the browser. `settings.budget` and `settings.max_steps` apply per task.
    pub async fn start(
        mut scenario: Scenario,
        settings: RunSettings,
        listener: RunEventListener,
    ) -> Result<Self, Failure> {
        settings.browser.apply_to_scenario(&mut scenario);
        validate_session_settings(&scenario)?;
        // Detect an unusable output directory now, not after the conversation.
        let is_new = !settings.output_directory.exists();
        OutputCollector::open(&settings.output_directory, settings.templates.as_deref())?;
        if is_new {
            std::fs::remove_dir_all(&settings.output_directory).ok();
        }
        let launcher = settings.create_launcher(std::slice::from_ref(&scenario), &listener).await?;
        let (browser, app) = tokio::join!(launcher.get_or_launch_browser(), App::start(&scenario));
        let app = browser.map_err(Failure::unusable).and(app)?;
        let notify = listener.clone();
        let embedder = Embedder::new(settings.offline, move |text| notify(RunEvent::Notice(text)));
        let plan_cache = match scenario.path {
            Some(_) => PlanCache::open(get_data_directory(), &scenario, embedder),
            None => PlanCache::open_for_owner(
                get_data_directory(),
                Some(scenario.url.as_str()),
                embedder,
            ),
        };
        let plan_cache = plan_cache.with_chat(settings.build_llm_client(&listener));
        let scenario = Scenario { goals: Vec::new(), explore: None, ..scenario };
        Ok(Conversation {
            scenario,
            settings,
            listener,
            plan_cache,
            thread: None,
            task_count: 0,
            launcher,
            app,
        })
    }

    /// Runs the task in `text`, and returns the part of the trace that it added. `stop` cancels
    /// only this task. After a usage failure nothing was done, and the conversation can continue.
    pub async fn run_task(
        &mut self,
        text: &str,
        stop: &CancellationToken,
    ) -> Result<Trace, Failure> {
        let (mut goal, secrets) = self.parse_next_task(text)?;
        if self.adopt_guardrails(&mut goal)? {
            (self.listener)(RunEvent::Notice("That guardrail holds from now on."));
            return Ok(Trace::new("A guardrail", Status::Passed, ""));
        }
        let is_first = self.thread.is_none();
        if is_first {
            self.thread = Some(self.open_thread().await?);
        }
        let thread = self.thread.as_mut().expect("it was opened");
        let ConversationThread { session, state, last_result: verdict, .. } = thread;
        for secret in secrets.iter().filter(|secret| secret.inline) {
            (self.listener)(RunEvent::Notice(&format!(
                "Specs read that password from {}.",
                secret.variable
            )));
        }
        session.register_secrets(secrets);
        session.set_action_budget(self.settings.max_steps);
        session.invalidate_snapshot();
        let (title, before) = (session.redact_text(&goal.name), session.get_partial_trace());
        (self.listener)(RunEvent::GoalStarted { name: &title });
        let step_results = RefCell::new(Vec::new());
        let on_step = |step_result: StepResult| {
            super::report_step(&self.listener, &title, &step_result);
            step_results.borrow_mut().push(step_result);
        };
        let (mut is_open, budget) = (!is_first, self.settings.budget.unwrap_or(Duration::MAX));
        let task = async {
            if is_first {
                let opened =
                    Agent::new(session, &self.plan_cache, &on_step).prepare_app(true).await;
                if opened.status != Status::Passed {
                    return opened;
                }
                is_open = true;
                step_results.take();
            }
            Agent::new(session, &self.plan_cache, &on_step).resume_with_goal(&goal, state).await
        };
        *verdict = run_with_budget(task, budget, stop).await;
        verdict.reason = session.redact_text(&verdict.reason);
        // Redact again: only now is it known which of its values were typed into a password field.
        let title = session.redact_text(&title);
        let added = subtract_trace(&before, session.get_partial_trace());
        let trace =
            Trace { name: title, status: verdict.status, reason: verdict.reason.clone(), ..added };
        thread.record_steps(&trace, step_results.take());
        if let Err(error) = self.plan_cache.save() {
            (self.listener)(RunEvent::Notice(&format!("Cannot save the plan cache: {error:#}")));
        }
        (self.listener)(RunEvent::GoalEnded(&trace));
        if !is_open {
            // A retry of `setup` could lock the account.
            self.thread = None;
            return Err(Failure {
                exit: trace.status.into(),
                report: miette::miette!("The app could not be opened and set up."),
            });
        }
        Ok(trace)
    }

    /// Moves the guardrails of `goal` to the scenario. Returns whether `goal` has nothing else.
    fn adopt_guardrails(&mut self, goal: &mut Goal) -> Result<bool, Failure> {
        let is_new = |rule: &&scenario::Guardrail| {
            self.scenario.guardrails.iter().all(|guardrail| guardrail.rule != rule.rule)
        };
        let rules: Vec<_> = goal.guardrails.iter().filter(is_new).cloned().collect();
        if !rules.is_empty() && self.thread.is_some() {
            return Err(Failure::usage(
                "A guardrail can only begin with a clean browser, so nothing was done. Start anew, and say this first.",
            ));
        }
        self.scenario.guardrails.extend(rules);
        Ok(!std::mem::take(&mut goal.guardrails).is_empty()
            && goal.steps.iter().flat_map(|sentence| &sentence.clauses).all(|clause| {
                matches!(clause.statement, Statement::Forbid(_) | Statement::Comment)
            }))
    }

    /// Provides `secrets` to later tasks, for variables that the environment lacks.
    pub fn add_secrets(&mut self, secrets: Vec<Secret>) {
        match &mut self.thread {
            Some(thread) => thread.session.register_secrets(secrets),
            None => self.scenario.secrets.extend(secrets),
        }
    }

    /// Masks the secrets in `text`, including values that were typed into password fields.
    pub fn redact_text(&self, text: &str) -> String {
        self.thread
            .as_ref()
            .map_or_else(|| text.to_owned(), |thread| thread.session.redact_text(text))
    }

    pub fn has_started(&self) -> bool {
        self.thread.is_some()
    }

    /// Returns whether the next task can continue on an earlier task's page.
    pub fn has_open_tab(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| thread.session.has_open_tab())
    }

    /// Discards the tasks so far. The next one starts in a clean context.
    pub fn reset(&mut self) {
        self.thread = None;
    }

    /// Stops the app, if qa started it.
    pub async fn shut_down(self) {
        self.app.stop().await;
    }

    /// Parses `text` as a scenario's goal, so that its passwords and guardrails apply.
    fn parse_next_task(&mut self, text: &str) -> Result<(Goal, Vec<Secret>), Failure> {
        self.task_count += 1;
        let base_scenario =
            self.thread.as_ref().map_or(&self.scenario, |thread| thread.session.scenario());
        parse_task(&format!("chat {}", self.task_count), "do", text, base_scenario, &|name| {
            std::env::var(name).ok()
        })
    }

    async fn open_thread(&self) -> Result<ConversationThread, Failure> {
        self.app.reset().await?;
        let downloads = std::path::absolute(self.settings.output_directory.join("downloads")).ok();
        let options = session::SessionOptions {
            downloads,
            confirm: self.settings.confirm.clone(),
            preview_listener: self.settings.preview_listener.clone(),
            ..Default::default()
        };
        let session =
            self.launcher.open_session(&Arc::new(self.scenario.clone()), "", &[], options).await;
        Ok(ConversationThread {
            session: session.map_err(Failure::unusable)?,
            state: ConversationState::default(),
            steps: Vec::new(),
            partial_steps: Vec::new(),
            name: String::new(),
            last_result: Verdict::passed(),
        })
    }
}

/// Returns the part of `current` that was added after `before`. Both are from one session.
fn subtract_trace(before: &Trace, mut current: Trace) -> Trace {
    current.timeline.drain(..before.timeline.len());
    current.flow.step_groups.drain(..before.flow.step_groups.len());
    current.answers.drain(..before.answers.len());
    current.notes.retain(|note| !before.notes.contains(note));
    current.denials.drain(..before.denials.len());
    current.duration_ms -= before.duration_ms;
    let actions = current.usage.actions - before.usage.actions;
    current.usage = ResourceUsage { actions, ..ResourceUsage::default() };
    current
        .timeline
        .iter()
        .flat_map(|result| &result.model)
        .for_each(|call| current.usage += call.into());
    current
}
