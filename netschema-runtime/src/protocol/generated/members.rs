//! The traits through which derived objects, RPCs and inputs describe themselves to `protocol!`.
//!
//! A derive does not know which protocols will list its type, so these traits are generic over the protocol.

use std::convert::Infallible;
use std::fmt;

use netschema_layout::Relevance;

use super::shown;
use crate::protocol::rpc::{Call, CallInfo};
use crate::protocol::{CallPayload, Protocol, StateVisitor};
use crate::value::codec::encoding::TopLevel;
use crate::value::codec::{DecodeError, DecodeErrorKind, Replicated};
use crate::value::layout::{Target, TypeDescriptor};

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
    /// Its `was`.
    const WAS: &'static [&'static str] = &[];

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

/// An RPC whose `on`, if it has one, is in the protocol `P`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an RPC", note = "add `#[derive(Rpc)]` to it")]
pub trait RpcIn<P> {
    /// What its target must be.
    const ON: Option<Target>;
}

/// An input.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an input", note = "add `#[derive(Input)]` to it")]
pub trait Input: Replicated {
    /// Its descriptor. `protocol!` uses this name so that listing a type that is not an input gives a clear error.
    const INPUT: &'static TypeDescriptor = Self::DESCRIPTOR;
}

impl<R: Replicated> CallPayload for Call<R> {
    fn decode(info: CallInfo, args: &[u8]) -> Result<Self, DecodeError> {
        // `map` would be compiled again for each RPC, together with its closure.
        match R::decode(args) {
            Ok(args) => Ok(Call::new(info, args)),
            Err(error) => Err(error),
        }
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
