//! Decides whether an intercepted request is sent, and logs the decision.

use serde_json::json;
use url::Url;

use super::{
    enforcer::{PolicyEnforcer, build_secret_denial},
    page_report::{PageReport, TaskOrigin},
    permissions::ActionPermissions,
    sign_out::{SIGN_OUT_RULE, signs_user_out},
};
use crate::{
    browser::{InterceptDecision, InterceptedRequest, get_header},
    guard::{FENCE_RULE, Initiator, RequestInfo, RequestVerdict, SUPPRESS_RULE},
    page::build_url_pattern,
    trace::Denial,
};

const OVERRIDE_HEADERS: [&str; 3] =
    ["x-http-method-override", "x-http-method", "x-method-override"];

/// An intercepted request, and what caused it.
struct AttributedRequest<'a> {
    request: &'a InterceptedRequest<'a>,
    info: RequestInfo<'a>,
    initiator: Initiator,
    origin: Option<TaskOrigin>,
    /// The page sends it automatically during load.
    is_loading: bool,
    /// The label of the control that was last pressed.
    control_label: String,
}

pub(super) fn evaluate_request(
    enforcer: &PolicyEnforcer,
    request: &InterceptedRequest,
) -> InterceptDecision {
    enforcer.redactor.lock().register_url_tokens(request.url);
    let attributed = attribute_request(enforcer, request);
    let verdict = decide_verdict(enforcer, &attributed);
    register_header_tokens(enforcer, request);
    let (denial, is_suppressed) = match verdict {
        RequestVerdict::Read => return continue_request(enforcer, request.url),
        RequestVerdict::Write => {
            // A spec waits for a write's response, which an unloaded page never receives.
            if !request.is_unloading {
                enforcer
                    .request_log
                    .lock()
                    .writes
                    .push((request.method.into(), request.url.clone()));
            }
            return continue_request(enforcer, request.url);
        }
        RequestVerdict::Suppress(denial) => (denial, true),
        RequestVerdict::Deny(denial) => (denial, false),
    };
    record_blocked_request(enforcer, &attributed, denial, is_suppressed);
    InterceptDecision::Abort
}

fn attribute_request<'a>(
    enforcer: &PolicyEnforcer,
    request: &'a InterceptedRequest<'a>,
) -> AttributedRequest<'a> {
    let &InterceptedRequest { method, url, body, headers, kind, .. } = request;
    let ActionPermissions { initiator, interaction, .. } = enforcer.permissions.lock().clone();
    let origin = enforcer.state.lock().pending_origins.take(url).filter(|_| method != "GET");
    if request.is_top_level {
        enforcer.state.lock().is_page_requested = initiator == Initiator::Step;
    }
    let initiator = get_initiator(enforcer, initiator, origin);
    let is_timed = origin == Some(TaskOrigin::LoadTimer);
    let is_loading = is_loading(enforcer, request, initiator, origin);
    let info = RequestInfo {
        method,
        url,
        body,
        content_type: get_header(headers, "content-type"),
        method_override: OVERRIDE_HEADERS.iter().find_map(|name| get_header(headers, name)),
        is_document: kind == "Document",
        is_timed,
        command_strength: interaction.command_strength,
        follows_sign_in: interaction.signs_in,
    };
    AttributedRequest {
        request,
        info,
        initiator,
        origin,
        is_loading,
        control_label: interaction.label,
    }
}

/// Returns the guard's verdict, or a denial if the request leaves the app, signs out or leaks a
/// secret.
fn decide_verdict(enforcer: &PolicyEnforcer, attributed: &AttributedRequest) -> RequestVerdict {
    let &AttributedRequest { request, ref info, initiator, is_loading, .. } = attributed;
    let &InterceptedRequest { method, url, .. } = request;
    // A write at load time is attributed to the action that opened the page.
    let verdict =
        match is_loading.then(|| enforcer.guard.evaluate_request(info, Initiator::PageLoad)) {
            None | Some(RequestVerdict::Suppress(_)) => {
                enforcer.guard.evaluate_request(info, initiator)
            }
            Some(verdict) => verdict,
        };
    match verdict {
        RequestVerdict::Read | RequestVerdict::Write
            if request.is_top_level
                && let Err(denial) = enforcer.guard.check_leave_rule(url) =>
        {
            RequestVerdict::Deny(denial)
        }
        RequestVerdict::Read | RequestVerdict::Write if signs_user_out(enforcer, request) => {
            let operation = format!("{method} {}", url.path());
            RequestVerdict::Deny(Denial { rule: SIGN_OUT_RULE.into(), operation })
        }
        RequestVerdict::Read | RequestVerdict::Write if leaks_secret(enforcer, request) => {
            enforcer.request_log.lock().suppressed_writes.push((method.into(), url.clone()));
            RequestVerdict::Deny(build_secret_denial(&url.origin().ascii_serialization()))
        }
        verdict => verdict,
    }
}

