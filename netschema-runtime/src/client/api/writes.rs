//! The part of a client's API that writes the states of its own objects.

use crate::protocol::{Protocol, State, is_owned};
use crate::value::codec::{LaneReader, QuantizeBuffer, kinds, quantize_into};
use crate::value::format::RowFormat;
use crate::value::heap::Row;
use crate::{Client, Error, NetId};

/// Owner authority.
impl<P: Protocol> Client<P> {
    /// Writes a state with `authority = owner`. This client must own the object, and the object must have the state.
    ///
    /// The client reads the new value at once, and keeps reading it unless the server
    /// [corrects](crate::ClientEvent::Corrected) it. Only changes are sent, so a game may set the state in every frame.
    ///
    /// A field that this client is not sent keeps the value that the server has. Changing a field that no owner is ever
    /// sent is an error, unless the whole state is hidden from its owner. For such a state, the write has the fields
    /// that this client has changed.
    pub fn set<S: State<P>>(&mut self, id: NetId, state: &S) -> Result<(), Error> {
        kinds::check_value(state, self.core.replica())?;
        let requantize = |buffer: &mut QuantizeBuffer, format: &RowFormat, row: Row<'_>| {
            quantize_into(buffer, &S::dequantize(&mut LaneReader::new(row, format)), format).is_ok()
        };
        self.core.set(id, S::ID, |buffer, format| Ok(quantize_into(buffer, state, format)?), requantize)
    }

    /// Marks this frame's [writes](Self::set) to an object as a jump, so that no other client shows the object between
    /// the two places. This client must own the object. The mark reaches the server even if packets are lost.
    pub fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        self.core.teleport(id)
    }

    /// Whether [`set`](Self::set) may write the state `S` of an object.
    pub fn can_set<S: State<P>>(&self, id: NetId) -> bool {
        self.core.membership().is_some_and(|membership| {
            !membership.parameters.inputs_only && membership.write_epoch(self.core.replica(), id, S::ID).is_some()
        })
    }

    /// A reader of what this client has written to an object's state, unless that write is void.
    #[inline]
    pub(super) fn own_write<S: State<P>>(&self, id: NetId) -> Option<LaneReader<'_>> {
        // Every read of a state comes through here, so states that no owner writes are ruled out at compile time.
        if const { !is_owned::<S>() } {
            return None;
        }
        let write_epoch = self.core.membership()?.write_epoch(self.core.replica(), id, S::ID)?;
        let row = self.core.session()?.writes().get(id, S::ID, write_epoch)?;
        Some(LaneReader::new(row, &self.core.tables().state(S::ID).format))
    }
}
