//! Compares a field that holds `serde` values with what would arrive, if its type has `PartialEq`.
//!
//! That catches changes which the serialized data cannot show. For example, two variants of an untagged enum can be
//! serialized alike, and the second then arrives as the first.

use std::marker::PhantomData;

use super::{Encoding, layout};
use crate::value::codec::{LaneReader, QuantizeBuffer, ValueError, ValueErrorKind};
use crate::value::rules::Checked;

/// `==`, for a type that has it.
pub type MaybeEq<T> = Option<fn(&T, &T) -> bool>;

/// Says how to compare the `N`th compared field in the definition of `Self`. The field is a `T`.
pub trait Equality<T, const N: usize> {
    /// Generated code takes this from a [`Probe`].
    const EQ: MaybeEq<T>;
}

/// Finds out whether `T` has `PartialEq`: the inherent `EQ` is chosen if it does, and else that of [`WithoutEq`].
pub struct Probe<T>(PhantomData<T>);

impl<T: PartialEq> Probe<T> {
    /// The type's `==`.
    pub const EQ: MaybeEq<T> = Some(T::eq);
}

/// The answer of a [`Probe`] for a type without `PartialEq`.
pub trait WithoutEq<T> {
    /// There is no `==`.
    const EQ: MaybeEq<T> = None;
}

impl<T> WithoutEq<T> for Probe<T> {}

/// The encoding `E`, which must not change the `N`th compared field of `Owner`.
pub struct Compared<E, Owner, const N: usize>(PhantomData<(E, Owner)>);

impl<T, E: Encoding<T>, Owner: Equality<T, N>, const N: usize> Encoding<T> for Compared<E, Owner, N> {
    const LAYOUT: &'static Checked = E::LAYOUT;

    fn quantize(value: &T, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
        let Some(is_equal) = Owner::EQ else { return E::quantize(value, buffer) };
        let words = buffer.append_and_copy(layout(E::LAYOUT), |buffer| E::quantize(value, buffer))?;
        let arrived = E::dequantize(&mut LaneReader::inline(&words));
        if is_equal(value, &arrived) { Ok(()) } else { Err(ValueErrorKind::Altered.into()) }
    }

    fn dequantize(lanes: &mut LaneReader<'_>) -> T {
        E::dequantize(lanes)
    }

    fn dequantize_into(value: &mut T, lanes: &mut LaneReader<'_>) {
        E::dequantize_into(value, lanes);
    }
}
