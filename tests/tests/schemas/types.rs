//! Flags, sets, tuples, durations, newtypes and defaults that have parts, from a schema and from derives.

use std::collections::BTreeSet;
use std::time::Duration;

use netschema_runtime::layout::Body;
use netschema_runtime::reflect::Value;
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientId, NetId, Protocol, Replicated, Tick, ValueErrorKind};

use self::schema::{Base, Defaults, Effect, Health, Keys, Kit, Numbers, Saved, Side, Sparse, Times, Types, Unit};
use crate::parity::assert_same_bytes;

pub mod schema {
    netschema_runtime::include_schema!("types");
}

mod derived {
    use std::collections::{BTreeMap, BTreeSet};
    use std::f64::consts::PI;
    use std::time::Duration;

    use netschema_runtime::{ClientId, NetId, Replicated, Tick, Token, protocol};

    bitflags::bitflags! {
        #[derive(Replicated, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[net(flags)]
        pub struct Keys: u8 {
            const UP = 1;
            const DOWN = 2;
            const FIRE = 4;
        }

        #[derive(Replicated, Clone, Copy, Debug)]
        #[net(flags)]
        pub struct Sparse: u64 {
            const TOP = 1 << 63;
            const LOW = 2;
            const NEXT_UP = 4;
        }
    }

    #[derive(Replicated, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Side {
        Nobody = -1,
        Red,
        Blue = 7,
    }

    #[derive(Replicated, Debug)]
    pub enum Effect {
        None,
        Burning {
            damage: u8,
            #[net(default = [4, 5])]
            pulses: [u8; 2],
        },
    }

    #[derive(Replicated, Debug)]
    pub struct Base {
        x: i16,
        y: i16,
    }

    #[derive(Replicated, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Health(#[net(range = 0..=100)] u8);

    #[derive(Replicated, Debug)]
    pub struct Kit {
        #[net(max = 6)]
        name: String,
        keys: Keys,
        side: Side,
        #[net(default = Base { y: 9 })]
        home: Base,
    }

    #[derive(Replicated, Debug)]
    pub struct Unit {
        x: i16,
        y: i16,
        keys: Keys,
        #[net(default = Sparse::TOP | Sparse::NEXT_UP)]
        sparse: Sparse,
        side: Side,
        #[net(max = 8)]
        tags: BTreeSet<u16>,
        #[net(elements(0(bits = 3)))]
        pair: (u8, bool),
        #[net(range = 0..=60, step = 0.05)]
        cooldown: Duration,
        #[net(default = [1, 2, 3])]
        stats: [u8; 3],
        #[net(skip)]
        #[expect(dead_code, reason = "it is only printed")]
        scratch: u32,
    }

    #[derive(Replicated, Debug)]
    pub struct Score(#[net(varint)] u32);

    #[derive(Replicated, Debug)]
    pub struct Numbers {
        #[net(range = 0..=1000, step = 10, interpolate)]
        gold: u16,
        #[net(range = -7..=12, step = 5)]
        uneven: i8,
        #[net(range = -1..=100, varint)]
        lopsided: i32,
        #[net(range = 1000..=u32::MAX, varint, step = 1 << 4)]
        high: u64,
        #[net(range = -PI..=PI, bits = 8)]
        turn: f32,
    }

    #[derive(Replicated, Debug)]
    pub struct Times {
        #[net(default = Duration::from_millis(1500))]
        exact: Duration,
        #[net(step = 0.001)]
        coarse: Duration,
        #[net(range = 0..=10, step = 1 / 60, clamp, interpolate)]
        frames: Duration,
        #[net(range = 1..=2, bits = 4)]
        laps: [Duration; 2],
    }

    #[derive(Replicated, Debug)]
    pub struct Nesting {
        #[net(max = 3, each(elements(0(bits = 2), 2(elements(1(default = Side::Blue))))))]
        pairs: Vec<(u8, (), (bool, Side))>,
        #[net(elements(0(quat, bits = 7)))]
        aim: Option<([f32; 4], u8)>,
        #[net(max = 3)]
        sides: BTreeSet<(Side, Health)>,
        #[net(max = 2, each(max = 2, each(bits = 2)))]
        by_keys: BTreeMap<Keys, BTreeSet<i8>>,
    }

    #[derive(Replicated, Debug)]
    pub struct Defaults {
        #[net(default = Base { x: 1, y: -2 })]
        base: Base,
        #[net(default = Health(75))]
        health: Health,
        #[net(default = Some(Kit { name: "axe", keys: Keys::UP | Keys::FIRE, side: Side::Blue }))]
        kit: Option<Kit>,
        #[net(default = Effect::Burning { damage: 3 })]
        effect: Effect,
        unused: Effect,
        #[net(default = (true, [0.5, 2.0]))]
        pair: (bool, [f32; 2]),
        #[net(default = [[1.0, 2.0], [3.0, 4.0]])]
        corners: [[f32; 2]; 2],
        #[net(default = [5.0, 6.0])]
        same: [[f32; 2]; 2],
        #[net(each(bits = 4), default = [14, 15])]
        narrow: [u8; 2],
        #[net(default = [Base { x: 7 }; 20])]
        long: [Base; 20],
        #[net(max = 3, default = [8, 9])]
        starters: Vec<u8>,
    }

    #[derive(Replicated, Debug)]
    pub struct Saved {
        target: NetId,
        owner: Option<ClientId>,
        since: Tick,
        #[net(max = 4)]
        name: Token,
        keys: Keys,
    }

    protocol! { pub Types { states: [Unit, Score, Numbers, Times, Nesting, Defaults, Saved] } }
}

