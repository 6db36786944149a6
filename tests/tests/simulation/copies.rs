//! Checks the objects that a client has against the model, whenever one is updated.

use std::collections::{BTreeMap, BTreeSet};

use netschema_runtime::{Client, ClientId, Level, NetId, Tick};

use crate::game::Game;
use crate::guarantees::{IdsAreNeverConfused, NothingStarves, OnePath, OutOfViewIsAChoice, Private, Whole};
use crate::guests::Guest;
use crate::history::Moment;
use crate::schema::{Arena, Body, Frozen, Pack, Pose, Spy, Stats};

/// What is known of one client from watching it.
#[derive(Debug, Default)]
pub struct Witness {
    /// The objects that its events say it has, each with the tick of its arrival.
    pub present: BTreeMap<NetId, Tick>,
    pub cached: BTreeSet<NetId>,
    pub dead: BTreeSet<NetId>,
    pub is_synced: bool,
    pub has_ended: bool,
    /// The ticks whose packets were all lost.
    pub blackouts: BTreeSet<Tick>,
    /// The tick of each of its objects, since its event queue was known to be full.
    pub when_full: Option<BTreeMap<NetId, Tick>>,
    last_read: BTreeMap<NetId, Reading>,
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    tick: Tick,
    /// The fields that reach the foreground and the midground.
    near: [u8; 2],
}

/// All that a client reads of an object.
#[derive(Debug, PartialEq)]
struct Copy {
    body: Option<Body>,
    stats: Stats,
    pose: Option<Pose>,
    is_frozen: bool,
    is_spy: bool,
    has_aura: bool,
    owner: Option<ClientId>,
    parent: Option<NetId>,
    pack: Option<Pack>,
}

impl Copy {
    fn read(client: &Client<Arena>, id: NetId) -> Self {
        Self {
            body: client.get(id),
            stats: client.get(id).unwrap_or_default(),
            pose: client.get(id),
            is_frozen: client.get::<Frozen>(id).is_some(),
            is_spy: client.get::<Spy>(id).is_some(),
            has_aura: client.sees::<Stats>(id, "aura"),
            owner: client.owner(id),
            parent: client.parent(id),
            pack: client.get(id),
        }
    }

    fn restricted(&self) -> impl PartialEq {
        let Stats { ammo, bluff, plan, password, aura, .. } = &self.stats;
        (ammo, bluff, plan, password, aura, self.is_spy)
    }
}

impl Game {
    /// What a client should read of an object as of `moment`. The fields beyond its level are taken from what it `got`.
    fn expected(&self, guest: &Guest, id: NetId, moment: &Moment, got: &Copy) -> Copy {
        let (client, me, thing) = (&guest.client, guest.id.unwrap(), &moment.things[&id]);
        let (mut stats, level) = (moment.stats_for(me, id), client.level(id));
        if level > Some(Level::Foreground) {
            stats.face = got.stats.face;
        }
        if level > Some(Level::Midground) {
            stats.coat = got.stats.coat;
        }
        let written = self.writes.newest(me, id).filter(|write| write.stands_on(thing));
        Copy {
            body: thing.has_body.then(|| thing.body.clone()),
            stats,
            pose: written.map(|write| write.pose()).or_else(|| thing.pose.clone()),
            is_frozen: thing.frozen,
            is_spy: thing.spy && moment.is_teammate(me, id),
            has_aura: thing.aura_on,
            owner: thing.owner,
            parent: thing.parent,
            pack: thing.pack.clone(),
        }
    }

    /// How a client's copy of an object differs from the model's at `moment`, if it does.
    pub fn difference(&self, guest: &Guest, id: NetId, moment: &Moment) -> Option<String> {
        let got = Copy::read(&guest.client, id);
        let expected = self.expected(guest, id, moment, &got);
        (got != expected).then(|| describe(guest, id, &got, &expected))
    }

    pub fn check_copies(&self, guest: &mut Guest) {
        let read = |id| (id, guest.client.updated_at(id).unwrap());
        let is_news = |(id, tick): &_| guest.witness.last_read.get(id).is_none_or(|last| last.tick != *tick);
        let updated: Vec<_> = guest.client.objects().map(read).filter(is_news).collect();
        for (id, tick) in updated {
            let reading = self.check_copy(guest, id, tick);
            guest.witness.last_read.insert(id, reading);
        }
    }

