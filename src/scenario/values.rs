//! Parses single values.

use std::time::Duration;

use url::Url;

use super::{
    RequestPattern,
    guardrail::{parse_http_method, parse_request_path},
};

const MAX_DURATION: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_VIEWPORT_DIMENSION: u32 = 10_000;

/// An invalid value. Each message says what to write instead, and omits the value, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("Invalid URL: {0}.")]
    InvalidUrl(url::ParseError),
    #[error("Start it with {}://.", .expected.join(":// or "))]
    UnsupportedScheme { expected: &'static [&'static str] },
    #[error("Name each origin in full; `*` is not supported.")]
    WildcardOrigin,
    #[error("Keep only the scheme, host and port, such as https://cdn.example.test.")]
    NotAnOrigin,
    #[error("Write true or false.")]
    InvalidFlag,
    #[error("Write a time with its unit, such as 500ms, 60s or 5m, up to 24h.")]
    InvalidDuration,
    #[error("Write a language tag, such as en or de-DE.")]
    InvalidLocale,
    #[error("Write a path or URL, perhaps after a method: POST /api/search.")]
    InvalidRequestPattern,
    #[error("Write a size such as 1280x720, up to {MAX_VIEWPORT_DIMENSION} pixels a side.")]
    InvalidViewport,
    #[error("Write one finding's id to an item, as the report shows it.")]
    InvalidFindingId,
    #[error("Write the name of a control.")]
    EmptyControlName,
}

/// Parses `text` as the HTTP or HTTPS URL of an app.
pub fn parse_url(text: &str) -> Result<Url, ValueError> {
    parse_url_with_schemes(text, &["http", "https"])
}

pub fn parse_proxy_url(text: &str) -> Result<Url, ValueError> {
    parse_url_with_schemes(text, &["http"])
}

fn parse_url_with_schemes(text: &str, schemes: &'static [&'static str]) -> Result<Url, ValueError> {
    match Url::parse(text) {
        Ok(url) if schemes.contains(&url.scheme()) => Ok(url),
        Err(error) if text.contains("://") => Err(ValueError::InvalidUrl(error)),
        _ => Err(ValueError::UnsupportedScheme { expected: schemes }),
    }
}

pub fn parse_origin_url(text: &str) -> Result<Url, ValueError> {
    if text.contains('*') {
        return Err(ValueError::WildcardOrigin);
    }
    let url = parse_url_with_schemes(text, &["https", "http", "wss", "ws"])?;
    if url.as_str() != format!("{}/", url.origin().ascii_serialization()) {
        return Err(ValueError::NotAnOrigin);
    }
    Ok(url)
}

pub(super) fn parse_flag(text: &str) -> Result<bool, ValueError> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(ValueError::InvalidFlag),
    }
}

pub(super) fn parse_duration(text: &str) -> Result<Duration, ValueError> {
    let duration = humantime::parse_duration(&text.to_lowercase()).ok();
    (duration.filter(|duration| !duration.is_zero() && *duration <= MAX_DURATION))
        .ok_or(ValueError::InvalidDuration)
}

/// Parses a size such as `1280x720`.
pub fn parse_viewport(text: &str) -> Result<(u32, u32), ValueError> {
    let side = |text: &str| {
        text.trim().parse().ok().filter(|side| (1..=MAX_VIEWPORT_DIMENSION).contains(side))
    };
    (text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height))))
        .ok_or(ValueError::InvalidViewport)
}

pub fn parse_locale_tag(text: &str) -> Result<String, ValueError> {
    let locale = text.replace('_', "-");
    let is_subtag = |tag: &str| !tag.is_empty() && tag.chars().all(|c| c.is_ascii_alphanumeric());
    if (2..=3).contains(&locale.find('-').unwrap_or(locale.len()))
        && locale.split('-').all(is_subtag)
    {
        return Ok(locale);
    }
    Err(ValueError::InvalidLocale)
}

pub(super) fn parse_request_pattern(text: &str) -> Result<RequestPattern, ValueError> {
    let pattern = |method, path| Some(RequestPattern { method, path: parse_request_path(path)? });
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [path] => pattern(None, path),
        [method, path] => parse_http_method(method).and_then(|method| pattern(Some(method), path)),
        _ => None,
    }
    .ok_or(ValueError::InvalidRequestPattern)
}
