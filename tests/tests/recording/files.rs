//! Files that are cut short, damaged, still growing or from the first release, and writers that stall or fail.

use std::fs::File;
use std::io::{self, Cursor, Write};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use netschema_runtime::recording::{FileError, Reader};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{Client, ClientConfig, ClientEvent, Protocol, Server, ServerConfig, ServerEvent, Tick};
use netschema_tests::cluster::Broker;

use crate::rich::{Body, Goods, Hero, Rich, Sheet};
use crate::rig::{TICK, Viewer, dump};
use crate::{new, old};

const FIXTURE: &[u8] = include_bytes!("../../fixtures/version-1.netrec");

/// The match of the fixture, which uses every part of the format. Its low tick rate gives it several keyframes.
fn fixture_match() -> Vec<u8> {
    let mut sim = Simulation::<old::Game>::with_server(1, Server::new(ServerConfig::new().tick_rate(2)));
    let client = sim.connect(Link::new()).unwrap();
    let recording = sim.server().record(Vec::new()).unwrap();
    let hero = sim.server().spawn(&old::Hero::default()).unwrap();
    let chest = sim.server().spawn_placed(4, &old::Crate::default()).unwrap();
    sim.server().set_owner(hero, Some(client)).unwrap();
    for tick in 0..40u8 {
        let server = sim.server();
        let bag = (0..tick / 4 % 3).map(|count| old::Slot { item: u16::from(tick / 2), count }).collect();
        let (name, class) = (["Åsa", "Bo"][usize::from(tick / 20)].into(), old::Class::Mage);
        server
            .set(hero, &old::Vitals { health: 100 - tick / 3, name, class, bag, aura: 2, ..Default::default() })
            .unwrap();
        server.set(hero, &old::Place { at: [f32::from(tick) * 1.5, -4.0] }).unwrap();
        server.set_singleton(&old::Clock { seconds: (tick / 2).into() }).unwrap();
        match tick {
            5 => server.set_condition::<old::Vitals>(hero, "aura", false).unwrap(),
            7 => server.set(chest, &old::Legacy { value: 6 }).unwrap(),
            9 => server.set_parent(chest, Some(hero)).unwrap(),
            15 => server.teleport(hero).unwrap(),
            25 => _ = old::Say { text: "onward".into() }.send(server).unwrap(),
            30 => server.tear_off(chest).unwrap(),
            _ => {}
        }
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Rpc(old::GameServerRpc::Buy(call)) = event {
                call.reply(server, &3).unwrap();
            }
        }
        sim.step_frames(|_, client| {
            if tick == 12 {
                client.set(hero, &old::Aim { angle: 90, ..Default::default() }).unwrap();
                old::Buy { item: 17 }.send(client).unwrap();
            }
        });
    }
    recording.finish().unwrap()
}

/// All that a reader finds, frame by frame.
fn frames(file: &[u8]) -> Result<Vec<String>, FileError> {
    let (mut reader, mut frames) = (Reader::open(Cursor::new(file.to_vec()))?, Vec::new());
    while let Some(frame) = reader.next_frame(Tick(u64::MAX))? {
        frames.push(format!("{:?}", (frame.tick, frame.calls, frame.ends, reader.objects())));
    }
    Ok(frames)
}

#[test]
fn the_fixture_of_version_1_holds_its_match_and_plays_in_a_later_build() {
    assert_eq!(frames(FIXTURE).unwrap(), frames(&fixture_match()).unwrap());

    let mut viewer = Viewer::<new::Game>::new(FIXTURE);
    let first = viewer.replay().ticks().start().0;
    viewer.seek(Tick(first + 22));
    let (hero, vitals) = viewer.client.iter::<new::Vitals>().next().unwrap();
    assert_eq!((vitals.life, &*vitals.name, vitals.class, vitals.bag.len()), (93, "Bo", new::Class::Wizard, 2));
    assert_eq!(viewer.client.get::<new::Aim>(hero).unwrap().angle, 90);
    assert!(!viewer.client.sees::<new::Vitals>(hero, "aura"));
    assert_eq!(viewer.client.singleton::<new::Clock>().unwrap().seconds, 11);
}

