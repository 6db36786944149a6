//! Holds, and replacing one world with another.

use netschema_runtime::{ClientConfig, DisconnectReason, NetId, ServerEvent};
use netschema_tests::live::*;

use crate::{on_each_site, seconds};

#[test]
fn a_client_is_told_of_each_hold_and_has_exactly_the_new_map_when_it_is_in_sync() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        live.rooms().set_client(me, &[1]);
        let mut doors: Vec<NetId> = Vec::new();
        for map in 1..=3 {
            live.server.set_held(me, true).unwrap();
            live.until("it knows", |live| live.players[player].client.is_held());
            doors.drain(..).for_each(|door| live.server.despawn(door).unwrap());
            doors.extend((0..1000 + map as u64).map(|key| live.spawn_door(key, 1)));
            doors.sort_unstable();
            live.server.set_bandwidth(me, netschema_runtime::Bandwidth::UpTo(6_000)).unwrap();
            live.run(seconds(1));
            assert_eq!(live.players[player].client.sync_progress(), 0.0);

            live.server.set_held(me, false).unwrap();
            let mut progress = Vec::new();
            live.until("it is in sync", |live| {
                progress.push(live.players[player].client.sync_progress());
                progress.last() == Some(&1.0)
            });
            progress.dedup();
            assert!(progress.is_sorted() && progress.len() > 3, "{progress:?}");
            assert!(live.players[player].objects.keys().eq(&doors));
            assert_eq!(["Held", "Synced"].map(|name| live.players[player].count(name)), [map, map + 1]);
        }
    });
}

#[test]
fn a_hold_blocks_no_global_call_and_no_reply() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        let (hero, other) = (live.spawn_hero(me, [0, 0]), live.server.spawn(&(Door(1),)).unwrap());
        live.settle();
        for target in [hero, other] {
            Inspect(1).send(&mut live.players[player].client, target).unwrap();
        }
        let pick = |event: &_| {
            if let ServerEvent::Rpc(CampServerRpc::Inspect(call)) = event { Some(call.clone()) } else { None }
        };
        let requests = [(); 2].map(|()| live.expect("a request arrives", pick));
        live.server.set(other, &Door(2)).unwrap();
        Fanfare(1).send(&mut live.server, other).unwrap();
        live.cut(player, seconds(1), site);
        live.step();

        live.server.set_held(me, true).unwrap();
        live.server.set(hero, &Sheet { score: 5, ..Sheet::default() }).unwrap();
        Fanfare(2).send(&mut live.server, hero).unwrap();
        Hint(1).send(&mut live.server, other, me).unwrap();
        Notice(3).send(&mut live.server, me).unwrap();
        requests.iter().for_each(|request| request.reply(&mut live.server, &2).unwrap());
        let unseen = live.server.spawn(&(Door(3),)).unwrap();
        live.settle();
        assert_eq!(live.players[player].calls, [("Fanfare", 1), ("Fanfare", 2), ("Notice", 3)]);
        assert!(live.players[player].count("Answered") == 2 && !live.players[player].client.contains(unseen));
    });
}

#[test]
fn a_loading_client_may_be_silent_for_the_load_timeout_and_no_longer() {
    for (site, silence) in [(0, 15), (1, 15), (0, 25), (1, 25)] {
        let mut live = Live::new(1, config().keep_seats(seconds(0)).load_timeout(seconds(20)));
        let (player, me) = live.join(site);
        live.server.set_held(me, true).unwrap();
        live.settle();
        live.players[player].is_running = false;
        live.run(seconds(silence));
        let has_left = live
            .events
            .iter()
            .any(|event| matches!(event, ServerEvent::Left { reason: DisconnectReason::TimedOut, .. }));
        assert_eq!(has_left, silence > 20);
        if !has_left {
            // The next thing that the game does is `send`, with no `receive` before it.
            live.players[player].is_running = true;
            live.server.set_held(me, false).unwrap();
            live.until("it is in sync", |live| live.players[player].count("Synced") == 2);
        }
    }
}

#[test]
fn a_whole_world_is_replaced_in_one_tick_within_the_clients_limits() {
    let limits = [ClientConfig::new().max_objects(200), ClientConfig::new().max_state_bytes(1_400_000)];
    on_each_site(|mut live, site| {
        let players = limits.clone().map(|config| live.connect(site, rough(), config));
        let mut world: Vec<NetId> = Vec::new();
        for round in 0..4 {
            world.drain(..).for_each(|id| live.server.despawn(id).unwrap());
            let chest = |_| live.server.spawn(&(Chest { items: vec![round; 1200], ..Chest::default() },)).unwrap();
            world.extend((0..200).map(chest));
            world.sort_unstable();
            live.until("both have joined", |live| live.server.clients().count() == 2);
            for (client, &id) in Vec::from_iter(live.server.clients())
                .into_iter()
                .flat_map(|client| world.iter().map(move |id| (client, id)))
            {
                live.server.set_in_audience(client, id, "looters", true).unwrap();
            }
            live.settle();
            for player in players.map(|player| &live.players[player]) {
                assert!(player.objects.keys().eq(&world), "{:?}", player.client.disconnect_reason());
            }
        }
    });
}

/// A player checks in each `Spawned` that no other object has the key.
#[test]
fn the_old_object_of_a_key_ends_before_the_new_one_arrives() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        live.rooms().set_client(me, &[1]);
        let mut door = live.spawn_door(7, 1);
        for round in 0..60 {
            (0..round % 9).for_each(|_| live.step());
            Fanfare(round).send(&mut live.server, door).unwrap();
            live.server.despawn(door).unwrap();
            door = live.spawn_door(7, 1);
        }
        live.settle();
        assert_eq!(Vec::from_iter(&live.players[player].objects), [(&door, &Some(7))]);
    });
}
