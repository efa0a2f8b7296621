//! Stores console messages and network requests for later queries.

use std::collections::VecDeque;

use crate::{
    browser::EventBuffer,
    trace::{Denial, Dialog, PageError, RecordedRequest},
};

const MAX_ENTRIES: usize = 1000;

#[derive(Default)]
pub struct EventLog {
    /// Counts the pages that have loaded.
    page_count: usize,
    /// The page index, level and text of each console message.
    console: VecDeque<(usize, String, String)>,
    /// The page index and resource type of each request.
    requests: VecDeque<(usize, String, RecordedRequest)>,
    unreported_events: PageEvents,
    reported_denial_count: usize,
}

/// The events other than DOM changes since the last `take_page_events`. Not redacted.
#[derive(Default)]
pub struct PageEvents {
    pub page_errors: Vec<PageError>,
    /// The requests that the guard allowed and that failed.
    pub failed_requests: Vec<RecordedRequest>,
    pub denials: Vec<Denial>,
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<String>,
}

impl EventLog {
    /// Appends `events`. `rules` has, for each network entry, the rule that blocked it.
    pub(super) fn record_events(&mut self, events: &EventBuffer, rules: &[Option<String>]) {
        let EventBuffer {
            network_entries: entries, console, page_errors, dialogs, downloads, ..
        } = events;
        self.page_count +=
            usize::from(entries.iter().any(|entry| entry.is_top_level && entry.status.is_some()));
        for (entry, rule) in entries.iter().zip(rules) {
            let blocked = rule.as_ref().map(|rule| format!("blocked by the guard: {rule}"));
            let request = RecordedRequest {
                method: entry.method.clone(),
                url: entry.url.clone(),
                status: entry.status.filter(|_| rule.is_none()),
                failure: blocked.or(entry.failure.clone()),
            };
            // The browser requests the favicon automatically.
            if rule.is_none() && has_failed(&request) && !request.url.ends_with("/favicon.ico") {
                self.unreported_events.failed_requests.push(request.clone());
            }
            self.requests.push_back((self.page_count, entry.kind.clone(), request));
        }
        self.console
            .extend(console.iter().cloned().map(|(level, text)| (self.page_count, level, text)));
        self.console.drain(..self.console.len().saturating_sub(MAX_ENTRIES));
        self.requests.drain(..self.requests.len().saturating_sub(MAX_ENTRIES));
        self.unreported_events.page_errors.extend_from_slice(page_errors);
        self.unreported_events.dialogs.extend_from_slice(dialogs);
        self.unreported_events.downloads.extend_from_slice(downloads);
    }

    /// Returns the events since the last call. `denials` are all those of the session.
    pub(super) fn take_unreported(&mut self, denials: &[Denial]) -> PageEvents {
        let reported_count = std::mem::replace(&mut self.reported_denial_count, denials.len());
        let denials = denials[reported_count..].to_vec();
        PageEvents { denials, ..std::mem::take(&mut self.unreported_events) }
    }

    /// Returns the level and text of the current page's messages, or with `all` of every page's.
    pub fn console_messages(&self, all: bool) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.console.iter().filter(move |(page, ..)| all || *page == self.page_count);
        entries.map(|(_, level, text)| (&**level, &**text))
    }

    /// Returns the logged requests. Without `include_assets`, an asset is listed only if it failed.
    pub fn requests(
        &self,
        all: bool,
        include_assets: bool,
    ) -> impl Iterator<Item = &RecordedRequest> {
        let entries = self.requests.iter().filter(move |(page, kind, request)| {
            let is_asset =
                !matches!(&**kind, "Document" | "XHR" | "Fetch" | "EventSource" | "Ping");
            (all || *page == self.page_count)
                && (include_assets || !is_asset || has_failed(request))
        });
        entries.map(|(.., request)| request)
    }
}

fn has_failed(request: &RecordedRequest) -> bool {
    request.status >= Some(400)
        || request.failure.as_ref().is_some_and(|failure| failure != "net::ERR_ABORTED")
}
