//! The [`Encoding`] trait, and the marker types through which generated code passes a field's attributes to it.

use std::marker::PhantomData;

use crate::value::codec::class::{Classified, Declared};
use crate::value::codec::{LaneReader, QuantizeBuffer, Replicated, ValueError};
use crate::value::layout::{FloatType, Layout};
use crate::value::rules::{Checked, Settings};

/// One way to turn a `T` into lanes.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be replicated with these attributes",
    note = "derive `Replicated` for it, or give the field `via = Type`, `with = Codec`, `serde` or `skip`"
)]
pub trait Encoding<T> {
    /// The layout of the lanes. An error here fails the build of the type that has the field, so the methods never meet
    /// one.
    const LAYOUT: &'static Checked;

    /// The conversions that let an array of `T` be quantized as one vector, if `T` is a float.
    const COMPONENT: Option<Component<T>> = None;

    /// Appends the lanes of `value`.
    fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError>;

    /// Takes the lanes of a value.
    fn dequantize(lanes: &mut LaneReader<'_>) -> T;

    /// Reads a value in place. This keeps its `skip` fields, and reuses its allocations where it can.
    #[inline]
    fn dequantize_into(value: &mut T, lanes: &mut LaneReader<'_>) {
        *value = Self::dequantize(lanes);
    }

    /// Takes a value into a box. An array does this without passing through the stack.
    #[inline]
    fn dequantize_boxed(lanes: &mut LaneReader<'_>) -> Box<T> {
        Box::new(Self::dequantize(lanes))
    }

    /// Appends the lanes of each of `elements`.
    #[inline]
    fn quantize_all(elements: &[T], buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        quantize_each::<Self, T>(elements.iter(), buffer)
    }

    /// Takes `count` values into the place of `elements`, reusing those that are there.
    #[inline]
    fn dequantize_all(elements: &mut Vec<T>, count: usize, lanes: &mut LaneReader<'_>) {
        elements.truncate(count);
        for element in elements.iter_mut() {
            Self::dequantize_into(element, lanes);
        }
        elements.reserve(count - elements.len());
        while elements.len() < count {
            elements.push(Self::dequantize(lanes));
        }
    }
}

/// Appends the lanes of each of `elements`, and gives an error the index of its element.
#[inline]
pub(super) fn quantize_each<'a, E: Encoding<T> + ?Sized, T: 'a>(
    elements: impl Iterator<Item = &'a T>,
    buffer: &mut QuantizeBuffer,
) -> Result<(), ValueError> {
    for (index, element) in elements.enumerate() {
        if let Err(error) = E::quantize(element, buffer) {
            return Err(error.in_element(index));
        }
    }
    Ok(())
}

/// Converts a component of a vector to and from `f64`.
pub struct Component<T> {
    pub(super) ty: FloatType,
    pub(super) get: fn(&T) -> f64,
    pub(super) make: fn(f64) -> T,
}

/// The `N`th set of encoding attributes in the definition of `Self`, where they can use its generic parameters.
pub trait Attributes<const N: usize> {
    /// Their values.
    const SETTINGS: Settings;
}

/// A type that stands for a set of encoding attributes.
pub trait Marker {
    /// Their values.
    const SETTINGS: Settings;
}

/// Stands for the `N`th attributes of `Owner`.
pub struct At<Owner, const N: usize>(PhantomData<Owner>);

impl<Owner: Attributes<N>, const N: usize> Marker for At<Owner, N> {
    const SETTINGS: Settings = Owner::SETTINGS;
}

impl Marker for () {
    const SETTINGS: Settings = Settings::NONE;
}

/// The encoding that the type decides, given the attributes `M`, those of `each(…)`, and those of `key(…)` or
/// `elements(…)`.
pub struct Plain<M, E = NoEach, K = NoEach>(PhantomData<(M, E, K)>);

/// The encoding of a value with no attributes.
pub type Bare = Plain<()>;

/// Decides which type the attributes in a field's `each(…)` or `key(…)` apply to.
pub trait Each {
    /// The encoding of what an option or an array holds, given the encoding of the whole.
    type Wrapped<Outer>;
    /// The encoding of the elements of a list or a map.
    type Element;
}

/// There is no `each(…)`. An option or an array passes its attributes to what it holds, and the elements of a list or a
/// map have none.
pub struct NoEach;

/// `each(…)` is the only attribute, so it describes what the outermost type holds.
pub struct OnlyEach<E>(PhantomData<E>);

/// `each(…)` is one of several attributes, so an option or an array passes it to what it holds along with the others.
pub struct AlsoEach<E>(PhantomData<E>);

impl Each for NoEach {
    type Wrapped<Outer> = Outer;
    type Element = Bare;
}

impl<E> Each for OnlyEach<E> {
    type Wrapped<Outer> = E;
    type Element = E;
}

impl<E> Each for AlsoEach<E> {
    type Wrapped<Outer> = Outer;
    type Element = E;
}

/// The encoding of a state or a call's arguments, which may use attributes that a nested type may not.
pub struct TopLevel;

/// Implements the methods of [`Encoding`] by those of [`Replicated`].
macro_rules! forward_to_replicated {
    () => {
        #[inline]
        fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
            value.quantize(buffer)
        }

        #[inline]
        fn dequantize(lanes: &mut LaneReader<'_>) -> T {
            T::dequantize(lanes)
        }

        #[inline]
        fn dequantize_into(value: &mut T, lanes: &mut LaneReader<'_>) {
            value.dequantize_into(lanes);
        }
    };
}

impl<T: Replicated> Encoding<T> for TopLevel {
    const LAYOUT: &'static Checked = &Ok(T::DESCRIPTOR.layout());
    forward_to_replicated!();
}

/// The encoding `P` of a type whose class is `C`.
pub struct ByClass<C, P>(PhantomData<(C, P)>);

impl<M: Marker, E, K, T: Replicated> Encoding<T> for ByClass<Declared, Plain<M, E, K>> {
    const LAYOUT: &'static Checked = &Layout::nested(T::DESCRIPTOR, &M::SETTINGS);
    forward_to_replicated!();
}

impl<M, E, K, T: Classified> Encoding<T> for Plain<M, E, K>
where
    ByClass<T::Class, Self>: Encoding<T>,
{
    const LAYOUT: &'static Checked = ByClass::<T::Class, Self>::LAYOUT;

    #[inline(always)]
    fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        ByClass::<T::Class, Self>::quantize(value, buffer)
    }

    #[inline(always)]
    fn dequantize(lanes: &mut LaneReader<'_>) -> T {
        ByClass::<T::Class, Self>::dequantize(lanes)
    }

    #[inline(always)]
    fn dequantize_into(value: &mut T, lanes: &mut LaneReader<'_>) {
        ByClass::<T::Class, Self>::dequantize_into(value, lanes);
    }
}
