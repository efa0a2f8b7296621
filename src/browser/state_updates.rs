//! Updates a context's state from CDP events. A missing or unknown field is never an error.

use std::time::Instant;

use serde_json::Value;

use super::{
    script::WORLD,
    state::{
        ContextState, Document, InFlightRequest, LoadState, MAX_BUFFERED_EVENTS, NetworkEntry,
        get_endpoint,
    },
    transport::CdpEvent,
};
use crate::trace::{PageError, PageErrorKind};

pub fn get_str(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() < MAX_BUFFERED_EVENTS {
        list.push(item);
    }
}

pub fn apply_event(state: &mut ContextState, event: &CdpEvent) {
    let CdpEvent { session, method, params } = *event;
    match method.split_once('.') {
        Some(("Network", name)) => record_network_event(state, name, params),
        Some(("Page", name)) => record_page_event(state, session, name, params),
        Some(("Runtime", name)) => record_runtime_event(state, session, name, params),
        _ => record_target_event(state, event),
    }
}

fn record_network_event(state: &mut ContextState, name: &str, params: &Value) {
    let id = get_str(&params["requestId"]);
    let status = |response: &Value| response["status"].as_u64().map(|status| status as u16);
    let existing = state.events.network_entries.iter_mut().rfind(|entry| entry.id == id);
    match (name, existing) {
        ("requestWillBeSent", existing) => {
            if let Some(redirected) = existing {
                redirected.status = status(&params["redirectResponse"]);
            }
            record_request(state, id, params);
        }
        ("responseReceived", existing) => {
            if let Some(entry) = existing {
                entry.status = status(&params["response"]);
            }
            state
                .in_flight_requests
                .entry(id.into())
                .and_modify(|request| request.responded_at = Some(Instant::now()));
        }
        ("loadingFinished" | "loadingFailed", existing) => {
            // The browser's error page finishes loading under the id of the failed navigation.
            if let Some(entry) = existing.filter(|entry| entry.status.is_none())
                && let Some(error) = params["errorText"].as_str()
            {
                entry.failure = Some(error.into());
            }
            state.in_flight_requests.remove(id);
        }
        ("responseReceivedExtraInfo", Some(entry)) if entry.is_top_level => {
            // Once the navigation has committed, its entry has a status.
            state.is_commit_pending = entry.status.is_none() && state.has_acted;
        }
        ("webSocketCreated", _) => {
            push_bounded(&mut state.events.socket_urls, get_str(&params["url"]).into())
        }
        ("webSocketFrameSent", _) => {
            state.events.socket_message_count += 1;
            // Heartbeats that get no reply do not prolong the wait.
            state.socket_sent_at.get_or_insert_with(Instant::now);
        }
        ("webSocketFrameReceived", _) => state.socket_sent_at = None,
        _ => {}
    }
}

fn record_request(state: &mut ContextState, id: &str, params: &Value) {
    let (method, url) = (get_str(&params["request"]["method"]), get_str(&params["request"]["url"]));
    let kind = get_str(&params["type"]);
    if !url.starts_with("http") {
        return;
    }
    // A worker's script has no loader, and finishes in the worker's session before it is attached.
    let is_worker_script = kind == "Script" && params["loaderId"] == "";
    if matches!(kind, "XHR" | "Fetch" | "Script" | "Stylesheet")
        && !is_worker_script
        && !state.long_polls.contains(get_endpoint(url))
    {
        let request = InFlightRequest {
            started_at: Instant::now(),
            responded_at: None,
            method: method.into(),
            url: url.into(),
        };
        state.in_flight_requests.insert(id.into(), request);
        state.activity_count += 1;
    }
    let is_top_level = kind == "Document" && state.is_top_frame(get_str(&params["frameId"]));
    let is_lazy = params["initiator"]["type"] == "script" && !is_worker_script;
    let (id, method, url, kind) = (id.into(), method.into(), url.into(), kind.into());
    push_bounded(
        &mut state.events.network_entries,
        NetworkEntry { id, method, url, kind, is_top_level, is_lazy, status: None, failure: None },
    );
}

