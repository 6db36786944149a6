//! Writes and reads strings of bits, least significant bit first.
//!
//! These work a word at a time and can splice one string into another, which is what copying a cached update into many
//! packets needs. Reading is checked, so any input gives either a value or [`Malformed`].

use std::hint::select_unpredictable;
use std::ops::Range;

/// Bits that no sender would have written, and what was wrong with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Malformed(pub &'static str);

const TRUNCATED: Malformed = Malformed("the data ends too early");
const OVERLONG: Malformed = Malformed("a number has more than 64 bits");

/// How many bits [`BitReader::peek`] always shows: a word, less the seven bits that may have been read of its first
/// byte.
const PEEK_BITS: u32 = 57;

/// How many words [`BitWriter::append`] copies at a time.
const STRIDE: usize = 8;

/// The low `bits` bits set, for `bits` below 64.
#[inline]
pub(crate) const fn mask(bits: u32) -> u64 {
    (1 << bits) - 1
}

/// The 64 bits that start `shift` bits into `low`.
#[inline]
fn funnel(low: u64, high: u64, shift: usize) -> u64 {
    // Two shifts, because a shift by 64 would overflow when `shift` is 0.
    (low >> shift) | (high << 1 << (63 - shift))
}

/// The length in bits of [`BitWriter::put_golomb`]'s code.
#[inline]
pub(crate) fn golomb_len(value: u64, order: u32) -> usize {
    let zeros = (value >> order).checked_add(1).map_or(64, u64::ilog2);
    (2 * zeros + 1 + order) as usize
}

/// A growing string of bits.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitWriter {
    /// At least [`STRIDE`] words longer than the bits need. The word that holds bit `len` is zero from that bit up, and
    /// the words after it are stale.
    words: Vec<u64>,
    len: usize,
}

