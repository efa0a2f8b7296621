//! The read-only tools: page snapshot, screenshot, console messages and network requests.

use std::collections::BTreeSet;

use regex::Regex;

use super::{
    client::McpClient,
    outline::{LineKind, PageOutline, quote_text},
    tools::{ConsoleLogLevel, ScreenshotArgs, SnapshotArgs},
    view::{estimate_tokens, format_page_header},
};
use crate::{
    page::normalize_whitespace,
    session::{Result, ScreenshotArea, fail},
    text::truncate::truncate_bytes,
    trace::RecordedRequest,
};

const MAX_ENTRY_LENGTH: usize = 500;

pub fn format_request(
    RecordedRequest { method, url, status, failure }: &RecordedRequest,
) -> String {
    let outcome = status.map(|code| code.to_string()).or(failure.clone());
    format!("[{method}] {url} => [{}]", outcome.as_deref().unwrap_or("no answer seen"))
}

pub(super) async fn take_snapshot(client: &mut McpClient, args: SnapshotArgs) -> Result<()> {
    let SnapshotArgs { find, offset, target, depth, filename } = args;
    let scope_id = match &target {
        Some(target) => Some(client.resolve_targets([target]).await?[0].element().element_id()),
        None => None,
    };
    let outline = client.capture_outline().await?;
    let scope = scope_id.and_then(|key| outline.page.find(key)).unwrap_or(outline.page.root());
    let mut lines: Vec<_> = (offset.unwrap_or(0)..outline.lines.len())
        .filter(|line| scope.contains(outline.get_element(*line)))
        .collect();
    let base_depth = lines.first().map_or(0, |line| outline.lines[*line].depth);
    lines.retain(|line| {
        depth.is_none_or(|depth| outline.lines[*line].depth < base_depth + depth.max(1))
    });
    client.reply_lines.push(format_page_header(&outline));
    if let Some(query) = &find {
        let (count, matches) = find_matching_lines(client, &outline, lines, query);
        client.reply_lines.push(format!(
            "{count} of {} lines have {}",
            outline.lines.len(),
            quote_text(query)
        ));
        lines = matches;
    } else if lines.is_empty() {
        client
            .reply_lines
            .push(format!("Nothing is there. The page has {} lines.", outline.lines.len()));
    }
    let is_full_page = find.is_none() && offset.is_none() && target.is_none() && depth.is_none();
    match filename {
        Some(name) => {
            let text = client.view.render_in_order(&outline, lines, usize::MAX);
            save_text_file(client, &name, "md", &text)?;
        }
        None if find.is_some() || offset.is_some() => client
            .reply_lines
            .push(client.view.render_in_order(&outline, lines, client.token_budget)),
        None => {
            client.reply_lines.push(client.view.render_ranked(
                &outline,
                lines,
                client.token_budget,
            ));
            if is_full_page {
                client.view.set_last_outline(outline);
            }
        }
    }
    Ok(())
}

/// Returns how many of `lines` contain `query`, and those lines with the rest of their rows.
fn find_matching_lines(
    client: &McpClient,
    outline: &PageOutline,
    lines: Vec<usize>,
    query: &str,
) -> (usize, Vec<usize>) {
    let query = normalize_whitespace(query).to_lowercase();
    let contains_query = |text: &str| text.to_lowercase().contains(&query);
    let (mut count, mut matches) = (0, BTreeSet::new());
    for line in lines {
        let text = format!("{}: {}", outline.lines[line].descriptor, outline.lines[line].content);
        // Also match the redacted text, so that a search cannot reveal a secret.
        if contains_query(&text) && contains_query(&client.redact_text(&text)) {
            count += 1;
            let row = outline
                .ancestors(line)
                .take(2)
                .find(|ancestor| outline.lines[*ancestor].kind == LineKind::Item);
            matches.extend(outline.get_subtree_range(row.unwrap_or(line)));
        }
    }
    (count, matches.into_iter().collect())
}

