//! What the two kinds of connection have in common.

use std::fmt;

use js_sys::Error;
use wasm_bindgen::{JsCast, JsValue};

use crate::net::transport::Capacity;
use crate::net::transport::inbox::Inbox;

/// The browser's API that a connection runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Carrier {
    /// Datagrams over HTTP/3.
    WebTransport,
    /// Messages over TCP, where a lost packet delays those behind it.
    WebSocket,
}

impl fmt::Display for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WebTransport => "WebTransport",
            Self::WebSocket => "WebSocket",
        })
    }
}

/// One attempt to connect, and the connection that comes of it. Dropping it closes the connection.
pub(super) trait Link {
    fn carrier(&self) -> Carrier;

    fn inbox(&self) -> &Inbox;

    fn capacity(&self) -> Capacity;

    /// The bytes of headers that each datagram costs.
    fn overhead(&self) -> usize;

    fn send(&mut self, datagram: &[u8]);
}

/// The text of an exception, without its final full stop, so that it can be part of a sentence.
pub(super) fn describe(exception: &JsValue) -> String {
    let text = exception.dyn_ref::<Error>().map(|error| error.message().into()).or_else(|| exception.as_string());
    text.as_deref().unwrap_or("the browser gave no reason").trim_end_matches('.').to_owned()
}
