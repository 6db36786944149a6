//! A test hook that sets a session's counters to where years of running would have them.

use super::Session;
use crate::net::connection::{self, SendTick};
use crate::replicate::rpc;

pub(crate) fn start_at(session: &mut Session, count: u64) {
    session.send_tick = SendTick(count);
    connection::testing::start_at(&mut session.connection, count);
    rpc::testing::start_calls_at(&mut session.calls.sender, count);
    rpc::testing::start_requests_at(&mut session.calls.requests, count);
}
