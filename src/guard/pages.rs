//! Enforces `Do not open Billing`, identifying a page by its link label, URL and heading.

use std::collections::HashSet;

use parking_lot::Mutex;
use url::Url;

use super::{
    controls::{expand_synonyms, split_words},
    origin::format_denied_url,
    pattern::percent_decode,
};
use crate::{
    page::Page,
    scenario::{Guardrail, Rule},
    trace::Denial,
};

/// Words around a page's name in the label of a link to it.
const LABEL_PREFIXES: [&str; 11] =
    ["go", "to", "open", "view", "manage", "continue", "proceed", "my", "your", "the", "show"];
const PAGE_PARAMETERS: [&str; 6] = ["page", "tab", "view", "section", "route", "screen"];
const MAX_LABEL_WORDS: usize = 6;
const MAX_LEARNED_URLS: usize = 1000;

/// Returns the words of `text` in the singular, without counts and leading `LABEL_PREFIXES`.
fn normalize_words(text: &str) -> Vec<String> {
    let mut words = split_words(text);
    let is_count = |word: &String| word.parse::<u32>().is_ok();
    let prefix_count =
        words.iter().take_while(|word| LABEL_PREFIXES.contains(&word.as_str())).count();
    if !words[prefix_count..].iter().all(is_count) {
        words.drain(..prefix_count);
    }
    words.iter().map(|word| word.trim_end_matches('s').to_owned()).collect()
}

/// Checks whether `predicate` holds for the words of `text` and those of `name` or a synonym.
fn matches_name(text: &str, name: &str, predicate: fn(&[String], &[String]) -> bool) -> bool {
    let words = normalize_words(text);
    words.len() <= MAX_LABEL_WORDS.max(split_words(name).len())
        && expand_synonyms(name).iter().map(|variant| normalize_words(variant)).any(|variant| {
            !variant.is_empty()
                && (words.concat() == variant.concat() || predicate(&words, &variant))
        })
}

/// Checks whether a control with this `label` leads to the page `name`: "Billing & plans".
/// "Add to cart" does not lead to the cart.
pub(super) fn is_page_label(label: &str, name: &str) -> bool {
    matches_name(label, name, |words, name| {
        words.starts_with(name) || words.ends_with(name) && words.iter().any(|word| word == "and")
    })
}

fn is_page_title(title: &str, name: &str) -> bool {
    matches_name(title, name, |_, _| false)
}

fn strip_fragment(url: &Url) -> &str {
    let is_route = url.fragment().is_some_and(|fragment| fragment.contains('/'));
    if is_route { url.as_str() } else { &url[..url::Position::AfterQuery] }.trim_end_matches('/')
}

/// The page guardrails, and the URLs that have been found to violate them.
#[derive(Debug)]
pub(super) struct PageRules {
    start_url: Url,
    /// The text and the page name of each page guardrail.
    rules: Vec<(String, String)>,
    /// Pairs of a guardrail's text and a URL that was identified as its forbidden page.
    learned_urls: Mutex<HashSet<(String, String)>>,
}

impl PageRules {
    pub fn new(start_url: &Url, guardrails: &[Guardrail]) -> Self {
        let rules = guardrails.iter().filter_map(|guardrail| match &guardrail.rule {
            Rule::Page(name) => Some((guardrail.text.clone(), name.clone())),
            _ => None,
        });
        PageRules {
            start_url: start_url.clone(),
            rules: rules.collect(),
            learned_urls: Mutex::default(),
        }
    }

    /// Returns the denial of the first page guardrail that forbids showing `url`.
    pub fn check_url(&self, url: &Url) -> Result<(), Denial> {
        let violated = self.rules.iter().find(|(text, name)| {
            let learned_urls = self.learned_urls.lock();
            let is_learned = learned_urls.iter().any(|(rule, page)| {
                rule == text
                    && strip_fragment(url)
                        .strip_prefix(page)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
            });
            is_learned || self.get_url_names(url).iter().any(|part| is_page_label(part, name))
        });
        violated.map_or(Ok(()), |(text, _)| {
            Err(Denial {
                rule: text.clone(),
                operation: format!("visit {}", format_denied_url(url, &self.start_url)),
            })
        })
    }

    /// Returns the parts of `url` that can name a page, without those that the start URL shares.
    fn get_url_names(&self, url: &Url) -> Vec<String> {
        let mut home_segments = self.start_url.path().split('/');
        let segments =
            url.path().split('/').skip_while(|segment| home_segments.next() == Some(segment));
        let route = url.fragment().filter(|route| route.contains('/')).unwrap_or_default();
        let parameters = url.query_pairs().filter(|(key, _)| PAGE_PARAMETERS.contains(&&**key));
        segments
            .chain(route.split('/'))
            .map(percent_decode)
            .chain(parameters.map(|(_, value)| value.into_owned()))
            .collect()
    }

    /// Records the targets of the links to forbidden pages on `page`. Returns a denial if the main
    /// heading shows that `page` is itself forbidden.
    pub fn inspect_page(&self, page: &Page) -> Result<(), Denial> {
        for (text, name) in &self.rules {
            let Ok(page_url) = Url::parse(&page.url) else { break };
            let is_forbidden = page
                .visible_elements()
                .any(|element| element.tag == "h1" && is_page_title(element.text(), name));
            let links = page
                .elements()
                .filter(|link| !link.href.is_empty() && is_page_title(link.label(), name));
            let urls = links.filter_map(|link| Url::parse(&link.href).ok());
            // A link that a script handles points at the current page or at one of its parents.
            let urls =
                urls.filter(|url| !strip_fragment(&page_url).starts_with(strip_fragment(url)));
            for url in urls.chain(is_forbidden.then(|| page_url.clone())) {
                let mut learned_urls = self.learned_urls.lock();
                let contains_home =
                    strip_fragment(&self.start_url).starts_with(strip_fragment(&url));
                if url.has_host() && !contains_home && learned_urls.len() < MAX_LEARNED_URLS {
                    learned_urls.insert((text.clone(), strip_fragment(&url).to_owned()));
                }
            }
            self.check_url(&page_url)?;
        }
        Ok(())
    }
}