fn snapped<T: Replicated>(mut value: T) -> T {
    value.snap().unwrap();
    value
}

#[test]
fn a_schema_and_derives_give_the_same_fingerprint_and_bytes() {
    assert_eq!(Types::TABLES.manifest().first_difference(&derived::Types::TABLES.manifest()), None);
    assert_eq!((Side::DESCRIPTOR, Sparse::DESCRIPTOR), (derived::Side::DESCRIPTOR, derived::Sparse::DESCRIPTOR));
    macro_rules! each {
        ($($name:ident)*) => { $(assert_same_bytes::<schema::$name, derived::$name>();)* };
    }
    each!(Keys Sparse Side Effect Health Kit Unit Score Numbers Times Nesting Defaults Saved);
}

#[test]
fn a_flag_takes_one_bit_whatever_its_value() {
    assert_eq!(((Keys::UP | Keys::FIRE).bits(), Sparse::NEXT_UP.bits()), (5, 4));
    assert_eq!((Keys::DESCRIPTOR.size.bits, Sparse::DESCRIPTOR.size.bits), (3, 3));
    // The bits are in the order of the names.
    assert_eq!([Keys::DOWN, Keys::FIRE, Keys::UP].map(|keys| keys.encode().unwrap()), [[1], [2], [4]]);
    assert_eq!((Keys::default(), Unit::default().sparse), (Keys::empty(), Sparse::TOP | Sparse::NEXT_UP));

    let error = Unit { keys: Keys::from_bits_retain(0x81), ..Unit::default() }.encode().unwrap_err();
    assert_eq!(error.to_string(), "`Unit.keys`: its bits 0x80 are not flags of its type");
}

#[test]
fn a_variant_has_its_value_in_rust_and_its_tag_on_the_wire() {
    assert_eq!(([Side::Nobody as i32, Side::Blue as i32], Side::DESCRIPTOR.size.bits), ([-1, 7], 2));
    let Body::Enum { variants, .. } = Side::DESCRIPTOR.body else { panic!("it is an enum") };
    let values = Vec::from_iter(variants.iter().map(|variant| (variant.name, variant.discriminant)));
    assert_eq!(values, [("Blue", Some(7)), ("Nobody", Some(-1)), ("Red", Some(0))]);
}

#[test]
fn defaults_have_the_parts_that_were_given_and_keep_the_others() {
    let expected = Defaults {
        base: Base { x: 1, y: -2 },
        health: Health(75),
        kit: Some(Kit { name: "axe".into(), keys: Keys::UP | Keys::FIRE, side: Side::Blue, home: Base { x: 0, y: 9 } }),
        effect: Effect::Burning { damage: 3, pulses: [4, 5] },
        unused: Effect::None,
        pair: (true, [0.5, 2.0]),
        corners: [[1.0, 2.0], [3.0, 4.0]],
        same: [[5.0, 6.0]; 2],
        narrow: [14, 15],
        long: [Base { x: 7, y: 0 }; 20],
        starters: vec![8, 9],
    };
    assert_eq!(Defaults::default(), expected);

    // A state at its default is sent as nothing but its presence, so the client must have the same default.
    let mut sim = Simulation::<Types>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    let id = sim.server().spawn(&(expected.clone(),)).unwrap();
    for value in [expected.clone(), Defaults { kit: None, starters: Vec::new(), ..expected.clone() }, expected] {
        sim.server().set(id, &value).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).get(id), Some(value));
    }
}

#[test]
fn an_integer_is_rounded_to_its_step_and_keeps_its_ends() {
    let uneven = |uneven| snapped(Numbers { uneven, ..Numbers::default() }).uneven;
    assert_eq!([-7, -6, -3, -2, 0, 2, 3, 10, 11, 12].map(uneven), [-7, -5, -5, 0, 0, 0, 5, 10, 12, 12]);
    let high = |high| snapped(Numbers { high, ..Numbers::default() }).high;
    assert_eq!([1000, 1007, 1008, u32::MAX.into()].map(high), [1000, 1000, 1016, u32::MAX.into()]);

    let error = Numbers { gold: 1001, ..Numbers::default() }.encode().unwrap_err();
    assert_eq!(error.to_string(), "`Numbers.gold`: 1001 is outside its range of 0..=1000");
    let bits = Vec::from_iter(Numbers::DESCRIPTOR.fields().iter().map(|field| (field.name, field.layout.size().bits)));
    assert_eq!(bits, [("gold", 7), ("high", 32), ("lopsided", 16), ("turn", 8), ("uneven", 3)]);
}

