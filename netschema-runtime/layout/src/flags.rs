//! Sets of named flags.
//!
//! A set's code has one bit for each flag, in the order of their names. The bits that the Rust type uses are therefore
//! no part of the wire, just as an enum's discriminants are not.

use crate::limits::MAX_FLAGS;
use crate::text::same;
use crate::{Literal, Violation};

/// One flag of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flag<'a> {
    /// The name of its constant in Rust.
    pub name: &'a str,
    /// Which bit of the Rust value it is, counting from the lowest.
    pub bit: u32,
    /// The names that it had in earlier builds.
    pub was: &'a [&'a str],
}

/// A value that is any set of some flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flags<'a> {
    /// The name of its type.
    pub name: &'a str,
    /// The flags, in the order of their names. The first is the lowest bit of a code. There is at least one.
    pub flags: &'a [Flag<'a>],
    /// The code of the wire default.
    pub default: u64,
}

impl<'a> Flags<'a> {
    /// The greatest code, which has every flag.
    #[inline]
    pub const fn last(&self) -> u64 {
        u64::MAX >> (MAX_FLAGS - self.flags.len())
    }

    /// The names of the flags in `code`.
    pub fn names(&self, code: u64) -> impl Iterator<Item = &'a str> + use<'a> {
        self.flags.iter().enumerate().filter(move |(index, _)| code >> index & 1 == 1).map(|(_, flag)| flag.name)
    }

    /// The code of a Rust value. The error is those of its bits that belong to no flag.
    #[inline]
    #[doc(hidden)]
    pub fn quantize(&self, bits: u128) -> Result<u64, u128> {
        let (mut code, mut known) = (0, 0);
        for (index, flag) in self.flags.iter().enumerate() {
            code |= ((bits >> flag.bit) as u64 & 1) << index;
            known |= 1 << flag.bit;
        }
        if bits & !known == 0 { Ok(code) } else { Err(bits & !known) }
    }

    /// The bits of the Rust value that `code` stands for.
    #[inline]
    #[doc(hidden)]
    pub fn dequantize(&self, code: u64) -> u128 {
        self.flags.iter().enumerate().map(|(index, flag)| u128::from(code >> index & 1) << flag.bit).sum()
    }

    pub(crate) const fn with_default(self, literal: &Literal) -> Result<Self, Violation> {
        let names = if let Literal::Union(names) = *literal { names } else { std::slice::from_ref(literal) };
        let mut default = 0;
        each!(name in names => {
            match name {
                Literal::Variant(name) if let Some(index) = self.find(name) => default |= 1 << index,
                _ => return Err(Violation::at("default", "the default must name the type's flags, joined by `|`")),
            }
        });
        Ok(Self { default, ..self })
    }

    /// A schema may spell a flag as it declares it or as Rust does, so an exact match is not required.
    const fn find(&self, name: &str) -> Option<usize> {
        let (mut index, mut similar) = (0, None);
        each!(flag in self.flags => {
            if same(flag.name, name) {
                return Some(index);
            } else if same_letters(flag.name.as_bytes(), name.as_bytes()) {
                similar = Some(index);
            }
            index += 1;
        });
        similar
    }
}

/// Whether two names differ only in case and underscores.
const fn same_letters(mut a: &[u8], mut b: &[u8]) -> bool {
    loop {
        match (a, b) {
            ([b'_', rest @ ..], _) => a = rest,
            (_, [b'_', rest @ ..]) => b = rest,
            ([x, a_rest @ ..], [y, b_rest @ ..]) if x.eq_ignore_ascii_case(y) => (a, b) = (a_rest, b_rest),
            _ => return a.is_empty() && b.is_empty(),
        }
    }
}

/// Collects the flags of a type from its constants, and sorts them.
#[derive(Clone, Copy, Debug)]
pub struct FlagList<'a> {
    /// A bit is listed once, and a value has at most 128.
    flags: [Flag<'a>; 128],
    len: usize,
    /// The bits that are listed.
    single: u128,
    /// The bits of every constant, including those that combine several.
    declared: u128,
}

impl<'a> FlagList<'a> {
    /// No flags.
    pub const EMPTY: Self = Self { flags: [Flag { name: "", bit: 0, was: &[] }; 128], len: 0, single: 0, declared: 0 };

    /// Adds a constant. One that combines flags, repeats a flag or has no name is not a flag of its own.
    pub const fn add(&mut self, name: &'a str, bits: u128) {
        if name.is_empty() {
            return;
        }
        self.declared |= bits;
        if bits.count_ones() != 1 || self.single & bits != 0 {
            return;
        }
        let mut at = self.len;
        while at > 0 && precedes(name.as_bytes(), self.flags[at - 1].name.as_bytes()) {
            self.flags[at] = self.flags[at - 1];
            at -= 1;
        }
        self.flags[at] = Flag { name, bit: bits.trailing_zeros(), was: &[] };
        (self.len, self.single) = (self.len + 1, self.single | bits);
    }

    /// Gives a flag its former names.
    pub const fn rename(&mut self, name: &str, was: &'a [&'a str]) {
        let mut index = 0;
        while index < self.len {
            if same(self.flags[index].name, name) {
                self.flags[index].was = was;
            }
            index += 1;
        }
    }

    /// Checks the flags.
    pub const fn finish(&self) -> Result<&[Flag<'a>], Violation> {
        if self.declared != self.single {
            Err(violation!(
                None,
                "a constant of this type has a bit that is not a flag of its own",
                help = "flags are sent by name, so declare a constant for each single bit"
            ))
        } else if self.len == 0 || self.len > MAX_FLAGS {
            Err(Violation::of_type("a set of flags must have from 1 to 64 flags"))
        } else {
            Ok(self.flags.split_at(self.len).0)
        }
    }
}

/// `<` for constants.
const fn precedes(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b) {
        if *x != *y {
            return *x < *y;
        }
        (a, b) = (a_rest, b_rest);
    }
    !b.is_empty()
}
