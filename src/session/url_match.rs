//! Matches URLs against the patterns of assertions and endpoints.

use regex::Regex;

/// Percent-decodes `url`, with `+` as a space.
pub fn decode_url(url: &str) -> String {
    percent_encoding::percent_decode_str(&url.replace('+', " ")).decode_utf8_lossy().into_owned()
}

/// Returns whether `url` matches `pattern`, in which `*` stands for one path segment.
pub fn matches_url_pattern(url: &str, pattern: &str) -> bool {
    let to_regex = |part: &str| regex::escape(&decode_url(part)).replace(r"\*", "[^/?&#]+");
    let (path, fragment) =
        pattern.split_once('#').map_or((pattern, None), |(path, fragment)| (path, Some(fragment)));
    let start = if path.starts_with('/') { "[^/]+//[^/]+" } else { "" };
    let query = if path.contains('?') { "" } else { r"(\?[^#]*)?" };
    let fragment = fragment.map_or("(#.*)?".into(), |fragment| format!("#{}", to_regex(fragment)));
    Regex::new(&format!("^{start}{}{query}{fragment}$", to_regex(path)))
        .is_ok_and(|pattern| pattern.is_match(&decode_url(url)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::build_url_pattern;

    #[test]
    fn url_pattern_matches_any_id() {
        let url = "http://app.test/users/17/edit?token=x#/tab/3".parse().unwrap();
        let pattern = build_url_pattern(&url, true);
        assert_eq!(pattern, "/users/*/edit#/tab/*");
        assert!(matches_url_pattern("http://other.test/users/4/edit#/tab/9", &pattern));
        assert!(!matches_url_pattern("http://app.test/users/4/edit/more#/tab/9", &pattern));
    }
}
