//! Compares two values of a collection, for fields with `notify_elements`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use crate::value::codec::LargeArray;

/// What has happened to one element of a collection with `notify_elements`.
///
/// The key is an index in a list or an array, and the key of a map. In a set it is the element itself, and the value is `()`.
/// Applying the changes in order to the old collection gives the new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ElementChange<K, V> {
    /// An element is new. In a list, the later elements move up.
    Added {
        /// Its key.
        key: K,
        /// Its value.
        value: V,
    },
    /// An element has another value.
    Changed {
        /// Its key.
        key: K,
        /// The value before.
        old: V,
        /// The value after.
        new: V,
    },
    /// An element is gone. In a list, the later elements move down.
    Removed {
        /// Its key.
        key: K,
        /// Its last value.
        value: V,
    },
}

/// A type whose elements can raise events.
#[diagnostic::on_unimplemented(
    message = "`notify_elements` needs a list, an array, a set or a map, whose values have `PartialEq`",
    note = "use `notify` for an event with the whole old and new value"
)]
pub trait Comparable: Sized {
    /// What names an element.
    type Key;
    /// What an element holds.
    type Value;

    /// Reports the changes that turn `self` into `new`.
    fn compare(self, new: Self, report: impl FnMut(ElementChange<Self::Key, Self::Value>));
}

/// The change of an element of `C`.
pub type ChangeIn<C> = ElementChange<<C as Comparable>::Key, <C as Comparable>::Value>;

impl<T: PartialEq> Comparable for Vec<T> {
    type Key = usize;
    type Value = T;

    // Leaving out the equal elements at both ends makes one insertion or removal one change, wherever it is.
    fn compare(mut self, mut new: Self, mut report: impl FnMut(ElementChange<usize, T>)) {
        let is_equal = |(old, new): &(&T, &T)| old == new;
        let head = self.iter().zip(&new).take_while(is_equal).count();
        let tail = self[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_equal).count();
        let (old_end, new_end) = (self.len() - tail, new.len() - tail);
        let (mut old, mut new) = (self.drain(head..old_end), new.drain(head..new_end));
        for key in head..new_end {
            match (old.next(), new.next()) {
                (Some(old), Some(new)) if old != new => report(ElementChange::Changed { key, old, new }),
                (None, Some(value)) => report(ElementChange::Added { key, value }),
                _ => {}
            }
        }
        // The last is removed first, so that each key is also the element's index in the old list.
        (new_end..old_end).zip(old).rev().for_each(|(key, value)| report(ElementChange::Removed { key, value }));
    }
}

macro_rules! like_a_list {
    ($([$($parameter:tt)*] $list:ty, $to_vec:expr;)*) => {$(
        impl<T: PartialEq, $($parameter)*> Comparable for $list {
            type Key = usize;
            type Value = T;

            fn compare(self, new: Self, report: impl FnMut(ElementChange<usize, T>)) {
                let [old, new]: [Vec<T>; 2] = [self, new].map($to_vec);
                old.compare(new, report);
            }
        }
    )*};
}

like_a_list! {
    [] VecDeque<T>, Vec::from;
    [const N: usize] [T; N], Vec::from;
    [const N: usize] LargeArray<T, N>, |array| Vec::from(array.into_box() as Box<[T]>);
}

/// Compares the entries of an old map with a new map. `take` removes a key from the new one, and `rest` lists what is left.
fn compare_entries<K, V: PartialEq, M, I: Iterator<Item = (K, V)>>(
    old: impl IntoIterator<Item = (K, V)>,
    mut new: M,
    take: impl Fn(&mut M, &K) -> Option<V>,
    rest: impl FnOnce(M) -> I,
    mut report: impl FnMut(ElementChange<K, V>),
) {
    for (key, old) in old {
        match take(&mut new, &key) {
            Some(new) if old != new => report(ElementChange::Changed { key, old, new }),
            Some(_) => {}
            None => report(ElementChange::Removed { key, value: old }),
        }
    }
    rest(new).for_each(|(key, value)| report(ElementChange::Added { key, value }));
}

macro_rules! keyed {
    ($([$($parameter:tt)*] $map:ty, $set:ty;)*) => {$(
        impl<V: PartialEq, $($parameter)*> Comparable for $map {
            type Key = K;
            type Value = V;

            fn compare(self, new: Self, report: impl FnMut(ElementChange<K, V>)) {
                compare_entries(self, new, |map, key| map.remove(key), Self::into_iter, report);
            }
        }

        impl<$($parameter)*> Comparable for $set {
            type Key = K;
            type Value = ();

            fn compare(self, new: Self, report: impl FnMut(ElementChange<K, ()>)) {
                let entries = |set: Self| set.into_iter().map(|key| (key, ()));
                compare_entries(entries(self), new, |set, key| set.remove(key).then_some(()), entries, report);
            }
        }
    )*};
}

keyed! {
    [K: Ord] BTreeMap<K, V>, BTreeSet<K>;
    [K: Eq + Hash, S: BuildHasher] HashMap<K, V, S>, HashSet<K, S>;
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn changes<C: Comparable>(old: C, new: C) -> Vec<ChangeIn<C>> {
        let mut changes = Vec::new();
        old.compare(new, |change| changes.push(change));
        changes
    }

    #[test]
    fn one_insertion_or_removal_in_the_middle_is_one_change() {
        assert_eq!(changes(vec![1, 2, 3, 4], vec![1, 3, 4]), [ElementChange::Removed { key: 1, value: 2 }]);
        assert_eq!(changes(vec![1, 3, 4], vec![1, 2, 3, 4]), [ElementChange::Added { key: 1, value: 2 }]);
        assert_eq!(changes([1, 2, 3], [1, 5, 3]), [ElementChange::Changed { key: 1, old: 2, new: 5 }]);
    }

    proptest! {
        #[test]
        fn the_changes_turn_the_old_list_into_the_new(old in prop::collection::vec(0..3u8, 0..8), new in prop::collection::vec(0..3u8, 0..8)) {
            let mut list = old.clone();
            for change in changes(old, new.clone()) {
                match change {
                    ElementChange::Added { key, value } => list.insert(key, value),
                    ElementChange::Changed { key, old, new } => prop_assert_eq!(std::mem::replace(&mut list[key], new), old),
                    ElementChange::Removed { key, value } => prop_assert_eq!(list.remove(key), value),
                }
            }
            prop_assert_eq!(list, new);
        }
    }
}
