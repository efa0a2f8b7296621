//! Diagnostic logs on standard error. They are off unless `QA_LOG` is set.

use std::io::{self, Write};

use parking_lot::Mutex;
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    layer::SubscriberExt,
};

use crate::{
    failure::Failure,
    guard::{Redactor, enable_log_redactor, escape_for_terminal},
};

const FILTER_VARIABLE: &str = "QA_LOG";
/// The only crate that may log. Dependencies log raw protocol traffic, which can contain a
/// password before any redactor knows it.
const CRATE_TARGET: &str = "qa";

#[derive(Debug, PartialEq, thiserror::Error)]
enum FilterError {
    #[error("`{0}` is not a level. Use off, error, warn, info, debug or trace")]
    InvalidLevel(String),
    #[error("`{0}` is not a module of qa. Write a target such as qa::agent=debug")]
    InvalidTarget(String),
}

/// Installs the subscriber that `QA_LOG` describes. Call it before any secret is read.
pub fn init_logging() -> Result<(), Failure> {
    let filter_text = std::env::var_os(FILTER_VARIABLE).unwrap_or_default();
    if filter_text.is_empty() {
        return Ok(());
    }
    let filter = parse_filter(&filter_text.to_string_lossy()).map_err(|error| {
        Failure::usage(escape_for_terminal(&format!("{FILTER_VARIABLE} is invalid: {error}.")))
    })?;
    let redactor = enable_log_redactor();
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(move || EventWriter { redactor, buffer: Vec::new() });
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer).with(filter))
        .map_err(Failure::unusable)
}

/// Parses comma-separated directives, each `LEVEL` or `TARGET=LEVEL`.
fn parse_filter(text: &str) -> Result<Targets, FilterError> {
    let mut directives = text.split(',').map(str::trim).filter(|directive| !directive.is_empty());
    directives.try_fold(Targets::new(), |targets, directive| {
        let (target, level_name) = directive.split_once('=').unwrap_or((CRATE_TARGET, directive));
        if target.split("::").next() != Some(CRATE_TARGET) {
            return Err(FilterError::InvalidTarget(target.into()));
        }
        match level_name.parse::<LevelFilter>() {
            Ok(level) if !level_name.is_empty() => Ok(targets.with_target(target, level)),
            _ => Err(FilterError::InvalidLevel(level_name.into())),
        }
    })
}

/// Returns `event` redacted and on one line, so that page text cannot imitate another event.
fn sanitize_event(event: &str, redactor: &Redactor) -> String {
    let redacted = redactor.redact_text(event.strip_suffix('\n').unwrap_or(event));
    escape_for_terminal(&redacted).replace('\n', r"\n") + "\n"
}

/// Buffers one event and prints it when dropped, because a partial secret would not be recognised.
struct EventWriter {
    redactor: &'static Mutex<Redactor>,
    buffer: Vec<u8>,
}

impl Write for EventWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for EventWriter {
    fn drop(&mut self) {
        let line = sanitize_event(&String::from_utf8_lossy(&self.buffer), &self.redactor.lock());
        io::stderr().write_all(line.as_bytes()).ok();
    }
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    #[test]
    fn applies_bare_level_to_qa_only() {
        let filter = parse_filter("info, qa::agent=debug").unwrap();
        assert!(filter.would_enable("qa::runner", &Level::INFO));
        assert!(!filter.would_enable("qa::runner", &Level::DEBUG));
        assert!(filter.would_enable("qa::agent::click", &Level::DEBUG));
        assert!(!filter.would_enable("rmcp::service", &Level::ERROR));
    }

    #[test]
    fn rejects_unknown_level_and_foreign_target() {
        let get_error = |text| parse_filter(text).unwrap_err();
        assert_eq!(get_error("verbose"), FilterError::InvalidLevel("verbose".into()));
        assert_eq!(get_error("qa="), FilterError::InvalidLevel(String::new()));
        assert_eq!(get_error("rmcp=trace"), FilterError::InvalidTarget("rmcp".into()));
    }

    #[test]
    fn masks_secret_that_another_redactor_registers_later() {
        let log_redactor = enable_log_redactor();
        Redactor::default().register_secret("LOG_PASSWORD", "plum-\"Otter\"-4821");
        let event = format!("value={:?}\n", "plum-\"Otter\"-4821");
        assert_eq!(sanitize_event(&event, &log_redactor.lock()), "value=\"${LOG_PASSWORD}\"\n");
    }

    #[test]
    fn escapes_control_characters_and_line_breaks() {
        let line = sanitize_event("a\u{1b}[2J\nDEBUG b\n", &Redactor::default());
        assert_eq!(line, "a\\u{1b}[2J\\nDEBUG b\n");
    }
}
