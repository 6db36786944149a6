//! No array that a schema can declare overflows a stack of 1 MiB, which is what a main thread has on Windows.

use std::thread;

use netschema_runtime::reflect::Value;
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientEvent, LargeArray, Replicated, ServerEvent};
use netschema_tests::world::{client_events, server_events};

use self::schema::{Chunk, Ground, Inline, Large, LargeServerRpc, Largest, Layer, Nested, Region, Upload};

mod schema {
    netschema_runtime::include_schema!("large");
}

fn on_a_small_stack(test: fn()) {
    thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn values_are_made_copied_and_encoded() {
    fn exercise<T: Replicated + Default + Clone + PartialEq>() {
        let mut value = T::default().clone();
        value.snap().unwrap();
        assert!(T::decode(&value.encode().unwrap()).unwrap() == value);
    }
    on_a_small_stack(|| {
        exercise::<Chunk>();
        exercise::<Largest>();
        exercise::<Nested>();
        exercise::<Inline>();
        assert_eq!(Largest::default().bytes[3_999_999], 7);
        assert!(Value::of(&Chunk::default()).unwrap().field("blocks").unwrap().element(65535).is_some());
    });
}

#[test]
fn states_are_replicated_sampled_and_notified() {
    on_a_small_stack(|| {
        let mut sim = Simulation::<Large>::new(1);
        let client = sim.connect(Link::new()).unwrap();
        let id = sim.server().spawn(&Region::default()).unwrap();
        sim.settle().unwrap();
        sim.server().modify(id, |chunk: &mut Chunk| chunk.blocks[65535] = 3).unwrap();
        sim.server().modify(id, |nested: &mut Nested| nested.layers[15].cells[9] = 4).unwrap();
        sim.server().modify(id, |inline: &mut Inline| inline.ground = Some(Ground::Mapped(Layer::default()))).unwrap();
        sim.settle().unwrap();
        let events = client_events(&mut sim, client);
        assert_eq!(events.iter().filter(|event| matches!(event, ClientEvent::Notify { .. })).count(), 2);

        let client = sim.client(client);
        assert_eq!(client.get::<Chunk>(id).unwrap().blocks[65535], 3);
        assert_eq!(client.get::<Nested>(id).unwrap().layers[15].cells[9], 4);
        assert!(client.sample::<Chunk>(id).is_some() && client.sample::<Inline>(id).is_some());
    });
}

#[test]
fn a_call_and_its_reply_arrive() {
    on_a_small_stack(|| {
        let mut sim = Simulation::<Large>::new(1);
        let client = sim.connect(Link::new()).unwrap();
        let blocks = LargeArray::from_fn(|index| index as u16);
        Upload { blocks: blocks.clone(), layer: Layer::default() }.send(sim.client(client)).unwrap();
        sim.settle().unwrap();
        for event in &server_events(&mut sim) {
            if let ServerEvent::Rpc(LargeServerRpc::Upload(call)) = event {
                call.reply(sim.server(), &call.args.blocks).unwrap();
            }
        }
        sim.settle().unwrap();
        let events = client_events(&mut sim, client);
        let reply = events
            .iter()
            .find_map(|event| if let ClientEvent::Answered(it) = event { it.get::<Upload>() } else { None });
        assert!(reply.unwrap().unwrap() == blocks);
    });
}
