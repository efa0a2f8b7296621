-- Times are milliseconds since 1970. `request`, `when_due`, `summary` and `value` are JSON.

-- A run has a row from the time it is queued, so it is never duplicated or lost.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  state TEXT NOT NULL,
  origin TEXT NOT NULL,
  -- Equal for runs of equivalent requests, whose results are compared.
  series TEXT NOT NULL,
  -- The lower-case search text.
  words TEXT NOT NULL,
  queued_at INTEGER NOT NULL,
  started_at INTEGER,
  ended_at INTEGER,
  has_logs INTEGER NOT NULL DEFAULT 0,
  schedule INTEGER,
  saved_as TEXT,
  request TEXT NOT NULL,
  summary TEXT NOT NULL DEFAULT '{}'
) STRICT;
CREATE INDEX runs_by_state ON runs (state);
CREATE INDEX runs_by_series ON runs (series);
CREATE INDEX runs_with_logs ON runs (started_at) WHERE has_logs;
CREATE INDEX runs_by_schedule ON runs (schedule) WHERE schedule IS NOT NULL;
CREATE INDEX runs_saved ON runs (saved_as) WHERE saved_as IS NOT NULL;

CREATE TABLE baselines (
  series TEXT PRIMARY KEY,
  run INTEGER NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE
) STRICT;

CREATE TABLE schedules (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  series TEXT NOT NULL,
  request TEXT NOT NULL,
  when_due TEXT NOT NULL,
  -- NULL while the schedule is paused.
  next_at INTEGER,
  note TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
