//! Rows through the coder and back.

mod forms;
mod motion;
mod rotation;
mod rows;
mod sequences;
mod vectors;

use std::cell::RefCell;

use self::forms::Value;
use super::{Baseline, read_escape, read_row, write_row};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::format::{GroupKind, RowFormat};
use crate::value::heap::{Blob, Handle, Heap, Row};
use crate::value::view::View;

/// An object's values as lanes and a heap.
struct Stored {
    lanes: Vec<u32>,
    heap: Heap,
}

impl Stored {
    /// `unused` heap entries come first, so that equal values can have different handles.
    fn new(format: &RowFormat, values: &[Value], unused: usize) -> Self {
        let (mut lanes, mut heap) = (Vec::new(), Heap::default());
        for _ in 0..unused {
            heap.insert([].into());
        }
        for (group, value) in format.groups.iter().zip(values) {
            let words = value.words();
            match &group.kind {
                GroupKind::Sequence(sequence) if *sequence.default == words => lanes.push(Handle::DEFAULT.0),
                GroupKind::Sequence(_) => lanes.push(heap.insert(words.into()).0),
                _ => lanes.extend(words),
            }
        }
        Self { lanes, heap }
    }

    fn row(&self) -> Row<'_> {
        Row { lanes: &self.lanes, heap: &self.heap }
    }
}

/// What both ends know of an object.
struct Link {
    format: RowFormat,
    view: View,
    newer: Vec<Value>,
    older: Vec<Value>,
    ahead: u32,
    span: u32,
    /// Each token that was asked for. Those of an odd length have their index as an id.
    tokens: RefCell<Vec<Blob>>,
}

impl Link {
    /// An object that has been at rest.
    fn resting(format: RowFormat, values: Vec<Value>) -> Self {
        let (view, tokens) = (View::BYSTANDER, RefCell::default());
        Self { format, view, newer: values.clone(), older: values, ahead: 1, span: 1, tokens }
    }

    /// An object that went from `older` to `newer`.
    fn moving(format: RowFormat, [older, newer]: [Vec<Value>; 2], ahead: u32, span: u32) -> Self {
        Self { older, ahead, span, ..Self::resting(format, newer) }
    }

    fn with_baseline<T>(&self, unused: usize, run: impl FnOnce(&Baseline<'_>) -> T) -> T {
        let (newer, older) =
            (Stored::new(&self.format, &self.newer, unused), Stored::new(&self.format, &self.older, 0));
        run(&Baseline { newer: newer.row(), older: &older.lanes, ahead: self.ahead, span: self.span })
    }

    /// The row's bytes, and its length in bits.
    fn write(&self, now: &[Value]) -> (Vec<u8>, usize) {
        let mut table = self.tokens.borrow_mut();
        let mut ids = |token: &[u32]| {
            let index = table.iter().position(|known| **known == *token).unwrap_or_else(|| {
                table.push(token.into());
                table.len() - 1
            });
            (token[0] % 2 == 1).then_some(index as u32)
        };
        let (mut out, mut bytes) = (BitWriter::default(), Vec::new());
        let now = Stored::new(&self.format, now, 0);
        self.with_baseline(0, |base| write_row(&mut out, &self.format.groups, self.view, now.row(), base, &mut ids));
        out.write_to(&mut bytes);
        (bytes, out.len())
    }

    /// Reads a row, and panics if any of it is out of bounds.
    fn read(&self, input: &mut BitReader<'_>) -> Result<Vec<Value>, Malformed> {
        self.with_baseline(3, |base| {
            let (mut lanes, mut blobs) = (base.newer.lanes.to_vec(), Vec::new());
            let tokens = |id: u32| self.tokens.borrow().get(id as usize).cloned();
            read_row(input, &self.format.groups, self.view, base, &mut lanes, &mut blobs, &tokens)?;
            let values = self.format.groups.iter().zip(&self.newer).map(|(group, old)| {
                match (&group.kind, blobs.iter().find(|(lane, _)| *lane == group.offset)) {
                    (GroupKind::Sequence(_), None) => old.clone(),
                    (kind, Some((_, blob))) => Value::parse(kind, blob),
                    (kind, None) => Value::parse(kind, &lanes[group.lanes()]),
                }
            });
            Ok(values.collect())
        })
    }

    /// Checks that `now` arrives, whatever follows it, and returns what it cost in bits.
    fn send(&self, now: &[Value]) -> usize {
        let (mut bytes, len) = self.write(now);
        assert!(len > 0);
        for _ in 0..2 {
            let mut input = BitReader::new(&bytes);
            assert_eq!(read_escape(&mut input), Ok(false));
            assert!(self.read(&mut input).unwrap() == now, "the row changed on its way");
            assert_eq!(input.remaining(), 8 * bytes.len() - len);
            bytes[(len - 1) / 8] |= 0xfe << ((len - 1) % 8);
            bytes.extend([0xff; 8]);
        }
        len
    }
}
