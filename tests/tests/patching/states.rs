//! What a client reads of another build's world.

use netschema_runtime::ClientEvent;

use crate::rig::both_routes;
use crate::{new, old};

#[test]
fn an_old_client_reads_what_it_knows_and_ignores_the_rest() {
    both_routes::<new::Game, old::Game>(|game, _| {
        let bag = vec![new::Slot { item: 3, count: 4, wear: 5 }];
        let (class, perks) = (new::Class::Wizard, new::Perks::QUIET | new::Perks::STRONG);
        let vitals = new::Vitals { life: 80, shield: 1, class, perks, name: "Ann".into(), bag, ..Default::default() };
        let transform = new::Transform { at: [1.375, -7.0] };
        let id = game.server.spawn(&new::Hero { vitals, transform, ..Default::default() }).unwrap();
        game.server.set_singleton(&new::Clock { seconds: 90, day: 4 }).unwrap();
        game.settle();

        let (class, perks, bag) = (old::Class::Mage, old::Perks::STRONG, vec![old::Slot { item: 3, count: 4 }]);
        let expected = old::Vitals { health: 80, class, perks, name: "Ann".into(), bag, ..Default::default() };
        assert_eq!((game.client.get(id), game.client.get(id)), (Some(expected), Some(old::Place { at: [1.5, -7.0] })));
        assert_eq!(game.client.kind(id), Some(old::GameKind::Hero));
        assert_eq!((game.client.singleton(), game.clamped()), (Some(old::Clock { seconds: 90 }), vec![]));
    });
}

#[test]
fn a_new_client_has_its_defaults_for_what_the_server_lacks() {
    both_routes::<old::Game, new::Game>(|game, _| {
        let bag = vec![old::Slot { item: 3, count: 4 }];
        let vitals = old::Vitals { health: 80, mana: 9, class: old::Class::Mage, bag, ..Default::default() };
        let id = game.server.spawn(&(vitals, old::Legacy { value: 1 })).unwrap();
        let chest = game.server.spawn(&old::Crate::default()).unwrap();
        game.settle();

        let (class, bag) = (new::Class::Wizard, vec![new::Slot { item: 3, count: 4, wear: 9 }]);
        assert_eq!(game.client.get(id), Some(new::Vitals { life: 80, shield: 7, class, bag, ..Default::default() }));
        assert_eq!((game.client.get::<new::Tame>(id), game.client.kind(chest)), (None, Some(new::GameKind::Chest)));
    });
}

#[test]
fn what_does_not_fit_is_clamped_or_cut_and_named_once() {
    both_routes::<new::Game, old::Game>(|game, _| {
        let bag = Vec::from_iter((1..=3).map(|item| new::Slot { item, ..Default::default() }));
        let vitals = new::Vitals { class: new::Class::Rogue, name: "Bjoørn".into(), bag, ..Default::default() };
        let id = game.server.spawn(&new::Hero { vitals, ..Default::default() }).unwrap();
        for life in 500..520 {
            game.server.modify(id, |vitals: &mut new::Vitals| vitals.life = life).unwrap();
            game.server.set(id, &new::Transform { at: [life.into(), -900.0] }).unwrap();
            game.step();
        }
        game.settle();

        let vitals = game.client.get::<old::Vitals>(id).unwrap();
        assert_eq!((vitals.health, vitals.class, vitals.name.as_str()), (100, old::Class::Other, "Bjo"));
        assert_eq!(Vec::from_iter(vitals.bag.iter().map(|slot| slot.item)), [1, 2]);
        assert_eq!(game.client.get(id), Some(old::Place { at: [100.0, -100.0] }));
        assert_eq!(game.clamped(), ["Place.at", "Vitals.bag", "Vitals.health", "Vitals.name"]);
    });
}

#[test]
fn an_object_of_an_unknown_kind_has_the_states_that_are_known() {
    both_routes::<new::Game, old::Game>(|game, _| {
        let id = game.server.spawn(&new::Pet { transform: new::Transform { at: [2.0, 3.0] }, ..Default::default() });
        let id = id.unwrap();
        game.settle();
        assert!(game.on_client.iter().any(|event| matches!(event, ClientEvent::Spawned { kind: None, .. })));
        assert_eq!(Vec::from_iter(game.client.iter()), [(id, old::Place { at: [2.0, 3.0] })]);
    });
}

#[test]
fn the_servers_audience_holds() {
    both_routes::<new::Game, old::Game>(|game, client| {
        let id = game.server.spawn(&(new::Vitals { plan: 5, ..Default::default() },)).unwrap();
        for (owner, plan) in [(None, 0), (Some(client), 5)] {
            game.server.set_owner(id, owner).unwrap();
            game.settle();
            assert_eq!(game.client.get::<old::Vitals>(id).unwrap().plan, plan);
            assert_eq!(game.client.sees::<old::Vitals>(id, "plan"), owner.is_some());
        }
    });
}

#[test]
fn the_clients_own_notify_and_interpolation_work() {
    both_routes::<new::Game, old::Game>(|game, _| {
        let id = game.server.spawn(&new::Hero::default()).unwrap();
        game.settle();
        game.server.modify(id, |vitals: &mut new::Vitals| (vitals.life, vitals.shield) = (60, 0)).unwrap();
        let mut drawn = Vec::new();
        for tick in 0..90u8 {
            game.server.set(id, &new::Transform { at: [tick.into(), 0.0] }).unwrap();
            game.step();
            drawn.push(game.client.sample::<old::Place>(id).unwrap().at[0]);
        }
        assert!(drawn.is_sorted() && drawn[89] > 70.0 && drawn.iter().any(|x| x % 0.5 != 0.0), "{drawn:?}");
        let changes = game.on_client.iter().filter_map(|event| match event {
            ClientEvent::Notify { change, .. } => Some(format!("{change:?}")),
            _ => None,
        });
        assert_eq!(Vec::from_iter(changes), ["Vitals(Health { old: 100, new: 60 })"]);
    });
}
