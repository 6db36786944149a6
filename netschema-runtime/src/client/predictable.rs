//! What can be predicted: a state, or several that step together.

use crate::protocol::{Protocol, State};
use crate::value::codec::{self, Replicated, ValueError};
use crate::{Client, NetId};

/// A state of the protocol `P` that is `Clone`, or a tuple of two to four. `M` only tells those cases apart, and is
/// always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be predicted",
    note = "it must be a state of the protocol `{P}` that is `Clone`, or a tuple of two to four of those"
)]
/// A state of the protocol `P` that is `Clone`, or a tuple of two to four such states. `M` only tells those cases
/// apart, and is always inferred.
pub trait Predictable<P: Protocol, M>: Stepped<P, M> {}

impl<P: Protocol, M, S: Stepped<P, M>> Predictable<P, M> for S {}

/// The methods behind [`Predictable`]. This trait is not exported, which seals that one and keeps these names from
/// clashing with those of `Replicated`.
pub trait Stepped<P: Protocol, M>: Clone {
    /// The newest value from the server, with the `skip` fields of `like`.
    fn read(client: &Client<P>, id: NetId, like: Option<&Self>) -> Option<Self>;

    /// Snaps each state, and returns the first error. A state that does not fit returns to its `previous` value, as on
    /// a server whose `set` was refused.
    fn snap(&mut self, previous: &Self) -> Result<(), ValueError>;

    /// Whether both are the same when quantized.
    fn agrees(&self, other: &Self) -> bool;

    /// This value, with its `interpolate` fields `fraction` of the way to `other`.
    fn blend(&self, other: &Self, fraction: f64) -> Self;
}

impl<P: Protocol, S: State<P> + Clone> Stepped<P, ()> for S {
    fn read(client: &Client<P>, id: NetId, like: Option<&Self>) -> Option<Self> {
        let Some(mut state) = like.cloned() else { return client.get(id) };
        client.read_into(id, &mut state).then_some(state)
    }

    fn snap(&mut self, previous: &Self) -> Result<(), ValueError> {
        Replicated::snap(self).inspect_err(|_| self.clone_from(previous))
    }

    fn agrees(&self, other: &Self) -> bool {
        codec::agree(self, other)
    }

    fn blend(&self, other: &Self, fraction: f64) -> Self {
        let mut blended = self.clone();
        codec::blend_into(&mut blended, other, fraction);
        blended
    }
}

macro_rules! tuples {
    ($($len:literal: $($state:ident $index:tt)*;)*) => {$(
        impl<P: Protocol, $($state: Stepped<P, ()>),*> Stepped<P, [(); $len]> for ($($state),*) {
            fn read(client: &Client<P>, id: NetId, like: Option<&Self>) -> Option<Self> {
                Some(($($state::read(client, id, like.map(|like| &like.$index))?),*))
            }

            fn snap(&mut self, previous: &Self) -> Result<(), ValueError> {
                Ok(())$(.and(self.$index.snap(&previous.$index)))*
            }

            fn agrees(&self, other: &Self) -> bool {
                $(self.$index.agrees(&other.$index))&&*
            }

            fn blend(&self, other: &Self, fraction: f64) -> Self {
                ($(self.$index.blend(&other.$index, fraction)),*)
            }
        }
    )*};
}

tuples! {
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
}
