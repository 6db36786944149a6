//! Every shape of type that can be derived.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use netschema_runtime::{ClientId, NetId, Replicated, Tick, Token, protocol};

use crate::{Watched, single};

#[derive(Replicated, Clone, Debug, PartialEq)]
pub(crate) struct Slot {
    #[net(max = 16)]
    pub item: Token,
    #[net(range = 1..=64)]
    pub count: u8,
}

#[derive(Replicated, Clone, Debug, PartialEq)]
pub(crate) enum Effect {
    Burning {
        #[net(range = 1..=50)]
        damage: u8,
    },
    #[net(default)]
    None,
    Marked(NetId, #[net(max = 8, default = "boss")] String),
    Looting(#[net(max = 3)] Vec<Slot>),
}

#[derive(Replicated, Clone, Debug, PartialEq)]
pub(crate) struct Everything {
    pub flag: bool,
    pub wide: i64,
    #[net(step = 0.25)]
    pub far: [f64; 2],
    #[net(quat, bits = 10)]
    pub facing: [f32; 4],
    #[net(unit, bits = 8)]
    pub aim: Option<[f32; 3]>,
    pub effect: Effect,
    pub stats: [u16; 20],
    #[net(max = 4)]
    pub effects: Vec<Option<Effect>>,
    #[net(max = 3, each(max = 3, each(max = 5)))]
    pub pages: Vec<Vec<String>>,
    #[net(max = 8, key(max = 4))]
    pub bags: HashMap<String, Slot>,
    pub who: ClientId,
    pub when: Tick,
}

pub(crate) fn everything() -> Everything {
    let slot = |item: &str, count| Slot { item: item.into(), count };
    Everything {
        flag: true,
        wide: i64::MIN,
        far: [1e15 + 0.25, -0.5],
        facing: [0.0, 1.0, 0.0, 0.0],
        aim: Some([0.0, 0.0, -1.0]),
        effect: Effect::Marked(NetId::from_bits(1 << 32 | 5), "élite".into()),
        stats: std::array::from_fn(|index| index as u16 * 1000),
        effects: vec![None, Some(Effect::Looting(vec![slot("axe", 2)])), Some(Effect::Burning { damage: 50 })],
        pages: vec![vec![], vec!["one".into(), String::new()]],
        bags: [("left".into(), slot("rope", 64)), ("b".into(), slot("axe", 1)), ("a".into(), slot("", 3))].into(),
        who: ClientId::from_bits(9),
        when: Tick(u64::MAX),
    }
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Unit;

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Long(u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u16);

trait Element {
    const STRONGEST: u8;
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Heat(u8);

impl Element for Heat {
    const STRONGEST: u8 = 7;
}

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Buff<T: Element, const N: usize = 2>
where
    T: Clone,
{
    #[net(range = 0..=T::STRONGEST, notify)]
    power: u8,
    #[net(max = N)]
    sources: Vec<T>,
}

#[derive(Replicated, Clone, Debug, PartialEq)]
enum Either<L, R> {
    Left(L),
    Right(R),
}

protocol! {
    pub(crate) Shapes {
        states: [Everything, Effect, Unit, Long, Buff<Heat> as HeatBuff, Buff<Heat, 3> as LongBuff, Either<u8, Slot>],
    }
}

#[test]
fn a_struct_of_every_type_is_exact_from_its_default_and_back() {
    let mut watched = Watched::<Shapes>::new(Everything::wire_default());
    assert_eq!(watched.seen::<Everything>(), Everything::wire_default());
    watched.assert_exact(&everything());
    watched.assert_exact(&Everything { aim: None, effect: Effect::None, ..everything() });
    watched.assert_exact(&Everything::wire_default());
}

#[test]
fn unit_tuple_enum_and_generic_types_are_states() {
    let mut watched = Watched::<Shapes>::new(Unit);
    watched.assert_exact(&Unit);
    watched.assert_exact(&Long(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1000));
    for effect in [everything().effect, Effect::Burning { damage: 1 }, Effect::Looting(vec![]), Effect::None] {
        watched.assert_exact(&effect);
    }
    watched.assert_exact(&Buff::<Heat> { power: 7, sources: vec![Heat(1), Heat(2)] });
    watched.assert_exact(&Buff::<Heat, 3> { power: 0, sources: vec![Heat(3); 3] });
    watched.assert_exact(&Either::<u8, Slot>::Left(4));
    watched.assert_exact(&Either::<u8, Slot>::Right(Slot { item: "key".into(), count: 9 }));
    assert!(Buff::<Heat> { power: 0, sources: vec![Heat(3); 3] }.encode().is_err());
}

#[test]
fn the_wire_default_is_the_nearest_to_zero() {
    let default = Everything::wire_default();
    assert_eq!((default.wide, default.facing, default.aim), (0, [0.0, 0.0, 0.0, 1.0], None));
    assert_eq!((default.effect, default.stats, default.effects.len()), (Effect::None, [0; 20], 0));
    assert_eq!(Slot::wire_default(), Slot { item: Token::default(), count: 1 });
    assert_eq!(Either::<bool, u8>::wire_default(), Either::Left(false));
    single!(Aim: [f32; 3], unit, bits = 9);
    assert_eq!(Aim::wire_default().0, [1.0, 0.0, 0.0]);
    single!(Depth: f32, range = -9.0..=-2.5, bits = 5);
    assert_eq!(Depth::wire_default().0, -2.5);
    single!(Exact: [f32; 4], quat);
    assert_eq!(Exact::wire_default().0, [0.0, 0.0, 0.0, 1.0]);
}

mod tuning {
    pub(super) const REACH: f32 = 2.5;
    pub(super) const NAME: &str = "nobody";
    pub(super) const IS_READY: bool = true;
    pub(super) type Scores = std::collections::BTreeMap<u8, u8>;
}

#[test]
fn attributes_take_constants_and_types_may_be_aliases() {
    const LEVELS: RangeInclusive<i16> = -2..=5;

    #[derive(Replicated, Debug, PartialEq)]
    struct Tuned {
        #[net(range = -tuning::REACH..=tuning::REACH * 2.0, step = 1.0 / 4.0, default = [tuning::REACH, 0.0, -1.0])]
        offset: [f32; 3],
        #[net(range = LEVELS, default = Self::START)]
        level: i16,
        #[net(default = u64::MAX)]
        mask: u64,
        #[net(max = tuning::NAME.len(), default = tuning::NAME)]
        name: String,
        #[net(default = tuning::IS_READY)]
        is_ready: bool,
        #[net(default = Stance::Prone)]
        stance: Stance,
        #[net(default = 3)]
        lives: Option<u8>,
        #[net(max = size_of::<Result<u8, u8>>())]
        scores: tuning::Scores,
    }

    impl Tuned {
        const START: i16 = -1;
    }

    #[derive(Replicated, Debug, PartialEq)]
    enum Stance {
        Standing,
        Prone,
    }

    let expected = Tuned {
        offset: [2.5, 0.0, -1.0],
        level: -1,
        mask: u64::MAX,
        name: "nobody".into(),
        is_ready: true,
        stance: Stance::Prone,
        lives: Some(3),
        scores: BTreeMap::new(),
    };
    assert_eq!(Tuned::wire_default(), expected);
    assert_eq!(Stance::wire_default(), Stance::Standing);
    let bits = Tuned::DESCRIPTOR.fields().iter().map(|field| (field.name, field.layout.size().bits));
    let bits = BTreeMap::from_iter(bits);
    assert_eq!((bits["offset"], bits["level"], bits["name"], bits["scores"]), (15, 3, 3 + 48, 2 + 32));
}
