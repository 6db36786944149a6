//! How a client decides that it has reached the right server.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::identity::read_certificates;
use super::{CertificateHash, QuicError, settings};

/// Which server a client accepts. Nothing, credentials included, is sent to any other.
#[derive(Clone, Debug)]
pub struct Trust {
    pub(super) verifier: Arc<dyn ServerCertVerifier>,
    server_name: Option<String>,
}

impl Trust {
    /// The server that holds the key of this one certificate, whatever its names, issuer and dates.
    pub fn pinned(hash: CertificateHash) -> Self {
        let algorithms = settings::crypto().signature_verification_algorithms;
        Self { verifier: Arc::new(Pin { hash, algorithms }), server_name: None }
    }

    /// A server whose chain is valid now, is for `server_name`, and leads to a certificate in the PEM text `roots`.
    pub fn chain(server_name: &str, roots: impl AsRef<[u8]>) -> Result<Self, QuicError> {
        ServerName::try_from(server_name).map_err(|_| QuicError::ServerName(server_name.to_owned()))?;
        let mut store = RootCertStore::empty();
        for root in read_certificates(roots.as_ref())? {
            store.add(root).map_err(QuicError::certificate)?;
        }
        let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(store), settings::crypto());
        Ok(Self { verifier: verifier.build().map_err(QuicError::tls)?, server_name: Some(server_name.to_owned()) })
    }

    pub(super) fn server_name(&self) -> Option<&str> {
        self.server_name.as_deref()
    }
}

/// Replaces the check of the chain. The signature that proves the server has the key is checked as ever.
#[derive(Debug)]
struct Pin {
    hash: CertificateHash,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pin {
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
