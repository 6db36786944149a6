//! Edits every state of a protocol at random, and checks that each crosses a rough link whole.
//!
//! The crate that is built from random schemas includes this file too, so it uses only the runtime and fastrand.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::time::Duration;

use netschema_runtime::bitstream_io::{BitReader, LittleEndian};
use netschema_runtime::reflect::Value;
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::visit::{Rpcs, States, TypeVisitor};
use netschema_runtime::{Client, Error, NetId, Protocol, Replicated, RpcOf, Server, State, ValueErrorKind};

const TICKS: usize = 80;

/// A value whose bytes are those of `value` with a few bits flipped or a stretch replaced.
pub fn mutated<S: Replicated>(value: &S, rng: &mut fastrand::Rng) -> S {
    let sound = value.encode().unwrap();
    loop {
        let mut bytes = sound.clone();
        bytes.push(0);
        for _ in 0..rng.usize(1..4) {
            // Most of a large value is one collection, and what is around it should change too.
            let len = bytes.len();
            let at = [rng.usize(..len), rng.usize(..len.min(16)), len - 1 - rng.usize(..len.min(16))][rng.usize(..3)];
            match rng.u8(..8) {
                0 => rng.fill(&mut bytes[at..len.min(at + 12)]),
                1 => bytes[at..].fill(0),
                _ => bytes[at] ^= 1 << rng.u8(..8),
            }
        }
        // Bits can spell an infinity that an owner's state may not hold, which `snap` refuses.
        if let Ok(mut value) = S::read(&mut BitReader::endian(bytes.chain(io::repeat(0)), LittleEndian))
            && !value.snap().is_err_and(|error| *error.kind() == ValueErrorKind::Infinite)
        {
            return value;
        }
    }
}

/// Checks each field of a client's copy against `truth`, or against its default if it is hidden. Returns those it sees.
/// A field with a `rate` may instead be as in one of the `earlier` values.
fn check_copy<P: Protocol, S: State<P>>(
    client: &Client<P>,
    id: NetId,
    truth: &Value,
    earlier: &[&Value],
) -> Vec<&'static str> {
    let is_singleton = S::DESCRIPTOR.singleton;
    let Some(copy) = (if is_singleton { client.singleton::<S>() } else { client.get(id) }) else { return Vec::new() };
    let (copy, default) = (Value::of(&copy).unwrap(), Value::of(&S::wire_default()).unwrap());
    let sees = |name| is_singleton || client.sees::<S>(id, name);
    for field in S::DESCRIPTOR.fields() {
        let (name, has_rate) = (field.name, S::DESCRIPTOR.rate_of(field).is_some());
        let expected = if sees(name) { truth } else { &default };
        if !(has_rate && sees(name) && earlier.iter().any(|value| value.field(name) == copy.field(name))) {
            assert_eq!(copy.field(name), expected.field(name), "{}.{name}", S::DESCRIPTOR.name);
        }
    }
    S::DESCRIPTOR.fields().iter().map(|field| field.name).filter(|name| sees(name)).collect()
}

/// Writes a state or a singleton, and says whether the server took the value.
fn write<P: Protocol, S: State<P>>(server: &mut Server<P>, id: NetId, value: &S) -> bool {
    match if S::DESCRIPTOR.singleton { server.set_singleton(value) } else { server.set(id, value) } {
        Ok(()) => true,
        Err(Error::Once { .. }) => false,
        Err(Error::Value(error)) if matches!(error.kind(), ValueErrorKind::WrongKind { .. }) => false,
        Err(error) => panic!("{error}"),
    }
}

/// Lets every call through, so that the server takes clients.
pub struct Lenient<'a, P>(&'a mut Server<P>);

impl<P: Protocol, R: RpcOf<P> + Replicated> TypeVisitor<R> for Lenient<'_, P> {
    fn visit(&mut self) {
        self.0.validate_calls::<R>(|_, _| true);
    }
}

/// An owner and a teammate, between whom every field is seen.
pub struct Trial<P: Protocol> {
    sim: Simulation<P>,
    rng: fastrand::Rng,
    unchanged: Vec<&'static str>,
}

impl<P: Protocol, S: State<P>> TypeVisitor<S> for Trial<P> {
    fn visit(&mut self) {
        let Self { sim, rng, unchanged } = self;
        let clients = Vec::from_iter(sim.server().clients());
        let (id, mut value) = (sim.server().spawn_blank(None, None).unwrap(), S::wire_default());
        // Within the tick in which a state is added, its `once` fields can still change.
        assert!(write(sim.server(), id, &value));
        for _ in 0..20 {
            let next = mutated(&value, rng);
            if write(sim.server(), id, &next) {
                value = next;
            }
        }
        sim.server().set_owner(id, Some(clients[0])).unwrap();
        P::TABLES.audiences.iter().for_each(|audience| sim.server().set_audience(id, audience, Some(1)).unwrap());

        let (mut history, mut changes) = (BTreeMap::new(), 0);
        for _ in 0..TICKS {
            let next = mutated(&value, rng);
            if write(sim.server(), id, &next) {
                (value, changes) = (next, changes + 1);
            }
            history.insert(sim.server().tick(), Value::of(&value).unwrap());
            sim.step();
            while sim.server().poll_event().is_some() {}
            for &client in &clients {
                let client = sim.client(client);
                while client.poll_event().is_some() {}
                if let Some(tick) = client.updated_at(id).filter(|_| !S::DESCRIPTOR.singleton) {
                    check_copy::<P, S>(
                        client,
                        id,
                        &history[&tick],
                        &Vec::from_iter(history.range(..tick).map(|it| it.1)),
                    );
                    assert!(client.sample::<S>(id).is_none_or(|mut sample| sample.snap().is_ok()));
                }
            }
        }
        unchanged.extend((changes == 0).then_some(S::DESCRIPTOR.name));

        sim.settle().unwrap();
        let truth = Value::of(&value).unwrap();
        let seen =
            Vec::from_iter(clients.iter().flat_map(|&client| check_copy::<P, S>(sim.client(client), id, &truth, &[])));
        assert!(S::DESCRIPTOR.fields().iter().all(|field| seen.contains(&field.name)), "{seen:?}");
        assert!(S::DESCRIPTOR.singleton || sim.client(clients[0]).get::<S>(id).is_some());
        sim.server().despawn(id).unwrap();
    }
}

/// Runs the trial, and returns the names of the states that no edit changed.
pub fn run<P>(seed: u64) -> Vec<&'static str>
where
    P: Protocol + States<Trial<P>> + for<'a> Rpcs<Lenient<'a, P>>,
{
    let ms = Duration::from_millis;
    let mut sim = Simulation::<P>::new(seed);
    P::visit_rpcs(&mut Lenient(sim.server()));
    for _ in 0..2 {
        let link = Link::new().latency(ms(50)).jitter(ms(20)).loss(0.2).duplication(0.05).reordering(0.1, ms(80));
        let client = sim.connect(link).unwrap();
        for audience in P::TABLES.audiences {
            sim.server().set_client_audience(client, audience, &[1]).unwrap();
        }
    }
    let mut trial = Trial { sim, rng: fastrand::Rng::with_seed(seed), unchanged: Vec::new() };
    P::visit_states(&mut trial);
    trial.unchanged
}
