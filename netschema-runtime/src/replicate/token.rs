//! Tells a peer the text behind each token's short id.
//!
//! Both ends store a token's text, and only the wire uses ids, so an id can be reassigned at any time. A definition is
//! sent in front of each use until it is acknowledged. A client is therefore sent only the texts that it may see.

use std::collections::VecDeque;

use crate::base::bits::{BitReader, Malformed, golomb_len};
use crate::net::connection::{Frame, PacketBuilder, PacketNumber, PacketOutcome};
use crate::value::heap::Blob;
use crate::world::tokens::{MAX_TEXT_BYTES, TABLE_SIZE, TokenTable};

/// The orders of the Golomb codes of an id and a length.
const ID_ORDER: u32 = 6;
const LEN_ORDER: u32 = 3;

/// The bits of the frame that defines `id`.
pub(crate) fn definition_bits(id: u32, table: &TokenTable) -> usize {
    let len = table.text(id).len() - 1;
    Frame::TAG_BITS + golomb_len(id.into(), ID_ORDER) + golomb_len(len as u64, LEN_ORDER) + 8 * len
}

#[derive(Debug)]
struct Definition {
    packet: PacketNumber,
    id: u32,
    serial: u64,
}

/// Tracks which definitions one peer has.
#[derive(Debug, Default)]
pub(crate) struct TokenSender {
    /// The acknowledged serial number for each id. It stops matching the table when the id is reassigned.
    known: Vec<u64>,
    in_flight: VecDeque<Definition>,
}

impl TokenSender {
    pub(crate) fn knows(&self, id: u32, table: &TokenTable) -> bool {
        self.known.get(id as usize) == Some(&table.serial(id))
    }

    /// Defines `id` in the open packet, unless that packet already does. The caller has reserved the room.
    pub(crate) fn define(&mut self, id: u32, table: &TokenTable, packets: &mut PacketBuilder<'_>) {
        let (packet, text) = (packets.number(), table.text(id));
        if self.in_flight.iter().rev().take_while(|sent| sent.packet == packet).any(|sent| sent.id == id) {
            return;
        }
        let out = packets.frame(Frame::Token);
        out.put_golomb(id.into(), ID_ORDER);
        out.put_golomb(text[0].into(), LEN_ORDER);
        text[1..].iter().for_each(|&byte| out.put(byte.into(), 8));
        self.in_flight.push_back(Definition { packet, id, serial: table.serial(id) });
    }

    pub(crate) fn on_outcome(&mut self, outcome: &PacketOutcome) {
        while let Some(Definition { id, serial, .. }) =
            self.in_flight.pop_front_if(|sent| sent.packet == outcome.number)
        {
            if outcome.acknowledged {
                self.known.resize(self.known.len().max(id as usize + 1), 0);
                self.known[id as usize] = serial;
            }
        }
    }
}

/// The definitions that have arrived.
#[derive(Debug, Default)]
pub(crate) struct TokenReceiver {
    texts: Vec<Option<Blob>>,
}

impl TokenReceiver {
    pub(crate) fn text_of(&self, id: u32) -> Option<Blob> {
        self.texts.get(id as usize)?.clone()
    }

    /// [`text_of`](Self::text_of) as a closure of one type, so that the readers which take it are compiled once.
    pub(crate) fn texts(&self) -> impl Fn(u32) -> Option<Blob> {
        |id| self.text_of(id)
    }

    pub(crate) fn read(&mut self, input: &mut BitReader<'_>) -> Result<(), Malformed> {
        let (id, len) = (input.get_golomb(ID_ORDER)?, input.get_golomb(LEN_ORDER)?);
        if id >= TABLE_SIZE as u64 || len > MAX_TEXT_BYTES as u64 {
            return Err(Malformed("a token beyond the table's bounds"));
        }
        let bytes = (0..len).map(|_| input.get(8).map(|byte| byte as u32));
        let text = std::iter::once(Ok(len as u32)).chain(bytes).collect::<Result<_, _>>()?;
        self.texts.resize(self.texts.len().max(id as usize + 1), None);
        self.texts[id as usize] = Some(text);
        Ok(())
    }
}
