//! The prefix codes that say how large an error is.
//!
//! Each code is built at first use from a [`CostModel`] and an expected size. The numbers for moving groups were found by
//! a search for the fewest bits over recorded games and simulated walkers and rigid bodies, at 1 to 15 ticks of lag.
//! The codes are part of the wire format, so changing any number here changes that format.

use std::sync::LazyLock;

use crate::base::bits::mask;

/// The symbols below this are the [sizes](super::residual::Residual::size) of errors.
pub(super) const SIZES: u32 = 30;
/// The number kept its value.
pub(super) const HELD: u32 = SIZES;
/// The number follows in full.
pub(super) const FULL: u32 = SIZES + 1;
const SYMBOLS: usize = FULL as usize + 1;

/// No codeword of a row's first number starts with this many zeros, which leaves them free to mark the row.
pub(super) const MARKER_LEN: u32 = 4;
/// The length of the longest codeword. No codeword is all zeros.
const MAX_LEN: u32 = 12;
/// The codewords of up to this length are found by one look-up.
const QUICK_LEN: u32 = 8;

/// The bits that follow the codeword of a size.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) const fn payload_len(size: u32) -> u32 {
    size - (size > 1) as u32
}

/// How unlikely each symbol is. A cost is in eighths of a bit, relative to the symbol of the expected size.
struct CostModel {
    /// The cost of each size below the expected one, up to `under_limit` in all.
    under: i32,
    under_limit: i32,
    /// The cost of each size above the expected one, unless `tail` plus [`TAIL_SLOPE`] for each size is less.
    over: i32,
    tail: i32,
    /// The extra cost of an error of zero.
    zero: i32,
    held: i32,
    full: i32,
}

const TAIL_SLOPE: i32 = 4;
const NEVER: i32 = 500;

/// The first number of a group that was still.
const START: CostModel = CostModel { under: 0, under_limit: 0, over: 4, tail: 56, zero: 12, held: NEVER, full: 8 };
/// The other numbers of such a group.
const AFTER: CostModel = CostModel { under: 4, under_limit: 16, over: 8, tail: 56, zero: -2, held: 32, full: NEVER };
/// A number that has little to do with its last value.
const FRESH: CostModel = CostModel { under: 2, under_limit: 16, over: 8, tail: 56, zero: -4, held: 20, full: -36 };

/// How the code for a moving number follows from the size of the errors `seen` so far, and that of its predicted `travel`.
///
/// The expected size is a weighted sum, in eighths of a size.
struct Rule {
    costs: CostModel,
    /// The weight of `seen`, once it is brought to at most `below` sizes under `travel` and `above` sizes over it. Earlier
    /// numbers may have another scale, so their errors count only so far.
    seen: i32,
    below: i32,
    above: i32,
    /// The weight of the smaller of `seen` and `travel`. A number that moves little is likely to have a small error.
    smaller: i32,
    offset: i32,
    /// The least expected size, in halves, when the extrapolation magnifies the rounding of the baselines.
    floor: i32,
}

