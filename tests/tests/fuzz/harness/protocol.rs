//! A protocol with one of everything that a packet can hold, and random values of it.

use std::collections::BTreeMap;

use fastrand::Rng;
use netschema_runtime::{ClientId, Input, NetId, Object, Replicated, Rpc, Tick, Token};

#[derive(Replicated, Clone, Debug, PartialEq)]
pub struct Body {
    #[net(range = -500.0..=500.0, step = 0.01, position, interpolate)]
    pub at: [f32; 3],
    #[net(angle, bits = 10, interpolate)]
    pub yaw: f32,
    #[net(quat, bits = 9, interpolate, level = midground)]
    pub turn: [f32; 4],
    #[net(unit, bits = 8, level = foreground)]
    pub gaze: [f32; 3],
    #[net(interpolate)]
    pub exact: f64,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub enum Effect {
    #[default]
    None,
    Burning(#[net(range = 1..=50)] u8, NetId),
    Named(#[net(max = 12)] Token),
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Goods {
    #[net(max = 6)]
    pub effects: Vec<Effect>,
    #[net(max = 4, key(max = 8), each(max = 3))]
    pub shelves: BTreeMap<String, Vec<i16>>,
    #[net(varint)]
    pub gold: i64,
    pub friend: Option<ClientId>,
    pub since: Tick,
    #[net(max = 2000)]
    pub blob: Vec<u8>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    #[net(notify)]
    pub goods: Goods,
    #[net(audience = owner | team, max = 12)]
    pub secret: Token,
    #[net(conditional, notify, range = -5..=1000)]
    pub aura: i16,
    #[net(once)]
    pub seed: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub struct Hand {
    #[net(notify)]
    pub goods: Goods,
    #[net(step = 0.1, interpolate)]
    pub reach: f32,
}

/// A state that comes and goes.
#[derive(Replicated, Clone, Debug, PartialEq)]
pub struct Flags(pub [bool; 40]);

/// The server's tick, by which a bystander shows that it is kept up to date.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Pulse(pub Tick);

#[derive(Object, Clone, Debug, Default)]
pub struct Hero {
    pub body: Body,
    pub sheet: Sheet,
    pub hand: Hand,
}

#[derive(Object, Clone, Debug, Default)]
#[net(rate = 10)]
pub struct Barge {
    pub body: Body,
}

#[derive(Input, Clone, Debug, Default, PartialEq)]
pub struct Stick {
    #[net(range = -1.0..=1.0, bits = 6)]
    pub push: f32,
    #[net(max = 8, pulse)]
    pub keys: Vec<u8>,
}

#[derive(Rpc, Clone, Debug)]
#[net(on = Hero, to = server, reliable, rate = 20, validated)]
pub struct Fire(pub Goods);

#[derive(Rpc, Clone, Debug)]
#[net(to = others, from = any, unreliable)]
pub struct Wave(pub Effect);

#[derive(Rpc, Clone, Debug)]
#[net(to = all, from = any, reliable, global, channel = chat)]
pub struct Chat(#[net(max = 400)] pub String);

#[derive(Rpc, Clone, Debug)]
#[net(to = team, reliable, out_of_view = queue, expires = 0.2)]
pub struct Rally(pub u8);

#[derive(Rpc, Clone, Debug)]
#[net(to = server, reliable, global, returns = Effect)]
pub struct Buy(#[net(max = 12)] pub Token);

#[derive(Rpc, Clone, Debug)]
#[net(to = client, from = any, reliable, out_of_view = drop, returns = Effect, timeout = 0.3)]
pub struct Quiz(pub u8);

netschema_runtime::protocol! {
    pub Rich {
        objects: [Hero, Barge],
        states: [Body, Sheet, Hand, Flags, Pulse],
        rpcs: [Fire, Wave, Chat, Rally, Buy, Quiz],
        inputs: [Stick],
        audiences: [team],
    }
}

/// The protocol of another build, whose handshake brings a manifest or the server's tables.
pub mod other {
    use super::{Body, Sheet};

    netschema_runtime::protocol! {
        pub Other { states: [Body, Sheet], audiences: [team] }
    }
}

pub fn word(rng: &mut Rng) -> &'static str {
    ["", "axe", "shield", "é🦀", "potion"][rng.usize(..5)]
}

/// Zeros would be neither a rotation nor a direction.
impl Default for Body {
    fn default() -> Self {
        Self::wire_default()
    }
}

impl Body {
    /// Where an object is that circles at its own `pace`.
    pub fn circling(tick: Tick, pace: usize) -> Self {
        let yaw = tick.0 as f32 * pace as f32 / 20.0;
        let (sin, cos) = yaw.sin_cos();
        let at = [40.0 * cos, 40.0 * sin, pace as f32];
        Self { at, yaw, turn: [0.0, sin, 0.0, cos], gaze: [cos, sin, 0.0], exact: yaw.into() }
    }
}

impl Effect {
    pub fn random(rng: &mut Rng) -> Self {
        match rng.u8(..3) {
            0 => Self::None,
            1 => Self::Burning(rng.u8(1..=50), NetId::from_bits(1 << 32 | rng.u64(..8))),
            _ => Self::Named(word(rng).into()),
        }
    }
}

impl Goods {
    /// Makes a few small changes, and now and then one that is too large for a packet.
    pub fn varied(mut self, rng: &mut Rng) -> Self {
        for _ in 0..rng.u8(1..4) {
            match rng.u8(..12) {
                0..3 => self.effects.insert(rng.usize(..=self.effects.len()), Effect::random(rng)),
                3 => self.effects.retain(|_| rng.bool()),
                4..6 => _ = self.shelves.insert(word(rng).into(), (0..rng.u8(..4)).map(|_| rng.i16(..)).collect()),
                6 => _ = self.shelves.pop_first(),
                7 => (self.gold, self.since) = (rng.i64(..) >> rng.u32(..64), Tick(rng.u64(..99))),
                8 => self.friend = rng.bool().then(|| ClientId::from_bits(rng.u32(..4))),
                9 => self.blob = (0..rng.usize(..450)).map(|_| rng.u8(..)).collect(),
                _ => self.blob.insert(rng.usize(..=self.blob.len()), rng.u8(..)),
            }
        }
        self.effects.truncate(6);
        self.blob.truncate(2000);
        self.shelves = self.shelves.into_iter().take(4).collect();
        self
    }
}
