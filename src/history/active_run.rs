//! The lifecycle of a started run, and recovery of runs whose process died.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use rusqlite::{Connection, params};

use super::{
    RunEntry, RunHistory, RunOrigin, RunRequest, RunState, RunSummary,
    changes::{RunChanges, TASK_ID},
    format_failure, get_current_time_ms,
    runs::{build_search_text, insert_run, select_runs},
    state::serialize_variant,
    to_json,
};
use crate::{
    failure::Failure,
    output::{self, OutputCollector},
    report::{Run, RunResults},
    runner::{RunEvent, chat::Conversation},
    trace::{StepResult, Trace},
};

/// The completed steps, one JSON line each. Its file lock shows that the run's process is alive.
pub(super) const STEP_LOG: &str = "steps.jsonl";
/// The file in which a passed task is stored as a scenario.
pub const SCENARIO_FILE: &str = "scenario.yaml";
/// The last preview frame of a run whose report has no screenshot.
pub const LAST_SCREENSHOT: &str = "screenshots/last.jpg";

const INTERRUPTED_MESSAGE: &str = "qa ended in the middle of this run. It may have changed the app's data, so \
                       it was not started again.";
const VARIABLE_REQUIRED_MESSAGE: &str = "A value in this task went into a password field, and was erased. \
                              Set the variable that stands in its place, then resume.";

/// A started run. If it is dropped unfinished, recovery marks the run as failed.
pub struct ActiveRun {
    pub entry: RunEntry,
    pub directory: PathBuf,
    history: RunHistory,
    log: File,
}

impl RunHistory {
    /// Records the start of a command-line run of `request`.
    pub fn begin_run(&self, request: &RunRequest) -> Result<ActiveRun> {
        self.run_transaction(|database| {
            self.activate_run(database, insert_run(database, request, RunOrigin::Terminal, None)?)
        })
    }

    /// Starts the first queued run, preferring a task that continues in the browser of `open_run_id`.
    /// The run is committed as started before it executes.
    pub fn begin_next_run(&self, open_run_id: Option<i64>) -> Result<Option<ActiveRun>> {
        self.run_transaction(|database| {
            let clauses = "WHERE state = 'queued'
                         ORDER BY (request ->> 'continues' = ?) IS NOT 1, id LIMIT 1";
            let next_run = select_runs(database, clauses, [open_run_id])?.pop();
            next_run.map(|run| self.activate_run(database, run.id)).transpose()
        })
    }

    fn activate_run(&self, database: &Connection, id: i64) -> Result<ActiveRun> {
        let directory = self.get_run_directory(id);
        let create_log = || {
            fs::create_dir_all(&directory)?;
            let log = File::create(directory.join(STEP_LOG))?;
            log.lock().map(|()| log)
        };
        let log =
            create_log().with_context(|| format!("cannot write to {}", directory.display()))?;
        let sql = "UPDATE runs SET state = 'running', started_at = ?, has_logs = 1 WHERE id = ?";
        database.execute(sql, [get_current_time_ms(), id])?;
        let entry = select_runs(database, "WHERE id = ?", [id])?.remove(0);
        Ok(ActiveRun { entry, directory, history: self.clone(), log })
    }

    /// Marks the runs whose process has died as failed. Returns whether there were any.
    pub fn recover_interrupted_runs(&self) -> Result<bool> {
        let (database, mut has_found) = (self.database.lock(), false);
        for run in select_runs(&database, "WHERE state = 'running'", [])? {
            let log = File::open(self.get_run_directory(run.id).join(STEP_LOG));
            if log.is_ok_and(|file| file.try_lock_shared().is_err()) {
                continue;
            }
            let mut summary = RunSummary {
                summary_text: "cut off".into(),
                ..RunSummary::from_reason(INTERRUPTED_MESSAGE)
            };
            for call in self.read_steps(run.id).iter().flat_map(|step| &step.model) {
                summary.usage += call.into();
            }
            // The run may have finished normally since it was selected.
            has_found |= 0 < database.execute(
                "UPDATE runs SET state = 'failed', summary = ?, words = ? WHERE id = ? AND state = 'running'",
                params![to_json(&summary), build_search_text(&run.request, run.origin, &summary.summary_text), run.id],
            )?;
        }
        Ok(has_found)
    }

