//! Matches URLs against patterns such as `/admin/*`.
//!
//! Servers differ in how they parse a path, so a URL has several variants: as sent, and after each
//! of up to three rounds of percent-decoding. Every variant ignores case, doubled and trailing
//! slashes, dot segments and `;parameters`. A restricting pattern applies if any variant matches,
//! and a permitting one only if all do.
//!
//! `*` is a wildcard, and `/admin/*` matches `/admin`. In a guardrail, `/admin` also matches
//! `/admin/users` and `/admin.json`. A pattern that starts with `/` applies on every origin. A
//! query in a pattern lists required parameters, in any order.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use url::{Url, form_urlencoded};

use super::{glob::matches_glob, origin::Origin};
use crate::scenario::RequestPattern;

const DECODING_ROUNDS: usize = 3;

#[derive(Debug, Clone)]
pub(super) struct UrlPattern {
    pub method: Option<String>,
    origin: Option<String>,
    path: String,
    query: Vec<(String, String)>,
    /// The URL fragment, parsed as a path.
    route: Option<String>,
    /// The path in its written case, since WebSocket patterns are case-sensitive.
    raw_path: String,
    covers_subpaths: bool,
}

impl UrlPattern {
    pub fn new(pattern: &RequestPattern) -> UrlPattern {
        let (url, fragment) = split_at_delimiter(pattern.path.trim(), '#');
        let (url, query) = split_at_delimiter(url, '?');
        let (origin, path) = match url.split_once("://") {
            Some((scheme, rest)) if !scheme.contains('/') => {
                let (authority, path) = split_at_delimiter(rest, '/');
                let raw_origin = format!("{scheme}://{authority}").to_lowercase();
                let parsed = Url::parse(&raw_origin).ok().as_ref().and_then(Origin::from_url);
                let whole_host = if authority.ends_with('*') { "*" } else { "" };
                (
                    Some(parsed.map_or(raw_origin, |origin| origin.to_string())),
                    path.unwrap_or(whole_host),
                )
            }
            _ => (None, url),
        };
        UrlPattern {
            method: pattern.method.as_deref().map(str::to_ascii_uppercase),
            origin,
            path: normalize_path(&percent_decode(path)),
            query: parse_parameters(query.unwrap_or_default()),
            route: fragment.map(parse_route),
            raw_path: path.trim_end_matches('/').to_owned(),
            covers_subpaths: false,
        }
    }

    /// Creates a pattern that also matches subpaths. `/` still matches only the root page.
    pub fn with_subpaths(pattern: &RequestPattern) -> UrlPattern {
        UrlPattern { covers_subpaths: true, ..UrlPattern::new(pattern) }
    }

    fn matches_path_or_subpath(&self, pattern: &str, path: &str) -> bool {
        let matches_subpath = |separator| matches_glob(&format!("{pattern}{separator}*"), path);
        matches_path(pattern, path)
            || self.covers_subpaths
                && !pattern.is_empty()
                && ['/', '.'].into_iter().any(matches_subpath)
    }

    /// Returns whether `method` and `url` match under any server's interpretation of the path.
    pub fn matches_any_variant(&self, method: &str, url: &Url) -> bool {
        if !self.matches_except_path(method, url) {
            return false;
        }
        let query = url.query().map(|query| percent_decode(query).to_lowercase());
        let matches_with_query = |path: &str| {
            query.as_ref().is_some_and(|query| matches_glob(&self.path, &format!("{path}?{query}")))
        };
        // An app that routes by fragment shows its /admin at /#/admin.
        let routed =
            url.fragment().filter(|fragment| fragment.trim_start_matches('!').starts_with('/'));
        let mut paths = get_path_variants(url.path()).into_iter().chain(routed.map(parse_route));
        paths.any(|path| {
            self.matches_path_or_subpath(&self.path, &path) || matches_with_query(&path)
        })
    }

    /// Returns whether `method` and `url` match under every server's interpretation of the path.
    pub fn matches_all_variants(&self, method: &str, url: &Url) -> bool {
        // A path with a space or an accent matches its pattern only after decoding.
        let sent = percent_decode(&url.path().to_ascii_lowercase().replace("%2f", "%252f"));
        self.matches_except_path(method, url)
            && get_path_variants(&sent).iter().all(|path| matches_path(&self.path, path))
    }

