//! An isolated browser context: its lifecycle, tabs, events and cookies.

mod current_tab;

use std::{sync::Arc, time::Duration};

use anyhow::{Context as _, Result, bail};
use chromiumoxide::cdp::browser_protocol::{
    browser::{SetDownloadBehaviorBehavior, SetDownloadBehaviorParams},
    emulation::{SetScriptExecutionDisabledParams, SetTimezoneOverrideParams},
    page::BringToFrontParams,
    storage::GetCookiesParams,
    target::{
        CloseTargetParams, CreateBrowserContextParams, CreateTargetParams,
        DisposeBrowserContextParams, GetTargetInfoParams,
    },
};
use serde_json::{Value, json};

use super::{
    Browser, ContextOptions, EventBuffer, EventRoutes, PagePolicy,
    command::CdpCommand,
    script,
    state::{MAX_BUFFERED_EVENTS, NetworkEntry, SharedContext},
    storage::{self, StorageState, to_playwright_cookie},
    tab::TabHandle,
};

const FIRST_TAB_TIMEOUT: Duration = Duration::from_secs(30);
/// The timeout for another tab to open or close.
const TAB_TIMEOUT: Duration = Duration::from_secs(5);

/// Dropping it closes its tabs.
pub struct BrowserContext {
    shared: Arc<SharedContext>,
    routes: EventRoutes,
    /// The current tab, which receives the actions.
    tab: TabHandle,
    is_in_own_browser: bool,
    /// Settling ends short timers and animations, and does not wait for them.
    pub skips_timers: bool,
}

impl BrowserContext {
    pub async fn open(
        browser: &Browser,
        options: ContextOptions,
        policy: Arc<dyn PagePolicy>,
    ) -> Result<Self> {
        let connection = browser.connection.clone();
        let id = create_browser_context(browser, &options).await?;
        if !browser.is_user_browser() {
            configure_permissions(browser, &id, &options);
        }
        let scripts = script::build_scripts(&options.page_policy);
        let (state, changed) = Default::default();
        let shared = Arc::new(SharedContext {
            id: id.clone(),
            connection,
            options,
            policy,
            scripts,
            state,
            changed,
        });
        browser.routes.lock().insert(id.clone(), shared.clone());
        let routes = browser.routes.clone();
        let context = BrowserContext {
            tab: TabHandle { shared: shared.clone(), index: 0 },
            shared,
            routes,
            is_in_own_browser: browser.is_user_browser(),
            skips_timers: false,
        };
        context.create_blank_target().await?;
        let attached =
            context.shared.wait_until(FIRST_TAB_TIMEOUT, |state| state.tabs.first().map(drop));
        attached.await.context("the browser opened no tab")?;
        if let Some(zone) = &context.shared.options.timezone {
            let set = context.tab.send(SetTimezoneOverrideParams::new(zone));
            set.await.with_context(|| format!("cannot use the time zone {zone:?}"))?;
        }
        Ok(context)
    }

    pub fn tab(&self) -> usize {
        self.tab.index
    }

    /// Returns the indexes of the open tabs.
    pub fn list_open_tabs(&self) -> Vec<usize> {
        let state = self.shared.state.lock();
        (0..state.tabs.len()).filter(|index| !state.tabs[*index].closed).collect()
    }

    /// Returns the tab to switch to when the current one closes: its opener, or else the newest.
    pub fn find_fallback_tab(&self) -> Option<usize> {
        let opener = self.shared.state.lock().tabs[self.tab.index].opener;
        let others: Vec<_> =
            self.list_open_tabs().into_iter().filter(|tab| *tab != self.tab.index).collect();
        opener.filter(|opener| others.contains(opener)).or(others.last().copied())
    }

    /// Makes the tab with index `tab` current. Returns false if there is no such tab.
    pub async fn switch_tab(&mut self, tab: usize) -> Result<bool> {
        if !self.list_open_tabs().contains(&tab) {
            return Ok(false);
        }
        self.tab.index = tab;
        self.tab.send(BringToFrontParams {}).await.map(|_| true)
    }

    pub async fn close_tab(&self) -> Result<()> {
        let target = self.shared.state.lock().tabs[self.tab.index].target.clone();
        self.shared.connection.send("", CloseTargetParams::new(target)).await?;
        self.shared
            .wait_until(TAB_TIMEOUT, |state| state.tabs[self.tab.index].closed.then_some(()))
            .await;
        Ok(())
    }

    /// Opens a blank tab and makes it the current one.
    pub async fn open_tab(&mut self) -> Result<()> {
        let response = self.create_blank_target().await?;
        let attached = self.shared.wait_until(TAB_TIMEOUT, |state| {
            state.tabs.iter().position(|tab| response["targetId"] == *tab.target)
        });
        let tab = attached.await.context("the browser opened no further tab")?;
        self.switch_tab(tab).await.map(drop)
    }

    pub async fn get_title_and_url(&self, tab: usize) -> Result<[String; 2]> {
        let target = self.shared.state.lock().tabs[tab].target.clone();
        let params = GetTargetInfoParams { target_id: Some(target.into()) };
        let reply = self.shared.connection.send("", params).await?;
        Ok(["title", "url"].map(|key| reply["targetInfo"][key].as_str().unwrap_or("").to_owned()))
    }

