//! References to variables, `${NAME}`, in a stored request.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};

use crate::{failure::Failure, scenario::Secret};

/// `${NAME}` or `${NAME:-default}`.
pub(super) static VARIABLE_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([0-9A-Z_a-z]+)(?::-[^}]*)?\}").expect("it is valid"));

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub(super) fn get_environment_variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub(super) fn resolve_variable(name: &str, secrets: &[Secret]) -> Option<String> {
    let secret = secrets.iter().find(|secret| secret.variable == name);
    secret.map(|secret| secret.value.clone()).or_else(|| get_environment_variable(name))
}

pub(super) fn format_reference(variable: &str) -> String {
    format!("${{{variable}}}")
}

/// Returns `url` with its variables expanded from `inherited_secrets` or the environment.
pub(super) fn expand_url_variables(
    url: &str,
    inherited_secrets: &[Secret],
) -> Result<String, Failure> {
    let mut variables = VARIABLE_PATTERN.captures_iter(url);
    if let Some(unset) =
        variables.find(|captures| resolve_variable(&captures[1], inherited_secrets).is_none())
    {
        return Err(Failure::usage(format!("The environment variable {} is not set.", &unset[1])));
    }
    let encode_value = |captures: &Captures| {
        let value = resolve_variable(&captures[1], inherited_secrets).unwrap_or_default();
        utf8_percent_encode(&value, RESERVED).to_string()
    };
    Ok(VARIABLE_PATTERN.replace_all(url, encode_value).into_owned())
}
