//! What can be predicted: a state, or several that step together.

use crate::protocol::{Protocol, State};
use crate::value::codec::{self, Replicated, ValueError};
use crate::{Client, NetId};

/// A state of the protocol `P` that is `Clone`, an `Option` of one for objects that may lack it, or a tuple of two to four
/// of these. Tuples can be nested. `M` only tells those cases apart, and is always inferred.
///
/// A state with a `rate` cannot be predicted, and fails the build:
///
/// ```compile_fail,E0080
/// # use netschema_runtime::{Client, Input, Predicted, Replicated, protocol};
/// #[derive(Replicated, Clone)]
/// struct Body {
///     x: i32,
///     #[net(rate = 1)]
///     ping: u16,
/// }
/// # #[derive(Input)] struct Controls;
/// # protocol!(Game { states: [Body], inputs: [Controls] });
///
/// fn predict(client: &mut Client<Game>, body: &mut Predicted<Body>) {
///     body.update(client, |body, _: &Controls, _| body.x += 1);
/// }
/// # fn main() { std::hint::black_box(predict as fn(_, _)); }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be predicted",
    note = "it must be a state of the protocol `{P}` that is `Clone`, an `Option` of one, or a tuple of two to four of those"
)]
pub trait Predictable<P: Protocol, M>: Stepped<P, M> {}

impl<P: Protocol, M, S: Stepped<P, M>> Predictable<P, M> for S {}

/// The methods behind [`Predictable`]. This trait is exported only to the bindings, which seals that one and keeps these names from
/// clashing with those of `Replicated`.
pub trait Stepped<P: Protocol, M>: Clone {
    /// The newest value from the server, with the `skip` fields of `like`.
    fn read(client: &Client<P>, id: NetId, like: Option<&Self>) -> Option<Self>;

    /// The value at the render time, with the `skip` fields of this one.
    fn interpolated(&self, client: &Client<P>, id: NetId) -> Self;

    /// Snaps each state, and returns the first error. A state that does not fit returns to its `previous` value, as on
    /// a server whose `set` was refused.
    fn snap(&mut self, previous: &Self) -> Result<(), ValueError>;

    /// Whether both are the same when quantized.
    fn agrees(&self, other: &Self) -> bool;

    /// This value, with its `interpolate` fields moved by a `fraction` of the difference between `from` and `to`.
    fn shifted(&self, from: &Self, to: &Self, fraction: f64) -> Self;
}

impl<P: Protocol, S: State<P> + Clone> Stepped<P, ()> for S {
    fn read(client: &Client<P>, id: NetId, like: Option<&Self>) -> Option<Self> {
        // A prediction is checked against the server's state of one tick, and a field with a `rate` may be older.
        const {
            assert!(
                !S::DESCRIPTOR.has_rate(),
                "a state with a `rate` cannot be predicted; move the fields that have one to another state"
            );
        }
        let Some(mut state) = like.cloned() else { return client.get(id) };
        client.read_into(id, &mut state).then_some(state)
    }

    fn interpolated(&self, client: &Client<P>, id: NetId) -> Self {
        let mut state = self.clone();
        client.sample_into(id, &mut state);
        state
    }

    fn snap(&mut self, previous: &Self) -> Result<(), ValueError> {
        Replicated::snap(self).inspect_err(|_| self.clone_from(previous))
    }

    fn agrees(&self, other: &Self) -> bool {
        codec::agree(self, other)
    }

    fn shifted(&self, from: &Self, to: &Self, fraction: f64) -> Self {
        let mut state = self.clone();
        codec::shift(&mut state, from, to, fraction);
        state
    }
}

impl<P: Protocol, M, S: Stepped<P, M>> Stepped<P, Option<M>> for Option<S> {
    fn read(client: &Client<P>, id: NetId, like: Option<&Self>) -> Option<Self> {
        Some(S::read(client, id, like.and_then(Option::as_ref)))
    }

    fn interpolated(&self, client: &Client<P>, id: NetId) -> Self {
        Some(self.as_ref()?.interpolated(client, id))
    }

    fn snap(&mut self, previous: &Self) -> Result<(), ValueError> {
        match (self.as_mut(), previous) {
            (None, _) => Ok(()),
            (Some(state), Some(previous)) => state.snap(previous),
            (Some(state), None) => state.snap(&state.clone()).inspect_err(|_| *self = None),
        }
    }

    fn agrees(&self, other: &Self) -> bool {
        self.as_ref().zip(other.as_ref()).map_or(self.is_none() && other.is_none(), |(a, b)| a.agrees(b))
    }

    fn shifted(&self, from: &Self, to: &Self, fraction: f64) -> Self {
        match (self, from, to) {
            (Some(state), Some(from), Some(to)) => Some(state.shifted(from, to, fraction)),
            _ => self.clone(),
        }
    }
}

macro_rules! tuples {
    ($($($state:ident $marker:ident $index:tt)*;)*) => {$(
        impl<P: Protocol, $($marker, $state: Stepped<P, $marker>),*> Stepped<P, ($($marker),*)> for ($($state),*) {
            fn read(client: &Client<P>, id: NetId, like: Option<&Self>) -> Option<Self> {
                Some(($($state::read(client, id, like.map(|like| &like.$index))?),*))
            }

            fn interpolated(&self, client: &Client<P>, id: NetId) -> Self {
                ($(self.$index.interpolated(client, id)),*)
            }

            fn snap(&mut self, previous: &Self) -> Result<(), ValueError> {
                Ok(())$(.and(self.$index.snap(&previous.$index)))*
            }

            fn agrees(&self, other: &Self) -> bool {
                $(self.$index.agrees(&other.$index))&&*
            }

            fn shifted(&self, from: &Self, to: &Self, fraction: f64) -> Self {
                ($(self.$index.shifted(&from.$index, &to.$index, fraction)),*)
            }
        }
    )*};
}

tuples! {
    A MA 0 B MB 1;
    A MA 0 B MB 1 C MC 2;
    A MA 0 B MB 1 C MC 2 D MD 3;
}
