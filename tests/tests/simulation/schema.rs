//! The protocol that the games are played in: a field of every audience and level, and calls of every routing.

use std::time::Duration;

use std::collections::BTreeMap;

use netschema_runtime::layout::Routing;
use netschema_runtime::*;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Body {
    #[net(each(range = -5000..=5000), position)]
    pub at: [i16; 2],
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Stats {
    #[net(once, max = 12)]
    pub name: String,
    #[net(notify)]
    pub x: u32,
    pub y: u32,
    #[net(max = 12)]
    pub title: Token,
    pub friend: NetId,
    #[net(audience = owner)]
    pub ammo: u16,
    #[net(audience = others)]
    pub bluff: u8,
    #[net(audience = owner | team, max = 12)]
    pub plan: String,
    #[net(audience = owner, max = 12)]
    pub password: Token,
    #[net(conditional, max = 12)]
    pub aura: String,
    #[net(level = foreground)]
    pub face: u8,
    #[net(level = midground)]
    pub coat: u8,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Pack {
    #[net(max = 4000)]
    pub items: Vec<u16>,
    #[net(max = 16)]
    pub pockets: BTreeMap<u8, u16>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub struct Pose {
    /// Counts the writes of a game, whoever makes them.
    pub stamp: u32,
    #[net(max = 2000)]
    pub trail: Vec<u8>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Frozen;

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(audience = team)]
pub struct Spy;

#[derive(Object, Clone, Debug, Default)]
pub struct Unit {
    pub body: Body,
    pub stats: Stats,
}

#[derive(Input, Clone, Debug, Default, PartialEq)]
pub struct Controls {
    pub heading: u8,
    #[net(pulse)]
    pub press: u16,
    /// In milliseconds.
    pub given_at: u32,
}

/// What every call carries.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Args {
    /// Counts the calls of a game, whoever makes them.
    pub number: u32,
    /// What its validator is to say.
    pub is_valid: bool,
    #[net(max = 3000)]
    pub padding: Vec<u8>,
}

/// A call of any RPC, as a handler or a validator is given it.
#[derive(Debug)]
pub struct Heard {
    pub kind: Kind,
    pub args: Args,
    pub target: NetId,
    /// [`ClientId::NONE`] for the server.
    pub caller: ClientId,
    pub by_owner: bool,
    pub tick: Tick,
    pub view_time: ViewTime,
}

impl Heard {
    fn of<R>(kind: Kind, args: &Args, call: &Call<R>) -> Self {
        let &Call { target, caller, by_owner, tick, view_time, .. } = call;
        let caller = if let Caller::Client(client) = caller { client } else { ClientId::NONE };
        Self { kind, args: args.clone(), target, caller, by_owner, tick, view_time }
    }
}

/// What `send` gives for a call that it accepts.
#[derive(Debug, PartialEq)]
pub enum Accepted {
    Call(Sent),
    Request(RequestId),
}

impl From<Sent> for Accepted {
    fn from(sent: Sent) -> Self {
        Self::Call(sent)
    }
}

impl From<RequestId> for Accepted {
    fn from(request: RequestId) -> Self {
        Self::Request(request)
    }
}

/// Declares the RPCs, each with the parameters of its `send`, and the protocols.
macro_rules! rpcs {
    (|$target:ident, $to:ident| $($name:ident($($parameter:ident),*) [$($attribute:tt)*];)+) => {
        $(
            #[derive(Rpc, Clone, Debug)]
            #[net($($attribute)*)]
            pub struct $name(pub Args);
        )+

        protocol! {
            pub Arena {
                objects: [Unit], states: [Body, Stats, Pack, Pose, Frozen, Spy],
                rpcs: [$($name),+], inputs: [Controls], audiences: [team],
            }
        }

        /// A build in which `Pack.items` has another `max`.
        pub mod other {
            use super::*;

            #[derive(Replicated)]
            pub struct Pack {
                #[net(max = 5000)]
                pub items: Vec<u16>,
                #[net(max = 16)]
                pub pockets: BTreeMap<u8, u16>,
            }

            protocol! {
                pub Other {
                    objects: [Unit], states: [Body, Stats, Pack, Pose, Frozen, Spy],
                    rpcs: [$($name),+], inputs: [Controls], audiences: [team],
                }
            }
        }

        /// One of the RPCs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind {
            $($name,)+
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            pub fn name(self) -> &'static str {
                [$(stringify!($name)),+][self as usize]
            }

            pub fn routing(self) -> &'static Routing {
                let ids = [$(<$name as RpcOf<Arena>>::ID),+];
                &Arena::TABLES.rpcs[usize::from(ids[self as usize].0)].routing
            }

            pub fn send(
                self,
                peer: &mut impl Peer<Protocol = Arena>,
                args: Args,
                $target: NetId,
                $to: ClientId,
            ) -> Result<Accepted, CallError> {
                match self {
                    $(Self::$name => $name(args).send(peer, $($parameter),*).map(Accepted::from),)+
                }
            }
        }

        /// Has `validator` decide on every RPC.
        pub fn validate_calls(server: &mut Server<Arena>, validator: impl Fn(Heard) -> bool + Clone + Send + 'static) {
            $(
                let validate = validator.clone();
                server.validate_calls::<$name>(move |_, call| validate(Heard::of(Kind::$name, &call.args.0, call)));
            )+
        }
    };
}

