//! What clients send besides calls: the states that they write as owners, and their inputs.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, channel};

use netschema_runtime::{Client, ClientId, NetId, Server, Tick, WriteVerdict};
use netschema_tests::world::noise;

use crate::game::Game;
use crate::guarantees::{Converges, StateFirst, Whole};
use crate::model::Thing;
use crate::schema::{Arena, Pose};

/// A client's write of an object's [`Pose`].
#[derive(Clone, Copy, Debug)]
pub struct Write {
    client: ClientId,
    id: NetId,
    stamp: u32,
    /// The tick of the client's copy when it wrote.
    basis: Tick,
}

impl Write {
    /// Whether it counts for an object in this condition.
    pub fn stands_on(&self, thing: &Thing) -> bool {
        thing.owner == Some(self.client) && thing.overruled <= self.basis
    }

    pub fn pose(&self) -> Pose {
        pose(self.stamp)
    }
}

/// The only pose with this stamp. Some are larger than a packet.
fn pose(stamp: u32) -> Pose {
    Pose { stamp, trail: noise(stamp.into(), if stamp.is_multiple_of(29) { 1300 } else { 4 + stamp as usize % 3 }) }
}

fn verdict(new: &Pose) -> WriteVerdict<Pose> {
    match new.stamp % 40 {
        _ if *new != pose(new.stamp) => WriteVerdict::Refuse,
        0 => WriteVerdict::Refuse,
        20 => WriteVerdict::Amend(Pose { stamp: new.stamp, trail: Vec::new() }),
        _ => WriteVerdict::Accept,
    }
}

pub struct Writes {
    stamps: u32,
    by_stamp: BTreeMap<u32, Write>,
    newest: BTreeMap<(ClientId, NetId), Write>,
    /// What the server's validator was shown.
    judged: Receiver<(ClientId, NetId, Pose)>,
}

impl Writes {
    pub fn new(server: &mut Server<Arena>) -> Self {
        let (sender, judged) = channel();
        let validated = server.validate_writes::<Pose>(move |write| {
            sender.send((write.client, write.id, write.new.clone())).unwrap();
            verdict(&write.new)
        });
        validated.unwrap();
        Self { stamps: 0, by_stamp: BTreeMap::new(), newest: BTreeMap::new(), judged }
    }

    pub fn newest(&self, client: ClientId, id: NetId) -> Option<Write> {
        self.newest.get(&(client, id)).copied()
    }

    fn next_stamp(&mut self) -> u32 {
        self.stamps += 1;
        self.stamps
    }
}

impl Game {
    /// Has the server write an object's pose, or take it away.
    pub fn overrule(&mut self, id: NetId) {
        let thing = self.model.thing(id);
        (thing.overruled, thing.is_small) = (self.server.tick(), false);
        thing.pose = (self.rng.u8(..8) > 0).then(|| pose(self.writes.next_stamp()));
        match &thing.pose {
            Some(pose) => self.server.set(id, pose).unwrap(),
            None => _ = self.server.remove::<Pose>(id).unwrap(),
        }
    }

    pub fn write(&mut self, client: &mut Client<Arena>, me: ClientId, id: NetId) {
        let (stamp, basis) = (self.writes.next_stamp(), client.updated_at(id).unwrap());
        if client.set(id, &pose(stamp)).is_ok() {
            let write = Write { client: me, id, stamp, basis };
            self.writes.by_stamp.insert(stamp, write);
            self.writes.newest.insert((me, id), write);
        }
    }

    /// Checks the writes that the server has just taken in, and applies them to the model.
    pub fn note_writes(&mut self) {
        while let Ok((client, id, new)) = self.writes.judged.try_recv() {
            let thing = &self.model.things[&id];
            let is_honest = |write: &Write| {
                let is_newer = thing.pose.as_ref().is_some_and(|old| old.stamp < new.stamp);
                (write.client, write.id) == (client, id) && write.pose() == new && write.stands_on(thing) && is_newer
            };
            let made = self.writes.by_stamp.get(&new.stamp);
            let is_sound = thing.owner == Some(client) && (self.lobby.is_vandal(client) || made.is_some_and(is_honest));
            ensure!(self, Whole::Write, is_sound, "{client} wrote {} to {id}, by {made:?}", new.stamp);
            let (thing, tick) = (self.model.thing(id), self.server.tick());
            match verdict(&new) {
                WriteVerdict::Accept => thing.pose = Some(new),
                WriteVerdict::Amend(amended) => (thing.pose, thing.overruled) = (Some(amended), tick),
                _ => thing.overruled = tick,
            }
        }
    }

    /// The server has a write that preceded a call, or something newer, unless that write is void.
    pub fn check_write_first(&self, write: &Write) {
        let thing = &self.model.things[&write.id];
        if write.stands_on(thing) {
            let stamp = thing.pose.as_ref().map(|pose| pose.stamp);
            ensure!(self, StateFirst::FromOwner, stamp >= Some(write.stamp), "a call overtook {write:?}");
        }
    }

    pub fn check_writes_converged(&self) {
        for write in self.writes.newest.values() {
            if self.model.things.get(&write.id).is_some_and(|thing| write.stands_on(thing)) {
                let has = self.server.get(write.id) == Some(write.pose());
                ensure!(self, Converges::Writes, has, "the server lacks {write:?}");
            }
        }
    }
}
