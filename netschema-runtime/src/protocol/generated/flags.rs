//! The serializers of a set of flags, whether a schema declares it or the game does with `bitflags!`.

use std::fmt;

use bitflags::parser::WriteHex;

use crate::value::codec::{LaneReader, QuantizeBuffer, Replicated, ValueError, ValueErrorKind};
use crate::value::layout::{Flags, Layout, Leaf};

/// The body of the descriptor of a `bitflags` type.
///
/// It is a macro because `bits` is a constant function only on the type itself, and not through a trait.
#[doc(hidden)]
#[macro_export]
macro_rules! __flags_body {
    ($ty:ty $(, $name:literal => $was:expr)*) => {{
        const LIST: &$crate::__private::FlagList<'static> = &{
            let (mut list, mut rest) =
                ($crate::__private::FlagList::EMPTY, <$ty as $crate::__private::bitflags::Flags>::FLAGS);
            while let [flag, others @ ..] = rest {
                list.add(flag.name(), $crate::__private::widen_flags::<$ty>(flag.value().bits() as u128));
                rest = others;
            }
            $(list.rename($name, $was);)*
            list
        };
        match LIST.finish() {
            ::core::result::Result::Ok(flags) => $crate::__private::Body::Flags(flags),
            ::core::result::Result::Err(violation) => ::core::panic!("{}", violation.message),
        }
    }};
}

/// The bits of a `T` that were cast to `u128`, without the copies of the sign bit that the cast may have added.
#[inline(always)]
pub const fn widen_flags<T: bitflags::Flags>(cast: u128) -> u128 {
    cast & u128::MAX >> (128 - 8 * size_of::<T::Bits>())
}

#[inline(always)]
fn flags_of<T: Replicated>() -> &'static Flags {
    let Layout::Leaf(Leaf::Flags(flags)) = (const { &T::DESCRIPTOR.layout() }) else {
        unreachable!("it is a set of flags")
    };
    flags
}

/// Appends the flags of a `T`, given its bits.
#[inline]
pub fn put_flags<T: Replicated + bitflags::Flags>(bits: u128, buffer: &mut QuantizeBuffer) -> Result<(), ValueError> {
    let flags = flags_of::<T>();
    match flags.quantize(widen_flags::<T>(bits)) {
        Ok(code) => buffer.code(code, flags.last()),
        Err(unknown) => return Err(ValueError::from(ValueErrorKind::UnknownFlags(unknown)).in_type(flags.name)),
    }
    Ok(())
}

/// Takes the flags of a `T`, and returns its bits.
#[inline]
pub fn take_flags<T: Replicated>(lanes: &mut LaneReader<'_>) -> u128 {
    let flags = flags_of::<T>();
    flags.dequantize(lanes.code(flags.last()))
}

/// Prints flags as `bitflags!` does: `Keys(UP | FIRE)`.
pub fn show_flags<T: Replicated + bitflags::Flags<Bits: WriteHex>>(
    value: &T,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let names =
        fmt::from_fn(|f| if value.is_empty() { f.write_str("0x0") } else { bitflags::parser::to_writer(value, f) });
    f.debug_tuple(T::DESCRIPTOR.name).field(&names).finish()
}
