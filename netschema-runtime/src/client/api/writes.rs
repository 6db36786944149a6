//! The part of a client's API that writes the states of its own objects.

use crate::client::translate::{AsRead, Translator};
use crate::protocol::{Protocol, State};
use crate::value::codec::kinds::{self, Kinds};
use crate::value::codec::{LaneReader, QuantizeBuffer, quantize_into, words_of};
use crate::value::format::RowFormat;
use crate::value::heap::Row;
use crate::{Client, Error, NetId, StateId};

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
        if let Some(translator) = self.core.translator().cloned() {
            let as_read = |words: &[u32]| words_of(&S::dequantize(&mut LaneReader::inline(words)));
            return self.set_translated(&translator, id, S::ID, &words_of(state)?, &as_read);
        }
        kinds::check_value(state, self.core.replica())?;
        let requantize = |buffer: &mut QuantizeBuffer, format: &RowFormat, row: Row<'_>| {
            quantize_into(buffer, &S::dequantize(&mut LaneReader::new(row, format)), format).is_ok()
        };
        self.core.set(id, S::ID, |buffer, format, _, _| Ok(quantize_into(buffer, state, format)?), requantize)
    }

    pub(in crate::client) fn set_translated(
        &mut self,
        translator: &Translator,
        id: NetId,
        state: StateId,
        words: &[u32],
        as_read: AsRead<'_>,
    ) -> Result<(), Error> {
        let own = self.core.build().own.state(state);
        let Some(shared) = translator.state(state) else {
            return if own.is_owned { Ok(()) } else { Err(Error::ServerAuthority { state: own.name }) };
        };
        let quantize = |buffer: &mut QuantizeBuffer, format: &RowFormat, old: Row<'_>, kinds: &dyn Kinds| {
            buffer.load(shared.write(words, Some((old, as_read)), format, Some(kinds))?.row(), format);
            Ok(())
        };
        let requantize = |buffer: &mut QuantizeBuffer, format: &RowFormat, old: Row<'_>| {
            let written = as_read(&shared.read(old, format))
                .and_then(|words| shared.write(&words, Some((old, as_read)), format, None));
            written.map(|value| buffer.load(value.row(), format)).is_ok()
        };
        self.core.set(id, shared.id, quantize, requantize)
    }

    /// Marks this frame's [writes](Self::set) to an object as a jump, so that no other client shows the object between
    /// the two places. This client must own the object. The mark reaches the server even if packets are lost.
    pub fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        self.core.teleport(id)
    }

    /// Whether [`set`](Self::set) may write the state `S` of an object.
    pub fn can_set<S: State<P>>(&self, id: NetId) -> bool {
        self.can_set_state(id, S::ID)
    }

    pub(in crate::client) fn can_set_state(&self, id: NetId, own: StateId) -> bool {
        self.core.membership().zip(self.server_state(own)).is_some_and(|(membership, state)| {
            !membership.parameters.inputs_only && membership.write_epoch(self.core.replica(), id, state).is_some()
        })
    }
}
