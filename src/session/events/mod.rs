//! Moves the browser's events and the policy's request log into the trace, and keeps what later
//! assertions and queries need.

mod blocked;
mod log;
mod observed;

use std::sync::Arc;

use self::blocked::{EXTENSION_RULE, find_blocking_rule, may_be_required};
pub use self::{
    blocked::{build_endpoint, list_blocked_urls},
    log::{EventLog, PageEvents},
    observed::ObservedEvents,
};
use super::{
    driver::PageDriver,
    policy::{PolicyEnforcer, RequestLog},
    recorder::Recorder,
};
use crate::{
    browser::{EventBuffer, NetworkEntry},
    guard::{BlockingProxy, FENCE_RULE},
    trace::{Denial, PageError, RecordedRequest},
};

/// The events and requests since the last `drain_events`.
pub struct DrainedEvents {
    pub events: EventBuffer,
    pub request_log: RequestLog,
    pub blocking_denial: Option<Denial>,
}

pub struct EventCollector {
    enforcer: Arc<PolicyEnforcer>,
    is_user_browser: bool,
    dialog_messages: Vec<String>,
    downloads: Vec<String>,
    /// The fence blocked a resource that the page may have needed.
    has_blocked_resources: bool,
    observed: ObservedEvents,
    log: EventLog,
    is_log_enabled: bool,
}

impl EventCollector {
    pub fn new(enforcer: Arc<PolicyEnforcer>, is_user_browser: bool) -> Self {
        EventCollector {
            enforcer,
            is_user_browser,
            dialog_messages: Vec::new(),
            downloads: Vec::new(),
            has_blocked_resources: false,
            observed: ObservedEvents::default(),
            log: EventLog::default(),
            is_log_enabled: false,
        }
    }

    pub fn dialog_messages(&self) -> &[String] {
        &self.dialog_messages
    }

    pub fn downloads(&self) -> &[String] {
        &self.downloads
    }

    pub fn has_blocked_resources(&self) -> bool {
        self.has_blocked_resources
    }

    pub fn observed(&self) -> &ObservedEvents {
        &self.observed
    }

    pub fn add_side_effects(&mut self, count: usize) {
        self.observed.side_effect_count += count;
    }

    /// Discards the observed events, so that event assertions cover only what follows.
    pub fn start_watching(&mut self, driver: &PageDriver, recorder: &mut Recorder) {
        self.drain_events(driver, recorder);
        let snapshot = driver.clone_cached_page().unwrap_or_default();
        self.observed = ObservedEvents { snapshot, ..ObservedEvents::default() };
    }

    pub fn enable_log(&mut self) {
        self.is_log_enabled = true;
    }

    pub fn log(&self) -> &EventLog {
        &self.log
    }

    pub fn take_page_events(&mut self, recorder: &Recorder) -> PageEvents {
        self.log.take_unreported(&recorder.trace().denials)
    }

    /// Moves the buffered events of `driver` and the enforcer's request log into `recorder`.
    pub fn drain_events(&mut self, driver: &PageDriver, recorder: &mut Recorder) -> DrainedEvents {
        let events = driver.context.take_events();
        let request_log = self.enforcer.take_request_log();
        let find_rule =
            |entry| find_blocking_rule(entry, &request_log, &self.enforcer, self.is_user_browser);
        let rules: Vec<_> = events.network_entries.iter().map(find_rule).collect();
        if self.is_log_enabled {
            self.log.record_events(&events, &rules);
        }
        self.record_blocked_origins(&driver.proxy, &events, &request_log, recorder);
        self.record_denials(&events, &request_log, recorder);
        self.record_page_events(&events, &rules, recorder);
        let logged_denial = request_log
            .denials
            .iter()
            .find(|record| record.blocks_action)
            .map(|record| &record.denial);
        let blocking_denial = events.denials.first().or(logged_denial).cloned();
        DrainedEvents { events, request_log, blocking_denial }
    }

    fn record_blocked_origins(
        &self,
        proxy: &BlockingProxy,
        events: &EventBuffer,
        request_log: &RequestLog,
        recorder: &mut Recorder,
    ) {
        let fenced = request_log.blocked_urls.iter().filter(|(_, rule)| rule == FENCE_RULE);
        let mut origins: Vec<_> =
            fenced.map(|(url, _)| url.origin().ascii_serialization()).collect();
        if self.is_user_browser {
            let loads = events
                .network_entries
                .iter()
                .filter(|entry| !entry.is_top_level)
                .map(|entry| &entry.url);
            loads.chain(&events.socket_urls).for_each(|url| proxy.record_attempt(url));
        }
        for origin in proxy.take_denied_origins() {
            recorder.record_denial(Denial {
                rule: FENCE_RULE.into(),
                operation: format!("connect to {origin}"),
            });
            origins.push(origin);
        }
        origins.into_iter().for_each(|origin| recorder.record_blocked_origin(origin));
    }

    /// Records the denials and the suppressed writes.
    fn record_denials(
        &self,
        events: &EventBuffer,
        request_log: &RequestLog,
        recorder: &mut Recorder,
    ) {
        for denial in
            events.denials.iter().chain(request_log.denials.iter().map(|record| &record.denial))
        {
            recorder.record_denial(denial.clone());
        }
        for write in &request_log.suppressed_writes {
            let mut endpoint = build_endpoint(self.enforcer.guard(), write);
            if let Some(operation) = write.1.fragment() {
                endpoint.pattern = format!("{}#{operation}", endpoint.pattern).into();
            }
            recorder.record_suppressed_write(endpoint);
        }
    }

    /// Records dialogs, downloads, page errors and requests. `rules` has, for each network entry,
    /// the rule that blocked it.
    fn record_page_events(
        &mut self,
        events: &EventBuffer,
        rules: &[Option<String>],
        recorder: &mut Recorder,
    ) {
        let entries = || events.network_entries.iter().zip(rules);
        for (entry, rule) in entries() {
            self.has_blocked_resources |=
                matches!(rule.as_deref(), Some(FENCE_RULE | EXTENSION_RULE))
                    && may_be_required(entry);
        }
        self.dialog_messages.extend(events.dialogs.iter().map(|dialog| dialog.message.to_string()));
        self.downloads.extend(events.downloads.iter().cloned());

        let not_tested_reason = rules
            .iter()
            .flatten()
            .next()
            .cloned()
            .or_else(|| self.has_blocked_resources.then(|| FENCE_RULE.into()));
        let mark_not_tested = |error: &PageError| PageError {
            not_tested: not_tested_reason.clone(),
            ..error.clone()
        };
        let page_errors: Vec<_> = events.page_errors.iter().map(mark_not_tested).collect();
        let allowed_requests = entries()
            .filter(|(_, rule)| rule.is_none())
            .map(|(entry, _)| (entry.kind.clone(), build_request(entry, None)));
        self.observed.side_effect_count += events.dialogs.len() + events.downloads.len();
        self.observed.record_events(page_errors.iter().cloned(), allowed_requests);
        recorder.record_page_events(
            page_errors,
            entries().map(|(entry, rule)| build_request(entry, rule.clone())),
        );
    }
}

/// Converts `entry` for the trace. `blocking_rule` replaces its status and failure.
fn build_request(entry: &NetworkEntry, blocking_rule: Option<String>) -> RecordedRequest {
    RecordedRequest {
        method: entry.method.clone(),
        url: entry.url.clone(),
        status: entry.status.filter(|_| blocking_rule.is_none()),
        failure: blocking_rule.or_else(|| entry.failure.clone()),
    }
}
