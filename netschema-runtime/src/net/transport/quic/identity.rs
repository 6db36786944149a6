//! How a server proves who it is.

use std::fmt;
use std::sync::Arc;

use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use super::{CertificateHash, QuicError, crypto};

/// A server's certificate chain and private key.
#[derive(Clone)]
pub struct Identity {
    pub(super) key: Arc<CertifiedKey>,
    hash: CertificateHash,
}

impl Identity {
    /// Makes a new key and certificate, for clients that pin its [`hash`](Self::hash).
    pub fn self_signed() -> Result<Self, QuicError> {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).map_err(QuicError::certificate)?;
        Self::new(vec![made.cert.der().clone()], PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into()))
    }

    /// Makes a new key and a certificate that browsers accept for WebTransport, if the page passes its
    /// [`hash`](Self::hash) in `serverCertificateHashes`. Native clients can pin it too.
    ///
    /// It expires after 13 days, since browsers refuse a certificate of more than two weeks. A server that runs for longer
    /// [renews](super::IdentityHandle) it.
    #[cfg(feature = "webtransport")]
    pub fn development() -> Result<Self, QuicError> {
        let names = ["localhost", "127.0.0.1", "::1"].map(str::to_owned);
        let mut parameters = rcgen::CertificateParams::new(names).map_err(QuicError::certificate)?;
        let now = time::OffsetDateTime::now_utc();
        // A player's clock may be behind the server's.
        parameters.not_before = now - time::Duration::hours(12);
        parameters.not_after = now + time::Duration::days(13);
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map_err(QuicError::key)?;
        let certificate = parameters.self_signed(&key).map_err(QuicError::certificate)?;
        Self::new(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))
    }

    /// Reads the contents of PEM files: the chain, with the server's own certificate first, and its unencrypted
    /// key (PKCS #8, PKCS #1 or SEC 1). One file that holds both can be given twice.
    pub fn from_pem(chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Result<Self, QuicError> {
        let chain = read_certificates(chain.as_ref())?;
        let key = PrivateKeyDer::from_pem_slice(without_bom(key.as_ref())).map_err(|error| match error {
            pem::Error::NoItemsFound => QuicError::key("no unencrypted \"PRIVATE KEY\" section in the PEM text"),
            error => QuicError::key(error),
        })?;
        Self::new(chain, key)
    }

    /// The hash of the server's own certificate, for [`Trust::pinned`](super::Trust::pinned).
    pub fn hash(&self) -> CertificateHash {
        self.hash
    }

    /// `chain` is not empty.
    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Self, QuicError> {
        let hash = CertificateHash::of(&chain[0]);
        let key = CertifiedKey::from_der(chain, key, &crypto::provider()).map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => QuicError::key("it is not the key of the chain's first certificate"),
            rustls::Error::InvalidCertificate(reason) => QuicError::certificate(reason),
            error => QuicError::key(error),
        })?;
        Ok(Self { key: Arc::new(key), hash })
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("hash", &self.hash).finish_non_exhaustive()
    }
}

/// The certificates in PEM text: at least one.
pub(super) fn read_certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, QuicError> {
    let certificates: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(without_bom(pem)).collect();
    match certificates {
        Ok(none) if none.is_empty() => Err(QuicError::certificate("no \"CERTIFICATE\" section in the PEM text")),
        some => some.map_err(QuicError::certificate),
    }
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
