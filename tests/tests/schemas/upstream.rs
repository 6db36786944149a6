//! Every type also travels from a client: in an owner's writes, in inputs and in relayed calls.

use std::collections::BTreeMap;
use std::iter::{repeat_with, successors};

use netschema_runtime::sim::Simulation;
use netschema_runtime::{ClientEvent, ClientId, Input, Replicated, Rpc, protocol};
use netschema_tests::seeds;
use netschema_tests::world::{client_events, rough, server_events};

use crate::parity::schema::{Collections, Floats, Ids, Integers, Nested, Texts, Vectors};
use crate::trial::mutated;

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Numbers(Integers, Floats, Vectors);

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Others(Texts, Ids, Collections, Nested);

#[derive(Replicated, Clone, Debug, PartialEq)]
#[net(authority = owner)]
struct Owned(Numbers, Others);

#[derive(Input)]
struct Given<T: Replicated>(T);

#[derive(Rpc)]
#[net(to = others, from = any, global, reliable)]
struct Told(Numbers, Others);

protocol!(Upstream { states: [Owned], rpcs: [Told], inputs: [Given<Numbers> as GivenNumbers, Given<Others> as GivenOthers] });

/// Runs `play` for each seed, with two clients on rough links and a series of values.
fn trials(play: impl Fn(&mut Simulation<Upstream>, [ClientId; 2], &[Owned])) {
    for seed in seeds(0..2) {
        println!("seed {seed}");
        let (mut sim, mut rng) = (Simulation::new(seed), fastrand::Rng::with_seed(seed));
        let clients = [(); 2].map(|()| sim.connect(rough(0.2)).unwrap());
        // Random bits also give infinities, which only some fields take from a client.
        let next = |value: &Owned| repeat_with(|| mutated(value, &mut rng)).find(|next| next.clone().snap().is_ok());
        let values = successors(Some(Owned::wire_default()), next);
        play(&mut sim, clients, &Vec::from_iter(values.take(120)));
    }
}

#[test]
fn in_an_owners_writes() {
    trials(|sim, [owner, other], values| {
        let id = sim.server().spawn(&(values[0].clone(),)).unwrap();
        sim.server().set_owner(id, Some(owner)).unwrap();
        sim.settle().unwrap();
        let mut written = Vec::new();
        for value in values {
            sim.client(owner).set(id, value).unwrap();
            written.push(sim.client(owner).get::<Owned>(id).unwrap());
            sim.step();
            assert!(written.contains(&sim.server().get(id).unwrap()));
        }
        sim.settle().unwrap();
        assert_eq!(sim.client(other).get(id), written.pop());
    });
}

#[test]
fn in_inputs() {
    trials(|sim, [player, _], values| {
        let (mut given, mut on_time) = (BTreeMap::new(), 0);
        for value in values {
            let client = sim.client(player);
            client.input(&Given(value.1.clone())).unwrap();
            let ticks = client.input(&Given(value.0.clone())).unwrap();
            let newest = client.newest_input::<Given<Numbers>>().unwrap();
            given.extend((0..ticks).map(|age| (newest.0 - u64::from(age), value)));
            sim.step();
            let server = sim.server();
            let read = server.input::<Given<Numbers>>(player).zip(server.input::<Given<Others>>(player));
            if let Some((numbers, others)) = read.filter(|(a, b)| !a.is_repeat() && !b.is_repeat()) {
                let mut expected = given[&server.tick().0].clone();
                expected.snap().unwrap();
                assert_eq!(Owned(numbers.value.0, others.value.0), expected);
                on_time += 1;
            }
        }
        assert!(on_time > values.len() / 2, "{on_time}");
    });
}

#[test]
fn in_relayed_calls() {
    trials(|sim, [caller, other], values| {
        for Owned(numbers, others) in values.iter().cloned() {
            Told(numbers, others).send(sim.client(caller)).unwrap();
            sim.step();
            server_events(sim);
        }
        sim.settle().unwrap();
        let told = client_events(sim, other).into_iter().filter_map(|event| match event {
            ClientEvent::Rpc(UpstreamClientRpc::Told(call)) => Some(Owned(call.args.0, call.args.1)),
            _ => None,
        });
        let snapped = values.iter().cloned().map(|mut value| value.snap().map(|()| value).unwrap());
        assert_eq!(Vec::from_iter(told), Vec::from_iter(snapped));
    });
}
