//! From a ticket to a joined client.

use netschema_runtime::interest::{Region, Viewpoint};
use netschema_runtime::{ClientConfig, ClientId, DisconnectReason, Error, JoinStage, OnLeave, ServerEvent};
use netschema_tests::live::*;

use crate::seconds;

#[derive(Debug, PartialEq)]
struct Account(&'static str);

fn ask(live: &mut Live, site: usize) -> (usize, ClientId) {
    let player = live.connect(site, rough(), ClientConfig::new().credentials("ticket"));
    let pick = |event: &_| if let &ServerEvent::JoinRequested { client, .. } = event { Some(client) } else { None };
    (player, live.expect("the game is asked", pick))
}

#[test]
fn all_that_is_set_before_the_join_holds_from_the_first_state_on() {
    for site in SITES {
        let mut live = Live::new(1, config().screen_joins(true));
        let (door, other_door) = (live.spawn_door(1, 1), live.spawn_door(2, 2));
        let near = live.server.spawn(&(Place { at: [500, 0] }, Sheet { plan: 4, ..Sheet::default() })).unwrap();
        live.server.set_audience(near, "party", Some(3)).unwrap();
        let (player, me) = ask(&mut live, site);
        live.rooms().set_client(me, &[1]);
        live.run(seconds(1));
        assert!(live.players[player].objects.is_empty());

        live.server.accept(me).unwrap();
        live.server.set_client_audience(me, "party", &[3]).unwrap();
        live.server.set_viewpoints(me, &[Viewpoint::at([500.0, 0.0, 0.0]).seeing(Region::sphere(9.0))]).unwrap();
        let hero = live.spawn_hero(me, [0, 0]);
        live.until("the player is in sync", |live| live.players[player].count("Synced") > 0);
        let client = &live.players[player].client;
        assert_eq!([door, other_door, near, hero].map(|id| client.contains(id)), [true, false, true, true]);
        assert_eq!((client.get::<Sheet>(near).unwrap().plan, client.get::<Sheet>(hero).unwrap().ammo), (4, 7));
    }
}

#[test]
fn the_games_data_lasts_through_the_last_event_and_is_then_dropped() {
    for site in SITES {
        let mut live = Live::new(2, config().screen_joins(true));
        let (player, me) = ask(&mut live, site);
        live.server.accept(me).unwrap();
        live.server.set_client_data(me, Account("ada")).unwrap();
        live.settle();
        live.server.client_data_mut::<Account>(me).unwrap().0 = "Ada";
        assert_eq!(live.server.client_data::<u32>(me), None);

        live.players[player].client.disconnect();
        let stats =
            live.expect("it leaves", |event| if let ServerEvent::Left { stats, .. } = event { *stats } else { None });
        assert!(stats.bytes_sent > 0 && stats.round_trip.as_millis() > 50);
        assert_eq!(live.server.client_data(me), Some(&Account("Ada")));
        live.run(seconds(2));
        assert_eq!(live.server.client_data::<Account>(me), None);
        assert_eq!(live.server.set_client_data(me, ()), Err(Error::NoSuchClient(me)));
    }
}

#[test]
fn the_objects_of_a_client_that_never_completes_its_join_are_released() {
    for site in SITES {
        let mut live = Live::new(3, config().screen_joins(true).on_leave(OnLeave::Despawn));
        let (player, me) = ask(&mut live, site);
        live.players[player].is_running = false;
        live.server.accept(me).unwrap();
        let hero = live.spawn_hero(me, [0, 0]);
        let pick =
            |event: &_| if let ServerEvent::JoinFailed { objects, .. } = event { Some(objects.clone()) } else { None };
        assert_eq!(live.expect("the join fails", pick), [hero]);
        live.step();
        assert!(!live.server.contains(hero));
    }
}

#[test]
fn a_full_server_shows_the_ticket_so_that_the_game_can_make_room() {
    for site in SITES {
        let mut live = Live::new(4, config().screen_joins(true).max_clients(1));
        let (crashed, ghost) = ask(&mut live, site);
        live.server.accept(ghost).unwrap();
        live.settle();
        live.players[crashed].is_running = false;

        let (stranger, id) = ask(&mut live, site);
        live.server.accept(id).unwrap();
        let (back, id) = ask(&mut live, site);
        live.server.kick(ghost, "logged in again").unwrap();
        live.server.accept(id).unwrap();
        live.settle();
        assert_eq!(live.players[stranger].client.disconnect_reason(), Some(&DisconnectReason::Full));
        assert_eq!(Vec::from_iter(live.server.clients()), [live.players[back].client.id().unwrap()]);
    }
}

#[test]
fn an_error_names_the_stage_that_was_needed() {
    let mut live = Live::new(5, config().screen_joins(true));
    let (door, (_, me)) = (live.spawn_door(1, 1), ask(&mut live, 0));
    let error = live.server.set_owner(door, Some(me)).unwrap_err();
    assert!(matches!(error, Error::WrongStage { stage: JoinStage::Requested, needed: JoinStage::Accepted, .. }));
    assert_eq!(
        error.to_string(),
        format!("this needs a client that has been accepted, but {me} is waiting for `accept` or `refuse`")
    );
    live.server.accept(me).unwrap();
    live.settle();
    for result in [live.server.accept(me), live.server.refuse(me, "no")] {
        assert!(matches!(
            result,
            Err(Error::WrongStage { stage: JoinStage::Joined, needed: JoinStage::Requested, .. })
        ));
    }
}

#[test]
fn a_server_that_is_not_accepting_still_takes_back_its_own() {
    for site in SITES {
        let mut live = Live::new(6, config());
        let (player, _) = live.join(site);
        live.server.set_accepting(false);
        let late = live.connect(site, rough(), ClientConfig::new());
        live.cut(player, seconds(5), site);
        live.until("the player is back", |live| live.players[player].count("Synced") == 2);
        assert_eq!(live.players[late].client.disconnect_reason(), Some(&DisconnectReason::NotAccepting));
        live.server.set_accepting(true);
        live.join(site);
    }
}
