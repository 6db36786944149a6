//! A client's recording goes on across a reconnect.

use std::collections::BTreeSet;
use std::io::Cursor;

use netschema_runtime::sim::Link;
use netschema_runtime::*;
use netschema_tests::cluster::TICK;
use netschema_tests::live::*;

use crate::seconds;

fn replay(bytes: Vec<u8>) -> Client<Camp> {
    let mut client = Client::<Camp>::play(Cursor::new(bytes), ClientConfig::new()).unwrap();
    let mut now = std::time::Instant::now();
    for _ in 0..100_000 {
        client.receive(now);
        while client.poll_event().is_some() {}
        client.send(now);
        now += TICK;
        if client.replay().is_none_or(|replay| replay.is_at_end()) {
            break;
        }
    }
    client
}

#[test]
fn a_recording_across_a_reconnect_plays() {
    let mut live = Live::new(1, config());
    let (player, _) = live.join_on(Link::new(), 0);
    let recording = live.players[player].client.record(Vec::new()).unwrap();
    let old = live.server.spawn(&(Door(1),)).unwrap();
    live.settle();
    live.cut(player, seconds(6), 0);
    live.run(seconds(4));
    live.server.despawn(old).unwrap();
    live.run(seconds(2));
    let new = live.server.spawn(&(Door(2),)).unwrap();
    live.until("it is back", |live| live.players[player].count("Synced") == 2);
    live.run(seconds(1));
    let client = replay(recording.finish().unwrap());
    assert_eq!((client.disconnect_reason(), Vec::from_iter(client.objects())), (None, vec![new]));
}

#[test]
fn a_recording_keeps_an_object_that_ends_and_returns_in_one_packet() {
    let mut live = Live::new(1, config());
    let player = live.connect(0, Link::new(), ClientConfig::new().max_objects(10));
    let recording = live.players[player].client.record(Vec::new()).unwrap();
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
    live.run(seconds(1));
    let played = replay(recording.finish().unwrap());
    assert_eq!(BTreeSet::from_iter(played.objects()), BTreeSet::from_iter(live.players[player].client.objects()));
}
