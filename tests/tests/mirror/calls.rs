use std::collections::BTreeSet;

use netschema_runtime::transport::memory;
use netschema_runtime::{
    CallErrorKind, ClientEvent, Correction, EndReason, Level, Levels, ServerEvent, Tick, WriteVerdict,
};
use netschema_tests::cluster::*;

#[test]
fn state_comes_before_calls_and_calls_before_ends_across_gaps() {
    let broker = Broker::new(2);
    let mut cluster = broker.pair();
    broker.wires().faults = 0.25;
    for score in 0..100 {
        let id = cluster.origin.spawn(&(Sheet { score, ..Sheet::default() },)).unwrap();
        Cheer { score }.send(&mut cluster.origin, id).unwrap();
        cluster.origin.despawn(id).unwrap();
        cluster.step();
    }
    cluster.until("all is settled", |cluster| cluster.origin.is_settled());
    for player in &mut cluster.players {
        player.cheers.sort_unstable();
        assert_eq!(player.cheers, Vec::from_iter(0..100));
        let is_end = |event: &&_| matches!(event, ClientEvent::Despawned { reason: EndReason::Destroyed, .. });
        assert_eq!(player.events.iter().filter(is_end).count(), 100);
    }
    assert!(cluster.sites.iter().all(|site| site.edge.stats().gaps > 0));
    let reused = cluster.origin.spawn(&Hero::default()).unwrap();
    assert_eq!(reused.to_bits() as u32, 2, "the first free slot is used again");
}

#[test]
fn an_owners_writes_come_before_its_calls_and_reach_other_edges() {
    let broker = Broker::new(3);
    let mut cluster = broker.pair();
    broker.wires().faults = 0.2;
    let hero = cluster.hero(0);
    for angle in 1..=40 {
        let client = &mut cluster.players[0].client;
        client.set(hero, &Aim { angle, taunt: "ha".repeat(usize::from(angle % 5)) }).unwrap();
        Shoot { angle }.send(client, hero).unwrap();
        cluster.step();
        assert_eq!(cluster.players[0].client.get::<Aim>(hero).unwrap().angle, angle);
    }
    cluster.until("all shots arrive", |cluster| cluster.shots.len() == 40);
    assert!(cluster.shots.iter().zip(1..).all(|(&(angle, aimed), expected)| angle == expected && aimed >= angle));
    cluster.expect_convergence();
    assert_eq!(cluster.players[1].client.get::<Aim>(hero).unwrap().angle, 40);
}

#[test]
fn the_origins_validators_judge_writes_and_calls() {
    let mut cluster = Broker::new(0).pair();
    let judge = |write: netschema_runtime::OwnerWrite<'_, Realm, Aim>| match write.new.angle {
        13 => WriteVerdict::Refuse,
        _ => WriteVerdict::Accept,
    };
    cluster.origin.validate_writes(judge).unwrap();
    cluster.origin.validate_calls::<Shoot>(|_, call| call.args.angle != 13);
    let hero = cluster.hero(0);
    cluster.players[0].client.set(hero, &Aim { angle: 13, ..Aim::default() }).unwrap();
    Shoot { angle: 13 }.send(&mut cluster.players[0].client, hero).unwrap();
    cluster.run(10);
    let Player { client, events, .. } = &mut cluster.players[0];
    assert!(events.iter().any(|event| matches!(event, ClientEvent::Corrected { cause: Correction::Refused, .. })));
    let is_refusal =
        |event: &_| matches!(event, ClientEvent::CallFailed { error, .. } if error.kind == CallErrorKind::Refused);
    assert!(events.iter().any(is_refusal) && cluster.shots.is_empty());
    assert_eq!(client.get::<Aim>(hero).unwrap().angle, 0);

    client.set(hero, &Aim { angle: 14, ..Aim::default() }).unwrap();
    cluster.until("the next write counts", |cluster| cluster.origin.get::<Aim>(hero).unwrap().angle == 14);
}