fn record_page_event(state: &mut ContextState, session: &str, name: &str, params: &Value) {
    let (frame, now) = (get_str(&params["frameId"]), Instant::now());
    match name {
        "frameRequestedNavigation" if params["disposition"] == "currentTab" => {
            state.get_or_insert_frame(frame).load = LoadState::Requested(now);
        }
        "frameStartedLoading" | "frameStartedNavigating" => {
            state.get_or_insert_frame(frame).load = LoadState::Fetching(now)
        }
        "lifecycleEvent" if params["name"] == "DOMContentLoaded" => {
            let load = &mut state.get_or_insert_frame(frame).load;
            if matches!(load, LoadState::Fetching(_)) {
                *load = LoadState::Parsed(now);
            }
        }
        "frameStoppedLoading" => {
            state.get_or_insert_frame(frame).load = LoadState::Done;
            state.is_commit_pending &= !state.is_top_frame(frame);
        }
        "navigatedWithinDocument" => {
            state.record_url(frame, get_str(&params["url"]), false);
            let load = &mut state.get_or_insert_frame(frame).load;
            if matches!(load, LoadState::Requested(_)) {
                *load = LoadState::Done;
            }
        }
        "frameNavigated" if params["frame"]["parentId"].is_null() => {
            if std::mem::take(&mut state.has_acted) {
                state.loaded_sessions.clear();
            }
            state.loaded_sessions.insert(session.into());
            state.is_commit_pending = false;
            state.record_url(
                get_str(&params["frame"]["id"]),
                get_str(&params["frame"]["url"]),
                true,
            );
            state.in_flight_requests.clear();
            state.events.network_entries.retain(|entry| !entry.is_pending_image());
        }
        "frameDetached" if params["reason"] != "swap" => {
            let removed_document = state.frames.remove(frame).and_then(|removed| removed.document);
            state.remove_document(removed_document);
        }
        "windowOpen" => state.tab_requested_at = Some(now),
        "fileChooserOpened" => {
            state.file_chooser = params["backendNodeId"].as_i64().map(|node| (session.into(), node))
        }
        _ => return,
    }
    state.activity_count += 1;
}

fn record_runtime_event(state: &mut ContextState, session: &str, name: &str, params: &Value) {
    let mut record_message = |level: &str, kind: Option<PageErrorKind>, message: &str| {
        push_bounded(&mut state.events.console, (level.into(), message.into()));
        if let Some(kind) = kind {
            push_bounded(
                &mut state.events.page_errors,
                PageError { kind, message: message.into(), not_tested: None },
            );
        }
    };
    let format_value = |value: &Value| match (&value["description"], &value["value"]) {
        (Value::String(text), _) | (_, Value::String(text)) => text.clone(),
        (_, other) => other.to_string(),
    };
    match name {
        "executionContextCreated" if params["context"]["name"] == WORLD => {
            let context = &params["context"];
            let world = get_str(&context["uniqueId"]).into();
            let number = Document::allocate_number();
            let previous_document = state
                .get_or_insert_frame(get_str(&context["auxData"]["frameId"]))
                .document
                .replace(number);
            state.remove_document(previous_document);
            state
                .documents
                .insert(number, Document { session: session.into(), world, owner: None });
        }
        "consoleAPICalled" => {
            let level = get_str(&params["type"]);
            let parts: Vec<_> =
                params["args"].as_array().into_iter().flatten().map(format_value).collect();
            record_message(
                level,
                (level == "error").then_some(PageErrorKind::Console),
                &parts.join(" "),
            );
        }
        "exceptionThrown" => {
            let details = &params["exceptionDetails"];
            record_message(
                "error",
                Some(PageErrorKind::Exception),
                &details.get("exception").map_or(get_str(&details["text"]).into(), format_value),
            );
        }
        "bindingCalled" => {
            if let Ok(denial) = serde_json::from_str(get_str(&params["payload"])) {
                push_bounded(&mut state.events.denials, denial);
            }
        }
        _ => {}
    }
}

fn record_target_event(state: &mut ContextState, CdpEvent { session, method, params }: &CdpEvent) {
    let find_tab_index = |state: &ContextState, session: &str| {
        state.tabs.iter().position(|tab| tab.session == session)
    };
    match *method {
        "Target.detachedFromTarget" => {
            if let Some(index) = find_tab_index(state, get_str(&params["sessionId"])) {
                state.tabs[index].closed = true;
                state.frames.remove(&state.tabs[index].target);
            }
        }
        "Inspector.targetCrashed" | "Target.tabTaken" => {
            if let Some(index) = find_tab_index(state, session) {
                let reason = params["reason"].as_str().unwrap_or("the tab has crashed");
                state.tabs[index].failure_reason = Some(reason.into());
            }
        }
        "Target.expectTabs" => {
            state.pending_tab_count += params["change"].as_i64().unwrap_or_default();
            state.activity_count += 1;
        }
        "Browser.downloadWillBegin" if state.frames.contains_key(get_str(&params["frameId"])) => {
            state.active_downloads.insert(get_str(&params["guid"]).into());
            push_bounded(&mut state.events.downloads, get_str(&params["suggestedFilename"]).into());
        }
        "Browser.downloadProgress" if params["state"] != "inProgress" => {
            state.active_downloads.remove(get_str(&params["guid"]));
        }
        _ => {}
    }
}
