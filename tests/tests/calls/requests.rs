//! Calls with replies.

use netschema_runtime::*;

use crate::game::*;

fn the_buy(game: &mut Match) -> Call<Buy> {
    let Some(GameServerRpc::Buy(call)) = game.server_calls().pop() else { panic!("no `Buy` ran") };
    call
}

fn the_trade(game: &mut Match, client: ClientId) -> Call<Trade> {
    let Some(GameClientRpc::Trade(call)) = game.client_calls(client).pop() else { panic!("no `Trade` ran") };
    call
}

#[test]
fn a_request_ends_once() {
    let mut game @ Match { alice, unit, .. } = Match::clean();
    let ask = |game: &mut Match, n| Buy { n }.send(game.sim.client(alice), unit).unwrap();
    let outcome = |game: &mut Match| {
        game.settle();
        game.server_log();
        game.wait(3.0);
        game.log(alice)
    };

    ask(&mut game, 1);
    let call = the_buy(&mut game);
    call.reply(game.sim.server(), &10).unwrap();
    call.reply(game.sim.server(), &11).unwrap();
    assert_eq!(outcome(&mut game), ["reply 10"]);

    ask(&mut game, 2);
    let call = the_buy(&mut game);
    game.wait(2.1);
    call.reply(game.sim.server(), &20).unwrap();
    assert_eq!(outcome(&mut game), ["Buy failed: TimedOut"]);

    ask(&mut game, 13);
    assert_eq!(outcome(&mut game), ["Buy failed: Refused"]);

    ask(&mut game, 4);
    game.sim.server().despawn(unit).unwrap();
    assert_eq!(outcome(&mut game), ["despawned", "Buy failed: NoSuchObject"]);

    Trade { n: 5 }.send(game.sim.client(alice), game.bob).unwrap();
    game.sim.server().kick(alice, "bye").unwrap();
    assert_eq!(outcome(&mut game), ["Trade failed: NotConnected", "disconnected"]);
}

#[test]
fn a_reply_comes_after_the_state_written_before_it() {
    for seed in 0..6 {
        let mut game @ Match { alice, unit, .. } = Match::new(seed, rough().loss(0.1));
        let request = Buy { n: 1 }.send(game.sim.client(alice), unit).unwrap();
        let answer = loop {
            game.sim.step();
            if let Some(ServerEvent::Rpc(GameServerRpc::Buy(call))) = game.sim.server().poll_event() {
                game.set_health(unit, 9);
                call.reply(game.sim.server(), &9).unwrap();
            }
            if let Some(ClientEvent::Answered(answer)) = game.sim.client(alice).poll_event() {
                break answer;
            }
        };
        assert_eq!((answer.request(), answer.target(), answer.error()), (request, unit, None));
        assert_eq!((answer.get::<Buy>(), answer.get::<Trade>()), (Some(Ok(9)), None));
        assert_eq!(game.sim.client(alice).get::<Health>(unit).unwrap().points, 9);
    }
}

#[test]
fn only_the_client_that_was_asked_can_reply() {
    let mut game @ Match { alice, bob, .. } = Match::clean();
    let carol = game.sim.connect(sim::Link::new()).unwrap();
    Trade { n: 1 }.send(game.sim.client(alice), bob).unwrap();
    let call = the_trade(&mut game, bob);
    call.reply(game.sim.client(carol), &666).unwrap();
    game.settle();
    call.reply(game.sim.client(bob), &2).unwrap();
    game.settle();
    assert_eq!(game.log(alice), ["reply 2"]);
}

#[test]
fn a_request_ends_when_its_recipient_leaves() {
    let mut game @ Match { alice, bob, .. } = Match::clean();
    Trade { n: 1 }.send(game.sim.client(alice), bob).unwrap();
    Trade { n: 2 }.send(game.sim.server(), bob).unwrap();
    the_trade(&mut game, bob);
    game.sim.client(bob).disconnect();
    game.settle();
    assert_eq!(game.server_log()[0], "Trade failed: NoRecipient");
    Trade { n: 3 }.send(game.sim.client(alice), bob).unwrap();
    game.wait(11.0);
    assert_eq!(game.log(alice), ["Trade failed: NoRecipient"; 2]);
    assert_eq!(game.server_log(), NOTHING);
}

#[test]
fn open_requests_are_bounded() {
    let mut game @ Match { alice, unit, .. } = Match::clean();
    let accepted = (20..).take_while(|&n| Buy { n }.send(game.sim.client(alice), unit).is_ok()).count();
    assert_eq!(accepted, 1024);
    game.wait(2.1);
    assert_eq!(game.log(alice), ["Buy failed: TimedOut"; 1024]);
    Buy { n: 1 }.send(game.sim.client(alice), unit).unwrap();
}
