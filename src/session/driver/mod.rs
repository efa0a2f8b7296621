//! Owns the browser context, and reads from its page: snapshots, locators and screenshots.

mod masking;
mod measurements;
mod preview;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::json;
use url::Url;

use self::masking::with_masked_secrets;
pub use self::{
    measurements::{FetchedPage, LayoutMeasurements},
    preview::{PreviewFrame, PreviewListener, TabSummary},
};
use super::{
    SessionOptions,
    devices::resolve_screen,
    error::{Result, StepError, fail},
    policy::PolicyEnforcer,
    recorder::Recorder,
};
use crate::{
    browser::{
        Browser, BrowserContext, ContextOptions, PendingWork, ScreenshotArea, SettleMode,
        StaleElementError, StorageState,
    },
    guard::BlockingProxy,
    page::{ElementId, LocatorHints, Page},
    scenario::{Origins, Scenario},
    trace::{Action, Locator, Step},
};

/// How long a snapshot is retried while its document is being replaced.
const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(10);
const SNAPSHOT_RETRY_INTERVAL: Duration = Duration::from_millis(2);
/// Lets the page start new work before it is checked for being settled.
const SETTLE_DELAY: Duration = Duration::from_millis(25);
const MANUAL_LOAD_TIMEOUT: Duration = Duration::from_secs(3);

pub struct DriverTab {
    /// The tab's index in the flow.
    pub index: usize,
    pub is_current: bool,
    pub title: String,
    pub url: String,
}

/// An isolated browser context and the cached snapshot of its current tab.
pub struct PageDriver {
    pub context: BrowserContext,
    pub proxy: BlockingProxy,
    /// The cached snapshot. An action invalidates it.
    page: Option<Arc<Page>>,
    /// The options of drop-downs that list them only while open. They are added to each snapshot.
    pub dropdown_options: HashMap<String, Vec<String>>,
    enforcer: Arc<PolicyEnforcer>,
    preview_listener: Option<Arc<dyn PreviewListener>>,
    is_user_browser: bool,
    /// The origins whose local storage has been scanned for tokens.
    scanned_origins: Vec<url::Origin>,
}

impl PageDriver {
    /// Opens a context in `browser` whose traffic `enforcer` controls.
    pub async fn open(
        browser: &Browser,
        scenario: &Scenario,
        options: &SessionOptions,
        enforcer: Arc<PolicyEnforcer>,
    ) -> anyhow::Result<Self> {
        let proxy = BlockingProxy::open(scenario).await?;
        let guard = enforcer.guard();
        let has_extra_origins = scenario.origins != Origins::Listed(Vec::new());
        let settings = ContextOptions {
            proxy_server: proxy.get_server_url(),
            proxy_bypass: proxy.format_bypass_list(),
            tab_fence: guard.get_tab_policy(),
            page_policy: guard.get_page_policy(options.is_manual),
            intercept_all_requests: guard.has_request_rules()
                || has_extra_origins
                || !scenario.access.headers.is_empty(),
            screen: resolve_screen(&scenario.emulation)?,
            locale: scenario.emulation.locale.clone().unwrap_or("en-US".into()),
            timezone: scenario.emulation.timezone.clone(),
            ignore_https_errors: scenario.access.ignore_https_errors && !browser.is_user_browser(),
            downloads: options.downloads.clone(),
            is_interactive: options.is_manual,
        };
        let driver = PageDriver {
            context: BrowserContext::open(browser, settings, enforcer.clone()).await?,
            proxy,
            page: None,
            dropdown_options: HashMap::new(),
            enforcer,
            preview_listener: options.preview_listener.clone(),
            is_user_browser: browser.is_user_browser(),
            scanned_origins: Vec::new(),
        };
        driver.restore_sign_in(scenario).await?;
        Ok(driver)
    }

    async fn restore_sign_in(&self, scenario: &Scenario) -> anyhow::Result<()> {
        let access = &scenario.access;
        let Some(path) = access.storage_state.as_ref().filter(|_| !access.own_browser) else {
            return Ok(());
        };
        let storage_state = StorageState::load(path)?;
        let storage_entries = storage_state
            .origins
            .iter()
            .flat_map(|origin| origin["localStorage"].as_array())
            .flatten();
        self.enforcer.register_tokens(storage_state.cookies.iter().chain(storage_entries));
        self.context.restore_storage_state(&storage_state).await
    }

    /// Registers the local storage tokens of the user's profile for redaction, once per origin.
    async fn register_profile_tokens(&mut self, page: &Page) {
        let Ok(origin) = url::Url::parse(&page.url).map(|url| url.origin()) else { return };
        if !self.scanned_origins.contains(&origin)
            && origin.is_tuple()
            && let Some(storage) = self.context.get_local_storage().await
        {
            self.enforcer.register_tokens(storage["localStorage"].as_array().into_iter().flatten());
            self.scanned_origins.push(origin);
        }
    }