/// Registers the cookies and the `Authorization` token of `request` for redaction.
fn register_header_tokens(enforcer: &PolicyEnforcer, request: &InterceptedRequest) {
    let headers = request.headers;
    let cookies = get_header(headers, "cookie").unwrap_or_default().split(';');
    cookies
        .filter_map(|cookie| cookie.split_once('='))
        .for_each(|(_, value)| enforcer.register_token(value));
    if let Some(authorization) = get_header(headers, "authorization") {
        enforcer
            .redactor
            .lock()
            .register_token(authorization.rsplit(' ').next().unwrap_or(authorization));
    }
}

/// Lets a request to `url` continue, with the scenario's headers if its origin is trusted.
fn continue_request(enforcer: &PolicyEnforcer, url: &Url) -> InterceptDecision {
    let headers =
        enforcer.scenario.access.headers.iter().filter(|_| enforcer.guard.is_trusted(url));
    InterceptDecision::Continue(
        headers.map(|(name, secret)| (name.clone(), secret.value.clone())).collect(),
    )
}

/// Logs `denial`, and whether it blocks the action or a resource that the page may need.
fn record_blocked_request(
    enforcer: &PolicyEnforcer,
    attributed: &AttributedRequest,
    denial: Denial,
    is_suppressed: bool,
) {
    let &AttributedRequest { request, ref info, initiator, origin, is_loading, .. } = attributed;
    let &InterceptedRequest { method, url, kind, .. } = request;
    let is_awaited = kind != "Ping" && !request.is_unloading;
    let mut is_needed = is_awaited && matches!(kind, "Script" | "XHR" | "Fetch" | "Document");
    let blocks_action = if is_suppressed {
        let is_background = origin.is_some() || info.is_telemetry();
        record_suppressed_write(
            enforcer,
            info,
            &attributed.control_label,
            is_awaited && !is_background,
        );
        // A control's suppressed write is reported to the caller in the action's effect.
        is_needed &= is_loading && !is_background;
        // Only a guardrail suppresses a step's write.
        initiator == Initiator::Step && is_awaited && !is_background && !is_loading
    } else {
        let is_own_write =
            !is_loading && method != "GET" && is_awaited && enforcer.guard.is_trusted(url);
        request.is_top_level || is_own_write
    };
    if is_needed && !blocks_action && denial.rule != FENCE_RULE {
        let reads_pattern =
            get_reads_pattern(enforcer, info).filter(|_| denial.rule == SUPPRESS_RULE);
        let suggestion = reads_pattern
            .map(|pattern| format!(". If it only reads, add `reads: [{}]`", json!(pattern)));
        let rule = denial.rule.clone() + &suggestion.unwrap_or_default();
        enforcer.record_resource_denial(Denial { rule, ..denial.clone() });
    }
    enforcer.request_log.lock().blocked_urls.push((url.clone(), denial.rule.clone()));
    enforcer.record_denial(denial, blocks_action);
}

/// Logs what the page script reports in `payload`.
pub(super) fn record_page_report(enforcer: &PolicyEnforcer, payload: &str) {
    match serde_json::from_str(payload) {
        Ok(PageReport::Request { url, origin }) => {
            enforcer.state.lock().pending_origins.insert(url, origin)
        }
        Ok(PageReport::SuppressedMessage { url, is_background }) if let Ok(url) = url.parse() => {
            record_suppressed_message(enforcer, &url, is_background);
        }
        Ok(PageReport::SecretMessage { url }) if let Ok(url) = Url::parse(&url) => {
            enforcer.record_denial(build_secret_denial(&url.origin().ascii_serialization()), false);
        }
        _ => {}
    }
}

