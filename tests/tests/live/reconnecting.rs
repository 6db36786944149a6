//! Seats and their tokens.

use netschema_runtime::interest::{Region, Viewpoint};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{ClientConfig, ClientEvent, DisconnectReason, Relevance, SeatToken, Server, ServerEvent};
use netschema_tests::live::*;

use crate::{on_each_site, seconds};

fn story(live: &Live) -> Vec<&'static str> {
    let name = |event: &_| match event {
        ServerEvent::Joined { .. } => Some("Joined"),
        ServerEvent::Dropped { .. } => Some("Dropped"),
        ServerEvent::Reconnected { .. } => Some("Reconnected"),
        ServerEvent::Left { .. } => Some("Left"),
        _ => None,
    };
    live.events.iter().filter_map(name).collect()
}

#[test]
fn a_client_returns_through_any_site_with_all_that_it_had() {
    for (from, to) in SITES.into_iter().flat_map(|from| SITES.map(|to| (from, to))) {
        let mut live = Live::new((3 * from + to) as u64, config().client_cache(4));
        let (player, me) = live.join(from);
        let (hero, door, doomed, hidden) =
            (live.spawn_hero(me, [0, 0]), live.spawn_door(1, 1), live.spawn_door(2, 1), live.spawn_door(3, 1));
        let friend = live.server.spawn(&(Place { at: [5, 5] }, Sheet { plan: 4, ..Sheet::default() })).unwrap();
        let chest = live.server.spawn(&(Chest { items: vec![1], ..Chest::default() },)).unwrap();
        live.server.set_audience(friend, "party", Some(3)).unwrap();
        live.server.set_audience(hero, "party", Some(3)).unwrap();
        live.server.set_client_audience(me, "party", &[3]).unwrap();
        live.server.set_in_audience(me, chest, "looters", true).unwrap();
        live.server.set_viewpoints(me, &[Viewpoint::following(hero).seeing(Region::sphere(20.0))]).unwrap();
        live.server.set_visible(me, hidden, Some(false)).unwrap();
        live.rooms().set_client(me, &[1]);
        live.settle();
        live.players[player].client.set(hero, &Aim { angle: 5, ..Aim::default() }).unwrap();
        live.settle();
        live.players[player].events.clear();

        live.cut(player, seconds(8), to);
        live.players[player].client.set(hero, &Aim { angle: 6, ..Aim::default() }).unwrap();
        live.run(seconds(5));
        assert!(live.server.is_away(me) && live.server.owner(hero) == Some(me));
        assert!(live.players[player].client.is_reconnecting() && live.players[player].client.id() == Some(me));
        live.server.set(hero, &Sheet { score: 2, ammo: 8, plan: 9 }).unwrap();
        live.server.despawn(doomed).unwrap();
        let (new_door, far_door) = (live.spawn_door(2, 1), live.spawn_door(4, 2));
        live.rooms().set_client(me, &[1, 2]);
        live.until("the player is in sync", |live| live.players[player].count("Synced") == 1);

        let Player { client, objects, .. } = &live.players[player];
        let mut expected = [hero, door, friend, chest, new_door, far_door];
        expected.sort_unstable();
        assert!(objects.keys().eq(&expected), "from {from} to {to}: {objects:?}");
        assert_eq!((client.get(hero), client.get::<Aim>(hero).unwrap().angle), (live.server.get::<Sheet>(hero), 5));
        assert_eq!(
            (client.get::<Sheet>(friend).unwrap().plan, client.get::<Chest>(chest).unwrap().items),
            (4, vec![1])
        );
        let counts = ["Reconnecting", "Reconnected", "Spawned", "Despawned", "Notify"]
            .map(|name| live.players[player].count(name));
        assert_eq!(counts, [1, 1, 2, 1, 1]);
        assert_eq!(story(&live), ["Joined", "Dropped", "Reconnected"]);

        live.players[player].client.set(hero, &Aim { angle: 7, ..Aim::default() }).unwrap();
        live.settle();
        assert_eq!(live.server.get::<Aim>(hero).unwrap().angle, 7);
    }
}

#[test]
fn a_restarted_game_takes_over_from_its_dead_connection_and_the_token_is_then_spent() {
    on_each_site(|mut live, site| {
        let (old, me) = live.join(site);
        let hero = live.spawn_hero(me, [0, 0]);
        let token = SeatToken::from_bytes(live.players[old].client.seat_token().unwrap().to_bytes());
        let new = live.connect(2, rough(), ClientConfig::new().seat_token(token));
        live.until("the new client is in sync", |live| live.players[new].count("Synced") == 1);
        assert_eq!(live.players[new].client.owner(hero), Some(me));
        assert_ne!(live.players[new].client.seat_token(), Some(token));

        let late = [token, SeatToken::from_bytes([0; 16])]
            .map(|token| live.connect(site, rough(), ClientConfig::new().seat_token(token)));
        live.run(seconds(3));
        let reasons =
            [old, late[0], late[1], new].map(|player| live.players[player].client.disconnect_reason().cloned());
        assert_eq!(
            reasons,
            [Some(DisconnectReason::Replaced), Some(DisconnectReason::NoSeat), Some(DisconnectReason::NoSeat), None]
        );
        assert_eq!(story(&live), ["Joined", "Dropped", "Reconnected"]);
    });
}

