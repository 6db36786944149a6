//! What goes wrong on a real network, through `Server` and `Client` over QUIC on loopback.
//!
//! The sockets and the killed processes are real. The clock is virtual, so a slow machine causes no timeout.

mod child;
mod game;
mod outage;
mod relay;
mod roots;

use std::net::UdpSocket;
use std::time::Duration;

use child::Child;
use game::{Game, Player, Told};
use netschema_runtime::transport::Transport;
use netschema_runtime::transport::quic::{Identity, QuicClient, Trust};
use netschema_runtime::{Client, ClientConfig, DisconnectReason, ServerConfig};
use relay::Relay;

/// Room for the bystander and one more, so that a place which is not freed keeps the next player out.
fn two_places() -> ServerConfig {
    ServerConfig::new().max_clients(2)
}

#[test]
fn a_killed_client_times_out_and_its_objects_are_reported() {
    let mut game = Game::new(two_places());
    let mut child = Child::client(game.host.address, game.host.hash);
    game.until("the child plays", |game| {
        child.step();
        game.host.avatars.len() == 2 && game.host.avatars.keys().all(|client| game.host.reports[client] > 5)
    });
    let (&client, &avatar) = game.host.avatars.last_key_value().unwrap();
    assert_eq!(game.host.take_told(), [Told::Joined(client)]);

    child.kill();
    assert_eq!(game.next_told(), Told::Left(client, DisconnectReason::TimedOut, vec![avatar]));
    game.until("the avatar ends", |game| !game.bystander.client.contains(avatar));
    game.expect_free_place();
}

#[test]
fn a_killed_server_times_out_and_its_world_can_still_be_read() {
    let (mut child, address, hash) = Child::server();
    let (mut player, mut clock) = (Player::connect(address, hash, ""), game::Clock::new());
    clock.until("the player plays", |now| {
        child.step();
        player.step(now);
        player.shouts > 5
    });
    let objects: Vec<_> = player.client.objects().collect();

    child.kill();
    clock.until("the player gives up", |now| {
        player.step(now);
        player.ended.is_some()
    });
    assert_eq!(player.ended, Some(DisconnectReason::TimedOut));
    assert!(!objects.is_empty() && objects.iter().all(|&id| player.client.inspect(id).is_some()));
}

#[test]
fn a_server_that_is_dropped_says_so() {
    let Game { host, mut bystander, mut clock, .. } = Game::new(two_places());
    drop(host);
    clock.until("the player hears", |now| {
        bystander.step(now);
        bystander.ended.is_some()
    });
    assert_eq!(bystander.ended, Some(DisconnectReason::Closed));
}

#[test]
fn a_wrong_certificate_is_named_and_the_server_is_shown_no_credentials() {
    let mut game = Game::new(two_places().screen_joins(true));
    let pinned = Identity::self_signed().unwrap().hash();
    let reason = game.fail_to_join(Player::connect(game.host.address, pinned, game::TICKET));
    let expected = format!("{}, not the pinned {pinned}", game.host.hash);
    assert!(matches!(&reason, DisconnectReason::Transport(text) if text.contains(&expected)), "{reason}");
    assert_eq!(game.host.screened, 1);
    game.expect_free_place();
}

#[test]
fn refused_credentials_are_explained_to_both() {
    let mut game = Game::new(two_places().screen_joins(true));
    let refusal = DisconnectReason::Refused("forged is no ticket".into());
    assert_eq!(game.fail_to_join(Player::connect(game.host.address, game.host.hash, "forged")), refusal);
    assert_eq!(game.next_told(), Told::JoinFailed(refusal));
    game.expect_free_place();
}

#[test]
fn a_full_server_says_so_until_someone_leaves() {
    let mut game = Game::new(two_places());
    let (client, avatar) = game.join(game.host.address);
    let late = Player::connect(game.host.address, game.host.hash, game::TICKET);
    assert_eq!(game.fail_to_join(late), DisconnectReason::Full);
    assert_eq!(game.next_told(), Told::JoinFailed(DisconnectReason::Full));

    game.players[0].client.disconnect();
    assert_eq!(game.next_told(), Told::Left(client, DisconnectReason::Left, vec![avatar]));
    game.expect_free_place();
}

