//! A scenario's text, and parse errors with spans in it.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use super::secret_mask;

/// The maximum size of a scenario file, in bytes.
pub const MAX_BYTES: usize = 256 * 1024;

/// How many characters of a long line are quoted on each side of the caret.
const CONTEXT_CHAR_COUNT: usize = 100;

pub(super) type Span = Range<usize>;

/// A scenario file's text. The spans of a loaded scenario's sentences point into it.
pub struct SourceFile {
    path: PathBuf,
    text: String,
}

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let lines: Vec<_> = text.split('\n').map(normalize_spaces).collect();
        SourceFile { path: path.into(), text: lines.join("\n") }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the 1-based number of the line that contains the byte at `offset`.
    pub fn get_line_number(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }

    pub(super) fn locate_error(&self, error: ParseError) -> ScenarioError {
        let start = self.text.floor_char_boundary(error.span.start.min(self.text.trim_end().len()));
        let line_start = self.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = self.get_line_number(start) - 1;
        let marked = start - line_start..error.span.end.max(start) - line_start;
        let [before, marked, after] = secret_mask::quote_line(&self.text, line, marked);
        let column = self.text[line_start..start].chars().count();
        let skipped = before.chars().count().saturating_sub(CONTEXT_CHAR_COUNT);
        let [marked, after] =
            [marked, after].map(|part| part.chars().take(CONTEXT_CHAR_COUNT).collect());
        let quoted = [before.chars().skip(skipped).collect(), marked, after];
        let ParseError { message, help, .. } = error;
        ScenarioError {
            message,
            help,
            line: line + 1,
            column: column + 1,
            quoted: Box::new(quoted),
        }
    }
}

/// Replaces the no-break spaces that editors insert where YAML needs plain ones.
fn normalize_spaces(line: &str) -> String {
    let content = line.trim_start_matches([' ', '\u{a0}', '-']);
    let indent = &line[..line.len() - content.len()];
    indent.replace('\u{a0}', " ") + &content.replacen(":\u{a0}", ": ", 1)
}

/// A parse error and its span. Its text never includes a value, since that might be a secret.
#[derive(Debug)]
pub(super) struct ParseError {
    span: Span,
    message: String,
    help: String,
}

impl ParseError {
    pub fn new(span: &Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        ParseError { span: span.clone(), message: message.into(), help: help.into() }
    }
}

/// A parse error with its source line. Lines and columns count from 1.
#[derive(Debug)]
pub struct ScenarioError {
    pub message: String,
    pub help: String,
    pub line: usize,
    pub column: usize,
    /// The line before, at and after the error, with possible secrets masked.
    pub quoted: Box<[String; 3]>,
}