pub(super) async fn take_screenshot(client: &mut McpClient, args: ScreenshotArgs) -> Result<()> {
    let ScreenshotArgs { target, format, filename, full_page } = args;
    let extension = filename.as_deref().and_then(|name| Some(name.rsplit_once('.')?.1));
    let format = match format.as_deref().or(extension).unwrap_or("png") {
        "jpeg" | "jpg" => "jpeg",
        "webp" => "webp",
        "png" => "png",
        _ => fail!("the screenshot `type` must be png, jpeg or webp"),
    };
    let area = match (&target, full_page) {
        (Some(_), true) => fail!("give `target` or `fullPage`, not both"),
        (Some(target), false) => ScreenshotArea::Element(
            client.resolve_targets([target]).await?[0].element().element_id(),
        ),
        (None, true) => ScreenshotArea::FullPage,
        (None, false) => ScreenshotArea::Viewport,
    };
    let bytes = client.ensure_session().await?.capture_screenshot(format, area).await?;
    client.reply_lines.push(match filename {
        Some(name) => format!(
            "Saved as {}",
            client.browser.save_file(&client.redact_text(&name), format, &bytes)?.display()
        ),
        None => "Secrets are blacked out.".into(),
    });
    client.image = Some((format!("image/{format}"), bytes));
    Ok(())
}

pub(super) async fn list_console_messages(
    client: &mut McpClient,
    level: Option<ConsoleLogLevel>,
    all: bool,
    filename: Option<String>,
) -> Result<()> {
    let parse_level = |name: &str| match name {
        "error" | "assert" => ConsoleLogLevel::Error,
        "warning" => ConsoleLogLevel::Warning,
        "debug" | "trace" => ConsoleLogLevel::Debug,
        _ => ConsoleLogLevel::Info,
    };
    let messages = client.ensure_session().await?.get_event_log().console_messages(all);
    let matching_messages =
        messages.filter(|(name, _)| parse_level(name) <= level.unwrap_or(ConsoleLogLevel::Info));
    let lines =
        matching_messages.map(|(name, text)| format!("[{}] {text}", name.to_uppercase())).collect();
    append_log_entries(client, lines, filename)
}

pub(super) async fn list_network_requests(
    client: &mut McpClient,
    assets: bool,
    filter: Option<String>,
    all: bool,
    filename: Option<String>,
) -> Result<()> {
    let Ok(filter) = Regex::new(filter.as_deref().unwrap_or_default()) else {
        fail!("`filter` is not a valid regular expression")
    };
    let session = client.ensure_session().await?;
    let requests: Vec<_> = session.get_event_log().requests(all, assets).cloned().collect();
    let matching_requests =
        requests.iter().filter(|request| filter.is_match(&session.redact_text(&request.url)));
    let lines = matching_requests.map(format_request).collect();
    append_log_entries(client, lines, filename)
}

/// Appends the latest `entries` within the token budget, or saves all of them to `filename`.
fn append_log_entries(
    client: &mut McpClient,
    entries: Vec<String>,
    filename: Option<String>,
) -> Result<()> {
    if let Some(name) = filename {
        return save_text_file(client, &name, "log", &entries.join("\n"));
    }
    let (mut lines, mut token_count) = (Vec::new(), 0);
    for entry in entries.iter().rev() {
        let line =
            truncate_bytes(&normalize_whitespace(&client.redact_text(entry)), MAX_ENTRY_LENGTH);
        token_count += estimate_tokens(&line) + 1;
        if token_count > client.token_budget && !lines.is_empty() {
            lines.push(format!(
                "… {} earlier ones. With `filename`, all go to a file.",
                entries.len() - lines.len()
            ));
            break;
        }
        lines.push(line);
    }
    client.reply_lines.extend(lines.into_iter().rev());
    client.reply_lines.extend(entries.is_empty().then(|| "There are none.".into()));
    Ok(())
}

fn save_text_file(client: &mut McpClient, name: &str, extension: &str, text: &str) -> Result<()> {
    let path = client.browser.save_file(
        &client.redact_text(name),
        extension,
        client.redact_text(text).as_bytes(),
    )?;
    client.reply_lines.push(format!("Saved as {}", path.display()));
    Ok(())
}
