//! Removes the large files of old runs. Results, specs and baselines are kept.

use std::{fs, io::ErrorKind};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::{RunHistory, active_run::STEP_LOG, to_json};

/// `report.html` and `report.md` are included because they embed the steps and screenshots.
const PRUNABLE_PATHS: [&str; 6] =
    ["traces", "screenshots", "downloads", "report.html", "report.md", STEP_LOG];

/// A run keeps its logs while it is at most `days` old and among the newest `runs` runs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RetentionPolicy {
    pub days: u32,
    pub runs: u32,
}

impl Default for RetentionPolicy {
    fn default() -> Self {
        RetentionPolicy { days: 30, runs: 200 }
    }
}

/// Stores the retention setting and applies it.
pub struct LogPruner<'a> {
    pub(super) history: &'a RunHistory,
}

impl LogPruner<'_> {
    pub fn get_retention(&self) -> Result<RetentionPolicy> {
        let sql = "SELECT value FROM settings WHERE name = 'retention'";
        let stored: Option<String> =
            self.history.database.lock().query_row(sql, [], |row| row.get(0)).optional()?;
        Ok(stored.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default())
    }

    pub fn set_retention(&self, retention: RetentionPolicy) -> Result<()> {
        let sql = "REPLACE INTO settings VALUES ('retention', ?)";
        self.history.database.lock().execute(sql, [to_json(&retention)])?;
        self.prune_logs(Timestamp::now())
    }

    pub fn prune_logs(&self, now: Timestamp) -> Result<()> {
        let RetentionPolicy { days, runs } = self.get_retention()?;
        let max_age = SignedDuration::from_hours(24 * i64::from(days));
        let cutoff_ms = now.checked_sub(max_age).unwrap_or(Timestamp::MIN).as_millisecond();
        self.history.run_transaction(|database| {
            let mut statement = database.prepare(
                "WITH prunable AS (SELECT id, started_at FROM runs WHERE has_logs AND state != 'running'
                                AND id NOT IN (SELECT run FROM baselines))
                 UPDATE runs SET has_logs = 0 WHERE id IN (
                   SELECT id FROM prunable WHERE started_at < ?1
                   UNION SELECT id FROM (SELECT id FROM prunable ORDER BY started_at DESC LIMIT -1 OFFSET ?2))
                 RETURNING id",
            )?;
            for id in statement.query_map([cutoff_ms, runs.into()], |row| row.get(0))? {
                let directory = self.history.get_run_directory(id?);
                for path in PRUNABLE_PATHS.map(|name| directory.join(name)) {
                    let removed =
                        if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
                    if removed.as_ref().is_err_and(|error| error.kind() != ErrorKind::NotFound) {
                        removed.with_context(|| format!("cannot remove {}", path.display()))?;
                    }
                }
            }
            Ok(())
        })
    }
}
