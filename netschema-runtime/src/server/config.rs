//! A server's settings.

use std::time::Duration;

use super::leave::OnLeave;
use crate::world::store::Retention;
use crate::{Bandwidth, Levels, Priorities};

const MAX_TICK_RATE: u32 = 1000;

/// The rewind window of a game that sets none.
const DEFAULT_WINDOW: Duration = Duration::from_secs(1);

/// At a low tick rate, a client's view time is nearly this many ticks old even on a perfect link.
const MIN_DEFAULT_WINDOW_TICKS: u64 = 12;

/// This bounds the number of versions that the store keeps of an object.
const MAX_WINDOW_TICKS: u64 = 1000;

/// A server's settings. The defaults suit a small game.
#[derive(Clone, Debug)]
#[must_use]
pub struct ServerConfig {
    pub(crate) tick_rate: u32,
    pub(crate) max_clients: usize,
    pub(crate) screen_joins: bool,
    pub(crate) compatible_clients: bool,
    pub(crate) bandwidth: Bandwidth,
    pub(crate) timeout: Duration,
    pub(crate) load_timeout: Duration,
    pub(crate) linger: Duration,
    pub(crate) keep_seats: Duration,
    pub(crate) inputs_only: bool,
    pub(crate) rewind_window: Option<Duration>,
    pub(crate) on_leave: OnLeave,
    pub(crate) request_timeout: Duration,
    pub(crate) call_expiry: Duration,
    pub(crate) max_events: usize,
    pub(crate) client_cache: usize,
    pub(crate) levels: Option<Levels>,
    pub(crate) priorities: Priorities,
    #[cfg(feature = "parallel")]
    pub(crate) parallel: bool,
    #[cfg(feature = "metrics")]
    pub(crate) metrics: Option<String>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            tick_rate: 30,
            max_clients: 1024,
            screen_joins: false,
            compatible_clients: false,
            bandwidth: Bandwidth::UpTo(2_000_000),
            timeout: Duration::from_secs(10),
            load_timeout: Duration::from_secs(60),
            linger: Duration::from_secs(3),
            keep_seats: Duration::from_secs(0),
            inputs_only: false,
            rewind_window: None,
            on_leave: OnLeave::Keep,
            request_timeout: Duration::from_secs(10),
            call_expiry: Duration::from_secs(10),
            max_events: 1 << 16,
            client_cache: 0,
            levels: None,
            priorities: Priorities::default(),
            #[cfg(feature = "parallel")]
            parallel: false,
            #[cfg(feature = "metrics")]
            metrics: None,
        }
    }
}

impl ServerConfig {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many times a second the game calls [`Server::send`](crate::Server::send), from 1 to 1,000. Default: 30.
    pub fn tick_rate(self, ticks_per_second: u32) -> Self {
        Self { tick_rate: ticks_per_second.clamp(1, MAX_TICK_RATE), ..self }
    }

    /// How many clients may be joined at once, counting those whose [seats are kept](Self::keep_seats). Any more are told
    /// [`Full`](crate::DisconnectReason::Full). Default: 1,024.
    pub fn max_clients(self, max_clients: usize) -> Self {
        Self { max_clients, ..self }
    }

    /// Whether each client waits for the game to answer its [`JoinRequested`](crate::ServerEvent::JoinRequested).
    /// Default: everyone is accepted.
    pub fn screen_joins(self, screen_joins: bool) -> Self {
        Self { screen_joins, ..self }
    }

    /// Whether to admit the clients of older and newer builds whose protocols are compatible, and
    /// [untyped clients](crate::untyped). Each is sent the server's tables once it has been accepted. Default: only clients
    /// with the server's fingerprint.
    pub fn compatible_clients(self, compatible_clients: bool) -> Self {
        Self { compatible_clients, ..self }
    }

    /// How much each client may be sent. Default: up to 2 MB a second.
    pub fn bandwidth(self, bandwidth: Bandwidth) -> Self {
        Self { bandwidth, ..self }
    }

    /// How long a client may stay silent, take to join, or be held back because the game does not poll its events.
    /// Default: 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long a client may stay silent from when it is [held](crate::Server::set_held) until it is in sync again. A game
    /// that loads a map often runs no frames meanwhile. QUIC gives up after two minutes whatever this says. Default: one minute.
    pub fn load_timeout(self, load_timeout: Duration) -> Self {
        Self { load_timeout, ..self }
    }

