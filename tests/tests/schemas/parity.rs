//! A schema and the derives are two spellings of one thing.

use std::fmt::Debug;

use netschema_runtime::bitstream_io::{BitReader, LittleEndian};
use netschema_runtime::{Protocol, Replicated};

use crate::derived;

pub mod schema {
    netschema_runtime::include_schema!("everything");
}

#[test]
fn fingerprints_are_equal() {
    let (ours, theirs) = (schema::Everything::TABLES, derived::Everything::TABLES);
    assert_eq!(ours.manifest().first_difference(&theirs.manifest()), None);
    assert_eq!(schema::Everything::fingerprint(), derived::Everything::fingerprint());
}

/// This also covers what the fingerprint leaves out, such as `notify` and `priority`.
#[test]
fn tables_are_equal() {
    let (ours, theirs) = (schema::Everything::TABLES, derived::Everything::TABLES);
    for (ours, theirs) in ours.states.iter().zip(theirs.states) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(ours, theirs);
}

/// Reads both types from the same random bits, which reaches values that nobody would think to write down.
pub fn assert_same_bytes<S: Replicated + Debug, D: Replicated + Debug>() {
    fn observe<T: Replicated + Debug>(value: T) -> (String, Vec<u8>) {
        (format!("{value:?}"), value.encode().unwrap())
    }
    assert_eq!(observe(S::wire_default()), observe(D::wire_default()));

    let mut rng = fastrand::Rng::with_seed(1);
    let mut values = 0;
    for _ in 0..400 {
        // Mostly zeros at times, so that text is often ASCII and lengths are often within their limits.
        let thinning = rng.usize(1..4);
        let bits: Vec<_> = (0..256).map(|_| (0..thinning).fold(0xFF, |byte, _| byte & rng.u8(..))).collect();
        let reader = || BitReader::endian(bits.as_slice(), LittleEndian);
        let (ours, theirs) = (S::read(&mut reader()).ok().map(observe), D::read(&mut reader()).ok().map(observe));
        assert_eq!(ours, theirs);
        values += usize::from(ours.is_some());
    }
    assert!(values >= 20, "only {values} values of {} were compared", S::DESCRIPTOR.name);
}

#[test]
fn bytes_are_equal() {
    macro_rules! each {
        ($($name:ident)*) => { $(assert_same_bytes::<schema::$name, derived::$name>();)* };
    }
    each!(Stance Effect Slot Integers Floats Vectors Texts Ids Collections Nested Reaches Steered Frozen);
    each!(Controls Fire Buy Whisper Correct Explode Taunt Ping Chat);
}

#[test]
fn a_schema_type_defaults_to_its_wire_default() {
    let (integers, nested) = (schema::Integers::default(), schema::Nested::default());
    assert_eq!((integers.set, integers.signed, integers.health), (true, -7, schema::MAX_HEALTH));
    assert_eq!((nested.stance, nested.resting), (schema::Stance::Crouching, schema::Stance::Prone));
    assert_eq!(schema::Vectors::default().turn, [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(schema::Texts::default().name, "é");
}
