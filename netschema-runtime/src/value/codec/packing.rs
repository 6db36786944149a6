//! Where the bits of a whole value go to and come from: little-endian bytes, or a game's own bit stream.
//!
//! Bytes are packed a word at a time. A stream may have either byte order, so it gets one number at a time.

use std::io;

use super::program::{Number, Run};
use super::{DecodeError, DecodeErrorKind, ValueError};
use crate::base::bits::mask;

pub(super) trait Sink {
    /// Writes `code`, which must fit, in `bits` bits, at most 64.
    fn put(&mut self, code: u64, bits: u32) -> Result<(), ValueError>;

    /// Writes the lanes of one repetition of a run.
    #[inline]
    fn put_run(&mut self, run: &Run, lanes: &[u32]) -> Result<(), ValueError> {
        lanes.iter().zip(&run.numbers).try_for_each(|(&lane, number)| self.put(lane.into(), number.bits))
    }

    /// Writes the lanes of any number of repetitions of a run.
    fn put_runs(&mut self, run: &Run, lanes: &[u32]) -> Result<(), ValueError> {
        lanes.chunks_exact(run.numbers.len()).try_for_each(|lanes| self.put_run(run, lanes))
    }
}

pub(super) trait Source {
    /// Reads `bits` bits, at most 64.
    fn get(&mut self, bits: u32) -> Result<u64, DecodeError>;

    /// Appends the lanes of up to `count` repetitions of a run, and returns how many. It may stop anywhere, and must
    /// stop before one that is cut short or out of range. The caller reads the rest number by number, which finds the
    /// error.
    fn get_runs(&mut self, _run: &Run, _count: usize, _lanes: &mut Vec<u32>) -> usize {
        0
    }
}

/// A game's writer, behind a closure so that the code for writing is not compiled again for each type of writer.
pub(super) struct StreamSink<'a>(pub &'a mut dyn FnMut(u64, u32) -> io::Result<()>);

impl Sink for StreamSink<'_> {
    fn put(&mut self, code: u64, bits: u32) -> Result<(), ValueError> {
        Ok(if bits > 0 { self.0(code, bits) } else { Ok(()) }?)
    }
}

/// A game's reader, like [`StreamSink`].
pub(super) struct StreamSource<'a>(pub &'a mut dyn FnMut(u32) -> io::Result<u64>);

impl Source for StreamSource<'_> {
    fn get(&mut self, bits: u32) -> Result<u64, DecodeError> {
        Ok(if bits > 0 { self.0(bits)? } else { 0 })
    }
}

/// Appends to a vector of bytes.
pub(super) struct ByteSink<'a> {
    bytes: &'a mut Vec<u8>,
    /// The bits that have not been appended yet, which are fewer than 64.
    word: u64,
    used: u32,
}

impl<'a> ByteSink<'a> {
    /// Room for this many bytes is made at once, so that a small value takes one allocation.
    const FIRST_BYTES: usize = 24;

    pub(super) fn new(bytes: &'a mut Vec<u8>) -> Self {
        bytes.reserve(Self::FIRST_BYTES);
        Self { bytes, word: 0, used: 0 }
    }

    /// Appends the last bits, padded with zeros to whole bytes.
    pub(super) fn finish(self) {
        // Appending a whole word and cutting it short is faster than a copy of varying length.
        let len = self.bytes.len() + self.used.div_ceil(8) as usize;
        self.bytes.extend_from_slice(&self.word.to_le_bytes());
        self.bytes.truncate(len);
    }
}

impl Sink for ByteSink<'_> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn put(&mut self, code: u64, bits: u32) -> Result<(), ValueError> {
        debug_assert_eq!(code.unbounded_shr(bits), 0, "{code} does not fit {bits} bits");
        self.word |= code << self.used;
        self.used += bits;
        if self.used >= 64 {
            self.bytes.extend_from_slice(&self.word.to_le_bytes());
            self.used -= 64;
            self.word = code.unbounded_shr(bits - self.used);
        }
        Ok(())
    }

    fn put_runs(&mut self, run: &Run, mut lanes: &[u32]) -> Result<(), ValueError> {
        self.bytes.reserve(lanes.len() / run.numbers.len() * run.bits / 8 + Self::FIRST_BYTES);
        if let [Number { bits: 8, .. }] = run.numbers[..] {
            let (words, rest) = lanes.as_chunks::<8>();
            words.iter().try_for_each(|word| self.put(u64::from_le_bytes(word.map(|byte| byte as u8)), 64))?;
            lanes = rest;
        }
        lanes.chunks_exact(run.numbers.len()).try_for_each(|lanes| self.put_run(run, lanes))
    }
}

