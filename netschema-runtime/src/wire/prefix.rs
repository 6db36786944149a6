//! The prefix codes that say how large an error is, built from a few numbers each.

use std::sync::LazyLock;

use super::bits::mask;

/// The symbols below this are sizes: the bit length of an error's magnitude.
pub(super) const SIZES: u32 = 30;
/// The number kept its value.
pub(super) const HELD: u32 = SIZES;
/// The number follows in full.
pub(super) const FULL: u32 = SIZES + 1;
const SYMBOLS: usize = FULL as usize + 1;

/// The length of the longest codeword. No codeword is all zeros, or starts this many zeros.
pub(super) const MAX_LEN: u32 = 12;
/// The codewords of up to this length are found by one look-up.
const QUICK_LEN: u32 = 8;

/// How unlikely each symbol is, in quarters of a bit more than the expected size.
struct Odds {
    /// For each size under the expected one, up to `under_limit` in all.
    under: i32,
    under_limit: i32,
    /// For each size over the expected one. Past [`TAIL`] in all, each adds only 1.
    over: i32,
    /// Added for an error of zero.
    zero: i32,
    held: i32,
    full: i32,
}

const TAIL: i32 = 28;

const FIRST: Odds = Odds { under: 2, under_limit: 8, over: 4, zero: -1, held: 16, full: 40 };
const NEXT: Odds = Odds { under: 4, under_limit: 20, over: 5, zero: -3, held: 24, full: 40 };
const LEVEL: Odds = Odds { under: 1, under_limit: 12, over: 4, zero: -14, held: 99, full: 40 };
const START: Odds = Odds { under: 0, under_limit: 0, over: 2, zero: 4, held: 99, full: -1 };
const FRESH: Odds = Odds { under: 0, under_limit: 0, over: 1, zero: -2, held: 8, full: -18 };

/// The largest size that a code expects.
const MAX_EXPECTED: u32 = 23;

static FAMILIES: LazyLock<[[Code; MAX_EXPECTED as usize + 1]; 3]> = LazyLock::new(|| {
    [&FIRST, &NEXT, &LEVEL].map(|odds| std::array::from_fn(|expected| Code::new(odds, expected as i32)))
});

/// Every code.
pub(super) struct Codes {
    first: [[&'static Code; SYMBOLS]; SYMBOLS],
    next: [[&'static Code; SYMBOLS]; SYMBOLS],
    /// For the first lane of a group that was still.
    pub start: Code,
    /// For a number that has little to do with its last value.
    pub fresh: Code,
}

pub(super) static CODES: LazyLock<Codes> = LazyLock::new(|| {
    let [first, next, level] = &*FAMILIES;
    // A lane that travels less than others erred is likely to err less.
    let expected = |seen: usize, travel: usize| ((seen + seen.min(travel)).saturating_sub(1) / 2).min(MAX_EXPECTED as usize);
    Codes {
        // The last group may be on another scale altogether.
        first: grid(|seen, travel| &first[expected(seen.clamp(travel.saturating_sub(7), travel + 4), travel)]),
        next: grid(|seen, travel| &(if travel == 0 { level } else { next })[expected(seen, travel)]),
        start: Code::new(&START, 1),
        fresh: Code::new(&FRESH, 14),
    }
});

fn grid<T>(entry: impl Fn(usize, usize) -> T) -> [[T; SYMBOLS]; SYMBOLS] {
    std::array::from_fn(|seen| std::array::from_fn(|travel| entry(seen, travel)))
}

impl Codes {
    #[inline(always)]
    pub(super) fn first(&self, seen: u32, travel: u32) -> &'static Code {
        self.first[seen as usize % SYMBOLS][travel as usize % SYMBOLS]
    }

    #[inline(always)]
    pub(super) fn next(&self, seen: u32, travel: u32) -> &'static Code {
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

pub(super) struct Code {
    words: [Codeword; SYMBOLS],
    /// What the next [`QUICK_LEN`] bits start with; of length zero if that takes more bits to tell.
    quick: [Match; 1 << QUICK_LEN],
}

impl Code {
    fn new(odds: &Odds, expected: i32) -> Self {
        let lengths = lengths(std::array::from_fn(|symbol| odds.cost(symbol as u32, expected)));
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

impl Odds {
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

/// Starts with every codeword at its longest and, while there is room, shortens the one that is most too long.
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
