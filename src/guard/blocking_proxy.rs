//! A loopback proxy that blocks all traffic outside the fence.
//!
//! Allowed traffic bypasses it. For other traffic it records the origin and closes the connection,
//! which a page sees as a network error; it resolves no name and opens no connection. With an
//! upstream proxy, allowed non-loopback traffic also arrives here and is forwarded to that proxy
//! with its credentials (plain HTTP proxies and Basic authentication only).
//!
//! It does not decrypt TLS, so it sees origins but no paths or methods. It has no authentication:
//! while it runs, another local process could reach the allowed origins through the upstream proxy.

use std::{io, net::Ipv4Addr, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use indexmap::IndexSet;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::{JoinHandle, JoinSet},
};
use url::Url;

use super::{origin::Origin, origin_allowlist::OriginAllowlist};
use crate::scenario::Scenario;

const MAX_HEAD_BYTES: u64 = 4 << 20;
const MAX_HEADERS: usize = 256;
/// A page can generate an unbounded number of origins.
const MAX_DENIED_ORIGINS: usize = 1000;
const TLS_HANDSHAKE: u8 = 0x16;

type ProxyStream = BufReader<TcpStream>;

/// Stops, with all its connections, when dropped.
pub struct BlockingProxy {
    port: u16,
    state: Arc<ProxyState>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct ProxyState {
    allowlist: OriginAllowlist,
    upstream: Option<Upstream>,
    denied: Mutex<IndexSet<String>>,
    proxy_failure: Mutex<Option<String>>,
}

impl BlockingProxy {
    pub async fn open(scenario: &Scenario) -> io::Result<BlockingProxy> {
        let upstream = scenario.access.proxy.as_ref().map(Upstream::new).transpose()?;
        BlockingProxy::start(ProxyState {
            allowlist: OriginAllowlist::from_scenario(scenario),
            upstream,
            ..ProxyState::default()
        })
        .await
    }

    /// Starts a proxy that denies every origin.
    pub async fn deny_all() -> io::Result<BlockingProxy> {
        BlockingProxy::start(ProxyState::default()).await
    }

    async fn start(state: ProxyState) -> io::Result<BlockingProxy> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = listener.local_addr()?.port();
        let state = Arc::new(state);
        Ok(BlockingProxy {
            port,
            task: tokio::spawn(accept_connections(listener, state.clone())),
            state,
        })
    }

    pub fn get_server_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn format_bypass_list(&self) -> String {
        self.state.allowlist.format_bypass_list()
    }

    /// Records the origin of `url`, which another layer blocked, if it is outside the fence.
    pub fn record_attempt(&self, url: &str) {
        self.state.authorize_url(url).ok();
    }

    /// Returns the distinct origins denied since the last call, in order.
    pub fn take_denied_origins(&self) -> Vec<String> {
        self.state.denied.lock().drain(..).collect()
    }

    /// Returns the last error of the upstream proxy, which a page sees only as a network error.
    pub fn take_proxy_failure(&self) -> Option<String> {
        self.state.proxy_failure.lock().take()
    }
}

