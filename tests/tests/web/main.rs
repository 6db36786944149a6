//! A server's transports for web pages, with clients that do what a browser does. `tests/browser` has a real browser.
//!
//! The sockets are real, on loopback. The clock is virtual, so a slow machine causes no timeout.

mod game;
mod harness;
mod origins;
mod session_client;
mod socket_client;
mod web_socket;
mod web_transport;
