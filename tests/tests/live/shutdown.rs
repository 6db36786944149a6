//! The last calls of a connection.

use netschema_runtime::sim::Link;
use netschema_runtime::{ClientConfig, DisconnectReason, OnLeave, Relevance, ServerEvent};
use netschema_tests::live::*;

use crate::{on_each_site, seconds};

#[test]
fn a_kick_comes_after_the_reliable_calls_before_it_and_after_no_later_one() {
    for seed in 0..16 {
        let mut live = Live::new(seed, config().on_leave(OnLeave::Despawn));
        let (player, me) = live.join(seed as usize % 2);
        let hero = live.spawn_hero(me, [0, 0]);
        live.server.set_client_audience(me, "party", &[1]).unwrap();
        // In some runs the hero has not been sent yet.
        (0..seed / 2).for_each(|_| live.step());
        Reward(9).send(&mut live.server, hero).unwrap();
        (0..50).for_each(|number| _ = Notice(number).send(&mut live.server, me).unwrap());
        Chat(1).send(&mut live.server, 1).unwrap();
        live.server.kick(me, "bye").unwrap();
        // An ECS exports its components at the end of the tick.
        live.server.set(hero, &Sheet { score: 9, ..Sheet::default() }).unwrap();
        Chat(2).send(&mut live.server, 1).unwrap();
        assert_eq!(live.server.clients().count(), 0);
        live.settle();

        let player = &live.players[player];
        assert_eq!(
            ["Reward", "Notice", "Chat"].map(|rpc| player.numbers(rpc)),
            [vec![9], Vec::from_iter(0..50), vec![1]]
        );
        assert_eq!(player.client.disconnect_reason(), Some(&DisconnectReason::Kicked("bye".into())));
        assert!(!live.events.iter().any(|event| matches!(event, ServerEvent::CallFailed { .. })), "{:?}", live.events);
    }
}

#[test]
fn a_client_that_leaves_delivers_its_calls_first() {
    on_each_site(|mut live, site| {
        let (player, _) = live.join(site);
        live.events.clear();
        (0..500).for_each(|number| _ = Order(number).send(&mut live.players[player].client).unwrap());
        live.players[player].client.disconnect();
        live.settle();
        live.until("it has left", |live| live.server.clients().count() == 0);
        let [calls @ .., ServerEvent::Left { reason: DisconnectReason::Left, .. }] = &live.events[..] else { panic!() };
        assert!(calls.len() == 500 && calls.iter().all(|event| matches!(event, ServerEvent::Rpc(_))));
    });
}

#[test]
fn a_dead_link_holds_neither_end_beyond_its_deadline() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        live.cut(player, seconds(1000), site);
        Order(1).send(&mut live.players[player].client).unwrap();
        Notice(1).send(&mut live.server, me).unwrap();
        live.players[player].client.disconnect();
        live.server.shut_down("patch");
        live.run(seconds(2));
        assert!(!live.server.has_shut_down() && !live.players[player].client.is_settled());
        live.run(seconds(5) + seconds(1) / 10);
        assert!(live.server.has_shut_down() && live.players[player].client.is_settled());
    });
}

#[test]
fn a_shutdown_reaches_every_client_after_its_last_calls() {
    on_each_site(|mut live, site| {
        let (away, _) = live.join(site);
        live.cut(away, seconds(5), site);
        let players = SITES.map(|site| live.join(site));
        live.until("one is away", |live| live.server.clients().any(|client| live.server.is_away(client)));
        for (_, client) in players {
            Notice(1).send(&mut live.server, client).unwrap();
        }
        live.server.shut_down("patch");
        let (start, late) = (live.now, live.connect(site, rough(), ClientConfig::new()));
        live.until("the server has shut down", |live| live.server.has_shut_down());
        assert!(live.now - start < seconds(4));
        assert_eq!(live.events.iter().filter(|event| matches!(event, ServerEvent::Left { .. })).count(), 4);
        let reason = DisconnectReason::ShutDown("patch".into());
        for player in players.map(|(player, _)| &live.players[player]) {
            assert_eq!((player.numbers("Notice"), player.client.disconnect_reason()), (vec![1], Some(&reason)));
        }
        live.run(seconds(10));
        assert_eq!([away, late].map(|player| live.players[player].client.disconnect_reason()), [Some(&reason); 2]);
    });
}

