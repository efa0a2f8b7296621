//! Stores runs, the queue and schedules: rows in SQLite, and a directory of files for each run.
//!
//! Several processes use it concurrently. Its input must not contain secrets: see
//! [`RunRequest::mask_secrets`].

mod active_run;
mod changes;
mod masking;
mod pruning;
mod recurrence;
mod request;
mod runs;
mod schedules;
mod state;
mod summary;
#[cfg(test)]
mod tests;
mod variables;

use std::{
    fs::DirBuilder,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

pub use active_run::{ActiveRun, LAST_SCREENSHOT, SCENARIO_FILE};
use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
pub use masking::MaskedRequest;
use parking_lot::Mutex;
pub use pruning::{LogPruner, RetentionPolicy};
pub use recurrence::{Recurrence, RepeatInterval};
pub use request::RunRequest;
pub use runs::{RunEntry, RunFilter};
use rusqlite::{Connection, Row, Transaction, TransactionBehavior};
pub use schedules::{ScheduleStart, ScheduleStore};
use serde::{Serialize, de::DeserializeOwned};
pub use state::{RunOrigin, RunState};
pub use summary::{RunSummary, format_failure};

/// Schema migrations, in order. A database's `user_version` is the number already applied.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

#[derive(Clone)]
pub struct RunHistory {
    directory: PathBuf,
    database: Arc<Mutex<Connection>>,
}

impl RunHistory {
    /// Opens or creates the history under `home`, which is `QA_HOME`.
    pub fn open(home: &Path) -> Result<Self> {
        let directory = std::path::absolute(home.join("history"))?;
        let file = directory.join("history.sqlite");
        let open_database = || {
            let mut directory_builder = DirBuilder::new();
            // Write access to the queue allows running commands, so restrict it to the owner.
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut directory_builder, 0o700);
            directory_builder.recursive(true).create(directory.join("runs"))?;
            let mut database = Connection::open(&file)?;
            database.busy_timeout(Duration::from_secs(10))?;
            // With `secure_delete` and no write-ahead log, deleted data remains in no file.
            database.execute_batch("PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")?;
            migrate_schema(&mut database)?;
            anyhow::Ok(Arc::new(Mutex::new(database)))
        };
        let database = open_database().with_context(|| format!("cannot use {}", file.display()))?;
        let history = RunHistory { directory, database };
        history.recover_interrupted_runs()?;
        Ok(history)
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn schedules(&self) -> ScheduleStore<'_> {
        ScheduleStore { history: self }
    }

    pub fn log_pruner(&self) -> LogPruner<'_> {
        LogPruner { history: self }
    }

    pub fn get_run_directory(&self, run_id: i64) -> PathBuf {
        self.directory.join("runs").join(run_id.to_string())
    }

    /// Returns SQLite's `data_version`, which changes whenever another process commits.
    pub fn get_data_version(&self) -> Result<i64> {
        Ok(self.database.lock().query_row("PRAGMA data_version", [], |row| row.get(0))?)
    }

    /// Runs `operation` in an immediate transaction, and commits if it succeeds.
    fn run_transaction<T>(&self, operation: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut database = self.database.lock();
        let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let outcome = operation(&transaction)?;
        transaction.commit()?;
        Ok(outcome)
    }
}

fn migrate_schema(database: &mut Connection) -> Result<()> {
    let read_version = |database: &Connection| {
        let version: u32 = database.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        let known = MIGRATIONS.len();
        ensure!(
            version as usize <= known,
            "it has format {version}, and this qa reads up to {known}. Update qa"
        );
        Ok(version as usize)
    };
    if read_version(database)? < MIGRATIONS.len() {
        let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Read the version again: another process may have migrated in the meantime.
        for migration in &MIGRATIONS[read_version(&transaction)?..] {
            transaction.execute_batch(migration)?;
        }
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        transaction.commit()?;
    }
    Ok(())
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("its keys are text, and its paths were read as text")
}

fn read_json_column<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str()?)?)
}

fn read_timestamp_column(row: &Row, column: &str) -> Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(Timestamp::from_millisecond).transpose()?)
}

fn get_current_time_ms() -> i64 {
    Timestamp::now().as_millisecond()
}
