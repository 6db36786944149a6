//! An expression means the same in a derive as in a schema, and so does a default variant.

use netschema_runtime::__private::Rpc as _;
use netschema_runtime::{Replicated, Rpc};

use self::schema::{FIVE, LOWEST, TENTH, TOP};

mod schema {
    netschema_runtime::include_schema!("arithmetic");
}

#[derive(Replicated)]
struct Literals {
    #[net(range = -5 / 2..=5 / 2, step = 1 / 64, default = 1 / 2)]
    half: f32,
    #[net(range = -7 % 4..=5 / 2 * 2)]
    twice: i32,
    #[net(default = 7.5 % 2)]
    rest: f64,
    #[net(range = -1 << 40..=1 << 2 + 3)]
    shifted: i64,
    #[net(bits = 4.0)]
    whole: u8,
}

#[derive(Replicated)]
struct Constants {
    #[net(range = -FIVE / 2..=FIVE / 2, step = 1 / FIVE, default = 6 / FIVE)]
    half: f32,
    #[net(range = 0..=FIVE / 2 * 2)]
    twice: i32,
    #[net(range = -LOWEST..=TOP << 20, default = TOP + 1)]
    beyond: i64,
    #[net(default = TENTH * 3)]
    wide: f64,
    #[net(default = [FIVE / 2, -(TENTH + 1)])]
    point: [f32; 2],
    #[net(max = TOP * 2)]
    text: String,
}

#[derive(Rpc)]
#[net(to = server, global, reliable, rate = FIVE / 2)]
struct Call;

#[test]
fn literals_and_constants_give_the_same_descriptors() {
    assert_eq!(Literals::DESCRIPTOR, schema::Literals::DESCRIPTOR);
    assert_eq!(Constants::DESCRIPTOR, schema::Constants::DESCRIPTOR);
    assert_eq!((Call::ROUTING, Call::ROUTING.rate), (schema::Call::ROUTING, Some(2.5)));
    let mut value = Literals { half: 2.5, twice: 5, ..Literals::wire_default() };
    value.snap().unwrap();
    assert_eq!((value.half, value.twice, value.rest), (2.5, 5, 1.5));
}

#[test]
fn what_only_rust_can_spell_has_rusts_meaning() {
    #[derive(Replicated, Debug, PartialEq)]
    struct Native(
        #[net(default = { FIVE / 2 })] u8,
        #[net(default = (FIVE / 2) as f32)] f32,
        #[net(default = (TOP >> 4 | 16) + 1)] u8,
        #[net(default = -f32::INFINITY)] f32,
    );
    assert_eq!(Native::wire_default(), Native(2, 2.0, 32, f32::NEG_INFINITY));
}

#[test]
fn rusts_default_variant_is_the_wire_default_unless_another_is_marked() {
    #[derive(Replicated, Default)]
    enum Mood {
        Angry,
        #[default]
        Calm,
    }
    #[derive(Replicated, Default)]
    enum Both {
        #[default]
        Local,
        #[net(default)]
        Remote,
    }
    assert_eq!(Mood::DESCRIPTOR, schema::Mood::DESCRIPTOR);
    assert!(matches!((Both::default(), Both::wire_default()), (Both::Local, Both::Remote)));
}
