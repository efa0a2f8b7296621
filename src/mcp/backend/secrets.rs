//! Secrets from a dotenv file.

use std::path::Path;

use crate::{failure::Failure, runner::load, scenario::Secret};

/// Reads `NAME=value` lines as Node's dotenv does, and so with no `$` expansion.
pub fn read_secrets(path: &Path) -> Result<Vec<Secret>, Failure> {
    if !path.is_file() {
        return Err(Failure::usage(format!(
            "{} should hold secrets, but is not a file.",
            path.display()
        )));
    }
    let source = load::read_source(path)?;
    let lines = source.text().lines().map(str::trim).enumerate();
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    // The error omits the line's content, which may be a secret.
    let build_syntax_error = |index: usize| {
        Failure::usage(format!(
            "Line {} of {} is not NAME=value on one line.",
            index + 1,
            path.display()
        ))
    };
    lines.map(|(index, line)| parse_secret(line).ok_or_else(|| build_syntax_error(index))).collect()
}

fn parse_secret(line: &str) -> Option<Secret> {
    let (name, rest) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let (name, rest) = (name.trim(), rest.trim());
    let value = match rest.chars().next() {
        Some('"') => rest[1..].rsplit_once('"')?.0.replace("\\n", "\n"),
        Some(quote @ ('\'' | '`')) => rest[1..].rsplit_once(quote)?.0.to_owned(),
        _ => rest.split('#').next()?.trim().to_owned(),
    };
    let is_name = name.starts_with(|character: char| !character.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    is_name.then(|| Secret {
        label: name.replace('_', " "),
        variable: name.into(),
        value,
        inline: false,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn parses_values_like_dotenv() {
        for (line, value) in [
            ("A=pa$$word", Some("pa$$word")),
            ("export A = b c # note", Some("b c")),
            ("A=\"x#y=z\" # note", Some("x#y=z")),
            ("A='it\\n'", Some("it\\n")),
            ("A=\"open", None),
            ("1A=b", None),
            ("just words", None),
        ] {
            assert_eq!(
                super::parse_secret(line).map(|secret| secret.value).as_deref(),
                value,
                "{line}"
            );
        }
    }
}
