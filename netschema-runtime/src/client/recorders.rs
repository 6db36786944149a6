//! Captures what a client receives, and what it shows of its own writes and calls, for its recordings.

use std::io::{self, Write};
use std::sync::Arc;

use super::event::{Event, Events};
use super::session::{Membership, Session};
use crate::protocol::rpc::{CallInfo, Outcome};
use crate::protocol::tables::Tables;
use crate::recording::{Capture, Header, Recorder, Recording, Sighting, Source};
use crate::replicate::rpc::{MessageType, RpcMessage};
use crate::replicate::state::{Change, Replica};
use crate::{ClientId, NetId, Tick};

/// How many updates and events a client had at some moment. What follows those is news.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    updates: usize,
    events: usize,
}

impl Mark {
    pub(super) fn new(replica: &Replica, events: &Events) -> Self {
        Self { updates: replica.touched().len(), events: events.len() }
    }
}

#[derive(Debug, Default)]
pub(super) struct Recorders {
    all: Vec<Recorder>,
    /// The objects that the game has written since the last frame was recorded.
    written: Vec<NetId>,
}

impl Recorders {
    pub(super) fn start<W: Write + Send + 'static>(
        &mut self,
        tables: &Arc<Tables>,
        writer: W,
    ) -> io::Result<Recording<W>> {
        // Only the recording of a client that never connects keeps this header.
        let header = Header { source: Source::Client(ClientId::NONE), tick_rate: 1, periods: [1; 3] };
        let (recorder, recording) = Recorder::start(writer, Arc::clone(tables), header)?;
        self.all.push(recorder);
        Ok(recording)
    }

    pub(super) fn note_write(&mut self, id: NetId) {
        if !self.all.is_empty() && self.written.last() != Some(&id) {
            self.written.push(id);
        }
    }

    /// Records what has happened since `mark`. If that came in a packet, `packet_bytes` is the packet's size.
    pub(super) fn record(
        &mut self,
        (session, tick): (&Session, Tick),
        (replica, events): (&Replica, &Events),
        mark: Mark,
        packet_bytes: usize,
    ) {
        self.all.retain(|recorder| !recorder.has_stopped());
        let Some(Membership { id, parameters, .. }) = session.membership() else { return };
        if packet_bytes == 0 && self.written.is_empty() && events.len() == mark.events {
            return;
        }
        let header =
            Header { source: Source::Client(id), tick_rate: parameters.tick_rate, periods: parameters.periods };
        for recorder in &mut self.all {
            recorder.describe(&replica.tables, header);
            recorder.record(tick, |capture| {
                (capture.packet_bytes, capture.clients) = (packet_bytes as u64, 1);
                capture.is_synced = session.sync().is_synced();
                capture_objects(capture, replica, mark, &self.written);
                events.iter_from(mark.events).for_each(|event| capture_event(capture, event, replica));
            });
        }
        self.written.clear();
    }
}

fn capture_objects(capture: &mut Capture, replica: &Replica, mark: Mark, written: &[NetId]) {
    let (now, is_whole) = (capture.tick, capture.is_whole);
    let mut push = |id, written_at: Option<Tick>, has_rested| {
        let Some(copy) = replica.get(id) else { return };
        let tick = written_at.unwrap_or(copy.object.newest().tick);
        capture.push(&copy.object, Sighting { tick, view: copy.view, has_rested, is_received: written_at.is_none() });
    };
    if is_whole {
        replica.iter().for_each(|copy| push(copy.object.id, None, false));
    }
    for touched in replica.touched().iter().skip(mark.updates) {
        push(touched.id, None, touched.before.is_some_and(|before| touched.unchanged_at > before));
    }
    written.iter().filter(|&&id| replica.in_view(id).is_some()).for_each(|&id| push(id, Some(now), true));
}

fn capture_event(capture: &mut Capture, event: &Event, replica: &Replica) {
    match *event {
        // After a reconnect, an object can end and arrive again in one packet.
        Event::Object { id, .. } if replica.in_view(id).is_some() => {}
        Event::Object { id, change: Change::Ended(end), .. } => capture.ends.push((id, end.reason())),
        Event::Call(ref call) => capture.calls.push(RpcMessage { to: ClientId::NONE, ..call.clone() }),
        Event::Answered(Outcome { rpc, target, result: Ok(ref reply), .. }) => {
            let (info, args) = (CallInfo::new(target, capture.tick), Arc::clone(reply));
            capture.calls.push(RpcMessage { rpc, message_type: MessageType::Reply, info, to: ClientId::NONE, args });
        }
        _ => {}
    }
}
