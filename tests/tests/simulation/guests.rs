//! The clients: how they join, the faults of their links, and what each does in a frame.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use netschema_runtime::sim::{Direction, Link, LinkId, Network, Traffic};
use netschema_runtime::transport::{Transport, memory};
use netschema_runtime::{Bandwidth, Call, Client, ClientConfig, ClientId, DisconnectReason, NetId, Tick};
use netschema_tests::world::ms;

use crate::capacity::unsteady;
use crate::clocks::Machine;
use crate::copies::Witness;
use crate::freshness::Watch;
use crate::game::{Game, ROOMY, pick};
use crate::schema::{Arena, Body, Poll, Pose};
use crate::wire::{Meddled, Tap, Trace, Vandal};

const MAX_GUESTS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Character {
    Remote,
    Host,
    /// Its datagrams are corrupted, so nothing is expected of what it has or does.
    Vandal,
}

/// A simulated link.
struct Line {
    network: Network,
    id: LinkId,
    down_until: Instant,
}

pub struct Guest {
    pub client: Client<Arena>,
    /// From when it is accepted, and after it is disconnected.
    pub id: Option<ClientId>,
    pub witness: Witness,
    pub max_events: usize,
    /// For how many more frames it polls no events.
    pub stalled_for: u32,
    /// The requests that it is yet to answer, and when it will.
    pub promises: Vec<(Tick, Call<Poll>)>,
    pub takes_samples: bool,
    pub machine: Machine,
    pub watch: Watch,
    /// For how many more ticks it runs no frame at all.
    paused_for: u32,
    character: Character,
    /// `None` for the host.
    line: Option<Line>,
    traces: Receiver<Trace>,
}

impl Guest {
    pub fn is_vandal(&self) -> bool {
        self.character == Character::Vandal
    }

    pub fn is_host(&self) -> bool {
        self.character == Character::Host
    }

    /// Whether its link has no faults and its bandwidth is ample, for the whole game.
    pub fn is_clean(&self) -> bool {
        self.watch.clean_latency.is_some()
    }

    pub fn set_links(&mut self, down: Link, up: Link) {
        self.line.iter().for_each(|line| line.network.set_link(line.id, down, up));
    }

    pub fn downlink_traffic(&self) -> Option<Traffic> {
        self.line.as_ref().map(|line| line.network.traffic(line.id, Direction::Down))
    }

    pub fn wake(&mut self) {
        (self.stalled_for, self.paused_for) = (0, 0);
    }
}

impl Game {
    fn faulty_link(&mut self) -> Link {
        let rng = &mut self.rng;
        let link = unsteady(Link::new().latency(ms(rng.u64(..150))), rng);
        // A sender has shortcuts for when all goes well, which the odd fault must then interrupt.
        if rng.u8(..4) < 1 + u8::from(self.settings.is_crowd) {
            return link.loss(pick(rng, [0.0, 0.02]));
        }
        let link = link.jitter(ms(rng.u64(..50)));
        let link = link.loss(pick(rng, [0.0, 0.05, 0.2, 0.5])).bursts(rng.f64() * 0.02, rng.u32(1..10));
        let link = link.duplication(rng.f64() * 0.2).reordering(rng.f64() * 0.3, ms(rng.u64(..300)));
        let link = link.datagram_bytes(pick(rng, [256, 600, 1150]));
        if rng.u8(..5) == 0 { link.bandwidth(rng.u32(3_000..30_000)) } else { link }
    }

    pub fn any_bandwidth(&mut self) -> Bandwidth {
        let tight = Bandwidth::UpTo(self.rng.u32(600..6_000));
        pick(&mut self.rng, [Bandwidth::Unlimited, Bandwidth::UpTo(1_000_000), tight])
    }

    /// A new faulty link to the server, and the client's end of it.
    fn dial(&mut self, tap: Tap) -> (Line, impl Transport + use<>) {
        let (network, down, up) = (Network::new(self.rng.u64(..), self.now()), self.faulty_link(), self.faulty_link());
        self.server.listen(Meddled(network.server_transport(), tap)).unwrap();
        let (id, transport) = network.connect(down);
        network.set_link(id, down, up);
        (Line { network, id, down_until: self.now() }, transport)
    }

