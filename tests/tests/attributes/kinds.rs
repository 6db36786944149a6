//! References that are checked for their kind.

use netschema_runtime::sim::Link;
use netschema_runtime::{
    CallErrorKind, ClientEvent, ClientId, Correction, Error, InputError, NetId, ServerConfig, ServerEvent,
    WriteRefusal, WriteVerdict,
};
use netschema_tests::world::rough;

use crate::game::*;
use crate::rig::{Rig, SECOND, on_server_and_edge};

struct World {
    client: ClientId,
    player: NetId,
    chest: NetId,
    /// The client does not see it, so it cannot tell that this is no player.
    hidden_chest: NetId,
}

fn world(rig: &mut Rig, link: Link) -> World {
    let client = rig.join(link);
    let player = rig.server.spawn(&Player::default()).unwrap();
    let [chest, hidden_chest] = [(); 2].map(|()| rig.server.spawn(&Chest {}).unwrap());
    rig.server.set_visible(client, hidden_chest, Some(false)).unwrap();
    rig.settle();
    rig.server_events();
    rig.client_events(client);
    World { client, player, chest, hidden_chest }
}

#[test]
fn the_server_cannot_write_the_wrong_kind_at_any_depth() {
    let rig = &mut Rig::new(0, ServerConfig::new(), false);
    let World { player, chest, .. } = world(rig, Link::new());
    let (server, order) = (&mut rig.server, Order::Escort { leader: player });
    let (members, loot) = (vec![player, NetId::NONE], [(chest, player)].into());
    let right = Squad { leader: player, cargo: Some(chest), members, loot, order, anything: chest };
    let squad = server.spawn(&(right.clone(),)).unwrap();
    let unborn = NetId::from_bits(player.to_bits() + (1 << 32));
    for (wrong, field, id, kind) in [
        (Squad { leader: chest, ..right.clone() }, "leader", chest, "Player"),
        (Squad { leader: squad, ..right.clone() }, "leader", squad, "Player"),
        (Squad { leader: unborn, ..right.clone() }, "leader", unborn, "Player"),
        (Squad { cargo: Some(player), ..right.clone() }, "cargo", player, "Chest"),
        (Squad { members: vec![player, chest], ..right.clone() }, "members[1]", chest, "Player"),
        (Squad { loot: [(player, player)].into(), ..right.clone() }, "loot[0]", player, "Chest"),
        (Squad { loot: [(chest, chest)].into(), ..right.clone() }, "loot[0]", chest, "Player"),
        (Squad { order: Order::Escort { leader: chest }, ..right.clone() }, "order.Escort.leader", chest, "Player"),
    ] {
        let expected = format!("`Squad.{field}`: {id} is not a `{kind}`");
        assert_eq!(server.set(squad, &wrong).unwrap_err().to_string(), expected);
        assert_eq!(server.modify(squad, |squad| *squad = wrong).unwrap_err().to_string(), expected);
        assert_eq!(server.get(squad).as_ref(), Some(&right));
    }
    assert!(server.spawn(&(Squad { leader: chest, ..Squad::default() },)).is_err());
    let error = Invite { guest: chest }.send(server).unwrap_err();
    assert_eq!(error.to_string(), format!("cannot call `Invite`: `Invite.guest`: {chest} is not a `Player`"));
    assert!(Invite { guest: chest }.send(&mut server.on_behalf_of(ClientId::from_bits(u32::MAX))).is_err());
}

#[test]
fn a_reference_may_outlive_its_object() {
    let rig = &mut Rig::new(0, ServerConfig::new(), false);
    let World { player, .. } = world(rig, Link::new());
    let value = Squad { leader: player, ..Squad::default() };
    let squad = rig.server.spawn(&(value.clone(),)).unwrap();
    rig.server.despawn(player).unwrap();
    let mut is_slot_reused = false;
    for _ in 0..10 {
        rig.server.set(squad, &value).unwrap();
        is_slot_reused |= rig.server.spawn(&Chest {}).unwrap().to_bits() as u32 == player.to_bits() as u32;
        rig.step();
    }
    assert!(is_slot_reused);
}

#[test]
fn a_client_is_told_at_once_about_an_object_that_it_has() {
    let rig = &mut Rig::new(0, ServerConfig::new(), false);
    let World { client, player, chest, .. } = world(rig, Link::new());
    rig.server.set(player, &Lock::default()).unwrap();
    rig.server.set_owner(player, Some(client)).unwrap();
    rig.settle();
    let client = rig.client(client);
    assert!(matches!(Invite { guest: chest }.send(client).unwrap_err().kind, CallErrorKind::Value(_)));
    assert!(matches!(client.set(player, &Lock { target: chest }), Err(Error::Value(_))));
    assert!(matches!(client.input(&Controls { forward: 1, target: chest }), Err(InputError::Value(_))));
    assert_eq!(client.get(player), Some(Lock::default()));
}

