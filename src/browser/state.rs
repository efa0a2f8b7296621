//! The state of one browser context, updated from its CDP events.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;
use url::Url;

use super::{ContextOptions, transport::CdpConnection};
use crate::{
    page::ElementId,
    trace::{Denial, Dialog, PageError},
};

/// The maximum number of requests, page errors or dialogs buffered for one action.
pub const MAX_BUFFERED_EVENTS: usize = 500;

/// A request that is paused until the [`PagePolicy`] has evaluated it.
pub struct InterceptedRequest<'a> {
    pub method: &'a str,
    pub url: &'a Url,
    pub headers: &'a Value,
    pub body: Option<&'a str>,
    /// `Document`, `XHR`, `Ping`, `Script` and so on.
    pub kind: &'a str,
    /// Whether it is a top-level navigation.
    pub is_top_level: bool,
    /// No action has been made since the page loaded.
    pub is_unprompted: bool,
    /// Its page is unloading, so nothing waits for the response.
    pub is_unloading: bool,
}

/// Returns the value of the header `name`, compared case-insensitively.
pub fn get_header<'a>(headers: &'a Value, name: &str) -> Option<&'a str> {
    headers.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
}

pub enum InterceptDecision {
    /// Sends the request with these headers added.
    Continue(Vec<(String, String)>),
    Abort,
}

/// Decides synchronously, per event, what a page may do.
pub trait PagePolicy: Send + Sync {
    fn evaluate_request(&self, request: &InterceptedRequest) -> InterceptDecision;
    /// Whether to accept a native dialog, and what to type into it.
    fn decide_dialog(&self, kind: &str, message: &str) -> (bool, Option<String>);
    /// Returns a future for a dialog that a remote client answers. Called before `decide_dialog`.
    fn defer_dialog(
        self: Arc<Self>,
        kind: &str,
        message: &str,
    ) -> Option<BoxFuture<'static, (bool, Option<String>)>>;
    /// Returns the user name and password for an HTTP authentication challenge from `origin`.
    fn get_credentials(&self, origin: &Url) -> Option<(String, String)>;
    /// Whether a tab may display `url`, which it can reach without a request.
    fn is_page_allowed(&self, url: &Url) -> bool;
    /// Returns the URL patterns that no WebSocket may connect to. Sockets cannot be intercepted.
    fn get_blocked_socket_patterns(&self) -> Vec<String>;
    fn record_socket(&self, id: &str, url: &Url);
    fn record_socket_protocol(&self, id: &str, protocol: &str);
    fn record_cookie(&self, value: &str);
    /// Receives each `payload` that the page script sends through its binding.
    fn record_page_report(&self, payload: &str);
}

#[derive(Debug, Clone)]
pub struct NetworkEntry {
    pub id: String,
    pub method: String,
    pub url: String,
    /// `Document`, `XHR`, `Fetch`, `Script` and so on.
    pub kind: String,
    pub is_top_level: bool,
    /// A script requested it, so the page's load event does not wait for it.
    pub is_lazy: bool,
    pub status: Option<u16>,
    pub failure: Option<String>,
}

impl NetworkEntry {
    pub fn is_pending_image(&self) -> bool {
        self.kind == "Image" && self.status.is_none() && self.failure.is_none()
    }
}

/// The page events since the last call of `Context::take_events`.
#[derive(Debug, Default)]
pub struct EventBuffer {
    pub network_entries: Vec<NetworkEntry>,
    pub page_errors: Vec<PageError>,
    /// The level and text of each console message and uncaught exception.
    pub console: Vec<(String, String)>,
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<String>,
    /// The operations that the page script blocked.
    pub denials: Vec<Denial>,
    /// The URL of each new WebSocket.
    pub socket_urls: Vec<String>,
    pub socket_message_count: usize,
}

pub struct TabState {
    /// Also the id of its top frame.
    pub target: String,
    pub session: String,
    pub opener: Option<usize>,
    /// The current URL and the previous page's, without fragments, as in a `Referer` header.
    pub url: String,
    pub previous_url: String,
    pub load_count: usize,
    pub closed: bool,
    /// The reason why the tab is unusable, if it is.
    pub failure_reason: Option<String>,
}

#[derive(Default, Clone, Copy)]
pub enum LoadState {
    #[default]
    Done,
    /// The page requested a navigation, which the browser may still cancel.
    Requested(Instant),
    Fetching(Instant),
    /// `DOMContentLoaded` has fired; images and frames may still be loading.
    Parsed(Instant),
}

#[derive(Default)]
pub struct Frame {
    pub document: Option<usize>,
    pub load: LoadState,
}

/// The page script's world in one loaded document.
pub struct Document {
    pub session: String,
    pub world: String,
    /// The frame element that shows it.
    pub owner: Option<ElementId>,
}

