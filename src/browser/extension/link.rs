//! An encrypted connection to the extension. `extension/link.js` is the peer.
//!
//! Each side sends a nonce. Later messages are encrypted with keys derived from both nonces and a
//! shared secret, which defeats a man in the middle. This handshake must never change, because
//! protocol versions are compared inside the encrypted channel.

use futures_util::{SinkExt, StreamExt};
use ring::{
    aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey},
    hkdf::{HKDF_SHA256, Salt},
};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Message,
        handshake::server::{ErrorResponse, Request, Response},
        http::StatusCode,
        protocol::{Role, WebSocketConfig},
    },
};

use super::pairing::{ExtensionInstallation, generate_token};

/// Large enough for a full-page screenshot.
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const MAX_HANDSHAKE_BYTES: usize = 4096;
const PROBE_RESPONSE: &[u8] = b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n";

pub struct ExtensionChannel {
    socket: WebSocketStream<TcpStream>,
    send_cipher: Cipher,
    receive_cipher: Cipher,
    /// Six digits that only the two ends of this connection know.
    pub(super) pairing_code: String,
}

/// The cipher for one direction. A message's sequence number is its nonce.
struct Cipher {
    key: LessSafeKey,
    sequence_number: u64,
}

impl Cipher {
    fn new(key_bytes: [u8; 32]) -> Self {
        let key = UnboundKey::new(&AES_256_GCM, &key_bytes).expect("the key has the right length");
        Cipher { key: LessSafeKey::new(key), sequence_number: 0 }
    }

    fn next_nonce(&mut self) -> Nonce {
        let mut nonce = [0; 12];
        nonce[4..].copy_from_slice(&self.sequence_number.to_be_bytes());
        self.sequence_number += 1;
        Nonce::assume_unique_for_key(nonce)
    }
}

fn derive_key(secret: &str, nonces: &str, purpose: &str) -> [u8; 32] {
    let mut key_bytes = [0; 32];
    let key = Salt::new(HKDF_SHA256, nonces.as_bytes()).extract(secret.as_bytes());
    let filled = key
        .expand(&[purpose.as_bytes()], HKDF_SHA256)
        .and_then(|material| material.fill(&mut key_bytes));
    filled.map(|()| key_bytes).expect("the length is the hash's own")
}

/// Rejects a `request` whose `Origin` is not an extension. Web pages cannot forge that header.
fn require_extension_origin(
    request: &Request,
    response: Response,
) -> Result<Response, ErrorResponse> {
    let origin = request.headers().get("origin");
    if origin.is_some_and(|value| value.as_bytes().starts_with(b"chrome-extension://")) {
        return Ok(response);
    }
    let mut rejection = ErrorResponse::new(None);
    *rejection.status_mut() = StatusCode::FORBIDDEN;
    Err(rejection)
}

fn build_socket_config(max_bytes: usize) -> WebSocketConfig {
    WebSocketConfig::default().max_message_size(Some(max_bytes)).max_frame_size(Some(max_bytes))
}

impl ExtensionChannel {
    /// Accepts a connection. The peer is unauthenticated until one of its messages is decrypted.
    pub(super) async fn accept(
        mut stream: TcpStream,
        installation: &ExtensionInstallation,
    ) -> Option<ExtensionChannel> {
        stream.set_nodelay(true).ok()?;
        let mut first = [0];
        stream.peek(&mut first).await.ok()?;
        // The extension probes the port with a HEAD request.
        if first == *b"H" {
            stream.write_all(PROBE_RESPONSE).await.ok()?;
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.ok();
            return None;
        }
        let config = build_socket_config(MAX_HANDSHAKE_BYTES);
        let accepting = tokio_tungstenite::accept_hdr_async_with_config(
            stream,
            require_extension_origin,
            Some(config),
        );
        let mut socket = accepting.await.ok()?;
        let hello: Value = serde_json::from_slice(&socket.next().await?.ok()?.into_data()).ok()?;
        let pairing =
            installation.pairing.as_ref().filter(|pairing| hello["pairing"] == *pairing.id);
        let nonce = generate_token();
        let response = json!({ "nonce": nonce, "isPaired": pairing.is_some() });
        socket.send(Message::text(response.to_string())).await.ok()?;

        let nonces = format!("{} {nonce}", hello["nonce"].as_str()?);
        let derive_for = |purpose| {
            derive_key(
                pairing.map_or(&installation.secret, |pairing| &pairing.key),
                &nonces,
                purpose,
            )
        };
        let number = u32::from_be_bytes(*derive_for("code").first_chunk()?);
        Some(ExtensionChannel {
            socket,
            send_cipher: Cipher::new(derive_for("qa")),
            receive_cipher: Cipher::new(derive_for("extension")),
            pairing_code: format!("{:03} {:03}", number / 1000 % 1000, number % 1000),
        })
    }

    /// Raises the size limit to `MAX_MESSAGE_BYTES`. Call it while the extension awaits a response.
    pub(super) async fn into_authenticated(self) -> ExtensionChannel {
        let (stream, config) = (self.socket.into_inner(), build_socket_config(MAX_MESSAGE_BYTES));
        let socket = WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await;
        ExtensionChannel { socket, ..self }
    }

    /// Encrypts and sends `message`. Returns `None` if the connection has closed.
    pub async fn send(&mut self, message: &str) -> Option<()> {
        let (nonce, mut bytes) = (self.send_cipher.next_nonce(), Vec::from(message));
        self.send_cipher.key.seal_in_place_append_tag(nonce, Aad::empty(), &mut bytes).ok()?;
        self.socket.send(Message::binary(bytes)).await.ok()
    }

    /// Returns `None` if the connection has closed or decryption fails. Cancel-safe.
    pub async fn receive_message(&mut self) -> Option<Vec<u8>> {
        let mut bytes = Vec::from(self.socket.next().await?.ok()?.into_data());
        let nonce = self.receive_cipher.next_nonce();
        let length =
            self.receive_cipher.key.open_in_place(nonce, Aad::empty(), &mut bytes).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }

    pub async fn receive_json(&mut self) -> Option<Value> {
        serde_json::from_slice(&self.receive_message().await?).ok()
    }
}