/// Returns the initiator of a request whose task has this `origin`.
fn get_initiator(
    enforcer: &PolicyEnforcer,
    current: Initiator,
    origin: Option<TaskOrigin>,
) -> Initiator {
    match origin {
        _ if enforcer.is_manual => current,
        Some(TaskOrigin::LoadTimer) if enforcer.state.lock().is_page_requested => current,
        Some(TaskOrigin::LoadTimer | TaskOrigin::UnrequestedAction) => Initiator::Autonomous,
        Some(TaskOrigin::Unload) | None => current,
    }
}

/// Returns whether the page sends `request` automatically during load, to fetch data.
fn is_loading(
    enforcer: &PolicyEnforcer,
    request: &InterceptedRequest,
    initiator: Initiator,
    origin: Option<TaskOrigin>,
) -> bool {
    // A page that is being left sends its beacons as the next one loads.
    let is_unrequested_beacon = request.kind == "Ping" && initiator == Initiator::Autonomous;
    let is_retry = enforcer
        .state
        .lock()
        .suppression_history
        .contains(&(request.method.into(), request.url.clone()));
    let may_be_write = (is_unrequested_beacon || is_retry) && !enforcer.scenario.disposable;
    let is_unprompted =
        origin.map_or(request.is_unprompted, |origin| origin == TaskOrigin::LoadTimer);
    is_unprompted && request.kind != "Document" && !enforcer.is_manual && !may_be_write
}

fn leaks_secret(enforcer: &PolicyEnforcer, request: &InterceptedRequest) -> bool {
    if !enforcer.state.lock().secret_typed || enforcer.guard.is_trusted(request.url) {
        return false;
    }
    let unconfined = enforcer.state.lock().unconfined_secrets.clone();
    let redactor = enforcer.redactor.lock();
    let headers = request.headers.as_object().into_iter().flatten();
    let own_headers = headers.filter_map(|(name, value)| match &*name.to_lowercase() {
        "origin" | "cookie" => None,
        "referer" => value.as_str()?.split_once('?').map(|(_, query)| query),
        _ => value.as_str(),
    });
    let path_and_query = &request.url[url::Position::BeforePath..];
    own_headers
        .chain(request.body)
        .chain([path_and_query])
        .any(|text| redactor.contains_secret_except(text, &unconfined))
}

/// Returns the `reads` pattern that would allow `request`, if it is a POST.
fn get_reads_pattern(enforcer: &PolicyEnforcer, request: &RequestInfo) -> Option<String> {
    let path = build_url_pattern(request.url, enforcer.guard.is_app_origin(request.url));
    (request.method == "POST").then(|| format!("POST {path}"))
}

/// Records a suppressed write. `is_awaited` means that the current action awaits its response.
fn record_suppressed_write(
    enforcer: &PolicyEnforcer,
    request: &RequestInfo,
    label: &str,
    is_awaited: bool,
) {
    let mut url = request.url.clone();
    let mut state = enforcer.state.lock();
    state.suppression_history.insert((request.method.into(), url.clone()));
    if let Some(pattern) = get_reads_pattern(enforcer, request).filter(|_| is_awaited) {
        state.suppressed_posts.entry(label.into()).or_insert(pattern);
    }
    drop(state);
    url.set_fragment(request.get_operation_name().as_deref());
    let mut request_log = enforcer.request_log.lock();
    request_log.has_suppressed_awaited_write |= is_awaited;
    // A spec does not repeat the press, and the same path may serve its ordinary pages.
    if request.method != "GET" || !is_awaited {
        request_log.suppressed_writes.push((request.method.into(), url));
    }
}

fn record_suppressed_message(enforcer: &PolicyEnforcer, url: &Url, is_background: bool) {
    let read_only_rule = enforcer.guard.get_read_only_rule();
    let denial = Denial {
        rule: read_only_rule.unwrap_or(SUPPRESS_RULE).into(),
        operation: format!("send a WebSocket message to {}", url.path()),
    };
    let is_step = enforcer.permissions.lock().initiator == Initiator::Step;
    enforcer.request_log.lock().has_suppressed_awaited_write |= !is_background;
    enforcer.record_denial(denial, read_only_rule.is_some() && is_step && !is_background);
}
