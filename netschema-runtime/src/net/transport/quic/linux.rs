//! What Linux offers beyond quinn's portable socket layer.

use std::io::{self, IoSlice};
use std::net::{IpAddr, SocketAddr, SocketAddrV6, UdpSocket};
use std::os::fd::AsRawFd;

use nix::sys::socket::{self, ControlMessage, MsgFlags, MultiHeaders, SockaddrIn, SockaddrIn6, SockaddrLike};
use nix::sys::socket::{setsockopt, sockopt};
use nix::{cmsg_space, libc};

/// quinn asks the system for each packet's arrival time and ECN marks. Nothing here reads them, and each costs time for
/// every packet. An option that does not apply to the socket's family fails, which is harmless.
pub(super) fn skip_unused_metadata(udp: &UdpSocket) {
    _ = setsockopt(udp, sockopt::ReceiveTimestampns, &false);
    _ = setsockopt(udp, sockopt::IpRecvTos, &false);
    _ = setsockopt(udp, sockopt::Ipv6RecvTClass, &false);
}

/// Sends packets to any number of peers in one system call, from `source` if that is given. Returns how many were sent,
/// or the error if the first was not.
pub(super) fn send_many<'a>(
    udp: &UdpSocket,
    is_ipv6: bool,
    source: Option<IpAddr>,
    packets: impl Iterator<Item = (SocketAddr, &'a [u8])>,
) -> io::Result<usize> {
    if is_ipv6 {
        let address = |to| match to {
            SocketAddr::V4(to) => SocketAddrV6::new(to.ip().to_ipv6_mapped(), to.port(), 0, 0),
            SocketAddr::V6(to) => to,
        };
        send_to(udp, source, packets.map(|(to, bytes)| (Some(SockaddrIn6::from(address(to))), bytes)))
    } else {
        // The system refuses a packet that has no address, as it would one with an address of the wrong family.
        let address = |to| if let SocketAddr::V4(to) = to { Some(SockaddrIn::from(to)) } else { None };
        send_to(udp, source, packets.map(|(to, bytes)| (address(to), bytes)))
    }
}

fn send_to<'a, A: SockaddrLike + Copy>(
    udp: &UdpSocket,
    source: Option<IpAddr>,
    packets: impl Iterator<Item = (Option<A>, &'a [u8])>,
) -> io::Result<usize> {
    let (addresses, contents): (Vec<_>, Vec<_>) = packets.map(|(to, bytes)| (to, [IoSlice::new(bytes)])).unzip();
    let (v4, v6);
    let (control, space) = match source {
        None => (None, None),
        Some(IpAddr::V4(ip)) => {
            let ipi_spec_dst = libc::in_addr { s_addr: u32::from_ne_bytes(ip.octets()) };
            v4 = libc::in_pktinfo { ipi_ifindex: 0, ipi_spec_dst, ipi_addr: libc::in_addr { s_addr: 0 } };
            (Some(ControlMessage::Ipv4PacketInfo(&v4)), Some(cmsg_space!(libc::in_pktinfo)))
        }
        Some(IpAddr::V6(ip)) => {
            v6 = libc::in6_pktinfo { ipi6_ifindex: 0, ipi6_addr: libc::in6_addr { s6_addr: ip.octets() } };
            (Some(ControlMessage::Ipv6PacketInfo(&v6)), Some(cmsg_space!(libc::in6_pktinfo)))
        }
    };
    // The headers hold pointers, so a transport that kept them could not move between threads.
    let mut headers = MultiHeaders::preallocate(addresses.len(), space);
    let sent =
        socket::sendmmsg(udp.as_raw_fd(), &mut headers, &contents, &addresses, control.as_slice(), MsgFlags::empty())?;
    Ok(sent.count())
}
