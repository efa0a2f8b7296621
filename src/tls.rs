//! Cryptography for HTTP clients.

/// Installs the rustls crypto provider for `reqwest`. Call it before building a client.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is quick to build")]
pub fn install_crypto_provider() {
    // An error only means that a provider is already installed.
    rustls::crypto::ring::default_provider().install_default().ok();
}
