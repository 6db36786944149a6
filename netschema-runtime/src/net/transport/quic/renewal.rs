//! Changing a server's certificate while it runs.

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::Identity;

/// Replaces the [`Identity`] of a server's transport, such as a [`QuicServer`](super::QuicServer), from any thread.
///
/// It keeps working after [`Server::listen`](crate::Server::listen) has taken the transport.
#[derive(Clone)]
pub struct IdentityHandle(Arc<CurrentIdentity>);

impl IdentityHandle {
    pub(in crate::net::transport) fn new(identity: &Identity) -> Self {
        Self(Arc::new(CurrentIdentity(RwLock::new(identity.clone()))))
    }

    /// Makes later handshakes use `identity`. Clients that are connected stay connected.
    pub fn set(&self, identity: &Identity) {
        *self.0.0.write().unwrap_or_else(PoisonError::into_inner) = identity.clone();
    }

    pub(super) fn resolver(&self) -> Arc<dyn ResolvesServerCert> {
        self.0.clone()
    }
}

impl fmt::Debug for IdentityHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("IdentityHandle").field(&self.0.get()).finish()
    }
}

#[derive(Debug)]
struct CurrentIdentity(RwLock<Identity>);

impl CurrentIdentity {
    fn get(&self) -> Identity {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl ResolvesServerCert for CurrentIdentity {
    fn resolve(&self, _hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.get().key)
    }
}
