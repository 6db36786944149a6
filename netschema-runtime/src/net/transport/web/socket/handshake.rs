//! One connection's way from TCP, through TLS and the HTTP upgrade, to WebSocket.

use std::net::SocketAddr;
use std::time::Instant;

use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::handshake::{HandshakeError, MidHandshake};
use tungstenite::http::{StatusCode, header};
use tungstenite::{ServerHandshake, WebSocket};

use super::connection;
use super::stream::Stream;
use crate::net::transport::origins::OriginCheck;
use crate::net::transport::quic::HANDSHAKE_TIMEOUT;

/// Room for TLS's messages, and for a request with the site's cookies.
const HANDSHAKE_BYTES: usize = 32 * 1024;

pub(super) struct Handshake {
    upgrade: Box<MidHandshake<ServerHandshake<Stream, OriginCheck>>>,
    address: SocketAddr,
    deadline: Instant,
}

pub(super) enum Step {
    /// Nothing has arrived since the last step.
    Idle(Handshake),
    Advanced(Handshake),
    Done(Box<WebSocket<Stream>>, SocketAddr),
    Failed,
}

impl Handshake {
    pub(super) fn new(mut stream: Stream, address: SocketAddr, origins: OriginCheck, now: Instant) -> Self {
        stream.set_allowance(HANDSHAKE_BYTES);
        let upgrade = Box::new(ServerHandshake::start(stream, origins, Some(connection::settings())));
        Self { upgrade, address, deadline: now + HANDSHAKE_TIMEOUT }
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(super) fn deadline(&self) -> Instant {
        self.deadline
    }

    pub(super) fn step(mut self) -> Step {
        let before = self.upgrade.get_ref().get_ref().allowance();
        let error = match self.upgrade.handshake() {
            Ok(socket) => return Step::Done(Box::new(socket), self.address),
            Err(HandshakeError::Failure(error)) => error.to_string(),
            Err(HandshakeError::Interrupted(upgrade)) => {
                *self.upgrade = upgrade;
                match self.upgrade.get_ref().get_ref().allowance() {
                    0 => format!("it is longer than {HANDSHAKE_BYTES} bytes"),
                    after if after == before => return Step::Idle(self),
                    _ => return Step::Advanced(self),
                }
            }
        };
        tracing::debug!(from = %self.address, error, "a handshake failed");
        Step::Failed
    }
}

impl Callback for OriginCheck {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        if self.admits(request.headers().get(header::ORIGIN).map(|origin| origin.as_bytes())) {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(Some("This server does not allow the page's origin.\n".to_owned()));
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    }
}
