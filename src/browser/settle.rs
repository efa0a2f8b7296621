//! Waits for what an action caused: navigations, requests and timers, but not polls or long polls.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;

use super::{
    PageActivity,
    state::{ContextState, LoadState, get_endpoint},
    tab::{StaleElementError, TabHandle},
};

/// How long a requested navigation or tab may take to start.
const NAVIGATION_START_TIMEOUT: Duration = Duration::from_millis(400);
/// How long to wait for images and frames after `DOMContentLoaded`.
const SUBRESOURCE_TIMEOUT: Duration = Duration::from_secs(1);
/// A GET request without a response after this time is treated as a long poll.
const READ_TIMEOUT: Duration = Duration::from_secs(3);
const WRITE_TIMEOUT: Duration = Duration::from_secs(15);
const PAGE_LOAD_TIMEOUT: Duration = Duration::from_secs(30);
/// A body that the page never reads never finishes.
const RESPONSE_BODY_TIMEOUT: Duration = Duration::from_millis(200);
const SOCKET_REPLY_TIMEOUT: Duration = Duration::from_millis(300);
/// The timeout for a page that keeps starting new requests.
const REQUEST_CHAIN_TIMEOUT: Duration = Duration::from_secs(4);
const BACKGROUND_CHECK_INTERVAL: Duration = Duration::from_millis(60);
/// The limit on client-side redirects. It equals the browser's limit on HTTP redirects.
const MAX_PAGE_LOADS: usize = 20;
/// The longest timer delay that each `SettleMode` waits for.
const DEFAULT_MAX_TIMER_MS: u32 = 1000;
const EXTENDED_MAX_TIMER_MS: u32 = 3100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SettleMode {
    /// Waits for timers of under a second: debounces and animations.
    Default,
    /// Also waits for longer timers, before concluding that an action has no effect.
    Extended,
}

/// What the page script observed since the action.
#[derive(Debug, Default, Clone, Deserialize)]
pub struct SettleResult {
    /// Changes to the DOM outside the element that was pressed.
    pub changes: usize,
    /// Text that appeared and then disappeared.
    pub transient_text: Vec<String>,
    /// The text of each toast or alert that appeared, whether or not it is still shown.
    pub notifications: Vec<String>,
    /// The failures of the browser's native form validation.
    pub validation_errors: Vec<String>,
    /// Settling waited for at least one timer.
    pub waited_for_timers: bool,
    /// The dragged element has changed position.
    pub displaced: bool,
    pub activity: PageActivity,
}

/// `acted_in` is the document of the element that was acted on.
pub async fn wait_until_settled(
    tab: &TabHandle,
    acted_in: Option<usize>,
    mode: SettleMode,
    skips_timers: bool,
) -> Result<SettleResult> {
    let max_timer_ms =
        if mode == SettleMode::Extended { EXTENDED_MAX_TIMER_MS } else { DEFAULT_MAX_TIMER_MS };
    let started = Instant::now();
    let get_load_count = |state: &ContextState| state.tabs[tab.index].load_count;
    let max_load_count = get_load_count(&tab.shared.state.lock()) + MAX_PAGE_LOADS;
    loop {
        let idle = wait_for_idle(tab, |state| get_load_count(state) > max_load_count).await;
        tab.ensure_alive()?;
        ensure!(
            get_load_count(&tab.shared.state.lock()) <= max_load_count,
            "the page redirects without end"
        );
        let Some(activity) = idle.filter(|_| tab.is_open()) else {
            return Ok(SettleResult::default());
        };
        let is_late = started.elapsed() > REQUEST_CHAIN_TIMEOUT;
        match settle_documents(tab, acted_in, max_timer_ms, skips_timers).await {
            Ok(result) if is_late || tab.shared.state.lock().activity_count == activity => {
                return Ok(result);
            }
            Ok(_) => {}
            Err(error) if !error.is::<StaleElementError>() => return Err(error),
            Err(_) if started.elapsed() > PAGE_LOAD_TIMEOUT => {
                return Ok(SettleResult::default());
            }
            Err(_) => tokio::time::sleep(Duration::from_millis(1)).await,
        }
    }
}