    /// Returns the matching WebSocket URLs in URL Pattern syntax. A handshake is a GET.
    pub fn to_socket_patterns(&self) -> Vec<String> {
        let is_get = self.method.as_deref().is_none_or(|method| method == "GET");
        if !is_get || self.route.is_some() || !self.query.is_empty() {
            return Vec::new();
        }
        let origin = self.origin.as_deref().map(|origin| origin.replacen("http", "ws", 1));
        let origin = origin.as_deref().unwrap_or("ws{s}?://*:*");
        let escape = |character: char| {
            if ":+?(){}".contains(character) { format!("\\{character}") } else { character.into() }
        };
        let paths = [&self.path, &self.raw_path].into_iter().flat_map(|path| {
            let path: String = path.chars().map(escape).collect();
            let stem = path.strip_suffix("/*").unwrap_or(&path);
            let subpaths = if stem.is_empty() { path.clone() } else { format!("{stem}/*") };
            [stem.to_owned(), format!("{stem}/"), subpaths]
        });
        let paths: indexmap::IndexSet<_> = paths.filter(|path| !path.is_empty()).collect();
        paths.iter().map(|path| format!("{origin}{path}")).collect()
    }

    /// Returns a Chrome `declarativeNetRequest` filter for a superset of the matching URLs.
    pub fn to_url_filter(&self) -> Option<String> {
        const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'|').add(b'^');
        let origin = self.origin.as_deref().map_or(String::new(), |origin| format!("|{origin}"));
        let path = self.path.strip_suffix("/*").unwrap_or(&self.path);
        let filter = format!("{origin}{}^", utf8_percent_encode(path, ESCAPED));
        (self.route.is_none() && self.query.is_empty() && filter.is_ascii()).then_some(filter)
    }

    fn matches_except_path(&self, method: &str, url: &Url) -> bool {
        let has_origin = |expected: &String| {
            Origin::from_url(url).is_some_and(|origin| matches_glob(expected, &origin.to_string()))
        };
        let has_route = |expected: &String| {
            url.fragment().is_some_and(|fragment| {
                self.matches_path_or_subpath(expected, &parse_route(fragment))
            })
        };
        let has_parameter = |(name, value): &(String, String)| {
            let sent = parse_parameters(url.query().unwrap_or_default());
            sent.iter().any(|sent| {
                matches_glob(name, &sent.0) && (value.is_empty() || matches_glob(value, &sent.1))
            })
        };
        self.method.as_ref().is_none_or(|expected| expected == method)
            && self.origin.as_ref().is_none_or(has_origin)
            && self.route.as_ref().is_none_or(has_route)
            && self.query.iter().all(has_parameter)
    }
}

fn split_at_delimiter(text: &str, delimiter: char) -> (&str, Option<&str>) {
    text.split_once(delimiter).map_or((text, None), |(before, after)| (before, Some(after)))
}

pub(super) fn percent_decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn parse_parameters(query: &str) -> Vec<(String, String)> {
    let pairs = form_urlencoded::parse(query.as_bytes());
    pairs.map(|(name, value)| (name.to_lowercase(), value.to_lowercase())).collect()
}

fn parse_route(fragment: &str) -> String {
    normalize_path(&percent_decode(split_at_delimiter(fragment.trim_start_matches('!'), '?').0))
}

fn get_path_variants(path: &str) -> Vec<String> {
    let decoded = |path: &String| Some(percent_decode(path)).filter(|decoded| decoded != path);
    let rounds = std::iter::successors(Some(path.to_owned()), decoded);
    rounds.take(DECODING_ROUNDS + 1).map(|path| normalize_path(&path)).collect()
}

/// Normalises `path`. The result has no trailing slash, so the root is the empty string.
fn normalize_path(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']) {
        match split_at_delimiter(segment, ';').0 {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    segments.iter().flat_map(|name| ["/", name]).collect::<String>().to_lowercase()
}

fn matches_path(pattern: &str, path: &str) -> bool {
    matches_glob(pattern, path) || matches_glob(pattern, &format!("{path}/"))
}
