//! Routes CDP events to their context, and responds to those that need a decision.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use chromiumoxide::cdp::browser_protocol::{
    fetch::{self, AuthChallengeResponseResponse},
    network::ErrorReason,
    page::{HandleJavaScriptDialogParams, NavigateParams},
    target::DetachFromTargetParams,
};
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use serde_json::Value;
use url::Url;

use super::{
    EventRoutes,
    state::{InterceptDecision, InterceptedRequest, SharedContext, get_header},
    state_updates::{apply_event, get_str, push_bounded},
    transport::{CdpConnection, CdpEvent, CdpEventListener},
};
use crate::trace::Dialog;

pub fn create_listener(routes: EventRoutes) -> CdpEventListener {
    Box::new(move |connection, event| {
        let route = |id: &str| routes.lock().get(id).cloned();
        let child = get_str(&event.params["sessionId"]);
        let owners = match event.method {
            "Target.attachedToTarget" => {
                let target = &event.params["targetInfo"];
                let owner =
                    route(get_str(&target["browserContextId"])).or_else(|| route(event.session));
                let Some(owner) = owner else {
                    return detach_target(connection, event.session, child);
                };
                routes.lock().insert(child.to_owned(), owner.clone());
                owner.initialize_target(child, target);
                vec![owner]
            }
            "Target.detachedFromTarget" => {
                connection.fail_pending_commands(child);
                routes.lock().remove(child).into_iter().collect()
            }
            "Target.expectTabs" => {
                route(get_str(&event.params["browserContextId"])).into_iter().collect()
            }
            // These events have no context id, so each context filters them by frame.
            "Browser.downloadWillBegin" | "Browser.downloadProgress" => {
                let routes = routes.lock();
                routes
                    .iter()
                    .filter(|(id, owner)| **id == owner.id)
                    .map(|(_, owner)| owner.clone())
                    .collect()
            }
            _ => route(event.session).into_iter().collect(),
        };
        for owner in owners {
            owner.handle_event(&event);
            owner.changed.send_replace(());
        }
    })
}

/// Resumes and detaches from a target that qa does not own.
fn detach_target(connection: &CdpConnection, parent: &str, session: &str) {
    connection.send_without_reply(session, RunIfWaitingForDebuggerParams {});
    connection.send_without_reply(
        parent,
        DetachFromTargetParams { session_id: Some(session.to_owned().into()) },
    );
}

impl SharedContext {
    fn handle_event(self: &Arc<Self>, event: &CdpEvent) {
        let CdpEvent { session, method, params } = *event;
        match method {
            "Fetch.requestPaused" => return self.intercept_request(session, params),
            "Fetch.authRequired" => return self.answer_auth_challenge(session, params),
            "Page.javascriptDialogOpening" if !self.options.is_interactive => {
                return self.handle_dialog(session, params);
            }
            "Runtime.bindingCalled" => self.policy.record_page_report(get_str(&params["payload"])),
            "Network.webSocketCreated" => {
                if let Ok(url) = get_str(&params["url"]).parse() {
                    self.policy.record_socket(get_str(&params["requestId"]), &url);
                }
            }
            "Network.webSocketWillSendHandshakeRequest" => {
                if let Some(name) =
                    get_header(&params["request"]["headers"], "sec-websocket-protocol")
                {
                    self.policy.record_socket_protocol(get_str(&params["requestId"]), name);
                }
            }
            "Network.responseReceivedExtraInfo" => {
                let lines =
                    get_header(&params["headers"], "set-cookie").unwrap_or_default().lines();
                let pairs = lines.filter_map(|line| line.split(';').next()?.split_once('='));
                pairs.for_each(|(_, value)| self.policy.record_cookie(value));
            }
            "Page.frameNavigated" => {
                let frame = &params["frame"];
                let url = [get_str(&frame["url"]), get_str(&frame["urlFragment"])].concat();
                self.enforce_page_policy(session, &frame["id"], &url);
            }
            "Page.navigatedWithinDocument" => {
                self.enforce_page_policy(session, &params["frameId"], get_str(&params["url"]));
            }
            "Inspector.targetCrashed" | "Target.tabTaken" => {
                self.connection.fail_pending_commands(session)
            }
            _ => {}
        }
        apply_event(&mut self.state.lock(), event);
    }

