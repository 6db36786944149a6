//! Options, lists and maps.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use super::traits::unchecked;
use super::{Each, Encoding, Marker, Plain, layout_of};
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
            None => buffer.default_of(layout_of::<E::Wrapped<Self>, T>()),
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
                lanes.skip(layout_of::<E::Wrapped<Self>, T>());
                *value = None;
            }
            (_, Some(inner)) => E::Wrapped::<Self>::dequantize_into(inner, lanes),
            (_, None) => *value = Some(E::Wrapped::<Self>::dequantize(lanes)),
        }
    }
}

#[inline]
pub(super) fn quantize_all<E: Encoding<T>, T>(elements: &[T], buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
    let mut elements = elements.iter().enumerate();
    elements.try_for_each(|(index, element)| E::quantize(element, buffer).map_err(|error| error.in_element(index)))
}

impl<M: Marker, E: Each<Element: Encoding<T>>, K, T> Encoding<Vec<T>> for Plain<M, E, K> {
    const LAYOUT: &'static Checked = &Layout::list(E::Element::LAYOUT, &M::SETTINGS);

    fn quantize(value: &Vec<T>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        let &Layout::List { max, .. } = layout_of::<Self, Vec<T>>() else { unchecked() };
        buffer.collection(value.len(), max, |buffer| {
            if E::Element::quantize_in_bulk(value, buffer) {
                Ok(())
            } else {
                quantize_all::<E::Element, T>(value, buffer)
            }
        })
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> Vec<T> {
        lanes.collection(|lanes, count| {
            let mut value = Vec::with_capacity(count);
            if !E::Element::dequantize_in_bulk(&mut value, count, lanes) {
                value.extend((0..count).map(|_| E::Element::dequantize(lanes)));
            }
            value
        })
    }

    fn dequantize_into(value: &mut Vec<T>, lanes: &mut LaneReader<'_>) {
        lanes.collection(|lanes, count| {
            if E::Element::dequantize_in_bulk(value, count, lanes) {
                return;
            }
            value.truncate(count);
            value.iter_mut().for_each(|element| E::Element::dequantize_into(element, lanes));
            value.resize_with(count, || E::Element::dequantize(lanes));
        });
    }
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
                let &Layout::Map { max, .. } = layout_of::<Self, $map>() else { unchecked() };
                buffer.map(value.iter(), max, K::Element::quantize, E::Element::quantize)
            }

            fn dequantize(lanes: &mut LaneReader<'_>) -> $map {
                let mut map = <$map>::default();
                <Self as Encoding<$map>>::dequantize_into(&mut map, lanes);
                map
            }

            fn dequantize_into(map: &mut $map, lanes: &mut LaneReader<'_>) {
                let mut old = std::mem::take(map);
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
