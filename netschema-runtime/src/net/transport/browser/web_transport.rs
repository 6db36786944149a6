//! A connection over the datagrams of the browser's `WebTransport`.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Array, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::link::{Carrier, Link, describe};
use crate::net::transport::inbox::{Inbox, WAITING_DATAGRAMS};
use crate::net::transport::{Capacity, DATAGRAM_BYTES};

/// How many datagrams may wait for the browser to send them.
const UNSENT_DATAGRAMS: usize = 32;

/// The headers of IPv4, UDP, QUIC and an HTTP datagram.
const OVERHEAD_BYTES: usize = 20 + 8 + 35 + 1;

// web-sys has these only behind a compiler flag, which every game would then have to set.
#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type WebTransport;
    #[wasm_bindgen(constructor, catch)]
    fn new(url: &str, options: &Object) -> Result<WebTransport, JsValue>;
    #[wasm_bindgen(method, getter)]
    fn ready(this: &WebTransport) -> Promise;
    #[wasm_bindgen(method, getter)]
    fn closed(this: &WebTransport) -> Promise;
    #[wasm_bindgen(method, getter)]
    fn datagrams(this: &WebTransport) -> Datagrams;
    #[wasm_bindgen(method, catch)]
    fn close(this: &WebTransport) -> Result<(), JsValue>;

    type Datagrams;
    #[wasm_bindgen(method, getter)]
    fn readable(this: &Datagrams) -> Stream;
    #[wasm_bindgen(method, getter)]
    fn writable(this: &Datagrams) -> Option<Stream>;
    #[wasm_bindgen(method, catch, js_name = createWritable)]
    fn create_writable(this: &Datagrams) -> Result<Stream, JsValue>;
    #[wasm_bindgen(method, getter, js_name = maxDatagramSize)]
    fn max_datagram_size(this: &Datagrams) -> u32;

    type Stream;
    #[wasm_bindgen(method, catch, js_name = getReader)]
    fn get_reader(this: &Stream) -> Result<Reader, JsValue>;
    #[wasm_bindgen(method, catch, js_name = getWriter)]
    fn get_writer(this: &Stream) -> Result<Writer, JsValue>;

    type Reader;
    #[wasm_bindgen(method)]
    fn read(this: &Reader) -> Promise;

    type ReadResult;
    #[wasm_bindgen(method, getter)]
    fn value(this: &ReadResult) -> Option<Uint8Array>;

    type Writer;
    #[wasm_bindgen(method)]
    fn write(this: &Writer, datagram: &Uint8Array) -> Promise;
}

pub(super) struct WebTransportLink {
    session: WebTransport,
    datagrams: Datagrams,
    writer: Writer,
    inbox: Rc<Inbox>,
    unsent: Rc<Cell<usize>>,
    last_write: Option<Promise>,
}

impl WebTransportLink {
    pub(super) fn open(url: &str, certificate_hashes: &[[u8; 32]]) -> Result<Self, String> {
        if !Reflect::has(&js_sys::global(), &"WebTransport".into()).unwrap_or(false) {
            return Err("this browser has no WebTransport, or the page is neither on HTTPS nor on localhost".to_owned());
        }
        let failure = |error| format!("WebTransport to {url}: {}", describe(&error));
        let session = WebTransport::new(url, &options(certificate_hashes)).map_err(failure)?;
        let inbox = Rc::new(Inbox::default());
        spawn_local(watch(session.clone(), Rc::clone(&inbox), url.to_owned(), !certificate_hashes.is_empty()));

        let datagrams = session.datagrams();
        let (reader, writer) = streams(&datagrams).inspect_err(|_| _ = session.close()).map_err(failure)?;
        spawn_local(read_all(reader, Rc::clone(&inbox)));
        Ok(Self { session, datagrams, writer, inbox, unsent: Rc::default(), last_write: None })
    }
}

fn set(object: &JsValue, key: &str, value: impl Into<JsValue>) {
    _ = Reflect::set(object, &key.into(), &value.into());
}