    /// Has a client start to join.
    pub fn invite(&mut self) {
        let (tap, traces) = Tap::new();
        let max_events = pick(&mut self.rng, [3, ROOMY, ROOMY]);
        let config = ClientConfig::new().timeout(self.settings.timeout()).max_events(max_events);
        let tight = Bandwidth::UpTo(self.rng.u32(1_000..6_000));
        let bandwidth = pick(&mut self.rng, [Bandwidth::Unlimited, Bandwidth::UpTo(500_000), tight]);
        let config = config.bandwidth(bandwidth);
        let lacks = |character| self.guests.iter().all(|guest| guest.character != character);
        let character = match self.rng.u8(..10) {
            0 if !self.settings.is_impatient && self.settings.max_events == ROOMY => {
                let stranger = Client::connect(self.dial(tap).1, config);
                self.lobby.mismatches_due += 1;
                return self.lobby.strangers.push(stranger);
            }
            _ if self.guests.len() >= MAX_GUESTS => return,
            1 if lacks(Character::Host) => Character::Host,
            2..8 if self.settings.has_vandal && !self.guests.is_empty() && lacks(Character::Vandal) => {
                Character::Vandal
            }
            _ => Character::Remote,
        };
        let machine = Machine::new(self.rng.fork(), &self.clock, self.time());
        let is_clean = character != Character::Vandal && bandwidth != tight && self.rng.u8(..3) == 0;
        let clean_latency = is_clean.then(|| ms(self.rng.u64(..100)));
        let (client, line) = if character == Character::Host {
            let (near, far) = memory::pair();
            self.server.listen(Meddled(far, tap)).unwrap();
            (Client::connect(near, config), None)
        } else if character == Character::Vandal {
            let (line, transport) = self.dial(tap);
            (Client::connect(Meddled(machine.wire(transport), Vandal::new(self.rng.fork())), config), Some(line))
        } else {
            let (line, transport) = self.dial(tap);
            if let Some(link) = clean_latency.map(|latency| Link::new().latency(latency)) {
                line.network.set_link(line.id, link, link);
            }
            (Client::connect(machine.wire(transport), config), Some(line))
        };
        // A client keeps the history for samples from its first one on.
        let takes_samples = self.rng.u8(..4) == 0 && client.sample::<Body>(NetId::NONE).is_none();
        self.guests.push(Guest {
            client,
            id: None,
            witness: Witness::default(),
            max_events,
            stalled_for: 0,
            promises: Vec::new(),
            takes_samples,
            machine,
            watch: Watch::new(clean_latency, is_clean || self.rng.u8(..3) == 0),
            paused_for: 0,
            character,
            line,
            traces,
        });
    }

    /// Brings a fault on one client, or ends its connection.
    pub fn disturb(&mut self) {
        let is_present = |guest: &&mut Guest| {
            guest.client.id().is_some_and(|id| self.model.players.contains_key(&id))
                && guest.id.is_some_and(|id| !self.lobby.partings.contains_key(&id))
        };
        let mut guests = std::mem::take(&mut self.guests);
        let present: Vec<_> = guests.iter_mut().filter(is_present).collect();
        let parting = self.rng.choice(present).and_then(|guest| self.disturb_guest(guest));
        self.guests = guests;
        let Some((client, reason)) = parting else { return };
        if reason == DisconnectReason::TimedOut {
            self.guests.retain(|guest| guest.id != Some(client));
            self.ledger.abandon_requests(client);
        }
        self.lobby.partings.insert(client, reason);
        self.follow_roster();
        if self.rng.u8(..3) > 0 {
            self.invite();
        }
    }

