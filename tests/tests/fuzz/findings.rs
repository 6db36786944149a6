//! Inputs that once did harm. They are built and not recorded, so that they outlast changes to the rest of the wire.

use crate::harness::mutate::{golomb, packed};
use crate::harness::{Entry, Side, play, record};

#[test]
fn a_frame_cannot_make_an_edge_set_aside_millions_of_slots() {
    let (mut tape, _) = record(Side::Edge, 2, 8);
    // The last tick's frame comes before its commands.
    let mut contents = tape.entries.iter_mut().rev().filter_map(|entry| match entry {
        Entry::Sealed { content, .. } => Some(content),
        _ => None,
    });
    // The header is three empty lists.
    let (header, last_block, no_objects) = ([false; 24], golomb(65_535, 4), [false; 64]);
    let frame: Vec<bool> = header.into_iter().chain([true]).chain(last_block).chain(no_objects).collect();
    *contents.nth(1).unwrap() = packed(&frame);
    assert!(play(Side::Edge, &tape).events.contains("Interrupted"));
}