impl BitWriter {
    /// The length in bits.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Forgets the bits and keeps the memory.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.truncate(0);
    }

    /// Keeps at most the first `bits` bits.
    #[inline]
    pub(crate) fn truncate(&mut self, bits: usize) {
        if bits < self.len {
            self.len = bits;
            self.words[bits / 64] &= mask(bits as u32 % 64);
        }
    }

    /// Writes `value`, which must fit, in `bits` bits, at most 64.
    #[inline]
    pub(crate) fn put(&mut self, value: u64, bits: u32) {
        debug_assert!(bits == 64 || value >> bits == 0, "{value} does not fit {bits} bits");
        let (index, shift) = (self.len / 64, self.len % 64);
        if index + STRIDE + 2 >= self.words.len() {
            return self.grow_and_put(value, bits);
        }
        self.len += bits as usize;
        let [low, high] = &mut self.words[index..index + 2] else { unreachable!() };
        *low |= value << shift;
        *high = value.rotate_left(shift as u32) ^ value << shift;
    }

    #[cold]
    #[inline(never)]
    fn grow_and_put(&mut self, value: u64, bits: u32) {
        self.make_room(self.len / 64);
        self.put(value, bits);
    }

    #[inline]
    pub(crate) fn put_bool(&mut self, value: bool) {
        self.put(u64::from(value), 1);
    }

    /// Writes an Exp-Golomb code of an `order` up to 32: `n` zeros, a one, and `n + order` bits.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn put_golomb(&mut self, value: u64, order: u32) {
        let len = golomb_len(value, order) as u32;
        let zeros = (len - order) / 2;
        let rest = value - (first_with(zeros, order) as u64);
        if len <= 64 {
            self.put((rest << 1 | 1) << zeros, len);
        } else {
            self.put(0, zeros);
            self.put(1, 1);
            self.put(rest, zeros + order);
        }
    }

    /// Writes one of `0..=max` in truncated binary. Every code stands for a value in range, so a reader need not check
    /// it.
    #[inline]
    pub(crate) fn put_bounded(&mut self, value: u64, max: u64) {
        debug_assert!(value <= max, "{value} is over {max}");
        let (low_bits, top) = top_bit(max);
        self.put(value, low_bits + u32::from(value | top <= max));
    }

    pub(crate) fn put_bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        for &word in words {
            self.put(u64::from_le_bytes(word), 64);
        }
        self.put(load_tail(rest, 0), 8 * rest.len() as u32);
    }

    /// Appends the bits of `from` in `range`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn append(&mut self, from: &Self, range: Range<usize>) {
        debug_assert!(range.end <= from.len);
        if range.is_empty() {
            return;
        }
        // The partly written word is filled first, so that the other words can be stored whole.
        let (first, shift) = (self.len / 64, self.len % 64);
        let (start, last) = (range.start + 64 - shift, (self.len + range.len()) / 64);
        self.make_room(last);
        self.words[first] |= from.word_at(range.start) << shift;
        // The number of words varies too much for the branch predictor, so it is faster to copy a few too many.
        let (mut source, mut target) = (start / 64, first + 1);
        while target <= last {
            let source_words = &from.words[source..source + STRIDE + 1];
            let words: [u64; STRIDE] =
                std::array::from_fn(|i| funnel(source_words[i], source_words[i + 1], start % 64));
            self.words[target..target + STRIDE].copy_from_slice(&words);
            (source, target) = (source + STRIDE, target + STRIDE);
        }
        self.len += range.len();
        self.words[last] &= mask(self.len as u32 % 64);
    }

    /// The bits in `range`, which must be fewer than 64.
    #[inline]
    pub(crate) fn get_short(&self, range: Range<usize>) -> u64 {
        self.word_at(range.start) & mask(range.len() as u32)
    }

    /// Appends a copy of its own bits in `range`.
    pub(crate) fn repeat(&mut self, range: Range<usize>) {
        for start in range.clone().step_by(63) {
            let chunk = start..range.end.min(start + 63);
            self.put(self.get_short(chunk.clone()), chunk.len() as u32);
        }
    }

    /// Lends the writer to a loop that writes many short values, none of them past `end_bits`.
    #[inline]
    pub(crate) fn burst(&mut self, end_bits: usize) -> Burst<'_> {
        self.make_room(end_bits.max(self.len) / 64);
        let Self { words, len } = self;
        Burst { word: words[*len / 64], position: *len, words, room: end_bits / 64, len }
    }

    /// Appends the bits to `out`, padded with zeros to whole bytes.
    pub(crate) fn write_to(&self, out: &mut Vec<u8>) {
        let (start, bytes) = (out.len(), self.len.div_ceil(8));
        out.resize(start + bytes, 0);
        let (whole, rest) = out[start..].as_chunks_mut();
        for (chunk, word) in whole.iter_mut().zip(&self.words) {
            *chunk = word.to_le_bytes();
        }
        if !rest.is_empty() {
            rest.copy_from_slice(&self.words[bytes / 8].to_le_bytes()[..bytes % 8]);
        }
    }

    #[inline]
    fn word_at(&self, position: usize) -> u64 {
        let high = self.words[position / 64 + 1];
        funnel(self.words[position / 64], high, position % 64)
    }

    /// Makes sure that the bits can reach into the word after `last`.
    #[inline]
    fn make_room(&mut self, last: usize) {
        if last + STRIDE + 2 >= self.words.len() {
            self.grow(last + STRIDE + 3);
        }
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        self.words.resize(words.next_multiple_of(8), 0);
    }
}

/// A [`BitWriter`] that keeps its last word and its length in registers. They are stored back when this is dropped.
pub(crate) struct Burst<'a> {
    words: &'a mut [u64],
    len: &'a mut usize,
    /// How many of the words may be written. A value may not start in the last of them, since it could spill over.
    room: usize,
    position: usize,
    word: u64,
}

impl Burst<'_> {
    /// Writes `value` in `bits` bits, and returns `true`. It writes nothing if `bits` is over 64 or there may be no
    /// room.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn put(&mut self, value: u64, bits: u32) -> bool {
        let (index, shift) = (self.position / 64, self.position as u32 % 64);
        let Some(word) = self.words[..self.room.saturating_sub(1)].get_mut(index).filter(|_| bits <= 64) else {
            return false;
        };
        *word = self.word | value << shift;
        self.word = select_unpredictable(shift + bits < 64, *word, value.rotate_left(shift) ^ value << shift);
        self.position += bits as usize;
        true
    }
}

impl Drop for Burst<'_> {
    #[inline]
    fn drop(&mut self) {
        self.words[self.position / 64] = self.word;
        *self.len = self.position;
    }
}

