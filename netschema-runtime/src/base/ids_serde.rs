//! Serde's traits for the ids that a state can hold.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::ids::{ClientId, NetId, Tick};

/// In a text format it is one number, so that it can be the key of a JSON object. In a binary format it is its two
/// halves, which are small numbers.
impl Serialize for NetId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.to_bits().serialize(serializer)
        } else {
            (self.slot.0, self.generation).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for NetId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return u64::deserialize(deserializer).map(Self::from_bits);
        }
        let (slot, generation) = <(u32, u32)>::deserialize(deserializer)?;
        Ok(Self::from_bits(u64::from(generation) << 32 | u64::from(slot)))
    }
}

macro_rules! as_numbers {
    ($($id:ident)*) => {$(
        impl Serialize for $id {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.0.serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $id {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Deserialize::deserialize(deserializer).map(Self)
            }
        }
    )*};
}

as_numbers!(ClientId Tick);
