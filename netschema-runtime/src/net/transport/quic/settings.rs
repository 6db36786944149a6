//! TLS and QUIC, set up to carry a game's datagrams and nothing else.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn_proto::{
    AckFrequencyConfig, ClientConfig, ConnectionIdGenerator, EndpointConfig, RandomConnectionIdGenerator, ServerConfig,
    TransportConfig, VarInt,
};
use rustls::version::TLS13;

use super::window::FixedWindow;
use super::{IdentityHandle, QuicError, Trust, crypto};
use crate::net::transport::DATAGRAM_BYTES;

/// It has no version, because the handshake above this transport compares versions and can say what differs. It is
/// part of the wire format.
const ALPN: &[u8] = b"netschema";

/// What quinn charges its buffers for a full datagram, with the byte that WebTransport adds.
pub(super) const BUFFERED_DATAGRAM_BYTES: usize = DATAGRAM_BYTES + 1 + size_of::<Bytes>();

/// The send buffer holds one tick's datagrams, because state that waits any longer is stale.
pub(super) const DATAGRAMS_PER_FLUSH: usize = 128;

/// Only a backstop, since a server and a client have shorter timeouts of their own.
pub(super) const IDLE_TIMEOUT_MS: u32 = 120_000;

/// Keeps NAT mappings alive.
const KEEP_ALIVE: Duration = Duration::from_secs(5);

/// An acknowledgement travels with the next datagram. It gets a packet of its own at once only if a packet is missing,
/// or if more than this many have arrived. QUIC's default of one would answer every tick that has two datagrams.
const UNACKNOWLEDGED_PACKETS: u32 = 64;

/// The most that is buffered for a connection while it waits in the backlog.
const BACKLOG_BYTES_EACH: u64 = 8 * 1024;

const CONNECTION_ID_BYTES: usize = 8;

pub(super) fn endpoint() -> EndpointConfig {
    let mut settings = EndpointConfig::default();
    settings.cid_generator(connection_ids);
    settings
}

/// quinn's default ids have only 24 random bits, and it does not check that the id in a retry is free. With thousands of
/// connections, a joining client would now and then be given another's id, and could never finish its handshake.
fn connection_ids() -> Box<dyn ConnectionIdGenerator> {
    Box::new(RandomConnectionIdGenerator::new(CONNECTION_ID_BYTES))
}

pub(super) fn server(identity: &IdentityHandle) -> Result<ServerConfig, QuicError> {
    server_with(server_tls(identity, ALPN)?, transport())
}

/// HTTP/3 needs a few streams. The windows bound what a peer can make the server hold for them.
#[cfg(feature = "webtransport")]
pub(super) fn web_transport_server(identity: &IdentityHandle) -> Result<ServerConfig, QuicError> {
    let mut settings = transport();
    settings
        .max_concurrent_bidi_streams(VarInt::from_u32(1))
        // These are the control stream, QPACK's two, and room for the reserved types with which browsers test servers.
        .max_concurrent_uni_streams(VarInt::from_u32(8))
        .stream_receive_window(VarInt::from_u32(16 * 1024))
        .receive_window(VarInt::from_u32(32 * 1024));
    server_with(server_tls(identity, b"h3")?, settings)
}

pub(in crate::net::transport) fn server_tls(
    identity: &IdentityHandle,
    alpn: &[u8],
) -> Result<rustls::ServerConfig, QuicError> {
    let mut tls = rustls::ServerConfig::builder_with_provider(crypto::provider())
        .with_protocol_versions(&[&TLS13])
        .map_err(QuicError::tls)?
        .with_no_client_auth()
        .with_cert_resolver(identity.resolver());
    tls.alpn_protocols = vec![alpn.to_vec()];
    tls.send_tls13_tickets = 0;
    Ok(tls)
}

fn server_with(tls: rustls::ServerConfig, transport: TransportConfig) -> Result<ServerConfig, QuicError> {
    let mut settings = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).map_err(QuicError::tls)?));
    settings.transport_config(Arc::new(transport)).incoming_buffer_size(BACKLOG_BYTES_EACH);
    Ok(settings)
}

pub(super) fn client(trust: Trust) -> Result<ClientConfig, QuicError> {
    let mut tls = rustls::ClientConfig::builder_with_provider(crypto::provider())
        .with_protocol_versions(&[&TLS13])
        .map_err(QuicError::tls)?
        .dangerous()
        .with_custom_certificate_verifier(trust.verifier())
        .with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.to_vec()];
    tls.resumption = rustls::client::Resumption::disabled();
    let mut settings = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(QuicError::tls)?));
    settings.transport_config(Arc::new(transport()));
    Ok(settings)
}

fn transport() -> TransportConfig {
    let mut acknowledgements = AckFrequencyConfig::default();
    acknowledgements.ack_eliciting_threshold(UNACKNOWLEDGED_PACKETS.into()).reordering_threshold(VarInt::from_u32(1));
    let mut settings = TransportConfig::default();
    settings
        .ack_frequency_config(Some(acknowledgements))
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .receive_window(VarInt::from_u32(0))
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        .keep_alive_interval(Some(KEEP_ALIVE))
        // A lost first packet is then retransmitted after 0.3 s rather than 1 s.
        .initial_rtt(Duration::from_millis(100))
        .mtu_discovery_config(None)
        .congestion_controller_factory(Arc::new(FixedWindow::default()))
        // quinn reports one entry's overhead less than is free.
        .datagram_send_buffer_size(DATAGRAMS_PER_FLUSH * BUFFERED_DATAGRAM_BYTES + size_of::<Bytes>())
        // This buffer is emptied after every packet, but one packet may hold many small datagrams.
        .datagram_receive_buffer_size(Some(64 * 1024));
    settings
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_connection_ids_of_a_full_server_do_not_repeat() {
        let mut generator = connection_ids();
        assert_eq!((0..100_000).map(|_| generator.generate_cid()).collect::<HashSet<_>>().len(), 100_000);
    }

    #[test]
    fn the_name_and_the_datagram_size_of_the_wire_format_stay() {
        assert_eq!((ALPN, DATAGRAM_BYTES), (&b"netschema"[..], 1150));
    }
}
