//! Reads and edits the header of a packet, as `docs/wire.md` describes it.

use std::iter::repeat_n;

/// The bit that marks a control datagram, the packet number and the send tick.
const COUNTER_BITS: usize = 33;

/// The packet number, unless it is a control datagram.
pub fn number(datagram: &[u8]) -> Option<u64> {
    let bits = &mut bits_of(datagram);
    (take(bits, 1) == 0).then(|| take(bits, 16))
}

/// A later release may send fewer packets than a tape acknowledges, and would take that for a violation. If a packet
/// acknowledges one after `newest`, this gives a copy that acknowledges all packets up to `newest` instead.
pub fn acknowledging_up_to(newest: u64, datagram: &[u8]) -> Option<Vec<u8>> {
    number(datagram)?;
    let rest = &mut bits_of(datagram).skip(COUNTER_BITS);
    if take(rest, 1) == 0 || take(rest, 16) <= newest {
        return None;
    }
    for range in 0..=take_golomb(rest, 0) {
        if range > 0 {
            take_golomb(rest, 0);
        }
        take_golomb(rest, 2);
    }
    let start = bits_of(datagram).take(COUNTER_BITS + 1);
    let bits = Vec::from_iter(start.chain(fixed(newest, 16)).chain(golomb(0, 0)).chain(golomb(newest, 2)).chain(rest));
    Some(bits.chunks(8).map(|byte| take(&mut byte.iter().copied(), 8) as u8).collect())
}

fn bits_of(bytes: &[u8]) -> impl Iterator<Item = bool> {
    bytes.iter().flat_map(|&byte| fixed(byte.into(), 8))
}

fn fixed(number: u64, len: usize) -> impl Iterator<Item = bool> {
    (0..len).map(move |bit| number >> bit & 1 == 1)
}

fn golomb(number: u64, order: usize) -> impl Iterator<Item = bool> {
    let shifted = number + (1 << order);
    let len = shifted.ilog2() as usize;
    repeat_n(false, len - order).chain([true]).chain(fixed(shifted, len))
}

fn take(bits: &mut impl Iterator<Item = bool>, len: usize) -> u64 {
    bits.take(len).enumerate().map(|(place, bit)| u64::from(bit) << place).sum()
}

fn take_golomb(bits: &mut impl Iterator<Item = bool>, order: usize) -> u64 {
    let len = bits.take_while(|&bit| !bit).count() + order;
    (1 << len) + take(bits, len) - (1 << order)
}
