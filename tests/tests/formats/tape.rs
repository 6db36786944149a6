//! Captures the datagrams that each end of a session is sent, and gives them to an end again.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use netschema_runtime::transport::{Capacity, PeerId, Transport, TransportEvent};

use crate::packet;

pub const TICK_RATE: u32 = 20;
const PEER: PeerId = PeerId(0);

/// Small, so that modest values need several packets.
const DATAGRAM_BYTES: usize = 400;

/// A server or a client, with its game.
pub trait End {
    /// Takes in what has come, plays a tick and sends.
    fn step(&mut self, tick: u64, now: Instant);

    /// All that the game has seen.
    fn transcript(&self) -> &str;
}

/// A transport whose other end is the test.
#[derive(Clone, Default)]
pub struct Port(Arc<Mutex<Queues>>);

#[derive(Default)]
struct Queues {
    incoming: Vec<Vec<u8>>,
    outgoing: Vec<Vec<u8>>,
    is_announced: bool,
}

impl Port {
    fn queues(&self) -> MutexGuard<'_, Queues> {
        self.0.lock().unwrap()
    }

    /// Has the end of this port play a tick with these datagrams, and returns those that it sends.
    fn exchange(&self, end: &mut dyn End, (tick, now): (u64, Instant), incoming: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        self.queues().incoming = incoming;
        end.step(tick, now);
        mem::take(&mut self.queues().outgoing)
    }
}

impl Transport for Port {
    fn receive(&mut self, _: Instant, report: &mut dyn FnMut(TransportEvent<'_>)) {
        if !mem::replace(&mut self.queues().is_announced, true) {
            report(TransportEvent::Connected { peer: PEER, address: None });
        }
        let incoming = mem::take(&mut self.queues().incoming);
        incoming.iter().for_each(|bytes| report(TransportEvent::Datagram { peer: PEER, bytes }));
    }

    fn capacity(&mut self, _: PeerId) -> Capacity {
        Capacity { datagram_bytes: DATAGRAM_BYTES, datagrams: 64 }
    }

    fn send(&mut self, _: PeerId, datagram: &[u8]) {
        self.queues().outgoing.push(datagram.to_vec());
    }

    fn flush(&mut self, _: Instant) {}

    fn close(&mut self, _: PeerId) {}
}

/// The datagrams that arrive at one end in each of its ticks.
pub struct Tape(Vec<Vec<Vec<u8>>>);

impl Tape {
    /// Each datagram follows its length in two bytes, and a length of zero ends a tick.
    pub fn to_bytes(&self) -> Vec<u8> {
        let parts = self.0.iter().flat_map(|tick| tick.iter().map(Vec::as_slice).chain([&[][..]]));
        parts.flat_map(|part| [&(part.len() as u16).to_le_bytes(), part].concat()).collect()
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Self {
        let (mut ticks, mut tick) = (Vec::new(), Vec::new());
        while let Some((&len, rest)) = bytes.split_first_chunk() {
            let datagram;
            (datagram, bytes) = rest.split_at(u16::from_le_bytes(len).into());
            if datagram.is_empty() { ticks.push(mem::take(&mut tick)) } else { tick.push(datagram.to_vec()) }
        }
        Self(ticks)
    }

    /// Plays the tape to an end, and drops what that end sends.
    pub fn replay(self, port: &Port, end: &mut dyn End) {
        let mut newest_sent = 0;
        for (time, datagrams) in times().zip(self.0) {
            let datagrams = datagrams.into_iter().map(|it| packet::acknowledging_up_to(newest_sent, &it).unwrap_or(it));
            let sent = port.exchange(end, time, datagrams.collect());
            newest_sent = sent.iter().rev().find_map(|it| packet::number(it)).unwrap_or(newest_sent);
        }
    }
}

/// Plays a real session. Returns what the server was sent, and what the client was sent.
pub fn capture(ends: [(&Port, &mut dyn End); 2], ticks: usize) -> [Tape; 2] {
    let (mut ends, mut counts) = (ends, [0; 2]);
    let mut tapes = [(); 2].map(|()| Tape(vec![Vec::new(); ticks]));
    for time @ (tick, _) in times().take(ticks) {
        for (side, (port, end)) in ends.iter_mut().enumerate() {
            for datagram in port.exchange(*end, time, tapes[side].0[tick as usize].clone()) {
                counts[side] += 1;
                for delay in delays(counts[side], tick) {
                    let arrivals = tapes[1 - side].0.get_mut(tick as usize + delay);
                    arrivals.into_iter().for_each(|arrivals| arrivals.push(datagram.clone()));
                }
            }
        }
    }
    tapes
}

/// After how many ticks each copy of a datagram arrives. The link loses, reorders and duplicates, and has one outage.
fn delays(count: u32, tick: u64) -> &'static [usize] {
    match count % 41 {
        _ if (84..88).contains(&tick) => &[],
        17 => &[],
        29 => &[4],
        35 => &[2, 3],
        _ => &[2],
    }
}

fn times() -> impl Iterator<Item = (u64, Instant)> {
    let start = Instant::now();
    (0..).map(move |tick| (u64::from(tick), start + Duration::from_secs(1) * tick / TICK_RATE))
}