#[test]
fn a_call_with_the_wrong_kind_runs_nowhere_else_and_its_caller_is_told() {
    on_server_and_edge(|rig| {
        let other = rig.join(rough(0.2));
        let World { client, player, hidden_chest, .. } = world(rig, rough(0.2));
        for guest in [hidden_chest, NetId::from_bits(u64::MAX), player] {
            Invite { guest }.send(rig.client(client)).unwrap();
        }
        rig.settle();
        let on_server = rig.server_events().into_iter().filter_map(|event| match event {
            ServerEvent::Rpc(GameServerRpc::Invite(call)) => Some(call.args.guest),
            _ => None,
        });
        let on_other = rig.client_events(other).into_iter().filter_map(|event| match event {
            ClientEvent::Rpc(GameClientRpc::Invite(call)) => Some(call.args.guest),
            _ => None,
        });
        assert_eq!(Vec::from_iter(on_server.chain(on_other)), [player, player]);
        let failures = rig.client_events(client).into_iter().filter_map(|event| match event {
            ClientEvent::CallFailed { error, .. } => Some(error.kind),
            _ => None,
        });
        assert_eq!(Vec::from_iter(failures), [CallErrorKind::WrongKind, CallErrorKind::WrongKind]);
    });
}

#[test]
fn replies_are_checked_in_both_directions() {
    on_server_and_edge(|rig| {
        let World { client, player, chest, hidden_chest } = world(rig, Link::new());
        for (nominee, expected) in [(hidden_chest, Err(CallErrorKind::WrongKind)), (player, Ok(player))] {
            Nominate {}.send(&mut rig.server, client).unwrap();
            rig.settle();
            let [ClientEvent::Rpc(GameClientRpc::Nominate(call))] = &rig.client_events(client)[..] else { panic!() };
            assert!(call.reply(rig.client(client), &chest).is_err());
            call.reply(rig.client(client), &nominee).unwrap();
            rig.settle();
            let [ServerEvent::Answered(answer)] = &rig.server_events()[..] else { panic!() };
            assert_eq!(answer.get::<Nominate>().unwrap().map_err(|error| error.kind), expected);
        }

        Richest {}.send(rig.client(client)).unwrap();
        rig.settle();
        let [ServerEvent::Rpc(GameServerRpc::Richest(call))] = &rig.server_events()[..] else { panic!() };
        assert!(matches!(call.reply(&mut rig.server, &chest).unwrap_err().kind, CallErrorKind::Value(_)));
        call.reply(&mut rig.server, &player).unwrap();
    });
}

#[test]
fn an_owners_write_or_its_amendment_with_the_wrong_kind_is_refused() {
    on_server_and_edge(|rig| {
        let World { client, player, chest, hidden_chest } = world(rig, rough(0.2));
        rig.server.set(player, &Lock { target: player }).unwrap();
        rig.server.set_owner(player, Some(client)).unwrap();
        let amend =
            move |target: NetId| if target.is_none() { chest } else { panic!("the validator was shown {target}") };
        rig.server
            .validate_writes::<Lock>(move |write| WriteVerdict::Amend(Lock { target: amend(write.new.target) }))
            .unwrap();
        rig.settle();
        for target in [hidden_chest, NetId::NONE] {
            rig.client(client).set(player, &Lock { target }).unwrap();
            rig.settle();
            assert!(matches!(
                rig.server_events()[..],
                [ServerEvent::WriteRefused { reason: WriteRefusal::Invalid(Error::Value(_)), .. }]
            ));
            let events = rig.client_events(client);
            assert!(matches!(events.last(), Some(ClientEvent::Corrected { cause: Correction::Refused, .. })));
            assert_eq!(rig.server.get(player), Some(Lock { target: player }));
            assert_eq!(rig.client(client).get(player), Some(Lock { target: player }));
        }
    });
}

#[test]
fn an_input_keeps_its_other_fields() {
    on_server_and_edge(|rig| {
        let World { client, player, hidden_chest, .. } = world(rig, Link::new());
        for (target, expected) in [(player, player), (hidden_chest, NetId::NONE)] {
            for _ in 0..SECOND {
                rig.client(client).input(&Controls { forward: 7, target }).unwrap();
                rig.step();
            }
            assert_eq!(rig.server.input::<Controls>(client).unwrap().value, Controls { forward: 7, target: expected });
        }
    });
}