    /// Returns the total step log size of active command-line runs, which changes with each step.
    pub fn get_external_step_log_size(&self) -> Result<u64> {
        let runs = select_runs(
            &self.database.lock(),
            "WHERE state = 'running' AND origin = 'terminal'",
            [],
        )?;
        let logs = runs
            .iter()
            .filter_map(|run| self.get_run_directory(run.id).join(STEP_LOG).metadata().ok());
        Ok(logs.map(|metadata| metadata.len()).sum())
    }

    /// Reads the logged steps of run `id`, for a run that has no report yet or never wrote one.
    pub fn read_steps(&self, id: i64) -> Vec<StepResult> {
        let log = fs::read(self.get_run_directory(id).join(STEP_LOG)).unwrap_or_default();
        // The last line may be half written.
        log.split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }
}

impl ActiveRun {
    pub fn record_event(&self, event: &RunEvent) {
        if let RunEvent::StepEnded { result: step_result, .. } = event {
            (&self.log).write_all((to_json(step_result) + "\n").as_bytes()).ok();
        }
    }

    /// Records `previous_tasks`, which already ran in this run's browser.
    pub fn set_previous_tasks(&mut self, previous_tasks: Vec<String>) -> Result<()> {
        self.entry.request.previous_tasks = previous_tasks;
        update_request(&self.history.database.lock(), &self.entry, &self.entry.request)
    }

    /// Ends a run of scenarios. `output_directory` is the directory that it wrote, or its failure.
    pub fn finish_run(self, output_directory: Result<&Path, &Failure>) -> Result<RunEntry> {
        let results = match output_directory.map(|directory| self.collect_results(directory)) {
            Ok(Ok(results)) => results,
            Ok(Err(failure)) => return self.abort_run(RunState::Error, &format_failure(&failure)),
            Err(failure) => return self.abort_run(RunState::Error, &format_failure(failure)),
        };
        let (state, summary) = RunSummary::from_results(&results);
        self.store_result(state, summary, Some(&results.run))
    }

    /// Ends the run in `state` with `reason`, without a report.
    pub fn abort_run(self, state: RunState, reason: &str) -> Result<RunEntry> {
        self.store_result(state, RunSummary::from_reason(reason), None)
    }

    /// Returns the results in `output_directory`, as stored in the directory of this run.
    fn collect_results(&self, output_directory: &Path) -> Result<RunResults, Failure> {
        let results = output::read_results(output_directory)?;
        if output_directory == self.directory {
            return Ok(results);
        }
        // Regenerate instead of copying: the directory may also contain the user's files and edits.
        let mut copy =
            OutputCollector::open(&self.directory, results.run.get_templates_directory())?;
        copy.merge_run(output_directory, &results);
        copy.finish(false)?;
        self.collect_results(&self.directory)
    }

    /// Ends a task, for which `conversation` returned `outcome`.
    pub async fn finish_task(
        mut self,
        conversation: &mut Conversation,
        outcome: &Result<Trace, Failure>,
        is_stopped: bool,
    ) -> Result<RunEntry> {
        self.redact_stored_tasks(&|text| conversation.redact_text(text))?;
        let trace = match outcome {
            Ok(trace) => trace,
            Err(_) if is_stopped => return self.abort_run(RunState::Stopped, ""),
            Err(failure) => return self.abort_run(RunState::Error, &format_failure(failure)),
        };
        let (mut summary, mut run) = (RunSummary::from_reason(&trace.reason), None);
        // A task that only adds guardrails has not opened a browser.
        if conversation.has_started() {
            let written = conversation.write_report_to(&self.directory).await;
            let results = match written.and_then(|_| self.collect_results(&self.directory)) {
                Ok(results) => results,
                Err(failure) => return self.abort_run(RunState::Error, &format_failure(&failure)),
            };
            (summary, run) = (RunSummary::from_results(&results).1, Some(results.run));
        }
        // The report covers the whole conversation; the database row covers only this task.
        (summary.usage, summary.answers) = (trace.usage, trace.answers.clone());
        summary.summary_text.clear();
        let state = match RunState::from(trace.status) {
            RunState::Failed if is_stopped => RunState::Stopped,
            state => state,
        };
        if state == RunState::Stopped {
            summary.failures = None;
        }
        // The goal is named after the first successful step, which differs between runs.
        for failure in summary.failures.iter_mut().flatten() {
            (failure.id, failure.title) = (TASK_ID.into(), "The task".into());
        }
        if let (RunState::Passed, Ok(text)) = (state, conversation.to_scenario_yaml()) {
            fs::write(self.directory.join(SCENARIO_FILE), text)?;
        }
        self.store_result(state, summary, run.as_ref())
    }

