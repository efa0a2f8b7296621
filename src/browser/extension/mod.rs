//! The transport to the user's own browser, through the extension in `extension/`.
//!
//! The extension polls one port. A qa process listens on it only until it is connected, so
//! several processes can share the port, each with its own connection.

mod installer;
mod link;
mod pairing;

use std::{convert::Infallible, io::ErrorKind, net::Ipv4Addr, path::Path, time::Duration};

pub use self::{
    installer::write_extension, link::ExtensionChannel, pairing::ExtensionInstallation,
};
use anyhow::{Context, Result, anyhow};
use futures_util::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, TcpStream},
    time::{Instant, sleep, sleep_until, timeout},
};

/// Increment it on every incompatible change to the protocol between qa and the extension.
const PROTOCOL_VERSION: u64 = 1;
/// Longer than the 30 s interval at which a browser restarts a suspended extension.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(40);
const PAIRING_TIMEOUT: Duration = Duration::from_secs(120);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_PENDING_CONNECTIONS: usize = 32;

/// The reason why the extension rejected or closed the connection.
#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum DisconnectReason {
    #[error("Stop was pressed in the browser. To go on, click Resume in the extension's pop-up")]
    Stopped,
    #[error("the pairing was revoked in the extension's pop-up")]
    Revoked,
    #[error("the pairing was denied in the extension's pop-up")]
    Denied,
}

impl DisconnectReason {
    pub(super) fn from_message(message: &Value) -> Option<Self> {
        serde_json::from_value(message.get("ended")?.clone()).ok()
    }
}

/// Listens for one connection from the extension.
struct ExtensionListener<'a> {
    home: &'a Path,
    port: u16,
    announce: &'a (dyn Fn(&str) + Send + Sync),
    /// The deadline, and the error message to return when it expires.
    deadline: Mutex<(Instant, String)>,
}

/// Waits for the extension to connect, and asks the user to pair it if needed.
/// `home` is `QA_HOME`.
pub async fn accept_connection(
    home: &Path,
    announce: &(dyn Fn(&str) + Send + Sync),
) -> Result<ExtensionChannel> {
    let port = ExtensionInstallation::load(home)?.context(pairing::NOT_INSTALLED_MESSAGE)?.port;
    let deadline = Mutex::new((Instant::now() + CONNECT_TIMEOUT, String::new()));
    let listener = ExtensionListener { home, port, announce, deadline };
    tokio::select! {
        result = listener.accept_extension() => result,
        Err(error) = listener.enforce_deadline() => Err(error),
    }
}

impl ExtensionListener<'_> {
    async fn enforce_deadline(&self) -> Result<Infallible> {
        sleep(Duration::from_secs(3)).await;
        if self.deadline.lock().0 < Instant::now() + CONNECT_TIMEOUT {
            (self.announce)("Waiting for the qa extension in your browser.");
        }
        loop {
            let (deadline, message) = self.deadline.lock().clone();
            if deadline <= Instant::now() {
                return Err(anyhow!(message));
            }
            sleep_until(deadline).await;
        }
    }

    async fn bind_port(&self) -> Result<TcpListener> {
        let port = self.port;
        self.deadline.lock().1 = format!(
            "port {port} is taken, by a qa that waits to be paired or by another program. \
             `qa extension --out DIR --port N` moves the extension to another"
        );
        loop {
            match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {
                    sleep(Duration::from_millis(50)).await
                }
                bound => return bound.with_context(|| format!("cannot listen on port {port}")),
            }
        }
    }

    /// Runs handshakes concurrently, so that an unauthenticated peer cannot block the extension.
    async fn accept_extension(&self) -> Result<ExtensionChannel> {
        let listener = self.bind_port().await?;
        self.deadline.lock().1 = "the qa extension did not connect. Open the browser that has it, \
            and see that it is enabled and was written by `qa extension` with this QA_HOME"
            .into();
        let mut handshakes = FuturesUnordered::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = listener.accept(), if handshakes.len() < MAX_PENDING_CONNECTIONS => {
                    handshakes.push(self.perform_handshake(stream));
                }
                Some(result) = handshakes.next() => if let Some(link) = result? { return Ok(link) },
                else => sleep(Duration::from_millis(50)).await,
            }
        }
    }

    /// Authenticates the peer on `stream`. Returns `None`, not an error, if it is not the extension.
    async fn perform_handshake(&self, stream: TcpStream) -> Result<Option<ExtensionChannel>> {
        // Reread, because another qa process may have just been paired.
        let mut installation =
            ExtensionInstallation::load(self.home)?.context(pairing::NOT_INSTALLED_MESSAGE)?;
        let handshake = async {
            let mut link = ExtensionChannel::accept(stream, &installation).await?;
            let protocol = link.receive_json().await?["protocol"].as_u64()?;
            let mut link = link.into_authenticated().await;
            let command =
                format!("qa {}", std::env::args_os().nth(1).unwrap_or_default().display());
            link.send(&json!({ "protocol": PROTOCOL_VERSION, "command": command }).to_string())
                .await?;
            Some((link, protocol))
        };
        let Ok(Some((mut link, protocol))) = timeout(HANDSHAKE_TIMEOUT, handshake).await else {
            return Ok(None);
        };
        anyhow::ensure!(
            protocol >= PROTOCOL_VERSION,
            "the extension is older than this qa. Write it again with `qa extension --out DIR`, \
             then reload it in chrome://extensions"
        );
        anyhow::ensure!(
            protocol == PROTOCOL_VERSION,
            "this qa is older than the extension. Update qa"
        );
        while let Some(message) = link.receive_json().await {
            if let Some(reason) = DisconnectReason::from_message(&message) {
                return Err(reason.into());
            }
            if message["admitted"] == true {
                if let Ok(pairing) = serde_json::from_value(message["pairing"].clone()) {
                    installation.pairing = Some(pairing);
                    installation.save(self.home)?;
                }
                return Ok(Some(link));
            }
            let timeout_message = "nobody clicked Allow in the extension's pop-up";
            *self.deadline.lock() = (Instant::now() + PAIRING_TIMEOUT, timeout_message.into());
            (self.announce)(&format!(
                "Pairing code: {}. Click Allow in the qa extension's pop-up if it shows the same.",
                link.pairing_code
            ));
        }
        Ok(None)
    }
}