    pub fn get_cached_page(&self) -> Option<&Page> {
        self.page.as_deref()
    }

    pub fn clone_cached_page(&self) -> Option<Arc<Page>> {
        self.page.clone()
    }

    pub fn invalidate_snapshot(&mut self) {
        self.page = None;
    }

    /// Returns the cached snapshot, or takes one if there is none.
    pub async fn get_page(&mut self, recorder: &mut Recorder) -> Result<Arc<Page>> {
        match &self.page {
            Some(page) => Ok(page.clone()),
            None => self.take_snapshot(recorder).await,
        }
    }

    /// Takes a new snapshot and caches it.
    pub async fn take_snapshot(&mut self, recorder: &mut Recorder) -> Result<Arc<Page>> {
        let started = Instant::now();
        let mut page = loop {
            self.leave_closed_tab(recorder).await?;
            match self.context.take_snapshot().await {
                Err(error)
                    if error.is::<StaleElementError>() && started.elapsed() < SNAPSHOT_TIMEOUT =>
                {
                    tokio::time::sleep(SNAPSHOT_RETRY_INTERVAL).await;
                    self.context.wait_until_settled(None, SettleMode::Default).await?;
                }
                result => break result.map_err(StepError::Internal)?,
            }
        };
        if !self.dropdown_options.is_empty() {
            page.populate_options(&self.dropdown_options);
        }
        if let Err(denial) = self.enforcer.guard().inspect_page(&page) {
            self.enforcer.record_denial(denial, true);
        }
        let page = Arc::new(page);
        if self.is_user_browser {
            self.register_profile_tokens(&page).await;
        }
        self.page = Some(page.clone());
        Ok(page)
    }

    /// Waits for the page to settle according to `settle_mode`, then takes a snapshot.
    pub async fn take_settled_snapshot(
        &mut self,
        recorder: &mut Recorder,
        settle_mode: SettleMode,
    ) -> Result<Arc<Page>> {
        if settle_mode == SettleMode::Default {
            tokio::time::sleep(SETTLE_DELAY).await;
        }
        self.context.wait_until_settled(None, settle_mode).await?;
        self.take_snapshot(recorder).await
    }

    /// Returns the cached snapshot if the DOM revision is unchanged, otherwise takes a new one.
    pub async fn refresh_snapshot(&mut self, recorder: &mut Recorder) -> Result<Arc<Page>> {
        if let Some(page) = &self.page
            && let Ok(top) = self.context.get_top_document().await
            && page.nodes.iter().all(|node| node.document == top)
            && self.context.call_script(top, "getRevision", json!([])).await.ok()
                == Some(page.revision)
        {
            return Ok(page.clone());
        }
        self.take_snapshot(recorder).await
    }

    /// Switches to the opener tab if the current tab, such as a pop-up, has closed itself.
    async fn leave_closed_tab(&mut self, recorder: &mut Recorder) -> Result<()> {
        if self.context.list_open_tabs().contains(&self.context.tab()) {
            return Ok(());
        }
        let Some(tab) = self.context.find_fallback_tab() else { fail!("the last tab has closed") };
        self.context.switch_tab(tab).await?;
        self.context.wait_until_settled(None, SettleMode::Default).await?;
        let index = recorder.tabs.get_indices(&self.context).1;
        recorder.record_step(Step::Action(Action::SwitchTab { index }.into()));
        Ok(())
    }

    pub async fn list_tabs(&self, recorder: &mut Recorder) -> Result<Vec<DriverTab>> {
        // A page may open a tab by itself.
        recorder.tabs.register_new_tabs(&self.context);
        let ((indices, current), mut tabs) = (recorder.tabs.get_indices(&self.context), Vec::new());
        for index in indices {
            let Some(tab_id) = recorder.tabs.get_tab_id(index) else { continue };
            let [title, url] = self.context.get_title_and_url(tab_id).await?;
            tabs.push(DriverTab { index, is_current: index == current, title, url });
        }
        Ok(tabs)
    }

    pub fn describe_element(&self, element: ElementId) -> String {
        let found = self.page.as_ref().and_then(|page| page.find(element));
        found.map_or("the element".into(), |element| element.to_string())
    }

    /// Generates the spec's locator for `element`, subject to `hints`.
    pub async fn generate_locator(
        &self,
        element: ElementId,
        hints: &LocatorHints,
    ) -> Result<Locator> {
        if let Some(found) = self.page.as_ref().and_then(|page| page.find(element))
            && found.ancestors().any(|ancestor| ancestor.has_closed_shadow_root)
        {
            fail!("{found} is in a closed shadow root, which no Playwright locator can enter");
        }
        Ok(self.context.generate_locator(element, hints).await?)
    }

