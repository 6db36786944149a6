//! Where a page finds its server.

/// The URLs of one server, for [`BrowserClient::connect`](super::BrowserClient::connect). At least one is needed.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BrowserOptions {
    pub(super) web_transport: Option<String>,
    pub(super) certificate_hashes: Vec<[u8; 32]>,
    pub(super) web_socket: Option<String>,
}

impl BrowserOptions {
    /// Options with no URL yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The `https://` URL of the server's WebTransport port, which is tried first.
    pub fn web_transport(self, url: impl Into<String>) -> Self {
        Self { web_transport: Some(url.into()), ..self }
    }

    /// Has WebTransport trust the certificate with this SHA-256, in place of the browser's authorities. Call it again to
    /// trust a second certificate too, as during a renewal.
    ///
    /// Browsers accept only an ECDSA certificate of at most two weeks in this way, and never for WebSocket.
    pub fn certificate_hash(mut self, hash: [u8; 32]) -> Self {
        self.certificate_hashes.push(hash);
        self
    }

    /// The `wss://` or `ws://` URL of the server's WebSocket port, which is used if WebTransport is missing or fails.
    pub fn web_socket(self, url: impl Into<String>) -> Self {
        Self { web_socket: Some(url.into()), ..self }
    }
}
