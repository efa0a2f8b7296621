//! Request intake: validates and masks requests, and keeps inline secrets in memory only.

use std::collections::HashMap;

use super::error::{HttpError, Result};
use crate::{
    history::{MaskedRequest, RunHistory, RunRequest},
    runner::launcher::validate_session_settings,
    scenario::{
        Secret,
        language::{Statement, parse_steps},
    },
};

#[derive(Default)]
pub struct RequestIntake {
    /// Inline secrets by run id.
    inline_secrets: HashMap<i64, Vec<Secret>>,
    task_chain: Option<TaskChain>,
}

/// Tasks that share a browser, which is open or will be.
#[derive(Clone)]
struct TaskChain {
    first_run_id: i64,
    last_run_id: i64,
    task_count: usize,
    apps: Vec<String>,
}

/// Where a request comes from.
#[derive(Clone, Copy)]
pub enum RequestSource {
    /// The request may continue in a browser that was kept open.
    Chat,
    /// The request starts in a new browser, and may refer to the inline secrets of this run id.
    Run(i64),
    Schedule,
}

pub(super) fn validate_and_mask(
    request: &RunRequest,
    task_number: usize,
    inherited_secrets: &[Secret],
) -> Result<MaskedRequest> {
    let scenarios = request.load_scenarios(inherited_secrets)?;
    scenarios.iter().try_for_each(validate_session_settings)?;
    if request.task.is_some() && scenarios.len() > 1 {
        return Err(HttpError::invalid_field("app", "A task runs on one app. Choose one."));
    }
    let masked = request.mask_secrets(&scenarios, task_number, inherited_secrets);
    let masked = masked.map_err(|failure| HttpError { field: Some("task"), ..failure.into() })?;
    let clauses = request
        .task
        .iter()
        .flat_map(|task| parse_steps(task))
        .flat_map(|sentence| sentence.clauses);
    let (rules, rest): (Vec<_>, Vec<_>) = clauses
        .map(|clause| clause.statement)
        .partition(|statement| matches!(statement, Statement::Forbid(_)));
    if !request.keep_open
        && !rules.is_empty()
        && rest.iter().all(|statement| *statement == Statement::Comment)
    {
        let message = "A guardrail ends with its browser. Write the steps after it, or keep the browser open.";
        return Err(HttpError::invalid_field("task", message));
    }
    Ok(masked)
}

impl RequestIntake {
    /// Validates and enqueues `request`. The caller's lock on `self` keeps the worker from starting
    /// the run before its secrets are stored.
    pub(super) fn enqueue_run(
        &mut self,
        history: &RunHistory,
        request: RunRequest,
        source: RequestSource,
    ) -> Result<()> {
        let can_continue = matches!(source, RequestSource::Chat) && request.task.is_some();
        let task_chain =
            self.task_chain.clone().filter(|chain| can_continue && chain.apps == request.apps);
        let (first_run_id, task_count) = task_chain
            .as_ref()
            .map_or((None, 1), |chain| (Some(chain.first_run_id), chain.task_count + 1));
        let previous_secrets = task_chain.map(|chain| self.get_inline_secrets(chain.last_run_id));
        let inherited_secrets =
            previous_secrets.clone().unwrap_or_else(|| self.get_inherited_secrets(source));
        let request = RunRequest { parent_run_id: first_run_id, ..request };
        let MaskedRequest { request: masked, mut inline_secrets } =
            validate_and_mask(&request, task_count, &inherited_secrets)?;
        let id = history.enqueue_run(&masked)?;
        // A rerun also runs the earlier tasks, so it needs their secrets.
        let previous_secrets: Vec<_> = previous_secrets
            .into_iter()
            .flatten()
            .filter(|secret| !inline_secrets.contains(secret))
            .collect();
        inline_secrets.extend(previous_secrets);
        if !inline_secrets.is_empty() {
            self.inline_secrets.insert(id, inline_secrets);
        }
        let task_chain = TaskChain {
            first_run_id: first_run_id.unwrap_or(id),
            last_run_id: id,
            task_count,
            apps: request.apps,
        };
        self.task_chain = (request.keep_open && request.task.is_some()).then_some(task_chain);
        Ok(())
    }

    pub fn get_inline_secrets(&self, run_id: i64) -> Vec<Secret> {
        self.inline_secrets.get(&run_id).cloned().unwrap_or_default()
    }

    pub(super) fn get_inherited_secrets(&self, source: RequestSource) -> Vec<Secret> {
        if let RequestSource::Run(run_id) = source {
            self.get_inline_secrets(run_id)
        } else {
            Vec::new()
        }
    }

    /// Ends the task chain if run `first_run_id` started it, so that no task reuses its browser.
    pub fn end_task_chain(&mut self, first_run_id: i64) {
        self.task_chain.take_if(|chain| chain.first_run_id == first_run_id);
    }

    pub fn clear_task_chain(&mut self) {
        self.task_chain = None;
    }

    pub fn remove_secrets(&mut self, run_id: i64) {
        self.inline_secrets.remove(&run_id);
    }
}
