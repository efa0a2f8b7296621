//! Routes the browser's interception callbacks to the policy.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use url::Url;

use super::{dialogs, enforcer::PolicyEnforcer, requests};
use crate::{
    browser::{InterceptDecision, InterceptedRequest, PagePolicy},
    guard::{is_hot_reload_protocol, is_hot_reload_url},
};

impl PagePolicy for PolicyEnforcer {
    fn evaluate_request(&self, request: &InterceptedRequest) -> InterceptDecision {
        requests::evaluate_request(self, request)
    }

    fn decide_dialog(&self, kind: &str, message: &str) -> (bool, Option<String>) {
        dialogs::decide_dialog(self, kind, message)
    }

    fn defer_dialog(
        self: Arc<Self>,
        kind: &str,
        message: &str,
    ) -> Option<BoxFuture<'static, (bool, Option<String>)>> {
        dialogs::forward_dialog(self, kind, message)
    }

    fn get_credentials(&self, origin: &Url) -> Option<(String, String)> {
        let (user, password) =
            self.scenario.access.basic_auth.as_ref().filter(|_| self.guard.is_trusted(origin))?;
        Some((user.clone(), password.value.clone()))
    }

    fn is_page_allowed(&self, url: &Url) -> bool {
        self.guard.check_navigation(url).map_err(|denial| self.record_denial(denial, true)).is_ok()
    }

    fn get_blocked_socket_patterns(&self) -> Vec<String> {
        self.guard.get_forbidden_sockets()
    }

    fn record_socket(&self, id: &str, url: &Url) {
        match self.guard.check_get_request(url) {
            Ok(()) if !is_hot_reload_url(url) => drop(self.state.lock().sockets.insert(id.into())),
            Ok(()) => {}
            Err(denial) => self.record_denial(denial, false),
        }
    }

    fn record_socket_protocol(&self, id: &str, protocol: &str) {
        if is_hot_reload_protocol(protocol) {
            self.state.lock().sockets.remove(id);
        }
    }

    fn record_page_report(&self, payload: &str) {
        requests::record_page_report(self, payload);
    }

    fn record_cookie(&self, value: &str) {
        self.register_token(value);
    }
}