#[test]
fn a_client_that_never_finishes_the_quic_handshake_is_not_heard_of() {
    let mut game = Game::new(two_places());
    let mut relay = Relay::to(game.host.address);
    relay.is_deaf = true;
    let stuck = Player::connect(relay.address(), game.host.hash, game::TICKET);
    game.relay = Some(relay);
    let reason = game.fail_to_join(stuck);
    assert!(matches!(&reason, DisconnectReason::Transport(text) if text.contains("no handshake")), "{reason}");
    assert!(game.relay.as_ref().unwrap().answers > 0, "the server never began the handshake");
    game.expect_free_place();
}

#[test]
fn a_client_that_never_says_hello_holds_no_place_and_is_told_why_it_is_dropped() {
    let mut game = Game::new(two_places().timeout(Duration::from_secs(30)));
    let mut mute = QuicClient::connect(game.host.address, Trust::pinned(game.host.hash)).unwrap();
    let mut poll = |game: &Game| {
        let mut reported = Vec::new();
        mute.receive(game.clock.now, &mut |event| reported.push(format!("{event:?}")));
        mute.flush(game.clock.now);
        reported
    };
    game.until("QUIC connects", |game| poll(game).iter().any(|event| event.starts_with("Connected")));
    game.expect_free_place();

    // A close notice with the code of a timeout, and then the end of the connection.
    game.until("it is told", |game| poll(game).iter().any(|event| event.contains("bytes: [3, 5]")));
    game.until("it is closed", |game| poll(game).iter().any(|event| event.starts_with("Closed")));
    assert_eq!(game.host.take_told(), [Told::JoinFailed(DisconnectReason::TimedOut)]);
}

#[test]
fn a_client_that_stops_after_its_hello_gives_its_place_back() {
    let mut game = Game::new(two_places().screen_joins(true));
    let transport = QuicClient::connect(game.host.address, Trust::pinned(game.host.hash)).unwrap();
    let mut frozen = Client::<game::Duel>::connect(transport, ClientConfig::new().credentials(game::TICKET));
    game.until("it is accepted", |game| {
        let is_accepted = game.host.screened == 2;
        if !is_accepted {
            frozen.receive(game.clock.now);
            frozen.send(game.clock.now);
        }
        is_accepted
    });
    assert_eq!(game.next_told(), Told::JoinFailed(DisconnectReason::TimedOut));
    game.expect_free_place();
}

#[test]
fn a_client_whose_address_changes_plays_on() {
    // Linux has all of 127/8 on loopback. Elsewhere only the port changes.
    let other = if cfg!(target_os = "linux") { [127, 0, 0, 2] } else { [127, 0, 0, 1] };
    let mut game = Game::new(two_places());
    let relay = Relay::to(game.host.address);
    let address = relay.address();
    game.relay = Some(relay);
    let (client, _) = game.join(address);

    for ip in [[127, 0, 0, 1], other, [127, 0, 0, 1]] {
        game.relay.as_mut().unwrap().rebind(ip.into());
        // Both ends check that each call is the next, so none is lost in the move.
        let (reports, shouts) = (game.host.reports[&client], game.players[0].shouts);
        game.until("calls flow both ways", |game| {
            game.host.reports[&client] > reports + 50 && game.players[0].shouts > shouts + 50
        });
    }
    assert_eq!((game.players[0].client.id(), game.host.take_told()), (Some(client), vec![]));
}

#[test]
fn a_certificate_is_renewed_while_the_game_goes_on() {
    let mut game = Game::new(two_places());
    let old = game.host.hash;
    game.host.renew(&Identity::self_signed().unwrap());
    let reason = game.fail_to_join(Player::connect(game.host.address, old, game::TICKET));
    assert!(matches!(&reason, DisconnectReason::Transport(text) if text.contains("not the pinned")), "{reason}");
    game.expect_free_place();
}

#[test]
fn a_client_joins_through_the_address_that_answers() {
    let mut game = Game::new(two_places());
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let addresses = [silent.local_addr().unwrap(), game.host.address];
    game.players.push(Player::connect(&addresses[..], game.host.hash, game::TICKET));
    let start = game.clock.now;
    assert!(matches!(game.next_told(), Told::Joined(_)));
    assert!(game.clock.now - start < Duration::from_secs(1));
}

/// The other process of a test that kills one. On its own it does nothing.
#[test]
#[ignore = "other tests run it as a child process"]
fn child_process() {
    child::run();
}