impl Document {
    /// Returns a process-wide unique number, so a stale `ElementId` matches no other element.
    pub fn allocate_number() -> usize {
        static LAST_NUMBER: AtomicUsize = AtomicUsize::new(0);
        LAST_NUMBER.fetch_add(1, Ordering::Relaxed) + 1
    }
}

pub struct InFlightRequest {
    pub started_at: Instant,
    pub responded_at: Option<Instant>,
    pub method: String,
    pub url: String,
}

/// Returns `url` without its query, which identifies repeats of a long poll.
pub fn get_endpoint(url: &str) -> &str {
    url.split('?').next().unwrap_or(url)
}

#[derive(Default)]
pub struct ContextState {
    /// In the order in which they opened.
    pub tabs: Vec<TabState>,
    pub frames: HashMap<String, Frame>,
    pub documents: HashMap<usize, Document>,
    pub frames_by_owner: HashMap<ElementId, String>,
    /// Requests since the last action that the page may be waiting for.
    pub in_flight_requests: HashMap<String, InFlightRequest>,
    pub long_polls: HashSet<String>,
    /// Counts navigations and requests, to tell whether any began meanwhile.
    pub activity_count: u64,
    pub tab_requested_at: Option<Instant>,
    /// The number of pop-ups that the extension has not attached yet.
    pub pending_tab_count: i64,
    pub socket_sent_at: Option<Instant>,
    pub active_downloads: HashSet<String>,
    /// The session and node of a file input whose chooser opened.
    pub file_chooser: Option<(String, i64)>,
    pub challenged_requests: HashSet<String>,
    /// An action has been made, and no tab has loaded a page since.
    pub has_acted: bool,
    /// The sessions of the tabs that have loaded a page since the last action.
    pub loaded_sessions: HashSet<String>,
    /// The response for a tab's next page has been received, but the navigation has not committed.
    pub is_commit_pending: bool,
    /// Document requests get an empty page while the storage state is restored.
    pub is_restoring_storage: bool,
    pub events: EventBuffer,
}

impl ContextState {
    pub fn is_top_frame(&self, frame: &str) -> bool {
        self.tabs.iter().any(|tab| tab.target == frame)
    }

    pub fn remove_document(&mut self, number: Option<usize>) {
        number.and_then(|document| self.documents.remove(&document));
        self.frames_by_owner.retain(|owner, _| Some(owner.document) != number);
    }

    /// Whether no action caused the requests of `session`. After a pop-up loads, its opener's
    /// requests are still attributed to the action.
    pub fn is_unprompted(&self, session: &str) -> bool {
        let is_tab = self.tabs.iter().any(|tab| tab.session == session);
        !self.has_acted && (!is_tab || self.loaded_sessions.contains(session))
    }

    /// Whether a request appears to come from a page that is unloading.
    pub fn is_unloading(&self, session: &str, kind: &str, referrer: Option<&str>) -> bool {
        let Some(tab) = self.tabs.iter().find(|tab| tab.session == session) else { return false };
        let load = self.frames.get(&tab.target).map(|frame| frame.load);
        match kind {
            "Document" => false,
            _ if self.is_commit_pending && matches!(load, Some(LoadState::Fetching(_))) => true,
            _ => {
                !self.has_acted
                    && referrer == Some(&tab.previous_url)
                    && tab.previous_url != tab.url
            }
        }
    }

    pub fn record_url(&mut self, frame: &str, url: &str, is_new_page: bool) {
        let Some(tab) = self.tabs.iter_mut().find(|tab| tab.target == frame) else { return };
        let url = url.split('#').next().unwrap_or_default();
        let previous_url = std::mem::replace(&mut tab.url, url.into());
        if is_new_page {
            (tab.previous_url, tab.load_count) = (previous_url, tab.load_count + 1);
        }
    }

    pub fn get_or_insert_frame(&mut self, id: &str) -> &mut Frame {
        self.frames.entry(id.to_owned()).or_default()
    }
}

pub struct SharedContext {
    pub id: String,
    pub connection: CdpConnection,
    pub options: ContextOptions,
    pub policy: Arc<dyn PagePolicy>,
    /// The page script, and the hooks that run in the page's own world.
    pub scripts: [String; 2],
    pub state: Mutex<ContextState>,
    pub changed: watch::Sender<()>,
}

impl SharedContext {
    /// Returns the first `Some` that `condition` gives, or `None` after `timeout` or a disconnect.
    pub async fn wait_until<T>(
        &self,
        timeout: Duration,
        condition: impl Fn(&mut ContextState) -> Option<T>,
    ) -> Option<T> {
        let mut changed = self.changed.subscribe();
        let deadline = Instant::now() + timeout;
        loop {
            let found = condition(&mut self.state.lock());
            if found.is_some() || Instant::now() >= deadline || !self.connection.is_open() {
                return found;
            }
            // Polls too, because some conditions depend only on elapsed time.
            let _ = tokio::time::timeout(Duration::from_millis(10), changed.changed()).await;
        }
    }
}
