//! The types of the standard library, of glam and of bitflags that a derive takes directly.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::num::NonZero;
use std::sync::Arc;

use glam::{DQuat, IVec2, Quat, Vec3, Vec3A};
use netschema_runtime::reflect::Value;
use netschema_runtime::{DecodeErrorKind, Replicated, ValueErrorKind, protocol};

use crate::{Watched, round_trip, single};

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Note {
    level: u8,
    #[net(skip)]
    local: u8,
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Mixed {
    boxed: Box<Note>,
    #[net(bits = 3)]
    shared: Option<Arc<u8>>,
    #[net(max = 4)]
    text: Arc<str>,
    #[net(max = 4, each(max = 2))]
    texts: Box<[Box<str>]>,
    #[net(max = 4)]
    queue: VecDeque<i8>,
    #[net(max = 4)]
    hashed: HashSet<char>,
    nothing: (),
    one: (u8,),
    #[net(elements(11(max = 2)))]
    twelve: (u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, String),
    sizes: (usize, isize),
    wide: (u128, i128, NonZero<u128>, NonZero<i128>),
    non_zero: (NonZero<u8>, NonZero<i64>, NonZero<usize>),
    #[net(elements(0(bits = 2), 1(max = 4)))]
    outcome: Result<u8, String>,
}

protocol! { Game { states: [Mixed] } }

/// Whether two types have the same layout, as far as the fingerprint goes.
macro_rules! assert_same_wire {
    ($a:ident, $b:ident) => {{
        protocol! { First { states: [$a as Same] } }
        protocol! { Second { states: [$b as Same] } }
        assert_eq!(
            <First as netschema_runtime::Protocol>::fingerprint(),
            <Second as netschema_runtime::Protocol>::fingerprint()
        );
    }};
}

#[test]
fn each_type_arrives_as_it_was_set() {
    let default = Mixed::wire_default();
    assert_eq!((default.non_zero.0.get(), default.non_zero.1.get(), default.wide.3.get()), (1, 1, 1));
    let mut queue = VecDeque::from([2, 3]);
    queue.push_front(-1);
    let full = Mixed {
        boxed: Box::new(Note { level: 3, local: 0 }),
        shared: Some(Arc::new(7)),
        text: "é".into(),
        texts: ["a".into(), "bc".into()].into(),
        queue,
        hashed: ['a', '\u{D7FF}', '\u{E000}', char::MAX].into(),
        nothing: (),
        one: (1,),
        twelve: (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, "xi".into()),
        sizes: (usize::MAX, isize::MIN),
        wide: (u128::MAX - 1, i128::MIN, NonZero::<u128>::MAX, NonZero::new(-1).unwrap()),
        non_zero: (NonZero::<u8>::MAX, NonZero::new(-1).unwrap(), NonZero::<usize>::MAX),
        outcome: Err("late".into()),
    };
    let mut watched = Watched::<Game>::new(default.clone());
    for value in [&full, &Mixed { outcome: Ok(3), ..full.clone() }, &default] {
        watched.assert_exact(value);
        let mut updated = full.clone();
        assert!(watched.sim.client(watched.client).read_into(watched.id, &mut updated));
        assert_eq!(&updated, value);
    }
}

#[test]
fn an_error_names_the_element() {
    let error = Mixed { outcome: Ok(4), ..Mixed::wire_default() }.encode().unwrap_err();
    assert_eq!(error.to_string(), "`Mixed.outcome.Ok.0`: 4 is outside its range of 0..=3");
    let mut value = Mixed::wire_default();
    value.twelve.11 = "long".into();
    assert_eq!(value.encode().unwrap_err().field(), "twelve.11");
}

#[test]
fn a_pointer_keeps_skipped_fields_and_a_shared_value_is_left_alone() {
    single!(Pointers: (Box<Note>, Arc<Note>));
    let note = Note { level: 1, local: 9 };
    let mut pointers = Pointers((Box::new(note.clone()), Arc::new(note.clone())));
    pointers.snap().unwrap();
    assert_eq!((pointers.0.0.local, pointers.0.1.local), (9, 9));

    let other_holder = Arc::clone(&pointers.0.1);
    pointers.snap().unwrap();
    assert_eq!((*other_holder == note, pointers.0.1.level), (true, 1));
}

#[test]
fn types_that_hold_the_same_values_have_the_same_wire() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    enum Either {
        Ok(u8),
        Err(bool),
    }
    single!(Rusts: (Result<u8, bool>, Box<usize>, NonZero<u8>));
    single!(Ours: (Either, u64, u8), elements(2(range = 1..=255)));
    assert_same_wire!(Rusts, Ours);

    single!(Hashed: HashSet<u16>, max = 50);
    single!(Sorted: BTreeSet<u16>, max = 50);
    assert_same_wire!(Hashed, Sorted);
    assert_eq!(Hashed((0..50).collect()).encode(), Sorted((0..50).collect()).encode());

    single!(Glam: (Vec3, Vec3A, IVec2, Quat), elements(0(step = 0.5), 1(unit, bits = 8), 2(bits = 5), 3(bits = 9)));
    single!(Arrays: ([f32; 3], [f32; 3], [i32; 2], [f32; 4]), elements(0(step = 0.5), 1(unit, bits = 8), 2(bits = 5), 3(quat, bits = 9)));
    assert_same_wire!(Glam, Arrays);
    let glam = Glam((Vec3::new(1.0, -2.5, 3.0), Vec3A::NEG_Z, IVec2::new(-16, 15), Quat::IDENTITY));
    assert_eq!(round_trip(&glam), glam);
    single!(Exact: DQuat);
    assert_eq!(Exact::wire_default().0, DQuat::IDENTITY);
}

