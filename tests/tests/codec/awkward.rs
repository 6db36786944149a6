//! Derives where nothing has its usual meaning, and every lint is an error.

use netschema_runtime::{Protocol, Replicated};

/// The game's own path to the runtime.
pub(crate) mod engine {
    pub(crate) use netschema_runtime as net;
}

#[no_implicit_prelude]
#[deny(warnings, missing_docs, unused, unused_qualifications, unused_results, trivial_numeric_casts)]
#[deny(clippy::all, clippy::pedantic, clippy::nursery)]
#[expect(non_camel_case_types, dead_code, reason = "the names are the point")]
mod game {
    use super::engine::net;

    struct Result;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct Default;
    struct Vec;
    struct u16;
    struct f64;
    struct str;
    mod core {}
    mod std {}
    mod netschema_runtime {}

    const MOST: u8 = 9;

    #[derive(net::Replicated)]
    #[net(crate = super::engine::net)]
    pub(super) enum Option {
        Change { draft: u8, tag: u8, field_0: u8 },
        Some(P),
        r#None,
    }

    #[derive(net::Replicated)]
    #[net(crate = net)]
    pub(super) struct P {
        #[net(range = 0..=MOST)]
        pub r#type: u8,
    }

    #[derive(net::Replicated)]
    #[net(crate = net)]
    pub(super) struct State {
        #[net(notify)]
        pub r#match: Option,
        #[net(notify, default = MOST)]
        pub r#gen: u8,
        #[net(notify)]
        pub old: u8,
        pub lanes: u8,
        pub draft: u8,
        #[net(skip)]
        pub value: u8,
    }

    #[derive(net::Object)]
    #[net(crate = net, priority = MOST)]
    pub(super) struct V {
        visitor: State,
        r#async: P,
    }

    #[derive(net::Rpc)]
    #[net(crate = net, to = client, from = any, reliable, out_of_view = deliver, on = V, returns = Option, rate = MOST)]
    pub(super) struct C {
        peer: u8,
        target: u8,
        to: u8,
    }

    #[derive(net::Input)]
    #[net(crate = net)]
    pub(super) struct Input(#[net(pulse)] bool);

    macro_rules! generated {
        ($name:ident, $field:ident: $ty:ty, $range:expr, $default:expr) => {
            #[derive(net::Replicated)]
            #[net(crate = net)]
            pub(super) struct $name {
                #[net(range = $range, default = $default)]
                pub $field: $ty,
            }
        };
    }

    generated!(Kind, draft: i8, -4..=4, -1 - 1);

    net::protocol! {
        #[net(crate = net)]
        pub(super) Protocol { states: [State, P, Option, Kind], objects: [V], rpcs: [C], inputs: [Input], audiences: [r#for] }
    }
}

#[test]
fn it_builds_and_works() {
    let state = crate::round_trip(&game::State {
        r#match: game::Option::Some(game::P { r#type: 3 }),
        ..Replicated::wire_default()
    });
    assert!(matches!(state, game::State { r#match: game::Option::Some(game::P { r#type: 3 }), r#gen: 9, .. }));
    assert_eq!(game::Kind::wire_default().draft, -2);
    let names = game::State::DESCRIPTOR.fields().iter().map(|field| field.name);
    assert_eq!(Vec::from_iter(names), ["draft", "gen", "lanes", "match", "old"]);
    assert_eq!(game::Protocol::TABLES.audiences, ["for"]);
}
