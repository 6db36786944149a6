//! What a program in another language cannot see of the client that it wraps.

use std::time::{Duration, Instant};

use netschema_bindings::{Client, Destination, ErrorCode, EventKind, MAX_OPEN_REQUESTS, Schema, Source};
use netschema_conformance::schema::{Ask, Body, Conformance, Echo, Even, Player, Prop, Sample};
use netschema_layout::{FieldDescriptor, IntKind, IntType, Layout, Leaf, file, plain};
use netschema_runtime::transport::memory;
use netschema_runtime::{ClientConfig, NetId, Protocol, RpcOf, Server, ServerConfig, State};

/// Declares every integer with 64 bits, and everything else in the order of its descriptor.
fn declare(layout: &Layout<'_>, out: &mut Vec<i32>) {
    let fields = |fields: &[FieldDescriptor<'_>], out: &mut Vec<i32>| {
        for (position, field) in (0..).zip(fields) {
            out.extend([position, 0]);
            declare(&field.layout, out);
        }
    };
    match *layout {
        Layout::Leaf(Leaf::Int(int)) if int.kind == IntKind::Plain => {
            out.push(if int.min < 0 { IntType::I64 } else { IntType::U64 } as i32);
        }
        Layout::Leaf(Leaf::Flags(flags)) => out.extend(0..flags.flags.len() as i32),
        Layout::Leaf(_) | Layout::Bytes { .. } => {}
        Layout::Option { inner: element, .. } | Layout::Array { element, .. } | Layout::List { element, .. } => {
            declare(element, out);
        }
        Layout::Map { key, value, .. } => [key, value].into_iter().for_each(|part| declare(part, out)),
        Layout::Struct(descriptor) => fields(descriptor.fields(), out),
        Layout::Enum { variants, .. } => {
            for (value, variant) in (0..).zip(variants) {
                out.push(value);
                fields(variant.fields, out);
            }
        }
    }
}

fn bundle() -> Vec<u8> {
    let (tables, mut numbers) = (Conformance::TABLES, Vec::new());
    tables.states.iter().for_each(|state| declare(&state.descriptor.layout(), &mut numbers));
    tables.inputs.iter().for_each(|input| declare(&input.descriptor.layout(), &mut numbers));
    for rpc in tables.rpcs {
        [rpc.arguments.layout()].iter().chain(rpc.reply).for_each(|layout| declare(layout, &mut numbers));
    }
    plain::bundle(&file::describe(tables), &numbers)
}

fn index<S: State<Conformance>>() -> u32 {
    S::ID.0.into()
}

struct Rig {
    server: Server<Conformance>,
    client: Client,
    player: NetId,
    now: Instant,
    /// The requests that have reached the client.
    requests: Vec<u64>,
}

impl Rig {
    fn new() -> Self {
        let ((near, far), mut server) = (memory::pair(), Server::new(ServerConfig::new().tick_rate(50)));
        server.validate_calls::<Even>(|_, _| true);
        server.listen(near).unwrap();
        let client = Client::connect(&Schema::load(&bundle()).unwrap(), far, ClientConfig::new());
        let player = server.spawn(&Player::default()).unwrap();
        let mut rig = Self { server, client, player, now: Instant::now(), requests: Vec::new() };
        rig.run(10);
        rig.server.set_owner(player, rig.client.connection().id()).unwrap();
        rig.run(10);
        rig
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.now += Duration::from_millis(20);
            self.server.receive(self.now);
            while self.server.poll_event().is_some() {}
            self.server.send(self.now);
            self.client.connection_mut().receive(self.now);
            while let Some(event) = self.client.poll_event() {
                self.requests.extend((event.kind == EventKind::Call).then_some(event.request));
            }
            self.client.connection_mut().send(self.now);
        }
    }

    fn everything(&self) -> Vec<u8> {
        let mut value = vec![0; self.client.schema().state_size(index::<Sample>()).unwrap()];
        assert_eq!(self.client.read(self.player.to_bits(), index::<Sample>(), Source::Newest, &mut value), Ok(true));
        value
    }
}

#[test]
fn reading_and_sampling_moving_objects_allocates_nothing() {
    let mut rig = Rig::new();
    let props = Vec::from_iter((0..50).map(|_| rig.server.spawn(&Prop::default()).unwrap()));
    let (mut objects, mut bodies, mut large) = ([0; 51], [0; 51 * 12], rig.everything());
    let mut counts = [0; 3];
    for tick in 0..40u8 {
        let body = Body { position: [tick.into(), 0.0], heading: 0.0 };
        props.iter().for_each(|&prop| rig.server.set(prop, &body).unwrap());
        rig.run(1);
        let allocations = allocation_counter::measure(|| {
            counts = [Source::Newest, Source::Sampled, Source::Changed].map(|source| {
                rig.client.read(rig.player.to_bits(), index::<Sample>(), source, &mut large).unwrap();
                rig.client.read_all(index::<Body>(), source, &mut objects, &mut bodies).unwrap()
            });
        });
        assert_eq!(allocations.count_total, 0);
    }
    assert_eq!(counts, [51, 51, 50]);
}

#[test]
fn any_bytes_are_sent_or_refused() {
    let mut rig = Rig::new();
    let (echo, valid) = (<Echo as RpcOf<Conformance>>::ID.0.into(), rig.everything());
    let mut outcomes = [0; 2];
    for (place, byte) in (0..valid.len()).flat_map(|place| [(place, 0x7f), (place, 0xff)]) {
        let mut value = valid.clone();
        value[place] = byte;
        outcomes[usize::from(rig.client.call(echo, Destination::default(), &value).is_ok())] += 1;
        rig.run(1);
    }
    // The server disconnects a client that sends what it should have refused.
    assert!(outcomes[0] > 100 && outcomes[1] > 100 && !rig.client.status().has_ended, "{outcomes:?}");
}

#[test]
fn a_damaged_schema_is_refused_or_loaded() {
    let valid = bundle();
    let declarations = valid.len() - plain::unbundle(&valid).unwrap().1.count();
    for len in [0, 3, 7, declarations - 1, declarations, valid.len() - 1] {
        assert_eq!(Schema::load(&valid[..len]).unwrap_err().code, ErrorCode::InvalidSchema);
    }
    let refused = (declarations..valid.len()).step_by(7).filter(|&place| {
        let mut bytes = valid.clone();
        bytes[place] = 70;
        Schema::load(&bytes).is_err()
    });
    assert!(refused.count() > 100);
}

#[test]
fn the_oldest_unanswered_request_is_forgotten() {
    let mut rig = Rig::new();
    for _ in 0..=MAX_OPEN_REQUESTS {
        Ask { number: 0 }.send(&mut rig.server, rig.player).unwrap();
        rig.run(2);
    }
    let (ask, reply) = (<Ask as RpcOf<Conformance>>::ID.0.into(), rig.everything());
    assert_eq!(rig.requests.len(), MAX_OPEN_REQUESTS + 1);
    assert_eq!(rig.client.reply(rig.requests[0], ask, &reply).unwrap_err().code, ErrorCode::StaleHandle);
    assert_eq!(rig.client.reply(rig.requests[1], ask, &reply), Ok(()));
}
