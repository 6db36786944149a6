//! The credentials and certificates of a connection, which may be renewed while it runs.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_nats::rustls::crypto::{CryptoProvider, ring};
use async_nats::rustls::pki_types::pem::PemObject;
use async_nats::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use async_nats::rustls::{ClientConfig, RootCertStore};
use async_nats::{ConnectError, ConnectErrorKind, ConnectOptions};

use crate::Error;

#[derive(Default)]
pub(crate) struct Paths {
    pub credentials: Option<PathBuf>,
    pub roots: Option<PathBuf>,
    /// A certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

/// What the files held at one moment. It has no `Debug`, so that it cannot be logged.
#[derive(PartialEq)]
pub(crate) struct Files {
    credentials: Option<File>,
    roots: Option<File>,
    identity: Option<(File, File)>,
}

#[derive(PartialEq)]
struct File {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl File {
    fn read(path: &Path) -> std::io::Result<Self> {
        Ok(Self { path: path.to_owned(), bytes: fs::read(path)? })
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, Error> {
        match CertificateDer::pem_slice_iter(&self.bytes).collect::<Result<Vec<_>, _>>() {
            Ok(certificates) if !certificates.is_empty() => Ok(certificates),
            _ => Err(bad_pem(&self.path, "it holds no valid certificate in PEM format")),
        }
    }
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is small and builds anywhere")]
pub(crate) fn crypto() -> CryptoProvider {
    ring::default_provider()
}

fn tls_error(text: String) -> Error {
    Error::Connect(ConnectError::with_source(ConnectErrorKind::Tls, text))
}

fn bad_pem(path: &Path, why: impl Display) -> Error {
    tls_error(format!("cannot use {}: {why}", path.display()))
}

impl Paths {
    pub(crate) fn has_tls(&self) -> bool {
        self.roots.is_some() || self.identity.is_some()
    }

    pub(crate) fn read(&self) -> Result<Files, Error> {
        let pem = |path| File::read(path).map_err(|error| bad_pem(path, error));
        let credentials = |path| File::read(path).map_err(|error| Error::Credentials { path: path.into(), error });
        let identity = self.identity.as_ref().map(|(certificate, key)| Ok((pem(certificate)?, pem(key)?)));
        Ok(Files {
            credentials: self.credentials.as_deref().map(credentials).transpose()?,
            roots: self.roots.as_deref().map(pem).transpose()?,
            identity: identity.transpose()?,
        })
    }
}

impl Files {
    pub(crate) fn log_in(&self, options: ConnectOptions) -> Result<ConnectOptions, Error> {
        let Some(File { path, bytes }) = &self.credentials else { return Ok(options) };
        let text = String::from_utf8_lossy(bytes);
        options.credentials(&text).map_err(|error| Error::Credentials { path: path.clone(), error })
    }

    /// Names its provider, because rustls panics if it has to choose and the game has turned on a second one.
    pub(crate) fn tls_config(&self) -> Result<ClientConfig, Error> {
        let mut roots = RootCertStore::empty();
        match &self.roots {
            None => _ = roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
            Some(file) => {
                let mut certificates = file.certificates()?.into_iter();
                certificates.try_for_each(|root| roots.add(root)).map_err(|error| bad_pem(&file.path, error))?;
            }
        }
        let builder = ClientConfig::builder_with_provider(Arc::new(crypto()))
            .with_safe_default_protocol_versions()
            .map_err(|error| tls_error(error.to_string()))?
            .with_root_certificates(roots);
        let Some((certificate, key)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        // The parser's own error can quote a line of the key.
        let secret = PrivateKeyDer::from_pem_slice(&key.bytes)
            .map_err(|_| bad_pem(&key.path, "it holds no valid private key in PEM format"))?;
        builder.with_client_auth_cert(certificate.certificates()?, secret).map_err(|error| bad_pem(&key.path, error))
    }
}
