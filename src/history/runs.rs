//! Queries on the `runs` table: the queue, the run list and baselines.

use std::{fs, io::ErrorKind, path::Path};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    RunHistory, RunOrigin, RunRequest, RunState, RunSummary, get_current_time_ms, read_json_column,
    read_timestamp_column, state::serialize_variant, to_json,
};

const SELECT_RUNS_SQL: &str =
    "SELECT runs.*, id IN (SELECT run FROM baselines) AS is_baseline FROM runs";

fn read_variant_column<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T> {
    Ok(serde_json::from_value(row.get::<_, String>(column)?.into())?)
}

#[derive(Debug, Clone, Serialize)]
pub struct RunEntry {
    pub id: i64,
    pub state: RunState,
    pub origin: RunOrigin,
    pub title: String,
    pub target: String,
    pub request: RunRequest,
    /// The start time, or the enqueue time if the run has not started.
    pub timestamp: Timestamp,
    pub duration_ms: Option<u64>,
    /// Its traces and screenshots have not been pruned.
    pub has_logs: bool,
    pub is_baseline: bool,
    /// The scenario file that its task was saved as.
    pub saved_as: Option<String>,
    #[serde(flatten)]
    pub summary: RunSummary,
}

#[derive(Debug, Clone, Default)]
pub struct RunFilter {
    pub search_text: String,
    pub state: Option<RunState>,
}

fn read_run_entry(row: &Row) -> Result<RunEntry> {
    let request: RunRequest = read_json_column(row, "request")?;
    let (started, ended) =
        (read_timestamp_column(row, "started_at")?, read_timestamp_column(row, "ended_at")?);
    let (state, summary) = (read_variant_column(row, "state")?, read_json_column(row, "summary")?);
    Ok(RunEntry {
        id: row.get("id")?,
        state,
        origin: read_variant_column(row, "origin")?,
        title: request.format_title(),
        target: request.format_target(),
        request,
        timestamp: started.or(read_timestamp_column(row, "queued_at")?).unwrap_or_default(),
        duration_ms: started
            .zip(ended)
            .map(|(from, to)| to.duration_since(from).as_millis().max(0) as u64),
        has_logs: row.get("has_logs")?,
        is_baseline: row.get("is_baseline")?,
        saved_as: row.get("saved_as")?,
        summary,
    })
}

/// Selects runs. `clauses` is the SQL from `WHERE` onwards, and `values` are its parameters.
pub(super) fn select_runs(
    database: &Connection,
    clauses: &str,
    values: impl Params,
) -> Result<Vec<RunEntry>> {
    database
        .prepare(&format!("{SELECT_RUNS_SQL} {clauses}"))?
        .query_and_then(values, read_run_entry)?
        .collect()
}

pub(super) fn build_search_text(
    request: &RunRequest,
    origin: RunOrigin,
    summary_text: &str,
) -> String {
    let task = request.task.clone().unwrap_or_else(|| request.format_title());
    let parts = [task, request.format_target(), serialize_variant(origin), summary_text.to_owned()];
    parts.join("\n").to_lowercase()
}

pub(super) fn insert_run(
    database: &Connection,
    request: &RunRequest,
    origin: RunOrigin,
    schedule_id: Option<i64>,
) -> Result<i64> {
    database.execute(
        "INSERT INTO runs (state, origin, series, words, queued_at, schedule, request)
         VALUES ('queued', ?, ?, ?, ?, ?, ?)",
        params![
            serialize_variant(origin),
            request.compute_series_id(),
            build_search_text(request, origin, ""),
            get_current_time_ms(),
            schedule_id,
            to_json(request)
        ],
    )?;
    Ok(database.last_insert_rowid())
}

impl RunHistory {
    pub fn enqueue_run(&self, request: &RunRequest) -> Result<i64> {
        self.run_transaction(|database| insert_run(database, request, RunOrigin::Console, None))
    }

    /// Returns the queued runs in execution order.
    pub fn list_queued_runs(&self) -> Result<Vec<RunEntry>> {
        select_runs(&self.database.lock(), "WHERE state = 'queued' ORDER BY id", [])
    }

    pub fn count_queued_runs(&self) -> Result<u32> {
        let sql = "SELECT count(*) FROM runs WHERE state = 'queued'";
        Ok(self.database.lock().query_row(sql, [], |row| row.get(0))?)
    }