#[test]
fn requests_end_with_a_reply_or_a_failure() {
    let mut cluster = Broker::new(0).pair();
    let (client, own, other) = (cluster.players[0].id(), cluster.hero(0), cluster.hero(1));
    cluster.origin.set_visible(client, other, Some(false)).unwrap();
    let doubled = Double { number: 21 }.send(&mut cluster.players[0].client).unwrap();
    let answered = Quiz { number: 1 }.send(&mut cluster.origin, own, client).unwrap();
    let unseen = Quiz { number: 2 }.send(&mut cluster.origin, other, client).unwrap();
    cluster.run(10);
    let answer_to = |request| {
        cluster.events.iter().find_map(|event| match event {
            ServerEvent::Answered(answer) if answer.request() == request => answer.get::<Quiz>(),
            _ => None,
        })
    };
    assert_eq!(answer_to(answered), Some(Ok(2)));
    assert_eq!(answer_to(unseen).unwrap().unwrap_err().kind, CallErrorKind::OutOfView);
    let is_reply = |event: &_| matches!(event, ClientEvent::<Realm>::Answered(answer) if answer.request() == doubled && answer.get::<Double>() == Some(Ok(42)));
    assert!(cluster.players[0].events.iter().any(is_reply));
}

#[test]
fn inputs_reach_the_origin_in_time_for_their_ticks() {
    let mut cluster = Broker::new(0).pair();
    let (client, mut fresh) = (cluster.players[0].id(), 0);
    for step in 0..300 {
        cluster.players[0].client.input(&Stick { tick: step }).unwrap();
        cluster.step();
        if let Some(input) = cluster.origin.input::<Stick>(client).filter(|input| step >= 200 && !input.is_repeat()) {
            let given = cluster.players[0].client.input_at::<Stick>(cluster.origin.tick()).unwrap();
            assert_eq!(input.value, given.value);
            fresh += 1;
        }
    }
    assert_eq!((fresh, cluster.origin.inputs::<Stick>().count()), (100, 1));
}

#[test]
fn the_origin_rewinds_to_what_an_edges_client_saw() {
    let mut cluster = Broker::new(0).cluster(config().rewind_window(30 * TICK), 1);
    cluster.join(0);
    let (client, hero, first) = (cluster.players[0].id(), cluster.hero(0), cluster.origin.tick());
    (0..20).for_each(|round| cluster.play(round));
    for round in 0..20 {
        let then = cluster.origin.rewind(client, Tick(first.0 + round).into());
        assert_eq!(then.get(hero), Some(Place { at: [round as i16, 0] }));
    }
}

#[test]
fn the_origin_rewinds_each_object_at_the_level_that_the_edges_client_has_it() {
    let levels = Levels::new(1, 1).rate(Level::Midground, 10.0).rate(Level::Background, 5.0);
    let (broker, config) = (Broker::new(0), config().rewind_window(30 * TICK).levels(levels));
    let mut cluster = broker.cluster(config.clone(), 0);
    cluster.add_edge(broker.edge_with(config));
    cluster.join(0);
    let (near, far) = memory::pair();
    cluster.origin.listen(far).unwrap();
    cluster.connect_through(near);
    cluster.until("both have joined", |cluster| cluster.has_hero(1));
    let ids = [(); 3].map(|()| cluster.origin.spawn(&(Place::default(),)).unwrap());
    for priorities in [[1e6, 1e4, 1e2], [1e2, 1e6, 1e4]] {
        ids.iter().zip(priorities).for_each(|(&id, priority)| cluster.origin.set_priority(id, priority).unwrap());
        for x in 0..40 {
            ids.iter().for_each(|&id| cluster.origin.set(id, &Place { at: [x, 0] }).unwrap());
            let hero = cluster.hero(0);
            Shoot { angle: 0 }.send(&mut cluster.players[0].client, hero).unwrap();
            cluster.step();
        }
        let time = Tick(cluster.origin.tick().0 - 10).into();
        let [on_edge, on_origin] = [0, 1].map(|player| {
            ids.map(|id| cluster.origin.rewind(cluster.players[player].id(), time).get::<Place>(id).unwrap().at[0])
        });
        assert_eq!(on_edge, on_origin);
        assert_eq!(BTreeSet::from(on_edge).len(), 3, "each level is shown at another time");
    }
}

#[test]
fn a_relayed_call_that_fails_on_several_edges_is_reported_once() {
    let mut cluster = Broker::new(0).pair();
    cluster.join(0);
    let hero = cluster.hero(2);
    (0..2).for_each(|player| cluster.origin.set_visible(cluster.players[player].id(), hero, Some(false)).unwrap());
    cluster.run(10);
    Wave {}.send(&mut cluster.players[2].client, hero).unwrap();
    // One edge takes the call later than the other, so it expires there later.
    for tick in 0..400 {
        cluster.sites[1].is_stalled = tick < 20;
        cluster.step();
    }
    let failures = cluster.players[2].events.iter().filter(|event| matches!(event, ClientEvent::CallFailed { .. }));
    assert_eq!((failures.count(), cluster.origin.call_counts().failed), (1, 2));
}
