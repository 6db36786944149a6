//! Drives a replay on a virtual clock, and describes what a client has.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::iter;
use std::time::{Duration, Instant};

use netschema_runtime::{Client, ClientConfig, ClientEvent, NetId, Protocol, Replay, Tick};

/// A little more than a tick, so that rounding never leaves a replay just short of one.
pub const TICK: Duration = Duration::from_nanos(33_333_334);

pub type Dump = BTreeMap<NetId, String>;

pub fn dump<P: Protocol>(client: &Client<P>) -> Dump {
    let line = |id| format!("{:?}", (client.kind(id), client.owner(id), client.parent(id), client.inspect(id)));
    let singletons = (NetId::NONE, format!("{:?}", client.inspect_singletons()));
    client.objects().map(|id| (id, line(id))).chain([singletons]).collect()
}

pub struct Viewer<P: Protocol> {
    pub client: Client<P>,
    now: Instant,
}

impl<P: Protocol> Viewer<P> {
    pub fn new(file: &[u8]) -> Self {
        Self::of(Client::play(Cursor::new(file.to_vec()), ClientConfig::new()).unwrap())
    }

    pub fn of(client: Client<P>) -> Self {
        Self { client, now: Instant::now() }
    }

    pub fn replay(&mut self) -> &mut Replay {
        let reason = self.client.disconnect_reason().cloned();
        self.client.replay_mut().unwrap_or_else(|| panic!("the replay has ended: {reason:?}"))
    }

    /// Runs a frame without polling.
    pub fn receive(&mut self, length: Duration) {
        self.now += length;
        self.client.receive(self.now);
        self.client.send(self.now);
    }

    pub fn frame(&mut self, length: Duration) -> Vec<ClientEvent<P>> {
        self.receive(length);
        iter::from_fn(|| self.client.poll_event()).collect()
    }

    pub fn seek(&mut self, tick: Tick) -> Vec<ClientEvent<P>> {
        self.replay().seek(tick);
        self.frame(TICK)
    }

    pub fn play_to_end(&mut self) -> Vec<ClientEvent<P>> {
        let mut events = self.frame(TICK);
        while !self.replay().is_at_end() {
            events.extend(self.frame(TICK));
        }
        events
    }
}
