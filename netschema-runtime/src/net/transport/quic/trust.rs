//! How a client decides that it has reached the right server.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::identity::read_certificates;
use super::{CertificateHash, QuicError, crypto};

/// Which server a client accepts. Nothing is sent to any other server, not even credentials.
#[derive(Clone, Debug)]
pub struct Trust {
    verifier: Arc<dyn ServerCertVerifier>,
    server_name: Option<String>,
}

impl Trust {
    /// Accepts the server that holds the key of this one certificate, whatever its names, issuer and dates.
    pub fn pinned(hash: CertificateHash) -> Self {
        let algorithms = crypto::provider().signature_verification_algorithms;
        Self { verifier: Arc::new(PinnedVerifier { hash, algorithms }), server_name: None }
    }

    /// Accepts a server whose chain is valid now, is for `server_name`, and leads to a certificate in the PEM text
    /// `roots`.
    pub fn chain(server_name: &str, roots: impl AsRef<[u8]>) -> Result<Self, QuicError> {
        let mut store = RootCertStore::empty();
        for root in read_certificates(roots.as_ref())? {
            store.add(root).map_err(QuicError::certificate)?;
        }
        Self::with_roots(server_name, store)
    }

    /// Accepts a server whose chain is valid now, is for `server_name`, and leads to one of the operating system's
    /// roots.
    ///
    /// This reads all the roots, so keep the result and clone it for each connection. If `SSL_CERT_FILE` or
    /// `SSL_CERT_DIR` is set, the roots come from there instead.
    pub fn system(server_name: &str) -> Result<Self, QuicError> {
        let (found, mut store) = (rustls_native_certs::load_native_certs(), RootCertStore::empty());
        // Stores often hold a few certificates that are unreadable or too old to parse, and those are left out.
        store.add_parsable_certificates(found.certs);
        if store.is_empty() {
            let reason = found.errors.first().map_or_else(|| "there are none".to_owned(), ToString::to_string);
            return Err(QuicError::SystemRoots(reason));
        }
        Self::with_roots(server_name, store)
    }

    fn with_roots(server_name: &str, roots: RootCertStore) -> Result<Self, QuicError> {
        ServerName::try_from(server_name).map_err(|_| QuicError::ServerName(server_name.to_owned()))?;
        let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), crypto::provider());
        Ok(Self { verifier: verifier.build().map_err(QuicError::tls)?, server_name: Some(server_name.to_owned()) })
    }

    pub(super) fn verifier(&self) -> Arc<dyn ServerCertVerifier> {
        Arc::clone(&self.verifier)
    }

    pub(super) fn server_name(&self) -> Option<&str> {
        self.server_name.as_deref()
    }
}

/// Replaces only the check of the chain. The signature that proves that the server has the key is still checked.
#[derive(Debug)]
struct PinnedVerifier {
    hash: CertificateHash,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for PinnedVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = CertificateHash::of(certificate);
        if found != self.hash {
            let reason = format!("the server's certificate has the hash {found}, not the pinned {}", self.hash);
            return Err(rustls::Error::General(reason));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