    /// Applies `redact` to every stored copy of the task, to remove values found to be passwords.
    fn redact_stored_tasks(&mut self, redact: &dyn Fn(&str) -> String) -> Result<()> {
        let redact_request = |request: &RunRequest| RunRequest {
            task: request.task.as_deref().map(redact),
            previous_tasks: request.previous_tasks.iter().map(|task| redact(task)).collect(),
            ..request.clone()
        };
        let (old_series, redacted) =
            (self.entry.request.compute_series_id(), redact_request(&self.entry.request));
        if redacted == self.entry.request {
            return Ok(());
        }
        self.history.run_transaction(|database| {
            for run in select_runs(database, "WHERE series = ?", [&old_series])? {
                update_request(database, &run, &redact_request(&run.request))?;
            }
            database.execute(
                "UPDATE schedules SET request = json_set(request, '$.task', ?), series = ?,
                 next_at = NULL, note = ? WHERE series = ?",
                params![
                    redacted.to_rerun().task,
                    redacted.compute_series_id(),
                    VARIABLE_REQUIRED_MESSAGE,
                    old_series
                ],
            )?;
            Ok(())
        })?;
        self.entry.request = redacted;
        Ok(())
    }

    /// Stores `state` and `summary`. `run` is the report that `summary` was built from, if any.
    fn store_result(
        self,
        state: RunState,
        mut summary: RunSummary,
        run: Option<&Run>,
    ) -> Result<RunEntry> {
        let RunEntry { id, origin, request, .. } = &self.entry;
        if summary.screenshot.is_none() && self.directory.join(LAST_SCREENSHOT).exists() {
            summary.screenshot = Some(LAST_SCREENSHOT.into());
        }
        self.history.run_transaction(|database| {
            let clauses = "WHERE series = ? AND id != ? AND summary ->> 'troubles' IS NOT NULL
                        ORDER BY id DESC LIMIT 1";
            let previous_run =
                select_runs(database, clauses, params![request.compute_series_id(), id])?.pop();
            if let (Some(previous_run), Some(failures), Some(run)) =
                (previous_run, &summary.failures, run)
            {
                let (previous_id, open_failures) =
                    (previous_run.id, previous_run.summary.into_open_failures());
                summary.changes =
                    Some(RunChanges::compare_runs(previous_id, &open_failures, failures, run));
            }
            database.execute(
                "UPDATE runs SET state = ?, ended_at = ?, summary = ?, words = ? WHERE id = ?",
                params![
                    serialize_variant(state),
                    get_current_time_ms(),
                    to_json(&summary),
                    build_search_text(request, *origin, &summary.summary_text),
                    id
                ],
            )?;
            Ok(())
        })?;
        if self.directory.join("run.json").exists() {
            fs::remove_file(self.directory.join(STEP_LOG)).ok();
        }
        self.history.log_pruner().prune_logs(jiff::Timestamp::now())?;
        self.history.get_run(*id)?.ok_or_else(|| anyhow!("run {id} was deleted"))
    }
}

fn update_request(database: &Connection, run: &RunEntry, request: &RunRequest) -> Result<()> {
    let search_text = build_search_text(request, run.origin, &run.summary.summary_text);
    database.execute(
        "UPDATE runs SET request = ?, series = ?, words = ? WHERE id = ?",
        params![to_json(request), request.compute_series_id(), search_text, run.id],
    )?;
    Ok(())
}

impl Drop for ActiveRun {
    /// Unlocks explicitly: a child process that another thread is spawning briefly shares the file
    /// descriptor, so closing the file would not release the lock.
    fn drop(&mut self) {
        self.log.unlock().ok();
    }
}