    /// Cancels run `id`. Returns `false` if it was not queued.
    pub fn cancel_run(&self, id: i64) -> Result<bool> {
        let sql = "UPDATE runs SET state = 'cancelled' WHERE id = ? AND state = 'queued'";
        Ok(self.database.lock().execute(sql, [id])? > 0)
    }

    pub fn get_run(&self, id: i64) -> Result<Option<RunEntry>> {
        Ok(select_runs(&self.database.lock(), "WHERE id = ?", [id])?.pop())
    }

    /// Returns the most recent run that was requested in the console.
    pub fn get_last_console_run(&self) -> Result<Option<RunEntry>> {
        let clauses = "WHERE origin = 'console' ORDER BY id DESC LIMIT 1";
        Ok(select_runs(&self.database.lock(), clauses, [])?.pop())
    }

    /// Returns up to `limit` runs that match `filter`, newest first from `offset`, and the total count.
    pub fn list_runs(
        &self,
        filter: &RunFilter,
        offset: u32,
        limit: u32,
    ) -> Result<(Vec<RunEntry>, u32)> {
        let database = self.database.lock();
        let search_terms =
            to_json(&filter.search_text.to_lowercase().split_whitespace().collect::<Vec<_>>());
        // Omitting an unused condition avoids a full table scan.
        let state_condition = if filter.state.is_some() { "state = ?1" } else { "?1 IS NULL" };
        let text_condition = match &*search_terms {
            "[]" => "?2 IS NOT NULL",
            _ => {
                "NOT EXISTS (SELECT 1 FROM json_each(?2)
                  WHERE NOT instr(state || ' #' || runs.id || ' ' || words, value))"
            }
        };
        let (where_clause, state) = (
            format!("WHERE {state_condition} AND {text_condition}"),
            filter.state.map(serialize_variant),
        );
        let count_sql = format!("SELECT count(*) FROM runs {where_clause}");
        let count =
            database.query_row(&count_sql, params![state, search_terms], |row| row.get(0))?;
        let page_clauses = format!("{where_clause} ORDER BY id DESC LIMIT ?3 OFFSET ?4");
        Ok((
            select_runs(&database, &page_clauses, params![state, search_terms, limit, offset])?,
            count,
        ))
    }

    /// Returns the id of the baseline run that runs of `request` are compared with.
    pub fn get_baseline_id(&self, request: &RunRequest) -> Result<Option<i64>> {
        let (database, sql) = (self.database.lock(), "SELECT run FROM baselines WHERE series = ?");
        Ok(database.query_row(sql, [request.compute_series_id()], |row| row.get(0)).optional()?)
    }

    /// Makes run `id` the baseline of its series. Returns `false` if the run is not eligible.
    pub fn set_baseline(&self, id: i64) -> Result<bool> {
        // The transaction excludes concurrent pruning, which skips baselines.
        self.run_transaction(|database| {
            let run = select_runs(database, "WHERE id = ?", [id])?.pop();
            let sql = "REPLACE INTO baselines SELECT series, id FROM runs WHERE id = ?";
            Ok(run.is_some_and(|run| run.can_be_baseline()) && database.execute(sql, [id])? > 0)
        })
    }

    pub fn drop_baseline(&self, id: i64) -> Result<()> {
        self.database.lock().execute("DELETE FROM baselines WHERE run = ?", [id])?;
        Ok(())
    }

    pub fn record_saved_file(&self, id: i64, file: &Path) -> Result<()> {
        let sql = "UPDATE runs SET saved_as = ? WHERE id = ?";
        self.database.lock().execute(sql, params![file.to_string_lossy(), id])?;
        Ok(())
    }

    /// Returns the scenario files that tasks were saved as.
    pub fn list_saved_files(&self) -> Result<Vec<String>> {
        let database = self.database.lock();
        let mut files = database.prepare("SELECT saved_as FROM runs WHERE saved_as IS NOT NULL")?;
        Ok(files.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Deletes run `id` and its files, unless it is queued or running.
    pub fn delete_run(&self, id: i64) -> Result<()> {
        self.run_transaction(|database| {
            let sql = "DELETE FROM runs WHERE id = ? AND state NOT IN ('queued', 'running')";
            if database.execute(sql, [id])? > 0
                && let Err(error) = fs::remove_dir_all(self.get_run_directory(id))
            {
                ensure!(error.kind() == ErrorKind::NotFound, error);
            }
            Ok(())
        })
    }
}

impl RunEntry {
    pub fn can_be_baseline(&self) -> bool {
        self.request.task.is_none() && self.has_logs && self.summary.failures.is_some()
    }
}