#[test]
fn changes_that_are_smaller_than_a_step_add_up() {
    let mut sim = Simulation::<Types>::new(1);
    let server = sim.server();
    let id = server.spawn(&(Numbers::default(), Times::default())).unwrap();
    for _ in 0..30 {
        server.modify(id, |numbers: &mut Numbers| numbers.gold += 1).unwrap();
        server.modify(id, |times: &mut Times| times.frames += Duration::from_millis(5)).unwrap();
        server.modify(id, |times: &mut Times| times.coarse += Duration::from_micros(100)).unwrap();
    }
    let times = server.get::<Times>(id).unwrap();
    assert_eq!(server.get::<Numbers>(id).unwrap().gold, 30);
    assert_eq!((times.frames, times.coarse), (Duration::from_millis(150), Duration::from_millis(3)));
}

#[test]
fn a_duration_is_exact_or_rounded_to_its_step() {
    let odd = Duration::new(86_400 * 365, 123_456_789);
    let times = snapped(Times { exact: odd, coarse: odd, frames: Duration::from_millis(999), ..Times::default() });
    assert_eq!((times.exact, times.coarse.subsec_nanos(), times.frames), (odd, 123_000_000, Duration::from_secs(1)));
    assert_eq!(snapped(Times { frames: Duration::MAX, ..times }).frames, Duration::from_secs(10));
    let cooldown = |millis| snapped(Unit { cooldown: Duration::from_millis(millis), ..Unit::default() }).cooldown;
    assert!((0..=1200).all(|step| cooldown(step * 50 + 24) == Duration::from_millis(step * 50)));

    let error = Unit { cooldown: Duration::from_secs(61), ..Unit::default() }.encode().unwrap_err();
    assert_eq!(error.to_string(), "`Unit.cooldown`: 61.0 s is outside its range of 0.0..=60.0");
    let error = Times { exact: Duration::MAX, ..times }.encode().unwrap_err();
    assert!(matches!(error.kind(), ValueErrorKind::DurationOutOfRange { value: Duration::MAX, .. }));
}

#[test]
fn a_skipped_field_is_not_sent_and_is_kept() {
    let sent = Unit { scratch: 9, x: 4, ..Unit::default() };
    assert_eq!(Unit::decode(&sent.encode().unwrap()), Ok(Unit { scratch: 0, ..sent.clone() }));
    assert_eq!(snapped(sent.clone()), sent);
}

#[test]
fn a_set_sends_only_what_changed() {
    #[derive(Replicated)]
    struct Visited(#[net(max = 2000)] BTreeSet<u32>);
    netschema_runtime::protocol! { Map { states: [Visited] } }

    let mut sim = Simulation::<Map>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    let mut visited = Visited((0..1000).map(|index: u32| index.wrapping_mul(0x9e37_79b9)).collect());
    let id = sim.server().spawn_blank(None, None).unwrap();
    let mut cost = |visited: &Visited| {
        let before = sim.server().stats(client).unwrap().bytes_sent;
        sim.server().set(id, visited).unwrap();
        sim.settle().unwrap();
        assert_eq!(sim.client(client).get::<Visited>(id).unwrap().0, visited.0);
        sim.server().stats(client).unwrap().bytes_sent - before
    };
    assert!(cost(&visited) > 4000);
    visited.0.insert(1 << 31);
    visited.0.pop_first();
    let bytes = cost(&visited);
    assert!(bytes < 200, "{bytes} bytes");
}

#[test]
fn reflection_names_flags_and_prints_as_rust_does() {
    let unit = Unit {
        keys: Keys::UP | Keys::FIRE,
        tags: [7, 3].into(),
        cooldown: Duration::from_millis(1250),
        ..Unit::default()
    };
    assert_eq!(
        Value::of(&unit).unwrap().to_string(),
        "Unit { cooldown: 1.25s, keys: FIRE | UP, pair: (0, false), side: Nobody, sparse: NEXT_UP | TOP, \
         stats: [1, 2, 3], tags: {3, 7}, x: 0, y: 0 }"
    );
}

#[test]
fn a_state_with_ids_takes_serdes_derives() {
    let (target, owner) = (NetId::from_bits(3 << 32 | 5), Some(ClientId::from_bits(2)));
    let saved = Saved { target, owner, since: Tick(9), name: "bow".into(), keys: Keys::FIRE };
    let text = serde_json::to_string(&saved).unwrap();
    assert_eq!(text, r#"{"target":12884901893,"owner":2,"since":9,"name":"bow","keys":4}"#);
    assert_eq!(serde_json::from_str::<Saved>(&text).unwrap(), saved);
}