fn options(certificate_hashes: &[[u8; 32]]) -> Object {
    let options = Object::new();
    // A session over HTTP/2 would be no better than the WebSocket.
    set(&options, "requireUnreliable", true);
    set(&options, "congestionControl", "low-latency");
    if !certificate_hashes.is_empty() {
        let entries = certificate_hashes.iter().map(|hash| {
            let entry = Object::new();
            set(&entry, "algorithm", "sha-256");
            set(&entry, "value", Uint8Array::from(&hash[..]));
            entry
        });
        set(&options, "serverCertificateHashes", entries.collect::<Array>());
    }
    options
}

fn streams(datagrams: &Datagrams) -> Result<(Reader, Writer), JsValue> {
    // The browser's own queues are too short for the burst of one tick. The standard has renamed their settings, and a
    // browser ignores the names that it does not know.
    for name in ["incomingHighWaterMark", "incomingMaxBufferedDatagrams"] {
        set(datagrams, name, WAITING_DATAGRAMS as u32);
    }
    for name in ["outgoingHighWaterMark", "outgoingMaxBufferedDatagrams"] {
        set(datagrams, name, UNSENT_DATAGRAMS as u32);
    }
    // The standard has also replaced `writable` with `createWritable`.
    let writable = datagrams.writable().map_or_else(|| datagrams.create_writable(), Ok)?;
    Ok((datagrams.readable().get_reader()?, writable.get_writer()?))
}

/// Follows the session from its handshake to its end.
async fn watch(session: WebTransport, inbox: Rc<Inbox>, url: String, is_pinned: bool) {
    // A failed handshake rejects both promises, and the console reports a rejection that has no handler yet.
    let closed = JsFuture::from(session.closed());
    if let Err(error) = JsFuture::from(session.ready()).await {
        // A browser hides the cause from the page, so that pages cannot probe the player's network.
        let certificate = match is_pinned {
            true => "its certificate has the given hash and is a current ECDSA certificate of at most two weeks",
            false => "the browser trusts its certificate",
        };
        return inbox.end(Some(format!(
            "WebTransport to {url} could not connect ({}); check that the server is running, that {certificate}, and \
             that it allows this page's origin",
            describe(&error)
        )));
    }
    inbox.open();
    let error = closed.await.err();
    inbox.end(error.map(|error| format!("the WebTransport connection to {url} was lost ({})", describe(&error))));
}

/// Ends when the session does, which closes the stream or fails it.
async fn read_all(reader: Reader, inbox: Rc<Inbox>) {
    while let Ok(result) = JsFuture::from(reader.read()).await
        && let Some(datagram) = result.unchecked_into::<ReadResult>().value()
    {
        inbox.push(datagram.to_vec());
    }
}

impl Link for WebTransportLink {
    fn carrier(&self) -> Carrier {
        Carrier::WebTransport
    }

    fn inbox(&self) -> &Inbox {
        &self.inbox
    }

    fn capacity(&self) -> Capacity {
        Capacity {
            datagram_bytes: DATAGRAM_BYTES.min(self.datagrams.max_datagram_size() as usize),
            datagrams: UNSENT_DATAGRAMS.saturating_sub(self.unsent.get()),
        }
    }

    fn overhead(&self) -> usize {
        OVERHEAD_BYTES
    }

    fn send(&mut self, datagram: &[u8]) {
        // The browser reads the bytes later, so they are copied out of wasm's memory.
        let write = self.writer.write(&Uint8Array::from(datagram));
        let (written, unsent) = (JsFuture::from(write.clone()), Rc::clone(&self.unsent));
        self.last_write = Some(write);
        unsent.set(unsent.get() + 1);
        spawn_local(async move {
            // A write fails only with the session, whose end `watch` reports.
            _ = written.await;
            unsent.set(unsent.get() - 1);
        });
    }
}

impl Drop for WebTransportLink {
    fn drop(&mut self) {
        let (session, last_write) = (self.session.clone(), self.last_write.take());
        spawn_local(async move {
            // Closing discards the datagrams that the browser has not yet taken.
            if let Some(write) = last_write {
                _ = JsFuture::from(write).await;
            }
            _ = session.close();
        });
    }
}
