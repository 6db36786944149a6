//! Tries each way to the server in turn, and presents the first that works as a [`Transport`].

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use send_wrapper::SendWrapper;
use web_time::Instant;

use super::BrowserOptions;
use super::link::{Carrier, Link};
use super::web_socket::WebSocketLink;
use super::web_transport::WebTransportLink;
use crate::net::transport::{Capacity, PeerId, Transport, TransportEvent};

/// A network that blocks UDP gives no answer at all, and the fallback needs the rest of the client's timeout.
const FALLBACK_DELAY: Duration = Duration::from_secs(3);

const SERVER: PeerId = PeerId(0);

/// Why a [`BrowserClient`] could not start to connect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BrowserError {
    /// The options have no URL.
    #[error("no server was named; give a WebTransport URL, a WebSocket URL or both")]
    NoUrl,
    /// The browser lacks the API or refused the URL, for each URL that was given. The text says which.
    #[error("{0}")]
    Unusable(String),
}

/// Tells what a [`BrowserClient`] has connected over, even after a [`Client`](crate::Client) has taken the transport.
#[derive(Clone, Debug, Default)]
pub struct CarrierHandle(Arc<OnceLock<Carrier>>);

impl CarrierHandle {
    /// It is `None` until the transport has connected.
    pub fn get(&self) -> Option<Carrier> {
        self.0.get().copied()
    }
}

/// A page's connection to one server. Dropping it tells the server that the client has closed.
///
/// The browser's objects belong to one thread, so it panics if it is used or dropped on another.
pub struct BrowserClient {
    /// It is `None` once the transport has ended.
    link: SendWrapper<Option<Box<dyn Link>>>,
    /// The WebSocket URL, until it is tried.
    fallback: Option<String>,
    /// Why each attempt so far has failed.
    failures: Vec<String>,
    first_polled: Option<Instant>,
    carrier: CarrierHandle,
}

impl BrowserClient {
    /// Starts to connect over WebTransport. If that is missing, fails or gets no answer in three seconds, WebSocket is
    /// tried. If both fail, a [`TransportEvent::Closed`] gives the reason for each.
    pub fn connect(options: BrowserOptions) -> Result<Self, BrowserError> {
        let mut client = Self {
            link: SendWrapper::new(None),
            fallback: options.web_socket,
            failures: Vec::new(),
            first_polled: None,
            carrier: CarrierHandle::default(),
        };
        match options.web_transport.map(|url| WebTransportLink::open(&url, &options.certificate_hashes)) {
            Some(Ok(link)) => *client.link = Some(Box::new(link)),
            Some(Err(failure)) => client.fall_back(Some(failure)).map_err(BrowserError::Unusable)?,
            None if client.fallback.is_none() => return Err(BrowserError::NoUrl),
            None => client.fall_back(None).map_err(BrowserError::Unusable)?,
        }
        Ok(client)
    }

    /// A handle that tells which of the two APIs is in use.
    pub fn carrier(&self) -> CarrierHandle {
        self.carrier.clone()
    }

    /// Gives up the current attempt and starts the next. If none is left, it returns every reason.
    fn fall_back(&mut self, failure: Option<String>) -> Result<(), String> {
        *self.link = None;
        self.failures.extend(failure);
        match self.fallback.take().map(|url| WebSocketLink::open(&url)) {
            Some(Ok(link)) => *self.link = Some(Box::new(link)),
            Some(Err(failure)) => self.failures.push(failure),
            None => {}
        }
        if self.link.is_some() { Ok(()) } else { Err(self.failures.join(". ")) }
    }

    /// The link, from the `Connected` event to its end.
    fn open_link(&mut self, peer: PeerId) -> Option<&mut Box<dyn Link>> {
        self.link.as_mut().filter(|_| peer == SERVER && self.carrier.get().is_some())
    }
}

impl Transport for BrowserClient {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        let Some(link) = &*self.link else { return };
        let inbox = link.inbox();
        if !inbox.has_opened() {
            let waited = now.saturating_duration_since(*self.first_polled.get_or_insert(now));
            let failure = match inbox.ending() {
                Some(failure) => failure,
                None if self.fallback.is_some() && waited >= FALLBACK_DELAY => {
                    Some("WebTransport got no answer, so the network may block UDP".to_owned())
                }
                None => return,
            };
            if let Err(error) = self.fall_back(failure) {
                report(TransportEvent::Closed { peer: SERVER, error: Some(error) });
            }
            return;
        }
        if self.carrier.0.set(link.carrier()).is_ok() {
            report(TransportEvent::Connected { peer: SERVER, address: None });
        }
        while let Some(bytes) = inbox.pop() {
            report(TransportEvent::Datagram { peer: SERVER, bytes: &bytes });
        }
        if let Some(error) = inbox.ending() {
            *self.link = None;
            report(TransportEvent::Closed { peer: SERVER, error });
        }
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.open_link(peer).map_or(Capacity::NONE, |link| link.capacity())
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.open_link(peer).map_or(0, |link| link.overhead())
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        if let Some(link) = self.open_link(peer).filter(|link| link.capacity().admits(datagram)) {
            link.send(datagram);
        }
    }

    /// The browser sends each datagram as soon as it can.
    fn flush(&mut self, _now: Instant) {}

    fn close(&mut self, peer: PeerId) {
        if peer == SERVER {
            *self.link = None;
        }
    }
}

impl fmt::Debug for BrowserClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BrowserClient").field("carrier", &self.carrier.get()).finish_non_exhaustive()
    }
}
