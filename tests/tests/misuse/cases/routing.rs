use netschema_runtime::Rpc;

#[derive(Rpc)]
struct Undecided;

#[derive(Rpc)]
#[net(to = all, reliable)]
struct MightVanish;

#[derive(Rpc)]
#[net(to = server, reliable, unreliable, unordered, channel = chat)]
struct Contradictory;

#[derive(Rpc)]
#[net(to = owner, from = owner, reliable, global, level = foreground)]
struct GlobalWithAnOwner;

#[derive(Rpc)]
#[net(to = server, reliable, out_of_view = drop, expires = 1, burst = 2, timeout = 1)]
struct Pointless;

#[derive(Rpc)]
#[net(to = others, unreliable, out_of_view = queue, channel = effects)]
struct BadlyQueued;

#[derive(Rpc)]
#[net(to = owner, reliable, rate = 5, validated)]
struct ChecksTheServer;

#[derive(Rpc)]
#[net(to = all, unreliable, returns = bool)]
struct AsksEveryone;

fn main() {}
