use std::path::PathBuf;

use url::Url;

use crate::{
    runner::{launcher::BrowserOptions, load::Overrides},
    scenario::{ValueError, parse_locale, parse_viewport},
};

/// The flags of every command that drives a browser.
#[derive(clap::Args)]
#[command(next_help_heading = "Browser")]
pub struct BrowserArgs {
    /// Show the browser.
    #[arg(long)]
    pub headed: bool,
    /// The browser executable to launch. Overrides QA_BROWSER.
    #[arg(long, value_name = "FILE", value_parser = resolve_executable)]
    executable_path: Option<PathBuf>,
    /// Connect to a running Chrome at this CDP endpoint, and use an isolated context.
    #[arg(long, value_name = "URL")]
    cdp_endpoint: Option<Url>,
    /// Use tabs in your own signed-in browser, through the extension that `qa extension` writes.
    #[arg(long, conflicts_with_all = ["executable_path", "cdp_endpoint", "storage_state"])]
    own_browser: bool,
    /// One of Playwright's device names, such as "iPhone 15".
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// The viewport size, such as 1440x900.
    #[arg(long, alias = "viewport-size", value_name = "WxH", value_parser = parse_viewport_size)]
    viewport: Option<(u32, u32)>,
    /// The browser's locale, such as de-DE.
    #[arg(long, value_parser = parse_locale)]
    locale: Option<String>,
    /// The browser's time zone, such as Europe/Berlin.
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// Load cookies and local storage from this Playwright storage state file.
    #[arg(long, value_name = "FILE")]
    storage_state: Option<PathBuf>,
}

pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

fn resolve_executable(name: &str) -> Result<PathBuf, &'static str> {
    which::which(name).map_err(|_| "No executable was found at this path or on PATH.")
}

/// Parses `text` as a viewport size. Also accepts Playwright's `1280,720` format.
fn parse_viewport_size(text: &str) -> Result<(u32, u32), ValueError> {
    parse_viewport(&text.replace(',', "x"))
}

impl BrowserArgs {
    pub fn into_options(self, url: Option<Url>, disposable: bool) -> (BrowserOptions, Overrides) {
        let Self {
            headed, cdp_endpoint, storage_state, device, viewport, locale, timezone, ..
        } = self;
        let own_browser = self.own_browser;
        (
            BrowserOptions { headed, executable: self.executable_path, cdp_endpoint, own_browser },
            Overrides { url, disposable, storage_state, device, viewport, locale, timezone },
        )
    }
}
