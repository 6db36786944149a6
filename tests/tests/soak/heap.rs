//! Checks that the heap of everything on this thread stays flat.

const LAPS: u64 = 8;

/// What even the longest period may gain.
const MOST_BYTES: u64 = 64 << 10;

/// Has `play` run the ticks of `warm_up` and then each of `periods`, until one gains less than half a byte a tick.
///
/// A leak of one byte a tick gains more than that in every period, even in a vector that grows only by doubling,
/// because each period is longer than all the time before it. A hash table of constant length also doubles, at a moment
/// that depends on its keys, but only once. The later periods tell the two apart.
#[track_caller]
pub fn expect_flat(warm_up: u64, periods: &[u64], mut play: impl FnMut(u64)) {
    play(warm_up);
    let mut played = warm_up;
    for &ticks in periods {
        assert!(ticks > played, "a leak could hide in a vector's spare capacity");
        let mut gained = 0;
        let laps = [(); LAPS as usize].map(|()| {
            gained += allocation_counter::measure(|| play(ticks / LAPS)).bytes_current;
            gained
        });
        println!("bytes gained by the end of each lap of {} ticks: {laps:?}", ticks / LAPS);
        if gained < (ticks / 2).min(MOST_BYTES) as i64 {
            return;
        }
        played += ticks;
    }
    panic!("the heap grows in each period of {periods:?} ticks");
}