#[test]
fn a_file_that_is_cut_anywhere_opens_up_to_the_cut() {
    let (whole, mut longest) = (frames(FIXTURE).unwrap(), None);
    for len in 1..FIXTURE.len() {
        match frames(&FIXTURE[..len]) {
            Ok(frames) => {
                assert!(whole.starts_with(&frames) && Some(frames.len()) >= longest, "{len}");
                longest = Some(frames.len());
            }
            Err(error) => assert!(longest.is_none() && matches!(error, FileError::Truncated), "{len}: {error}"),
        }
    }
    assert_eq!(longest, Some(whole.len()));

    let mut viewer = Viewer::<old::Game>::new(&FIXTURE[..FIXTURE.len() - 300]);
    let mut original = Viewer::<old::Game>::new(FIXTURE);
    for tick in [*viewer.replay().ticks().end(), Tick(17), Tick(6)] {
        _ = (viewer.seek(tick), original.seek(tick));
        assert_eq!(dump(&viewer.client), dump(&original.client));
    }
}

#[test]
fn damage_is_an_error_where_it_is_met_and_a_seek_reads_nothing_before_its_keyframe() {
    let description = netschema_layout::file::description_file(old::Game::TABLES);
    let mut damaged = FIXTURE.to_vec();
    damaged[description.len() + 150] ^= 1;
    assert!(matches!(frames(&damaged), Err(FileError::Corrupted(_))));

    let mut viewer = Viewer::<old::Game>::new(&damaged);
    viewer.seek(Tick(u64::MAX));
    assert_eq!(viewer.client.objects().count(), 1);
    let events = viewer.seek(Tick(9));
    assert!(
        matches!(&events[..], [ClientEvent::Disconnected { reason, .. }] if reason.to_string().contains("checksum"))
    );

    let mut save = Vec::new();
    Server::<old::Game>::new(ServerConfig::new()).save(&mut save).unwrap();
    for other in [&save[..], &description, b"", b"protocol Game;"] {
        assert_eq!(frames(other).unwrap_err().to_string(), "it is not a recording");
    }
}

/// Waits for a recording's thread, which nothing else in these tests does.
fn wait_until(mut holds: impl FnMut() -> bool) {
    assert!((0..12_000).inspect(|_| thread::sleep(Duration::from_millis(5))).any(|_| holds()));
}

#[test]
fn a_file_can_be_watched_while_it_is_written() {
    let (folder, mut sim) = (tempfile::tempdir().unwrap(), Simulation::<old::Game>::new(1));
    let path = folder.path().join("live.netrec");
    let _recording = sim.server().record(File::create(&path).unwrap()).unwrap();
    let mut viewer = None;
    for seconds in 1..4 {
        sim.server().set_singleton(&old::Clock { seconds }).unwrap();
        (0..30).for_each(|_| sim.step());
        wait_until(|| {
            if viewer.is_none() {
                viewer =
                    Client::<old::Game>::play(File::open(&path).unwrap(), ClientConfig::new()).ok().map(Viewer::of);
            }
            viewer.as_mut().is_some_and(|viewer| {
                viewer.frame(Duration::from_secs(1));
                viewer.client.tick().0 == 30 * u64::from(seconds)
            })
        });
        assert_eq!(viewer.as_ref().unwrap().client.singleton(), Some(old::Clock { seconds }));
    }
}

/// Accepts nothing until its sender is dropped.
struct Stalled(mpsc::Receiver<()>, Vec<u8>);

