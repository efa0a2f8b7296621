//! Serves a run's files and the browser preview image.

use std::{
    fs,
    io::{Cursor, Write},
};

use axum::{
    extract::{Path, RawQuery, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;
use walkdir::WalkDir;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{
    ConsoleState,
    error::{HttpError, Result},
};
use crate::output::join_within;

const PROJECT_PATHS: [&str; 3] = ["package.json", "playwright.config.ts", "tests"];
const REPORT_FILES: [&str; 4] = ["run.json", "junit.xml", "report.html", "report.md"];
const JPEG_HEADERS: [(header::HeaderName, &str); 1] = [(header::CONTENT_TYPE, "image/jpeg")];

/// Returns `bytes` as an attachment called `name`. It is never displayed inline, because a file may
/// contain page text and this origin can start runs.
fn build_download_response(name: &str, bytes: Vec<u8>) -> Response {
    let is_safe = |character: char| character.is_ascii_alphanumeric() || ".-_".contains(character);
    let name =
        name.rsplit('/').next().unwrap_or(name).replace(|character| !is_safe(character), "-");
    let disposition = [(header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))];
    (disposition, bytes).into_response()
}

pub async fn serve_preview(State(console): ConsoleState) -> Response {
    match console.live.state.lock().screenshot.clone() {
        screenshot if screenshot.is_empty() => StatusCode::NO_CONTENT.into_response(),
        screenshot => (JPEG_HEADERS, screenshot).into_response(),
    }
}

/// Serves a screenshot, a spec as an HTML page, or with `?download` a spec or report as a file.
pub async fn serve_run_file(
    State(console): ConsoleState,
    Path((id, name)): Path<(i64, String)>,
    RawQuery(query): RawQuery,
) -> Result<Response> {
    let is_screenshot = name.starts_with("screenshots/") && name.ends_with(".jpg");
    let is_spec = name.starts_with("tests/") && name.ends_with(".ts");
    let path = join_within(&console.history.get_run_directory(id), &name).ok();
    let path = path.filter(|_| is_screenshot || is_spec || REPORT_FILES.contains(&&*name));
    let bytes =
        path.and_then(|path| fs::read(path).ok()).ok_or_else(|| HttpError::not_found("file"))?;
    if is_screenshot {
        return Ok((JPEG_HEADERS, bytes).into_response());
    }
    if !is_spec || query.as_deref() == Some("download") {
        return Ok(build_download_response(&name, bytes));
    }
    let code = String::from_utf8_lossy(&bytes);
    let page = console.render_page("spec", false, || {
        Ok(json!({ "run": console.get_run(id)?, "name": name, "lines": Vec::from_iter(code.lines()) }))
    });
    Ok(page?.into_response())
}

/// Serves the Playwright project of run `id` as a ZIP archive.
pub async fn serve_project_archive(
    State(console): ConsoleState,
    Path(id): Path<i64>,
) -> Result<Response> {
    let directory = console.history.get_run_directory(id);
    if !PROJECT_PATHS.iter().all(|name| directory.join(name).exists()) {
        return Err(HttpError::not_found("project"));
    }
    let build_archive = || {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for entry in PROJECT_PATHS
            .iter()
            .flat_map(|name| WalkDir::new(directory.join(name)).sort_by_file_name())
        {
            let entry = entry?;
            if entry.file_type().is_file() {
                let name =
                    entry.path().strip_prefix(&directory)?.to_string_lossy().replace('\\', "/");
                archive.start_file(name, SimpleFileOptions::default())?;
                archive.write_all(&fs::read(entry.path())?)?;
            }
        }
        anyhow::Ok(archive.finish()?.into_inner())
    };
    Ok(build_download_response(&format!("qa-run-{id}.zip"), build_archive()?))
}