#[test]
fn of_two_clients_that_race_with_one_token_only_one_is_seated() {
    on_each_site(|mut live, site| {
        let (old, _) = live.join(site);
        let config = ClientConfig::new().seat_token(live.players[old].client.seat_token().unwrap());
        let racers = [site, 2].map(|site| live.connect(site, rough(), config.clone()));
        live.run(seconds(5));
        assert_eq!(racers.iter().filter(|&&racer| !live.players[racer].client.has_ended()).count(), 1);
        assert_eq!(story(&live), ["Joined", "Dropped", "Reconnected"]);
    });
}

#[test]
fn a_seat_is_given_up_when_its_time_is_over_and_the_client_backs_off() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        let hero = live.spawn_hero(me, [0, 0]);
        live.cut(player, seconds(1000), site);
        live.run(SEAT_TIME);
        assert_eq!(story(&live), ["Joined", "Dropped"]);
        live.run(seconds(12));
        let left = |event: &_| match event {
            ServerEvent::Left { reason, objects, .. } => Some((reason.clone(), objects.clone())),
            _ => None,
        };
        assert_eq!(live.events.iter().find_map(left), Some((DisconnectReason::TimedOut, vec![hero])));
        assert_eq!(live.players[player].client.disconnect_reason(), Some(&DisconnectReason::TimedOut));
        assert!((6..=10).contains(&live.players[player].attempts()), "{}", live.players[player].attempts());
    });
}

#[test]
fn a_kept_seat_has_its_place_until_the_game_gives_it_up() {
    for site in SITES {
        let mut live = Live::new(1, config().max_clients(1));
        let (player, me) = live.join(site);
        live.cut(player, seconds(8), site);
        live.run(seconds(4));
        let other = live.connect(site, rough(), ClientConfig::new());
        live.run(seconds(2));
        assert_eq!(live.players[other].client.disconnect_reason(), Some(&DisconnectReason::Full));
        live.server.kick(me, "too slow").unwrap();
        live.join(site);
        live.until("the player hears", |live| live.players[player].client.has_ended());
        assert_eq!(live.players[player].client.disconnect_reason(), Some(&DisconnectReason::NoSeat));
    }
}

#[test]
fn calls_in_flight_end_with_their_connection_and_a_late_reply_answers_no_new_request() {
    on_each_site(|mut live, site| {
        let (old, me) = live.join(site);
        let hero = live.spawn_hero(me, [0, 0]);
        live.settle();
        let request = |event: &_| {
            if let ServerEvent::Rpc(CampServerRpc::Inspect(call)) = event { Some(call.clone()) } else { None }
        };
        Inspect(1).send(&mut live.players[old].client, hero).unwrap();
        let early = live.expect("the request arrives", request);
        live.cut(old, seconds(1000), site);
        Notice(1).send(&mut live.server, me).unwrap();
        live.run(seconds(4));
        assert!(
            live.players[old].events.iter().any(
                |event| matches!(event, ClientEvent::Answered(answer) if answer.get::<Inspect>().unwrap().is_err())
            )
        );
        Notice(2).send(&mut live.server, me).unwrap();
        live.expect("the call fails", |event| {
            matches!(event, ServerEvent::CallFailed { client, .. } if *client == me).then_some(())
        });

        let token = live.players[old].client.seat_token().unwrap();
        let new = live.connect(site, rough(), ClientConfig::new().seat_token(token));
        live.until("it is in sync", |live| live.players[new].count("Synced") == 1);
        Inspect(2).send(&mut live.players[new].client, hero).unwrap();
        let late = live.expect("the request arrives", request);
        early.reply(&mut live.server, &10).unwrap();
        late.reply(&mut live.server, &20).unwrap();
        Notice(3).send(&mut live.server, me).unwrap();
        live.run(seconds(3));
        let answers = live.players[new]
            .events
            .iter()
            .filter_map(|event| if let ClientEvent::Answered(answer) = event { answer.get::<Inspect>() } else { None });
        assert_eq!((Vec::from_iter(answers), live.players[new].numbers("Notice")), (vec![Ok(20)], vec![3]));
    });
}

#[test]
fn the_players_of_an_edge_that_stops_return_through_another() {
    let mut live = Live::new(1, config());
    let (player, me) = live.join(2);
    let hero = live.spawn_hero(me, [0, 0]);
    live.settle();
    live.cut(player, seconds(0), 1);
    live.edges.pop();
    live.until("the player is back", |live| live.players[player].count("Synced") == 2);
    assert!(live.players[player].client.contains(hero) && live.players[player].count("Spawned") == 1);
}

