//! Runs the program on the recordings of a match whose costs are known.

#[path = "../examples/skirmish/game.rs"]
mod game;

use std::fs;
use std::process::{Command, Output};

use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{Object, Profile, Replicated, Rpc, protocol};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder with the files `server` and `client`.
fn played() -> (TempDir, Profile) {
    let (folder, played) = (TempDir::new().unwrap(), game::play(180, 300).unwrap());
    fs::write(folder.path().join("server"), played.on_server).unwrap();
    fs::write(folder.path().join("client"), played.on_client).unwrap();
    (folder, played.profile)
}

fn run(folder: &TempDir, line: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_netschema-inspect"));
    command.current_dir(folder).args(line.split(' ')).output().unwrap()
}

fn text(folder: &TempDir, line: &str) -> String {
    let output = run(folder, line);
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn lines(folder: &TempDir, line: &str) -> Vec<Value> {
    text(folder, &format!("{line} --json")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn error(folder: &TempDir, line: &str) -> String {
    let output = run(folder, line);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &[][..]), "{line}");
    String::from_utf8(output.stderr).unwrap()
}

fn named<'a>(rows: &'a [Value], key: &str, name: &str) -> &'a Value {
    rows.iter().find(|row| row[key] == name).unwrap_or_else(|| panic!("no {name} in {rows:?}"))
}

/// The server's tick of the spike.
fn spike(folder: &TempDir) -> u64 {
    lines(folder, "summary server")[0]["first_tick"].as_u64().unwrap() + u64::from(game::SPIKE)
}

#[test]
fn each_command_prints_what_the_fixture_holds() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("fixture"), include_bytes!("../../tests/fixtures/version-1.netrec")).unwrap();
    let commands = [
        "summary fixture",
        "world fixture --tick 20",
        "history fixture 1v1 --to 12",
        "calls fixture",
        "advice fixture",
    ];
    insta::assert_snapshot!(commands.map(|line| format!("$ {line}\n{}", text(&folder, line))).join("\n"));
}

#[test]
fn a_summary_counts_the_ticks_and_agrees_with_the_servers_own_profile() {
    let (folder, profile) = played();
    for file in ["server", "client"] {
        let summary = &lines(&folder, &format!("summary {file}"))[0];
        assert_eq!((&summary["source"], &summary["calls"]), (&json!(file), &json!(3)));
        let packet_bits = 8.0 * summary["packet_bytes"].as_f64().unwrap();
        assert!((packet_bits / profile.total_bits() as f64 - 1.0).abs() < 0.02, "{packet_bits} and {profile}");
        for state in ["Body", "Status"] {
            let bytes = named(summary["costs"]["states"].as_array().unwrap(), "name", state)["bytes"].as_f64().unwrap();
            assert!((8.0 * bytes / profile.state_bits(state) as f64 - 1.0).abs() < 0.25, "{state}: {bytes}\n{profile}");
        }
    }
    assert_eq!(lines(&folder, "summary server")[0]["ticks"], 180);
    assert_eq!(lines(&folder, "summary server --from 50 --to 59")[0]["ticks"], 10);
}

#[test]
fn the_world_a_history_and_the_calls_are_json_lines() {
    let (folder, _) = played();
    let spike = spike(&folder);
    let pack_len = |tick: u64| {
        let world = lines(&folder, &format!("world server --tick {tick}"));
        named(&world, "id", "3v1")["states"]["Status"]["pack"].as_array().unwrap().len()
    };
    assert_eq!([spike - 1, spike].map(pack_len), [0, 300]);
    assert_eq!(named(&lines(&folder, "world client"), "id", "1v1")["states"]["Status"]["name"], game::HOSTILE_NAME);

    let history = lines(&folder, "history server 5v1");
    assert_eq!(Vec::from_iter(history.iter().map(|line| &line["event"])), ["spawned", "ended"]);
    assert_eq!(
        (&history[0]["states"]["Body"]["at"], &history[1]["reason"]),
        (&json!([3.0, -2.0]), &json!("destroyed"))
    );
    let changes = lines(&folder, &format!("history server 3v1 --from {spike} --to {spike}"));
    assert_eq!(changes[1]["changed"], json!(["Body.at", "Status.energy", "Status.pack"]));

    let calls = lines(&folder, "calls client --rpc Shout");
    assert_eq!((calls.len(), &calls[0]["target"], &calls[0]["value"]), (3, &json!("2v1"), &json!({ "volume": 11 })));
}

#[test]
fn a_diff_finds_the_first_tick_that_differs() {
    let (folder, _) = played();
    fs::write(folder.path().join("other"), game::play(170, 299).unwrap().on_server).unwrap();
    let differences = lines(&folder, "diff server other");
    let found = Vec::from_iter(differences.iter().map(|it| (&it["tick"], &it["id"], &it["path"])));
    assert_eq!(found, [(&json!(spike(&folder)), &json!("3v1"), &json!("Status.pack"))]);
    assert_eq!(lines(&folder, "diff server server"), [""; 0]);
    assert!(text(&folder, "diff server client --tick 40").starts_with("The recordings agree"));
}

#[test]
fn advice_finds_what_was_used_and_measures_each_saving() {
    let (folder, _) = played();
    let advice = lines(&folder, "advice server");
    let energy = named(&advice, "field", "Status.energy");
    assert_eq!(
        (&energy["range"], &energy["step"], &energy["changes"]),
        (&json!([0.0, 20.0]), &json!(0.5), &json!(4 * 179))
    );
    let saving = |attributes| named(energy["savings"].as_array().unwrap(), "attributes", attributes);
    let share = |attributes| saving(attributes)["bytes"].as_f64().unwrap() / energy["bytes"].as_f64().unwrap();
    assert!(share("range = 0..=20, step = 0.5") > 0.5 && saving("range = 0..=20, step = 0.5")["max_error"] == 0.0);
    assert_eq!(saving("range = 0..=20, step = 2")["max_error"], 1.0);
    assert!(share("rate = 1") > 0.7 && share("audience = owner") > 0.99);
    assert_eq!(named(&advice, "field", "Status.pack")["longest"], 300);
}

