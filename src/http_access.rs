//! Access control for the HTTP front ends.
//!
//! The `Host` check stops DNS rebinding, the `Origin` check stops other sites' pages, and the token
//! stops other machines.

use std::{net::IpAddr, sync::Arc};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, uri::Authority},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
};
use sha2::{Digest, Sha256};

use crate::failure::Failure;

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
const MIN_TOKEN_LENGTH: usize = 16;

pub struct HttpAccessControl {
    /// Each is a name, a name and a port, or `*`.
    hosts: Vec<String>,
    token: Option<String>,
    /// The suggested fix for a rejected host name.
    pub suggestion: &'static str,
}

impl HttpAccessControl {
    /// Creates the access control for a server on `address`, with `hosts` as additional host
    /// names.
    pub fn new(
        address: IpAddr,
        mut hosts: Vec<String>,
        token: Option<String>,
    ) -> Result<Self, Failure> {
        let is_exposed = !address.is_loopback() || hosts.iter().any(|host| host == "*");
        match &token {
            None if is_exposed => {
                return Err(Failure::usage(
                    "Off loopback, or under any host name, qa needs a token. Give one with --token, \
                     and have clients send `Authorization: Bearer TOKEN`.",
                ));
            }
            Some(token) if token.len() < MIN_TOKEN_LENGTH => {
                return Err(Failure::usage(format!(
                    "A token needs at least {MIN_TOKEN_LENGTH} characters."
                )));
            }
            _ => {}
        }
        hosts.extend(LOOPBACK_NAMES.map(String::from));
        hosts.push(if address.is_ipv6() { format!("[{address}]") } else { address.to_string() });
        Ok(HttpAccessControl { hosts, token, suggestion: "Add it to --allowed-hosts." })
    }

    /// Returns `router` with a layer that checks every request first.
    pub fn protect_router(self, router: Router) -> Router {
        router.layer(from_fn_with_state(Arc::new(self), enforce_access_control))
    }

    fn check_headers(&self, headers: &HeaderMap) -> Option<Response> {
        let get_header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = get_header(header::HOST).unwrap_or_default();
        let is_known = host.parse::<Authority>().is_ok_and(|authority| {
            let matches_host = |known: &String| {
                [host, authority.host(), "*"].iter().any(|name| known.eq_ignore_ascii_case(name))
            };
            self.hosts.iter().any(matches_host)
        });
        if !is_known {
            let message = format!("qa is not known by this host name. {}", self.suggestion);
            return Some((StatusCode::FORBIDDEN, message).into_response());
        }
        let is_same_origin = |origin: &str| {
            origin
                .split_once("://")
                .is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
        };
        if !get_header(header::ORIGIN).is_none_or(is_same_origin) {
            return Some(
                (StatusCode::FORBIDDEN, "Pages of other origins may not call qa.").into_response(),
            );
        }
        let credentials = get_header(header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let bearer_token = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token);
        // Comparing digests keeps the timing independent of how much of the token matches.
        let is_mismatch =
            |token: &String| bearer_token.map(Sha256::digest) != Some(Sha256::digest(token));
        self.token.as_ref().is_some_and(is_mismatch).then(|| {
            let message = "Send qa's token as `Authorization: Bearer TOKEN`.";
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message)
                .into_response()
        })
    }
}

async fn enforce_access_control(
    State(access_control): State<Arc<HttpAccessControl>>,
    request: Request,
    next: Next,
) -> Response {
    match access_control.check_headers(request.headers()) {
        Some(rejection) => rejection,
        None => next.run(request).await,
    }
}
