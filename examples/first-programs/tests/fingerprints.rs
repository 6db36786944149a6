//! Each program asserts its own behaviour, and prints its fingerprint last.

use std::process::Command;

fn fingerprint(program: &str) -> String {
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn both_programs_run_and_print_the_same_fingerprint() {
    let from_schema = fingerprint(env!("CARGO_BIN_EXE_from-schema"));
    assert_ne!(from_schema.trim(), "");
    assert_eq!(from_schema, fingerprint(env!("CARGO_BIN_EXE_from-derive")));
}
