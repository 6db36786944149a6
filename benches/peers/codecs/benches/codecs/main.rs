//! netschema's codec beside bitcode and MessagePack, on the swarm's objects. An element of throughput is one object.
//!
//! Every case goes from a game's floats to a new `Vec<u8>` and back, so `packed` cases pay for quantizing by hand as
//! netschema pays for its own. These are whole values, as in a call. State is sent as changes, which are far smaller.

mod message;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use netschema_runtime::{Server, ServerConfig, protocol};
use netschema_workload::{TICK_RATE, Workload, World};

use message::{Actor, Message, Snapshot};

protocol!(Codecs { states: [Actor] });

/// Too many for a branch predictor to learn.
const SNAPSHOTS: usize = 16;

/// Lets health and stance spread out from their first values.
const SKIPPED_SECONDS: usize = 9;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800))
        .sample_size(20)
        .nresamples(5000)
        .configure_from_args();
    let snapshots = snapshots();
    let actors: Vec<Actor> = snapshots.iter().flat_map(Snapshot::actors).copied().collect();
    Suite::new(&mut criterion, "object", &actors).every_codec();
    Suite::new(&mut criterion, "snapshot", &snapshots).every_codec();
    Suite::new(&mut criterion, "store", &snapshots).store();
    criterion.final_summary();
}

/// One for each second.
fn snapshots() -> Vec<Snapshot> {
    let mut world = World::new(Workload::SWARM);
    let next = || {
        (0..TICK_RATE).for_each(|_| world.step());
        Snapshot(world.objects.iter().map(Actor::from).collect())
    };
    std::iter::repeat_with(next).skip(SKIPPED_SECONDS).take(SNAPSHOTS).collect()
}

/// Cases in which one iteration handles all of `messages`.
struct Suite<'a, M> {
    criterion: &'a mut Criterion,
    name: &'static str,
    messages: &'a [M],
    objects: usize,
}

impl<'a, M: Message> Suite<'a, M> {
    fn new(criterion: &'a mut Criterion, name: &'static str, messages: &'a [M]) -> Self {
        Self { criterion, name, messages, objects: messages.iter().map(|message| message.actors().len()).sum() }
    }

    fn every_codec(&mut self) {
        let (mut writer, mut reader) = (bitcode::Buffer::new(), bitcode::Buffer::new());
        self.codec("netschema", |value| value.encode().unwrap(), |bytes| M::decode(bytes).unwrap());
        self.codec("bitcode-plain", |value| writer.encode(value).to_vec(), |bytes| reader.decode(bytes).unwrap());
        self.codec(
            "bitcode-packed",
            |value| writer.encode(&value.pack()).to_vec(),
            |bytes| M::unpack(reader.decode(bytes).unwrap()),
        );
        self.codec(
            "msgpack-plain",
            |value| rmp_serde::to_vec(value).unwrap(),
            |bytes| rmp_serde::from_slice(bytes).unwrap(),
        );
        self.codec(
            "msgpack-packed",
            |value| rmp_serde::to_vec(&value.pack()).unwrap(),
            |bytes| M::unpack(rmp_serde::from_slice(bytes).unwrap()),
        );
    }

    /// Checks that every message comes back, prints the size, and times both directions.
    fn codec(&mut self, codec: &str, mut encode: impl FnMut(&M) -> Vec<u8>, mut decode: impl FnMut(&[u8]) -> M) {
        let messages = self.messages;
        let encoded: Vec<_> = messages.iter().map(&mut encode).collect();
        for (message, bytes) in messages.iter().zip(&encoded) {
            assert!(agree(decode(bytes).actors(), message.actors()), "{codec} changed a value");
        }
        let bytes: usize = encoded.iter().map(Vec::len).sum();
        println!("{}/{codec}: {:.2} bytes per object", self.name, bytes as f64 / self.objects as f64);
        self.time(&format!("{codec}/encode"), || {
            messages.iter().for_each(|message| drop(black_box(encode(black_box(message)))));
        });
        self.time(&format!("{codec}/decode"), || {
            encoded.iter().for_each(|bytes| drop(black_box(decode(black_box(bytes)))));
        });
    }

    fn time(&mut self, case: &str, mut iteration: impl FnMut()) {
        let mut group = self.criterion.benchmark_group(self.name);
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(self.objects as u64));
        group.bench_function(case, |bencher| bencher.iter(&mut iteration));
    }
}

impl Suite<'_, Snapshot> {
    /// Quantizing into a server's store, where every `set` is a change, and reading out of it.
    fn store(&mut self) {
        let snapshots = self.messages;
        let mut server = Server::<Codecs>::new(ServerConfig::new());
        let ids: Vec<_> = snapshots[0].actors().iter().map(|&actor| server.spawn(&(actor,)).unwrap()).collect();
        let set = |server: &mut Server<Codecs>, snapshot: &Snapshot| {
            ids.iter().zip(snapshot.actors()).for_each(|(&id, actor)| server.set(id, black_box(actor)).unwrap());
        };
        for snapshot in snapshots {
            set(&mut server, snapshot);
            let held: Vec<Actor> = ids.iter().filter_map(|&id| server.get(id)).collect();
            assert!(agree(&held, snapshot.actors()), "the store changed a value");
        }
        self.time("netschema/set", || snapshots.iter().for_each(|snapshot| set(&mut server, snapshot)));
        self.time("netschema/get", || {
            for &id in snapshots.iter().flat_map(|_| &ids) {
                black_box(server.get::<Actor>(black_box(id)));
            }
        });
    }
}

fn agree(held: &[Actor], exact: &[Actor]) -> bool {
    held.len() == exact.len() && held.iter().zip(exact).all(|(held, exact)| held.is_near(exact))
}
