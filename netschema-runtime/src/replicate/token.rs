//! Short ids for tokens.
//!
//! Both stores hold a token's text, and only the wire uses ids, so an id can be given to another text at any time. A
//! definition rides in front of each use until it is acknowledged, so a client is sent only the texts that it may see.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::base::bits::{BitReader, Malformed, golomb_len};
use crate::net::connection::{Frame, PacketBuilder, PacketNumber, PacketOutcome};
use crate::value::form::{GroupKind, Sequence};
use crate::value::heap::Blob;

/// How many tokens have an id. Beyond that, the ones least in use are written in full.
const TABLE_SIZE: usize = 4096;

/// A longer token is always written in full.
const MAX_TEXT_BYTES: usize = 200;

const ID_ORDER: u32 = 6;
const LEN_ORDER: u32 = 3;

#[derive(Debug)]
struct Entry {
    text: Blob,
    /// Tells this text from every other that has had its id. Never 0.
    serial: u64,
    used: bool,
}

/// The ids of the tokens in a store, shared by all its connections.
#[derive(Debug, Default)]
pub(crate) struct TokenTable {
    ids: FxHashMap<Blob, u32>,
    entries: Vec<Entry>,
    serial: u64,
    /// The next entry to consider for eviction.
    hand: usize,
}

impl TokenTable {
    pub(crate) fn id_of(&self, text: &[u32]) -> Option<u32> {
        self.ids.get(text).copied()
    }

    /// Gives an id to every token in a blob.
    pub(crate) fn intern_all(&mut self, blob: &[u32], sequence: &Sequence) {
        if sequence.token {
            return self.intern(blob);
        }
        if !holds_tokens(sequence) {
            return;
        }
        let mut rest = &blob[1..];
        for group in (0..blob[0]).flat_map(|_| &sequence.element.groups) {
            rest = match &group.kind {
                GroupKind::Sequence(nested) => {
                    let (blob, rest) = rest[1..].split_at(rest[0] as usize);
                    self.intern_all(blob, nested);
                    rest
                }
                _ => &rest[group.lanes().len()..],
            };
        }
    }

    fn intern(&mut self, text: &[u32]) {
        if let Some(id) = self.id_of(text) {
            self.entries[id as usize].used = true;
            return;
        }
        if !(1..=MAX_TEXT_BYTES).contains(&(text.len() - 1)) {
            return;
        }
        self.serial += 1;
        let entry = Entry { text: text.into(), serial: self.serial, used: false };
        if self.entries.len() < TABLE_SIZE {
            self.ids.insert(entry.text.clone(), self.entries.len() as u32);
            self.entries.push(entry);
            return;
        }
        while std::mem::take(&mut self.entries[self.hand].used) {
            self.hand = (self.hand + 1) % TABLE_SIZE;
        }
        self.ids.insert(entry.text.clone(), self.hand as u32);
        self.ids.remove(&std::mem::replace(&mut self.entries[self.hand], entry).text);
        self.hand = (self.hand + 1) % TABLE_SIZE;
    }

    /// The bits of the frame that defines `id`.
    pub(crate) fn definition_bits(&self, id: u32) -> usize {
        let len = self.entries[id as usize].text.len() - 1;
        Frame::TAG_BITS + golomb_len(id.into(), ID_ORDER) + golomb_len(len as u64, LEN_ORDER) + 8 * len
    }
}

fn holds_tokens(sequence: &Sequence) -> bool {
    let mut groups = sequence.element.groups.iter();
    sequence.token || groups.any(|group| matches!(&group.kind, GroupKind::Sequence(nested) if holds_tokens(nested)))
}

#[derive(Debug)]
struct Definition {
    packet: PacketNumber,
    id: u32,
    serial: u64,
}

/// The definitions that one peer has.
#[derive(Debug, Default)]
pub(crate) struct TokenSender {
    /// The serial acknowledged for each id.
    known: Vec<u64>,
    in_flight: VecDeque<Definition>,
}

impl TokenSender {
    pub(crate) fn knows(&self, id: u32, table: &TokenTable) -> bool {
        self.known.get(id as usize) == Some(&table.entries[id as usize].serial)
    }

    /// Defines `id` in the open packet, which has room for it, unless that packet already does.
    pub(crate) fn define(&mut self, id: u32, table: &TokenTable, packets: &mut PacketBuilder<'_>) {
        let (packet, Entry { text, serial, .. }) = (packets.number(), &table.entries[id as usize]);
        if self.in_flight.iter().rev().take_while(|sent| sent.packet == packet).any(|sent| sent.id == id) {
            return;
        }
        let out = packets.frame(Frame::Token);
        out.put_golomb(id.into(), ID_ORDER);
        out.put_golomb(text[0].into(), LEN_ORDER);
        text[1..].iter().for_each(|&byte| out.put(byte.into(), 8));
        self.in_flight.push_back(Definition { packet, id, serial: *serial });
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
