//! A server's transports for web pages: WebTransport, and WebSocket as the fallback.
//!
//! They are polled from the game loop, with no thread and no async runtime. A server can listen on both beside
//! [`quic`](super::quic), and all of the clients then play in one world.
//!
//! ```
//! # #[cfg(all(feature = "websocket", feature = "webtransport"))] {
//! use netschema_runtime::transport::quic::Identity;
//! use netschema_runtime::transport::web::{Origins, WebSocketServer, WebTransportServer};
//!
//! let identity = Identity::development()?;
//! let datagrams = WebTransportServer::bind("127.0.0.1:0", &identity, Origins::default())?;
//! let fallback = WebSocketServer::bind("127.0.0.1:0", Origins::default())?;
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "websocket")]
mod socket;

pub use super::origins::Origins;
#[cfg(feature = "webtransport")]
pub use super::quic::WebTransportServer;
#[cfg(feature = "websocket")]
pub use socket::{WebSocketError, WebSocketServer};
