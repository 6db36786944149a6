//! What is hidden stays hidden on an edge, also on one that joins afterwards.

use netschema_runtime::ClientEvent;
use netschema_runtime::interest::{Axes, Proximity, Region, Rooms, Viewpoint};
use netschema_tests::cluster::*;

#[test]
fn an_object_that_has_lost_its_position_its_rooms_or_its_leader_is_not_shown() {
    for is_late in [false, true] {
        let broker = Broker::new(0);
        let mut cluster = broker.cluster(config(), usize::from(!is_late));
        let origin = &mut cluster.origin;
        origin.add_interest(Proximity::new(Axes::Xy, 10.0));
        origin.add_interest(Rooms::new());
        let unplaced = origin.spawn(&(Place::default(),)).unwrap();
        let [roomless, leader, member, public] = [(); 4].map(|()| origin.spawn(&(Scroll::default(),)).unwrap());
        [roomless, leader].into_iter().for_each(|id| origin.interest::<Rooms>().unwrap().set_object(id, &[7]));
        origin.set_batch(member, Some(leader)).unwrap();
        cluster.run(3);
        cluster.origin.remove::<Place>(unplaced).unwrap();
        cluster.origin.interest::<Rooms>().unwrap().set_object(roomless, &[]);
        cluster.origin.despawn(leader).unwrap();
        cluster.run(3);
        if is_late {
            cluster.add_edge(broker.edge());
        }
        cluster.join(0);
        let client = cluster.players[0].id();
        cluster.origin.set_viewpoints(client, &[Viewpoint::at([0.0; 3]).seeing(Region::sphere(50.0))]).unwrap();
        cluster.run(6);
        let seen = [unplaced, roomless, member, public].map(|id| cluster.players[0].client.contains(id));
        assert_eq!(seen, [false, false, false, true]);
    }
}

#[test]
fn a_call_goes_to_the_guild_as_it_is_at_that_line() {
    let mut cluster = Broker::new(0).pair();
    let (hero, [leaver, joiner]) = (cluster.hero(0), [0, 1].map(|player| cluster.players[player].id()));
    let origin = &mut cluster.origin;
    origin.set_audience(hero, "guild", Some(1)).unwrap();
    origin.set_client_audience(leaver, "guild", &[1]).unwrap();
    Rally { number: 1 }.send(origin, hero).unwrap();
    origin.set_client_audience(leaver, "guild", &[2]).unwrap();
    origin.set_client_audience(joiner, "guild", &[1]).unwrap();
    Rally { number: 2 }.send(origin, hero).unwrap();
    origin.set_audience(hero, "guild", Some(2)).unwrap();
    cluster.run(10);
    let number = |event: &ClientEvent<Realm>| match event {
        ClientEvent::Rpc(RealmClientRpc::Rally(call)) => Some(call.args.number),
        _ => None,
    };
    let heard = [0, 1].map(|player| cluster.players[player].events.iter().filter_map(number).collect::<Vec<_>>());
    assert_eq!(heard, [[1], [2]]);
}
