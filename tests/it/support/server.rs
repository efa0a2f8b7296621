use std::{
    net::{Ipv4Addr, TcpListener},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::{
    Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, StatusCode, Uri, header},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// A request as it arrived.
#[derive(Debug, Clone)]
pub struct ReceivedRequest {
    pub method: String,
    /// Includes the query string, if any.
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
}

type RequestLog = Arc<Mutex<Vec<ReceivedRequest>>>;

/// Serves on a free loopback port, from its own thread, until it is dropped.
pub struct Server {
    port: u16,
    log: RequestLog,
    connections: Arc<AtomicUsize>,
    _running: oneshot::Sender<()>,
}

impl Server {
    pub fn start(router: Router) -> Self {
        let listener = bind_loopback();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let log = RequestLog::default();
        let router = router.layer(from_fn_with_state(log.clone(), record_request));
        let connections = Arc::new(AtomicUsize::new(0));
        let counter = connections.clone();
        let (running, dropped) = oneshot::channel::<()>();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                let listener = listener.tap_io(move |stream| {
                    counter.fetch_add(1, Ordering::SeqCst);
                    stream.set_nodelay(true).ok();
                });
                tokio::spawn(axum::serve(listener, router).into_future());
                dropped.await.ok();
            });
        });
        Server { port, log, connections, _running: running }
    }

    /// Serves the `fixtures/` directory.
    pub fn with_fixtures() -> Self {
        Server::start(build_fixture_router())
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The origin, with no slash at the end.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port())
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<ReceivedRequest> {
        self.log.lock().clone()
    }

    /// TCP connections accepted so far, whether or not they carried a request.
    pub fn connection_count(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

/// Returns a router that falls back to the `fixtures/` directory. Add routes for a page's API.
pub fn build_fixture_router() -> Router {
    Router::new().fallback(serve_fixture)
}

/// Returns a loopback port that was free at the time of the call.
pub fn find_free_port() -> u16 {
    bind_loopback().local_addr().unwrap().port()
}

fn bind_loopback() -> TcpListener {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap()
}

async fn record_request(State(log): State<RequestLog>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    log.lock().push(ReceivedRequest {
        method: head.method.to_string(),
        path: head.uri.to_string(),
        headers: head.headers.clone(),
        body: String::from_utf8_lossy(&body).into_owned(),
    });
    next.run(Request::from_parts(head, Body::from(body))).await
}

async fn serve_fixture(uri: Uri) -> Response {
    let mut file = super::get_repository_path("fixtures").join(uri.path().trim_start_matches('/'));
    if file.is_dir() {
        file.push("index.html");
    }
    let media_type = match file.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    match std::fs::read(file) {
        Ok(bytes) => ([(header::CONTENT_TYPE, media_type)], bytes).into_response(),
        // Browsers request this automatically, and a 404 would be logged as a console error.
        Err(_) if uri.path() == "/favicon.ico" => StatusCode::NO_CONTENT.into_response(),
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}
