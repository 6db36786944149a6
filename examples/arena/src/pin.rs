//! Hands the server's certificate hash to bots on the same machine. In a real game the matchmaker does that.
//!
//! The file lies beside the program, where both processes find it and only someone who could replace the program
//! can forge it.

use std::path::PathBuf;
use std::{env, fs, io};

use anyhow::{Context, Result};
use netschema_runtime::transport::quic::CertificateHash;

/// Removes the file when dropped.
pub(crate) struct PinFile(PathBuf);

impl PinFile {
    pub(crate) fn create(port: u16, hash: CertificateHash) -> io::Result<Self> {
        let path = path(port)?;
        fs::write(&path, hash.to_string())?;
        Ok(Self(path))
    }

    pub(crate) fn read(port: u16) -> Result<CertificateHash> {
        let text = fs::read_to_string(path(port)?).with_context(|| {
            format!("found no server on port {port}: start `arena server`, or give the --pin that it printed")
        })?;
        Ok(text.parse()?)
    }
}

impl Drop for PinFile {
    fn drop(&mut self) {
        // A file left behind does no harm: the next server replaces it.
        let _ = fs::remove_file(&self.0);
    }
}

fn path(port: u16) -> io::Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("arena-{port}.pin")))
}
