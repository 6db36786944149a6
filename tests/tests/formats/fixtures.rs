//! Reads the fixtures, and compares with them.

use std::path::{Path, PathBuf};

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/frozen").join(name)
}

pub fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// Names the first line that differs, since a whole transcript is too long to read in a failure.
#[track_caller]
pub fn assert_text(name: &str, actual: &str) {
    let expected = String::from_utf8(read(name)).unwrap();
    for (number, (actual, expected)) in (1..).zip(actual.lines().zip(expected.lines())) {
        assert_eq!(actual, expected, "line {number} of {name}");
    }
    assert_eq!(actual.lines().count(), expected.lines().count(), "the lines of {name}");
}

#[track_caller]
pub fn assert_bytes(name: &str, actual: &[u8]) {
    let expected = read(name);
    let same = actual.iter().zip(&expected).take_while(|(actual, expected)| actual == expected).count();
    assert!(actual == expected, "{name} differs from byte {same} on");
}
