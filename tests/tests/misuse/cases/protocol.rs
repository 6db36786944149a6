use netschema_runtime::{Object, Replicated, Rpc, protocol};

#[derive(Replicated)]
struct Here(#[net(position)] [f32; 2]);

#[derive(Replicated)]
struct There(#[net(position)] [f32; 2]);

#[derive(Replicated)]
struct Secret(#[net(audience = taem)] u8);

#[derive(Object)]
struct Twins(Secret, Secret);

#[derive(Object)]
struct Everywhere(Here, There);

#[derive(Rpc)]
#[net(to = squad, unreliable)]
struct Rally;

protocol! {
    Game {
        states: [Here, There, Secret],
        objects: [Twins, Everywhere],
        rpcs: [Rally],
        audiences: [team],
    }
}

protocol!(Repeats { states: [Here, There as Here], audiences: [owner] });

protocol!(Misspelled { state: [Here] });

fn main() {}
