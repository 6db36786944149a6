//! A WebSocket client.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Instant;

use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};
use tungstenite::client::IntoClientRequest;
use tungstenite::handshake::MidHandshake;
use tungstenite::{ClientHandshake, Error, HandshakeError, Message, WebSocket};

use crate::harness::{FIRST, client_tls};

pub trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

pub struct SocketClient {
    handshake: Option<MidHandshake<ClientHandshake<Box<dyn Stream>>>>,
    pub socket: Option<WebSocket<Box<dyn Stream>>>,
    /// How many bytes of datagrams it reads in a tick, which makes it a slow client.
    pub bytes_per_receive: usize,
}

pub fn tcp(server: SocketAddr) -> TcpStream {
    let tcp = TcpStream::connect(server).unwrap();
    tcp.set_nonblocking(true).unwrap();
    tcp.set_nodelay(true).unwrap();
    tcp
}

impl SocketClient {
    pub fn new(server: SocketAddr, has_tls: bool, origin: Option<&str>) -> Self {
        let stream: Box<dyn Stream> = if has_tls {
            let tls = rustls::ClientConnection::new(Arc::new(client_tls("http/1.1")), "localhost".try_into().unwrap());
            Box::new(rustls::StreamOwned::new(tls.unwrap(), tcp(server)))
        } else {
            Box::new(tcp(server))
        };
        let mut request = "ws://localhost/".into_client_request().unwrap();
        request.headers_mut().extend(origin.map(|origin| (tungstenite::http::header::ORIGIN, origin.parse().unwrap())));
        let handshake = Some(ClientHandshake::start(stream, request, None).unwrap());
        Self { handshake, socket: None, bytes_per_receive: usize::MAX }
    }
}

impl Transport for SocketClient {
    fn receive(&mut self, _: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        match self.handshake.take().map(MidHandshake::handshake) {
            Some(Ok((socket, _))) => {
                self.socket = Some(socket);
                report(TransportEvent::Connected { peer: FIRST, address: None });
            }
            Some(Err(HandshakeError::Interrupted(handshake))) => self.handshake = Some(handshake),
            Some(Err(error)) => report(TransportEvent::Closed { peer: FIRST, error: Some(error.to_string()) }),
            None => {}
        }
        let mut read = 0;
        while let Some(socket) = self.socket.as_mut().filter(|_| read < self.bytes_per_receive) {
            let error = match socket.read() {
                Ok(Message::Binary(bytes)) => {
                    read += bytes.len();
                    report(TransportEvent::Datagram { peer: FIRST, bytes: &bytes });
                    continue;
                }
                Ok(Message::Close(_)) => None,
                Ok(_) => continue,
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => Some(error.to_string()),
            };
            self.socket = None;
            report(TransportEvent::Closed { peer: FIRST, error });
        }
    }

    fn capacity(&mut self, _: PeerId) -> Capacity {
        Capacity { datagram_bytes: 1150, datagrams: 16 }
    }

    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        _ = self.socket.as_mut().map(|socket| socket.write(Message::binary(datagram.to_vec())));
    }

    fn flush(&mut self, _: Instant) {
        _ = self.socket.as_mut().map(WebSocket::flush);
    }

    fn close(&mut self, _: PeerId) {
        _ = self.socket.as_mut().map(|socket| socket.close(None));
    }
}
