//! The example checks each scene itself.

use std::process::Command;

#[test]
fn the_story_plays_to_its_end() {
    let output = Command::new(env!("CARGO_BIN_EXE_outpost")).output().unwrap();
    let [printed, error] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && printed.ends_with("The story has ended as it should.\n"), "{printed}{error}");
}