/// The first number of a row. [`HELD`] is kept short for a lone number that jumps now and then, such as a score.
const LEADING: Rule = Rule {
    costs: CostModel { under: 0, under_limit: 0, over: 9, tail: 55, zero: -9, held: 32, full: NEVER },
    seen: 8,
    below: 2,
    above: 13,
    smaller: 1,
    offset: -18,
    floor: 5,
};
/// The first number of any other group.
const FIRST: Rule = Rule {
    costs: CostModel { under: 4, under_limit: 43, over: 9, tail: 54, zero: -8, held: 17, full: NEVER },
    seen: 6,
    below: 4,
    above: 2,
    smaller: 2,
    offset: -11,
    floor: 1,
};
/// The second number of a group.
const SECOND: Rule = Rule {
    costs: CostModel { under: 7, under_limit: 58, over: 12, tail: 65, zero: -5, held: 94, full: NEVER },
    seen: 4,
    below: 17,
    above: 16,
    smaller: 4,
    offset: 0,
    floor: 2,
};
/// The third and the fourth.
const LATER: Rule = Rule {
    costs: CostModel { under: 16, under_limit: 64, over: 10, tail: 61, zero: -15, held: 55, full: NEVER },
    seen: 0,
    below: 23,
    above: 10,
    smaller: 8,
    offset: -12,
    floor: 2,
};
/// A number that has no velocity though its group has, such as the height of someone on a floor.
const RESTING: Rule = Rule {
    costs: CostModel { under: 0, under_limit: 0, over: 10, tail: 62, zero: -48, held: 94, full: NEVER },
    seen: 8,
    below: 20,
    above: 16,
    smaller: 0,
    offset: -7,
    floor: 3,
};
/// The first component of a rotation that moves. A collision can change a spin and leave the path as it was.
const FIRST_COMPONENT: Rule = Rule {
    costs: CostModel { under: 8, under_limit: 25, over: 12, tail: 20, zero: 0, held: 48, full: NEVER },
    seen: 4,
    below: 13,
    above: 29,
    smaller: 4,
    offset: -8,
    floor: 2,
};
/// The other components, after an error of more than [`STEADY_SIZE`].
const NEXT_COMPONENT: Rule = Rule {
    costs: CostModel { under: 7, under_limit: 38, over: 16, tail: 72, zero: 9, held: 40, full: NEVER },
    seen: 3,
    below: 12,
    above: 14,
    smaller: 4,
    offset: 13,
    floor: 2,
};
/// The other components, after smaller errors.
const STEADY_COMPONENT: Rule = Rule {
    costs: CostModel { under: 9, under_limit: 23, over: 14, tail: 22, zero: 1, held: 54, full: NEVER },
    seen: 7,
    below: 6,
    above: 8,
    smaller: 1,
    offset: -9,
    floor: 2,
};

/// The largest size of an error that rounding alone can explain.
const STEADY_SIZE: i32 = 3;

/// A larger expected size, in halves, uses the code of this one.
const MAX_EXPECTED: i32 = 46;

/// The codes of one [`Rule`], for every expected size.
struct Family {
    rule: &'static Rule,
    codes: Vec<PrefixCode>,
}

impl Family {
    /// No codeword starts with `free_zeros` zeros.
    fn new(rule: &'static Rule, free_zeros: u32) -> Self {
        Self {
            rule,
            codes: (0..=MAX_EXPECTED).map(|halves| PrefixCode::new(&rule.costs, halves, free_zeros)).collect(),
        }
    }

    fn code(&self, seen: i32, travel: i32, is_magnified: bool) -> &PrefixCode {
        let rule = self.rule;
        let near_travel = seen.clamp(travel - rule.below, travel + rule.above);
        let eighths = rule.seen * near_travel + rule.smaller * seen.min(travel) + rule.offset;
        let floor = if is_magnified && travel > 0 { rule.floor } else { 0 };
        &self.codes[(eighths / 4).clamp(floor, MAX_EXPECTED) as usize]
    }
}

static FAMILIES: LazyLock<(Family, [Family; 7])> = LazyLock::new(|| {
    let others = [&FIRST, &SECOND, &LATER, &RESTING, &FIRST_COMPONENT, &NEXT_COMPONENT, &STEADY_COMPONENT];
    (Family::new(&LEADING, MARKER_LEN), others.map(|rule| Family::new(rule, MAX_LEN)))
});

