//! Sends a screenshot to the live preview after each action.

use std::time::Duration;

use serde::Serialize;

use super::masking::with_masked_secrets;
use crate::{browser::BrowserContext, session::policy::PolicyEnforcer};

/// Keeps a tab that cannot render from blocking the run.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(2);

pub trait PreviewListener: Send + Sync {
    /// Returns whether to capture a frame. A screenshot slows the run, so this is checked first.
    fn needs_frame(&self) -> bool;
    fn receive_frame(&self, frame: PreviewFrame);
}

/// A screenshot and the list of tabs, with secrets masked.
pub struct PreviewFrame {
    pub jpeg: Vec<u8>,
    pub tabs: Vec<TabSummary>,
}

#[derive(Debug, Clone, Serialize)]
pub struct TabSummary {
    pub title: String,
    pub url: String,
    pub is_current: bool,
}

pub async fn send_frame(
    listener: &dyn PreviewListener,
    context: &BrowserContext,
    enforcer: &PolicyEnforcer,
) {
    if !listener.needs_frame() {
        return;
    }
    let screenshot = with_masked_secrets(context, enforcer, async |context| {
        tokio::time::timeout(SCREENSHOT_TIMEOUT, context.take_screenshot()).await
    });
    let Some(Ok(Ok(jpeg))) = screenshot.await else { return };
    let mut tabs = Vec::new();
    for tab in context.list_open_tabs() {
        if let Ok(heading) = context.get_title_and_url(tab).await {
            let [title, url] = heading.map(|text| enforcer.lock_redactor().redact_text(&text));
            tabs.push(TabSummary { title, url, is_current: tab == context.tab() });
        }
    }
    listener.receive_frame(PreviewFrame { jpeg, tabs });
}
