//! Arrays that are too large for the stack.

use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

/// An array of `N` elements on the heap. A schema's `array` of more than 8 KiB has this type.
///
/// It dereferences to `[T; N]`, so it is indexed, sliced and iterated like an array. Unlike a `Box<[T; N]>`, it can be
/// made and cloned without passing through the stack.
///
/// ```
/// use netschema_runtime::LargeArray;
///
/// let mut heights = LargeArray::<u16, 1_000_000>::from_fn(|index| (index % 7) as u16);
/// heights[3] = 9;
/// assert_eq!(heights[..5], [0, 1, 2, 9, 4]);
/// ```
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LargeArray<T, const N: usize>(Box<[T; N]>);

impl<T, const N: usize> LargeArray<T, N> {
    /// An array whose elements are what `element` returns for each index in turn.
    pub fn from_fn(element: impl FnMut(usize) -> T) -> Self {
        let Ok(array) = Vec::from_iter((0..N).map(element)).try_into() else { unreachable!("there are `N` elements") };
        Self(array)
    }

    /// The box that holds the elements.
    pub fn into_box(self) -> Box<[T; N]> {
        self.0
    }
}

impl<T: Clone, const N: usize> Clone for LargeArray<T, N> {
    fn clone(&self) -> Self {
        Self::from_fn(|index| self[index].clone())
    }
}

impl<T: Default, const N: usize> Default for LargeArray<T, N> {
    fn default() -> Self {
        Self::from_fn(|_| T::default())
    }
}

impl<T, const N: usize> From<Box<[T; N]>> for LargeArray<T, N> {
    fn from(array: Box<[T; N]>) -> Self {
        Self(array)
    }
}

impl<T, const N: usize> From<[T; N]> for LargeArray<T, N> {
    fn from(array: [T; N]) -> Self {
        Self(Box::new(array))
    }
}

impl<T, const N: usize> Deref for LargeArray<T, N> {
    type Target = [T; N];

    fn deref(&self) -> &[T; N] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for LargeArray<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.0
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a LargeArray<T, N> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a mut LargeArray<T, N> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: fmt::Debug, const N: usize> fmt::Debug for LargeArray<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(feature = "serde")]
impl<T: serde::Serialize, const N: usize> serde::Serialize for LargeArray<T, N> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

#[cfg(feature = "serde")]
impl<'de, T: serde::Deserialize<'de>, const N: usize> serde::Deserialize<'de> for LargeArray<T, N> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wrong_length =
            |elements: Vec<T>| serde::de::Error::invalid_length(elements.len(), &&*format!("{N} elements"));
        Vec::deserialize(deserializer)?.try_into().map(Self).map_err(wrong_length)
    }
}