    fn intercept_request(&self, session: &str, params: &Value) {
        let request = &params["request"];
        let id = fetch::RequestId::new(get_str(&params["requestId"]));
        let kind = get_str(&params["resourceType"]);
        let is_document = kind == "Document";
        let state = self.state.lock();
        let is_top_level = is_document && state.is_top_frame(get_str(&params["frameId"]));
        let is_unloading =
            state.is_unloading(session, kind, get_header(&request["headers"], "referer"));
        let is_unprompted = state.is_unprompted(session) && !is_unloading;
        if state.is_restoring_storage {
            let empty_page = fetch::FulfillRequestParams {
                response_headers: Some(vec![fetch::HeaderEntry::new("Content-Type", "text/html")]),
                body: Some(String::new().into()),
                ..fetch::FulfillRequestParams::new(id, 200)
            };
            return self.connection.send_without_reply(session, empty_page);
        }
        drop(state);
        let (method, headers, body) =
            (get_str(&request["method"]), &request["headers"], decode_request_body(request));
        let decision =
            Url::parse(get_str(&request["url"])).map_or(InterceptDecision::Abort, |url| {
                let body = body.as_deref();
                self.policy.evaluate_request(&InterceptedRequest {
                    method,
                    url: &url,
                    headers,
                    body,
                    kind,
                    is_top_level,
                    is_unprompted,
                    is_unloading,
                })
            });
        match decision {
            InterceptDecision::Continue(added) => {
                let mut command = fetch::ContinueRequestParams::new(id);
                command.headers = (!added.is_empty()).then(|| merge_headers(headers, &added));
                self.connection.send_without_reply(session, command);
            }
            InterceptDecision::Abort => {
                // An aborted navigation leaves the page as it was.
                let reason =
                    if is_document { ErrorReason::Aborted } else { ErrorReason::BlockedByClient };
                self.connection
                    .send_without_reply(session, fetch::FailRequestParams::new(id, reason));
            }
        }
    }

    /// Navigates to `about:blank` from a forbidden page that loaded without a request: `file:` and
    /// `chrome:` URLs, client-side routes, and pages that a service worker serves.
    fn enforce_page_policy(&self, session: &str, frame: &Value, page_url: &str) {
        let state = self.state.lock();
        let is_top_level = state.is_top_frame(get_str(frame)) && !state.is_restoring_storage;
        drop(state);
        if is_top_level
            && let Ok(url) = Url::parse(page_url)
            && !matches!(url.scheme(), "about" | "blob" | "chrome-error")
            && !self.policy.is_page_allowed(&url)
        {
            tracing::debug!(
                scheme = url.scheme(),
                host = url.host_str(),
                "leaving a forbidden page"
            );
            self.connection.send_without_reply(session, NavigateParams::new("about:blank"));
        }
    }

    /// Credentials are offered once for a request, so wrong ones cannot lock an account.
    fn answer_auth_challenge(&self, session: &str, params: &Value) {
        let is_first =
            self.state.lock().challenged_requests.insert(get_str(&params["requestId"]).into());
        let challenge = &params["authChallenge"];
        let origin = Url::parse(get_str(&challenge["origin"]))
            .ok()
            .filter(|_| is_first && challenge["source"] != "Proxy");
        let response = match origin.and_then(|origin| self.policy.get_credentials(&origin)) {
            Some((user, password)) => fetch::AuthChallengeResponse {
                response: AuthChallengeResponseResponse::ProvideCredentials,
                username: Some(user),
                password: Some(password),
            },
            None => fetch::AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth),
        };
        let id = fetch::RequestId::new(get_str(&params["requestId"]));
        self.connection
            .send_without_reply(session, fetch::ContinueWithAuthParams::new(id, response));
    }

    fn handle_dialog(self: &Arc<Self>, session: &str, params: &Value) {
        let (kind, message) = (get_str(&params["type"]), get_str(&params["message"]));
        let Some(pending_decision) = self.policy.clone().defer_dialog(kind, message) else {
            return self.close_dialog(session, params, self.policy.decide_dialog(kind, message));
        };
        let (shared, session, params) = (self.clone(), session.to_owned(), params.clone());
        tokio::spawn(async move {
            let decision = shared.connection.suspend_timeouts(pending_decision).await;
            shared.close_dialog(&session, &params, decision);
        });
    }

    fn close_dialog(
        &self,
        session: &str,
        params: &Value,
        (accepted, reply): (bool, Option<String>),
    ) {
        let (kind, message) = (get_str(&params["type"]), get_str(&params["message"]));
        // The lock is held while the page resumes, so the dialog is recorded before its effects.
        let mut state = self.state.lock();
        let prompt_text = reply.as_deref().unwrap_or(get_str(&params["defaultPrompt"]));
        self.connection.send_without_reply(
            session,
            HandleJavaScriptDialogParams {
                accept: accepted,
                prompt_text: Some(prompt_text.into()),
            },
        );
        let dialog = Dialog {
            kind: kind.into(),
            message: message.into(),
            accepted,
            reply: reply.map(Into::into),
        };
        push_bounded(&mut state.events.dialogs, dialog);
    }
}

/// Returns the `original` headers with `added`, which replace those of the same name.
fn merge_headers(original: &Value, added: &[(String, String)]) -> Vec<fetch::HeaderEntry> {
    original
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (&**name, get_str(value)))
        .filter(|(name, _)| !added.iter().any(|(other, _)| other.eq_ignore_ascii_case(name)))
        .chain(added.iter().map(|(name, value)| (&**name, &**value)))
        .map(|(name, value)| fetch::HeaderEntry::new(name, value))
        .collect()
}

fn decode_request_body(request: &Value) -> Option<String> {
    let entries = request["postDataEntries"].as_array()?.iter();
    let bytes: Vec<u8> = entries
        .flat_map(|entry| BASE64_STANDARD.decode(get_str(&entry["bytes"])).unwrap_or_default())
        .collect();
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
