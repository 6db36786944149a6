//! The same protocol as `schemas/attributes.netschema`, from derives.

use std::collections::BTreeMap;

use netschema_runtime::{Input, NetId, Object, Replicated, Rpc};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Cell {
    pub x: i32,
    pub y: i32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Core {
    pub velocity_z: i16,
    pub x: i32,
    pub y: i32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Marked {
    #[net(position)]
    pub at: [f32; 2],
    #[net(max = 8)]
    pub label: String,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Idle,
    Escort {
        #[net(kind = Player)]
        leader: NetId,
    },
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Score {
    pub kills: u32,
    #[net(rate = 1, notify)]
    pub ping: u32,
    #[net(rate = 1)]
    pub loss: u32,
    #[net(max = 500, rate = 5)]
    pub log: Vec<u32>,
    #[net(rate = 1, audience = owner | team)]
    pub hand: u32,
    #[net(rate = 1, conditional)]
    pub aura: u32,
}

const BOARD_RATE: u8 = 2;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(rate = BOARD_RATE)]
pub struct Board {
    pub round: u32,
    #[net(max = 20)]
    pub title: String,
    #[net(rate = 10)]
    pub leader: u32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner, rate = 1)]
pub struct Aim {
    pub angle: u32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(singleton)]
pub struct Clock {
    #[net(notify)]
    pub seconds: u16,
    #[net(range = 0..=1000, step = 0.5, interpolate)]
    pub sun: f32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(singleton, rate = 2)]
pub struct Rules {
    #[net(max = 20, once)]
    pub map: String,
    pub limit: u32,
    #[net(kind = Player)]
    pub host: NetId,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Flat {
    #[net(max = 8)]
    pub name: String,
    #[net(position)]
    pub x: i32,
    #[net(position)]
    pub y: i32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Ground {
    #[net(position)]
    pub pos_x: f32,
    #[net(position)]
    pub pos_z: f64,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Tile {
    #[net(position)]
    pub cell: Cell,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Character {
    pub armor: u8,
    #[net(position)]
    pub core: Core,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Drone {
    #[net(position, rate = 1)]
    pub at: [f32; 3],
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Squad {
    #[net(kind = Player)]
    pub leader: NetId,
    #[net(kind = Chest)]
    pub cargo: Option<NetId>,
    #[net(max = 20, each(kind = Player))]
    pub members: Vec<NetId>,
    #[net(max = 4, key(kind = Chest), each(kind = Player))]
    pub loot: BTreeMap<NetId, NetId>,
    pub order: Order,
    pub anything: NetId,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub struct Lock {
    #[net(kind = Player)]
    pub target: NetId,
}

#[derive(Object, Clone, Debug, Default)]
pub struct Player {
    pub score: Score,
}

#[derive(Object, Clone, Debug, Default)]
pub struct Chest {}

#[derive(Input, Clone, Debug, Default, PartialEq)]
pub struct Controls {
    pub forward: u8,
    #[net(kind = Player)]
    pub target: NetId,
}

/// Made after the target's ping is set to `ping`.
#[derive(Rpc, Clone, Debug)]
#[net(to = all, reliable, out_of_view = drop)]
pub struct Cheer {
    pub ping: u32,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = all, unreliable, unordered)]
pub struct Step {}

#[derive(Rpc, Clone, Debug)]
#[net(to = server, from = any, reliable)]
pub struct Poke {}

#[derive(Rpc, Clone, Debug)]
#[net(to = all, unreliable, global)]
pub struct Blast {
    #[net(range = -99..=99, step = 0.1, position)]
    pub at: [f32; 3],
}

/// Its text comes before its position on the wire.
#[derive(Rpc, Clone, Debug)]
#[net(to = others, from = any, reliable, global)]
pub struct Shout {
    #[net(max = 40)]
    pub a_text: String,
    #[net(position)]
    pub x: i32,
    #[net(position)]
    pub y: i32,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = all, from = any, reliable, global)]
pub struct Sound {
    #[net(position)]
    pub marked: Marked,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = all, reliable, global)]
pub struct Announce {
    pub marked: Marked,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = all, from = any, reliable, global)]
pub struct Invite {
    #[net(kind = Player)]
    pub guest: NetId,
}

#[derive(Rpc, Clone, Debug)]
#[net(returns = NetId, reply(kind = Player), to = client, reliable, global)]
pub struct Nominate {}

#[derive(Rpc, Clone, Debug)]
#[net(returns = NetId, reply(kind = Player), to = server, reliable, global)]
pub struct Richest {}

netschema_runtime::protocol! {
    pub Game {
        objects: [Player, Chest],
        states: [Score, Board, Aim, Clock, Rules, Flat, Ground, Tile, Character, Drone, Squad, Lock],
        rpcs: [Cheer, Step, Poke, Blast, Shout, Sound, Announce, Invite, Nominate, Richest],
        inputs: [Controls],
        audiences: [team],
    }
}
