//! A test hook that sets a connection's counters to where years of running would have them.

use super::{Connection, ReceivedPackets, SentPackets};

/// Makes a connection that has carried no packet count packets, send ticks and reliable messages from `count`.
pub(crate) fn start_at(connection: &mut Connection, count: u64) {
    connection.sent = SentPackets::starting_at(count, connection.last_heard);
    connection.received = ReceivedPackets::starting_at(count);
    connection.outbox.next = count;
    connection.loss.add(count, 0);
}
