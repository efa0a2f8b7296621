//! The error type of request handlers, with a message for the user.

use axum::{
    Extension, Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::Serialize;

use crate::{failure::Failure, history::format_failure};

pub type Result<T> = std::result::Result<T, HttpError>;

#[derive(Debug, Clone, Serialize)]
pub struct HttpError {
    #[serde(skip)]
    pub status: StatusCode,
    pub message: String,
    /// The name of the invalid form field.
    pub field: Option<&'static str>,
}

impl HttpError {
    pub fn invalid_field(field: &'static str, message: impl Into<String>) -> Self {
        let status = StatusCode::UNPROCESSABLE_ENTITY;
        HttpError { status, message: message.into(), field: Some(field) }
    }

    /// Creates a 409 error, for a request from a page whose state is stale.
    pub fn conflict(message: impl Into<String>) -> Self {
        HttpError { status: StatusCode::CONFLICT, message: message.into(), field: None }
    }

    pub fn not_found(resource: &str) -> Self {
        let message = format!("There is no such {resource}. It may have been deleted.");
        HttpError { status: StatusCode::NOT_FOUND, message, field: None }
    }
}

impl From<Failure> for HttpError {
    fn from(failure: Failure) -> Self {
        HttpError { field: None, ..HttpError::invalid_field("", format_failure(&failure)) }
    }
}

impl From<anyhow::Error> for HttpError {
    fn from(error: anyhow::Error) -> Self {
        let status = StatusCode::INTERNAL_SERVER_ERROR;
        HttpError { status, message: format!("{error:#}"), field: None }
    }
}

impl IntoResponse for HttpError {
    /// Responds with JSON. For a page request, `routes` renders HTML from the extension instead.
    fn into_response(self) -> Response {
        (self.status, Extension(self.clone()), Json(self)).into_response()
    }
}
