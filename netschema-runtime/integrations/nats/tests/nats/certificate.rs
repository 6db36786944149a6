//! Self-signed certificates for loopback, in files.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

pub(crate) struct Certificate(TempDir);

impl Certificate {
    pub(crate) fn new() -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let files = Self(TempDir::new().unwrap());
        fs::write(files.path(), made.cert.pem()).unwrap();
        fs::write(files.key(), made.signing_key.serialize_pem()).unwrap();
        files
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().join("certificate.pem")
    }

    pub(crate) fn key(&self) -> PathBuf {
        self.0.path().join("key.pem")
    }

    /// The settings of a server that demands TLS and presents this certificate.
    pub(crate) fn server_settings(&self, more: &str) -> String {
        format!("tls {{ cert_file: {:?}, key_file: {:?}, timeout: 10\n{more} }}", self.path(), self.key())
    }
}
