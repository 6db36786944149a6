//! The attributes that say who gets a value or a call, and under which guarantees.

/// How much of an object a client gets, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// The objects that matter most to a client.
    Foreground,
    /// The next in rank.
    Midground,
    /// Everything else in view.
    Background,
}

/// Where a call runs: its `to` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipients<'a> {
    /// On the server.
    Server,
    /// On the client that owns the target.
    Owner,
    /// On one client that the caller picks.
    Client,
    /// On the server and on every client.
    All,
    /// On every client but the target's owner, or for a global call, but the caller.
    Others,
    /// On the clients in a named audience.
    Audience(&'a str),
}

/// Who may make a call: its `from` attribute. The server always may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callers {
    /// No client.
    Server,
    /// The client that owns the target.
    Owner,
    /// Any client.
    Any,
}

/// What happens to a call for a client that lacks its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutOfView {
    /// That client is skipped.
    Drop,
    /// The server keeps the call until the target is in view.
    Queue {
        /// How long it is kept, in milliseconds; `None` is the server's setting.
        expires_ms: Option<u32>,
    },
    /// The call runs without its target.
    Deliver,
}

/// A call's route and guarantees, with every default filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Routing<'a> {
    /// Where it runs.
    pub to: Recipients<'a>,
    /// Who may make it.
    pub from: Callers,
    /// Whether it has no target object.
    pub global: bool,
    /// Whether it is sent again until it arrives.
    pub reliable: bool,
    /// Whether it runs in the order made, among the ordered calls of its channel.
    pub ordered: bool,
    /// Its channel, if not the target object's.
    pub channel: Option<&'a str>,
    /// What happens for a client that lacks the target.
    pub out_of_view: OutOfView,
    /// The farthest level that it reaches.
    pub level: Level,
    /// Calls a second from one client.
    pub rate: Option<f32>,
    /// Calls at once from one client; `None` is one second's worth.
    pub burst: Option<u32>,
    /// Whether the server needs a validator for it.
    pub validated: bool,
    /// How long a request waits for its reply, in milliseconds; `None` is the peer's setting.
    pub timeout_ms: Option<u32>,
}

/// Some of the clients that are sent a state or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience<'a> {
    /// Every client.
    All,
    /// The object's owner.
    Owner,
    /// Every client but the owner.
    Others,
    /// The clients that share a named audience with the object.
    Named(&'a str),
}

/// Who writes a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authority {
    /// The server.
    Server,
    /// The client that owns the object.
    Owner,
}

/// Which clients have an object in view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relevance {
    /// Those that the interest rules pick.
    Interest,
    /// All of them.
    Always,
    /// Only its owner.
    Owner,
}

/// The attributes of a field that are not about its encoding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Replication<'a> {
    /// Who is sent it; empty if its state decides.
    pub audience: &'a [Audience<'a>],
    /// The farthest level that it reaches; `None` if its state decides.
    pub level: Option<Level>,
    /// The most changes a second that clients are sent; `None` if its state decides.
    pub rate: Option<f32>,
    /// Whether the game switches it on and off for each object.
    pub conditional: bool,
    /// Whether it is fixed after the tick in which its state was added.
    pub once: bool,
    /// Whether a change raises an event.
    pub notify: bool,
    /// Whether it is the position of its object or its call, or one axis of that.
    pub position: bool,
    /// Whether it is sampled between ticks.
    pub interpolate: bool,
    /// Whether it is reset when an input is repeated for a lost one.
    pub pulse: bool,
    /// The names that it had in earlier builds.
    pub was: &'a [&'a str],
    /// Whether a build that lacks it is incompatible.
    pub required: bool,
}

impl Replication<'_> {
    /// No attributes.
    pub const NONE: Self = Self {
        audience: &[],
        level: None,
        rate: None,
        conditional: false,
        once: false,
        notify: false,
        position: false,
        interpolate: false,
        pulse: false,
        was: &[],
        required: false,
    };

    /// Whether it would mean nothing in a nested type.
    pub(crate) const fn belongs_to_a_state(&self) -> bool {
        let limits_sending = !self.audience.is_empty() || self.level.is_some() || self.rate.is_some();
        limits_sending || self.conditional || self.once || self.notify || self.pulse
    }
}
