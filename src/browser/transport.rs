//! CDP commands and events, over a pipe, a WebSocket or the extension channel.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::{self, protocol::WebSocketConfig};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    command::CdpCommand,
    extension::{DisconnectReason, ExtensionChannel},
};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

pub struct CdpEvent<'a> {
    pub session: &'a str,
    pub method: &'a str,
    pub params: &'a Value,
}

/// Called in order, and before any later reply is delivered, so state is current after an `await`.
pub type CdpEventListener = Box<dyn Fn(&CdpConnection, CdpEvent) + Send + Sync>;

/// The browser's error response to a command.
#[derive(Debug, Deserialize, thiserror::Error)]
#[error("the browser answered: {message}")]
pub struct ProtocolError {
    pub message: String,
}

type CdpReply = Result<Value, ProtocolError>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CdpMessage {
    id: Option<u64>,
    session_id: String,
    method: String,
    params: Value,
    result: Value,
    error: Option<ProtocolError>,
}

#[derive(Default)]
struct ConnectionState {
    last_id: u64,
    /// The number of active timeout suspensions, and when the last one ended.
    timeout_suspensions: (usize, Option<std::time::Instant>),
    pending_replies: HashMap<u64, (String, oneshot::Sender<CdpReply>)>,
    disconnect_reason: Option<DisconnectReason>,
}

impl ConnectionState {
    fn to_closed_error(&self) -> anyhow::Error {
        self.disconnect_reason.map_or_else(|| anyhow!("the browser has closed"), Into::into)
    }
}

#[derive(Clone)]
pub struct CdpConnection {
    outgoing: mpsc::UnboundedSender<String>,
    state: Arc<Mutex<ConnectionState>>,
    closed: CancellationToken,
}

