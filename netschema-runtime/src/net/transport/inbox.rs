//! Holds what a browser's callbacks deliver until the game next polls.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use crate::net::transport::DATAGRAM_BYTES;

/// A tab in the background goes on receiving while its game does not run. The oldest datagrams are dropped then, since
/// the newest hold the latest state and, if the server has ended the connection, its reason.
pub(super) const WAITING_DATAGRAMS: usize = 512;

/// How a connection or an attempt ended: with an error, or with `None` if the server closed it.
pub(super) type Ending = Option<String>;

#[derive(Default)]
pub(super) struct Inbox {
    has_opened: Cell<bool>,
    datagrams: RefCell<VecDeque<Vec<u8>>>,
    ending: RefCell<Option<Ending>>,
}

impl Inbox {
    pub(super) fn open(&self) {
        self.has_opened.set(true);
    }

    /// Whether the handshake succeeded, even if the connection has ended since.
    pub(super) fn has_opened(&self) -> bool {
        self.has_opened.get()
    }

    pub(super) fn push(&self, datagram: Vec<u8>) {
        if datagram.len() > DATAGRAM_BYTES {
            return;
        }
        let mut datagrams = self.datagrams.borrow_mut();
        if datagrams.len() == WAITING_DATAGRAMS {
            datagrams.pop_front();
        }
        datagrams.push_back(datagram);
    }

    pub(super) fn pop(&self) -> Option<Vec<u8>> {
        self.datagrams.borrow_mut().pop_front()
    }

    /// Keeps the first ending, which is the cause of any other.
    pub(super) fn end(&self, ending: Ending) {
        self.ending.borrow_mut().get_or_insert(ending);
    }

    pub(super) fn ending(&self) -> Option<Ending> {
        self.ending.borrow().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inbox_that_is_not_polled_keeps_the_newest_datagrams() {
        let inbox = Inbox::default();
        (0..3 * WAITING_DATAGRAMS).for_each(|number| inbox.push(number.to_le_bytes().into()));
        inbox.push(vec![0; DATAGRAM_BYTES + 1]);
        let newest = (2 * WAITING_DATAGRAMS..3 * WAITING_DATAGRAMS).map(usize::to_le_bytes);
        assert!(std::iter::from_fn(|| inbox.pop()).eq(newest));
    }

    #[test]
    fn an_inbox_remembers_that_it_opened_and_why_it_first_ended() {
        let inbox = Inbox::default();
        inbox.open();
        inbox.end(Some("lost".to_owned()));
        inbox.end(None);
        assert!(inbox.has_opened());
        assert_eq!(inbox.ending(), Some(Some("lost".to_owned())));
    }
}