impl Write for Stalled {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        _ = self.0.recv();
        self.1.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_stalled_writer_holds_up_no_tick_and_the_recording_catches_up() {
    let (mut server, (stall, stalled)) = (Server::<Rich>::new(ServerConfig::new()), mpsc::channel());
    let recording = server.record(Stalled(stalled, Vec::new())).unwrap();
    let sheet = Sheet { goods: Goods { blob: vec![7; 2000], ..Goods::default() }, ..Sheet::default() };
    let hero = Hero { sheet, ..Hero::default() };
    let mut heroes = Vec::from_iter((0..400).map(|_| server.spawn(&hero).unwrap()));
    for tick in 0..60 {
        heroes.iter().for_each(|&id| server.set(id, &Body::circling(Tick(tick), 1)).unwrap());
        server.despawn(heroes.swap_remove(0)).unwrap();
        heroes.extend((tick % 2 == 0).then(|| server.spawn(&hero).unwrap()));
        server.send(Instant::now());
    }
    assert!(recording.skipped_ticks() > 20, "{}", recording.skipped_ticks());

    drop(stall);
    wait_until(|| {
        let skipped = recording.skipped_ticks();
        server.send(Instant::now());
        recording.skipped_ticks() == skipped
    });
    let mut viewer = Viewer::<Rich>::new(&recording.finish().unwrap().1);
    viewer.seek(Tick(u64::MAX));
    assert_eq!(viewer.client.objects().count(), heroes.len());
    assert!(heroes.iter().all(|&id| viewer.client.get::<Body>(id) == server.get(id)));
}

#[test]
fn a_full_disk_ends_the_recording_and_not_the_game() {
    let mut sim = Simulation::<old::Game>::new(1);
    let recording = sim.server().record(Cursor::new([0; 2000])).unwrap();
    wait_until(|| {
        (0..20).for_each(|_| sim.step());
        recording.has_failed()
    });
    sim.connect(Link::new()).unwrap();
    assert_eq!(recording.finish().unwrap_err().kind(), io::ErrorKind::WriteZero);
}

#[test]
fn an_origin_records_and_so_does_a_client_that_never_connects() {
    let mut origin: Server<old::Game> = Broker::new(1).origin(ServerConfig::new());
    let (recording, _) = origin.record_observer(Vec::new()).unwrap();
    let id = origin.spawn(&old::Crate::default()).unwrap();
    origin.send(Instant::now());
    let mut viewer = Viewer::<old::Game>::new(&recording.finish().unwrap());
    viewer.frame(TICK);
    assert!(viewer.client.contains(id));

    let transport = Simulation::<old::Game>::new(1).transport(Link::new());
    let recording = Client::<old::Game>::connect(transport, ClientConfig::new()).record(Vec::new()).unwrap();
    assert_eq!(frames(&recording.finish().unwrap()).unwrap(), [""; 0]);
}

#[test]
fn a_world_that_is_larger_than_the_backlog_skips_no_tick_while_it_rests() {
    let (mut server, (stall, stalled)) = (Server::<Rich>::new(ServerConfig::new()), mpsc::channel());
    let sheet = Sheet { goods: Goods { blob: vec![7; 2000], ..Goods::default() }, ..Sheet::default() };
    (0..9000).for_each(|_| _ = server.spawn(&(sheet.clone(),)).unwrap());
    let recording = server.record(Stalled(stalled, Vec::new())).unwrap();
    (0..30).for_each(|_| server.send(Instant::now()));
    drop(stall);
    assert_eq!(recording.skipped_ticks(), 0);
}

#[test]
fn a_server_records_a_clients_reply_to_its_own_request() {
    let mut sim = Simulation::<new::Game>::new(1);
    let (client, recording) = (sim.connect(Link::new()).unwrap(), sim.server().record(Vec::new()).unwrap());
    new::Quiz {}.send(sim.server(), client).unwrap();
    for _ in 0..10 {
        sim.step_frames(|_, client| {
            if let Some(ClientEvent::Rpc(new::GameClientRpc::Quiz(call))) = client.poll_event() {
                call.reply(client, &42).unwrap();
            }
        });
    }
    assert!(frames(&recording.finish().unwrap()).unwrap().iter().any(|frame| frame.contains("value: 42")));
}

#[test]
fn a_kick_does_not_upset_the_count_of_bytes() {
    let mut sim = Simulation::<old::Game>::new(1);
    let client = sim.connect(Link::new()).unwrap();
    let recording = sim.server().record(Vec::new()).unwrap();
    old::Say { text: "goodbye".into() }.send(sim.server()).unwrap();
    sim.server().kick(client, "").unwrap();
    (0..10).for_each(|_| sim.step());
    let mut reader = Reader::open(Cursor::new(recording.finish().unwrap())).unwrap();
    let frames = std::iter::from_fn(|| reader.next_frame(Tick(u64::MAX)).unwrap());
    assert!((7..100).contains(&frames.map(|frame| frame.packet_bytes).sum::<u64>()));
}