    fn check_copy(&self, guest: &Guest, id: NetId, tick: Tick) -> Reading {
        let (me, last) = (guest.id.unwrap(), guest.witness.last_read.get(&id));
        if let Some(last) = last {
            ensure!(self, Whole::Forward, last.tick < tick, "{me} had {id} from {}, and now from {tick}", last.tick);
        }
        self.check_sent(guest, id, tick);
        let moment = self.history.source(id, tick);
        let (thing, got) = (&moment.things[&id], Copy::read(&guest.client, id));
        let expected = self.expected(guest, id, moment, &got);
        let difference = || describe(guest, id, &got, &expected);
        if thing.stats != expected.stats || thing.spy != expected.is_spy {
            ensure!(self, Private::Defaults, got.restricted() == expected.restricted(), "{}", difference());
        }
        if !thing.stats.friend.is_none() && !guest.client.contains(thing.stats.friend) {
            ensure!(self, IdsAreNeverConfused::Ref, got.stats.friend == thing.stats.friend, "{}", difference());
        }
        if last.is_none() && thing.pack.as_ref().is_some_and(|pack| pack.items.len() > 600) {
            ensure!(self, NothingStarves::Large, got.pack == thing.pack, "{}", difference());
        }
        ensure!(self, Whole::Copy, got == expected, "{}", difference());

        let level = guest.client.level(id).unwrap();
        if thing.owner == Some(me) && self.settings.ranks.is_some() {
            ensure!(self, OutOfViewIsAChoice::Owner, level == Level::Foreground, "{me} has {id} in the {level:?}");
        }
        let reading = Reading { tick, near: [got.stats.face, got.stats.coat] };
        if let Some(last) = last {
            (0..level as usize).for_each(|field| self.check_kept(me, id, field, [last, &reading]));
        }
        if self.history.death(id).is_none_or(|death| tick <= death) && !self.may_be_for_call(me, id, tick) {
            moment.mates(id).into_iter().for_each(|mate| self.check_mate(guest, id, mate, tick));
        }
        reading
    }

    /// Whether a copy may be the one that is taken with a call, for a target that leaves the view before it has arrived, or
    /// for a client that is held or has been kicked. That copy comes alone and late, from a tick in which the object was in view.
    pub fn may_be_for_call(&self, client: ClientId, id: NetId, tick: Tick) -> bool {
        let is_held = |moment: &Moment| moment.players.get(&client).is_none_or(|player| player.is_held);
        self.ledger.is_called(client, id)
            && self.history.since(tick).any(|moment| moment.hides(client, id) || is_held(moment))
    }

    /// The server had reason to send an object in `tick`, and that tick could reach the client.
    pub fn check_sent(&self, guest: &Guest, id: NetId, tick: Tick) {
        let (me, moment) = (guest.id.unwrap(), self.history.source(id, tick));
        ensure!(self, Private::Object, moment.shows(me, id), "{me} was sent {id} in {tick}");
        if self.may_be_for_call(me, id, tick) {
            return;
        }
        let is_held = |tick| self.history.at(tick).players.get(&me).is_some_and(|player| player.is_held);
        if is_held(tick) || is_held(Tick(tick.0.max(2) - 1)) {
            ensure!(self, OnePath::Held, !is_held(tick), "{me} has {id} from {tick}");
        }
        // What does not fit in a packet is pinned at one tick, and is sent until it is complete.
        let blackouts = &guest.witness.blackouts;
        if !blackouts.is_empty() && !self.settings.has_links && moment.things[&id].is_small {
            ensure!(self, OnePath::NoReplay, !blackouts.contains(&tick), "{me} has {id} from {tick}");
        }
    }

    /// A field beyond the level is as it was last read, unless an update or an end between the two readings changed it.
    fn check_kept(&self, me: ClientId, id: NetId, field: usize, [last, now]: [&Reading; 2]) {
        let (before, value) = (last.near[field], now.near[field]);
        let explains = |moment: &Moment| {
            let had = moment.things.get(&id).map(|thing| [thing.stats.face, thing.stats.coat][field]);
            had == Some(value) || (value == 0 && !moment.shows(me, id))
        };
        if before != 0 || value != 0 {
            let is_kept = value == before || self.history.between(last.tick, Tick(now.tick.0 - 1)).any(explains);
            ensure!(self, Whole::Level, is_kept, "{me} read {id} as {last:?} and then as {now:?}");
        }
    }

    /// A client that has `id` from `tick` has each object of its batch as it was then, or as it was later.
    fn check_mate(&self, guest: &Guest, id: NetId, mate: NetId, tick: Tick) {
        let (client, me) = (&guest.client, guest.id.unwrap());
        let has_left = |since| self.history.since(since).any(|moment| !moment.shows(me, mate));
        match client.updated_at(mate).filter(|_| client.contains(mate)) {
            None => {
                let is_gone = self.history.death(mate).is_some() || has_left(tick);
                ensure!(self, Whole::Batch, is_gone, "{me} has {id} from {tick} without {mate}");
            }
            Some(updated) if updated > tick => {}
            // The client sees only part of the batch, and this object's end is on its way.
            Some(_) if !self.history.at(tick).shows(me, mate) => {}
            // It had left the view, and is destroyed as it comes back. Its end is on its way, and it is in no batch now.
            Some(updated)
                if self.history.death(mate) == Some(tick)
                    && self.history.between(updated, tick).any(|moment| !moment.shows(me, mate)) => {}
            Some(_) => {
                let difference = self.difference(guest, mate, self.history.at(tick));
                let is_whole = difference.is_none() && client.level(mate) == client.level(id);
                ensure!(self, Whole::Batch, is_whole, "{me} has {id} from {tick}, but not {mate}: {difference:?}");
            }
        }
    }
}

fn describe(guest: &Guest, id: NetId, got: &Copy, expected: &Copy) -> String {
    let (me, tick, [got, expected]) =
        (guest.id, guest.client.updated_at(id), [got, expected].map(|c| format!("{c:?}")));
    format!("{me:?} has {id} from {tick:?} as\n    {got:.600}\n    instead of\n    {expected:.600}")
}
