//! Puts clients that are near each other next to each other in a tick.
//!
//! Neighbours are sent mostly the same objects. In a large world those do not all fit the processor's cache, so a client
//! is served much faster right after its neighbour than after a client elsewhere.

/// With fewer clients, what they see fits the cache in any order.
pub(super) const MIN_CLIENTS: usize = 256;

/// The order among this many neighbours makes no difference.
const LEAF_SIZE: usize = 8;

/// Sorts items into the order of the leaves of a k-d tree over their positions.
pub(super) fn sort<T>(items: &mut [([f32; 3], T)]) {
    if items.len() <= LEAF_SIZE {
        return;
    }
    let extent = |axis: usize| {
        let values = items.iter().map(|(position, _)| position[axis]);
        values.clone().fold(f32::MIN, f32::max) - values.fold(f32::MAX, f32::min)
    };
    let extents = [0, 1, 2].map(extent);
    let widest = (0..3).max_by(|&a, &b| extents[a].total_cmp(&extents[b])).unwrap_or(0);
    let middle = items.len() / 2;
    items.select_nth_unstable_by(middle, |(a, _), (b, _)| a[widest].total_cmp(&b[widest]));
    let (low, high) = items.split_at_mut(middle);
    sort(low);
    sort(high);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clients_of_one_place_come_together() {
        let place = |index: usize| [(index % 2 * 900) as f32, 0.0, (index / 2 % 2 * 500) as f32];
        let mut items: Vec<_> = (0..64).map(|index| (place(index), index)).collect();
        sort(&mut items);
        assert_eq!(items.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).collect::<Vec<_>>(), [16; 4]);
    }
}