#[test]
fn calls_on_an_own_object_come_before_a_kick() {
    let mut results = Vec::new();
    for (site, is_held) in [(0, false), (1, false), (0, true), (1, true)] {
        let mut live = Live::new(1, config());
        let (player, me) = live.join(site);
        let hero = live.spawn_hero(me, [0, 0]);
        if is_held {
            live.server.set_relevance(hero, Relevance::Always).unwrap();
        }
        live.settle();
        live.server.set_held(me, is_held).unwrap();
        Fanfare(1).send(&mut live.server, hero).unwrap();
        Hint(1).send(&mut live.server, hero, me).unwrap();
        live.settle();
        Fanfare(2).send(&mut live.server, hero).unwrap();
        Hint(2).send(&mut live.server, hero, me).unwrap();
        live.server.kick(me, "bye").unwrap();
        live.settle();
        results.push(live.players[player].calls.clone());
    }
    assert!(results.iter().all(|calls| calls.len() == 4), "{results:?}");
}

#[test]
fn a_spectator_gets_its_calls_before_a_shutdown() {
    let mut results = Vec::new();
    for site in [0, 1] {
        let mut live = Live::new(1, config());
        let [(player, them), (spectator, me)] = [site, site].map(|site| live.join(site));
        let door = live.spawn_door(1, 1);
        live.rooms().set_client(them, &[1]);
        live.server.set_spectating(me, Some(them)).unwrap();
        live.settle();
        Fanfare(1).send(&mut live.server, door).unwrap();
        live.server.shut_down("bye");
        live.settle();
        results.push([player, spectator].map(|it| live.players[it].numbers("Fanfare")));
    }
    assert!(results.iter().flatten().all(|numbers| *numbers == [1]), "{results:?}");
}

#[test]
fn the_last_chat_of_an_edges_client_is_relayed() {
    let mut results = Vec::new();
    for site in [0, 1] {
        let mut live = Live::new(1, config());
        let [(talker, me), (listener, them)] = [site, 0].map(|site| live.join_on(Link::new(), site));
        _ = [me, them].map(|client| live.server.set_client_audience(client, "party", &[1]).unwrap());
        live.settle();
        Chat(1).send(&mut live.players[talker].client, 1).unwrap();
        Order(1).send(&mut live.players[talker].client).unwrap();
        live.players[talker].client.disconnect();
        // The reports are 200 ms late on the bus.
        (0..6).for_each(|_| if site == 0 { live.step() } else { live.step_to_receive() });
        live.run(seconds(1));
        let orders = live.events.iter().filter(|event| matches!(event, ServerEvent::Rpc(_))).count();
        results.push((orders, live.players[listener].numbers("Chat")));
    }
    assert_eq!(results[0], results[1]);
}

#[test]
fn a_kicked_client_is_sent_only_the_targets_of_its_last_calls_and_only_as_of_that_tick() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        let [called, other] = [(); 2].map(|()| live.spawn_hero(me, [0, 0]));
        live.settle();
        Reward(0).send(&mut live.server, called).unwrap();
        live.server.kick(me, "bye").unwrap();
        for ammo in 100..110 {
            [called, other].into_iter().for_each(|id| live.server.modify(id, |it: &mut Sheet| it.ammo = ammo).unwrap());
            live.step();
        }
        live.settle();
        let ammo = |id| live.players[player].client.get::<Sheet>(id).unwrap().ammo;
        assert_eq!((ammo(called), ammo(other)), (100, 7));
    });
}
