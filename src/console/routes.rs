//! The routes, and the middleware that every request passes through.

use std::{convert::Infallible, net::Ipv4Addr, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{DefaultBodyLimit, Query, Request, State},
    http::{HeaderName, HeaderValue, Method, StatusCode, header},
    middleware::{Next, from_fn_with_state},
    response::{
        IntoResponse, Redirect, Response, Sse,
        sse::{Event, KeepAlive},
    },
    routing::{get, post},
};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{
    Console, ConsoleState, actions, error::HttpError, files, pages, viewers::ViewerGuard, views,
};
use crate::{failure::Failure, http_access::HttpAccessControl, scenario::MAX_BYTES};

const SECURITY_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub fn build_router(console: &Arc<Console>) -> Result<Router, Failure> {
    let routes = Router::new()
        .route("/", get(pages::render_live_page))
        .route("/events", get(stream_events))
        .route("/assets/{name}", get(views::serve_asset))
        .route("/browser.jpg", get(files::serve_preview))
        .route("/browser/close", post(actions::close_browser))
        .route("/questions/{id}", post(actions::answer_question))
        .route("/history", get(pages::render_history_page))
        .route("/runs", post(actions::create_run))
        .route("/runs/{id}/", get(pages::render_run_page).post(actions::handle_run_action))
        .route("/runs/{id}/specs.zip", get(files::serve_project_archive))
        .route("/runs/{id}/{*name}", get(files::serve_run_file))
        .route("/schedules", get(pages::render_schedules_page).post(actions::create_schedule))
        .route("/schedules/{id}", post(actions::handle_schedule_action))
        .route("/settings", get(pages::render_settings_page).post(actions::set_retention))
        .fallback(async || HttpError::not_found("page"))
        .layer(DefaultBodyLimit::max(MAX_BYTES))
        .with_state(console.clone());
    let router = Router::new()
        .fallback_service(routes)
        .layer(from_fn_with_state(console.clone(), authenticate_request));
    let mut access_control = HttpAccessControl::new(Ipv4Addr::LOCALHOST.into(), Vec::new(), None)?;
    access_control.suggestion = "Open the URL that `qa console` printed.";
    Ok(access_control.protect_router(router))
}

/// Verifies the token prefix of the path of `request`, strips it, and runs the handler.
async fn authenticate_request(
    State(console): ConsoleState,
    mut request: Request,
    next: Next,
) -> Response {
    let target = request.uri().path_and_query().map_or("", |path| path.as_str());
    let (prefix, rest) = target.split_at_checked(console.root.len()).unwrap_or_default();
    // Compare digests, so that timing does not reveal a partial match.
    if Sha256::digest(prefix) != Sha256::digest(&console.root) {
        let message = "This URL lacks the console's token, which is new at each start. \
                   Open the URL that `qa console` printed.";
        return (StatusCode::FORBIDDEN, message).into_response();
    }
    let Some(inner_uri) = rest.parse().ok().filter(|_| rest.starts_with('/')) else {
        return Redirect::temporary(&format!("{}/", console.root)).into_response();
    };
    *request.uri_mut() = inner_uri;
    let is_read_request = request.method() != Method::POST;
    // Handlers block on SQLite and files. They must not block the tasks that drive the browser, or
    // this task, which reads the request body.
    let handler_task = tokio::task::spawn_blocking(move || {
        let response = tokio::runtime::Handle::current().block_on(next.run(request));
        if !is_read_request {
            console.live.viewers.lock().is_away = false;
            console.notify_changed();
        }
        match response.extensions().get::<HttpError>().filter(|_| is_read_request) {
            Some(error) => {
                (error.status, pages::render_error_page(&console, error)).into_response()
            }
            None => response,
        }
    });
    let to_error_response = |error| HttpError::from(anyhow::Error::from(error)).into_response();
    let mut response = handler_task.await.unwrap_or_else(to_error_response);
    for (name, value) in SECURITY_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[derive(Deserialize)]
struct EventsQuery {
    #[serde(default)]
    steps: bool,
}

/// Streams the revision count as server-sent events: once initially, and on each change.
async fn stream_events(
    State(console): ConsoleState,
    Query(EventsQuery { steps }): Query<EventsQuery>,
) -> Response {
    let state =
        (ViewerGuard::new(&console.live.viewers, steps), console.live.revision.subscribe(), None);
    let counts = futures_util::stream::unfold(
        state,
        move |(viewer_guard, mut revision, last_sent)| async move {
            let count = revision
                .wait_for(|current| Some(current.get_count(steps)) != last_sent)
                .await
                .ok()?
                .get_count(steps);
            let event = Event::default().data(count.to_string()).retry(Duration::from_secs(1));
            Some((Ok::<_, Infallible>(event), (viewer_guard, revision, Some(count))))
        },
    );
    Sse::new(counts).keep_alive(KeepAlive::default()).into_response()
}