/// The position and the value of `max`'s top bit. A truncated binary code has every bit below that one, and
/// has the top bit only if setting it could give a value within `max`.
#[inline]
fn top_bit(max: u64) -> (u32, u64) {
    let low_bits = (max | 1).ilog2();
    (low_bits, 1 << low_bits)
}

/// The smallest value whose Exp-Golomb code starts with `zeros` zeros.
#[inline]
fn first_with(zeros: u32, order: u32) -> u128 {
    ((1 << zeros) - 1) << order
}

/// The last few bytes, from `start` on, as a word.
#[cold]
#[inline(never)]
fn load_tail(bytes: &[u8], start: usize) -> u64 {
    bytes[start..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// Reads what a [`BitWriter`] wrote.
#[derive(Clone, Debug)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    /// How many bits have been read. It is never past the end.
    position: usize,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The number of bits left, padding included.
    #[inline]
    pub(crate) fn remaining(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// At least the next [`PEEK_BITS`] bits, with zeros after the end.
    #[inline]
    pub(crate) fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk);
        word.map_or_else(|| load_tail(self.bytes, start), |&word| u64::from_le_bytes(word)) >> (self.position % 8)
    }

    #[inline]
    pub(crate) fn skip(&mut self, bits: u32) -> Result<(), Malformed> {
        let end = self.position + bits as usize;
        if end > self.bytes.len() * 8 {
            return Err(TRUNCATED);
        }
        self.position = end;
        Ok(())
    }

    /// Reads `bits` bits, at most 64.
    #[inline]
    pub(crate) fn get(&mut self, bits: u32) -> Result<u64, Malformed> {
        if bits > PEEK_BITS {
            return Ok(self.get_short(32)? | self.get_short(bits - 32)? << 32);
        }
        self.get_short(bits)
    }

    #[inline]
    fn get_short(&mut self, bits: u32) -> Result<u64, Malformed> {
        let value = self.peek() & mask(bits);
        self.skip(bits).map(|()| value)
    }

    #[inline]
    pub(crate) fn get_bool(&mut self) -> Result<bool, Malformed> {
        Ok(self.get_short(1)? == 1)
    }

    #[inline]
    pub(crate) fn get_golomb(&mut self, order: u32) -> Result<u64, Malformed> {
        let window = self.peek();
        let zeros = window.trailing_zeros();
        let len = 2 * zeros + 1 + order;
        if len > PEEK_BITS {
            return self.get_long_golomb(order);
        }
        self.skip(len)?;
        Ok((mask(zeros) << order) + (window >> (zeros + 1) & mask(zeros + order)))
    }

    #[cold]
    fn get_long_golomb(&mut self, order: u32) -> Result<u64, Malformed> {
        let mut zeros = 0;
        while !self.get_bool()? {
            zeros += 1;
            if zeros + order > 64 {
                return Err(OVERLONG);
            }
        }
        u64::try_from(first_with(zeros, order) + u128::from(self.get(zeros + order)?)).map_err(|_| OVERLONG)
    }

    /// Reads what [`BitWriter::put_bounded`] wrote.
    #[inline]
    pub(crate) fn get_bounded(&mut self, max: u64) -> Result<u64, Malformed> {
        let (low_bits, top) = top_bit(max);
        let low = self.get(low_bits)?;
        Ok(low | self.get(u32::from(low | top <= max))? << low_bits)
    }

    /// Reads an Exp-Golomb code that counts up to `max` things.
    #[inline]
    pub(crate) fn get_count(&mut self, order: u32, max: usize) -> Result<usize, Malformed> {
        let count = usize::try_from(self.get_golomb(order)?).ok();
        count.filter(|&count| count <= max).ok_or(Malformed("a count or a position is out of bounds"))
    }

    /// Appends the next `count` bytes to `out`.
    pub(crate) fn get_bytes(&mut self, count: usize, out: &mut Vec<u8>) -> Result<(), Malformed> {
        if count > self.remaining() / 8 {
            return Err(TRUNCATED);
        }
        let (source, shift) = (&self.bytes[self.position / 8..], self.position % 8);
        if shift == 0 {
            out.extend_from_slice(&source[..count]);
        } else {
            out.extend(source[..count].iter().zip(&source[1..]).map(|(low, high)| low >> shift | high << (8 - shift)));
        }
        self.position += 8 * count;
        Ok(())
    }
}

#[cfg(test)]
mod tests;
