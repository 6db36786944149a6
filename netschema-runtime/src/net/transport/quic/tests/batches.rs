//! Packets for several peers in one system call.

use quinn_proto::Transmit;

use super::*;
use crate::net::transport::quic::socket::Outgoing;
use crate::net::transport::quic::writer::Writer;

fn peer() -> (UdpSocket, SocketAddr) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(5))).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

fn one_byte_to(destination: SocketAddr) -> Transmit {
    Transmit { destination, ecn: None, size: 1, segment_size: None, src_ip: None }
}

/// The next packet's only byte, and its sender.
fn next_packet(socket: &UdpSocket) -> (u8, SocketAddr) {
    let mut bytes = [0; 2];
    let (length, from) = socket.recv_from(&mut bytes).unwrap();
    assert_eq!(length, 1);
    (bytes[0], from)
}

/// A server with several addresses must answer each client from the address that the client wrote to.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux sends to several peers at once")]
fn one_call_takes_the_packets_that_share_a_source_address() {
    for is_ipv6 in [false, true] {
        let ip = |ip: Ipv4Addr| if is_ipv6 { std::net::IpAddr::from(ip.to_ipv6_mapped()) } else { ip.into() };
        let socket = Socket::bind((ip(Ipv4Addr::LOCALHOST), 0).into()).unwrap();
        let sources = [1, 1, 1, 2, 2].map(|host| Ipv4Addr::new(127, 0, 0, host));
        let peers = sources.map(|_| peer());
        let queue = Vec::from_iter((0..).zip(&peers).zip(sources).map(|((byte, &(_, to)), source)| Outgoing {
            transmit: Transmit { src_ip: Some(ip(source)), ..one_byte_to(to) },
            buffer: vec![byte],
        }));
        assert_eq!([socket.send(&queue).unwrap(), socket.send(&queue[3..]).unwrap()], [3, 2]);
        for ((byte, (peer, _)), source) in (0..).zip(&peers).zip(sources) {
            assert_eq!(next_packet(peer), (byte, (source, socket.address().port()).into()));
        }
    }
}

#[test]
fn a_packet_that_the_system_refuses_does_not_hold_up_its_batch() {
    let socket = Socket::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let ((peer, address), mut writer) = (peer(), Writer::default());
    // The second is larger than UDP allows.
    for (byte, size) in [(0, 1), (1, 70_000), (2, 1), (3, 1)] {
        writer.buffer().resize(size, byte);
        writer.write(&socket, Transmit { size, ..one_byte_to(address) });
    }
    assert!(writer.flush(&socket));
    assert_eq!([(); 3].map(|()| next_packet(&peer).0), [0, 2, 3]);
}
