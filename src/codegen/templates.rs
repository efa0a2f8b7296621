//! The built-in templates, and the user's replacements for them.

use std::{borrow::Cow, collections::BTreeMap, io::ErrorKind, path::Path};

use anyhow::{Context, anyhow, bail};
use minijinja::{Environment, UndefinedBehavior, syntax::SyntaxConfig, value::Serde};
use serde::Serialize;

use super::js;
use crate::guard::escape_for_terminal;

macro_rules! embed {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../templates/", $name)))),*] };
}

const BUILT_IN_TEMPLATES: [(&str, &str); 12] = embed![
    "spec.ts.j2",
    "playwright.config.ts.j2",
    "package.json.j2",
    "report.html.j2",
    "report-scenarios.html.j2",
    "report-parts.html.j2",
    "report.css",
    "report.md.j2",
    "support/content.ts",
    "support/guard.ts",
    "support/helpers.ts",
    "support/secret.ts"
];

pub struct Templates {
    sources: BTreeMap<&'static str, Cow<'static, str>>,
}

impl Templates {
    /// A file in `overrides` replaces the built-in template of its name.
    pub fn load(overrides: Option<&Path>) -> anyhow::Result<Self> {
        let sources =
            BUILT_IN_TEMPLATES.into_iter().map(|(name, source)| (name, source.into())).collect();
        let mut templates = Templates { sources };
        let Some(directory) = overrides else { return Ok(templates) };
        let mut replaced = Vec::new();
        for (name, _) in BUILT_IN_TEMPLATES {
            let path = directory.join(name);
            let source = match std::fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                read => read.with_context(|| format!("cannot read {}", path.display()))?,
            };
            let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            templates.sources.insert(name, source.into());
            replaced.push(name);
        }
        if replaced.is_empty() {
            let names = BUILT_IN_TEMPLATES.map(|(name, _)| name).join(", ");
            bail!("{} holds no template. Templates are named {names}", directory.display());
        }
        let environment = templates.build_environment();
        for name in replaced.into_iter().filter(|name| name.ends_with(".j2")) {
            environment.get_template(name).map_err(convert_template_error)?;
        }
        Ok(templates)
    }

    pub fn get_source(&self, name: &str) -> &str {
        &self.sources[name]
    }

    pub fn render(&self, name: &str, context: &impl Serialize) -> anyhow::Result<String> {
        let environment = self.build_environment();
        environment
            .get_template(name)
            .and_then(|template| template.render(Serde(context)))
            .map_err(convert_template_error)
    }

    pub fn build_environment(&self) -> Environment<'static> {
        let mut environment = Environment::new();
        let mut syntax = SyntaxConfig::builder();
        syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
        environment.set_syntax(syntax.build().expect("the delimiters are the default ones"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_filter("ts", js::quote_string);
        environment.add_filter("ts_key", js::format_key);
        environment.add_filter("md", escape_markdown);
        environment.add_filter("md_block", format_markdown_block);
        environment.add_filter("duration", format_duration);
        let sources = self.sources.clone();
        environment.set_loader(move |name| Ok(sources.get(name).map(|source| source.to_string())));
        environment
    }
}

fn convert_template_error(error: minijinja::Error) -> anyhow::Error {
    anyhow!("a template is wrong: {error}")
}

fn format_duration(duration_ms: u64) -> String {
    if duration_ms < 1000 {
        format!("{duration_ms} ms")
    } else {
        format!("{:.1} s", duration_ms as f64 / 1000.0)
    }
}

/// Formats `text` as a code block whose fence is longer than any backtick run in it.
fn format_markdown_block(text: &str, language: &str) -> String {
    let text = escape_for_terminal(text);
    let max_run_length = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(max_run_length.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// Escapes `text` as one line of Markdown with no markup, link or mention.
pub(super) fn escape_markdown(text: &str) -> String {
    let line = escape_for_terminal(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut escaped = String::new();
    for (index, character) in line.char_indices() {
        let (before, after) = (&line[..index], &line[index + character.len_utf8()..]);
        let ends_number = || index > 0 && before.bytes().all(|byte| byte.is_ascii_digit());
        let is_markup = match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' => true,
            '-' | '+' | '=' => index == 0,
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www") || ends_number(),
            ')' => ends_number(),
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(character);
        // A backslash does not stop a mention from notifying someone.
        if character == '@' && !before.ends_with(char::is_alphanumeric) {
            escaped.push_str("&#8288;");
        }
    }
    escaped
}
