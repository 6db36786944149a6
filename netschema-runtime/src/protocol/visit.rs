//! Code that runs once for each of a protocol's types, as an integration with an engine needs.
//!
//! A visitor states its own bounds on the types, and a protocol can be visited if all of its types meet them.
//!
//! ```
//! use netschema_runtime::visit::{States, TypeVisitor};
//! # use netschema_runtime::Replicated;
//! # #[derive(Replicated, Debug, Default)] struct Health { points: u8 }
//! # #[derive(Replicated, Debug, Default)] struct Stunned;
//! # netschema_runtime::protocol! { Game { states: [Health, Stunned] } }
//!
//! struct Defaults(Vec<String>);
//!
//! impl<S: Default + std::fmt::Debug> TypeVisitor<S> for Defaults {
//!     fn visit(&mut self) {
//!         self.0.push(format!("{:?}", S::default()));
//!     }
//! }
//!
//! let mut defaults = Defaults(Vec::new());
//! Game::visit_states(&mut defaults);
//! assert_eq!(defaults.0, ["Health { points: 0 }", "Stunned"]);
//! ```

use std::convert::Infallible;

/// A visitor that accepts the type `T`.
pub trait TypeVisitor<T> {
    /// Called once for `T`.
    fn visit(&mut self);
}

/// A protocol whose states can all be visited by `V`.
pub trait States<V> {
    /// Visits each state, by ascending [`StateId`](crate::StateId).
    fn visit_states(visitor: &mut V);
}

/// A protocol whose RPCs can all be visited by `V`.
pub trait Rpcs<V> {
    /// Visits each RPC, by ascending [`RpcId`](crate::RpcId).
    fn visit_rpcs(visitor: &mut V);
}

/// A visitor that accepts calls of the RPC `R`.
pub trait CallVisitor<R> {
    /// Receives one call.
    fn visit(&mut self, call: crate::Call<R>);
}

/// A protocol's enum of calls, or what one of its variants holds, if `V` can take every such call.
pub trait Calls<V> {
    /// Passes the call that this holds to `visitor`.
    fn visit_call(self, visitor: &mut V);
}

impl<R, V: CallVisitor<R>> Calls<V> for crate::Call<R> {
    fn visit_call(self, visitor: &mut V) {
        visitor.visit(self);
    }
}

impl<V> Calls<V> for Infallible {
    fn visit_call(self, _: &mut V) {
        match self {}
    }
}
