//! A map from small numbers to large values.

/// A map whose look-ups are two indexings. It takes four bytes for each key up to the largest that it has held, and
/// keeps its values side by side in no particular order.
#[derive(Debug)]
pub(crate) struct SparseMap<T> {
    /// Each key's index in `entries`, or `VACANT`.
    places: Vec<u32>,
    entries: Vec<(u32, T)>,
}

const VACANT: u32 = u32::MAX;

impl<T> Default for SparseMap<T> {
    fn default() -> Self {
        Self { places: Vec::new(), entries: Vec::new() }
    }
}

impl<T> SparseMap<T> {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(crate) fn get(&self, key: u32) -> Option<&T> {
        Some(&self.entries.get(*self.places.get(key as usize)? as usize)?.1)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, key: u32) -> Option<&mut T> {
        Some(&mut self.entries.get_mut(*self.places.get(key as usize)? as usize)?.1)
    }

    #[inline]
    pub(crate) fn get_or_insert_with(&mut self, key: u32, value: impl FnOnce() -> T) -> &mut T {
        if key as usize >= self.places.len() {
            self.places.resize(key as usize + 1, VACANT);
        }
        let place = &mut self.places[key as usize];
        if *place == VACANT {
            *place = self.entries.len() as u32;
            self.entries.push((key, value()));
        }
        &mut self.entries[*place as usize].1
    }

    pub(crate) fn remove(&mut self, key: u32) -> Option<T> {
        let place = std::mem::replace(self.places.get_mut(key as usize)?, VACANT);
        if place == VACANT {
            return None;
        }
        let (_, value) = self.entries.swap_remove(place as usize);
        if let Some(&(moved, _)) = self.entries.get(place as usize) {
            self.places[moved as usize] = place;
        }
        Some(value)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, value)| value)
    }
}
