//! The values that are encoded: as a game holds them, and as it would quantize them by hand.

use std::f32::consts::TAU;

use netschema_runtime::Replicated;
use netschema_workload::{Object, Workload};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What bitcode and MessagePack need of a type.
pub(crate) trait Portable: Serialize + DeserializeOwned + bitcode::Encode + bitcode::DecodeOwned {}

impl<T: Serialize + DeserializeOwned + bitcode::Encode + bitcode::DecodeOwned> Portable for T {}

/// A value that every codec can write.
pub(crate) trait Message: Replicated + Portable {
    /// The same in whole numbers.
    type Packed: Portable;

    fn pack(&self) -> Self::Packed;
    fn unpack(packed: Self::Packed) -> Self;
    fn actors(&self) -> &[Actor];
}

#[derive(Clone, Copy, Debug, PartialEq, Replicated, Serialize, Deserialize, bitcode::Encode, bitcode::Decode)]
pub(crate) struct Actor {
    #[net(range = -1024.0..=1024.0, step = 0.01)]
    position: [f32; 3],
    #[net(angle, bits = 10)]
    yaw: f32,
    #[net(range = 0..=100)]
    health: u8,
    #[net(range = 0..=7)]
    stance: u8,
}

#[derive(Serialize, Deserialize, bitcode::Encode, bitcode::Decode)]
pub(crate) struct PackedActor {
    position_cm: [i32; 3],
    yaw_10_bits: u16,
    health: u8,
    stance: u8,
}

const YAW_STEP: f32 = TAU / 1024.0;

impl Actor {
    /// Whether this is within half a step of `exact`, and a little for `f32`'s own rounding.
    pub(crate) fn is_near(&self, exact: &Self) -> bool {
        let turn = (self.yaw - exact.yaw).rem_euclid(TAU);
        self.position.iter().zip(exact.position).all(|(held, exact)| (held - exact).abs() <= 0.0051)
            && turn.min(TAU - turn) <= 0.51 * YAW_STEP
            && (self.health, self.stance) == (exact.health, exact.stance)
    }
}

impl From<&Object> for Actor {
    fn from(&Object { position, yaw, health, stance, .. }: &Object) -> Self {
        Self { position, yaw, health, stance }
    }
}

impl Message for Actor {
    type Packed = PackedActor;

    fn pack(&self) -> PackedActor {
        PackedActor {
            position_cm: self.position.map(|metres| (metres * 100.0).round() as i32),
            yaw_10_bits: (self.yaw / YAW_STEP).round() as u16 & 1023,
            health: self.health,
            stance: self.stance,
        }
    }

    fn unpack(PackedActor { position_cm, yaw_10_bits, health, stance }: PackedActor) -> Self {
        let position = position_cm.map(|cm| cm as f32 / 100.0);
        Self { position, yaw: f32::from(yaw_10_bits) * YAW_STEP, health, stance }
    }

    fn actors(&self) -> &[Actor] {
        std::slice::from_ref(self)
    }
}

/// Every object of the swarm at one tick.
#[derive(Replicated, Serialize, Deserialize, bitcode::Encode, bitcode::Decode)]
pub(crate) struct Snapshot(#[net(max = Workload::SWARM.objects)] pub(crate) Vec<Actor>);

impl Message for Snapshot {
    type Packed = Vec<PackedActor>;

    fn pack(&self) -> Self::Packed {
        self.0.iter().map(Actor::pack).collect()
    }

    fn unpack(packed: Self::Packed) -> Self {
        Self(packed.into_iter().map(Actor::unpack).collect())
    }

    fn actors(&self) -> &[Actor] {
        &self.0
    }
}
