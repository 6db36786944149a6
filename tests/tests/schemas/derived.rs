//! schemas/everything.netschema, in Rust.

use std::collections::BTreeMap;

use netschema_runtime::{ClientId, Input, NetId, Object, Replicated, Rpc, Tick, Token};

const MAX_HEALTH: u8 = 100;
const FINE: f32 = 0.1;

#[derive(Replicated, Debug)]
pub enum Stance {
    Standing,
    #[net(default)]
    Crouching,
    Prone,
}

#[derive(Replicated, Debug)]
pub enum Effect {
    None,
    Burning {
        #[net(range = 1..=50)]
        damage: u8,
        by: NetId,
    },
    Marked(NetId, #[net(bits = 3)] u8),
}

#[derive(Replicated, Debug)]
pub struct Slot {
    #[net(max = 7)]
    item: Token,
    count: u8,
}

#[derive(Replicated, Debug)]
pub struct Integers {
    flag: bool,
    #[net(default = true)]
    set: bool,
    a: u8,
    b: u16,
    c: u32,
    d: u64,
    e: i8,
    f: i16,
    g: i32,
    h: i64,
    #[net(range = -5..=1000)]
    ranged: i16,
    #[net(range = 18446744073709551000..=u64::MAX)]
    far: u64,
    #[net(bits = 19)]
    narrow: u32,
    #[net(bits = 26, default = -7)]
    signed: i32,
    #[net(varint)]
    small: u32,
    #[net(varint)]
    either_way: i64,
    #[net(range = 0..=MAX_HEALTH, default = MAX_HEALTH)]
    health: u8,
}

#[derive(Replicated, Debug)]
pub struct Floats {
    #[net(default = 0.1)]
    exact: f32,
    #[net(infinite)]
    wide: f64,
    #[net(range = -10.1..=10.3, step = FINE, clamp)]
    stepped: f32,
    #[net(range = 0.1..=1e9, step = 0.001, default = 5.0)]
    wide_stepped: f64,
    #[net(range = -1.0..=1.0, bits = 6)]
    counted: f32,
    #[net(step = 0.01)]
    unbounded: f32,
    #[net(angle, bits = 10, interpolate)]
    yaw: f32,
}

#[derive(Replicated, Debug)]
pub struct Vectors {
    two: [f32; 2],
    #[net(range = -1024.0..=1024.0, step = 0.01, position, interpolate)]
    at: [f32; 3],
    #[net(range = (-1.0..=1.0, 0.0..=8.0, -100.0..=0.0), bits = 9, default = [0.0, 1.0, -2.0])]
    axes: [f32; 3],
    #[net(range = 0.0..=1.0, bits = 8, clamp)]
    four: [f32; 4],
    #[net(step = 0.5)]
    spelled_out: [f32; 3],
    #[net(unit, bits = 9)]
    heading: [f32; 2],
    #[net(unit, bits = 12)]
    aim: [f32; 3],
    #[net(quat, bits = 10, interpolate)]
    turn: [f32; 4],
}

#[derive(Replicated, Debug)]
pub struct Texts {
    #[net(max = 3, default = "é")]
    name: String,
    #[net(max = 7)]
    blob: Vec<u8>,
    #[net(max = 3)]
    kind: Token,
}

#[derive(Replicated, Debug)]
pub struct Ids {
    target: NetId,
    user: ClientId,
    since: Tick,
}

#[derive(Replicated, Debug)]
pub struct Collections {
    #[net(bits = 4)]
    maybe: Option<u8>,
    #[net(each(range = 0.0..=1.0, bits = 4))]
    maybe_each: Option<f32>,
    #[net(each(range = -1..=2))]
    short: [i16; 3],
    long: [bool; 40],
    #[net(max = 3, each(max = 3, each(bits = 2)))]
    grid: Vec<Vec<u8>>,
    #[net(max = 3, key(bits = 5), each(angle, bits = 4))]
    table: BTreeMap<u8, f32>,
}

#[derive(Replicated, Debug)]
pub struct Nested {
    stance: Stance,
    #[net(default = Stance::Prone)]
    resting: Stance,
    effect: Effect,
    #[net(max = 1)]
    slots: Vec<Slot>,
}

#[derive(Replicated, Debug)]
#[net(audience = owner | team, level = midground)]
pub struct Reaches {
    #[net(audience = all, level = background)]
    a: u8,
    #[net(audience = others, level = foreground)]
    b: u8,
    #[net(audience = squad | owner, conditional)]
    c: u8,
    #[net(once)]
    d: u8,
    #[net(notify)]
    e: u8,
}

#[derive(Replicated, Debug)]
#[net(authority = owner)]
pub struct Steered {
    throttle: u8,
}

#[derive(Replicated, Debug)]
pub struct Frozen;

#[derive(Object)]
#[net(priority = 2.5, rate = 30)]
pub struct Player {
    vectors: Vectors,
    reaches: Reaches,
}

#[derive(Object)]
#[net(relevance = always)]
pub struct Rules {
    texts: Texts,
}

#[derive(Object)]
#[net(relevance = owner)]
pub struct Wallet {
    integers: Integers,
}

#[derive(Input, Debug)]
pub struct Controls {
    #[net(range = -1.0..=1.0, bits = 6)]
    forward: f32,
    #[net(pulse)]
    jump: bool,
}

#[derive(Rpc, Debug)]
#[net(on = Player, to = server, reliable, rate = 20, burst = 5)]
pub struct Fire {
    #[net(unit, bits = 12)]
    direction: [f32; 3],
}

#[derive(Rpc, Debug)]
#[net(returns = u8, reply(bits = 3), to = server, from = any, reliable, validated, timeout = 1.5)]
pub struct Buy {
    #[net(max = 64)]
    item: Token,
}

#[derive(Rpc, Debug)]
#[net(to = client, global, reliable, unordered)]
pub struct Whisper {
    #[net(max = 9)]
    text: String,
}

#[derive(Rpc, Debug)]
#[net(on = Steered, to = owner, unreliable)]
pub struct Correct;

#[derive(Rpc, Debug)]
#[net(to = all, reliable, out_of_view = drop, level = midground)]
pub struct Explode {
    radius: u8,
}

#[derive(Rpc, Debug)]
#[net(to = others, from = owner, reliable, out_of_view = queue, expires = 2)]
pub struct Taunt;

#[derive(Rpc, Debug)]
#[net(to = team, reliable, ordered, out_of_view = deliver)]
pub struct Ping;

#[derive(Rpc, Debug)]
#[net(to = all, from = any, reliable, global, channel = chat)]
pub struct Chat {
    #[net(max = 200)]
    text: String,
}

netschema_runtime::protocol! {
    pub Everything {
        objects: [Player, Rules, Wallet],
        states: [Integers, Floats, Vectors, Texts, Ids, Collections, Nested, Reaches, Steered, Frozen],
        rpcs: [Fire, Buy, Whisper, Correct, Explode, Taunt, Ping, Chat],
        inputs: [Controls],
        audiences: [team, squad],
    }
}
