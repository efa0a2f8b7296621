//! Collects the events since `Action::Watch`, for assertions on crashes and unresponsive controls.

use std::sync::Arc;

use crate::{
    page::Page,
    session::url_match::matches_url_pattern,
    trace::{Endpoint, PageError, RecordedRequest},
};

const MAX_EVENTS: usize = 2000;

#[derive(Default)]
pub struct ObservedEvents {
    pub page_errors: Vec<PageError>,
    /// Each request that the guard allowed, with its kind: `Document`, `Fetch`, `Image` and so on.
    pub requests: Vec<(String, RecordedRequest)>,
    /// The number of dialogs, downloads, new tabs and native validation messages.
    pub(in crate::session) side_effect_count: usize,
    /// The page when watching started.
    pub(in crate::session) snapshot: Arc<Page>,
}

impl ObservedEvents {
    pub(super) fn record_events(
        &mut self,
        page_errors: impl Iterator<Item = PageError>,
        requests: impl Iterator<Item = (String, RecordedRequest)>,
    ) {
        self.page_errors
            .extend(page_errors.take(MAX_EVENTS.saturating_sub(self.page_errors.len())));
        self.requests.extend(requests.take(MAX_EVENTS.saturating_sub(self.requests.len())));
    }

    /// Returns the statuses of the responses from `endpoint`.
    pub(in crate::session) fn get_statuses<'a>(
        &'a self,
        endpoint: &'a Endpoint,
    ) -> impl Iterator<Item = u16> + 'a {
        let matches_endpoint = |request: &RecordedRequest| {
            request.method == endpoint.method
                && matches_url_pattern(&request.url, &endpoint.pattern.to_string())
        };
        self.requests
            .iter()
            .filter(move |(_, request)| matches_endpoint(request))
            .filter_map(|(_, request)| request.status)
    }
}