impl Drop for BlockingProxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept_connections(listener: TcpListener, state: Arc<ProxyState>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((browser, _)) => drop(connections.spawn(state.clone().serve_connection(browser))),
            // Out of file descriptors, most likely.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

impl ProxyState {
    async fn serve_connection(self: Arc<Self>, browser: TcpStream) -> io::Result<()> {
        browser.set_nodelay(true)?;
        let mut browser = BufReader::new(browser);
        let head = read_head(&mut browser).await?;
        let mut headers = vec![httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(&head).map_err(io::Error::other)?;
        match (request.method, request.path) {
            (Some("CONNECT"), Some(authority)) => self.handle_connect(browser, authority).await,
            (Some(method), Some(url)) => {
                self.forward_request(browser, method, url, request.headers).await
            }
            _ => Ok(()),
        }
    }

    /// Returns the upstream proxy and the origin for `url`, or records a denial. Without an
    /// upstream proxy, allowed traffic never arrives here.
    fn authorize_url(&self, url: &str) -> io::Result<(&Upstream, Origin)> {
        let origin = Url::parse(url).ok().as_ref().and_then(Origin::from_url);
        let origin = origin.ok_or(io::ErrorKind::InvalidInput)?;
        if !self.allowlist.allows_origin(&origin) {
            let mut denied = self.denied.lock();
            if denied.len() < MAX_DENIED_ORIGINS {
                denied.insert(origin.to_string());
            }
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok((self.upstream.as_ref().ok_or(io::ErrorKind::PermissionDenied)?, origin))
    }

    fn record_failure(&self, upstream: &Upstream, error: io::Error) -> io::Error {
        let failure = format!("the proxy {} could not be used: {error}", upstream.origin);
        *self.proxy_failure.lock() = Some(failure);
        error
    }

    async fn handle_connect(&self, mut browser: ProxyStream, authority: &str) -> io::Result<()> {
        // CONNECT names no scheme. Only the first byte in the tunnel tells `https` from `ws`.
        browser.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        let secure = browser.fill_buf().await?.first().is_none_or(|&byte| byte == TLS_HANDSHAKE);
        let scheme = if secure { "https" } else { "http" };
        let (upstream, origin) = self.authorize_url(&format!("{scheme}://{authority}"))?;
        let opened = upstream.open_tunnel(&origin).await;
        let mut proxy = opened.map_err(|error| self.record_failure(upstream, error))?;
        tokio::io::copy_bidirectional(&mut browser, &mut proxy).await.map(drop)
    }

    /// Forwards one request only, since the next on this connection may be for another origin.
    async fn forward_request(
        &self,
        mut browser: ProxyStream,
        method: &str,
        url: &str,
        headers: &[httparse::Header<'_>],
    ) -> io::Result<()> {
        let (upstream, _) = self.authorize_url(url)?;
        let mut head = format!("{method} {url} HTTP/1.1\r\n{}", upstream.credentials).into_bytes();
        let mut body_length = 0;
        for header in headers {
            match header.name.to_ascii_lowercase().as_str() {
                "connection" | "proxy-connection" | "proxy-authorization" => continue,
                // Chromium streams a request's body over HTTP/2 and later only.
                "transfer-encoding" => return Err(io::ErrorKind::Unsupported.into()),
                "content-length" => {
                    let length = String::from_utf8_lossy(header.value).parse();
                    body_length = length.map_err(io::Error::other)?;
                }
                _ => {}
            }
            head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
        head.extend(b"Connection: close\r\n\r\n");

        let round_trip = async {
            let mut proxy = upstream.send_head(&head).await?;
            tokio::io::copy(&mut (&mut browser).take(body_length), &mut proxy).await?;
            let (_, response_head) = read_response_head(&mut proxy).await?;
            Ok((proxy, response_head))
        };
        let (mut proxy, response_head) =
            round_trip.await.map_err(|error| self.record_failure(upstream, error))?;
        let (mut from_browser, mut to_browser) = tokio::io::split(browser);
        to_browser.write_all(&response_head).await?;
        tokio::select! {
            copied = tokio::io::copy(&mut proxy, &mut to_browser) => copied.map(drop),
            // The browser disconnected, or sent another request, which it retries on a new
            // connection.
            _ = from_browser.read_u8() => Ok(()),
        }
    }
}

/// The upstream (corporate) proxy.
struct Upstream {
    origin: Origin,
    /// The complete `Proxy-Authorization` header line, or an empty string.
    credentials: String,
}

impl Upstream {
    fn new(url: &Url) -> io::Result<Upstream> {
        let origin = Origin::from_url(url).filter(|_| url.scheme() == "http").ok_or_else(|| {
            let message = format!("the proxy must be an http:// URL, not {}:", url.scheme());
            io::Error::new(io::ErrorKind::InvalidInput, message)
        })?;
        let credentials = match (url.username(), url.password()) {
            ("", None) => String::new(),
            (user, password) => {
                let pair = format!("{user}:{}", password.unwrap_or_default());
                let pair = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
                format!("Proxy-Authorization: Basic {pair}\r\n")
            }
        };
        Ok(Upstream { origin, credentials })
    }

    async fn send_head(&self, head: &[u8]) -> io::Result<ProxyStream> {
        let mut proxy =
            TcpStream::connect((self.origin.get_unbracketed_host(), self.origin.port)).await?;
        proxy.set_nodelay(true)?;
        proxy.write_all(head).await?;
        Ok(BufReader::new(proxy))
    }

    async fn open_tunnel(&self, Origin { host, port, .. }: &Origin) -> io::Result<ProxyStream> {
        let (authority, credentials) = (format!("{host}:{port}"), &self.credentials);
        let head =
            format!("CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{credentials}\r\n");
        let mut proxy = self.send_head(head.as_bytes()).await?;
        match read_response_head(&mut proxy).await? {
            (200..300, _) => Ok(proxy),
            (status, _) => {
                Err(io::Error::other(format!("CONNECT returned status {status} for {authority}")))
            }
        }
    }
}

/// Reads an HTTP message head, including the terminating empty line.
async fn read_head(stream: &mut ProxyStream) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    let mut limited = stream.take(MAX_HEAD_BYTES);
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if limited.read_until(b'\n', &mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

/// Reads the status and head of the response. Status 407 is a proxy error, not an app response.
async fn read_response_head(proxy: &mut ProxyStream) -> io::Result<(u16, Vec<u8>)> {
    let head = read_head(proxy).await?;
    let mut headers = vec![httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut response = httparse::Response::new(&mut headers);
    response.parse(&head).map_err(io::Error::other)?;
    match response.code.unwrap_or_default() {
        407 => Err(io::Error::other("proxy authentication failed (status 407)")),
        status => Ok((status, head)),
    }
}
