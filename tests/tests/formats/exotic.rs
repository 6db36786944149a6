//! The part of the frozen protocol that only derives can declare.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::num::NonZero;

use netschema_runtime::bitstream_io::{BitRead, BitWrite};
use netschema_runtime::{Codec, Replicated};
use serde::{Deserialize, Serialize};

#[derive(Replicated, Clone, Debug, PartialEq)]
pub struct Exotic {
    pub letter: char,
    pub count: NonZero<i16>,
    pub huge: u128,
    pub outcome: Result<u8, bool>,
    #[net(unit, bits = 20)]
    pub direction: [f64; 3],
    #[net(quat, bits = 20)]
    pub rotation: [f64; 4],
    #[net(with = Nibbles)]
    pub nibbles: (u8, u8),
    #[net(serde, max = 400)]
    pub nodes: Nodes,
    #[net(serde, max = 9, infinite)]
    pub horizon: f64,
}

impl Default for Exotic {
    fn default() -> Self {
        Self::wire_default()
    }
}

struct Nibbles;

impl Codec<(u8, u8)> for Nibbles {
    const MAX_BITS: u32 = 8;
    const VERSION: u32 = 3;

    fn write<W: BitWrite>(&(first, second): &(u8, u8), writer: &mut W) -> io::Result<()> {
        writer.write::<4, _>(first).and_then(|()| writer.write::<4, _>(second))
    }

    fn read<R: BitRead>(reader: &mut R) -> io::Result<(u8, u8)> {
        Ok((reader.read::<4, _>()?, reader.read::<4, _>()?))
    }

    fn wire_default() -> (u8, u8) {
        (0, 0)
    }
}

/// One of each thing in serde's data model.
#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Nodes {
    flag: bool,
    signed: (i8, i16, i32, i64, i128),
    unsigned: (u8, u16, u32, u64, u128),
    floats: (f32, f64),
    letter: char,
    text: String,
    /// serde writes a `CString` as bytes.
    bytes: std::ffi::CString,
    options: [Option<u8>; 2],
    structs: ((), Unit, Newtype, Pair),
    variants: Vec<Variant>,
    map: BTreeMap<u8, bool>,
    unordered: HashSet<u8>,
}

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct Unit;

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct Newtype(u8);

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct Pair(u8, u8);

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Variant {
    Unit,
    Newtype(u8),
    Tuple(u8, u8),
    Struct { field: u8 },
}

pub fn sample() -> Exotic {
    let nodes = Nodes {
        flag: true,
        signed: (-1, -200, -70_000, i64::MIN, -2),
        unsigned: (1, 300, 70_000, u64::MAX, 1 << 100),
        floats: (1.5, -0.1),
        letter: 'ß',
        text: "text".into(),
        bytes: c"raw".into(),
        options: [None, Some(4)],
        structs: ((), Unit, Newtype(5), Pair(6, 7)),
        variants: vec![Variant::Unit, Variant::Newtype(8), Variant::Tuple(9, 10), Variant::Struct { field: 11 }],
        map: [(2, false), (1, true)].into(),
        unordered: [30, 10, 20].into(),
    };
    Exotic {
        letter: '🦀',
        count: NonZero::new(-300).unwrap(),
        huge: (5 << 64) + 6,
        outcome: Err(true),
        direction: [0.6, 0.0, -0.8],
        rotation: [0.1, -0.7, 0.5, 0.5],
        nibbles: (3, 12),
        nodes,
        horizon: f64::INFINITY,
    }
}
