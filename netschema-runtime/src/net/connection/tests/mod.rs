//! Tests that drive a connection directly, to send what no client would.

mod handshake_quotas;
