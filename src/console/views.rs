//! The embedded templates and assets. They extend those of the report, and escape all text.

use axum::{
    extract::Path,
    http::header,
    response::{Html, IntoResponse, Response},
};
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use minijinja::{Environment, value::Serde};
use serde_json::{Value, json};

use super::{
    Console,
    error::{HttpError, Result},
};
use crate::codegen::Templates;

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const TEMPLATES: &[(&str, &str)] = embed![
    "layout.html.j2",
    "macros.html.j2",
    "live.html.j2",
    "schedules.html.j2",
    "history.html.j2",
    "run.html.j2",
    "spec.html.j2",
    "settings.html.j2",
    "error.html.j2"
];
const ASSETS: &[(&str, &str)] = embed!["console.css", "live.css", "console.js", "icon.svg"];

pub fn build_environment() -> anyhow::Result<Environment<'static>> {
    let mut environment = Templates::load(None)?.build_environment();
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    // Part of each asset's URL, so that a browser can cache it until the console restarts.
    environment.add_global("started", Timestamp::now().as_millisecond());
    environment.add_filter("local_time", format_time);
    environment.add_filter("time_zone", format_time_zone);
    environment.add_filter("thousands", format_thousands);
    Ok(environment)
}

/// Parses the timestamp `time` and converts it to the system time zone.
fn parse_local_time(time: &str) -> ZonedDateTime {
    time.parse::<Timestamp>().unwrap_or_default().to_zoned_datetime(TimeZone::system())
}

fn format_time(time: &str) -> String {
    let is_this_year = parse_local_time(time).year() == ZonedDateTime::now().year();
    parse_local_time(time)
        .strftime(if is_this_year { "%-d %b, %H:%M" } else { "%-d %b %Y, %H:%M" })
        .to_string()
}

fn format_time_zone(time: &str) -> String {
    parse_local_time(time).strftime("%Z").to_string()
}

fn format_thousands(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", format_thousands(number / 1000), number % 1000),
    }
}

pub async fn serve_asset(Path(name): Path<String>) -> Result<Response> {
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => return Err(HttpError::not_found("file")),
    };
    let text = match &*name {
        "report.css" => Some(Templates::load(None)?.get_source(&name).to_owned()),
        _ => ASSETS.iter().find(|asset| asset.0 == name).map(|asset| asset.1.to_owned()),
    };
    let text = text.ok_or_else(|| HttpError::not_found("file"))?;
    let cache_header = (header::CACHE_CONTROL, "private, max-age=86400, immutable");
    Ok(([(header::CONTENT_TYPE, media_type), cache_header], text).into_response())
}

impl Console {
    /// Renders `{name}.html.j2` with the result of `build_context`. With `follows_steps`, the page
    /// renders again after each step; otherwise only when a run begins or ends.
    pub(super) fn render_page(
        &self,
        name: &str,
        follows_steps: bool,
        build_context: impl FnOnce() -> Result<Value>,
    ) -> Result<Html<String>> {
        // Read first, so that a change during `build_context` triggers another render.
        let revision = self.live.revision.borrow().get_count(follows_steps);
        let mut context = build_context()?;
        let queue_length = self.history.count_queued_runs()?;
        let live_state = self.live.state.lock();
        context["root"] = json!(self.root);
        context["layout"] = json!({
            "page": name,
            "revision": revision,
            "follows_steps": follows_steps,
            "running_id": live_state.get_running_entry().map(|entry| entry.id),
            "has_question": live_state.question.is_some(),
            "queue_length": queue_length,
        });
        drop(live_state);
        let template = self.templates.get_template(&format!("{name}.html.j2"));
        Ok(Html(
            template
                .and_then(|template| template.render(Serde(&context)))
                .map_err(anyhow::Error::from)?,
        ))
    }
}
