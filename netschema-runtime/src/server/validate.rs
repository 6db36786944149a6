//! The types with which the game validates what owners write.

use std::fmt;
use std::marker::PhantomData;

use crate::protocol::{Protocol, State};
use crate::replicate::owner_write::ReceivedWrite;
use crate::value::codec::{LaneReader, QuantizeBuffer, quantize_into};
use crate::world::store::Store;
use crate::{ClientId, Error, NetId, Tick, ViewTime};

/// An owner's write of the state `S`, as a [validator](crate::Server::validate_writes) sees it.
#[non_exhaustive]
pub struct OwnerWrite<'a, P, S> {
    /// The object.
    pub id: NetId,
    /// Its owner.
    pub client: ClientId,
    /// The value that the server has.
    pub old: S,
    /// The value that the owner wrote. The owner may have written others in between, which were lost or overtaken.
    pub new: S,
    /// The server's tick.
    pub tick: Tick,
    /// The tick of the last write or correction, or else the tick in which the client became the owner. Several writes
    /// can arrive in one tick, so a limit on speed needs some slack.
    pub since: Tick,
    /// When the owner made the write, by its estimate of the server's time. A cheating client can claim any time.
    pub made_at: ViewTime,
    /// Whether the owner marked the write as a [teleport](crate::Client::teleport).
    pub is_teleport: bool,
    store: &'a Store,
    protocol: PhantomData<fn() -> P>,
}

impl<P: Protocol, S> OwnerWrite<'_, P, S> {
    /// A state of this or any other object, as [`Server::get`](crate::Server::get) gives it.
    pub fn get<T: State<P>>(&self, id: NetId) -> Option<T> {
        let row = self.store.get(id).ok()?.newest().written_row(T::ID)?;
        Some(T::dequantize(&mut LaneReader::new(row, &self.store.tables.state(T::ID).format)))
    }
}

impl<P, S: fmt::Debug> fmt::Debug for OwnerWrite<'_, P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnerWrite")
            .field("id", &self.id)
            .field("client", &self.client)
            .field("old", &self.old)
            .field("new", &self.new)
            .finish_non_exhaustive()
    }
}

/// What becomes of an [`OwnerWrite`]. Unless it is accepted, the owner is [corrected](crate::ClientEvent::Corrected).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteVerdict<S> {
    /// It is stored and passed on.
    Accept,
    /// The state stays as it was.
    Refuse,
    /// This value is stored in its place.
    Amend(S),
}

/// Why the server did not take an owner's write.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteRefusal {
    /// The validator refused it.
    Validator,
    /// The owner is [read-only](crate::Server::set_read_only).
    ReadOnly,
    /// The write, or the validator's amendment, changes a `once` field, has a reference to the wrong kind of object or
    /// cannot be stored.
    Invalid(Error),
}

/// A validator without its types. It is given the tick of the state's last write, and leaves an amended value in the
/// buffer.
pub(super) type Validator =
    Box<dyn FnMut(&ReceivedWrite, Tick, &Store, &mut QuantizeBuffer) -> Result<WriteVerdict<()>, Error> + Send>;

pub(super) fn erase_types<P: Protocol, S: State<P>>(
    mut validator: impl FnMut(OwnerWrite<'_, P, S>) -> WriteVerdict<S> + Send + 'static,
) -> Validator {
    Box::new(move |&ReceivedWrite { client, id, ref value, made_at, is_teleport, .. }, since, store, buffer| {
        let (format, stored) = (&store.tables.state(S::ID).format, store.previous(id, S::ID)?);
        let (old, new) = (S::dequantize(&mut LaneReader::new(stored, format)), S::dequantize(&mut value.read(format)));
        let write = OwnerWrite {
            id,
            client,
            old,
            new,
            tick: store.tick(),
            since,
            made_at,
            is_teleport,
            store,
            protocol: PhantomData,
        };
        Ok(match validator(write) {
            WriteVerdict::Accept => WriteVerdict::Accept,
            WriteVerdict::Refuse => WriteVerdict::Refuse,
            WriteVerdict::Amend(state) => WriteVerdict::Amend(quantize_into(buffer, &state, format)?),
        })
    })
}
