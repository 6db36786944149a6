//! A small game with one of everything that travels between an origin and its edges.

use netschema_runtime::{Input, Object, Replicated, Rpc, Token};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Place {
    #[net(each(range = -30000..=30000), position)]
    pub at: [i16; 2],
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub score: u32,
    #[net(audience = owner | guild, max = 20)]
    pub secret: String,
    #[net(conditional, max = 20)]
    pub title: Token,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub struct Aim {
    pub angle: u16,
    #[net(max = 20)]
    pub taunt: String,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Scroll {
    #[net(max = 1_000_000)]
    pub bytes: Vec<u8>,
}

#[derive(Object, Clone, Debug, Default)]
pub struct Hero {
    pub place: Place,
    pub sheet: Sheet,
    pub aim: Aim,
}

#[derive(Input, Clone, Debug, Default, PartialEq)]
pub struct Stick {
    pub tick: u32,
}

/// From one player to another.
#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = client, from = any, reliable, global)]
pub struct Whisper {
    pub number: u32,
}

/// Made after the target's score is set to `score`.
#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = all, reliable, out_of_view = drop)]
pub struct Cheer {
    pub score: u32,
}

/// Made after the owner has set its angle to `angle`.
#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(on = Hero, to = server, reliable)]
pub struct Shoot {
    pub angle: u16,
}

#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = server, reliable, global, returns = u32)]
pub struct Double {
    pub number: u32,
}

#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = client, reliable, out_of_view = drop, returns = u32)]
pub struct Quiz {
    pub number: u32,
}

/// To the guild of its target.
#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = guild, reliable, out_of_view = deliver)]
pub struct Rally {
    pub number: u32,
}

/// From one player to all, each of whom must see the target in time.
#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(to = all, from = any, reliable, out_of_view = queue)]
pub struct Wave {}

netschema_runtime::protocol! {
    pub Realm {
        objects: [Hero], states: [Place, Sheet, Aim, Scroll],
        rpcs: [Whisper, Cheer, Shoot, Double, Quiz, Rally, Wave], inputs: [Stick], audiences: [guild],
    }
}
