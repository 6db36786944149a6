//! Tuples and `Result`, whose parts get their attributes by position.

use std::marker::PhantomData;

use netschema_layout::Violation;

use super::{Bare, Each, Encoding, Marker, NoEach, Plain, checked};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError};
use crate::value::layout::{Body, FieldDescriptor, Layout, Replication, TypeDescriptor, Variant};
use crate::value::rules::{Checked, Settings, StateSettings};

/// The encodings in a field's `elements(…)`: that of the first element, and the `Positions` of the others.
pub struct Elements<First, Rest = NoEach>(PhantomData<(First, Rest)>);

/// A list of encodings that never ends. Past those that were given, each has no attributes.
pub trait Positions {
    /// The first encoding.
    type First;
    /// The others.
    type Rest: Positions;
}

impl Positions for NoEach {
    type First = Bare;
    type Rest = Self;
}

impl<First, Rest: Positions> Positions for Elements<First, Rest> {
    type First = First;
    type Rest = Rest;
}

/// A map with `elements(…)` then fails on its attributes, with a better message than a missing impl would give.
impl<First, Rest> Each for Elements<First, Rest> {
    type Wrapped<Outer> = Outer;
    type Element = Bare;
}

/// The positions after the first of `K`.
type After<K> = <K as Positions>::Rest;

/// The first encoding of `K`.
type First<K> = <K as Positions>::First;

/// Fields that have these layouts, and are named by their positions.
const fn fields<const N: usize>(layouts: [&Checked; N]) -> Result<[FieldDescriptor; N], Violation> {
    const NAMES: [&str; 12] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"];
    let Ok(any) = FieldDescriptor::new("", Layout::bool(&Settings::NONE), Replication::NONE) else { unreachable!() };
    let (mut fields, mut index) = ([any; N], 0);
    while index < N {
        fields[index] = match FieldDescriptor::new(NAMES[index], *layouts[index], Replication::NONE) {
            Ok(field) => field,
            Err(violation) => return Err(violation),
        };
        index += 1;
    }
    Ok(fields)
}

const fn tuple<const N: usize>(
    fields: &'static Result<[FieldDescriptor; N], Violation>,
) -> Result<TypeDescriptor, Violation> {
    match fields {
        Ok(fields) => TypeDescriptor::tuple(fields),
        Err(violation) => Err(*violation),
    }
}

/// Implements each tuple from the one in brackets up. An element is its type, its index and its [`Positions`].
macro_rules! tuples {
    ([$($ty:ident $index:tt $positions:ty;)*] $next:ty, $($rest:tt)*) => {
        impl<M: Marker, E, K: Positions, $($ty),*> Encoding<($($ty,)*)> for Plain<M, E, K>
        where
            $(First<$positions>: Encoding<$ty>,)*
        {
            const LAYOUT: &'static Checked = &Layout::positional(
                const { &tuple(const { &fields([$(<First<$positions> as Encoding<$ty>>::LAYOUT),*]) }) },
                <[usize]>::len(&[$($index),*]),
                &M::SETTINGS,
            );

            #[inline]
            fn quantize(_value: &($($ty,)*), _buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
                $(if let Err(error) = First::<$positions>::quantize(&_value.$index, _buffer) {
                    return Err(error.in_field("", stringify!($index)));
                })*
                Ok(())
            }

            #[inline]
            #[allow(clippy::unused_unit, reason = "the first tuple is `()`")]
            fn dequantize(_lanes: &mut LaneReader<'_>) -> ($($ty,)*) {
                ($(<First<$positions> as Encoding<$ty>>::dequantize(_lanes),)*)
            }

            #[inline]
            fn dequantize_into(_value: &mut ($($ty,)*), _lanes: &mut LaneReader<'_>) {
                $(First::<$positions>::dequantize_into(&mut _value.$index, _lanes);)*
            }
        }
        tuples!(@grow [$($ty $index $positions;)*] $next, $($rest)*);
    };
    (@grow [$($done:tt)*] $next:ty,) => {};
    (@grow [$($done:tt)*] $next:ty, $ty:ident $index:tt $($rest:tt)*) => {
        tuples!([$($done)* $ty $index $next;] After<$next>, $($rest)*);
    };
}

tuples!([] K, T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7 T8 8 T9 9 T10 10 T11 11);

/// The variants of a `Result`, which are in the order of their names as any enum's are.
const fn variants(
    ok: &'static Result<[FieldDescriptor; 1], Violation>,
    err: &'static Result<[FieldDescriptor; 1], Violation>,
) -> Result<[Variant; 2], Violation> {
    match (ok, err) {
        (Ok(ok), Ok(err)) => Ok([Variant::new("Err", err, None), Variant::new("Ok", ok, None)]),
        (Err(violation), _) | (_, Err(violation)) => Err(*violation),
    }
}

const fn result(variants: &'static Result<[Variant; 2], Violation>) -> Result<TypeDescriptor, Violation> {
    match variants {
        Ok(variants) => TypeDescriptor::new("Result", Body::Enum { variants, default: 1 }, StateSettings::NONE),
        Err(violation) => Err(*violation),
    }
}

/// It is sent as `enum Result { Ok(T), Err(F) }` is.
impl<M: Marker, E, K: Positions, T, F> Encoding<Result<T, F>> for Plain<M, E, K>
where
    First<K>: Encoding<T>,
    First<After<K>>: Encoding<F>,
{
    const LAYOUT: &'static Checked = &Layout::positional(
        const {
            &result(
                const { &variants(const { &fields([First::<K>::LAYOUT]) }, const { &fields([First::<After<K>>::LAYOUT]) }) },
            )
        },
        2,
        &M::SETTINGS,
    );

    fn quantize(value: &Result<T, F>, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        buffer.push(value.is_ok().into());
        match value {
            Ok(value) => {
                buffer.default_of(checked::layout(First::<After<K>>::LAYOUT));
                First::<K>::quantize(value, buffer).map_err(|error| error.in_field("Result", "Ok.0"))
            }
            Err(value) => {
                First::<After<K>>::quantize(value, buffer).map_err(|error| error.in_field("Result", "Err.0"))?;
                buffer.default_of(checked::layout(First::<K>::LAYOUT));
                Ok(())
            }
        }
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> Result<T, F> {
        if lanes.lane() == 0 {
            let value = First::<After<K>>::dequantize(lanes);
            lanes.skip(checked::layout(First::<K>::LAYOUT));
            Err(value)
        } else {
            lanes.skip(checked::layout(First::<After<K>>::LAYOUT));
            Ok(First::<K>::dequantize(lanes))
        }
    }

    fn dequantize_into(value: &mut Result<T, F>, lanes: &mut LaneReader<'_>) {
        match (lanes.peek(), &mut *value) {
            (0, Err(value)) => {
                lanes.lane();
                First::<After<K>>::dequantize_into(value, lanes);
                lanes.skip(checked::layout(First::<K>::LAYOUT));
            }
            (1, Ok(value)) => {
                lanes.lane();
                lanes.skip(checked::layout(First::<After<K>>::LAYOUT));
                First::<K>::dequantize_into(value, lanes);
            }
            _ => *value = <Self as Encoding<Result<T, F>>>::dequantize(lanes),
        }
    }
}
