//! The cryptography that TLS uses.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// Passed to every configuration, so that nothing depends on the default provider of the game's process.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is small and builds anywhere")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
