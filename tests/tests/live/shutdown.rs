//! The last calls of a connection.

use netschema_runtime::{ClientConfig, DisconnectReason, OnLeave, ServerEvent};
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
