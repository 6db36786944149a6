//! A `serde` field arrives as it was set or is refused, and equal values give equal bytes.

use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};
use std::net::Ipv4Addr;
use std::time::Duration;

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientEvent, DecodeErrorKind, Replicated, Rpc, ValueErrorKind, protocol};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Watched, round_trip, single};

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(untagged)]
enum Loose {
    #[default]
    Unknown,
    Address(Ipv4Addr),
    Metres(f32),
    Feet(f32),
}

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct Cached {
    #[serde(skip)]
    cache: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Lossy {
    #[net(serde, max = 50)]
    cached: Cached,
    #[net(serde, max = 50)]
    limit: Option<Option<u8>>,
    #[net(max = 4, each(serde, max = 50))]
    list: Vec<Loose>,
    #[net(each(serde, max = 50))]
    pair: [Loose; 2],
}

#[derive(Replicated, Clone, Debug, PartialEq)]
#[net(authority = owner)]
struct Bag(#[net(serde, max = 500)] HashMap<String, u8>);

#[derive(Rpc)]
#[net(to = server, global, reliable)]
struct Measure(#[net(serde, max = 50)] Vec<f32>, #[net(serde, max = 50, infinite)] f32);

protocol!(Game { states: [Lossy, Bag], rpcs: [Measure] });

#[test]
fn a_value_that_would_arrive_changed_is_an_error_at_its_field() {
    let sound = Lossy {
        limit: Some(Some(1)),
        list: vec![Loose::Metres(2.0)],
        pair: [Loose::Unknown, Loose::Metres(3.0)],
        ..Lossy::default()
    };
    let mut watched = Watched::<Game>::new(Lossy::default());
    watched.assert_exact(&sound);
    for (lossy, field) in [
        (Lossy { limit: Some(None), ..sound.clone() }, "limit"),
        (Lossy { cached: Cached { cache: 1 }, ..sound.clone() }, "cached"),
        (Lossy { list: vec![Loose::Address(Ipv4Addr::LOCALHOST)], ..sound.clone() }, "list[0]"),
        (Lossy { list: vec![Loose::Feet(1.0)], ..sound.clone() }, "list"),
        (Lossy { pair: [Loose::Unknown, Loose::Feet(1.0)], ..sound.clone() }, "pair"),
    ] {
        let error = lossy.encode().unwrap_err();
        assert_eq!((error.field(), error.kind()), (field, &ValueErrorKind::Altered));
        assert_eq!(watched.sim.server().set(watched.id, &lossy), Err(error.into()));
    }
    assert_eq!(watched.sim.server().get(watched.id), Some(sound));
}

#[test]
fn a_type_without_partial_eq_is_compared_by_what_it_serializes() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Width {
        Narrow(u8),
        Wide(u16),
    }
    #[derive(Serialize, Deserialize, Default)]
    struct Opaque(Option<Option<u8>>, Option<Width>);
    #[derive(Replicated)]
    struct Holder<T>(#[net(serde, max = 50)] T);

    for sound in [Opaque(Some(Some(1)), Some(Width::Narrow(1))), Opaque(None, Some(Width::Wide(300)))] {
        Holder(sound).snap().unwrap();
    }
    for lossy in [Opaque(Some(None), None), Opaque(None, Some(Width::Wide(1)))] {
        assert_eq!(Holder(lossy).snap().unwrap_err().kind(), &ValueErrorKind::Altered);
    }
}

#[test]
fn every_shape_of_serde_arrives() {
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Marker;
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Wrapper(i128);
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    #[serde(tag = "type")]
    enum Tagged {
        Point { x: f64 },
    }
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    enum Shape {
        Unit,
        Newtype(Ipv4Addr),
        Tuple(i8, u64, u128, char, ()),
        Struct { marker: Marker, wrapper: Wrapper, tagged: Tagged, text: std::ffi::CString },
    }
    single!(Shapes: BTreeMap<u8, Vec<Shape>>, serde, max = 500);

    let (wrapper, tagged) = (Wrapper(i128::MIN), Tagged::Point { x: 1e300 });
    let shapes = vec![
        Shape::Struct { marker: Marker, wrapper, tagged, text: c"hi".into() },
        Shape::Tuple(-3, u64::MAX, u128::MAX, 'é', ()),
        Shape::Unit,
        Shape::Newtype(Ipv4Addr::LOCALHOST),
    ];
    let value = Shapes([(7, shapes)].into());
    assert_eq!(round_trip(&value), value);
}

/// Writes a set as a crate would that does not hand serde its iterator.
fn one_by_one<S: Serializer>(set: &HashSet<u8>, out: S) -> Result<S::Ok, S::Error> {
    let mut sequence = out.serialize_seq(Some(set.len()))?;
    set.iter().try_for_each(|element| sequence.serialize_element(element))?;
    sequence.end()
}

#[test]
fn equal_values_give_equal_bytes_and_a_list_keeps_its_order() {
    #[derive(Serialize, Deserialize, Default)]
    struct Flat {
        #[serde(flatten)]
        rest: HashMap<String, u8>,
    }
    #[derive(Serialize, Deserialize, Default)]
    struct Unordered {
        sets: Vec<HashSet<u8>>,
        nested: HashMap<u8, HashSet<Vec<u8>>>,
        heap: BinaryHeap<u8>,
        flat: Flat,
        #[serde(serialize_with = "one_by_one")]
        foreign: HashSet<u8>,
    }
    #[derive(Replicated)]
    struct Holder(#[net(serde, max = 2000)] Unordered);

    // Sets of two are often read back in the order in which they were written, which must not hide that they are sets.
    let make = |rng: &mut fastrand::Rng| {
        let mut heap = [1, 2, 3, 4];
        rng.shuffle(&mut heap);
        Holder(Unordered {
            sets: vec![[8, 9].into(), [1, 2].into()],
            nested: (0..2).map(|key| (key, [vec![2, 1], vec![4, 3]].into())).collect(),
            heap: heap.into_iter().collect(),
            flat: Flat { rest: [("a".into(), 1), ("b".into(), 2)].into() },
            foreign: (0..100).collect(),
        })
    };
    let mut rng = fastrand::Rng::with_seed(1);
    let first = make(&mut rng).encode().unwrap();
    (0..200).for_each(|_| assert_eq!(make(&mut rng).encode().unwrap(), first));
    let Holder(arrived) = Holder::decode(&first).unwrap();
    assert_eq!(arrived.sets, [[8, 9].into(), [1, 2].into()]);
    assert_eq!(arrived.nested[&0], [vec![2, 1], vec![4, 3]].into());
}

#[test]
fn a_server_that_sets_its_copy_of_a_hash_map_again_does_not_correct_the_owner() {
    let mut sim = Simulation::<Game>::new(1);
    let owner = sim.connect(Link::new().latency(Duration::from_millis(50))).unwrap();
    let id = sim.server().spawn(&(Bag((0..8).map(|item| (item.to_string(), 0)).collect()),)).unwrap();
    sim.server().set_owner(id, Some(owner)).unwrap();
    sim.settle().unwrap();
    for _ in 0..100 {
        let mut bag: Bag = sim.client(owner).get(id).unwrap();
        *bag.0.get_mut("0").unwrap() += 1;
        sim.client(owner).set(id, &bag).unwrap();
        let copy: Bag = sim.server().get(id).unwrap();
        sim.server().set(id, &copy).unwrap();
        sim.step();
    }
    sim.settle().unwrap();
    assert_eq!(sim.server().get::<Bag>(id).unwrap().0["0"], 100);
    let mut events = std::iter::from_fn(|| sim.client(owner).poll_event());
    assert!(!events.any(|event| matches!(event, ClientEvent::Corrected { .. })));
}

#[test]
fn its_floats_follow_the_rules_of_exact_floats() {
    let mut watched = Watched::<Game>::new(Lossy::default());
    let mut send = |call: Measure| call.send(watched.sim.client(watched.client)).map_err(|error| error.to_string());
    assert!(send(Measure(vec![f32::INFINITY], 0.0)).unwrap_err().contains("`Measure.0`: it is infinite"));
    assert!(send(Measure(vec![], f32::NAN)).unwrap_err().contains("`Measure.1`: it is not a number"));
    send(Measure(vec![f32::MAX], f32::INFINITY)).unwrap();
    watched.assert_exact(&Lossy { list: vec![Loose::Metres(f32::INFINITY)], ..Lossy::default() });

    single!(Wide: f64, serde, max = 50);
    single!(Narrow: f32, serde, max = 50);
    assert_eq!(Narrow::decode(&Wide(1e300).encode().unwrap()).unwrap_err().kind(), &DecodeErrorKind::Refused);
}
