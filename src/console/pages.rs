//! Page handlers, which build each template's context.

use axum::{
    extract::{Path, Query, State},
    http::HeaderMap,
    response::Html,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Console, ConsoleState,
    error::{HttpError, Result},
};
use crate::{
    history::{self, RunFilter, SCENARIO_FILE},
    output,
    report::build_html_context,
};

type PageResult = Result<Html<String>>;

const RUNS_PER_PAGE: u32 = 25;
/// The header with which a page requests only its dynamic parts.
const PARTIAL_RENDER_HEADER: &str = "qa-partial-render";

#[derive(Deserialize)]
pub struct PrefillQuery {
    /// The id of the run whose request prefills the form.
    from: Option<i64>,
}

/// Builds the context of the new-request form, with the most recently used app selected.
fn build_form_context(
    console: &Console,
    PrefillQuery { from }: PrefillQuery,
    headers: &HeaderMap,
) -> Result<Value> {
    if headers.contains_key(PARTIAL_RENDER_HEADER) {
        return Ok(Value::Null);
    }
    let (apps, from) =
        (console.apps().list_apps()?, from.map(|id| console.get_run(id)).transpose()?);
    let last =
        console.history.get_last_console_run()?.map(|entry| entry.request).unwrap_or_default();
    let app = last.apps.first().filter(|_| last.apps.len() == 1);
    let offered = app.filter(|app| apps.iter().any(|candidate| candidate.key == **app));
    let url = app.filter(|app| offered.is_none() && app.contains("://"));
    Ok(json!({
        "app": offered.or(apps.first().map(|first_app| &first_app.key).filter(|_| url.is_none())),
        "url": url,
        "apps": apps,
        "keep_open": last.keep_open,
        "task": from.as_ref().and_then(|entry| entry.request.to_rerun().task),
        "from": from,
    }))
}

pub async fn render_live_page(
    State(console): ConsoleState,
    Query(prefill): Query<PrefillQuery>,
    headers: HeaderMap,
) -> PageResult {
    console.render_page("live", true, || {
        let (form, queue) = (build_form_context(&console, prefill, &headers)?, console.history.list_queued_runs()?);
        let model = console.options.model.as_ref().map(|endpoint| &endpoint.name);
        Ok(json!({ "form": form, "queue": queue, "model": model, "live": *console.live.state.lock() }))
    })
}

pub async fn render_schedules_page(
    State(console): ConsoleState,
    Query(prefill): Query<PrefillQuery>,
    headers: HeaderMap,
) -> PageResult {
    console.render_page("schedules", false, || {
        Ok(json!({ "form": build_form_context(&console, prefill, &headers)?, "schedules": console.history.schedules().list_schedules()? }))
    })
}

#[derive(Deserialize)]
pub struct HistoryQuery {
    #[serde(default)]
    q: String,
    #[serde(default)]
    result: String,
    page: Option<u32>,
}

pub async fn render_history_page(
    State(console): ConsoleState,
    Query(HistoryQuery { q, result, page }): Query<HistoryQuery>,
) -> PageResult {
    console.render_page("history", false, || {
        let filter = RunFilter { search_text: q.clone(), state: serde_json::from_value(json!(result)).ok() };
        let list_runs = |page: u32| {
            console.history.list_runs(&filter, (page - 1).saturating_mul(RUNS_PER_PAGE), RUNS_PER_PAGE)
        };
        let requested_page = page.unwrap_or(1).max(1);
        let (mut runs, count) = list_runs(requested_page)?;
        let page_count = count.div_ceil(RUNS_PER_PAGE).max(1);
        if requested_page > page_count {
            runs = list_runs(page_count)?.0;
        }
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(
                [("q", &q), ("result", &result)].into_iter().filter(|pair| !pair.1.is_empty()),
            )
            .finish();
        Ok(json!({
            "runs": runs, "count": count, "page": requested_page.min(page_count), "pages": page_count,
            "q": q, "result": result, "query": query,
        }))
    })
}

pub async fn render_run_page(State(console): ConsoleState, Path(id): Path<i64>) -> PageResult {
    let is_running = console.get_run(id)?.state == history::RunState::Running;
    console.render_page("run", is_running, || {
        let (run, directory) = (console.get_run(id)?, console.history.get_run_directory(id));
        let has_report = run.state != history::RunState::Running && directory.join("run.json").exists();
        let read_results = if run.has_logs { output::read_results } else { output::read_without_traces };
        // An unreadable report must not prevent viewing and deleting its run.
        let (results, read_error) = match has_report.then(|| read_results(&directory)).transpose() {
            Ok(results) => (results, None),
            Err(failure) => (None, Some(history::format_failure(&failure))),
        };
        let subjects = results.iter().flat_map(|results| results.run.subjects());
        let specs: Vec<_> = subjects.filter_map(|subject| subject.recording().spec.as_ref()).collect();
        Ok(json!({
            "scenarios": results.as_ref().map_or(json!([]), |results| build_html_context(results)["scenarios"].take()),
            "passed": run.state == history::RunState::Passed,
            "read_error": read_error,
            "has_report": results.is_some(),
            "specs": specs,
            "steps": console.history.read_steps(id),
            "can_be_baseline": run.can_be_baseline(),
            "saved_as": run.saved_as.as_ref().filter(|path| std::path::Path::new(path).exists()),
            "can_be_saved": directory.join(SCENARIO_FILE).exists(),
            "directory": directory.exists().then(|| directory.display().to_string()),
            "run": run,
        }))
    })
}

pub async fn render_settings_page(State(console): ConsoleState) -> PageResult {
    console.render_page("settings", false, || {
        Ok(json!({
            "retention": console.history.log_pruner().get_retention()?,
            "directory": console.history.directory().display().to_string(),
            "model": console.options.model.as_ref().map(|endpoint| &endpoint.name),
            "version": env!("CARGO_PKG_VERSION"),
        }))
    })
}

pub fn render_error_page(console: &Console, error: &HttpError) -> PageResult {
    let title = error.status.canonical_reason();
    console.render_page("error", false, || Ok(json!({ "title": title, "message": error.message })))
}
