//! The shop's single user account, and its sessions.

use std::sync::Arc;

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::IntoResponse,
};
use serde::Deserialize;
use serde_json::json;

use super::{ApiError, Bug, Shop};

pub const EMAIL: &str = "demo@local.test";
pub const PASSWORD: &str = "demo123";

const COOKIE: &str = "lab_session=";
const COOKIE_SCOPE: &str = "Path=/; HttpOnly; SameSite=Lax";

/// An extractor that restricts a handler to signed-in users.
pub(super) struct SignedInUser;

impl FromRequestParts<Arc<Shop>> for SignedInUser {
    type Rejection = ApiError;

    async fn from_request_parts(request: &mut Parts, shop: &Arc<Shop>) -> Result<Self, ApiError> {
        match get_session_id(&request.headers) {
            Some(session) if shop.sessions.lock().contains(session) => Ok(SignedInUser),
            _ => Err(ApiError(StatusCode::UNAUTHORIZED, "Please sign in again.")),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Credentials {
    email: String,
    password: String,
}

pub(super) async fn sign_in(
    State(shop): State<Arc<Shop>>,
    Json(credentials): Json<Credentials>,
) -> Result<impl IntoResponse, ApiError> {
    let is_password_valid =
        credentials.password == PASSWORD || shop.has_bug(Bug::AnyPasswordSignsIn);
    if !credentials.email.trim().eq_ignore_ascii_case(EMAIL) || !is_password_valid {
        return Err(ApiError(StatusCode::UNAUTHORIZED, "Wrong email or password."));
    }
    let session = format!("{:032x}", fastrand::u128(..));
    let cookie = format!("{COOKIE}{session}; {COOKIE_SCOPE}");
    shop.sessions.lock().insert(session);
    Ok(([(header::SET_COOKIE, cookie)], Json(json!({ "email": EMAIL }))))
}

pub(super) async fn sign_out(
    State(shop): State<Arc<Shop>>,
    headers: HeaderMap,
) -> impl IntoResponse {
    if let Some(session) = get_session_id(&headers) {
        shop.sessions.lock().remove(session);
    }
    ([(header::SET_COOKIE, format!("{COOKIE}; Max-Age=0; {COOKIE_SCOPE}"))], Json(json!({})))
}

fn get_session_id(headers: &HeaderMap) -> Option<&str> {
    let cookies = str::from_utf8(headers.get(header::COOKIE)?.as_bytes()).ok()?;
    cookies.split(';').find_map(|cookie| cookie.trim().strip_prefix(COOKIE))
}
