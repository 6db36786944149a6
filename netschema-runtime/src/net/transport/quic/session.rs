//! As much of HTTP/3 as a server needs for one WebTransport session that carries only datagrams.
//!
//! The client's unidirectional streams are never read. Its request already shows that it has WebTransport, and QPACK's
//! streams stay empty, since the server offers no dynamic table. Flow control bounds whatever else is sent on them.

use quinn_proto::{Connection, Dir, ReadError, Side, StreamId, VarInt};
use web_transport_proto::http::{StatusCode, header};
use web_transport_proto::{self as h3, Capsule, ConnectError, ConnectRequest, ConnectResponse, Frame, Settings};

use crate::net::transport::origins::OriginCheck;

/// A browser's request takes a few hundred bytes, and has no cookies.
const REQUEST_BYTES: usize = 8 * 1024;

/// An HTTP datagram starts with a quarter of the id of its request's stream, which is the client's first.
pub(super) const DATAGRAM_HEADER: &[u8] = &[0];

pub(super) const H3_NO_ERROR: VarInt = VarInt::from_u32(0x100);

/// The session is over, with an error unless the client closed it.
pub(super) struct End(pub(super) Option<String>);

impl End {
    fn error(text: impl ToString) -> Self {
        Self(Some(text.to_string()))
    }
}

#[derive(Clone)]
enum Stage {
    /// The server has not sent its settings.
    New,
    /// It holds what has arrived of the request.
    Requesting(Vec<u8>),
    Open,
    Closed,
}

#[derive(Clone)]
pub(super) struct Session {
    origins: OriginCheck,
    stage: Stage,
    has_request_stream: bool,
}

impl Session {
    pub(super) fn new(origins: OriginCheck) -> Self {
        Self { origins, stage: Stage::New, has_request_stream: false }
    }

    /// Acts on what has arrived, and returns whether the session is open.
    pub(super) fn advance(&mut self, quic: &mut Connection) -> Result<bool, End> {
        if matches!(self.stage, Stage::New) {
            send_settings(quic)?;
            self.stage = Stage::Requesting(Vec::new());
        }
        self.has_request_stream = self.has_request_stream || quic.streams().accept(Dir::Bi).is_some();
        if !self.has_request_stream {
            return Ok(false);
        }
        if let Stage::Requesting(request) = &mut self.stage {
            read(quic, |bytes| request.extend_from_slice(&bytes[..bytes.len().min(REQUEST_BYTES - request.len())]))?;
            let origin = match ConnectRequest::decode(&mut &request[..]) {
                Ok(mut request) => request.headers.remove(header::ORIGIN),
                Err(ConnectError::UnexpectedEnd) if request.len() < REQUEST_BYTES => return Ok(false),
                Err(error) => return Err(refuse(quic, StatusCode::BAD_REQUEST, error)),
            };
            if !self.origins.admits(origin.as_ref().map(|origin| origin.as_bytes())) {
                return Err(refuse(quic, StatusCode::FORBIDDEN, "the page's origin is not allowed"));
            }
            respond(quic, StatusCode::OK)?;
            self.stage = Stage::Open;
        } else {
            // The only capsule that matters closes the session, and the end of the stream always follows it.
            read(quic, |_| {})?;
        }
        Ok(matches!(self.stage, Stage::Open))
    }

    /// Closes an open session, which a page tells apart from a lost connection. Returns whether it was open.
    pub(super) fn close(&mut self, quic: &mut Connection) -> bool {
        let was_open = matches!(std::mem::replace(&mut self.stage, Stage::Closed), Stage::Open);
        if was_open {
            let (mut capsule, mut frame) = (Vec::new(), Vec::new());
            Capsule::CloseWebTransportSession { code: 0, reason: String::new() }.encode(&mut capsule);
            Frame::DATA.encode(&mut frame);
            h3::VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
            frame.extend(capsule);
            _ = write(quic, request_stream(), &frame);
            _ = quic.send_stream(request_stream()).finish();
        }
        was_open
    }
}

/// What follows the header of an HTTP datagram, if the datagram belongs to the session.
pub(super) fn payload(mut datagram: &[u8]) -> Option<&[u8]> {
    (h3::VarInt::decode(&mut datagram).ok()?.into_inner() == 0).then_some(datagram)
}

fn request_stream() -> StreamId {
    StreamId::new(Side::Client, Dir::Bi, 0)
}

fn send_settings(quic: &mut Connection) -> Result<(), End> {
    let (mut settings, mut bytes) = (Settings::default(), Vec::new());
    settings.enable_webtransport(1);
    settings.encode(&mut bytes);
    let control = quic.streams().open(Dir::Uni).ok_or_else(|| End::error("the client allows no control stream"))?;
    write(quic, control, &bytes)
}

fn respond(quic: &mut Connection, status: StatusCode) -> Result<(), End> {
    let mut bytes = Vec::new();
    ConnectResponse::new(status).encode(&mut bytes).map_err(End::error)?;
    write(quic, request_stream(), &bytes)
}

fn refuse(quic: &mut Connection, status: StatusCode, reason: impl ToString) -> End {
    _ = respond(quic, status);
    _ = quic.send_stream(request_stream()).finish();
    End::error(reason)
}

/// The server writes under a hundred bytes to a stream, so it does not wait for a client that has no room for them.
fn write(quic: &mut Connection, stream: StreamId, bytes: &[u8]) -> Result<(), End> {
    match quic.send_stream(stream).write(bytes) {
        Ok(written) if written == bytes.len() => Ok(()),
        _ => Err(End::error("the client does not take HTTP/3's frames")),
    }
}

/// Passes what has arrived on the request's stream to `take`. Fails if the client has ended the stream.
fn read(quic: &mut Connection, mut take: impl FnMut(&[u8])) -> Result<(), End> {
    let mut stream = quic.recv_stream(request_stream());
    let mut chunks = stream.read(true).map_err(End::error)?;
    let outcome = loop {
        match chunks.next(usize::MAX) {
            Ok(Some(chunk)) => take(&chunk.bytes),
            Err(ReadError::Blocked) => break Ok(()),
            Ok(None) | Err(ReadError::Reset(_)) => break Err(End(None)),
        }
    };
    // A connection transmits after every packet, whether or not this asks it to.
    _ = chunks.finalize();
    outcome
}