    /// Returns the element to click for `element`: the label, for a styled checkbox.
    pub async fn get_click_target(&self, element: ElementId) -> Result<ElementId> {
        let id = self
            .context
            .call_on_element(element, "getClickTarget", serde_json::Value::Null)
            .await?;
        Ok(ElementId { id, ..element })
    }

    /// Scrolls `area`, or the page, by `viewport_count` viewports without recording a step.
    /// Returns false if the scroll position did not change.
    pub async fn scroll_unrecorded(
        &mut self,
        area: Option<ElementId>,
        viewport_count: f64,
    ) -> Result<bool> {
        let document = match area {
            Some(area) => area.document,
            None => self.context.get_top_document().await?,
        };
        let arguments = serde_json::json!([area.map(|area| area.id), viewport_count]);
        let moved = self.context.call_script(document, "scrollByScreens", arguments).await?;
        self.context.wait_until_settled(None, SettleMode::Default).await?;
        self.page = None;
        Ok(moved)
    }

    /// Returns the unfinished work of the last action.
    pub async fn get_pending_work(&self) -> Result<PendingWork> {
        match self.context.get_activity().await.map_err(StepError::from) {
            // The document is being replaced.
            Err(StepError::Stale) => {
                Ok(PendingWork { is_awaiting_reply: true, ..Default::default() })
            }
            activity => Ok(activity?.pending),
        }
    }

    pub async fn measure_layout(&self) -> Result<LayoutMeasurements> {
        Ok(self
            .context
            .call_script(self.context.get_top_document().await?, "measureLayout", json!([]))
            .await?)
    }

    /// Measures the layout at `width`, then restores the viewport. The resize is not recorded in
    /// the flow and may change the page's state.
    pub async fn measure_layout_at(
        &mut self,
        recorder: &mut Recorder,
        width: u32,
    ) -> Result<LayoutMeasurements> {
        self.page = None;
        self.context.set_width(Some(width)).await?;
        let layout = async {
            self.take_settled_snapshot(recorder, SettleMode::Default).await?;
            self.measure_layout().await
        };
        let layout = layout.await;
        self.context.set_width(None).await?;
        self.take_settled_snapshot(recorder, SettleMode::Default).await?;
        layout
    }

    /// Fetches `urls` concurrently. The guard evaluates these requests like the page's own.
    pub async fn fetch_pages(&self, urls: &[&Url]) -> Result<Vec<FetchedPage>> {
        let top = self.context.get_top_document().await?;
        Ok(self.context.call_script(top, "fetchPages", json!([urls])).await?)
    }

    /// Takes a screenshot with secrets masked.
    pub async fn take_screenshot(&mut self) -> Option<Vec<u8>> {
        with_masked_secrets(&self.context, &self.enforcer, async |context| {
            context.take_screenshot().await
        })
        .await?
        .ok()
    }

    /// Captures `area` as an image in `format`, with secrets masked.
    pub async fn capture_screenshot(
        &mut self,
        format: &str,
        area: ScreenshotArea,
    ) -> Result<Vec<u8>> {
        let masked = with_masked_secrets(&self.context, &self.enforcer, async |context| {
            context.capture_screenshot(format, area).await
        });
        masked
            .await
            .ok_or(StepError::Stale)?
            .map_err(|error| StepError::Failed(format!("{error:#}")))
    }

    pub async fn send_preview_frame(&self) {
        if let Some(listener) = &self.preview_listener {
            preview::send_frame(&**listener, &self.context, &self.enforcer).await;
        }
    }

    /// Opens `url` for manual use. Waits at most `MANUAL_LOAD_TIMEOUT` for the page to load.
    pub async fn open_for_manual_use(&self, url: &Url) -> anyhow::Result<()> {
        let navigation = self.context.navigate_to_url(url.as_str());
        match tokio::time::timeout(MANUAL_LOAD_TIMEOUT, navigation).await.unwrap_or(Ok(None))? {
            // The browser now shows its own prompt for basic authentication.
            Some(error) if error == "net::ERR_INVALID_AUTH_CREDENTIALS" => Ok(()),
            Some(error) if error.contains("ERR_CERT") => anyhow::bail!(
                "cannot open {url}: {error}. For a self-signed certificate, add --ignore-https-errors"
            ),
            Some(error) => {
                anyhow::bail!(
                    "cannot open {url}: {}",
                    self.proxy.take_proxy_failure().unwrap_or(error)
                )
            }
            None => Ok(()),
        }
    }
}
