//! Stands in for the operating system's verdict on what the sockets of this thread send.

use std::cell::RefCell;
use std::io;
use std::net::SocketAddr;

use quinn_proto::Transmit;

use crate::net::transport::quic::socket::Outgoing;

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

/// How many entries at the front of `queue` are admitted, or the verdict on the first if none is.
pub(in crate::net::transport::quic) fn admit(from: SocketAddr, queue: &[Outgoing]) -> io::Result<usize> {
    JUDGE.with_borrow_mut(|judge| {
        let Some(judge) = judge else { return Ok(queue.len()) };
        judge(from, &queue[0].transmit)?;
        Ok(1 + queue[1..].iter().take_while(|next| judge(from, &next.transmit).is_ok()).count())
    })
}
