//! What an old client does with collections and `serde` fields of which it understands only a part.

use netschema_layout::compat::{Effect, Translation};
use netschema_runtime::Protocol;

use crate::rig::both_routes;

/// Declares one build of the game. Each argument is what only the new build has.
macro_rules! build {
    ($name:ident, [$($skin:ident)?], [$($perk:ident),*], [$($wear:ident)?], $max:literal) => {
        mod $name {
            use std::collections::{BTreeMap, BTreeSet};

            use netschema_runtime::{Replicated, Rpc, protocol};

            #[derive(serde::Serialize, serde::Deserialize, Clone, Debug, Default, PartialEq)]
            pub enum Skin {
                #[default]
                Plain,
                $($skin,)?
            }

            #[derive(Replicated, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
            pub enum Perk {
                Fast,
                $($perk,)*
                #[net(unknown)]
                Other,
            }

            #[derive(Replicated, Clone, Debug, PartialEq)]
            pub struct Slot {
                pub count: u8,
                $(pub $wear: u8,)?
            }

            #[derive(Replicated, Clone, Debug, PartialEq)]
            #[net(authority = owner)]
            pub struct Kit {
                #[net(serde, max = 40)]
                pub skin: Skin,
                #[net(max = 8)]
                pub perks: BTreeSet<Perk>,
                #[net(max = $max)]
                pub ammo: BTreeMap<u8, u8>,
                #[net(max = $max)]
                pub bag: Vec<Slot>,
            }

            #[derive(Rpc, Debug)]
            #[net(to = all, global, reliable)]
            pub struct Show(#[net(serde, max = 40)] pub Skin);

            protocol! { pub Game { states: [Kit] } }
            protocol! { pub Shows { rpcs: [Show] } }
        }
    };
}

build!(old, [], [], [], 2);
build!(new, [Gold], [Quiet, Strong], [wear], 8);

#[test]
fn an_owners_edit_leaves_the_elements_and_the_serde_values_that_it_does_not_understand() {
    both_routes::<new::Game, old::Game>(|game, client| {
        let slots = |slots: &[(u8, u8)]| Vec::from_iter(slots.iter().map(|&(count, wear)| new::Slot { count, wear }));
        let (perks, ammo) = ([new::Perk::Quiet, new::Perk::Strong].into(), [(1, 1), (2, 2), (3, 3)].into());
        let mut kit = new::Kit { skin: new::Skin::Gold, perks, ammo, bag: slots(&[(1, 11), (2, 22), (3, 33)]) };
        let id = game.server.spawn(&(kit.clone(),)).unwrap();
        game.server.set_owner(id, Some(client)).unwrap();
        let mut edit = |edit: fn(&mut old::Kit)| {
            game.settle();
            let mut kit = game.client.get(id).unwrap();
            edit(&mut kit);
            game.client.set(id, &kit).unwrap();
            game.settle();
            game.server.get::<new::Kit>(id).unwrap()
        };

        let edited = edit(|kit| {
            _ = (kit.perks.insert(old::Perk::Fast), kit.ammo.insert(1, 0), kit.bag.get_mut(1).map(|it| it.count = 9))
        });
        _ = (kit.perks.insert(new::Perk::Fast), kit.ammo.insert(1, 0));
        kit.bag[1].count = 9;
        assert_eq!(edited, kit);

        let edited = edit(|kit| {
            _ = (kit.perks.remove(&old::Perk::Other), kit.ammo.remove(&2), kit.bag.remove(0));
            kit.bag[0].count = 8;
        });
        let (perks, ammo) = ([new::Perk::Fast].into(), [(1, 0), (3, 3)].into());
        assert_eq!(edited, new::Kit { skin: new::Skin::Gold, perks, ammo, bag: slots(&[(8, 0), (3, 33)]) });
    });
}

#[test]
fn a_call_with_a_new_serde_variant_is_skipped_although_the_fingerprints_are_equal() {
    assert_eq!(old::Shows::fingerprint(), new::Shows::fingerprint());
    both_routes::<new::Shows, old::Shows>(|game, _| {
        new::Show(new::Skin::Gold).send(&mut game.server).unwrap();
        game.until(|game| game.client.skipped_calls() == 1);
    });
}

#[test]
fn a_rule_that_the_server_has_gained_is_noted() {
    macro_rules! rules {
        ($name:ident, $from:ident, $kind:ident, $($once:ident)?) => {
            mod $name {
                use netschema_runtime::{NetId, Object, Replicated, Rpc, protocol};

                #[derive(Replicated)]
                #[net(authority = owner)]
                pub struct Pet {
                    #[net(notify, $($once)?)]
                    name: u8,
                    #[net(kind = $kind)]
                    friend: NetId,
                }

                #[derive(Object)]
                pub struct $kind {
                    pet: Pet,
                }

                #[derive(Rpc)]
                #[net(to = server, from = $from, reliable)]
                pub struct Feed;

                protocol! { pub Game { states: [Pet], objects: [$kind], rpcs: [Feed] } }
            }
        };
    }
    rules!(before, any, Cat,);
    rules!(after, owner, Dog, once);

    let notes = Translation::new(before::Game::TABLES, after::Game::TABLES).on_server.notes;
    let refusable = notes.iter().filter(|note| matches!(note.effect, Effect::Refusable(_))).map(|note| &*note.path);
    assert_eq!(Vec::from_iter(refusable), ["Pet.friend", "Pet.name", "Feed"]);
}