    /// Returns the client and the reason if its connection is to end. One that is to time out is to be killed.
    fn disturb_guest(&mut self, guest: &mut Guest) -> Option<(ClientId, DisconnectReason)> {
        let me = guest.id?;
        match self.rng.u8(..26) {
            0..12 if guest.is_clean() => {}
            0..4 => {
                let line = guest.line.as_mut()?;
                line.down_until = self.now() + ms(self.rng.u64(..1500));
                line.network.outage(line.id, line.down_until);
            }
            4..8 => guest.set_links(self.faulty_link(), self.faulty_link()),
            8..12 => {
                let bandwidth = self.any_bandwidth();
                self.server.set_bandwidth(me, bandwidth).unwrap();
            }
            12..16 => guest.stalled_for = self.rng.u32(..40),
            16..18 => guest.paused_for = self.rng.u32(..30) * self.clock.stretch(),
            18..23 => {
                let is_held = !self.model.players[&me].is_held && self.rng.u8(..3) == 0;
                self.hold(me, is_held);
            }
            // A kicked client is sent the targets of this tick's earlier calls and replies as they are at the tick's end, when
            // the model no longer has the client. A vandal's calls are unknown to the model. `live` kicks at any time.
            23 if !self.ledger.unrouted.is_empty() || self.ledger.is_awaiting_reply(me) || self.lobby.had_vandal() => {}
            23 => {
                self.server.kick(me, "bye").unwrap();
                return Some((me, DisconnectReason::Kicked("bye".into())));
            }
            24 => {
                guest.client.disconnect();
                return Some((me, DisconnectReason::Left));
            }
            _ => return self.settings.is_impatient.then_some((me, DisconnectReason::TimedOut)),
        }
        None
    }

    pub fn hold(&mut self, client: ClientId, is_held: bool) {
        self.server.set_held(client, is_held).unwrap();
        self.model.player(client).is_held = is_held;
    }

    /// Runs a client's frames up to this tick, and says whether it has any more to do. Only in the last does it take its
    /// events and play, so that many frames cost little more than one.
    pub fn run_guest(&mut self, guest: &mut Guest) -> bool {
        let (now, sent) = (self.now(), self.history.tick());
        if !guest.is_vandal() {
            self.check_wire(guest.id, &guest.traces);
        }
        if guest.line.as_ref().is_some_and(|line| now < line.down_until) {
            guest.witness.blackouts.insert(sent);
        }
        let mut frames = guest.machine.frames_until(self.time());
        if guest.paused_for > 0 {
            guest.paused_for -= 1;
            return true;
        }
        let Some(time) = frames.pop() else { return true };
        for time in frames {
            guest.client.receive(guest.machine.instant(time));
            self.give_input(guest, time);
            guest.client.send(guest.machine.instant(time));
        }
        let now = guest.machine.instant(time);
        guest.client.receive(now);
        self.give_input(guest, time);
        if guest.is_vandal() {
            while guest.client.poll_event().is_some() {}
        } else {
            guest.id = guest.id.or(guest.client.id());
            self.lobby.welcomed.extend(guest.id);
            self.check_copies(guest);
            self.check_shown(guest, time);
            self.poll_guest(guest);
            self.keep_guests_promises(guest);
        }
        if let Some(me) = guest.client.id().filter(|_| !self.is_calm) {
            self.play_frame(guest, me);
        }
        guest.client.send(now);
        let has_heard = guest.is_vandal() || guest.witness.has_ended;
        !(guest.client.has_ended() && has_heard && guest.client.is_settled())
    }

    fn play_frame(&mut self, guest: &mut Guest, me: ClientId) {
        let client = &mut guest.client;
        if self.rng.u32(..3 * self.clock.stretch()) > 0 {
            return;
        }
        // A client lists its objects in no particular order.
        let mut objects: Vec<_> = client.objects().collect();
        objects.sort_unstable();
        let own: Vec<_> = objects.iter().copied().filter(|&id| client.owner(id) == Some(me)).collect();
        let is_own = !own.is_empty() && self.rng.u8(..3) > 0;
        let Some(&id) = self.rng.choice(if is_own { &own } else { &objects }) else { return };
        for _ in 0..self.rng.usize(1..4) {
            if guest.client.can_set::<Pose>(id) && self.rng.bool() {
                self.write(&mut guest.client, guest.id.unwrap_or_default(), id);
            } else {
                self.call_from_client(guest, id);
            }
        }
    }
}
