//! Decides deterministically what qa may do. Neither a model nor a page can change the policy.
//!
//! | Module | Decides |
//! | --- | --- |
//! | `origin_allowlist`, `blocking_proxy`, `launch_flags` | which origins are reachable (fence) |
//! | `requests`, `pattern`, `graphql` | which requests are forbidden, and which are writes |
//! | `operation` | what a request does, where its method is ambiguous |
//! | `controls` | which controls are high-risk or forbidden, and what authorises them |
//! | `pages` | which pages are forbidden by name |
//! | `background_traffic` | which traffic is analytics or hot reloading |
//! | `redact`, `printable` | what text may be displayed or stored |
//!
//! Click and type rules are only passed on from here: the page script enforces them.

mod background_traffic;
mod blocking_proxy;
mod controls;
mod glob;
mod graphql;
mod launch_flags;
mod operation;
mod origin;
mod origin_allowlist;
mod pages;
mod pattern;
mod printable;
mod redact;
mod requests;
#[cfg(test)]
mod tests;

use std::{collections::HashSet, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::json;
use url::Url;

pub use background_traffic::{is_hot_reload_protocol, is_hot_reload_url, is_tracker};
pub use blocking_proxy::BlockingProxy;
pub use controls::{
    ControlPolicy, LinkAttributes, PendingPress, classify_risk, expand_synonyms, format_allow_line,
    get_command_strength, is_authorized_by_step, is_sign_in_label, is_sign_out_label,
    is_sign_out_url, split_words,
};
pub use launch_flags::{DISABLED_FEATURES, build_launch_flags};
pub use operation::CommandStrength;
pub use origin_allowlist::FENCE_RULE;
pub use printable::escape_for_terminal;
pub use redact::{Redactor, log::enable_log_redactor};
pub use requests::{Initiator, RequestInfo, RequestVerdict, SUPPRESS_RULE};

use crate::{
    page::Page,
    scenario::{ActionKind, Guardrail, Rule, Scenario},
    trace::Denial,
};
use origin::Origin;
use origin_allowlist::OriginAllowlist;
use pages::PageRules;
use pattern::UrlPattern;

/// Limits the rate to five actions per second.
const MIN_ACTION_INTERVAL: Duration = Duration::from_millis(200);

/// The rules of one scenario and one of its goals.
#[derive(Debug, Clone)]
pub struct Guard(Arc<GuardRules>);

#[derive(Debug)]
struct GuardRules {
    start_url: Url,
    trusted: Vec<Origin>,
    allowlist: OriginAllowlist,
    pages: PageRules,
    guardrails: Vec<Guardrail>,
    /// The text and pattern of each request guardrail.
    forbidden: Vec<(String, UrlPattern)>,
    reads: Vec<UrlPattern>,
    writes: Vec<UrlPattern>,
    controls: ControlPolicy,
    disposable: bool,
    /// The signatures of the POST requests that were classified as reads during a page load.
    load_time_reads: Mutex<HashSet<String>>,
}

impl Guard {
    pub fn new(scenario: &Scenario, goal_rules: &[Guardrail]) -> Guard {
        let guardrails = [&scenario.guardrails, goal_rules].concat();
        let forbidden = guardrails.iter().filter_map(|guardrail| {
            Some((guardrail.text.clone(), UrlPattern::with_subpaths(guardrail.rule.as_request()?)))
        });
        Guard(Arc::new(GuardRules {
            start_url: scenario.url.clone(),
            trusted: scenario.trusted_origins.iter().filter_map(Origin::from_url).collect(),
            allowlist: OriginAllowlist::from_scenario(scenario),
            controls: ControlPolicy::new(scenario, &guardrails),
            pages: PageRules::new(&scenario.url, &guardrails),
            forbidden: forbidden.collect(),
            guardrails,
            reads: scenario.reads.iter().map(UrlPattern::new).collect(),
            writes: scenario.writes.iter().map(UrlPattern::new).collect(),
            disposable: scenario.disposable,
            load_time_reads: Mutex::default(),
        }))
    }

    /// Returns the policy for pressing controls, filling fields and accepting dialogs.
    pub fn controls(&self) -> &ControlPolicy {
        &self.0.controls
    }

    /// Returns what the page script enforces. `rules` is an array of `{kind, words, text}`, and
    /// `socketVocabulary` classifies WebSocket messages, or is null if all of them may be sent, as
    /// when the user operates the browser (`is_manual`).
    pub fn get_page_policy(&self, is_manual: bool) -> serde_json::Value {
        let rules = self.0.guardrails.iter().flat_map(|Guardrail { text, rule }| {
            let (kind, labels) = match rule {
                Rule::Click(name) => ("click", expand_synonyms(name)),
                Rule::Type(name) => ("type", expand_synonyms(name)),
                // A keyboard shortcut presses no control, so it bypasses `check_press`.
                Rule::Action(ActionKind::Delete) => ("shortcut", expand_synonyms("delete")),
                Rule::Action(ActionKind::Pay) => ("shortcut", vec!["pay".into(), "buy".into()]),
                Rule::Action(ActionKind::Send) => ("shortcut", vec!["send".into()]),
                Rule::Request(_) | Rule::Leave | Rule::Page(_) | Rule::Write => ("", Vec::new()),
            };
            labels
                .into_iter()
                .map(move |words| json!({ "kind": kind, "words": words, "text": text }))
        });
        let suppresses_writes =
            !is_manual && (!self.0.disposable || self.get_read_only_rule().is_some());
        let trusted_origins =
            Origin::from_url(&self.0.start_url).into_iter().chain(self.0.trusted.iter().cloned());
        json!({
            "rules": Vec::from_iter(rules),
            "trustedOrigins": Vec::from_iter(trusted_origins.map(|origin| origin.to_string())),
            "socketVocabulary": suppresses_writes.then(operation::get_socket_vocabulary),
        })
    }

    /// Returns the text of the guardrail that forbids every write, if there is one.
    pub fn get_read_only_rule(&self) -> Option<&str> {
        let guardrail = self.0.guardrails.iter().find(|guardrail| guardrail.rule == Rule::Write);
        guardrail.map(|guardrail| guardrail.text.as_str())
    }

    /// Returns the extension's tab policy: `origins` (null for any) and `forbidden` requests.
    pub fn get_tab_policy(&self) -> serde_json::Value {
        let forbidden = self.0.forbidden.iter().filter_map(|(_, pattern)| {
            Some(json!({ "method": pattern.method, "filter": pattern.to_url_filter()? }))
        });
        json!({ "origins": self.0.allowlist.list_origins(), "forbidden": Vec::from_iter(forbidden) })
    }

    /// Records the forbidden pages that `page` links to. Returns a denial if `page` is forbidden.
    pub fn inspect_page(&self, page: &Page) -> Result<(), Denial> {
        self.0.pages.inspect_page(page)
    }

    /// Whether a guardrail forbids some path or method.
    pub fn has_request_rules(&self) -> bool {
        !self.0.forbidden.is_empty()
    }

    /// Returns the URL patterns of the WebSockets that a guardrail forbids.
    pub fn get_forbidden_sockets(&self) -> Vec<String> {
        self.0.forbidden.iter().flat_map(|(_, pattern)| pattern.to_socket_patterns()).collect()
    }

    /// Returns whether `url` is on the app's origin.
    pub fn is_app_origin(&self, url: &Url) -> bool {
        Origin::from_url(url)
            .is_some_and(|origin| Some(origin) == Origin::from_url(&self.0.start_url))
    }

    /// Returns whether secrets and extra headers may be sent to `url`.
    pub fn is_trusted(&self, url: &Url) -> bool {
        let is_trusted =
            |origin| self.0.trusted.iter().any(|trusted| trusted.matches_origin(&origin));
        self.is_app_origin(url) || Origin::from_url(url).is_some_and(is_trusted)
    }

    /// Returns the minimum interval between actions, or `None` for a local or disposable app.
    pub fn get_action_interval(&self) -> Option<Duration> {
        let is_local =
            Origin::from_url(&self.0.start_url).is_some_and(|origin| origin.is_loopback());
        (!is_local && !self.0.disposable).then_some(MIN_ACTION_INTERVAL)
    }
}
