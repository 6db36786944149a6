//! A card game with parties.

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientEvent, ClientId, NetId, Object, Replicated, Rpc};
use netschema_tests::world::client_events;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Loot {
    pub worth: u32,
    #[net(conditional)]
    pub trap: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Place {
    #[net(position)]
    pub at: [f32; 3],
}

#[derive(Object, Default)]
#[net(relevance = owner)]
pub struct Hand {
    pub loot: Loot,
}

#[derive(Rpc, Clone, Debug)]
#[net(from = owner, to = party, reliable, out_of_view = deliver)]
pub struct Say(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(from = owner, to = others, reliable, out_of_view = drop)]
pub struct Wave(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(from = any, to = owner, reliable)]
pub struct Tell(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = server, reliable)]
pub struct Join(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = all, reliable, unordered, out_of_view = drop)]
pub struct Flash(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(from = owner, to = others, unreliable)]
pub struct Hum(pub u32);

netschema_runtime::protocol! {
    pub Game { objects: [Hand], states: [Loot, Place], rpcs: [Say, Wave, Tell, Join, Flash, Hum], audiences: [party] }
}

pub fn with_clients<const N: usize>(seed: u64, link: Link) -> (Simulation<Game>, [ClientId; N]) {
    let mut sim = Simulation::new(seed);
    let clients = [(); N].map(|()| sim.connect(link).unwrap());
    (sim, clients)
}

pub fn spawn_at(sim: &mut Simulation<Game>, x: f32) -> NetId {
    sim.server().spawn(&(Loot::default(), Place { at: [x, 0.0, 0.0] })).unwrap()
}

pub fn number_of(call: &GameClientRpc) -> u32 {
    match call {
        GameClientRpc::Say(call) => call.args.0,
        GameClientRpc::Wave(call) => call.args.0,
        GameClientRpc::Tell(call) => call.args.0,
        GameClientRpc::Hum(call) => call.args.0,
        GameClientRpc::Flash(call) => call.args.0,
        _ => unreachable!("it does not run on a client"),
    }
}

/// The numbers of the calls that have run on a client.
pub fn heard(sim: &mut Simulation<Game>, client: ClientId) -> Vec<u32> {
    let number = |event| if let ClientEvent::Rpc(call) = event { Some(number_of(&call)) } else { None };
    client_events(sim, client).into_iter().filter_map(number).collect()
}
