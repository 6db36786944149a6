use netschema_runtime::{Input, NetId, Object, Replicated, Rpc, protocol};

#[derive(Replicated)]
struct Smooth {
    #[net(interpolate, rate = 10)]
    at: [f32; 3],
}

#[derive(Replicated)]
#[net(singleton)]
struct Secret {
    #[net(audience = owner)]
    hint: u8,
}

#[derive(Replicated)]
struct Unnamed {
    #[net(position)]
    row: i32,
}

#[derive(Replicated)]
struct Line {
    #[net(position)]
    x: i32,
}

#[derive(Replicated)]
struct Count(#[net(kind = Tower)] u8);

#[derive(Rpc)]
#[net(to = all, unreliable)]
struct OnTarget(#[net(position)] [f32; 2]);

#[derive(Replicated)]
#[net(singleton)]
struct Clock(u16);

#[derive(Object)]
struct Tower(Clock);

#[derive(Replicated)]
struct Squad(#[net(max = 4, each(kind = Playr))] Vec<NetId>);

#[derive(Input)]
struct Aim(#[net(kind = Clock)] NetId);

#[derive(Rpc)]
#[net(on = Clock, to = all, unreliable)]
struct Chime;

#[derive(Rpc)]
#[net(to = all, unreliable, global)]
struct Beam(#[net(position)] [f32; 2], #[net(position)] [f32; 2]);

protocol! {
    Game {
        states: [Clock, Squad],
        objects: [Tower],
        inputs: [Aim],
        rpcs: [Chime, Beam],
    }
}

fn main() {}