/// A code for each size of the errors seen and each size of the predicted travel.
pub(super) struct Grid([[&'static PrefixCode; SYMBOLS]; SYMBOLS]);

impl Grid {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn code(&self, seen: u32, travel: u32) -> &'static PrefixCode {
        self.0[seen as usize % SYMBOLS][travel as usize % SYMBOLS]
    }
}

/// The codes for moving numbers. Each field is named after its main [`Rule`].
pub(super) struct MovingCodes {
    pub leading: Grid,
    pub first: Grid,
    pub second: Grid,
    pub later: Grid,
    pub first_component: Grid,
    pub next_component: Grid,
}

impl MovingCodes {
    fn new(is_magnified: bool) -> Box<Self> {
        let (leading, [first, second, later, resting, first_component, next_component, steady_component]) = &*FAMILIES;
        let grid = |family: &dyn Fn(i32, i32) -> &'static Family| {
            let code = |seen, travel| family(seen, travel).code(seen, travel, is_magnified);
            Grid(std::array::from_fn(|seen| std::array::from_fn(|travel| code(seen as i32, travel as i32))))
        };
        let or_resting = |family, travel| if travel == 0 { resting } else { family };
        Box::new(Self {
            leading: grid(&|_, _| leading),
            first: grid(&|_, _| first),
            second: grid(&|_, travel| or_resting(second, travel)),
            later: grid(&|_, travel| or_resting(later, travel)),
            first_component: grid(&|_, travel| or_resting(first_component, travel)),
            next_component: grid(&|seen, travel| {
                or_resting(if seen > STEADY_SIZE { next_component } else { steady_component }, travel)
            }),
        })
    }
}

/// Every code, by what it is for.
pub(super) struct CodeTables {
    moving: [Box<MovingCodes>; 2],
    /// For the first number of a group that was still.
    pub start: PrefixCode,
    after: Vec<PrefixCode>,
    /// For a number that has little to do with its last value.
    pub fresh: PrefixCode,
}

pub(super) static CODES: LazyLock<CodeTables> = LazyLock::new(|| CodeTables {
    moving: [false, true].map(MovingCodes::new),
    start: PrefixCode::new(&START, 8, MAX_LEN),
    after: (0..SIZES as i32).map(|size| PrefixCode::new(&AFTER, 2 * (size - 1), MAX_LEN)).collect(),
    fresh: PrefixCode::new(&FRESH, 28, MAX_LEN),
});

impl CodeTables {
    /// The codes for moving numbers. An extrapolation that reaches further than the span of its baselines magnifies
    /// their rounding, so that even a steady motion has errors.
    #[inline]
    pub(super) fn moving(&self, is_magnified: bool) -> &MovingCodes {
        &self.moving[usize::from(is_magnified)]
    }

    /// The code for a number of a group that was still, after one whose error had this size.
    pub(super) fn after(&self, size: u32) -> &PrefixCode {
        &self.after[size as usize]
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Codeword {
    pub bits: u16,
    pub len: u8,
    /// It has a meaning only if the symbol is a size.
    pub len_with_payload: u8,
}

/// A symbol, and the length of its codeword.
#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub symbol: u8,
    pub len: u8,
}

pub(super) struct PrefixCode {
    words: [Codeword; SYMBOLS],
    /// The symbol that each pattern of [`QUICK_LEN`] bits starts with. Its length is zero if the codeword is longer.
    quick: [Match; 1 << QUICK_LEN],
}

impl PrefixCode {
    /// `expected` is in halves of a size. No codeword starts with `free_zeros` zeros.
    fn new(model: &CostModel, expected: i32, free_zeros: u32) -> Self {
        let lengths = lengths(std::array::from_fn(|symbol| model.cost(symbol as u32, expected)), free_zeros);
        let mut order: [usize; SYMBOLS] = std::array::from_fn(|symbol| symbol);
        order.sort_unstable_by_key(|&symbol| (lengths[symbol], symbol));

        let mut code = Self { words: [Codeword::default(); SYMBOLS], quick: [Match::default(); 1 << QUICK_LEN] };
        // Handing out codewords from all ones downwards leaves those that start with zeros unused.
        let mut next = 1u16 << MAX_LEN;
        for symbol in order {
            let len = lengths[symbol];
            next -= 1 << (MAX_LEN - len);
            let bits = next.reverse_bits() >> (u16::BITS - MAX_LEN);
            code.words[symbol] =
                Codeword { bits, len: len as u8, len_with_payload: (len + payload_len(symbol as u32)) as u8 };
            if len <= QUICK_LEN {
                for entry in code.quick[bits.into()..].iter_mut().step_by(1 << len) {
                    *entry = Match { symbol: symbol as u8, len: len as u8 };
                }
            }
        }
        code
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn word(&self, symbol: u32) -> Codeword {
        self.words[symbol as usize % SYMBOLS]
    }

    /// The symbol that `window` starts with.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn find(&self, window: u64) -> Option<Match> {
        let found = self.quick[(window & mask(QUICK_LEN)) as usize];
        if found.len == 0 { self.search(window) } else { Some(found) }
    }

    #[cold]
    fn search(&self, window: u64) -> Option<Match> {
        let symbol = self.words.iter().position(|word| window & mask(word.len.into()) == word.bits.into())?;
        Some(Match { symbol: symbol as u8, len: self.words[symbol].len })
    }
}

impl CostModel {
    /// In sixteenths of a bit, because `expected` is in halves of a size.
    fn cost(&self, symbol: u32, expected: i32) -> i32 {
        let excess = 2 * symbol as i32 - expected;
        let by_size = match symbol {
            HELD => return 2 * self.held,
            FULL => return 2 * self.full,
            _ if excess < 0 => (self.under * -excess).min(2 * self.under_limit),
            _ => (self.over * excess).min(2 * self.tail + TAIL_SLOPE * excess),
        };
        if symbol == 0 { by_size + 2 * self.zero } else { by_size }
    }
}

/// The length of each symbol's codeword. All start at the longest. While the code space has room, the codeword that is
/// longest for its cost is shortened by a bit.
fn lengths(costs: [i32; SYMBOLS], free_zeros: u32) -> [u32; SYMBOLS] {
    let mut lengths = [MAX_LEN; SYMBOLS];
    let mut room = (1 << MAX_LEN) - SYMBOLS - (1 << (MAX_LEN - free_zeros));
    loop {
        let share = |symbol: usize| 1 << (MAX_LEN - lengths[symbol]);
        let fitting = (0..SYMBOLS).filter(|&symbol| share(symbol) <= room);
        let Some(symbol) = fitting.min_by_key(|&symbol| costs[symbol] - 16 * lengths[symbol] as i32) else {
            return lengths;
        };
        room -= share(symbol);
        lengths[symbol] -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn every_code() -> impl Iterator<Item = &'static PrefixCode> {
        let moving = [&FAMILIES.0].into_iter().chain(&FAMILIES.1).flat_map(|family| &family.codes);
        moving.chain(&CODES.after).chain([&CODES.start, &CODES.fresh])
    }

    #[test]
    fn no_row_starts_with_a_marker_by_chance() {
        for word in FAMILIES.0.codes.iter().flat_map(|code| code.words) {
            assert!(word.bits.trailing_zeros() < MARKER_LEN.min(word.len.into()));
        }
    }

    #[test]
    fn every_codeword_is_found_whatever_follows_it() {
        for code in every_code() {
            assert!(code.find(0).is_none());
            for (symbol, word) in (0..).zip(code.words) {
                for window in (u64::from(word.bits)..1 << MAX_LEN).step_by(1 << word.len) {
                    assert_eq!(code.find(window).map(|found| (found.symbol, found.len)), Some((symbol, word.len)));
                }
            }
        }
    }

    /// The codes are part of the wire format.
    #[test]
    fn the_codes_are_pinned() {
        let grids = CODES.moving.iter().flat_map(|codes| {
            [&codes.leading, &codes.first, &codes.second, &codes.later, &codes.first_component, &codes.next_component]
        });
        let chosen = grids.flat_map(|grid| grid.0).flatten();
        let words = every_code().chain(chosen).flat_map(|code| code.words);
        let checksum =
            words.fold(0u32, |sum, word| sum.wrapping_mul(31).wrapping_add(word.bits.into()) ^ u32::from(word.len));
        assert_eq!(checksum, 1_598_589_106);
    }
}
