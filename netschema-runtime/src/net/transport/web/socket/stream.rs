//! A non-blocking TCP stream, with or without TLS, from which only an allowance of bytes can be read.
//!
//! rustls and tungstenite both read until they have something to return, and a peer can send empty records or frames
//! for ever. The allowance lies beneath both, and so bounds every such loop.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};

use rustls::ServerConnection;

pub(super) struct Stream {
    tcp: Metered,
    tls: Option<Box<ServerConnection>>,
}

struct Metered {
    tcp: TcpStream,
    allowance: usize,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let length = buffer.len().min(self.allowance);
        let count = self.tcp.read(&mut buffer[..length])?;
        self.allowance -= count;
        Ok(count)
    }
}

impl Stream {
    pub(super) fn new(tcp: TcpStream, tls: Option<ServerConnection>) -> Self {
        Self { tcp: Metered { tcp, allowance: 0 }, tls: tls.map(Box::new) }
    }

    /// How many more bytes may be read from the socket. After those, reading would block.
    pub(super) fn allowance(&self) -> usize {
        self.tcp.allowance
    }

    pub(super) fn set_allowance(&mut self, bytes: usize) {
        self.tcp.allowance = bytes;
    }

    /// Tells the peer that nothing follows what has been flushed.
    pub(super) fn finish(&mut self) {
        if let Some(tls) = &mut self.tls {
            tls.send_close_notify();
            _ = self.flush();
        }
        _ = self.tcp.tcp.shutdown(Shutdown::Write);
    }

    /// Discards what has arrived, and returns whether the peer has ended its side too.
    pub(super) fn drain(&mut self) -> bool {
        !io::copy(&mut self.tcp, &mut io::sink()).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }
}

fn send_records(tls: &mut ServerConnection, tcp: &mut TcpStream) -> io::Result<()> {
    while tls.wants_write() {
        if tls.write_tls(tcp)? == 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
    }
    Ok(())
}

// rustls has a stream of its own, but that one stops reading while it cannot write. A client whose downlink is slow must
// still be heard.
impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.tcp.read(buffer) };
        loop {
            if tls.is_handshaking() {
                // An error here comes up again in reading.
                _ = send_records(tls, &mut self.tcp.tcp);
            }
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            if tls.read_tls(&mut self.tcp)? == 0 {
                return Ok(0);
            }
            if let Err(error) = tls.process_new_packets() {
                // The alert tells the peer what was wrong.
                _ = send_records(tls, &mut self.tcp.tcp);
                return Err(io::Error::new(io::ErrorKind::InvalidData, error));
            }
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.tcp.tcp.write(bytes) };
        // rustls takes more only once it is empty, so that its buffer adds no backlog.
        send_records(tls, &mut self.tcp.tcp)?;
        tls.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tls.as_mut().map_or(Ok(()), |tls| send_records(tls, &mut self.tcp.tcp))
    }
}
