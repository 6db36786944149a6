use netschema_runtime::{Client, NetId, Replicated, Rpc, Server, State, protocol};

#[derive(Rpc)]
#[net(to = owner, reliable)]
struct Reward;

#[derive(Rpc)]
#[net(to = server, reliable)]
struct Unlisted;

#[derive(Replicated)]
struct Stray;

protocol!(Game { rpcs: [Reward] });

fn wrong_direction(client: &mut Client<Game>, id: NetId) {
    _ = Reward.send(client, id);
}

fn outside_the_protocol(server: &mut Server<Game>, id: NetId) {
    _ = Unlisted.send(server, id);
    _ = <Stray as State<Game>>::ID;
}

fn main() {}
