//! A saved sign-in: cookies and local storage in Playwright's format.

use std::path::Path;

use anyhow::{Context, Result};
use chromiumoxide::cdp::browser_protocol::page::{NavigateParams, ResetNavigationHistoryParams};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{command::CdpCommand, navigation::navigate_to_url, tab::TabHandle};

/// Playwright stores this part of a cookie's partition key in a separate field.
const CROSS_SITE: &str = "_crHasCrossSiteAncestor";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StorageState {
    pub cookies: Vec<Value>,
    #[serde(default)]
    pub origins: Vec<Value>,
}

impl StorageState {
    pub fn load(path: &Path) -> Result<Self> {
        let display_path = path.display();
        let bytes =
            std::fs::read(path).with_context(|| format!("{display_path} cannot be read"))?;
        // The parser's own message would quote the file.
        serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).ok().with_context(|| {
            format!("{display_path} is not a saved sign-in in Playwright's format. `qa login` writes one")
        })
    }
}

/// Converts a CDP `cookie` to Playwright's format.
pub fn to_playwright_cookie(cookie: &Value) -> Value {
    let copied_keys = ["name", "value", "domain", "path", "expires", "httpOnly", "secure"];
    let mut saved: Value = copied_keys.into_iter().map(|key| (key, cookie[key].clone())).collect();
    saved["sameSite"] = cookie["sameSite"].as_str().unwrap_or("Lax").into();
    if let Some(partition) = cookie.get("partitionKey") {
        saved["partitionKey"] = partition["topLevelSite"].clone();
        saved[CROSS_SITE] = partition["hasCrossSiteAncestor"].clone();
    }
    saved
}

/// Converts the `saved` cookie from Playwright's format to CDP's.
fn to_cdp_cookie(saved: &Value) -> Value {
    let mut cookie = saved.clone();
    if let Some(site) = saved["partitionKey"].as_str() {
        let is_cross_site = saved[CROSS_SITE].as_bool().unwrap_or(true);
        cookie["partitionKey"] =
            json!({ "topLevelSite": site, "hasCrossSiteAncestor": is_cross_site });
    }
    cookie
}

/// The origin and local storage of the current tab's page, if it has them.
pub async fn get_local_storage(tab: &TabHandle) -> Option<Value> {
    tab.call_script(tab.get_top_document().await.ok()?, "getLocalStorage", json!([])).await.ok()?
}

/// Sets the cookies and local storage in `saved`. No request leaves the browser.
pub async fn restore_storage_state(tab: &TabHandle, saved: &StorageState) -> Result<()> {
    let cookies: Vec<_> = saved.cookies.iter().map(to_cdp_cookie).collect();
    // A raw command, because `SetCookiesParams` omits an empty list, which the browser requires.
    let cookies = json!({ "browserContextId": tab.shared.id, "cookies": cookies });
    let set = tab.shared.connection.send("", CdpCommand::from_raw("Storage.setCookies", cookies));
    set.await.context("the saved sign-in has a cookie that cannot be set")?;
    tab.shared.state.lock().is_restoring_storage = true;
    for origin in saved
        .origins
        .iter()
        .filter(|origin| origin["origin"].as_str().is_some_and(|url| url.starts_with("http")))
    {
        tab.send(NavigateParams::new(origin["origin"].as_str().unwrap_or_default())).await?;
        let items = origin["localStorage"].as_array().cloned().unwrap_or_default();
        let expression = format!(
            "for (const item of {}) localStorage.setItem(item.name, item.value)",
            json!(items)
        );
        tab.send(EvaluateParams::new(expression)).await?;
    }
    navigate_to_url(tab, "about:blank").await?;
    tab.send(ResetNavigationHistoryParams {}).await.ok();
    tab.shared.state.lock().is_restoring_storage = false;
    Ok(())
}
