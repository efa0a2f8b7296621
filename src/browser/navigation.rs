//! Navigates a tab.

use anyhow::Result;
use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
};

use super::{state::LoadState, tab::TabHandle};

/// Navigates to `url`. Returns the network error if it could not be loaded.
pub async fn navigate_to_url(tab: &TabHandle, url: &str) -> Result<Option<String>> {
    let reply = tab.send(NavigateParams::new(url)).await?;
    Ok(reply["errorText"].as_str().filter(|_| reply["isDownload"] != true).map(Into::into))
}

pub async fn reload_page(tab: &TabHandle) -> Result<()> {
    expect_navigation(tab);
    tab.send(ReloadParams::default()).await.map(drop)
}

/// Moves `offset` entries through the tab's history. Returns false if there is no such entry.
pub async fn navigate_history(tab: &TabHandle, offset: i64) -> Result<bool> {
    let history = tab.send(GetNavigationHistoryParams {}).await?;
    let index = usize::try_from(history["currentIndex"].as_i64().unwrap_or(0) + offset);
    let entry = index.ok().and_then(|index| history["entries"].get(index));
    let Some(entry) = entry.filter(|entry| entry["url"] != "about:blank") else {
        return Ok(false);
    };
    expect_navigation(tab);
    tab.send(NavigateToHistoryEntryParams::new(entry["id"].as_i64().unwrap_or_default())).await?;
    Ok(true)
}

fn expect_navigation(tab: &TabHandle) {
    let mut state = tab.shared.state.lock();
    let frame = state.tabs[tab.index].target.clone();
    state.get_or_insert_frame(&frame).load = LoadState::Requested(std::time::Instant::now());
}