rpcs! { |target, to|
    Fire(target) [to = server, reliable, rate = 5, burst = 3];
    Thaw(target) [to = server, from = any, reliable, on = Frozen];
    Aim(target) [to = server, unreliable];
    Report() [to = server, reliable, global, unordered];
    Ask(target) [to = server, from = any, reliable, returns = u32, timeout = 2];
    Shout(target) [to = all, from = any, reliable, out_of_view = drop];
    Spark(target) [to = all, from = owner, unreliable];
    Deal(target) [to = all, from = owner, reliable, out_of_view = drop, channel = story];
    Hum(target) [to = all, from = any, unreliable, channel = story];
    Toll(target) [to = all, from = any, reliable, out_of_view = deliver, unordered];
    Blip() [to = all, from = any, unreliable, global, unordered];
    Wink(target) [to = others, from = any, reliable, out_of_view = drop, level = midground];
    Unlock(target) [to = others, from = any, reliable, out_of_view = queue, expires = 1];
    Chat() [to = others, from = any, reliable, global];
    Order(target) [to = team, from = any, reliable, out_of_view = deliver];
    Warn(target) [to = owner, from = any, reliable];
    Offer(target, to) [to = client, from = any, reliable, out_of_view = queue, expires = 1];
    Poll(target, to) [to = client, from = any, reliable, out_of_view = drop, returns = u32, timeout = 2];
}

/// The `expires` and `timeout` above.
pub const EXPIRY: Duration = Duration::from_secs(1);
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);

impl Kind {
    pub fn named(name: &str) -> Self {
        *Self::ALL.iter().find(|kind| kind.name() == name).unwrap()
    }

    pub fn is_request(self) -> bool {
        matches!(self, Self::Ask | Self::Poll)
    }
}

macro_rules! heard_from {
    ($rpc:ident: $($name:ident),+) => {
        impl From<&$rpc> for Heard {
            fn from(rpc: &$rpc) -> Self {
                match *rpc {
                    $($rpc::$name(ref call) => Self::of(Kind::$name, &call.args.0, call),)+
                    _ => unreachable!("the other RPCs have no call at this end"),
                }
            }
        }
    };
}

heard_from!(ArenaServerRpc: Fire, Thaw, Aim, Report, Ask, Shout, Spark, Deal, Hum, Toll, Blip);
heard_from!(ArenaClientRpc: Shout, Spark, Deal, Hum, Toll, Blip, Wink, Unlock, Chat, Order, Warn, Offer, Poll);
