//! Opens sessions in a browser that is launched or connected to on first use.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use anyhow::Context;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::{
    browser::{Browser, extension},
    guard::{BlockingProxy, DISABLED_FEATURES, build_launch_flags},
    scenario::{Guardrail, Scenario},
    session::{Session, SessionOptions, StorageState, resolve_screen},
};

const REMOTE_BROWSER_NOTICE: &str = "qa did not launch this browser, so the fence cannot cover DNS lookups, \
                         WebRTC over UDP, or the browser's own background traffic.";
const OWN_BROWSER_NOTICE: &str = "This is your own browser, so the fence cannot cover DNS lookups, bare \
    connections, WebRTC, other extensions or the browser's own traffic, and writes by shared and \
    service workers are not held.";
const OWN_BROWSER_SETTINGS_NOTICE: &str = "Your browser keeps its own sign-in, proxy and certificates: \
    `storage_state`, `proxy` and `ignore_https_errors` apply only to the specs.";
/// A connection attempt within this delay is from the run's next scenario, and would fail too.
const RECONNECT_DELAY: Duration = Duration::from_secs(1);

/// Which browser to use.
#[derive(Clone, Default)]
pub struct BrowserOptions {
    pub headed: bool,
    /// If `None`, qa searches for an installed browser.
    pub executable: Option<PathBuf>,
    pub cdp_endpoint: Option<Url>,
    pub own_browser: bool,
}

impl BrowserOptions {
    /// Records in `scenario` whether it starts from the user's own sign-in, for roaming and specs.
    pub fn apply_to_scenario(&self, scenario: &mut Scenario) {
        scenario.access.own_browser = self.own_browser;
    }
}

/// Opens sessions in one browser. Dropping it terminates a browser that it launched.
pub struct Launcher {
    browser_options: BrowserOptions,
    flags: Vec<String>,
    notify: Arc<dyn Fn(&str) + Send + Sync>,
    interrupt: Arc<OnceLock<CancellationToken>>,
    /// The time and error of the last failed connection to the extension.
    last_connection_failure: parking_lot::Mutex<Option<(Instant, String)>>,
    browser: Mutex<Option<Arc<Browser>>>,
    /// Receives and blocks the browser's own background traffic.
    _blocking_proxy: BlockingProxy,
}

/// Detects the errors in `scenario` that would otherwise appear only when a session opens.
pub fn validate_session_settings(scenario: &Scenario) -> Result<(), crate::failure::Failure> {
    resolve_screen(&scenario.emulation).map_err(crate::failure::Failure::usage)?;
    let state = scenario.access.storage_state.as_deref().map(StorageState::load);
    state.transpose().map(drop).map_err(crate::failure::Failure::usage)
}

/// Returns the directory that stores the pairing with the extension.
pub fn get_pairing_directory() -> anyhow::Result<PathBuf> {
    super::get_data_directory()
        .context("there is no data directory to store the pairing in. Set QA_HOME")
}

impl Launcher {
    /// Creates a launcher whose browser can reach only the origins of `scenarios`.
    pub async fn new(
        browser_options: BrowserOptions,
        scenarios: &[Scenario],
        notify: impl Fn(&str) + Send + Sync + 'static,
    ) -> anyhow::Result<Self> {
        let blocking_proxy = BlockingProxy::deny_all().await?;
        let has_connection_settings = |Scenario { access, .. }: &Scenario| {
            access.storage_state.is_some() || access.proxy.is_some() || access.ignore_https_errors
        };
        if browser_options.own_browser && scenarios.iter().any(has_connection_settings) {
            notify(OWN_BROWSER_SETTINGS_NOTICE);
        }
        Ok(Launcher {
            browser_options,
            flags: build_launch_flags(scenarios, &blocking_proxy),
            notify: Arc::new(notify),
            interrupt: Arc::default(),
            last_connection_failure: Default::default(),
            browser: Mutex::default(),
            _blocking_proxy: blocking_proxy,
        })
    }

    /// Makes Stop in the extension's pop-up cancel `interrupt`, as Ctrl-C does.
    pub fn interrupt_on_stop(&self, interrupt: CancellationToken) {
        self.interrupt.get_or_init(|| interrupt);
    }

    /// Returns the browser, launching it if it is not running.
    pub async fn get_or_launch_browser(&self) -> anyhow::Result<Arc<Browser>> {
        let mut current = self.browser.lock().await;
        if let Some(browser) = current.as_ref().filter(|browser| browser.is_alive()) {
            return Ok(browser.clone());
        }
        let BrowserOptions { headed, executable, cdp_endpoint, own_browser } =
            &self.browser_options;
        let browser = match (cdp_endpoint, executable) {
            _ if *own_browser => self.connect_to_own_browser().await?,
            (Some(endpoint), _) => {
                (self.notify)(REMOTE_BROWSER_NOTICE);
                Browser::connect(endpoint).await?
            }
            (None, Some(executable)) => {
                Browser::launch_from(executable, *headed, &self.flags, DISABLED_FEATURES).await?
            }
            (None, None) => Browser::launch(*headed, &self.flags, DISABLED_FEATURES).await?,
        };
        Ok(current.insert(Arc::new(browser)).clone())
    }

    async fn connect_to_own_browser(&self) -> anyhow::Result<Browser> {
        if let Some((failed_at, reason)) = self.last_connection_failure.lock().as_mut()
            && failed_at.elapsed() < RECONNECT_DELAY
        {
            *failed_at = Instant::now();
            anyhow::bail!("{reason}");
        }
        let connection = extension::accept_connection(&get_pairing_directory()?, &*self.notify)
            .await
            .inspect_err(|error| {
                *self.last_connection_failure.lock() = Some((Instant::now(), format!("{error:#}")));
            })?;
        (self.notify)(OWN_BROWSER_NOTICE);
        let (notify, interrupt) = (self.notify.clone(), self.interrupt.clone());
        Ok(Browser::from_extension(connection, move |reason| {
            notify(&format!("qa has lost the browser: {reason}."));
            interrupt.get().inspect(|token| token.cancel());
        }))
    }

    /// Opens a session in a clean context, or in new tabs of the user's own browser.
    pub async fn open_session(
        &self,
        scenario: &Arc<Scenario>,
        name: &str,
        rules: &[Guardrail],
        options: SessionOptions,
    ) -> anyhow::Result<Session> {
        Session::open(&*self.get_or_launch_browser().await?, scenario.clone(), name, rules, options)
            .await
    }
}
