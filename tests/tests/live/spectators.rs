//! Viewing as another player, and being read-only.

use netschema_runtime::interest::{Region, Viewpoint};
use netschema_runtime::sim::Link;
use netschema_runtime::{ServerEvent, WriteRefusal};
use netschema_tests::live::*;

use crate::{on_each_site, seconds};

#[test]
fn a_spectator_on_any_site_sees_what_its_player_sees_and_keeps_that_when_the_player_dies() {
    for (site, players_site) in SITES.into_iter().flat_map(|site| SITES.map(|other| (site, other))) {
        let mut live = Live::new(1, config());
        let [(spectator, me), (player, them)] = [site, players_site].map(|site| live.join(site));
        let (own, hero) = (live.spawn_hero(me, [-900, 0]), live.spawn_hero(them, [100, 0]));
        let (mine, theirs, later) = (live.spawn_door(1, 1), live.spawn_door(2, 2), live.spawn_door(3, 3));
        let [near, far] = [105, 300].map(|x| live.server.spawn(&(Place { at: [x, 0] },)).unwrap());
        let eye = [Viewpoint::following(hero).seeing(Region::sphere(20.0))];
        live.server.set_viewpoints(them, &eye).unwrap();
        live.rooms().set_client(me, &[1]);
        live.rooms().set_client(them, &[2]);
        live.settle();
        let seen = |live: &mut Live| {
            live.settle();
            [own, hero, mine, theirs, later, near, far].map(|id| u8::from(live.players[spectator].client.contains(id)))
        };

        live.server.set_spectating(me, Some(them)).unwrap();
        assert_eq!(seen(&mut live), [1, 1, 0, 1, 0, 1, 0]);
        live.players[player].client.set(hero, &Aim { angle: 30, ..Aim::default() }).unwrap();
        live.server.set(hero, &Place { at: [295, 0] }).unwrap();
        live.rooms().set_client(them, &[3]);
        Reward(1).send(&mut live.server, hero).unwrap();
        assert_eq!(seen(&mut live), [1, 1, 0, 0, 1, 0, 1]);
        let Player { client, calls, .. } = &live.players[spectator];
        assert_eq!((client.get::<Sheet>(hero).unwrap().ammo, client.get::<Aim>(hero).unwrap().angle), (7, 30));
        assert!(calls.is_empty() && !client.can_set::<Aim>(hero));

        live.server.despawn(hero).unwrap();
        live.step();
        live.server.set_viewpoints(them, &eye).unwrap();
        assert_eq!(seen(&mut live), [1, 0, 0, 0, 1, 0, 1]);
        for dropped in [player, spectator] {
            live.cut(dropped, seconds(5), 1);
            live.until("it is back", |live| live.players[dropped].count("Synced") == 2);
            assert_eq!(seen(&mut live), [1, 0, 0, 0, 1, 0, 1]);
        }
        live.server.kick(them, "bye").unwrap();
        assert_eq!(seen(&mut live), [1, 0, 1, 0, 0, 0, 0]);
    }
}

#[test]
fn a_read_only_client_changes_nothing() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        let hero = live.spawn_hero(me, [0, 0]);
        live.settle();
        for is_read_only in [true, false] {
            live.server.set_read_only(me, is_read_only).unwrap();
            Order(1).send(&mut live.players[player].client).unwrap();
            live.players[player].client.set(hero, &Aim { angle: 1, ..Aim::default() }).unwrap();
            for _ in 0..60 {
                live.players[player].client.input(&Pad(1)).unwrap();
                live.step();
            }
            let has_call = live.events.iter().any(|event| matches!(event, ServerEvent::Rpc(_)));
            let has_write = live.server.get::<Aim>(hero).unwrap().angle == 1;
            assert_eq!([has_call, has_write, live.server.input::<Pad>(me).is_some()], [!is_read_only; 3]);
        }
        assert!(
            live.events
                .iter()
                .any(|event| matches!(event, ServerEvent::WriteRefused { reason: WriteRefusal::ReadOnly, .. }))
        );
        assert_eq!(live.players[player].count("CallFailed"), 1);
    });
}

#[test]
fn a_player_keeps_the_rooms_that_it_is_given_as_a_spectator_starts_to_watch() {
    let mut live = Live::new(1, config());
    let [(spectator, me), (player, them)] = [0, 1].map(|site| live.join(site));
    let (old, new) = (live.spawn_door(1, 1), live.spawn_door(2, 2));
    live.rooms().set_client(them, &[1]);
    live.settle();
    live.rooms().set_client(them, &[2]);
    live.server.set_spectating(me, Some(them)).unwrap();
    live.settle();
    let seen = [player, spectator].map(|it| [old, new].map(|id| live.players[it].client.contains(id)));
    assert_eq!(seen, [[false, true]; 2]);
}

#[test]
fn a_spectator_gets_the_rules_of_a_player_whom_its_edge_has_just_lost() {
    let mut live = Live::new(1, config());
    let [(spectator, me), (player, them)] = [1, 1].map(|site| live.join_on(Link::new(), site));
    let (door, secret) = (live.spawn_door(1, 1), live.server.spawn(&(Door(9),)).unwrap());
    live.rooms().set_client(them, &[1]);
    _ = [me, them].map(|client| live.server.set_visible(client, secret, Some(false)).unwrap());
    live.settle();
    live.cut(player, seconds(6), 2);
    live.run(TIMEOUT - seconds(1));
    while live.edges[0].server().clients().any(|client| client == them) {
        live.step_to_receive();
    }
    live.step_to_receive();
    assert!(!live.server.is_away(them));
    live.server.set_spectating(me, Some(them)).unwrap();
    live.until("it is back", |live| live.players[player].count("Synced") == 2);
    live.settle();
    let seen = [player, spectator].map(|it| [door, secret].map(|id| live.players[it].client.contains(id)));
    assert_eq!(seen, [[true, false]; 2]);
}
