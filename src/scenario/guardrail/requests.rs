//! Parses the methods, paths and URLs of request rules.

use url::Url;

use super::{vocabulary::ARTICLES, words::get_text};
use crate::{
    scenario::rule::{RequestPattern, Rule},
    text::{token::Token, token_slice::TokenSlice},
};

const HTTP_METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

pub(super) fn parse_paths(mut words: TokenSlice) -> Option<Vec<String>> {
    words.consume_prefix(ARTICLES);
    words.consume_prefix("anything|page|pages|url|urls|path|endpoint");
    let below = words.consume_prefix("under|below");
    let area = words.consume_suffix("pages|area|section");
    words.consume_suffix("page|url|path|endpoint");
    let [word] = &*words else { return None };
    let path = parse_request_path(get_text(word))?;
    if (below || area) && !path.ends_with('*') {
        let inside = format!("{}/*", path.trim_end_matches('/'));
        return Some(vec![path, inside]);
    }
    Some(vec![path])
}

pub(super) fn build_request_rules(paths: &[String], methods: &[String]) -> Vec<Rule> {
    let methods: Vec<_> =
        if methods.is_empty() { vec![None] } else { methods.iter().map(Some).collect() };
    let rule = |method: Option<&String>, path: &String| {
        Rule::Request(RequestPattern { method: method.cloned(), path: path.clone() })
    };
    methods
        .into_iter()
        .flat_map(|method| paths.iter().map(move |path| rule(method, path)))
        .collect()
}

/// Parses `POST` or `POST/PUT`.
pub(super) fn parse_methods(token: &Token) -> Option<Vec<String>> {
    get_text(token).split('/').map(parse_http_method).collect()
}

pub fn parse_http_method(word: &str) -> Option<String> {
    HTTP_METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(word)).map(str::to_owned)
}

/// Parses `word` as an absolute path or a normalised URL. A bare origin matches the whole site.
pub fn parse_request_path(word: &str) -> Option<String> {
    if word.contains(char::is_whitespace) {
        return None;
    }
    if word.starts_with('/') {
        return Some(word.to_owned());
    }
    let url = Url::parse(word).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
    Some(
        if url.path() == "/"
            && !word.ends_with('/')
            && url.query().is_none()
            && url.fragment().is_none()
        {
            format!("{url}*")
        } else {
            url.into()
        },
    )
}
