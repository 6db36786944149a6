//! A test hook that sets a connection's counters to where years of running would have them.

use super::sent::InFlight;
use super::{Connection, PacketNumber, SendTick};

/// Makes a connection that has carried no packet count packets, rounds and reliable messages from `count`.
pub(crate) fn start_at(connection: &mut Connection, count: u64) {
    let Connection { channel, outbox, loss, last_heard, .. } = connection;
    let last = InFlight::new(PacketNumber(count - 1), SendTick(count - 1), *last_heard);
    channel.sent.next = PacketNumber(count);
    channel.sent.newest_acknowledged = Some(InFlight { acknowledged: true, ..last });
    channel.received.newest = PacketNumber(count);
    channel.received.send_tick = SendTick(count);
    channel.received.arrived = count;
    channel.last_asked.1 = SendTick(count);
    outbox.next = count;
    loss.add(count, 0);
}
