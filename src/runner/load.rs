//! Finds scenario files and reads them.

use std::{
    fs::{
        File, {self},
    },
    io::{
        Read, {self},
    },
    path::{Path, PathBuf},
};

use miette::{Diagnostic, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

pub use crate::scenario::Overrides;
use crate::{
    failure::{ExitStatus, Failure},
    guard::escape_for_terminal,
    scenario::{
        MAX_BYTES, Scenario, ScenarioError, SourceFile, {self},
    },
};

/// Loads the scenarios of `args`. Each is a scenario file, a directory of them, or a URL.
pub fn load_scenarios(args: &[String], overrides: &Overrides) -> Result<Vec<Scenario>, Failure> {
    let mut scenarios = Vec::new();
    for arg in args {
        if arg.contains("://") {
            let url = scenario::parse_url(arg)
                .map_err(|help| Failure::usage(format!("That URL cannot be opened. {help}")))?;
            scenarios.push(require_referenced_files(scenario::from_url(url, overrides))?);
        } else {
            for path in list_scenario_files(Path::new(arg))? {
                scenarios.push(load_scenario(&path, overrides)?);
            }
        }
    }
    Ok(scenarios)
}

pub fn load_scenario(path: &Path, overrides: &Overrides) -> Result<Scenario, Failure> {
    let scenario =
        scenario::parse(&read_source(path)?, &|name| std::env::var(name).ok(), overrides);
    require_referenced_files(scenario.map_err(|error| build_diagnostic(path, error))?)
}

/// Reads the text at `path`, which the spans of the file's sentences refer to.
pub fn read_source(path: &Path) -> Result<SourceFile, Failure> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| build_read_error(path, &error))?;
    if bytes.len() > MAX_BYTES {
        let limit = MAX_BYTES / 1024;
        return Err(build_path_error(
            path,
            &format!("is larger than {limit} KiB. Split it into several scenarios."),
        ));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(build_path_error(path, "is not UTF-8 text. Save it as UTF-8."));
    }
    Ok(SourceFile::new(path, &text))
}

/// Returns `path` if it is a file, or else the YAML files directly in it, sorted by name.
pub fn list_scenario_files(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files: Vec<PathBuf> = fs::read_dir(path)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(|error| build_read_error(path, &error))?;
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        !name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"))
    });
    files.sort();
    if files.is_empty() {
        return Err(build_path_error(path, "has no .yaml or .yml file."));
    }
    Ok(files)
}

fn require_referenced_files(scenario: Scenario) -> Result<Scenario, Failure> {
    match &scenario.access.storage_state {
        Some(path) if !path.exists() => {
            Err(build_path_error(path, "should hold a saved sign-in, but does not exist."))
        }
        _ => Ok(scenario),
    }
}

fn build_read_error(path: &Path, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::NotFound => build_path_error(
            path,
            "does not exist. Name a scenario file, a directory, or a URL that starts with http:// or https://.",
        ),
        _ => build_path_error(path, &format!("cannot be read: {error}")),
    }
}

fn build_path_error(path: &Path, reason: &str) -> Failure {
    Failure::usage(format!("{} {reason}", escape_for_terminal(&path.display().to_string())))
}

fn build_diagnostic(path: &Path, error: ScenarioError) -> Failure {
    let ScenarioError { message, help, line, column, quoted } = error;
    let [before, marked, after] = quoted.map(|part| escape_for_terminal(&part));
    let file = escape_for_terminal(&path.display().to_string());
    // The trailing space lets a caret mark the end of the line.
    let excerpt = SourceExcerpt { file, text: format!("{before}{marked}{after} "), line, column };
    let span = (before.len(), marked.len().max(1)).into();
    Failure {
        exit: ExitStatus::Usage,
        report: ScenarioDiagnostic { message, help, at: span, excerpt }.into(),
    }
}

#[derive(Debug, thiserror::Error, Diagnostic)]
#[error("{message}")]
struct ScenarioDiagnostic {
    message: String,
    #[help]
    help: String,
    #[label("here")]
    at: SourceSpan,
    #[source_code]
    excerpt: SourceExcerpt,
}

/// One redacted line with its position in the file. Adjacent lines may contain secrets.
#[derive(Debug)]
struct SourceExcerpt {
    file: String,
    text: String,
    line: usize,
    column: usize,
}

impl SourceCode for SourceExcerpt {
    fn read_span<'a>(
        &'a self,
        _span: &SourceSpan,
        _lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let SourceExcerpt { file, text, line, column } = self;
        let (data, span) = (text.as_bytes(), (0, text.len()).into());
        let contents =
            MietteSpanContents::new_named(file.clone(), data, span, line - 1, column - 1, 1);
        Ok(Box::new(contents))
    }
}
