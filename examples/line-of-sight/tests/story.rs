//! The program checks its client itself. This checks that the right handler decides at each step.

use std::process::Command;

#[test]
fn walls_and_distance_each_hide_the_guard() {
    let output = Command::new(env!("CARGO_BIN_EXE_line-of-sight")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    let named = |line: &str| ["Sight", "Proximity"].into_iter().find(|handler| line.contains(handler));
    let deciders: Vec<_> = printed.lines().filter_map(named).collect();
    assert_eq!(deciders, ["Proximity", "Sight", "Proximity", "Sight", "Proximity"], "{printed}");
}
