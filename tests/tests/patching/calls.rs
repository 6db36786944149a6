//! Calls and requests between builds.

use netschema_runtime::{CallErrorKind, ClientEvent, ServerEvent};

use crate::rig::{Match, both_routes};
use crate::{new, old};

#[test]
fn an_unknown_call_is_skipped_and_holds_up_no_other() {
    both_routes::<new::Game, old::Game>(|game, _| {
        for number in 0..20 {
            new::Emote { face: 1 }.send(&mut game.server).unwrap();
            new::Say { text: format!("{number:08}, more"), is_loud: false }.send(&mut game.server).unwrap();
            game.step();
        }
        game.settle();
        let said = game.on_client.iter().filter_map(|event| match event {
            ClientEvent::Rpc(old::GameClientRpc::Say(call)) => Some(call.args.text.parse::<u32>().unwrap()),
            _ => None,
        });
        assert_eq!(Vec::from_iter(said), Vec::from_iter(0..20));
        assert_eq!((game.client.skipped_calls(), game.clamped()), (20, vec!["Say.text"]));
    });
}

#[test]
fn a_request_that_the_client_lacks_ends_with_an_error() {
    both_routes::<new::Game, old::Game>(|game, client| {
        new::Quiz {}.send(&mut game.server, client).unwrap();
        game.settle();
        let errors = game.on_server.iter().filter_map(|event| match event {
            ServerEvent::Answered(answer) => Some(answer.error().unwrap().kind),
            _ => None,
        });
        assert_eq!(Vec::from_iter(errors), [CallErrorKind::UnknownCall]);
    });
}

#[test]
fn a_call_that_the_server_lacks_or_cannot_hold_is_an_error() {
    both_routes::<new::Game, old::Game>(|game, _| {
        assert_eq!(old::Wave {}.send(&mut game.client).unwrap_err().kind, CallErrorKind::UnknownCall);
    });
    both_routes::<old::Game, new::Game>(|game, _| {
        let error = new::Purchase { item: 100 }.send(&mut game.client).unwrap_err();
        assert!(matches!(error.kind, CallErrorKind::Value(_)) && error.rpc == "Purchase", "{error}");
    });
}

#[test]
fn a_renamed_request_is_answered_and_a_call_gets_the_servers_defaults() {
    both_routes(|game: &mut Match<new::Game, old::Game>, _| {
        old::Say { text: "hi".into() }.send(&mut game.client).unwrap();
        [7, 99].into_iter().for_each(|item| _ = old::Buy { item }.send(&mut game.client).unwrap());
        game.settle();
        let mut said = Vec::new();
        for event in std::mem::take(&mut game.on_server) {
            match event {
                ServerEvent::Rpc(new::GameServerRpc::Purchase(call)) => {
                    call.reply(&mut game.server, &(call.args.item * 10)).unwrap();
                }
                ServerEvent::Rpc(new::GameServerRpc::Say(call)) => said.push(call.args),
                _ => {}
            }
        }
        game.settle();
        let replies = game.on_client.iter().filter_map(|event| match event {
            ClientEvent::Answered(answer) => Some(answer.get::<old::Buy>()?.unwrap()),
            _ => None,
        });
        assert_eq!((Vec::from_iter(replies), game.clamped()), (vec![70, 255], vec!["Buy.(reply)"]));
        assert_eq!(said, [new::Say { text: "hi".into(), is_loud: true }]);
    });
}