/// Reads a slice of bytes.
#[derive(Clone, Copy)]
pub(super) struct ByteSource<'a> {
    bytes: &'a [u8],
    /// The last eight bytes, or all of them if there are fewer. Most of a small value lies there, where a whole word
    /// cannot be loaded.
    tail: u64,
    /// How many bits have been read. It is never past the end.
    position: usize,
}

impl<'a> ByteSource<'a> {
    #[inline]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let short = || bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        Self { bytes, tail: bytes.last_chunk().map_or_else(short, |&word| u64::from_le_bytes(word)), position: 0 }
    }

    /// Whether all that is left is the zeros that pad the last byte.
    #[inline]
    pub(super) fn is_finished(&self) -> bool {
        self.remaining() < 8 && self.peek() == 0
    }

    #[inline]
    fn remaining(&self) -> usize {
        8 * self.bytes.len() - self.position
    }

    /// At least the next 57 bits, with zeros after the end.
    #[inline]
    fn peek(&self) -> u64 {
        match self.bytes.get(self.position / 8..self.position / 8 + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word) >> (self.position % 8),
            None => self.tail.unbounded_shr((self.position - 8 * self.bytes.len().saturating_sub(8)) as u32),
        }
    }

    /// Takes up to 32 bits, which must be there.
    #[inline]
    fn take(&mut self, bits: u32) -> u32 {
        let lane = self.peek() & mask(bits);
        self.position += bits as usize;
        lane as u32
    }

    /// Takes `count` bytes, which must be there, in a loop that the compiler can vectorize.
    fn take_bytes(&mut self, count: usize, lanes: &mut Vec<u32>) {
        let (bytes, shift) = (&self.bytes[self.position / 8..], self.position % 8);
        let next = &bytes[usize::from(shift > 0)..][..count];
        lanes
            .extend(bytes.iter().zip(next).map(|(&low, &high)| (u32::from(low) | u32::from(high) << 8) >> shift & 255));
        self.position += 8 * count;
    }
}

impl Source for ByteSource<'_> {
    #[inline]
    fn get(&mut self, bits: u32) -> Result<u64, DecodeError> {
        if bits as usize > self.remaining() {
            return Err(DecodeErrorKind::Truncated.into());
        }
        let low = u64::from(self.take(bits.min(32)));
        Ok(if bits > 32 { low | u64::from(self.take(bits - 32)) << 32 } else { low })
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn get_runs(&mut self, run: &Run, count: usize, lanes: &mut Vec<u32>) -> usize {
        // Only what the data backs is reserved, so a hostile count costs no memory.
        let count =
            if count.saturating_mul(run.bits) <= self.remaining() { count } else { self.remaining() / run.bits };
        let (start, numbers) = (lanes.len(), &run.numbers[..]);
        // A copy can stay in registers.
        let (mut source, mut is_in_range) = (*self, true);
        let mut take = |number: &Number| {
            let lane = source.take(number.bits);
            is_in_range &= lane <= number.max;
            lane
        };
        match numbers {
            // `extend` would not be inlined here, and would keep the position in memory.
            _ if count == 1 => {
                for number in numbers {
                    lanes.push(take(number));
                }
            }
            [Number { max: 255, .. }] => source.take_bytes(count, lanes),
            [number] => lanes.extend((0..count).map(|_| take(number))),
            _ => {
                lanes.resize(start + count * numbers.len(), 0);
                for row in lanes[start..].chunks_exact_mut(numbers.len()) {
                    row.iter_mut().zip(numbers).for_each(|(lane, number)| *lane = take(number));
                }
            }
        }
        let count = if is_in_range { count } else { keep_in_range(numbers, lanes, start) };
        self.position += count * run.bits;
        count
    }
}

/// Keeps the repetitions of `numbers` from `start` up to the first one with a lane out of range, and returns how many.
#[cold]
fn keep_in_range(numbers: &[Number], lanes: &mut Vec<u32>, start: usize) -> usize {
    let is_in_range = |row: &&[u32]| row.iter().zip(numbers).all(|(&lane, number)| lane <= number.max);
    let count = lanes[start..].chunks_exact(numbers.len()).take_while(is_in_range).count();
    lanes.truncate(start + count * numbers.len());
    count
}
