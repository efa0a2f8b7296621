//! Schedules: requests that are enqueued automatically when due.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, Params, params};
use serde::Serialize;

use super::{
    Recurrence, RunEntry, RunHistory, RunOrigin, RunRequest, read_json_column,
    read_timestamp_column,
    runs::{insert_run, select_runs},
    to_json,
};

#[derive(Debug, Clone, Serialize)]
pub struct Schedule {
    pub id: i64,
    pub title: String,
    pub target: String,
    #[serde(skip)]
    pub request: RunRequest,
    #[serde(skip)]
    pub recurrence: Recurrence,
    pub recurrence_text: String,
    /// `None` while it is paused.
    pub next_due_time: Option<Timestamp>,
    /// Why qa paused it.
    pub pause_reason: String,
    pub last_run: Option<RunEntry>,
}

/// The initial state of a new schedule.
pub enum ScheduleStart {
    DueAt(Timestamp),
    Paused { reason: String },
}

fn select_schedules(
    database: &Connection,
    clauses: &str,
    values: impl Params,
) -> Result<Vec<Schedule>> {
    let mut query = database.prepare(&format!("SELECT * FROM schedules {clauses}"))?;
    let rows = query.query_and_then(values, |row| {
        let (request, recurrence): (RunRequest, Recurrence) =
            (read_json_column(row, "request")?, read_json_column(row, "when_due")?);
        let id = row.get("id")?;
        Ok(Schedule {
            id,
            title: request.format_title(),
            target: request.format_target(),
            request,
            recurrence_text: recurrence.format_description(),
            recurrence,
            next_due_time: read_timestamp_column(row, "next_at")?,
            pause_reason: row.get("note")?,
            last_run: select_runs(database, "WHERE schedule = ? ORDER BY id DESC LIMIT 1", [id])?
                .pop(),
        })
    });
    rows?.collect()
}

fn update_next_due_time(database: &Connection, id: i64, next: Option<Timestamp>) -> Result<()> {
    let sql = "UPDATE schedules SET next_at = ?, note = '' WHERE id = ?";
    database.execute(sql, params![next.map(|time| time.as_millisecond()), id])?;
    Ok(())
}

/// Queries on the `schedules` table.
pub struct ScheduleStore<'a> {
    pub(super) history: &'a RunHistory,
}

impl ScheduleStore<'_> {
    /// Adds a schedule.
    pub fn add_schedule(
        &self,
        request: &RunRequest,
        recurrence: &Recurrence,
        start: ScheduleStart,
    ) -> Result<()> {
        let (due_time_ms, pause_reason) = match start {
            ScheduleStart::DueAt(time) => (Some(time.as_millisecond()), String::new()),
            ScheduleStart::Paused { reason } => (None, reason),
        };
        self.history.database.lock().execute(
            "INSERT INTO schedules (series, request, when_due, next_at, note) VALUES (?, ?, ?, ?, ?)",
            params![request.compute_series_id(), to_json(request), to_json(recurrence), due_time_ms, pause_reason],
        )?;
        Ok(())
    }

    /// Returns all schedules, ordered by next due time.
    pub fn list_schedules(&self) -> Result<Vec<Schedule>> {
        select_schedules(&self.history.database.lock(), "ORDER BY next_at NULLS LAST, id", [])
    }

    pub fn get_schedule(&self, id: i64) -> Result<Option<Schedule>> {
        Ok(select_schedules(&self.history.database.lock(), "WHERE id = ?", [id])?.pop())
    }

    /// Sets the next due time of schedule `id`. A `next` of `None` pauses it.
    pub fn set_next_due_time(&self, id: i64, next: Option<Timestamp>) -> Result<()> {
        update_next_due_time(&self.history.database.lock(), id, next)
    }

    pub fn delete_schedule(&self, id: i64) -> Result<()> {
        self.history.database.lock().execute("DELETE FROM schedules WHERE id = ?", [id])?;
        Ok(())
    }

    /// Enqueues one run for each schedule that is due at `now`, however many times it was missed.
    /// Returns whether any was due.
    pub fn enqueue_due_schedules(&self, now: Timestamp) -> Result<bool> {
        let select_due = |database: &Connection| {
            select_schedules(
                database,
                "WHERE next_at <= ? ORDER BY next_at, id",
                [now.as_millisecond()],
            )
        };
        if select_due(&self.history.database.lock())?.is_empty() {
            return Ok(false);
        }
        // Advance and enqueue in one transaction, so that a crash neither loses nor duplicates a run.
        self.history.run_transaction(|database| {
            for Schedule { id, request, recurrence, .. } in select_due(database)? {
                if select_runs(database, "WHERE schedule = ? AND state = 'queued'", [id])?
                    .is_empty()
                {
                    insert_run(database, &request, RunOrigin::Schedule, Some(id))?;
                }
                match recurrence.get_next_due_time(now) {
                    Some(next) => update_next_due_time(database, id, Some(next))?,
                    None => _ = database.execute("DELETE FROM schedules WHERE id = ?", [id])?,
                }
            }
            Ok(true)
        })
    }
}
