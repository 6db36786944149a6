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
fn check_copy<P: Protocol, S: State<P>>(client: &Client<P>, id: NetId, truth: &Value) -> Vec<&'static str> {
    let Some(copy) = client.get::<S>(id) else { return Vec::new() };
    let (copy, default) = (Value::of(&copy).unwrap(), Value::of(&S::wire_default()).unwrap());
    let names = S::DESCRIPTOR.fields().iter().map(|field| field.name);
    for name in names.clone() {
        let expected = if client.sees::<S>(id, name) { truth } else { &default };
        assert_eq!(copy.field(name), expected.field(name), "{}.{name}", S::DESCRIPTOR.name);
    }
    names.filter(|name| client.sees::<S>(id, name)).collect()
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
        let mut value = (0..20).fold(S::wire_default(), |value, _| mutated(&value, rng));
        let id = sim.server().spawn_blank(None, None).unwrap();
        sim.server().set(id, &value).unwrap();
        sim.server().set_owner(id, Some(clients[0])).unwrap();
        P::TABLES.audiences.iter().for_each(|audience| sim.server().set_audience(id, audience, Some(1)).unwrap());

        let (mut history, mut changes) = (BTreeMap::new(), 0);
        for _ in 0..TICKS {
            let next = mutated(&value, rng);
            match sim.server().set(id, &next) {
                Ok(()) => (value, changes) = (next, changes + 1),
                Err(error) => assert!(matches!(error, Error::Once { .. }), "{error}"),
            }
            history.insert(sim.server().tick(), Value::of(&value).unwrap());
            sim.step();
            while sim.server().poll_event().is_some() {}
            for &client in &clients {
                let client = sim.client(client);
                while client.poll_event().is_some() {}
                if let Some(tick) = client.updated_at(id) {
                    check_copy::<P, S>(client, id, &history[&tick]);
                    assert!(client.sample::<S>(id).is_none_or(|mut sample| sample.snap().is_ok()));
                }
            }
        }
        unchanged.extend((changes == 0).then_some(S::DESCRIPTOR.name));

        sim.settle().unwrap();
        let truth = Value::of(&value).unwrap();
        let seen =
            Vec::from_iter(clients.iter().flat_map(|&client| check_copy::<P, S>(sim.client(client), id, &truth)));
        assert!(S::DESCRIPTOR.fields().iter().all(|field| seen.contains(&field.name)), "{seen:?}");
        assert!(sim.client(clients[0]).get::<S>(id).is_some());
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
