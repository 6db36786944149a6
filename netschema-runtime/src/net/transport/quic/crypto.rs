//! The cryptography that TLS uses.

use std::sync::Arc;

use rustls::NamedGroup;
use rustls::crypto::CryptoProvider;

/// Passed to every configuration, so that nothing depends on the default provider of the game's process.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is small and builds anywhere")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    let mut provider = rustls::crypto::ring::default_provider();
    // A handshake runs within the game's tick, and ring's P-384 takes many times as long as its X25519. A server that
    // knew both would choose P-384 whatever their order, so the others are removed.
    provider.kx_groups.retain(|group| group.name() == NamedGroup::X25519);
    Arc::new(provider)
}
