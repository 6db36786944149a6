//! The prefix codes that say how large an error is.
//!
//! Each code is built at first use from a [`CostModel`] of six numbers. The codes are part of the wire format, so
//! changing any number here changes that format.

use std::sync::LazyLock;

use crate::base::bits::mask;

/// The symbols below this are sizes: the bit length of an error's magnitude.
pub(super) const SIZES: u32 = 30;
/// The number kept its value.
pub(super) const HELD: u32 = SIZES;
/// The number follows in full.
pub(super) const FULL: u32 = SIZES + 1;
const SYMBOLS: usize = FULL as usize + 1;

/// The length of the longest codeword. No codeword is all zeros, which leaves this many zeros for the escape.
pub(super) const MAX_LEN: u32 = 12;
/// The codewords of up to this length are found by one look-up.
const QUICK_LEN: u32 = 8;

/// How unlikely each symbol is. A cost is in quarters of a bit, relative to the symbol of the expected size.
struct CostModel {
    /// The cost of each step below the expected size, up to `under_limit` in all.
    under: i32,
    under_limit: i32,
    /// The cost of each step above the expected size. Once the total passes [`TAIL`], each step adds only 1.
    over: i32,
    /// The extra cost of an error of zero.
    zero: i32,
    held: i32,
    full: i32,
}

const TAIL: i32 = 32;
const NEVER: i32 = 99;

/// The first number of a moving group.
const FIRST: CostModel = CostModel { under: 2, under_limit: 8, over: 4, zero: -1, held: 16, full: NEVER };
/// The other numbers of a group, whose errors are more alike.
const NEXT: CostModel = CostModel { under: 3, under_limit: 20, over: 4, zero: -1, held: 24, full: NEVER };
/// The other numbers of a group that have no velocity themselves, such as the height of someone on a floor.
const RESTING: CostModel = CostModel { under: 1, under_limit: 12, over: 4, zero: -14, held: NEVER, full: NEVER };
/// The first number of a group that was still.
const START: CostModel = CostModel { under: 0, under_limit: 0, over: 2, zero: 6, held: NEVER, full: 4 };
/// A number that has little to do with its last value.
const FRESH: CostModel = CostModel { under: 1, under_limit: 8, over: 4, zero: -2, held: 10, full: -18 };

/// A larger expected size uses the codes of this one.
const MAX_EXPECTED: usize = 23;

/// For each of [`FIRST`], [`NEXT`] and [`RESTING`], a code for every expected size.
static FAMILIES: LazyLock<[[PrefixCode; MAX_EXPECTED + 1]; 3]> = LazyLock::new(|| {
    [&FIRST, &NEXT, &RESTING].map(|model| std::array::from_fn(|expected| PrefixCode::new(model, expected as i32)))
});

/// Every code, by what it is for.
pub(super) struct CodeTables {
    first: Grid,
    next: Grid,
    /// For the first number of a group that was still.
    pub start: PrefixCode,
    /// For a number that has little to do with its last value.
    pub fresh: PrefixCode,
}

pub(super) static CODES: LazyLock<CodeTables> = LazyLock::new(|| {
    let [first, next, resting] = &*FAMILIES;
    // If a number is predicted to travel less than the errors seen so far, its own error is likely to be smaller.
    let expected = |seen: usize, travel: usize| ((seen + seen.min(travel)).saturating_sub(1) / 2).min(MAX_EXPECTED);
    CodeTables {
        // The previous group may have a different scale, so its error counts only if it is near this number's travel.
        first: grid(|seen, travel| &first[expected(seen.clamp(travel.saturating_sub(5), travel + 5), travel)]),
        next: grid(|seen, travel| &(if travel == 0 { resting } else { next })[expected(seen, travel)]),
        start: PrefixCode::new(&START, 3),
        fresh: PrefixCode::new(&FRESH, 13),
    }
});

/// A code for each size of the errors seen and each size of the predicted travel.
type Grid = [[&'static PrefixCode; SYMBOLS]; SYMBOLS];

fn grid(code: impl Fn(usize, usize) -> &'static PrefixCode) -> Grid {
    std::array::from_fn(|seen| std::array::from_fn(|travel| code(seen, travel)))
}

impl CodeTables {
    /// The code for the first number of a moving group.
    #[inline(always)]
    pub(super) fn first(&self, seen: u32, travel: u32) -> &'static PrefixCode {
        self.first[seen as usize % SYMBOLS][travel as usize % SYMBOLS]
    }

    /// The code for any other number of a moving group.
    #[inline(always)]
    pub(super) fn next(&self, seen: u32, travel: u32) -> &'static PrefixCode {
        self.next[seen as usize % SYMBOLS][travel as usize % SYMBOLS]
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Codeword {
    pub bits: u16,
    pub len: u8,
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
    fn new(model: &CostModel, expected: i32) -> Self {
        let lengths = lengths(std::array::from_fn(|symbol| model.cost(symbol as u32, expected)));
        let mut order: [usize; SYMBOLS] = std::array::from_fn(|symbol| symbol);
        order.sort_unstable_by_key(|&symbol| (lengths[symbol], symbol));

        let mut code = Self { words: [Codeword::default(); SYMBOLS], quick: [Match::default(); 1 << QUICK_LEN] };
        // Handing out codewords from all ones downwards leaves all zeros unused.
        let mut next = 1u16 << MAX_LEN;
        for symbol in order {
            let len = lengths[symbol];
            next -= 1 << (MAX_LEN - len);
            let bits = next.reverse_bits() >> (u16::BITS - MAX_LEN);
            code.words[symbol] = Codeword { bits, len: len as u8 };
            if len <= QUICK_LEN {
                for entry in code.quick[bits.into()..].iter_mut().step_by(1 << len) {
                    *entry = Match { symbol: symbol as u8, len: len as u8 };
                }
            }
        }
        code
    }

    #[inline]
    pub(super) fn word(&self, symbol: u32) -> Codeword {
        self.words[symbol as usize % SYMBOLS]
    }

    /// The symbol that `window` starts with.
    #[inline]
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
    fn cost(&self, symbol: u32, expected: i32) -> i32 {
        let excess = symbol as i32 - expected;
        let by_size = match symbol {
            HELD => return self.held,
            FULL => return self.full,
            _ if excess < 0 => (self.under * -excess).min(self.under_limit),
            _ => (self.over * excess).min(TAIL + excess),
        };
        if symbol == 0 { by_size + self.zero } else { by_size }
    }
}

/// The length of each symbol's codeword. All start at the longest. While the code space has room, the codeword that is
/// longest for its cost is shortened by a bit.
fn lengths(costs: [i32; SYMBOLS]) -> [u32; SYMBOLS] {
    let mut lengths = [MAX_LEN; SYMBOLS];
    let mut room = (1 << MAX_LEN) - SYMBOLS - 1;
    loop {
        let share = |symbol: usize| 1 << (MAX_LEN - lengths[symbol]);
        let fitting = (0..SYMBOLS).filter(|&symbol| share(symbol) <= room);
        let Some(symbol) = fitting.min_by_key(|&symbol| costs[symbol] - 4 * lengths[symbol] as i32) else {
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
        FAMILIES.iter().flatten().chain([&CODES.start, &CODES.fresh])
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
        let chosen = [&CODES.first, &CODES.next].into_iter().flatten().flatten().copied();
        let words = every_code().chain(chosen).flat_map(|code| code.words);
        let checksum =
            words.fold(0u32, |sum, word| sum.wrapping_mul(31).wrapping_add(word.bits.into()) ^ u32::from(word.len));
        assert_eq!(checksum, 87_570_794);
    }
}
