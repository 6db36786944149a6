//! A client with no generated code.

use netschema_runtime::reflect::Value;
use netschema_runtime::sim::Simulation;
use netschema_runtime::untyped::UntypedClient;
use netschema_runtime::{ClientConfig, ClientEvent, DisconnectReason, Server, ServerConfig};
use netschema_tests::world::rough;

use crate::old::{Clock, Game, Hero, Place, Say, Vitals};
use crate::rig::lenient;

/// Runs three seconds, and returns the calls and the changes that the tool was told of.
fn watch(sim: &mut Simulation<Game>, tool: &mut UntypedClient) -> Vec<String> {
    let mut told = Vec::new();
    for _ in 0..90 {
        tool.send(sim.now());
        sim.step();
        tool.receive(sim.now());
        told.extend(std::iter::from_fn(|| tool.poll_event()).filter_map(|event| match event {
            ClientEvent::Rpc(named) => Some(named.call.args.to_string()),
            ClientEvent::Notify { change, .. } => Some(format!("{}.{} = {}", change.state, change.field, change.new)),
            _ => None,
        }));
    }
    told
}

#[test]
fn it_reads_by_name_what_any_client_may_see() {
    let mut sim = Simulation::<Game>::with_server(1, Server::new(lenient()));
    let mut tool = UntypedClient::connect(sim.transport(rough(0.15)), ClientConfig::new());
    let hero = Hero {
        vitals: Vitals { mana: 4, orders: 9, ..Vitals::default() },
        place: Place { at: [1.5, 2.0] },
        ..Hero::default()
    };
    let id = sim.server().spawn(&hero).unwrap();
    sim.server().set_singleton(&Clock { seconds: 5 }).unwrap();
    watch(&mut sim, &mut tool);

    let vitals = tool.state(id, "Vitals").unwrap();
    assert_eq!([vitals.field("mana"), vitals.field("orders")], [Some(&Value::Int(4)), Some(&Value::Int(0))]);
    assert_eq!((tool.kind_name(id), tool.state(id, "Legacy"), tool.state(id, "Nothing")), (Some("Hero"), None, None));
    assert_eq!(tool.sample_state(id, "Place").unwrap().to_string(), "Place { at: [1.5, 2.0] }");
    assert_eq!(tool.inspect_singletons(), sim.server().inspect_singletons());

    sim.server().modify(id, |vitals: &mut Vitals| vitals.health = 1).unwrap();
    Say { text: "hi".into() }.send(sim.server()).unwrap();
    let mut told = watch(&mut sim, &mut tool);
    told.sort();
    assert_eq!(told, ["Say { text: \"hi\" }", "Vitals.health = 1"]);
}

#[test]
fn a_server_that_takes_only_its_own_build_refuses_it() {
    let mut sim = Simulation::<Game>::with_server(1, Server::new(ServerConfig::new()));
    let mut tool = UntypedClient::connect(sim.transport(rough(0.0)), ClientConfig::new());
    watch(&mut sim, &mut tool);
    assert!(
        matches!(tool.disconnect_reason(), Some(DisconnectReason::Refused(text)) if text.contains("compatible_clients"))
    );
}
