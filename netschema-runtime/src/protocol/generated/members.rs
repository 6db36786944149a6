//! What the derives tell `protocol!` about objects, RPCs and inputs, which do not know their protocols.

use std::convert::Infallible;
use std::fmt;

use netschema_layout::{Layout, Relevance, Routing, Target, TypeDescriptor};

use super::shown;
use crate::protocol::rpc::{Call, CallInfo};
use crate::protocol::{Protocol, StateVisitor};
use crate::value::codec::encoding::TopLevel;
use crate::value::codec::{DecodeError, DecodeErrorKind, Replicated, ValueError};

/// An object whose states are all in the protocol `P`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an object", note = "add `#[derive(Object)]` to it")]
pub trait ObjectIn<P: Protocol> {
    /// The ids of its states.
    const STATES: &'static [u16];
    /// Its `priority`.
    const PRIORITY: f32;
    /// Its `rate`.
    const RATE: Option<f32>;
    /// Its `relevance`.
    const RELEVANCE: Relevance;

    /// Shows `visitor` each of its states.
    fn visit<V: StateVisitor<P>>(&self, visitor: &mut V) -> Result<(), V::Error>;
}

/// What an RPC's `on` may name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an object nor a state of the protocol `{P}`",
    note = "an RPC's `on` names it, so `protocol!` must list it under `objects` or `states`"
)]
pub trait TargetIn<P> {
    /// Its place in the tables.
    const TARGET: Target;
}

/// An RPC.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an RPC", note = "add `#[derive(Rpc)]` to it")]
pub trait Rpc: Replicated {
    /// Its route and guarantees.
    const ROUTING: Routing;
    /// The layout of its reply.
    const REPLY: Option<&'static Layout> = None;
    /// Its [`Call`], or an uninhabited type if it cannot run on the server.
    type OnServer: CallPayload;
    /// Its [`Call`], or an uninhabited type if it cannot run on a client.
    type OnClient: CallPayload;
}

/// An RPC whose `on`, if it has one, is in the protocol `P`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an RPC", note = "add `#[derive(Rpc)]` to it")]
pub trait RpcIn<P> {
    /// What its target must be.
    const ON: Option<Target>;
}

/// An RPC with a reply.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no reply",
    note = "declare one with `-> TYPE`, or `returns = TYPE`"
)]
pub trait Request: Rpc {
    /// What it returns.
    type Reply;

    /// Appends a reply, padded to whole bytes.
    #[doc(hidden)]
    fn write_reply(reply: &Self::Reply, out: &mut Vec<u8>) -> Result<(), ValueError>;

    /// Reads a reply that fills `bytes`.
    #[doc(hidden)]
    fn read_reply(bytes: &[u8]) -> Result<Self::Reply, DecodeError>;
}

/// An input.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an input", note = "add `#[derive(Input)]` to it")]
pub trait Input: Replicated {
    /// Its descriptor, by a name that only an input has.
    const INPUT: &'static TypeDescriptor = Self::DESCRIPTOR;
}

/// The payload of a variant of an RPC enum.
pub trait CallPayload: Sized {
    /// Reads a call that has arrived.
    fn decode(info: CallInfo, args: &[u8]) -> Result<Self, DecodeError>;

    /// Prints the variant `name`, whether or not the arguments implement `Debug`.
    fn show(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

impl<R: Replicated> CallPayload for Call<R> {
    fn decode(info: CallInfo, args: &[u8]) -> Result<Self, DecodeError> {
        R::decode(args).map(|args| Call::new(info, args))
    }

    fn show(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = fmt::from_fn(|f| {
            f.debug_struct("Call")
                .field("args", &shown::<TopLevel, R>(&self.args))
                .field("target", &self.target)
                .field("caller", &self.caller)
                .field("by_owner", &self.by_owner)
                .field("tick", &self.tick)
                .field("view_time", &self.view_time)
                .finish()
        });
        f.debug_tuple(name).field(&call).finish()
    }
}

impl CallPayload for Infallible {
    fn decode(_: CallInfo, _: &[u8]) -> Result<Self, DecodeError> {
        Err(unexpected_call())
    }

    fn show(&self, _: &str, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

/// The error for a call that does not exist, or that does not run on this side.
pub fn unexpected_call() -> DecodeError {
    DecodeErrorKind::UnexpectedCall.into()
}
