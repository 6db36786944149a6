//! The memory of descriptors that are not constants.

use bumpalo::Bump;

/// Owns the descriptors of a checked schema or of a loaded description. Dropping it frees them all.
///
/// It takes only `Copy` values, because it runs no destructors.
#[derive(Debug, Default)]
pub struct Arena(Bump);

impl Arena {
    /// Keeps one value.
    pub fn keep<T: Copy>(&self, value: T) -> &T {
        self.0.alloc(value)
    }

    /// Keeps several values.
    pub fn slice<T: Copy>(&self, values: impl IntoIterator<Item = T>) -> &[T] {
        self.0.alloc_slice_copy(&Vec::from_iter(values))
    }

    /// The values, unless one is missing. It consumes them all, so that each can report its own errors.
    pub fn all<T: Copy>(&self, values: impl IntoIterator<Item = Option<T>>) -> Option<&[T]> {
        let values: Option<Vec<T>> = Vec::from_iter(values).into_iter().collect();
        values.map(|values| self.slice(values))
    }

    /// Keeps a string.
    pub fn text(&self, text: impl AsRef<str>) -> &str {
        self.0.alloc_str(text.as_ref())
    }

    /// The memory that it has taken.
    pub fn bytes(&self) -> usize {
        self.0.allocated_bytes()
    }
}