    async fn create_blank_target(&self) -> Result<Value> {
        let mut params = CreateTargetParams::new("about:blank");
        params.browser_context_id = Some(self.shared.id.clone().into());
        self.shared.connection.send("", params).await
    }

    /// Whether the last action opened a file chooser that has received no files.
    pub fn has_open_file_chooser(&self) -> bool {
        self.shared.state.lock().file_chooser.is_some()
    }

    /// Restores `saved`. Call it before the first navigation.
    pub async fn restore_storage_state(&self, saved: &StorageState) -> Result<()> {
        storage::restore_storage_state(&self.tab, saved).await?;
        self.take_events();
        Ok(())
    }

    pub fn is_connected(&self) -> bool {
        self.shared.connection.is_open()
    }

    /// Resets the per-action state, so that later events are attributed to the new action.
    pub fn begin_action(&self) {
        let mut state = self.shared.state.lock();
        state.in_flight_requests.clear();
        state.file_chooser = None;
        state.socket_sent_at = None;
        state.has_acted = true;
    }

    pub fn take_events(&self) -> EventBuffer {
        let buffer = &mut self.shared.state.lock().events;
        let mut taken = std::mem::take(buffer);
        // Settling does not wait for images, so a pending one stays buffered until it completes.
        let is_pending = |entry: &mut NetworkEntry| entry.is_pending_image();
        buffer
            .network_entries
            .extend(taken.network_entries.extract_if(.., is_pending).take(MAX_BUFFERED_EVENTS / 5));
        taken
    }

    /// Returns the cookies. In the user's own browser, only those that the page's scripts can read.
    pub async fn get_cookies(&self) -> Result<Vec<Value>> {
        if self.is_in_own_browser {
            return self.call_script(self.get_top_document().await?, "getCookies", json!([])).await;
        }
        let params = GetCookiesParams { browser_context_id: Some(self.shared.id.clone().into()) };
        let reply = self.shared.connection.send("", params).await?;
        Ok(reply["cookies"].as_array().into_iter().flatten().map(to_playwright_cookie).collect())
    }

    /// Returns the storage state, omitting any tab that is navigating. Fails if no tab is open,
    /// since the browser may have discarded the cookies. The newest tab becomes the current one.
    pub async fn get_storage_state(&mut self) -> Result<StorageState> {
        let mut origins = Vec::<Value>::new();
        for tab in self.list_open_tabs() {
            self.tab.index = tab;
            let is_new = |candidate: &Value| {
                origins.iter().all(|existing| existing["origin"] != candidate["origin"])
            };
            let origin = self.get_local_storage().await.filter(is_new);
            origins.extend(origin);
        }
        let cookies = self.get_cookies().await?;
        if self.list_open_tabs().is_empty() {
            bail!("the last tab has closed");
        }
        Ok(StorageState { cookies, origins })
    }
}

/// Creates the browser-side context and returns its id.
async fn create_browser_context(browser: &Browser, options: &ContextOptions) -> Result<String> {
    let command = match browser.is_user_browser() {
        // The extension takes its own parameters.
        true => CdpCommand::from_raw("Target.createBrowserContext", options.tab_fence.clone()),
        false => CdpCommand::from(CreateBrowserContextParams {
            dispose_on_detach: Some(true),
            proxy_server: Some(options.proxy_server.clone()),
            proxy_bypass_list: Some(options.proxy_bypass.clone()),
            ..Default::default()
        }),
    };
    let response = browser.connection.send("", command).await?;
    Ok(response["browserContextId"].as_str().context("the browser made no context")?.to_owned())
}

/// Configures downloads and clipboard access for the context `id`.
fn configure_permissions(browser: &Browser, id: &str, options: &ContextOptions) {
    let downloads = SetDownloadBehaviorParams {
        behavior: match options.downloads {
            Some(_) => SetDownloadBehaviorBehavior::Allow,
            None => SetDownloadBehaviorBehavior::Deny,
        },
        browser_context_id: Some(id.to_owned().into()),
        download_path: options.downloads.as_ref().map(|directory| directory.display().to_string()),
        events_enabled: Some(true),
    };
    browser.connection.send_without_reply("", downloads);
    if !options.is_interactive {
        // A page must not read the user's desktop clipboard.
        let read = browser.has_private_clipboard.then_some("clipboardReadWrite");
        let permissions: Vec<_> = read.into_iter().chain(["clipboardSanitizedWrite"]).collect();
        // chromiumoxide has no type for this command.
        let params = json!({ "browserContextId": id, "permissions": permissions });
        browser
            .connection
            .send_without_reply("", CdpCommand::from_raw("Browser.grantPermissions", params));
    }
}

impl Drop for BrowserContext {
    fn drop(&mut self) {
        let SharedContext { id, connection, .. } = &*self.shared;
        // Its sessions stay routed until they detach, so requests of closing pages are still evaluated.
        self.routes.lock().remove(id);
        // Full Chromium detaches from a tab before its page has sent its last beacon.
        for tab in self.shared.state.lock().tabs.iter().filter(|_| !self.is_in_own_browser) {
            connection
                .send_without_reply(&tab.session, SetScriptExecutionDisabledParams::new(true));
        }
        connection.send_without_reply("", DisposeBrowserContextParams::new(id.clone()));
    }
}
