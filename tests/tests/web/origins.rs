//! Which pages each transport admits.

use netschema_runtime::transport::Transport;
use netschema_runtime::transport::web::{Origins, WebSocketServer, WebTransportServer};

use crate::harness::{LOOPBACK, Pair, Seen, identity};
use crate::session_client::{SessionClient, request};
use crate::socket_client::SocketClient;

fn connects(mut pair: Pair<impl Transport, impl Transport>) -> bool {
    pair.until(|pair| !pair.client.seen.is_empty());
    let has_connected = pair.client.seen == [Seen::Connected];
    assert!(has_connected || pair.client.error().contains("403"), "{:?}", pair.client.seen);
    assert_eq!(pair.server.seen.len(), usize::from(has_connected));
    has_connected
}

fn admits(origins: &Origins, origin: Option<&str>) -> bool {
    let server = WebSocketServer::bind(LOOPBACK, origins.clone()).unwrap();
    let client = SocketClient::new(server.local_addr(), false, origin);
    let over_socket = connects(Pair::new(server, client));
    let server = WebTransportServer::bind(LOOPBACK, &identity(), origins.clone()).unwrap();
    let client = SessionClient::new(server.local_addr(), request(origin));
    assert_eq!(connects(Pair::new(server, client)), over_socket, "{origin:?}");
    over_socket
}

#[test]
fn by_default_only_pages_on_loopback_are_admitted() {
    for origin in
        ["http://localhost", "https://localhost:8443", "http://127.0.0.1:5173", "http://[::1]", "http://[::1]:80"]
    {
        assert!(admits(&Origins::default(), Some(origin)), "{origin}");
    }
    for origin in
        ["https://example.com", "http://localhost.example.com", "http://localhost:1@example.com", "null", "file://"]
    {
        assert!(!admits(&Origins::default(), Some(origin)), "{origin}");
    }
}

#[test]
fn a_listed_origin_must_match_in_scheme_host_and_port() {
    let origins = Origins::only(["https://Game.example.com:443/"]);
    assert!(admits(&origins, Some("https://game.example.com")));
    for origin in
        ["http://game.example.com", "https://game.example.com:8443", "https://example.com", "http://localhost"]
    {
        assert!(!admits(&origins, Some(origin)), "{origin}");
    }
}

#[test]
fn a_program_that_is_no_page_is_admitted_and_any_admits_every_page() {
    assert!(admits(&Origins::only(["https://game.example.com"]), None));
    assert!(admits(&Origins::any(), Some("null")));
}
