//! A WebTransport client, which can send any bytes as its request.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Instant;

use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{ClientConfig, Connection, DatagramEvent, Dir, Endpoint, Event, Side, StreamId};
use web_transport_proto::{ConnectRequest, ConnectResponse, http};

use crate::harness::{FIRST, LOOPBACK, client_tls};

pub struct SessionClient {
    socket: UdpSocket,
    endpoint: Endpoint,
    pub quic: Connection,
    request: Vec<u8>,
    response: Vec<u8>,
    is_open: bool,
    has_ended: bool,
}

pub fn request(origin: Option<&str>) -> Vec<u8> {
    let mut request = ConnectRequest::new("https://localhost/".parse::<url::Url>().unwrap());
    request.headers.extend(origin.map(|origin| (http::header::ORIGIN, origin.parse().unwrap())));
    let mut bytes = Vec::new();
    request.encode(&mut bytes).unwrap();
    bytes
}

fn request_stream() -> StreamId {
    StreamId::new(Side::Client, Dir::Bi, 0)
}

impl SessionClient {
    pub fn new(server: SocketAddr, request: Vec<u8>) -> Self {
        let socket = UdpSocket::bind(LOOPBACK).unwrap();
        socket.connect(server).unwrap();
        socket.set_nonblocking(true).unwrap();
        socket2::SockRef::from(&socket).set_recv_buffer_size(1 << 20).unwrap();
        let mut endpoint = Endpoint::new(Arc::default(), None, false, None);
        let settings = ClientConfig::new(Arc::new(QuicClientConfig::try_from(client_tls("h3")).unwrap()));
        let (_, quic) = endpoint.connect(Instant::now(), settings, server, "localhost").unwrap();
        Self { socket, endpoint, quic, request, response: Vec::new(), is_open: false, has_ended: false }
    }

    /// Returns whether the server has ended the stream.
    fn read_response(&mut self) -> bool {
        let mut stream = self.quic.recv_stream(request_stream());
        let Ok(mut chunks) = stream.read(true) else { return false };
        loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => self.response.extend(chunk.bytes),
                end => break end.is_ok(),
            }
        }
    }

    fn end(&mut self, error: Option<String>, report: &mut dyn FnMut(TransportEvent<'_>)) {
        if !std::mem::replace(&mut self.has_ended, true) {
            report(TransportEvent::Closed { peer: FIRST, error });
        }
    }
}

impl Transport for SessionClient {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        let mut packet = [0; 1500];
        while let Ok((length, from)) = self.socket.recv_from(&mut packet) {
            let packet = bytes::BytesMut::from(&packet[..length]);
            if let Some(DatagramEvent::ConnectionEvent(_, event)) =
                self.endpoint.handle(now, from, None, None, packet, &mut Vec::new())
            {
                self.quic.handle_event(event);
            }
        }
        self.quic.handle_timeout(now);
        let has_finished = self.read_response();
        match ConnectResponse::decode(&mut &self.response[..]) {
            _ if self.is_open => {}
            Ok(response) if response.status.is_success() => {
                self.is_open = true;
                report(TransportEvent::Connected { peer: FIRST, address: None });
            }
            outcome if has_finished => self.end(Some(format!("{outcome:?}")), report),
            _ => {}
        }
        while let Some(datagram) = self.quic.datagrams().recv() {
            report(TransportEvent::Datagram { peer: FIRST, bytes: datagram.strip_prefix(&[0]).unwrap() });
        }
        if has_finished {
            self.end(None, report);
        }
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => {
                    let stream = self.quic.streams().open(Dir::Bi).unwrap();
                    self.quic.send_stream(stream).write(&self.request).unwrap();
                }
                Event::ConnectionLost { reason } => self.end(Some(reason.to_string()), report),
                _ => {}
            }
        }
    }

    fn capacity(&mut self, _: PeerId) -> Capacity {
        Capacity { datagram_bytes: 1150, datagrams: 16 }
    }

    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        _ = self.quic.datagrams().send([&[0], datagram].concat().into(), true);
    }

    fn flush(&mut self, now: Instant) {
        let mut packet = Vec::new();
        while self.quic.poll_transmit(now, 1, &mut packet).is_some() {
            _ = self.socket.send(&std::mem::take(&mut packet));
        }
    }

    fn close(&mut self, _: PeerId) {
        _ = self.quic.send_stream(request_stream()).finish();
    }
}