#[test]
fn a_simulated_client_returns_on_its_own_link() {
    let mut sim = Simulation::with_server(1, Server::<Camp>::new(config()));
    let me = sim.connect(Link::new()).unwrap();
    sim.outage(me, seconds(20));
    (0..15 * 30).for_each(|_| sim.step());
    assert!(sim.client(me).is_reconnecting() && sim.server().is_away(me));
    sim.settle().unwrap();
    assert!(!sim.client(me).has_ended() && !sim.server().is_away(me) && sim.elapsed() > seconds(20));
}

#[test]
fn prediction_and_interpolation_go_on_after_a_reconnect() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        let (hero, mut predicted) = (live.spawn_hero(me, [0, 0]), None);
        let walk = |place: &mut Place, pad: &Pad| place.at[0] += i16::from(pad.0);
        for tick in 0..600 {
            if tick == 100 {
                live.cut(player, seconds(6), site);
            }
            if let Some(pad) = live.server.input::<Pad>(me) {
                live.server.modify(hero, |place| walk(place, &pad.value)).unwrap();
            }
            let client = &mut live.players[player].client;
            _ = client.input(&Pad(u8::from(tick < 500)));
            predicted
                .get_or_insert_with(|| netschema_runtime::Predicted::<Place>::new(hero))
                .update(client, |place, pad, _| walk(place, pad));
            assert!(tick < 50 || client.sample::<Place>(hero).is_some());
            live.step();
        }
        let (client, place) = (&live.players[player].client, live.server.get::<Place>(hero));
        assert_eq!([predicted.unwrap().sample(client), client.sample(hero)], [place.clone(), place.clone()]);
        assert!(place.unwrap().at[0] > 250 && live.players[player].count("Reconnected") == 1);
    });
}

#[test]
fn rooms_set_between_send_and_receive_survive_a_return_to_the_origin() {
    let mut live = Live::new(1, config());
    let (player, me) = live.join(1);
    let doors = Vec::from_iter((0..400).map(|room| live.spawn_door(room, room)));
    live.cut(player, seconds(4), 0);
    let mut room = 0;
    while !live.events.iter().any(|event| matches!(event, ServerEvent::Reconnected { .. })) {
        live.step_to_receive();
        room += 1;
        live.rooms().set_client(me, &[room]);
        live.receive();
    }
    live.settle();
    assert_eq!(Vec::from_iter(live.players[player].objects.keys().copied()), [doors[room as usize]]);
}

#[test]
fn a_client_that_leaves_while_it_reconnects_has_no_seat_kept() {
    let mut live = Live::new(1, config());
    let (player, me) = live.join_on(Link::new(), 0);
    live.cut(player, seconds(4), 0);
    live.until("it is back", |live| live.players[player].count("Reconnected") == 1);
    live.players[player].client.disconnect();
    live.run(seconds(5));
    assert!(!live.server.is_away(me), "{:?}", live.events);
}

#[test]
fn a_reconnect_at_the_object_limit_keeps_the_objects_in_view() {
    let mut live = Live::new(1, config());
    let player = live.connect(0, Link::new(), ClientConfig::new().max_objects(10));
    let gap = live.server.spawn(&(Door(0),)).unwrap();
    live.server.despawn(gap).unwrap();
    let hidden = live.server.spawn(&(Door(0),)).unwrap();
    live.server.set_relevance(hidden, Relevance::Owner).unwrap();
    let doors = Vec::from_iter((0..10).map(|it| live.server.spawn(&(Door(it),)).unwrap()));
    live.until("it is in sync", |live| live.players[player].count("Synced") == 1);
    live.cut(player, seconds(6), 0);
    live.run(seconds(4));
    live.server.despawn(doors[0]).unwrap();
    live.server.set_relevance(hidden, Relevance::Always).unwrap();
    live.until("it is back", |live| live.players[player].count("Synced") == 2);
    assert_eq!(live.players[player].count("Despawned"), 1);
}

#[test]
fn a_hidden_member_of_a_batch_stays_hidden_after_a_reconnect() {
    let mut leaks = Vec::new();
    for (from, to) in [(0, 0), (1, 1), (1, 2), (0, 1), (1, 0)] {
        for despawns in [true, false] {
            let mut live = Live::new(1, config());
            let (player, me) = live.join(from);
            let [leader, member] = [1, 2].map(|it| live.server.spawn(&(Door(it),)).unwrap());
            live.server.set_batch(member, Some(leader)).unwrap();
            live.server.set_visible(me, leader, Some(false)).unwrap();
            live.settle();
            if despawns { live.server.despawn(leader) } else { live.server.set_batch(member, None) }.unwrap();
            live.settle();
            let before = live.players[player].client.contains(member);
            live.cut(player, seconds(5), to);
            live.until("it is back", |live| live.players[player].count("Synced") == 2);
            live.settle();
            if before != live.players[player].client.contains(member) {
                leaks.push((from, to, despawns, before));
            }
        }
    }
    assert_eq!(leaks, []);
}