#[test]
fn text_from_a_file_cannot_command_a_terminal_or_end_a_script() {
    let (folder, _) = played();
    text(&folder, "report server -o page.html");
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(!page.contains("<img") && page.contains("img src=x"));
    for printed in [text(&folder, "world server"), text(&folder, "world server --json"), page] {
        assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']));
    }
}

#[test]
fn a_mistake_exits_with_1_and_says_what_is_wrong() {
    let (folder, _) = played();
    for contents in ["", "protocol Game;"] {
        fs::write(folder.path().join("other"), contents).unwrap();
        for line in ["summary other", "world other", "diff server other", "advice other", "report other -o page.html"] {
            assert_eq!(error(&folder, line), "error: cannot read other: it is not a recording\n");
        }
    }
    assert!(error(&folder, "world server --tick 9999").contains("has only the ticks"));
    assert!(error(&folder, "history server 77v1").contains("no object 77v1"));
    assert!(error(&folder, "calls server --rpc Whisper").contains("no RPC `Whisper`"));
    assert!(error(&folder, "report server -o ./server").contains("would replace the recording"));
}

#[test]
fn a_file_that_was_cut_short_is_read_up_to_the_cut() {
    let (folder, _) = played();
    let whole = fs::read(folder.path().join("server")).unwrap();
    fs::write(folder.path().join("cut"), &whole[..whole.len() / 3]).unwrap();
    let summary = &lines(&folder, "summary cut")[0];
    assert!(summary["is_finished"] == false && (20..100).contains(&summary["ticks"].as_u64().unwrap()), "{summary}");
    assert!(text(&folder, "diff server cut").starts_with("The recordings agree"));
    text(&folder, "report cut -o page.html");
}

#[derive(Replicated, Clone, Default)]
struct Pair {
    a: u8,
}

#[derive(Replicated, Clone, Default)]
struct Odd {
    clock: f64,
    #[net(step = 0.001)]
    far: f64,
    full: u8,
    huge: u64,
    pair: Pair,
    #[net(step = 0.01, interpolate)]
    slow: f32,
}

#[derive(Replicated, Clone, Default)]
#[net(authority = owner)]
struct Aim {
    angle: u16,
}

#[derive(Object, Default)]
#[net(rate = 2)]
struct Barge {
    odd: Odd,
    aim: Aim,
}

#[derive(Rpc)]
#[net(to = server, reliable, global)]
struct Upload(u64);

protocol! { Oddities { states: [Aim, Odd], objects: [Barge], rpcs: [Upload] } }

#[test]
fn wide_numbers_slow_objects_and_what_goes_up_are_counted_rightly() {
    let (folder, mut sim) = (TempDir::new().unwrap(), Simulation::<Oddities>::new(1));
    let (client, create) =
        (sim.connect(Link::new()).unwrap(), |name| fs::File::create(folder.path().join(name)).unwrap());
    let recordings =
        [sim.server().record(create("server")).unwrap(), sim.client(client).record(create("client")).unwrap()];
    let id = sim.server().spawn(&Barge::default()).unwrap();
    sim.server().set_owner(id, Some(client)).unwrap();
    for tick in 0..120u8 {
        let (clock, far) = (1.7e9 + f64::from(tick).sqrt(), 1_234_568.75 - f64::from(119 - tick) / 1000.0);
        let odd = Odd {
            clock,
            far,
            full: 255,
            huge: u64::MAX - u64::from(tick),
            pair: Pair { a: tick },
            slow: f32::from(tick).sqrt(),
        };
        sim.server().set(id, &odd).unwrap();
        sim.step_frames(|_, client| {
            _ = client.set(id, &Aim { angle: u16::from(tick) * 500 });
            Upload(u64::MAX).send(client).unwrap();
        });
    }
    drop(recordings);

    assert_eq!(lines(&folder, "world server")[0]["states"]["Odd"]["far"], 1_234_568.75);
    let advice = lines(&folder, "advice server");
    let savings = |field| named(&advice, "field", field)["savings"].as_array().unwrap();
    assert_eq!(named(&advice, "field", "Odd.huge")["range"], json!([u64::MAX - 119, u64::MAX]));
    assert!(savings("Odd.clock").iter().all(|saving| saving["max_error"] != 0.0) && !savings("Odd.clock").is_empty());
    assert_eq!(
        named(savings("Odd.far"), "attributes", "range = 1234568.628..=1234568.752, step = 0.004")["max_error"],
        0.002
    );
    for (field, wrong) in
        [("Odd.full", "256"), ("Odd.pair.a", "rate"), ("Odd.pair.a", "audience"), ("Odd.slow", "rate")]
    {
        assert!(savings(field).iter().all(|saving| !saving["attributes"].as_str().unwrap().contains(wrong)), "{field}");
    }

    let [on_server, on_client] = ["server", "client"].map(|file| lines(&folder, &format!("summary {file}")).remove(0));
    let bytes = |summary: &Value| {
        named(summary["costs"]["states"].as_array().unwrap(), "name", "Odd")["bytes"].as_f64().unwrap()
    };
    assert!((bytes(&on_server) / bytes(&on_client) - 1.0).abs() < 0.3, "{on_server} and {on_client}");
    assert_eq!((&on_server["costs"]["calls"], on_client["costs"]["states"].as_array().unwrap().len()), (&json!([]), 1));
}
