//! Removes the parts of URLs and labels that differ between records.

use url::Url;

use crate::page::build_url_pattern;

pub fn strip_digits(text: &str) -> String {
    text.replace(|character: char| character.is_ascii_digit(), "")
}

/// Returns the pattern of `url`, with `*` for each id.
pub fn get_url_pattern(url: &str) -> String {
    // A route after "#" may have a query of its own.
    let url =
        url.rsplit_once('?').filter(|(start, _)| start.contains("#/")).map_or(url, |parts| parts.0);
    Url::parse(url).map(|url| build_url_pattern(&url, true)).unwrap_or_default()
}