/// Waits until no navigation or request of the action is in flight, or `is_aborted` is true.
/// Returns the activity counter, or `None` after `PAGE_LOAD_TIMEOUT`.
async fn wait_for_idle(tab: &TabHandle, is_aborted: impl Fn(&ContextState) -> bool) -> Option<u64> {
    let started = Instant::now();
    while started.elapsed() < PAGE_LOAD_TIMEOUT && tab.shared.connection.is_open() {
        let idle = tab.shared.wait_until(BACKGROUND_CHECK_INTERVAL, |state| {
            (is_idle(state) || is_aborted(state)).then_some(state.activity_count)
        });
        if let Some(activity) = idle.await {
            return Some(activity);
        }
        drop_background_requests(tab).await;
    }
    tracing::debug!(timeout = ?PAGE_LOAD_TIMEOUT, "stopped waiting for the page to become idle");
    None
}

/// Stops waiting for background requests, since polls may overlap indefinitely.
async fn drop_background_requests(tab: &TabHandle) {
    let ids: Vec<_> = tab.shared.state.lock().in_flight_requests.keys().cloned().collect();
    if !ids.is_empty()
        && let Ok(activity) = tab.get_activity().await
    {
        tab.shared.state.lock().in_flight_requests.retain(|id, request| {
            !ids.contains(id)
                || !activity.is_pending_background_request(&request.method, &request.url)
        });
    }
}

async fn settle_documents(
    tab: &TabHandle,
    acted_in: Option<usize>,
    max_timer_ms: u32,
    skips_timers: bool,
) -> Result<SettleResult> {
    let top = tab.get_top_document().await?;
    let (mut frame_result, arguments) =
        (SettleResult::default(), json!([max_timer_ms, skips_timers]));
    if let Some(frame) = acted_in.filter(|document| tab.get_frame_owner(*document).is_some()) {
        frame_result =
            tab.call_script(frame, "waitUntilSettled", arguments.clone()).await.unwrap_or_default();
    }
    let mut result: SettleResult = tab.call_script(top, "waitUntilSettled", arguments).await?;
    result.changes += frame_result.changes;
    result.transient_text.extend(frame_result.transient_text);
    result.notifications.extend(frame_result.notifications);
    result.validation_errors.extend(frame_result.validation_errors);
    result.displaced |= frame_result.displaced;
    result.activity.merge(frame_result.activity);
    Ok(result)
}

fn is_idle(state: &mut ContextState) -> bool {
    let is_within = |since: &Instant, timeout| since.elapsed() < timeout;
    let ContextState { in_flight_requests, long_polls, .. } = state;
    in_flight_requests.retain(|_, request| {
        let is_due = is_within(
            &request.started_at,
            if request.method != "GET" { WRITE_TIMEOUT } else { READ_TIMEOUT },
        );
        if !is_due {
            tracing::debug!(
                endpoint = get_endpoint(&request.url),
                "no response in time: treating the endpoint as a long poll"
            );
            long_polls.insert(get_endpoint(&request.url).into());
        }
        is_due
            && request
                .responded_at
                .is_none_or(|responded_at| is_within(&responded_at, RESPONSE_BODY_TIMEOUT))
    });
    let is_loading = state.frames.iter().any(|(id, frame)| match &frame.load {
        LoadState::Done => false,
        LoadState::Requested(since) => is_within(since, NAVIGATION_START_TIMEOUT),
        LoadState::Fetching(since) => {
            is_within(since, if state.is_top_frame(id) { PAGE_LOAD_TIMEOUT } else { READ_TIMEOUT })
        }
        LoadState::Parsed(since) => is_within(since, SUBRESOURCE_TIMEOUT),
    });
    !is_loading
        && state.in_flight_requests.is_empty()
        && state.active_downloads.is_empty()
        && state.pending_tab_count == 0
        && !state.tab_requested_at.is_some_and(|since| is_within(&since, SUBRESOURCE_TIMEOUT))
        && !state.socket_sent_at.is_some_and(|since| is_within(&since, SOCKET_REPLY_TIMEOUT))
}
