//! Short matches over QUIC on loopback. Every process stops by itself.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Output, Stdio};

fn arena(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
    command.args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn stdout_of_success(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn in_one_process_and_played_back() {
    let file = format!("{}/arena.netrec", env!("CARGO_TARGET_TMPDIR"));
    let printed = stdout_of_success(arena(&["--seconds", "2", "--bots", "4", "--record", &file]).output().unwrap());
    assert!(printed.contains("bytes/s") && printed.ends_with("All 4 bots match the server.\n"), "{printed}");

    let printed = stdout_of_success(arena(&["replay", &file]).output().unwrap());
    assert!(printed.contains("with 4 players.\n"), "{printed}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_window_that_cannot_open_says_why() {
    let output = arena(&["play", "--seconds", "1"]).env_remove("DISPLAY").output().unwrap();
    let remedy = if cfg!(feature = "play") { "needs a display" } else { "--features play" };
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(remedy));
}

#[test]
fn in_separate_processes() {
    let mut server = arena(&["server", "--address", "127.0.0.1:0", "--seconds", "3"]).spawn().unwrap();
    let mut server_output = BufReader::new(server.stdout.take().unwrap());
    let mut printed = String::new();
    server_output.read_line(&mut printed).unwrap();
    let [.., address, "--pin", pin] = printed.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{printed}") };

    let misled = arena(&["bot", "--address", address, "--pin", &"0".repeat(64)]).output().unwrap();
    let by_file = arena(&["bot", "--address", address, "--bots", "2"]).spawn().unwrap();
    let by_flag = arena(&["bot", "--address", address, "--pin", pin, "--bots", "3"]).output().unwrap();
    let by_file = by_file.wait_with_output().unwrap();
    server_output.read_to_string(&mut printed).unwrap();
    stdout_of_success(server.wait_with_output().unwrap());

    assert!(!misled.status.success() && String::from_utf8_lossy(&misled.stderr).contains("not the pinned"));
    assert_eq!(stdout_of_success(by_file), "All 2 bots match the server.\n");
    assert_eq!(stdout_of_success(by_flag), "All 3 bots match the server.\n");
    assert!(printed.ends_with("All 5 bots match the server.\n"), "{printed}");
}

#[ignore = "needs nats-server, and the feature `nats`"]
#[test]
fn on_an_origin_and_two_edges() {
    let nats = netschema_tests::nats_server::NatsServer::start("");
    let origin = arena(&["origin", "--nats", &nats.url(), "--seconds", "4"]).spawn().unwrap();
    let edges = [(); 2].map(|()| {
        let mut edge = arena(&["edge", "--nats", &nats.url(), "--address", "127.0.0.1:0"]).spawn().unwrap();
        let (mut output, mut invitation) = (BufReader::new(edge.stdout.take().unwrap()), String::new());
        output.read_line(&mut invitation).unwrap();
        (edge, output, invitation)
    });
    let squads = edges.each_ref().map(|(_, _, invitation)| {
        let (_, command) = invitation.split_once("To join: arena ").expect("the edge serves");
        arena(&command.split_whitespace().chain(["--bots", "3"]).collect::<Vec<_>>()).spawn().unwrap()
    });
    let (origin, squads) = (origin.wait_with_output().unwrap(), squads.map(|squad| squad.wait_with_output().unwrap()));
    let edges = edges.map(|(edge, _output, _)| edge.wait_with_output().unwrap());

    assert!(stdout_of_success(origin).ends_with("All 6 bots match the server.\n"));
    assert_eq!(squads.map(stdout_of_success), ["All 3 bots match the server.\n"; 2]);
    edges.into_iter().for_each(|edge| _ = stdout_of_success(edge));
}