    /// How long a [kick](crate::Server::kick) or a [shutdown](crate::Server::shut_down) waits for the reliable calls that were
    /// made before it to arrive. Default: 3 seconds.
    pub fn linger(self, linger: Duration) -> Self {
        Self { linger, ..self }
    }

    /// How long a client's seat is kept after its connection is lost. The game is then told
    /// [`Dropped`](crate::ServerEvent::Dropped) in place of `Left`. A client that returns in time with its
    /// [token](crate::SeatToken) has its id, its objects and all that the game has set for it. Default: no seat is kept.
    pub fn keep_seats(self, keep_seats: Duration) -> Self {
        Self { keep_seats, ..self }
    }

    /// Has the server report to the recorder of the [`metrics`](https://docs.rs/metrics) crate, with `name` as the label
    /// `server`. Default: nothing is reported.
    #[cfg(feature = "metrics")]
    pub fn metrics(self, name: impl Into<String>) -> Self {
        Self { metrics: Some(name.into()), ..self }
    }

    /// Whether clients may send nothing but their login and their inputs. A call or a write then fails on the client,
    /// and a client that sends one anyway is disconnected. Default: they may send what the protocol allows.
    pub fn inputs_only(self, inputs_only: bool) -> Self {
        Self { inputs_only, ..self }
    }

    /// How far back a client's view time may be for [`Server::rewind`](crate::Server::rewind), up to 1,000 ticks. It
    /// should cover a round trip, two of the client's frames and six ticks. Every moving object keeps a version for
    /// each tick of the window. Default: one second, but a large world keeps that much only after the game's first
    /// `rewind`.
    pub fn rewind_window(self, rewind_window: Duration) -> Self {
        Self { rewind_window: Some(rewind_window), ..self }
    }

    /// What becomes of a leaving client's objects, unless that is [set for an object](crate::Server::set_on_leave).
    /// Default: they are kept, without an owner.
    pub fn on_leave(self, on_leave: OnLeave) -> Self {
        Self { on_leave, ..self }
    }

    /// How many objects each client keeps after they leave its view. When a cached object comes back, only its changes
    /// are sent. The server keeps a copy of each client's cached objects, and drops the oldest first. Default: none.
    pub fn client_cache(self, objects: usize) -> Self {
        Self { client_cache: objects, ..self }
    }

    /// Ranks each client's objects into levels. Default: everything is in the foreground.
    pub fn levels(self, levels: Levels) -> Self {
        Self { levels: Some(levels), ..self }
    }

    /// How objects are weighed for levels and under a budget.
    pub fn priorities(self, priorities: Priorities) -> Self {
        Self { priorities, ..self }
    }

    /// How long a request without a `timeout` waits for its reply. Default: 10 seconds.
    pub fn request_timeout(self, request_timeout: Duration) -> Self {
        Self { request_timeout, ..self }
    }

    /// How long a call with `out_of_view = queue` and no `expires` waits for its target. Default: 10 seconds.
    pub fn call_expiry(self, call_expiry: Duration) -> Self {
        Self { call_expiry, ..self }
    }

    /// Whether [`Server::send`](crate::Server::send) shares its per-client work among the threads of the rayon pool
    /// that it is called in. Each client gets the same bytes either way. A QUIC transport then also encrypts and sends
    /// on those threads, and decrypts on the pool that [`Server::receive`](crate::Server::receive) is called in.
    /// Default: one thread.
    #[cfg(feature = "parallel")]
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    pub(super) fn is_parallel(&self) -> bool {
        #[cfg(feature = "parallel")]
        return self.parallel;
        #[cfg(not(feature = "parallel"))]
        false
    }

    /// How many events may wait to be polled before clients are held back. Default: 65,536.
    pub fn max_events(self, max_events: usize) -> Self {
        Self { max_events: max_events.max(1), ..self }
    }

    /// How long the store keeps old versions for rewinding.
    pub(super) fn retention(&self) -> Retention {
        let ticks = |window: Duration| (window.as_secs_f64() * f64::from(self.tick_rate)).ceil() as u64;
        let window = self.rewind_window.map_or(ticks(DEFAULT_WINDOW).max(MIN_DEFAULT_WINDOW_TICKS), ticks);
        Retention::new(window.min(MAX_WINDOW_TICKS), self.rewind_window.is_some())
    }
}
