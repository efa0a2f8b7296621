//! One client's state, which every tool works on: its browser, its view and the pending reply.

use std::sync::Arc;

use indexmap::IndexSet;

use super::{
    backend::{ClientBrowser, SessionRecording},
    outline::{PageOutline, quote_text},
    view::ClientPageView,
};
use crate::{
    interaction::ElementRef,
    page::normalize_whitespace,
    session::{Result, Session, StepError, fail},
    text::truncate::truncate_bytes,
    trace::{Locator, LocatorPart},
};

const MAX_EVENTS_PER_KIND: usize = 5;
const MAX_EVENT_LENGTH: usize = 300;

pub struct McpClient {
    pub browser: ClientBrowser,
    pub(super) view: ClientPageView,
    /// The maximum number of tokens of a page or a log listing in one reply.
    pub(super) token_budget: usize,
    /// The lines of the pending reply. They are redacted when the reply is built.
    pub(super) reply_lines: Vec<String>,
    pub(super) image: Option<(String, Vec<u8>)>,
    /// The control whose file chooser is open.
    pub(super) file_chooser_control: Option<ElementRef>,
    pub(super) task_count: usize,
}

impl McpClient {
    pub fn new(browser: ClientBrowser, token_budget: usize) -> Self {
        McpClient {
            browser,
            view: ClientPageView::default(),
            token_budget,
            reply_lines: Vec::new(),
            image: None,
            file_chooser_control: None,
            task_count: 0,
        }
    }

    pub(super) fn close_browser(&mut self) {
        self.browser.close();
        self.view.invalidate_refs();
        self.file_chooser_control = None;
        self.reply_lines = vec!["The browser is closed.".into()];
    }

    /// Returns the active recording. With a scenario, the first call starts one.
    pub(super) async fn ensure_recording(&mut self) -> Result<&mut SessionRecording> {
        self.browser.start(None).await?;
        Ok(self.browser.recording.as_mut().expect("it was started"))
    }

    pub(super) async fn ensure_session(&mut self) -> Result<&mut Session> {
        Ok(&mut self.ensure_recording().await?.session)
    }

    pub(super) fn redact_text(&self, text: &str) -> String {
        match &self.browser.recording {
            Some(recording) => recording.session.redact_text(text),
            None => crate::guard::Redactor::new(&self.browser.options().scenario.secrets)
                .redact_text(text),
        }
    }

    /// Returns an outline of the current page, which may have changed since the last reply.
    pub(super) async fn capture_outline(&mut self) -> Result<PageOutline> {
        let session = self.ensure_session().await?;
        let page = session.take_snapshot().await?;
        Ok(PageOutline::from_page(page, &|text| session.redact_text(text)))
    }

    pub(super) async fn resolve_targets<const N: usize>(
        &mut self,
        targets: [&str; N],
    ) -> Result<[ElementRef; N]> {
        let elements = self.resolve_target_list(&targets).await?;
        Ok(elements.try_into().ok().expect("there is one for each target"))
    }

    /// Resolves `targets`, each a ref or a CSS selector that matches exactly one element.
    pub(super) async fn resolve_target_list(
        &mut self,
        targets: &[&str],
    ) -> Result<Vec<ElementRef>> {
        let session = self.ensure_session().await?;
        let (page, mut elements) = (session.refresh_snapshot().await?, Vec::new());
        let is_unchanged = Arc::ptr_eq(&page, &self.view.last_outline().page);
        let new_outline =
            (!is_unchanged).then(|| PageOutline::from_page(page, &|text| self.redact_text(text)));
        let outline = new_outline.as_ref().unwrap_or(self.view.last_outline());
        let session = &self.browser.recording.as_ref().expect("it was started").session;
        for target in targets {
            let trimmed = target.trim().trim_matches(['[', ']', '@']);
            let ref_number = trimmed
                .strip_prefix("ref=")
                .unwrap_or(trimmed)
                .strip_prefix('e')
                .and_then(|digits| digits.parse().ok());
            let element = match ref_number {
                Some(ref_number) => outline.get_element(
                    self.view
                        .resolve_ref(ref_number, outline)
                        .map_err(|error| StepError::Failed(error.to_string()))?,
                ),
                None => {
                    let locator = Locator(vec![LocatorPart::Css { selector: target.into() }]);
                    let (count, key, _) =
                        session.resolve_locator(&locator).await.unwrap_or_default();
                    match key.and_then(|key| outline.page.find(key)) {
                        Some(element) => element,
                        None => fail!(
                            "{} is not a ref, and as a CSS selector it finds {count} elements, not one that is visible. Use a ref such as e5",
                            quote_text(target)
                        ),
                    }
                }
            };
            elements.push(ElementRef::from_element(&outline.page, element));
        }
        Ok(elements)
    }

    /// Appends up to `MAX_EVENTS_PER_KIND` distinct `items` to the reply, each prefixed with `label`.
    pub(super) fn append_items(&mut self, label: &str, items: impl Iterator<Item = String>) {
        let items: IndexSet<_> = items.collect();
        for item in items.iter().take(MAX_EVENTS_PER_KIND) {
            self.reply_lines.push(format!(
                "{label}: {}",
                truncate_bytes(&normalize_whitespace(&self.redact_text(item)), MAX_EVENT_LENGTH)
            ));
        }
        if items.len() > MAX_EVENTS_PER_KIND {
            self.reply_lines.push(format!("{label}: {} more", items.len() - MAX_EVENTS_PER_KIND));
        }
    }
}
