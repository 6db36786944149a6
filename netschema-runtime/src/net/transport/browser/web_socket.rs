//! A connection over the browser's `WebSocket`. Each binary message is one datagram.

use std::rc::Rc;

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{BinaryType, CloseEvent, MessageEvent, WebSocket};

use super::link::{Carrier, Link, describe};
use crate::net::transport::inbox::{Ending, Inbox};
use crate::net::transport::{Capacity, DATAGRAM_BYTES};

/// The browser would queue any amount, and inputs that wait behind a long queue are worthless.
const UNSENT_BYTES: usize = 32 * 1024;

/// The headers of IPv4, TCP with timestamps, a TLS record and a masked frame.
const OVERHEAD_BYTES: usize = 20 + 32 + 22 + 8;

/// The close codes of RFC 6455 that are no failure: normal closure, going away, and no code.
const ORDERLY_CODES: [u16; 3] = [1000, 1001, 1005];

pub(super) struct WebSocketLink {
    socket: WebSocket,
    inbox: Rc<Inbox>,
    _on_open: Closure<dyn FnMut()>,
    _on_message: Closure<dyn FnMut(MessageEvent)>,
    _on_close: Closure<dyn FnMut(CloseEvent)>,
}

impl WebSocketLink {
    pub(super) fn open(url: &str) -> Result<Self, String> {
        let socket = WebSocket::new(url).map_err(|error| format!("WebSocket to {url}: {}", describe(&error)))?;
        socket.set_binary_type(BinaryType::Arraybuffer);
        let inbox = Rc::new(Inbox::default());

        let shared = Rc::clone(&inbox);
        let on_open = Closure::<dyn FnMut()>::new(move || shared.open());
        let shared = Rc::clone(&inbox);
        let on_message = Closure::<dyn FnMut(_)>::new(move |message: MessageEvent| {
            if let Some(bytes) = message.data().dyn_ref::<ArrayBuffer>() {
                shared.push(Uint8Array::new(bytes).to_vec());
            }
        });
        // An `error` event says nothing, and a `close` event always follows it.
        let (shared, url) = (Rc::clone(&inbox), url.to_owned());
        let on_close = Closure::<dyn FnMut(_)>::new(move |close: CloseEvent| {
            shared.end(ending(&url, shared.has_opened(), &close))
        });

        socket.set_onopen(Some(on_open.as_ref().unchecked_ref()));
        socket.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        socket.set_onclose(Some(on_close.as_ref().unchecked_ref()));
        Ok(Self { socket, inbox, _on_open: on_open, _on_message: on_message, _on_close: on_close })
    }
}

fn ending(url: &str, has_opened: bool, close: &CloseEvent) -> Ending {
    if !has_opened {
        // A browser hides the cause from the page, so that pages cannot probe the player's network.
        let certificate = if url.starts_with("ws:") { "" } else { ", that the browser trusts its certificate," };
        return Some(format!(
            "WebSocket to {url} could not connect; check that the server is running{certificate} and that it allows this \
             page's origin"
        ));
    }
    let code = close.code();
    (!ORDERLY_CODES.contains(&code)).then(|| format!("the WebSocket connection to {url} was lost (close code {code})"))
}

impl Link for WebSocketLink {
    fn carrier(&self) -> Carrier {
        Carrier::WebSocket
    }

    fn inbox(&self) -> &Inbox {
        &self.inbox
    }

    fn capacity(&self) -> Capacity {
        let room = UNSENT_BYTES.saturating_sub(self.socket.buffered_amount() as usize);
        Capacity { datagram_bytes: DATAGRAM_BYTES, datagrams: room / DATAGRAM_BYTES }
    }

    fn overhead(&self) -> usize {
        OVERHEAD_BYTES
    }

    fn send(&mut self, datagram: &[u8]) {
        // Sending on a socket that is closing would print an error in the console.
        if self.socket.ready_state() == WebSocket::OPEN {
            _ = self.socket.send_with_u8_array(datagram);
        }
    }
}

impl Drop for WebSocketLink {
    fn drop(&mut self) {
        // The closures are freed next, and calling one afterwards would throw.
        self.socket.set_onopen(None);
        self.socket.set_onmessage(None);
        self.socket.set_onclose(None);
        _ = self.socket.close();
    }
}
