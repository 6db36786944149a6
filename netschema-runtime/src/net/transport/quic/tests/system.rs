//! Stands in for the operating system's verdict on what the sockets of this thread send.

use std::cell::RefCell;
use std::io;
use std::net::SocketAddr;

use quinn_proto::Transmit;

type Judge = Box<dyn FnMut(SocketAddr, &Transmit) -> io::Result<()>>;

thread_local! {
    static JUDGE: RefCell<Option<Judge>> = const { RefCell::new(None) };
}

/// Has `judge` see each batch with its sender. One that it fails never reaches the real socket.
pub(super) fn judge_with(judge: impl FnMut(SocketAddr, &Transmit) -> io::Result<()> + 'static) {
    JUDGE.set(Some(Box::new(judge)));
}

pub(super) fn admit_all() {
    JUDGE.set(None);
}

pub(in crate::net::transport::quic) fn admit(from: SocketAddr, transmit: &Transmit) -> io::Result<()> {
    JUDGE.with_borrow_mut(|judge| judge.as_mut().map_or(Ok(()), |judge| judge(from, transmit)))
}
