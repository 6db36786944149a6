//! Presents a group's numbers as arrays whose length is known at compile time, so that the loops over them unroll.

use super::residual::Domain;
use crate::value::format::Motion;

/// Evaluates `$run` with `$lanes` bound to the [`NumberGroup`] of `$group`, or `$sequence` if it holds no numbers.
macro_rules! with_numbers {
    ($group:expr, |$lanes:ident| $run:expr, else $sequence:expr) => {{
        use $crate::value::format::{GroupKind, Motion, Numbers};
        use $crate::value::wire::unrolled::{Narrow, Rotation, Wide};

        macro_rules! run {
            ($value:expr) => {{
                let $lanes = $value;
                $run
            }};
        }
        let offset = $group.offset;
        match $group.kind {
            GroupKind::Numbers(Numbers { count, ref max, motion, is_rotation }) => match (count, motion) {
                (1, _) => run!(Narrow::<1> { offset, max, motion }),
                // Positions are the most common group, so they get a copy of the code without the arithmetic of angles.
                #[cfg(not(target_family = "wasm"))]
                (3, Motion::Linear) => run!(Narrow::<3> { offset, max, motion: Motion::Linear }),
                (2, _) => run!(Narrow::<2> { offset, max, motion }),
                (3, _) => run!(Narrow::<3> { offset, max, motion }),
                _ if is_rotation => run!(Rotation(Narrow { offset, max, motion: Motion::Linear })),
                _ => run!(Narrow::<4> { offset, max, motion }),
            },
            GroupKind::Wide { max, motion } => run!(Wide { offset, max, motion }),
            GroupKind::Sequence(_) => $sequence,
        }
    }};
}
pub(super) use with_numbers;

/// Evaluates `$run` for each `$index` below `$count`, which is at most 4. Each index takes its own path through the
/// code, and the compiler does not unroll a loop with a body as long as that.
#[cfg(not(target_family = "wasm"))]
macro_rules! each_index {
    ($count:expr, |$index:ident| $run:block) => {
        each_index!($count, |$index| $run, 0 1 2 3)
    };
    ($count:expr, |$index:ident| $run:block, $($value:literal)*) => {
        $(if let Some($index) = (0..$count).nth($value) $run)*
    };
}
/// A page gains more from a small download.
#[cfg(target_family = "wasm")]
macro_rules! each_index {
    ($count:expr, |$index:ident| $run:block) => {
        for $index in (0..4).take($count) $run
    };
}
pub(super) use each_index;

/// A group of `N` numbers: their ranges, and where they are in a row.
pub(super) trait NumberGroup<const N: usize>: Copy {
    fn domain(self, index: usize) -> Domain;
    fn load(self, row: &[u32]) -> [u64; N];
    fn store(self, values: [u64; N], row: &mut [u32]);

    /// Its lanes, if they are those of a rotation.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn as_rotation(&self) -> Option<Narrow<'_, 4>> {
        None
    }
}

/// Numbers of one lane each.
#[derive(Clone, Copy)]
pub(super) struct Narrow<'a, const N: usize> {
    pub offset: u32,
    pub max: &'a [u32; 4],
    pub motion: Motion,
}

impl<const N: usize> NumberGroup<N> for Narrow<'_, N> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn domain(self, index: usize) -> Domain {
        Domain { max: self.max[index].into(), motion: self.motion }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn load(self, row: &[u32]) -> [u64; N] {
        let lanes = &row[self.offset as usize..self.offset as usize + N];
        std::array::from_fn(|index| lanes[index].into())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn store(self, values: [u64; N], row: &mut [u32]) {
        row[self.offset as usize..self.offset as usize + N].copy_from_slice(&values.map(|value| value as u32));
    }
}

/// The lanes of a rotation, which are predicted together.
#[derive(Clone, Copy)]
pub(super) struct Rotation<'a>(pub Narrow<'a, 4>);

impl NumberGroup<4> for Rotation<'_> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn domain(self, index: usize) -> Domain {
        self.0.domain(index)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn load(self, row: &[u32]) -> [u64; 4] {
        self.0.load(row)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn store(self, values: [u64; 4], row: &mut [u32]) {
        self.0.store(values, row);
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn as_rotation(&self) -> Option<Narrow<'_, 4>> {
        Some(self.0)
    }
}

/// One number in two lanes.
#[derive(Clone, Copy)]
pub(super) struct Wide {
    pub offset: u32,
    pub max: u64,
    pub motion: Motion,
}

impl NumberGroup<1> for Wide {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn domain(self, _: usize) -> Domain {
        Domain { max: self.max, motion: self.motion }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn load(self, row: &[u32]) -> [u64; 1] {
        [join(&row[self.offset as usize..])]
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn store(self, [value]: [u64; 1], row: &mut [u32]) {
        row[self.offset as usize..][..2].copy_from_slice(&halves(value));
    }
}

/// The number in a low lane and a high lane.
#[inline]
pub(super) fn join(lanes: &[u32]) -> u64 {
    u64::from(lanes[0]) | u64::from(lanes[1]) << 32
}

/// The inverse of [`join`].
#[inline]
pub(super) fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// Whether two groups differ. Unlike `!=`, this has no branch for each number.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn differ<const N: usize>(a: [u64; N], b: [u64; N]) -> bool {
    (0..N).fold(0, |bits, index| bits | a[index] ^ b[index]) != 0
}
