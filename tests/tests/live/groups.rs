//! Audiences of single objects, calls to groups, and events for elements.

use std::collections::BTreeMap;

use netschema_runtime::ElementChange::{Added, Changed, Removed};
use netschema_runtime::{CallErrorKind, ClientEvent, ServerEvent};
use netschema_tests::live::*;

use crate::on_each_site;

#[test]
fn a_client_is_in_the_audience_of_only_the_chest_that_it_has_opened() {
    on_each_site(|mut live, site| {
        let [(ada, me), (bob, _)] = [site, 2].map(|site| live.join(site));
        let chest = Chest { items: vec![1, 2], ..Chest::default() };
        let [open, shut] = [(); 2].map(|()| live.server.spawn(&(chest.clone(),)).unwrap());
        live.settle();
        let contents = |live: &Live| {
            [(ada, open), (ada, shut), (bob, open)]
                .map(|(player, id)| live.players[player].client.get::<Chest>(id).unwrap().items.len())
        };

        Rattle(1).send(&mut live.server, open).unwrap();
        live.server.set_in_audience(me, open, "looters", true).unwrap();
        Rattle(2).send(&mut live.server, open).unwrap();
        Rattle(3).send(&mut live.server, shut).unwrap();
        live.settle();
        assert_eq!(contents(&live), [2, 0, 0]);
        assert_eq!([ada, bob].map(|player| live.players[player].numbers("Rattle")), [vec![2], vec![]]);

        live.server.set_in_audience(me, open, "looters", false).unwrap();
        live.server.set_in_audience(me, shut, "looters", true).unwrap();
        live.settle();
        assert_eq!(contents(&live), [0, 2, 0]);
        live.server.despawn(shut).unwrap();
        live.settle();
        let in_its_slot = live.server.spawn(&(chest,)).unwrap();
        live.settle();
        assert!(live.players[ada].client.get::<Chest>(in_its_slot).unwrap().items.is_empty());
    });
}

#[test]
fn a_call_to_a_group_reaches_its_members_and_only_a_member_may_make_it() {
    on_each_site(|mut live, site| {
        let [(ada, a), (bob, b), (eve, e)] = [site, 2, site].map(|site| live.join(site));
        for (client, group) in [(a, 0), (b, 0), (e, 5)] {
            live.server.set_client_audience(client, "party", &[group]).unwrap();
        }
        Chat(1).send(&mut live.server, 5).unwrap();
        Chat(2).send(&mut live.players[ada].client, 0).unwrap();
        Chat(3).send(&mut live.players[eve].client, 0).unwrap();
        live.settle();
        assert_eq!([ada, bob, eve].map(|player| live.players[player].numbers("Chat")), [[2], [2], [1]]);
        assert!(live.players[eve].events.iter().any(
            |event| matches!(event, ClientEvent::CallFailed { error, .. } if error.kind == CallErrorKind::NotAllowed)
        ));
        let Some(ClientEvent::Rpc(CampClientRpc::Chat(call))) = live.players[bob].events.last() else { panic!() };
        assert_eq!((call.group, call.caller.client()), (Some(0), Some(a)));
    });
}

#[test]
fn each_element_that_changes_raises_its_own_event() {
    on_each_site(|mut live, site| {
        let (player, me) = live.join(site);
        let (hero, locks) = (live.spawn_hero(me, [0, 0]), BTreeMap::from([(1, 1), (2, 2)]));
        let chest = live.server.spawn(&(Chest { items: vec![1, 2, 3], locks },)).unwrap();
        live.server.set_in_audience(me, chest, "looters", true).unwrap();
        live.settle();
        live.server.set(chest, &Chest { items: vec![1, 3], locks: BTreeMap::from([(2, 4), (3, 3)]) }).unwrap();
        live.players[player].client.set(hero, &Aim { angle: 1, marks: [4, 6].into() }).unwrap();
        live.settle();

        let (mut items, mut locks, mut marks) = (Vec::new(), Vec::new(), Vec::new());
        for event in live.players[player].events.drain(..) {
            match event {
                ClientEvent::Notify { change: CampNotify::Chest(ChestChange::Items(change)), .. } => items.push(change),
                ClientEvent::Notify { change: CampNotify::Chest(ChestChange::Locks(change)), .. } => locks.push(change),
                _ => {}
            }
        }
        for event in live.events {
            if let ServerEvent::Notify { change: CampNotify::Aim(AimChange::Marks(change)), .. } = event {
                marks.push(change);
            }
        }
        assert_eq!(items, [Removed { key: 1, value: 2 }]);
        assert_eq!(
            locks,
            [Removed { key: 1, value: 1 }, Changed { key: 2, old: 2, new: 4 }, Added { key: 3, value: 3 }]
        );
        assert_eq!(marks, [4, 6].map(|key| Added { key, value: () }));
    });
}
