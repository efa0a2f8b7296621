//! Finds the requests of an action that failed, and the exceptions that its handlers threw.

use url::Url;

use crate::{
    browser::{NetworkEntry, PageRequest},
    guard::{Guard, is_tracker},
    session::effect::ActionEffect,
};

/// Statuses that an app may expect: the user is not signed in, or the record does not exist.
const EXPECTED_ERROR_STATUSES: [u16; 3] = [401, 403, 404];

type WriteRequest = (String, Url);

/// Returns the first error status or network error of the page itself or of one of `writes`.
pub fn find_rejection(entries: &[NetworkEntry], writes: &[WriteRequest]) -> Option<String> {
    entries.iter().enumerate().find_map(|(index, entry)| {
        let is_retried = entries[index + 1..].iter().any(|retry| {
            (&retry.method, &retry.url) == (&entry.method, &entry.url) && is_success(retry.status)
        });
        describe_rejection(entry, writes).filter(|_| !is_retried)
    })
}

/// Whether the last response to each of `writes` had a status below 400.
pub fn have_writes_succeeded(entries: &[NetworkEntry], writes: &[WriteRequest]) -> bool {
    writes.iter().all(|write| {
        let last = entries.iter().rfind(|entry| matches_write(entry, write));
        last.is_some_and(|entry| is_success(entry.status))
    })
}

/// Returns the first failed `fetch` or `XMLHttpRequest` of the action, or else its first exception.
/// Ignores requests that `guard` blocked, and exceptions after it blocked a resource that the page
/// needed (`has_blocked_resources`).
pub fn find_failure(
    effect: &ActionEffect,
    guard: &Guard,
    has_blocked_resources: bool,
) -> Option<String> {
    // The activity of a new document is that of its load.
    if effect.has_loaded_page() {
        return None;
    }
    let activity = &effect.settle_result.activity;
    let has_success = activity
        .requests
        .iter()
        .any(|request| !request.is_background && is_success(request.status));
    // CORS turns a cross-origin response, which the app may not need, into a network error.
    let is_optional = |request: &PageRequest| {
        has_success
            && request.has_network_error
            && !Url::parse(&request.url).is_ok_and(|url| guard.is_trusted(&url))
    };
    let is_ignored = |request: &&PageRequest| {
        effect.blocked_urls.contains(&request.url)
            || is_optional(request)
            || !Url::parse(&request.url)
                .is_ok_and(|url| guard.check_get_request(&url).is_ok() && !is_tracker(&url))
    };
    let (ignored, requests): (Vec<_>, Vec<_>) =
        activity.requests.iter().filter(|request| !request.is_background).partition(is_ignored);
    let has_navigated = effect.before.url.split('?').next() != effect.after.url.split('?').next();
    let is_thrown_by_app =
        !has_blocked_resources && !ignored.iter().any(|request| request.has_network_error);
    let exception = activity.exceptions.first().filter(|_| is_thrown_by_app);
    find_failed_request(&requests, has_navigated)
        .or_else(|| exception.map(|message| format!("its handler threw {message}")))
}

/// Describes the first of `requests` that failed and was not retried successfully. If another one
/// succeeded, ignores a failure with an expected status or in a new view (`has_navigated`).
fn find_failed_request(requests: &[&PageRequest], has_navigated: bool) -> Option<String> {
    let has_success = requests.iter().any(|request| is_success(request.status));
    requests.iter().find_map(|request| {
        let is_retried = requests.iter().any(|retry| {
            (&retry.method, &retry.url) == (&request.method, &request.url)
                && is_success(retry.status)
        });
        let is_expected =
            request.status.is_some_and(|status| EXPECTED_ERROR_STATUSES.contains(&status));
        if is_retried || has_success && (has_navigated || is_expected) {
            return None;
        }
        let error = request.has_network_error.then_some("a network error");
        describe_outcome(&request.method, &request.url, request.status, error)
    })
}

fn is_success(status: Option<u16>) -> bool {
    status.is_some_and(|status| status < 400)
}

fn matches_write(entry: &NetworkEntry, (method, url): &WriteRequest) -> bool {
    *method == entry.method && url.as_str() == entry.url
}

fn describe_rejection(entry: &NetworkEntry, writes: &[WriteRequest]) -> Option<String> {
    // A failed beacon does not reject the user's action.
    let is_awaited_write = matches!(&*entry.kind, "XHR" | "Fetch" | "Document")
        && writes.iter().any(|write| matches_write(entry, write));
    if !entry.is_top_level && !is_awaited_write {
        return None;
    }
    let error = entry.failure.as_deref().filter(|error| *error != "net::ERR_ABORTED");
    let outcome = describe_outcome(&entry.method, &entry.url, entry.status, error)?;
    let needs_credentials =
        entry.is_top_level && entry.method == "GET" && entry.status == Some(401);
    let suggestion =
        if needs_credentials { ". Check `basic_auth`, `headers` or `storage_state`" } else { "" };
    Some(outcome + suggestion)
}

/// Describes a request with an error `status` or a network `error`; returns `None` for any other.
fn describe_outcome(
    method: &str,
    url: &str,
    status: Option<u16>,
    error: Option<&str>,
) -> Option<String> {
    let path = Url::parse(url).ok()?.path().to_owned();
    match (status, error) {
        (Some(status @ 400..), _) => {
            Some(format!("{method} {path} was answered with status {status}"))
        }
        (None, Some(error)) => Some(format!("{method} {path} failed with {error}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_failure(outcomes: &[(&str, u16)], has_navigated: bool) -> bool {
        let create_request = |(path, status): &(&str, u16)| PageRequest {
            method: "GET".into(),
            url: format!("http://app.test{path}"),
            status: Some(*status),
            ..PageRequest::default()
        };
        let requests: Vec<_> = outcomes.iter().map(create_request).collect();
        find_failed_request(&requests.iter().collect::<Vec<_>>(), has_navigated).is_some()
    }

    #[test]
    fn reports_a_failed_read_unless_it_is_retried_or_optional() {
        assert!(has_failure(&[("/report", 404)], false));
        assert!(has_failure(&[("/orders", 500)], true));
        assert!(has_failure(&[("/user", 200), ("/report", 503)], false));
        assert!(!has_failure(&[("/report", 503), ("/report", 200)], false));
        assert!(!has_failure(&[("/logout", 200), ("/user", 401)], false));
        assert!(!has_failure(&[("/orders", 200), ("/weather", 500)], true));
    }
}