impl CdpConnection {
    fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (outgoing, queue) = mpsc::unbounded_channel();
        (CdpConnection { outgoing, state: Arc::default(), closed: CancellationToken::new() }, queue)
    }

    /// Messages end with a zero byte.
    #[cfg(unix)]
    pub fn from_pipe(pipe: tokio::net::UnixStream, listener: CdpEventListener) -> Self {
        use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

        let (connection, mut queue) = Self::new();
        let (reader, mut writer) = pipe.into_split();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && writer.write_all((message + "\0").as_bytes()).await.is_ok()
            {}
        });
        let receiver = connection.clone();
        tokio::spawn(async move {
            let mut messages = BufReader::with_capacity(1 << 16, reader).split(0);
            while let Ok(Some(message)) = messages.next_segment().await {
                receiver.handle_message(&message, &listener);
            }
            receiver.closed.cancel();
        });
        connection
    }

    pub async fn connect_websocket(
        endpoint: &url::Url,
        listener: CdpEventListener,
    ) -> anyhow::Result<Self> {
        let socket_url = match endpoint.scheme() {
            "http" => fetch_websocket_url(endpoint).await?,
            _ => endpoint.to_string(),
        };
        let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let (socket, _) =
            tokio_tungstenite::connect_async_with_config(socket_url, Some(config), true).await?;
        let (mut writer, mut reader) = socket.split();
        let (connection, mut queue) = Self::new();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && writer.send(tungstenite::Message::text(message)).await.is_ok()
            {}
        });
        let receiver = connection.clone();
        tokio::spawn(async move {
            while let Some(Ok(message)) = reader.next().await {
                receiver.handle_message(&message.into_data(), &listener);
            }
            receiver.closed.cancel();
        });
        Ok(connection)
    }

    /// Creates a connection over the extension channel. Dropping the returned guard closes it.
    pub fn from_extension(
        mut channel: ExtensionChannel,
        listener: CdpEventListener,
        on_disconnect: impl FnOnce(DisconnectReason) + Send + 'static,
    ) -> (Self, DropGuard) {
        let (connection, mut queue) = Self::new();
        let relay_connection = connection.clone();
        tokio::spawn(async move {
            let relaying = async {
                loop {
                    tokio::select! {
                        biased;
                        Some(message) = queue.recv() => channel.send(&message).await?,
                        message = channel.receive_message() => match message? {
                            last if last.starts_with(br#"{"ended""#) => {
                                return DisconnectReason::from_message(&serde_json::from_slice(&last).ok()?);
                            }
                            message => relay_connection.handle_message(&message, &listener),
                        },
                    }
                }
            };
            if let Some(Some(reason)) = relay_connection.closed.run_until_cancelled(relaying).await
            {
                relay_connection.state.lock().disconnect_reason = Some(reason);
                on_disconnect(reason);
            }
            relay_connection.closed.cancel();
        });
        let guard = connection.closed.clone().drop_guard();
        (connection, guard)
    }

    /// Sends immediately, so that several commands can be in flight before the first is awaited.
    /// An empty `session` addresses the browser itself.
    pub fn send<C: Into<CdpCommand>>(
        &self,
        session: &str,
        command: C,
    ) -> impl Future<Output = anyhow::Result<Value>> + use<C> {
        let (sender, reply) = oneshot::channel();
        self.enqueue_command(session, command.into(), Some(sender));
        let (closed, state) = (self.closed.clone(), self.state.clone());
        let closed_state = state.clone();
        let is_timeout_suspended = move || {
            let (count, ended) = state.lock().timeout_suspensions;
            count > 0 || ended.is_some_and(|ended_at| ended_at.elapsed() < COMMAND_TIMEOUT)
        };
        let timeout = async move {
            tokio::time::sleep(COMMAND_TIMEOUT).await;
            while is_timeout_suspended() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        async move {
            tokio::select! {
                biased;
                Ok(reply) = reply => Ok(reply?),
                () = closed.cancelled() => Err(closed_state.lock().to_closed_error()),
                () = timeout => {
                    Err(anyhow!("the page has not responded for {} s", COMMAND_TIMEOUT.as_secs()))
                }
            }
        }
    }

    /// Suspends all command timeouts until `future`, which blocks the page, completes.
    pub async fn suspend_timeouts<T>(&self, future: impl Future<Output = T>) -> T {
        self.state.lock().timeout_suspensions.0 += 1;
        let result = future.await;
        let (count, ended) = &mut self.state.lock().timeout_suspensions;
        (*count, *ended) = (*count - 1, Some(std::time::Instant::now()));
        result
    }

    /// Sends `command` and discards its response.
    pub fn send_without_reply(&self, session: &str, command: impl Into<CdpCommand>) {
        self.enqueue_command(session, command.into(), None);
    }

    /// Fails the pending commands of `session`, which has ended or crashed.
    pub fn fail_pending_commands(&self, session: &str) {
        let mut state = self.state.lock();
        for (_, (_, reply)) in
            state.pending_replies.extract_if(|_, (recipient, _)| recipient == session)
        {
            let _ = reply.send(Err(ProtocolError { message: "the tab has closed".into() }));
        }
    }

    pub fn is_open(&self) -> bool {
        !self.closed.is_cancelled()
    }

    pub fn ensure_open(&self) -> anyhow::Result<()> {
        if self.is_open() { Ok(()) } else { Err(self.state.lock().to_closed_error()) }
    }

    fn enqueue_command(
        &self,
        session: &str,
        CdpCommand { method, params }: CdpCommand,
        reply: Option<oneshot::Sender<CdpReply>>,
    ) {
        let mut state = self.state.lock();
        state.last_id += 1;
        let id = state.last_id;
        state.pending_replies.extend(reply.map(|reply| (id, (session.to_owned(), reply))));
        let mut message = json!({ "id": id, "method": method });
        message["params"] = params;
        if !session.is_empty() {
            message["sessionId"] = session.into();
        }
        let _ = self.outgoing.send(message.to_string());
    }

    fn handle_message(&self, bytes: &[u8], listener: &CdpEventListener) {
        let parsed = serde_json::from_slice(bytes)
            .or_else(|_| serde_json::from_str(&strip_surrogates(bytes)));
        let Ok(message): Result<CdpMessage, _> = parsed else { return };
        let Some(id) = message.id else {
            return listener(
                self,
                CdpEvent {
                    session: &message.session_id,
                    method: &message.method,
                    params: &message.params,
                },
            );
        };
        if let Some((_, reply)) = self.state.lock().pending_replies.remove(&id) {
            let _ = reply.send(message.error.map_or(Ok(message.result), Err));
        }
    }
}

/// Strips lone surrogates from `bytes`. A page can put one in any string, and an unparsed event
/// could leave a dialog open.
fn strip_surrogates(bytes: &[u8]) -> String {
    let escapes = regex::Regex::new(r"(\\\\)|\\u[dD][89a-fA-F]..").expect("the pattern is valid");
    escapes.replace_all(&String::from_utf8_lossy(bytes), "$1").into_owned()
}

async fn fetch_websocket_url(endpoint: &url::Url) -> anyhow::Result<String> {
    crate::tls::install_crypto_provider();
    let client = reqwest::Client::builder().no_proxy().timeout(COMMAND_TIMEOUT).build()?;
    let version: Value = client.get(endpoint.join("/json/version")?).send().await?.json().await?;
    Ok(version["webSocketDebuggerUrl"]
        .as_str()
        .context("the endpoint is not a debugging URL: `webSocketDebuggerUrl` is missing")?
        .to_owned())
}
