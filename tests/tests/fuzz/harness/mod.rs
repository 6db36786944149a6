//! What is fuzzed, and what must hold. The seeded tests and the coverage-guided targets in `fuzz/` both run this.

mod ends;
pub mod files;
mod host;
pub mod mutate;
mod player;
mod port;
mod protocol;
pub mod recordings;
pub mod schema;
mod tape;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use ends::End;
pub use ends::Side;
use netschema_runtime::mirror::testing::Sealer;
pub use tape::{Entry, Tape};

const TICK: Duration = Duration::from_millis(33);

/// The ticks that follow a tape's last, in which the end acts on what it was given.
const AFTERMATH: usize = 2;

/// What an end did in a session.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// The names of the events that its game was given.
    pub events: BTreeSet<String>,
    /// How many bytes it sent in each tick.
    pub sent: Vec<usize>,
}

impl Outcome {
    fn note(&mut self, event: &impl std::fmt::Debug) {
        let text = format!("{event:?}");
        let name = text.strip_prefix("Rpc(").unwrap_or(&text).split(['(', ' ']).next();
        self.events.extend(name.map(str::to_owned));
    }
}

/// Plays a real session of `ticks` over a lossy link. Gives all that one side was sent, and what it did.
pub fn record(side: Side, seed: u8, ticks: usize) -> (Tape, Outcome) {
    let (mut tape, mut rng) = (Tape { seed, entries: Vec::new() }, fastrand::Rng::with_seed(seed.into()));
    let (mut end, mut peer) = (End::new(side, seed), End::new(side.peer(), seed));
    // A bus that loses messages would have its pipes repeat themselves, which a tape of whole records cannot.
    let loss = if side.is_on_bus() || seed.is_multiple_of(2) { 0.0 } else { 0.15 };
    for now in times().take(ticks) {
        for message in peer.step(now).into_iter().filter(|_| rng.f64() >= loss) {
            tape.add(side, &message);
            end.port.deliver(message);
        }
        tape.entries.push(Entry::Tick);
        end.step(now).into_iter().filter(|_| rng.f64() >= loss).for_each(|message| peer.port.deliver(message));
    }
    (tape, end.outcome)
}

/// Gives a tape to one side, whose game does all that it did when that was recorded.
///
/// # Panics
///
/// If the runtime does, if a bystander is disturbed, or if more memory is taken than the side's bound.
pub fn play(side: Side, tape: &Tape) -> Outcome {
    let mut outcome = Outcome::default();
    let memory = allocation_counter::measure(|| {
        let (mut end, mut sealer, mut times) = (End::new(side, tape.seed), Sealer::default(), times());
        for entry in tape.entries.iter().chain(&[const { Entry::Tick }; AFTERMATH]) {
            match entry {
                Entry::Tick => _ = times.next().map(|now| end.step(now)),
                Entry::Raw(message) => end.port.deliver(message.clone()),
                Entry::Sealed { envelope, content } => {
                    sealer.seal(envelope, content).into_iter().for_each(|message| end.port.deliver(message))
                }
            }
        }
        outcome = end.outcome;
    });
    assert!(memory.bytes_max <= side.max_bytes(), "{side:?} took {} bytes", memory.bytes_max);
    outcome
}

/// Sessions from a bare handshake to a second of play, for a fuzzer to start from.
pub fn recordings(side: Side) -> impl Iterator<Item = Tape> {
    (0..32).map(move |seed| record(side, seed, 8 + usize::from(seed)).0)
}

fn times() -> impl Iterator<Item = Instant> {
    std::iter::successors(Some(Instant::now()), |&now| Some(now + TICK))
}
