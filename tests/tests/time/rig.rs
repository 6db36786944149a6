//! A server and a client that each run at their own pace on one virtual clock, and a record of how they fared.
//!
//! Times are in seconds from the start.

use std::ops::Range;
use std::time::{Duration, Instant};

use fastrand::Rng;
use netschema_runtime::sim::{Link, Network};
use netschema_runtime::{Client, ClientConfig, InputStats, Server, ServerConfig};
use netschema_tests::cluster::Broker;

use crate::game::{Game, Pad, at};

/// How the lengths of a client's frames vary.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pattern {
    Even,
    /// At random, by up to this fraction.
    Uneven(f64),
    /// Every so many frames, one takes a tenth of a second.
    Spikes(u32),
}

/// What a server does about the ticks that it has missed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Recovery {
    Skip,
    /// It runs at this multiple of its rate until it has caught up.
    CatchUp(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stalled {
    Server,
    Client,
    Both,
    Edge,
}

#[derive(Clone, Debug)]
pub(crate) struct Rig {
    pub seed: u64,
    pub tick_rate: u32,
    pub frame_rate: f64,
    pub pattern: Pattern,
    pub latency: f64,
    /// Whether nothing moves, so that the server only answers.
    pub is_quiet: bool,
    pub has_edge: bool,
    /// The server runs at a multiple of its tick rate for some of the time.
    pub speed: (f64, Range<f64>),
    pub stalled: Stalled,
    pub stalls: Vec<Range<f64>>,
    pub recovery: Recovery,
    /// The time from one press to the next. None is made in the last two seconds.
    pub press_every: f64,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TickRecord {
    pub time: f64,
    /// How long ago the controls were given.
    pub age: f64,
    pub is_repeat: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameRecord {
    pub time: f64,
    /// How long ago the server sent the tick at the render time. It is negative if that is yet to come.
    pub render_age: f64,
    /// By how many ticks the render time is past the newest tick that has arrived.
    pub overrun: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub ticks: Vec<TickRecord>,
    pub frames: Vec<FrameRecord>,
    /// Presses are numbered from 1.
    pub pressed: u16,
    pub read: Vec<u16>,
    /// The most that either end has reported.
    pub loss: f32,
    /// In the end, on the server and on the client.
    pub stats: [Option<InputStats>; 2],
}

impl Rig {
    pub(crate) fn new(tick_rate: u32, frame_rate: impl Into<f64>) -> Self {
        Self {
            seed: tick_rate.into(),
            tick_rate,
            frame_rate: frame_rate.into(),
            pattern: Pattern::Even,
            latency: 0.05,
            is_quiet: false,
            has_edge: false,
            speed: (1.0, 0.0..0.0),
            stalled: Stalled::Server,
            stalls: Vec::new(),
            recovery: Recovery::Skip,
            press_every: 0.35,
            seconds: 10.0,
        }
    }

    pub(crate) fn longest_frame(&self) -> f64 {
        match self.pattern {
            Pattern::Even => 1.0 / self.frame_rate,
            Pattern::Uneven(fraction) => (1.0 + fraction) / self.frame_rate,
            Pattern::Spikes(_) => 0.1,
        }
    }

    fn frame_length(&self, frame: usize, rng: &mut Rng) -> f64 {
        match self.pattern {
            Pattern::Uneven(fraction) => (1.0 + fraction * (2.0 * rng.f64() - 1.0)) / self.frame_rate,
            Pattern::Spikes(period) if frame.is_multiple_of(period as usize) => 0.1,
            _ => 1.0 / self.frame_rate,
        }
    }

    /// The first moment from `time` on at which a part runs.
    fn awake(&self, part: Stalled, time: f64) -> f64 {
        let is_affected = self.stalled == part || (self.stalled == Stalled::Both && part != Stalled::Edge);
        self.stalls.iter().find(|stall| is_affected && stall.contains(&time)).map_or(time, |stall| stall.end)
    }

    pub(crate) fn run(&self) -> Record {
        let (start, mut rng, mut record) = (Instant::now(), Rng::with_seed(self.seed), Record::default());
        let instant = |time| start + Duration::from_secs_f64(time);
        let (network, broker) = (Network::new(self.seed, start), Broker::new(self.seed));
        let config = ServerConfig::new().tick_rate(self.tick_rate);
        let mut server: Server<Game> = if self.has_edge { broker.origin(config) } else { Server::new(config) };
        let mut edge = self.has_edge.then(|| broker.edge::<Game>());
        match &mut edge {
            Some(edge) => edge.listen(network.server_transport()),
            None => server.listen(network.server_transport()).unwrap(),
        }
        let (body, mut client) = (server.spawn(&(at(0.0),)).unwrap(), None::<Client<Game>>);

        // When each tick was sent.
        let mut sent = vec![0.0];
        let (mut scheduled, mut next_tick, mut next_frame) = (0.0, 0.0, rng.f64() / self.frame_rate);
        let (mut next_update, mut next_press) = (if self.has_edge { 0.0 } else { f64::INFINITY }, 0.0);
        let mut clocks = [None; 3];
        loop {
            let time = f64::min(next_tick, next_frame).min(next_update);
            let now = instant(time);
            if time >= self.seconds {
                break;
            } else if time == next_tick {
                server.receive(now);
                if let Some((id, input)) = server.inputs::<Pad>().next() {
                    let age = time - f64::from(input.value.given_at) / 1000.0;
                    record.ticks.push(TickRecord { time, age, is_repeat: input.is_repeat() });
                    record.read.extend(Some(input.value.press).filter(|&press| press > 0));
                    record.loss = record.loss.max(server.stats(id).map_or(0.0, |stats| stats.loss));
                    record.stats[0] = server.input_stats(id);
                }
                if !self.is_quiet {
                    server.set(body, &at(sent.len() as f32 / 4.0)).unwrap();
                }
                server.send(now);
                sent.push(time);
                let length =
                    1.0 / f64::from(self.tick_rate) / if self.speed.1.contains(&time) { self.speed.0 } else { 1.0 };
                scheduled += length;
                next_tick = match self.recovery {
                    Recovery::Skip => {
                        scheduled = self.awake(Stalled::Server, scheduled);
                        scheduled
                    }
                    Recovery::CatchUp(speed) => self.awake(Stalled::Server, scheduled.max(time + length / speed)),
                };
            } else if time == next_update {
                edge.iter_mut().for_each(|edge| edge.update(now));
                next_update = self.awake(Stalled::Edge, time + 0.002);
            } else {
                next_frame = self.awake(Stalled::Client, time + self.frame_length(record.frames.len(), &mut rng));
                if client.is_none() && edge.as_ref().is_none_or(|edge| edge.is_serving()) {
                    let link = Link::new().latency(Duration::from_secs_f64(self.latency));
                    client = Some(Client::connect(network.connect(link).1, ClientConfig::new()));
                }
                let Some(client) = &mut client else { continue };
                client.receive(now);
                assert!(!client.has_ended(), "{self:?}");
                if let Some(render) = client.render_time() {
                    // The game reads no input of a client that it has not seen join.
                    let presses = !record.ticks.is_empty() && (next_press..self.seconds - 2.0).contains(&time);
                    if presses {
                        (record.pressed, next_press) = (record.pressed + 1, time + self.press_every);
                    }
                    let press = if presses { record.pressed } else { 0 };
                    client.input(&Pad { given_at: (time * 1000.0) as u32, press }).unwrap();
                    let render_age = sent.get(render.tick().0 as usize).map_or(-1.0, |sent| time - sent);
                    let overrun = render.as_ticks() - client.tick().0 as f64;
                    record.frames.push(FrameRecord { time, render_age, overrun });
                    record.loss = record.loss.max(client.stats().unwrap().loss);
                    record.stats[1] = client.input_stats();

                    let before =
                        std::mem::replace(&mut clocks, [Some(render), client.server_time(), client.input_time()]);
                    assert!(before.iter().zip(&clocks).all(|(before, after)| before <= after), "{self:?}");
                }
                client.send(now);
            }
        }
        record
    }
}

/// Runs every rig, and fails with all those in which `judge` finds a fault.
#[track_caller]
pub(crate) fn expect_of_all(rigs: impl IntoIterator<Item = Rig>, judge: impl Fn(&Rig, &Record) -> Result<(), String>) {
    let outcomes = Vec::from_iter(rigs.into_iter().map(|rig| (judge(&rig, &rig.run()), rig)));
    let faults = Vec::from_iter(outcomes.iter().filter_map(|(outcome, rig)| Some((outcome.as_ref().err()?, rig))));
    faults.iter().take(12).for_each(|(fault, rig)| println!("{fault} with {rig:?}"));
    assert!(!outcomes.is_empty() && faults.is_empty(), "{} of {} failed", faults.len(), outcomes.len());
}

impl Record {
    /// Each press was read exactly once.
    pub(crate) fn has_every_press(&self) -> Result<(), String> {
        let mut read = self.read.clone();
        read.sort_unstable();
        let is_whole = self.pressed > 0 && read.into_iter().eq(1..=self.pressed);
        is_whole.then_some(()).ok_or_else(|| format!("of {} presses, it read {:?}", self.pressed, self.read))
    }

    /// Every tick from `time` on had its own input.
    pub(crate) fn has_no_repeats_from(&self, time: f64) -> Result<(), String> {
        let repeats = Vec::from_iter(self.ticks.iter().filter(|tick| tick.time >= time && tick.is_repeat));
        repeats.last().map_or(Ok(()), |last| Err(format!("{} repeats, up to {last:?}", repeats.len())))
    }
}
