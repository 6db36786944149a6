//! The fingerprint covers all that affects the wire and nothing else, and a mismatch can be named.

use netschema_layout::Manifest;
use netschema_runtime::Protocol;
use netschema_runtime::layout::ProtocolTables;

/// The tables of a small game, with these additions.
macro_rules! game {
    (
        $(state[$($state:tt)*])? $(health[$($health:tt)*])? $(fields[$($fields:tt)*])? $(mood[$($mood:tt)*])?
        $(object[$($object:tt)*])? $(rpc[$($rpc:tt)*])? $(audiences[$($audiences:tt)*])?
    ) => {{
        use netschema_runtime::{Object, Replicated, Rpc, protocol};

        #[derive(Replicated)]
        enum Mood { $($($mood)*,)? Calm, Angry }

        #[derive(Replicated)]
        #[net($($($state)*)?)]
        #[allow(dead_code, reason = "a case may skip a field")]
        struct Vitals { #[net($($($health)*)?)] health: f32, mood: Mood, $($($fields)*)? }

        #[derive(Object)]
        #[net($($($object)*)?)]
        struct Player { vitals: Vitals }

        #[derive(Rpc)]
        #[net(to = server, reliable, $($($rpc)*)?)]
        struct Heal;

        protocol!(Game { states: [Vitals], objects: [Player], rpcs: [Heal], audiences: [team, $($($audiences)*)?] });
        Game::TABLES
    }};
}

fn difference(ours: &ProtocolTables, theirs: &ProtocolTables) -> Option<String> {
    let received = Manifest::from_bytes(&theirs.manifest().to_bytes()).unwrap();
    let difference = ours.manifest().first_difference(&received);
    assert_eq!(difference, received.first_difference(&ours.manifest()));
    assert_eq!(difference.is_none(), ours.fingerprint() == theirs.fingerprint());
    difference.map(|difference| difference.to_string())
}

#[test]
fn every_change_to_the_wire_is_named() {
    let changes = [
        (game!(health[step = 0.5]), "Vitals.health"),
        (game!(health[infinite]), "Vitals.health"),
        (game!(health[default = 1.0]), "Vitals.health"),
        (game!(health[audience = team]), "Vitals.health"),
        (game!(health[level = midground]), "Vitals.health"),
        (game!(health[once]), "Vitals.health"),
        (game!(health[conditional]), "Vitals.health"),
        (game!(health[skip]), "Vitals.health"),
        (game!(fields[armor: u8]), "Vitals.armor"),
        (game!(mood[Afraid]), "Vitals.mood"),
        (game!(state[authority = owner]), "Vitals"),
        (game!(state[audience = owner]), "Vitals"),
        (game!(object[relevance = always]), "Player"),
        (game!(object[rate = 5]), "Player"),
        (game!(rpc[unordered]), "Heal"),
        (game!(rpc[from = any]), "Heal"),
        (game!(rpc[on = Player]), "Heal"),
        (game!(rpc[channel = aid]), "Heal"),
        (game!(rpc[returns = bool]), "Heal"),
        (game!(rpc[rate = 2]), "Heal"),
        (game!(audiences[squad]), "squad"),
    ];
    for (changed, place) in changes {
        assert_eq!(difference(game!(), changed).as_deref(), Some(place));
    }
    let ranges = [game!(health[range = 0.0..=1.0, bits = 8]), game!(health[range = 0.0..=2.0, bits = 8])];
    assert_eq!(difference(ranges[0], ranges[1]).as_deref(), Some("Vitals.health"));
}

#[test]
fn nothing_else_changes_it() {
    const TENTH: f32 = 0.1;
    let pairs = [
        (game!(), game!(health[notify, interpolate, default = 0] fields[#[net(skip)] _cache: u8])),
        (game!(), game!(state[audience = all, level = background] object[priority = 3] rpc[ordered, from = owner])),
        (game!(health[audience = owner | team]), game!(health[audience = team | owner])),
        (game!(health[range = 0..=1, step = 0.1]), game!(health[step = TENTH, range = -0.0..=1.0])),
        (game!(fields[a: u8, b: bool]), game!(fields[b: bool, a: u8])),
    ];
    for (ours, theirs) in pairs {
        assert_eq!(difference(ours, theirs), None);
    }
}

#[test]
fn it_is_the_same_in_every_release() {
    assert_eq!(crate::shapes::Shapes::fingerprint().to_string(), "126486f39c721821");
}

#[test]
fn a_damaged_manifest_is_refused_or_differs() {
    let ours = game!().manifest();
    let bytes = ours.to_bytes();
    for index in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[index] ^= 0x41;
        for theirs in [&bytes[..index], &flipped].into_iter().filter_map(Manifest::from_bytes) {
            assert!(!ours.first_difference(&theirs).unwrap().to_string().contains(char::is_control));
        }
    }
}
