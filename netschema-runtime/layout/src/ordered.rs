//! Builds ordered maps and sets with little code.

/// Inserts the items one by one. `collect` would sort them first, which adds a sort of 4 KB to a wasm module for each type.
pub(crate) fn inserted<T, C: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> C {
    let mut collection = C::default();
    collection.extend(items);
    collection
}
