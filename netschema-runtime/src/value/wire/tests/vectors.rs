//! Bytes that change only with the wire format.

use super::Link;
use super::forms::{Value, byte, defaults, format, list, text, token, walker, walker_values};

fn hex(link: &Link, now: &[Value]) -> String {
    link.send(now);
    link.write(now).0.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn numbers() {
    let older = walker_values([110_000, 98_000, 102_450, 1020, 100, 0]);
    let newer = walker_values([110_017, 97_991, 102_450, 3, 100, 0]);
    let now = walker_values([110_066, 97_969, 102_450, 23, 100, 0]);
    let hurt = walker_values([110_066, 97_969, 102_450, 3, 65, 5]);

    let spawn = Link::moving(walker(), [defaults(&walker()), defaults(&walker())], 0, 0);
    let resting = Link::resting(walker(), newer.clone());
    let moving = Link::moving(walker(), [older, newer.clone()], 3, 1);
    let rows = [(&spawn, &hurt), (&resting, &newer), (&resting, &now), (&moving, &now), (&moving, &hurt)];
    assert_eq!(
        rows.map(|(link, now)| hex(link, now)),
        ["6fe2db3a052c1e6090", "02", "cbe04b1103", "8ee8", "e088980b02"]
    );
}

#[test]
fn sequences() {
    let link = Link::resting(format([list([byte()], 0..=200), token(16)]), vec![text("the quick brown fox"), text("")]);
    let rows = [("the quick crown fox!", ""), ("hi", ""), ("the quick brown fox", "axe"), ("the brown fox", "mace")];
    assert_eq!(
        rows.map(|(line, name)| hex(&link, &[text(line), text(name)])),
        ["292d7db28400", "21809606", "1d00", "9f3c6a0b1b2b03"]
    );
}
