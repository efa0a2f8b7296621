//! The configuration of a browser context.

use std::path::PathBuf;

use serde_json::Value;

use super::ScreenMetrics;

pub struct ContextOptions {
    pub proxy_server: String,
    pub proxy_bypass: String,
    /// For the extension, whose tabs cannot use a separate proxy: see `Guard::get_tab_policy`.
    pub tab_fence: Value,
    /// For the page script: see `Guard::get_page_policy`.
    pub page_policy: Value,
    /// Intercepts scripts and images too, not only the requests that could be writes.
    pub intercept_all_requests: bool,
    pub screen: ScreenMetrics,
    pub locale: String,
    pub timezone: Option<String>,
    pub ignore_https_errors: bool,
    /// The download directory. If `None`, downloads are denied.
    pub downloads: Option<PathBuf>,
    /// The user controls the browser and answers its dialogs.
    pub is_interactive: bool,
}
