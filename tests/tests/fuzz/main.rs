//! The fuzzers' harness on seeded changes to real sessions and schemas.

mod findings;
mod harness;

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use fastrand::Rng;
use harness::mutate::mutate;
use harness::{Side, Tape, files, schema};
use netschema_layout::file::FileKind;
use netschema_tests::seeds;

/// Runs a case for each seed, and names all that fail.
fn for_seeds(usual: u64, mut case: impl FnMut(&mut Rng)) {
    let fails = |&seed: &u64| panic::catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(seed)))).is_err();
    let failed: Vec<u64> = seeds(0..usual).filter(fails).take(20).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

/// Checks that the recordings lead to each of the `usual` events, and that changes to them lead to `alarm`.
fn fuzz(side: Side, usual: &str, alarm: &str) {
    let tapes: Vec<Tape> = harness::recordings(side).collect();
    let events: BTreeSet<_> = tapes.iter().flat_map(|tape| harness::play(side, tape).events).collect();
    let missing: Vec<_> = usual.split(' ').filter(|&event| !events.contains(event)).collect();
    assert!(missing.is_empty(), "the recordings lack {missing:?}");

    let mut alarms = 0;
    for_seeds(300, |rng| {
        let mut tape = tapes[rng.usize(1..tapes.len())].clone();
        for _ in 0..rng.u8(1..4) {
            let len = rng.usize(..64);
            mutate(&mut tape, rng, |bytes| bytes.truncate(len));
        }
        alarms += usize::from(harness::play(side, &tape).events.contains(alarm));
    });
    assert!(alarms > 0 || seeds(0..0).count() > 0, "no change was noticed");
}

const HOST_EVENTS: &str = "JoinRequested Joined Fire Chat Buy Answered Notify WriteRefused TickInput";
const PLAYER_EVENTS: &str = "Connected Synced Spawned StateAdded StateRemoved OwnerChanged ParentChanged Notify \
    Corrected Despawned Wave Chat Rally Quiz Answered CallFailed";

#[test]
fn a_server_survives_any_client() {
    fuzz(Side::Server, &format!("{HOST_EVENTS} JoinFailed"), "Left");
}

#[test]
fn a_client_survives_any_server() {
    fuzz(Side::Client, &format!("{PLAYER_EVENTS} Disconnected"), "Disconnected");
}

#[test]
fn an_origin_survives_any_edge() {
    fuzz(Side::Origin, HOST_EVENTS, "Left");
}

#[test]
fn an_edge_survives_any_origin() {
    fuzz(Side::Edge, &format!("{PLAYER_EVENTS} Serving"), "Interrupted");
}

#[test]
fn a_tape_repeats_its_session() {
    for side in [Side::Server, Side::Client, Side::Origin, Side::Edge] {
        for seed in 0..6 {
            let (tape, recorded) = harness::record(side, seed, 30);
            let played = harness::play(side, &Tape::from_bytes(&tape.to_bytes()));
            assert!(played.sent.starts_with(&recorded.sent), "{side:?} {seed}: {played:?} {recorded:?}");
        }
    }
}

#[test]
fn the_compiler_survives_any_schema() {
    let (folder, mut verdicts) = (tempfile::tempdir().unwrap(), BTreeSet::new());
    let samples = schema::samples(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    for_seeds(150, |rng| {
        let sample = samples[rng.usize(..samples.len())].clone();
        let text = (0..rng.u8(1..3)).fold(sample, |text, _| schema::mutate(&text, rng));
        verdicts.insert(schema::compile(folder.path(), &text));
    });
    assert!(verdicts.len() == 2 || seeds(0..0).count() > 0, "the changed schemas were all valid, or none was");
}

#[test]
fn the_loaders_survive_any_description_and_any_save() {
    let (saves, mut verdicts) = (Vec::from_iter(files::saves()), BTreeSet::new());
    assert!(saves.iter().all(|save| files::load(save)));
    for_seeds(3000, |rng| {
        let mut chunks = files::chunks(&saves[rng.usize(..saves.len())]);
        let changed = rng.usize(..3);
        (0..rng.u8(1..3)).for_each(|_| files::mutate(&mut chunks[changed].1, rng));
        verdicts.insert((files::describe_again(&chunks[0].1), files::load(&files::sealed(FileKind::Save, &chunks))));
    });
    assert!(verdicts.len() == 3 || seeds(0..0).count() > 0, "{verdicts:?}");
}

#[test]
fn the_reader_and_a_replay_survive_any_recording() {
    let (files, mut verdicts) = (Vec::from_iter(harness::recordings::files()), BTreeSet::new());
    assert!(files.iter().all(|file| harness::recordings::play(file)));
    for_seeds(1500, |rng| {
        let mut chunks = files::chunks(&files[rng.usize(..files.len())]);
        // The loaders' test covers the description, and each valid one would stay in memory.
        let [a, b] = [(); 2].map(|()| rng.usize(1..chunks.len()));
        match rng.u8(..10) {
            0 => chunks.swap(a, b),
            1 => _ = chunks.remove(a),
            _ => (0..rng.u8(1..3)).for_each(|_| files::mutate(&mut chunks[a].1, rng)),
        }
        verdicts.insert(harness::recordings::play(&files::sealed(FileKind::Recording, &chunks)));
    });
    assert!(verdicts.len() == 2 || seeds(0..0).count() > 0, "{verdicts:?}");
}
