//! The settings of a connection.

use std::ffi::{c_char, c_void};
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use netschema_bindings::{Client, Error, ErrorCode, Schema};
use netschema_runtime::transport::quic::{QuicClient, Trust};
use netschema_runtime::{Bandwidth, ClientConfig, SeatToken};

use crate::boundary::{bytes, elements, text};

/// How to connect. Start from all zeros, which is the default of each setting. Strings are UTF-8 and end in a zero.
/// Give an address, and either a certificate hash or a server name.
#[repr(C)]
pub struct Config {
    /// The server, such as `127.0.0.1:7777` or `play.example.com:7777`.
    pub address: *const c_char,
    /// The SHA-256 of the one certificate to accept, in hexadecimal, or null.
    pub certificate_hash: *const c_char,
    /// The name that the server's certificate must be valid for, or null.
    pub server_name: *const c_char,
    /// With a server name, the authorities to trust, as PEM. If it is null, they are the system's.
    pub roots: *const c_char,
    /// What the server's game sees when it decides whether to accept this client. It is at most 16 KiB.
    pub credentials: *const c_void,
    /// The bytes of the credentials.
    pub credentials_size: usize,
    /// The 16 bytes of an earlier client's seat token, or null.
    pub seat_token: *const u8,
    /// About how much memory objects may take. The default is 1 GiB.
    pub max_state_bytes: usize,
    /// How long the server may stay silent. The default is 10 seconds.
    pub timeout_ms: u32,
    /// How long a request without a `timeout` waits. The default is 10 seconds.
    pub request_timeout_ms: u32,
    /// How long a client that leaves waits for its last reliable calls to arrive. The default is 3 seconds.
    pub linger_ms: u32,
    /// How many bytes a second may be sent. The default is 500,000.
    pub bandwidth: u32,
    /// How many events may wait to be polled. The default is 65,536.
    pub max_events: u32,
    /// How many objects the client will hold. The default is 1,048,576.
    pub max_objects: u32,
    /// If `has_render_margin`, how many updates may be lost in a row without a pause in what is shown. The default is 1.
    pub render_margin: u32,
    /// Whether `render_margin` is given.
    pub has_render_margin: bool,
    /// Whether a lost connection is final. By default the client returns to its seat, if the server keeps seats.
    pub no_reconnect: bool,
}

impl Config {
    /// Each pointer must be null, or valid as its field says.
    pub(crate) unsafe fn connect(&self, schema: &Schema) -> Result<Client, Error> {
        // SAFETY: the caller promises that the pointers are valid.
        let (address, trust, settings) = unsafe { (text(self.address, "address")?, self.trust()?, self.settings()?) };
        let address = address.ok_or_else(|| Error::new(ErrorCode::NullPointer, "`address` is null"))?;
        let failed = |error: &dyn std::fmt::Display| {
            Error::new(ErrorCode::Transport, format_args!("cannot connect to `{address}`: {error}"))
        };
        // The name is resolved once, so that no attempt to reconnect blocks a frame.
        let addresses: Vec<SocketAddr> = address.to_socket_addrs().map_err(|error| failed(&error))?.collect();
        let open = move || QuicClient::connect(addresses.as_slice(), trust.clone());
        let mut client = Client::connect(schema, open().map_err(|error| failed(&error))?, settings);
        if !self.no_reconnect {
            client.connection_mut().reconnect_with(open);
        }
        Ok(client)
    }

    unsafe fn trust(&self) -> Result<Trust, Error> {
        // SAFETY: the caller promises that the pointers are valid.
        let given = unsafe {
            (
                text(self.certificate_hash, "certificate_hash")?,
                text(self.server_name, "server_name")?,
                text(self.roots, "roots")?,
            )
        };
        let trust = match given {
            (Some(hash), None, None) => hash.parse().map(Trust::pinned),
            (None, Some(name), Some(roots)) => Trust::chain(name, roots),
            (None, Some(name), None) => Trust::system(name),
            _ => {
                let message = "give either `certificate_hash`, or `server_name` with or without `roots`";
                return Err(Error::new(ErrorCode::InvalidArgument, message));
            }
        };
        trust.map_err(|error| Error::new(ErrorCode::InvalidArgument, error))
    }

    unsafe fn settings(&self) -> Result<ClientConfig, Error> {
        type Setter = fn(ClientConfig, u32) -> ClientConfig;
        // SAFETY: the caller promises that the pointers are valid.
        let credentials = unsafe { bytes(self.credentials, self.credentials_size, "credentials")? };
        // SAFETY: likewise.
        let token = unsafe { elements(self.seat_token, if self.seat_token.is_null() { 0 } else { 16 }, "seat_token")? };
        let mut config = ClientConfig::new().credentials(credentials);
        if let Ok(token) = token.try_into() {
            config = config.seat_token(SeatToken::from_bytes(token));
        }
        if self.max_state_bytes != 0 {
            config = config.max_state_bytes(self.max_state_bytes);
        }
        if self.has_render_margin {
            config = config.render_margin(self.render_margin);
        }
        let numbers: [(u32, Setter); 6] = [
            (self.timeout_ms, |config, ms| config.timeout(Duration::from_millis(ms.into()))),
            (self.request_timeout_ms, |config, ms| config.request_timeout(Duration::from_millis(ms.into()))),
            (self.linger_ms, |config, ms| config.linger(Duration::from_millis(ms.into()))),
            (self.bandwidth, |config, bytes| config.bandwidth(Bandwidth::UpTo(bytes))),
            (self.max_events, |config, count| config.max_events(count as usize)),
            (self.max_objects, |config, count| config.max_objects(count as usize)),
        ];
        Ok(numbers
            .into_iter()
            .filter(|&(number, _)| number != 0)
            .fold(config, |config, (number, set)| set(config, number)))
    }
}
