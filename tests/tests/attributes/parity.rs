//! A schema and the derives give the same tables and bytes, and the attributes that matter are in the fingerprint.

use netschema_runtime::{NetId, Protocol, Replicated, Rpc};

use crate::game;

mod schema {
    netschema_runtime::include_schema!("attributes");
}

#[test]
fn tables_and_fingerprints_are_equal() {
    assert_eq!(schema::Game::TABLES.manifest().first_difference(&game::Game::TABLES.manifest()), None);
    assert_eq!(schema::Game::TABLES, game::Game::TABLES);
    assert_eq!(schema::Game::fingerprint(), game::Game::fingerprint());
}

#[test]
fn bytes_are_equal() {
    fn same<S: Replicated + std::fmt::Debug, D: Replicated + std::fmt::Debug>(derived: D) {
        let bytes = derived.encode().unwrap();
        let ours = S::decode(&bytes).unwrap();
        assert_eq!((format!("{ours:?}"), ours.encode().unwrap()), (format!("{derived:?}"), bytes));
    }
    let [a, b] = [1 << 32 | 5, 3 << 32 | 900].map(NetId::from_bits);
    same::<schema::Score, _>(game::Score { kills: 1, ping: 2, loss: 3, log: vec![4, 5], hand: 6, aura: 7 });
    same::<schema::Clock, _>(game::Clock { seconds: 9, sun: 2.5 });
    same::<schema::Shout, _>(game::Shout { a_text: "hi".into(), x: -3, y: 4 });
    same::<schema::Character, _>(game::Character { armor: 1, core: game::Core { velocity_z: 2, x: 3, y: 4 } });
    let (members, loot, order) = (vec![a, b], [(a, b)].into(), game::Order::Escort { leader: b });
    same::<schema::Squad, _>(game::Squad { leader: a, cargo: Some(b), members, loot, order, anything: a });
}

#[test]
fn a_mismatch_in_each_attribute_is_named() {
    macro_rules! manifest {
        ([$($state:tt)*] [$($field:tt)*] [$($target:tt)*] [$($at:tt)*]) => {{
            #[derive(Replicated)]
            #[net($($state)*)]
            struct Stats {
                #[net($($field)*)]
                ping: u8,
                #[net($($target)*)]
                target: NetId,
            }
            #[derive(Rpc)]
            #[net(to = all, unreliable, global)]
            struct Blast {
                #[net($($at)*)]
                at: [f32; 2],
            }
            netschema_runtime::protocol!(Small { objects: [game::Chest], states: [Stats], rpcs: [Blast] });
            Small::TABLES.manifest()
        }};
    }
    let plain = manifest!([] [] [] []);
    let changed = [
        manifest!([singleton] [] [] []),
        manifest!([rate = 2] [] [] []),
        manifest!([] [rate = 2] [] []),
        manifest!([] [] [kind = Chest] []),
        manifest!([] [] [] [position]),
    ];
    let named = changed.map(|changed| plain.first_difference(&changed).unwrap().to_string());
    assert_eq!(named, ["Stats", "Stats", "Stats.ping", "Stats.target", "Blast.at"]);
}
