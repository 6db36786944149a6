//! Options, lists, sets and maps.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::mem;
use std::sync::Arc;

use super::traits::quantize_each;
use super::{Each, Encoding, Marker, Plain, checked};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError};
use crate::value::layout::Layout;
use crate::value::rules::Checked;

impl<M: Marker, E: Each, K, T> Encoding<Option<T>> for Plain<M, E, K>
where
    E::Wrapped<Self>: Encoding<T>,
{
    const LAYOUT: &'static Checked = &Layout::option(E::Wrapped::<Self>::LAYOUT, &M::SETTINGS);

    #[inline]
    fn quantize(value: &Option<T>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        buffer.push(value.is_some().into());
        match value {
            Some(value) => E::Wrapped::<Self>::quantize(value, buffer)?,
            None => buffer.default_of(checked::layout(E::Wrapped::<Self>::LAYOUT)),
        }
        Ok(())
    }

    #[inline]
    fn dequantize(lanes: &mut LaneReader<'_>) -> Option<T> {
        let mut value = None;
        <Self as Encoding<Option<T>>>::dequantize_into(&mut value, lanes);
        value
    }

    #[inline]
    fn dequantize_into(value: &mut Option<T>, lanes: &mut LaneReader<'_>) {
        match (lanes.lane(), &mut *value) {
            (0, _) => {
                lanes.skip(checked::layout(E::Wrapped::<Self>::LAYOUT));
                *value = None;
            }
            (_, Some(inner)) => E::Wrapped::<Self>::dequantize_into(inner, lanes),
            (_, None) => *value = Some(E::Wrapped::<Self>::dequantize(lanes)),
        }
    }
}

impl<M: Marker, E: Each<Element: Encoding<T>>, K, T> Encoding<Vec<T>> for Plain<M, E, K> {
    const LAYOUT: &'static Checked = &Layout::list(E::Element::LAYOUT, &M::SETTINGS);

    fn quantize(value: &Vec<T>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        let sequence = buffer.open_collection(value.len(), checked::max(<Self as Encoding<Vec<T>>>::LAYOUT))?;
        E::Element::quantize_all(value, buffer)?;
        buffer.close(sequence);
        Ok(())
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> Vec<T> {
        let (mut elements, count) = lanes.open_collection();
        let mut value = Vec::with_capacity(count);
        E::Element::dequantize_all(&mut value, count, &mut elements);
        lanes.close(elements);
        value
    }

    fn dequantize_into(value: &mut Vec<T>, lanes: &mut LaneReader<'_>) {
        let (mut elements, count) = lanes.open_collection();
        E::Element::dequantize_all(value, count, &mut elements);
        lanes.close(elements);
    }
}

/// Lists that are read as a `Vec`. Those that convert to one for free are also updated in place.
macro_rules! lists {
    ($($list:ty $(, $in_place:ident)?;)*) => {$(
        impl<M: Marker, E: Each<Element: Encoding<T>>, K, T> Encoding<$list> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = <Self as Encoding<Vec<T>>>::LAYOUT;

            fn quantize(value: &$list, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                let max = checked::max(<Self as Encoding<$list>>::LAYOUT);
                buffer.collection(value.len(), max, |buffer| quantize_each::<E::Element, T>(value.iter(), buffer))
            }

            fn dequantize(lanes: &mut LaneReader<'_>) -> $list {
                <Self as Encoding<Vec<T>>>::dequantize(lanes).into()
            }

            $(fn $in_place(value: &mut $list, lanes: &mut LaneReader<'_>) {
                let mut elements = Vec::from(mem::take(value));
                <Self as Encoding<Vec<T>>>::dequantize_into(&mut elements, lanes);
                *value = elements.into();
            })?
        }
    )*};
}

lists! {
    VecDeque<T>, dequantize_into;
    Box<[T]>, dequantize_into;
    Arc<[T]>;
}

macro_rules! sets {
    ($($set:ty where [$($generics:tt)*];)*) => {$(
        impl<M: Marker, E: Each<Element: Encoding<T>>, K, $($generics)*> Encoding<$set> for Plain<M, E, K> {
            const LAYOUT: &'static Checked = &Layout::set(E::Element::LAYOUT, &M::SETTINGS);

            fn quantize(value: &$set, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                let max = checked::max(<Self as Encoding<$set>>::LAYOUT);
                buffer.map(value.iter().map(|element| (element, ())), max, E::Element::quantize, |(), _| Ok(()))
            }

            fn dequantize(lanes: &mut LaneReader<'_>) -> $set {
                lanes.collection(|lanes, count| (0..count).map(|_| E::Element::dequantize(lanes)).collect())
            }
        }
    )*};
}

sets! {
    BTreeSet<T> where [T: Ord];
    HashSet<T, S> where [T: Eq + Hash, S: BuildHasher + Default];
}

macro_rules! maps {
    ($($map:ty where [$($generics:tt)*];)*) => {$(
        impl<M, E, K, Value, $($generics)*> Encoding<$map> for Plain<M, E, K>
        where
            M: Marker,
            E: Each<Element: Encoding<Value>>,
            K: Each<Element: Encoding<Key>>,
        {
            const LAYOUT: &'static Checked = &Layout::map(K::Element::LAYOUT, E::Element::LAYOUT, &M::SETTINGS);

            fn quantize(value: &$map, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                let max = checked::max(<Self as Encoding<$map>>::LAYOUT);
                buffer.map(value.iter(), max, K::Element::quantize, E::Element::quantize)
            }

            fn dequantize(lanes: &mut LaneReader<'_>) -> $map {
                let mut map = <$map>::default();
                <Self as Encoding<$map>>::dequantize_into(&mut map, lanes);
                map
            }

            fn dequantize_into(map: &mut $map, lanes: &mut LaneReader<'_>) {
                let mut old = mem::take(map);
                lanes.collection(|lanes, count| {
                    map.extend((0..count).map(|_| {
                        let key = K::Element::dequantize(lanes);
                        let Some(mut value) = old.remove(&key) else { return (key, E::Element::dequantize(lanes)) };
                        E::Element::dequantize_into(&mut value, lanes);
                        (key, value)
                    }));
                });
            }
        }
    )*};
}

maps! {
    BTreeMap<Key, Value> where [Key: Ord];
    HashMap<Key, Value, S> where [Key: Eq + Hash, S: BuildHasher + Default];
}
