//! The extension's port, secret and pairing, persisted between runs.

use std::{
    fs,
    io::ErrorKind,
    net::{Ipv4Addr, TcpListener},
    ops::Range,
    path::Path,
};

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

use crate::atomic_file::write_atomically;

pub const NOT_INSTALLED_MESSAGE: &str = "--own-browser works through an extension. Write it with \
    `qa extension --out DIR`, and load it into your browser";

const FILE_NAME: &str = "own-browser.json";
const FORMAT_VERSION: u32 = 1;
/// Above common server ports, and below the ephemeral range.
const PORTS: Range<u16> = 20_000..32_000;

#[derive(Serialize, Deserialize)]
pub struct ExtensionInstallation {
    format: u32,
    pub port: u16,
    /// Also stored in the extension's directory. It only authorizes a pairing request.
    pub(super) secret: String,
    pub(super) pairing: Option<ExtensionPairing>,
}

/// Created by the extension when the user clicks Allow.
#[derive(Serialize, Deserialize)]
pub(super) struct ExtensionPairing {
    pub id: String,
    pub key: String,
}

pub(super) fn generate_token() -> String {
    let bytes = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
    BASE64_STANDARD.encode(bytes.expect("the system has random numbers").expose())
}

/// Atomically replaces the file `name` in `directory`. Only its owner can read it.
pub(super) fn write_private_file(directory: &Path, name: &str, contents: &[u8]) -> Result<()> {
    let path = directory.join(name);
    write_atomically(&path, contents)
        .with_context(|| format!("{} cannot be written", path.display()))
}

impl ExtensionInstallation {
    pub fn new() -> Result<Self> {
        let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
        let port = std::iter::repeat_with(|| fastrand::u16(PORTS)).take(100).find(is_free);
        let port = port.context("no port on 127.0.0.1 is free")?;
        Ok(ExtensionInstallation {
            format: FORMAT_VERSION,
            port,
            secret: generate_token(),
            pairing: None,
        })
    }

    /// Loads the installation from `home`. Returns `None` if the extension was never written.
    pub fn load(home: &Path) -> Result<Option<Self>> {
        let path = home.join(FILE_NAME);
        let display_path = path.display();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            result => result.with_context(|| format!("{display_path} cannot be read"))?,
        };
        // The parser's own message could quote a key.
        let installation = serde_json::from_slice::<Self>(&bytes)
            .ok()
            .filter(|parsed| parsed.format == FORMAT_VERSION);
        installation.map(Some).with_context(|| {
            format!(
                "{display_path} is damaged, or from a newer qa. Delete it, and write the extension again"
            )
        })
    }

    pub fn save(&self, home: &Path) -> Result<()> {
        write_private_file(home, FILE_NAME, &serde_json::to_vec_pretty(self)?)
    }

    /// Removes the pairing. Returns false if there was none.
    pub fn unpair(&mut self) -> bool {
        self.pairing.take().is_some()
    }
}
