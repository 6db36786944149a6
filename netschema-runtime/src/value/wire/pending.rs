//! Gathers the short codes of a row in a register, so that most rows take one write to memory.

use std::hint::cold_path;

use crate::base::bits::BitWriter;

/// A [`BitWriter`], and the bits that have yet to be put into it. They are lost unless it is [flushed](Self::flush).
///
/// It stays in registers only while every function that borrows it is inlined.
pub(super) struct PendingBits<'a> {
    out: &'a mut BitWriter,
    bits: u64,
    /// Below 64, so that it is a valid shift.
    len: u32,
}

impl<'a> PendingBits<'a> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn new(out: &'a mut BitWriter) -> Self {
        Self { out, bits: 0, len: 0 }
    }

    /// The length that the writer will have after a flush.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn position(&self) -> usize {
        self.out.len() + self.len as usize
    }

    /// Adds `value`, which must fit, in fewer than 64 `bits`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn put(&mut self, value: u64, bits: u32) {
        if self.len + bits >= u64::BITS {
            cold_path();
            self.flush();
        }
        self.bits |= value << self.len;
        self.len += bits;
    }

    /// Puts the gathered bits into the writer, and lends it out.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn flush(&mut self) -> &mut BitWriter {
        self.out.put(std::mem::take(&mut self.bits), std::mem::take(&mut self.len));
        self.out
    }
}
