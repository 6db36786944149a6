//! Today's client and server are given the datagrams of the first release, and must make the same of them.

use crate::fixtures;
use crate::sessions::Session;
use crate::tape::{End, Port, Tape};

fn check(session: Session, side: &str, port: &Port, end: &mut dyn End) {
    let name = format!("{}.{side}", session.name());
    Tape::from_bytes(&fixtures::read(&format!("{name}.tape"))).replay(port, end);
    fixtures::assert_text(&format!("{name}.txt"), end.transcript());
}

fn check_client(session: Session) {
    let port = Port::default();
    check(session, "client", &port, &mut *session.client(&port));
}

fn check_server(session: Session) {
    let port = Port::default();
    check(session, "server", &port, &mut session.server(&port));
}

#[test]
fn a_client_plays_on_a_stored_server_of_its_own_build() {
    check_client(Session::SameBuild);
}

#[test]
fn a_client_plays_on_a_stored_server_of_another_build() {
    check_client(Session::OtherBuild);
}

#[test]
fn a_client_learns_why_a_stored_server_turns_it_away() {
    check_client(Session::Mismatch);
    check_client(Session::LostSeat);
}

#[test]
fn a_server_serves_a_stored_client_of_its_own_build() {
    check_server(Session::SameBuild);
}

#[test]
fn a_server_serves_a_stored_client_of_another_build() {
    check_server(Session::OtherBuild);
}

#[test]
fn a_server_reads_the_manifest_and_the_token_of_a_stored_client() {
    check_server(Session::Mismatch);
    check_server(Session::LostSeat);
}
