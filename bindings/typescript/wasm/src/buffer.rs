//! The memory that JavaScript reads and writes in place.

use netschema_bindings::ErrorCode;

use crate::error::Thrown;

/// Holds the value of one call. It grows to the largest value so far, and may move when it does.
#[derive(Default)]
pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    /// The first `len` bytes, with whatever they held.
    pub(crate) fn first(&mut self, len: usize) -> Result<&mut [u8], Thrown> {
        if let Some(more) = len.checked_sub(self.0.len()) {
            self.0.try_reserve(more).map_err(|_| out_of_memory())?;
            self.0.resize(len, 0);
        }
        Ok(&mut self.0[..len])
    }

    /// Replaces the start with words of 8 bytes, and returns its address.
    pub(crate) fn put(&mut self, words: impl IntoIterator<Item = u64>) -> Result<usize, Thrown> {
        for (index, word) in words.into_iter().enumerate() {
            self.first(8 * index + 8)?[8 * index..].copy_from_slice(&word.to_le_bytes());
        }
        Ok(self.address())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn address(&mut self) -> usize {
        self.0.as_mut_ptr().expose_provenance()
    }
}

fn out_of_memory() -> Thrown {
    Thrown::new(ErrorCode::BufferSize, "the value does not fit in the page's memory; lower a `max`")
}

/// The word that JavaScript reads as a `number`.
pub(crate) fn number(value: impl Into<f64>) -> u64 {
    value.into().to_bits()
}
