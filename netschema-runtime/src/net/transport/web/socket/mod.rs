//! WebSocket, on non-blocking TCP sockets. Each binary message is one datagram.

mod backlog;
mod connection;
mod error;
mod handshake;
mod lag;
mod listener;
mod server;
mod stream;

pub use error::WebSocketError;
pub use server::WebSocketServer;