#[test]
fn every_code_of_a_char_or_a_non_zero_integer_is_a_value() {
    single!(Signed: NonZero<i8>, range = -2..=2);
    let values = [0, 1, 2, 3].map(|code| Signed::decode(&[code]).unwrap().0.get());
    assert_eq!((values, Signed::DESCRIPTOR.size.bits), ([-2, -1, 1, 2], 2));

    single!(Letter: char, default = 'é');
    let letter = |code: u32| Letter::decode(&code.to_le_bytes()[..3]).map(|letter| letter.0);
    assert_eq!([0xD7FF, 0xD800, 0x10_F7FF].map(letter), [Ok('\u{D7FF}'), Ok('\u{E000}'), Ok(char::MAX)]);
    assert_eq!(*letter(0x10_F800).unwrap_err().kind(), DecodeErrorKind::OutOfRange);
    assert_eq!(Value::of(&Letter::wire_default()).unwrap().to_string(), "Letter('é')");

    single!(Wide: NonZero<u128>);
    assert_eq!(*Wide::decode(&[0xFF; 16]).unwrap_err().kind(), DecodeErrorKind::Refused);
}

#[test]
fn only_the_single_bits_of_a_bitflags_type_are_sent() {
    bitflags::bitflags! {
        #[derive(Replicated, Debug, PartialEq)]
        #[net(flags)]
        struct Access: i8 {
            const READ = 1;
            const WRITE = i8::MIN;
            const BOTH = Self::READ.bits() | Self::WRITE.bits();
            const LOOK = 1;
            const NONE = 0;
            const _ = !0;
        }
    }
    assert_eq!((round_trip(&Access::BOTH), Access::DESCRIPTOR.size.bits), (Access::BOTH, 2));
    assert_eq!(*Access::from_bits_retain(2).encode().unwrap_err().kind(), ValueErrorKind::UnknownFlags(2));

    protocol! { Doors { states: [Access] } }
    assert_eq!(Watched::<Doors>::new(Access::READ).send(&Access::WRITE), Access::WRITE);
}

#[test]
fn integer_constants_are_joined_in_a_default() {
    const LOW: u8 = 1;
    const HIGH: u8 = 8;
    single!(Mask: u8, default = LOW | HIGH);
    assert_eq!(Mask::wire_default(), Mask(9));
}

#[test]
fn a_type_may_name_itself_where_it_is_not_sent() {
    #[derive(Replicated)]
    struct Handle<T>(u8, #[net(skip)] std::marker::PhantomData<T>);
    #[derive(Replicated)]
    struct Node(Handle<u8>, #[net(skip)] Option<Box<Node>>);
    assert!(Node::wire_default().1.is_none());
}
