//! What stands between a peer and its transport: a tap that looks for secrets, and a vandal that corrupts datagrams.
//!
//! A secret is four letters, three times over. At whatever bit of a packet it starts, it leaves two equal words side by
//! side, which are its letters rotated. That is cheap to look for, and needs no knowledge of the format.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;

use fastrand::Rng;
use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};
use netschema_runtime::{ClientId, NetId, Tick};

use crate::game::Game;
use crate::guarantees::Private;
use crate::history::Moment;

/// What all rotations of a word have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trace(u32);

impl Trace {
    fn of(bytes: &[u8]) -> Self {
        let word = u32::from_le_bytes(*bytes.first_chunk().unwrap());
        Self((1..32).fold(word, |least, bits| least.min(word.rotate_left(bits))))
    }
}

struct Secret {
    text: String,
    holder: NetId,
    written: Tick,
    /// The clients that were found to be entitled to it.
    cleared: BTreeSet<ClientId>,
}

/// Texts that are each written to one field of one object.
#[derive(Default)]
pub struct Secrets(BTreeMap<Trace, Secret>);

impl Secrets {
    pub fn invent(&self, rng: &mut Rng) -> String {
        loop {
            let text = String::from_iter([rng.uppercase(), rng.digit(10), rng.lowercase(), rng.alphanumeric()]);
            if !self.0.contains_key(&Trace::of(text.as_bytes())) {
                return text.repeat(3);
            }
        }
    }

    pub fn place(&mut self, text: &str, holder: NetId, written: Tick) {
        let secret = Secret { text: text.into(), holder, written, cleared: BTreeSet::new() };
        self.0.insert(Trace::of(text.as_bytes()), secret);
    }
}

impl Game {
    /// Each secret that was written for a client, delivered or not, is one that it could read in some tick.
    pub fn check_wire(&mut self, client: Option<ClientId>, traces: &Receiver<Trace>) {
        let client = client.unwrap_or_default();
        for trace in traces.try_iter() {
            let Some(secret) = self.secrets.0.get_mut(&trace) else { continue };
            if !secret.cleared.insert(client) {
                continue;
            }
            let Secret { text, holder, written, .. } = secret;
            let entitles = |moment: &Moment| {
                moment.shows(client, *holder) && {
                    let stats = moment.stats_for(client, *holder);
                    [&*stats.name, &stats.plan, &stats.password, &stats.aura].contains(&text.as_str())
                }
            };
            let is_entitled = entitles(self.history.last()) || self.history.since(*written).any(entitles);
            ensure!(self, Private::Wire, is_entitled, "{client} was sent {text:?}, of {holder} since {written}");
        }
    }
}

/// Reads or changes the datagrams of a transport.
pub trait Meddler: Send + 'static {
    fn outgoing(&mut self, datagram: &mut Vec<u8>);

    fn incoming(&mut self, _datagram: &mut Vec<u8>) {}
}

pub struct Tap(Sender<Trace>);

impl Tap {
    pub fn new() -> (Self, Receiver<Trace>) {
        let (sender, receiver) = channel();
        (Self(sender), receiver)
    }
}

impl Meddler for Tap {
    fn outgoing(&mut self, datagram: &mut Vec<u8>) {
        for pair in datagram.as_chunks::<4>().0.windows(2).filter(|pair| pair[0] == pair[1]) {
            // Nobody listens once the client is gone.
            _ = self.0.send(Trace::of(&pair[0]));
        }
    }
}

pub struct Vandal {
    rng: Rng,
    /// One datagram in so many is corrupted, going out and coming in.
    odds: [u32; 2],
}

impl Vandal {
    pub fn new(mut rng: Rng) -> Self {
        let odds = [rng.u32(3..40), if rng.u8(..3) == 0 { rng.u32(3..40) } else { u32::MAX }];
        Self { rng, odds }
    }

    fn corrupt(&mut self, datagram: &mut Vec<u8>, odds: u32) {
        let (rng, len) = (&mut self.rng, datagram.len());
        if len == 0 || rng.u32(..odds) > 0 {
            return;
        }
        match rng.u8(..8) {
            0 => datagram.truncate(rng.usize(..len)),
            1 => datagram.extend((0..rng.usize(..40)).map(|_| rng.u8(..))),
            2 => rng.fill(&mut datagram[rng.clone().usize(..len)..]),
            // Most flips spare the packet's number and round, so that what follows them is read.
            3 => datagram[rng.usize(..len)] ^= 1 << rng.u8(..8),
            _ => datagram[rng.usize(4.min(len - 1)..len)] ^= 1 << rng.u8(..8),
        }
    }
}

impl Meddler for Vandal {
    fn outgoing(&mut self, datagram: &mut Vec<u8>) {
        self.corrupt(datagram, self.odds[0]);
    }

    fn incoming(&mut self, datagram: &mut Vec<u8>) {
        self.corrupt(datagram, self.odds[1]);
    }
}

pub struct Meddled<T, M>(pub T, pub M);

impl<T: Transport, M: Meddler> Transport for Meddled<T, M> {
    fn receive(&mut self, now: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        self.0.receive(now, &mut |event| match event {
            TransportEvent::Datagram { peer, bytes } => {
                let mut bytes = bytes.to_vec();
                self.1.incoming(&mut bytes);
                report(TransportEvent::Datagram { peer, bytes: &bytes });
            }
            event => report(event),
        });
    }

    fn capacity(&mut self, peer: PeerId) -> Capacity {
        self.0.capacity(peer)
    }

    fn overhead(&mut self, peer: PeerId) -> usize {
        self.0.overhead(peer)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        let mut datagram = datagram.to_vec();
        self.1.outgoing(&mut datagram);
        self.0.send(peer, &datagram);
    }

    fn flush(&mut self, now: Instant) {
        self.0.flush(now);
    }

    fn close(&mut self, peer: PeerId) {
        self.0.close(peer);
    }
}
