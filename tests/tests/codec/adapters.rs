//! `via`, `with`, `serde`, mint and `skip`.

use std::collections::BTreeMap;
use std::io;

use netschema_runtime::bitstream_io::{BitRead, BitWrite};
use netschema_runtime::{Codec, DecodeErrorKind, Replicated, ValueErrorKind, protocol};

use crate::{Watched, single};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

impl From<[f32; 3]> for Vec3 {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Vec3> for [f32; 3] {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        [x, y, z]
    }
}

/// Writes a letter as its place in the alphabet.
struct Letter;

impl Codec<char> for Letter {
    const MAX_BITS: u32 = 5;
    const VERSION: u32 = 1;

    fn write<W: BitWrite>(letter: &char, writer: &mut W) -> io::Result<()> {
        writer.write::<5, u32>(u32::from(*letter).wrapping_sub('a'.into()))
    }

    fn read<R: BitRead>(reader: &mut R) -> io::Result<char> {
        ('a'..='z').nth(reader.read::<5, u8>()?.into()).ok_or(io::ErrorKind::InvalidData.into())
    }

    fn wire_default() -> char {
        'x'
    }
}

#[derive(serde::Serialize, serde::Deserialize, Clone, Debug, Default, PartialEq)]
struct Quest {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    giver: Option<String>,
    steps: Vec<Quest>,
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Adapted {
    #[net(via = [f32; 3], range = -8.0..=8.0, step = 0.5, position, interpolate)]
    position: Vec3,
    #[net(max = 2, each(via = [f32; 3], unit, bits = 6))]
    normals: Vec<Vec3>,
    #[net(via = Vec<u8>, max = 4)]
    raw: Box<[u8]>,
    #[net(with = Letter)]
    initial: char,
    #[net(each(with = Letter))]
    grade: Option<char>,
    #[net(serde, max = 64)]
    quest: Quest,
    #[net(range = -1.0..=1.0, bits = 4)]
    lean: mint::Vector2<f32>,
    #[net(bits = 9)]
    turn: mint::Quaternion<f32>,
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Cached(u8, #[net(skip)] &'static str);

#[derive(Replicated, Clone, Debug, PartialEq)]
enum Mode {
    Idle,
    Busy(u8, #[net(skip)] &'static str),
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Local {
    #[net(skip)]
    dust: Vec<f32>,
    one: Option<Cached>,
    #[net(max = 4)]
    list: Vec<Cached>,
    #[net(max = 4)]
    map: BTreeMap<u8, Cached>,
    modes: [Mode; 2],
}

protocol!(Adapters { states: [Adapted, Local] });

fn adapted() -> Adapted {
    Adapted {
        position: [1.5, -8.0, 0.0].into(),
        normals: vec![[0.0, -1.0, 0.0].into()],
        raw: [1, 2].into(),
        initial: 'q',
        grade: Some('b'),
        quest: Quest { giver: None, steps: vec![Quest { giver: Some("Ada".into()), steps: vec![] }] },
        lean: [-1.0, 0.0].into(),
        turn: mint::Quaternion { s: 0.0, v: [1.0, 0.0, 0.0].into() },
    }
}

#[test]
fn adapted_fields_arrive() {
    let mut watched = Watched::<Adapters>::new(Adapted::wire_default());
    let default: Adapted = watched.seen();
    assert_eq!((default.initial, default.quest, default.turn.s), ('x', Quest::default(), 1.0));
    watched.assert_exact(&adapted());
}

#[test]
fn a_converted_type_has_the_layout_of_the_plain_one() {
    single!(Plain: [f32; 3], range = 0.0..=1.0, bits = 7);
    single!(Via: Vec3, via = [f32; 3], range = 0.0..=1.0, bits = 7);
    single!(Mint: mint::Point3<f32>, range = 0.0..=1.0, bits = 7);
    single!(Each: [f32; 3], each(range = 0.0..=1.0, bits = 7));
    for fields in [Via::DESCRIPTOR, Mint::DESCRIPTOR, Each::DESCRIPTOR].map(|descriptor| descriptor.fields()) {
        assert_eq!(fields, Plain::DESCRIPTOR.fields());
    }
}

#[test]
fn a_serializer_that_fails_or_writes_too_much_is_an_error_at_its_field() {
    let error = Adapted { initial: '?', ..adapted() }.encode().unwrap_err();
    assert!(matches!((error.field(), error.kind()), ("initial", ValueErrorKind::Write(_))), "{error}");
    // Five bits hold this one, but it is no letter.
    let error = Adapted { initial: '{', ..adapted() }.encode().unwrap_err();
    assert_eq!((error.field(), error.kind()), ("initial", &ValueErrorKind::Altered));
    let error =
        Adapted { quest: Quest { giver: Some("a".repeat(64)), steps: vec![] }, ..adapted() }.encode().unwrap_err();
    assert!(matches!((error.field(), error.kind()), ("quest", ValueErrorKind::TooLong { max: 64, .. })), "{error}");
}

#[test]
fn a_call_whose_serializer_refuses_its_bytes_is_refused() {
    single!(Initial: char, with = Letter);
    assert_eq!(Initial::decode(&[25 << 1 | 1, 0]), Ok(Initial('z')));
    assert_eq!(Initial::decode(&[26 << 1 | 1, 0]).unwrap_err().kind(), &DecodeErrorKind::Refused);

    single!(Story: Quest, serde, max = 60_000);
    single!(Raw: Vec<u8>, max = 60_000);
    let nested =
        |depth| Raw([b"\x81\xa5steps\x91".repeat(depth), b"\x81\xa5steps\x90".to_vec()].concat()).encode().unwrap();
    assert!(Story::decode(&nested(10)).is_ok());
    assert_eq!(Story::decode(&nested(7000)).unwrap_err().kind(), &DecodeErrorKind::Refused);
}

#[test]
fn read_into_keeps_skipped_fields_at_every_depth() {
    let local = |number, note, dust: &[f32], second| Local {
        dust: dust.to_vec(),
        one: Some(Cached(number, note)),
        list: vec![Cached(number, note)],
        map: [(1, Cached(number, note))].into(),
        modes: [Mode::Busy(number, note), second],
    };
    let mut watched = Watched::<Adapters>::new(local(2, "server", &[9.0], Mode::Busy(5, "server")));
    assert_eq!(watched.seen::<Local>(), local(2, "", &[], Mode::Busy(5, "")));

    let mut mine = local(1, "mine", &[0.5], Mode::Idle);
    assert!(watched.sim.client(watched.client).read_into(watched.id, &mut mine));
    assert_eq!(mine, local(2, "mine", &[0.5], Mode::Busy(5, "")));
}
