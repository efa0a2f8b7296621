//! Attributes failed requests to the rule that blocked them, so that they do not count as defects.

use url::Url;

use crate::{
    browser::NetworkEntry,
    guard::{FENCE_RULE, Guard, is_tracker},
    page::build_url_pattern,
    session::policy::{PolicyEnforcer, RequestLog},
    trace::{Denial, Endpoint},
};

pub const EXTENSION_RULE: &str = "An extension in your browser blocks this request";

/// Returns the rule that blocked `entry`, if any. With `is_user_browser`, that may be an extension
/// such as an ad blocker.
pub fn find_blocking_rule(
    entry: &NetworkEntry,
    request_log: &RequestLog,
    enforcer: &PolicyEnforcer,
    is_user_browser: bool,
) -> Option<String> {
    let is_fenced = |url: &Url| {
        enforcer.guard().check_get_request(url).is_err_and(|denial| denial.rule == FENCE_RULE)
    };
    let url = Url::parse(&entry.url).ok()?;
    let blocked = request_log
        .blocked_urls
        .iter()
        .find(|(blocked_url, _)| *blocked_url == url && entry.status.is_none());
    blocked
        .map(|(_, rule)| rule.clone())
        .or_else(|| is_fenced(&url).then(|| FENCE_RULE.into()))
        .or_else(|| is_user_browser.then(|| detect_extension_block(enforcer, entry, &url))?)
}

/// Returns `EXTENSION_RULE` if an extension in the user's browser, such as an ad blocker, blocked
/// `entry`. Such a failure is not a defect of the app.
fn detect_extension_block(
    enforcer: &PolicyEnforcer,
    entry: &NetworkEntry,
    url: &Url,
) -> Option<String> {
    let failure = entry.failure.as_deref();
    // The error of a request that qa blocks ends in `.Inspector`.
    if failure != Some("net::ERR_BLOCKED_BY_CLIENT") {
        return None;
    }
    if may_be_required(entry) {
        let operation = format!("{} {}", entry.method, url.path());
        let denial = Denial { rule: EXTENSION_RULE.into(), operation };
        enforcer.record_resource_denial(denial);
    }
    Some(EXTENSION_RULE.into())
}

/// Returns the URLs that the guard blocked, and those that redirected to one of them.
pub fn list_blocked_urls(
    entries: &[NetworkEntry],
    request_log: &RequestLog,
    guard: &Guard,
) -> Vec<String> {
    let mut urls: Vec<_> =
        request_log.blocked_urls.iter().map(|(url, _)| url.to_string()).collect();
    // The extension blocks a forbidden request before it reaches `request_log`.
    let is_forbidden =
        |url: &str| Url::parse(url).is_ok_and(|url| guard.check_get_request(&url).is_err());
    let blocked =
        entries.iter().filter(|entry| urls.contains(&entry.url) || is_forbidden(&entry.url));
    let blocked_ids: Vec<_> = blocked.map(|entry| &entry.id).collect();
    let hops = entries.iter().filter(|entry| blocked_ids.contains(&&entry.id));
    urls.extend(hops.map(|entry| entry.url.clone()));
    urls
}

/// Returns whether the page may need the resource of `entry` to work.
pub fn may_be_required(entry: &NetworkEntry) -> bool {
    matches!(&*entry.kind, "Script" | "XHR" | "Fetch" | "Document")
        && !Url::parse(&entry.url).is_ok_and(|url| is_tracker(&url))
}

/// Returns the endpoint of a write, with `*` for each id in its URL.
pub fn build_endpoint(guard: &Guard, (method, url): &(String, Url)) -> Endpoint {
    let mut url = url.clone();
    url.set_fragment(None);
    Endpoint {
        method: method.clone(),
        pattern: build_url_pattern(&url, guard.is_app_origin(&url)).into(),
    }
}
