//! The tools that navigate, resize the viewport and manage tabs.

use url::Url;

use super::{
    action_recorder::perform_page_action, client::McpClient, outline::quote_text, tools::TabAction,
};
use crate::{
    agent::llm::step_format::quoted,
    scenario::parse_viewport,
    session::{Result, StepError, fail},
    text::truncate::truncate_bytes,
    trace::Action,
};

const MAX_TITLE_LENGTH: usize = 200;

fn parse_url(client: &McpClient, url_text: &str) -> Result<Url> {
    let url_text = url_text.trim();
    let has_scheme = url_text.contains("://")
        || ["about:", "data:", "javascript:", "file:", "blob:", "view-source:"]
            .iter()
            .any(|prefix| url_text.starts_with(prefix));
    let is_local = ["localhost", "127.", "[::1]"].iter().any(|prefix| url_text.starts_with(prefix));
    let url = match client.browser.base_url() {
        Some(base_url) if url_text.starts_with('/') => base_url.join(url_text),
        _ if has_scheme || url_text.starts_with('/') => url_text.parse(),
        _ => format!("{}://{url_text}", if is_local { "http" } else { "https" }).parse(),
    };
    url.or_else(|error| fail!("invalid URL: {error}"))
}

pub(super) async fn navigate_to(client: &mut McpClient, url_text: &str) -> Result<()> {
    let url = parse_url(client, url_text)?;
    client.browser.start(Some(&url)).await?;
    let recorded_url = client.ensure_session().await?.format_flow_url(&url);
    let outcome = perform_page_action(
        client,
        &format!("Open {recorded_url}"),
        true,
        Action::Goto { url: recorded_url.into() },
    )
    .await;
    client.browser.commit_fence(outcome.is_ok());
    outcome
}

pub(super) async fn resize_viewport(client: &mut McpClient, width: u32, height: u32) -> Result<()> {
    parse_viewport(&format!("{width}x{height}"))
        .map_err(|error| StepError::Failed(error.to_string()))?;
    perform_page_action(
        client,
        &format!("Resize the window to {width}x{height}"),
        false,
        Action::Resize { width, height },
    )
    .await
}

/// Performs a tab `action` and lists the tabs. `index` is a zero-based index of the open tabs.
pub(super) async fn manage_tabs(
    client: &mut McpClient,
    action: TabAction,
    index: Option<usize>,
    url: Option<String>,
) -> Result<()> {
    if let (TabAction::New, Some(url), None) = (&action, &url, &client.browser.recording) {
        return navigate_to(client, url).await;
    }
    let tabs = client.ensure_session().await?.list_tabs().await?;
    let current = tabs.iter().position(|tab| tab.is_current).unwrap_or(0);
    let Some(tab) = tabs.get(index.unwrap_or(current)) else {
        fail!("there is no such tab: the indexes are 0 to {}", tabs.len() - 1)
    };
    let switch_step = match tab.index {
        0 => "Switch to the first tab".into(),
        _ => format!("Switch to the tab titled {}", quoted(&tab.title)),
    };
    match action {
        TabAction::List => {}
        TabAction::New => {
            let open_action = client.ensure_session().await?.build_new_tab_action();
            perform_page_action(client, "Open a new tab", false, open_action).await?;
            if let Some(url) = url {
                navigate_to(client, &url).await?;
            }
        }
        TabAction::Select if index.is_none() => fail!("select needs an `index`"),
        TabAction::Select => {
            perform_page_action(client, &switch_step, true, Action::SwitchTab { index: tab.index })
                .await?
        }
        TabAction::Close => {
            let others = || tabs.iter().filter(|other| other.index != tab.index);
            let Some(next_tab) = others().find(|other| other.is_current).or(others().next_back())
            else {
                client.close_browser();
                return Ok(());
            };
            if !tab.is_current {
                perform_page_action(
                    client,
                    &switch_step,
                    true,
                    Action::SwitchTab { index: tab.index },
                )
                .await?;
            }
            perform_page_action(
                client,
                "Close the tab",
                true,
                Action::CloseTab { then: next_tab.index },
            )
            .await?;
        }
    }
    for (index, tab) in client.ensure_session().await?.list_tabs().await?.iter().enumerate() {
        let [title, url] = [&tab.title, &tab.url]
            .map(|text| truncate_bytes(&client.redact_text(text), MAX_TITLE_LENGTH));
        client.reply_lines.push(format!(
            "- {index}: {}{} {url}",
            if tab.is_current { "(current) " } else { "" },
            quote_text(&title)
        ));
    }
    Ok(())
}
