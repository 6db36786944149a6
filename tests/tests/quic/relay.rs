//! Stands between one client and a server, as an address translator does.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

pub struct Relay {
    /// What the client sends to.
    inside: UdpSocket,
    /// What the server hears from.
    outside: UdpSocket,
    client: Option<SocketAddr>,
    server: SocketAddr,
    /// Whether the server's packets are dropped.
    pub is_deaf: bool,
    /// Whether the client's are.
    pub is_mute: bool,
    /// How many the server has sent.
    pub answers: usize,
}

impl Relay {
    pub fn to(server: SocketAddr) -> Self {
        let [inside, outside] = [Ipv4Addr::LOCALHOST; 2].map(bind);
        Self { inside, outside, client: None, server, is_deaf: false, is_mute: false, answers: 0 }
    }

    pub fn address(&self) -> SocketAddr {
        self.inside.local_addr().unwrap()
    }

    /// Gives the client a new address. What is on its way to the old one is lost.
    pub fn rebind(&mut self, ip: Ipv4Addr) {
        self.outside = bind(ip);
    }

    pub fn forward(&mut self) {
        let mut buffer = [0; 2048];
        while let Ok((len, from)) = self.inside.recv_from(&mut buffer) {
            self.client = Some(from);
            if !self.is_mute {
                self.outside.send_to(&buffer[..len], self.server).unwrap();
            }
        }
        while let Ok(len) = self.outside.recv(&mut buffer) {
            self.answers += 1;
            if let Some(client) = self.client.filter(|_| !self.is_deaf) {
                self.inside.send_to(&buffer[..len], client).unwrap();
            }
        }
    }
}

fn bind(ip: Ipv4Addr) -> UdpSocket {
    let socket = UdpSocket::bind((ip, 0)).unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}
