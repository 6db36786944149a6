//! The stored description, save and recordings are read as they were when they were written.

use std::io::Cursor;
use std::time::{Duration, Instant};

use netschema_layout::Arena;
use netschema_layout::file::{ChunkReader, FileKind, description_file, read_description_chunk};
use netschema_runtime::recording::{FileError, Frame, Reader};
use netschema_runtime::save::LoadError;
use netschema_runtime::{Client, ClientConfig, ClientEvent, Protocol, Tick};

use crate::frozen::{Body, Frozen, Leaves, Sheet};
use crate::player::note_call;
use crate::tape::TICK_RATE;
use crate::transcript::{self, Transcript, join, object, optional, show, variant};
use crate::{exotic, fixtures, world};

pub const RECORDINGS: [&str; 3] = ["server", "observer", "client"];

/// Reads a description, and writes it again.
pub fn rewritten(file: &[u8]) -> Result<Vec<u8>, FileError> {
    let (arena, mut chunks) = (Arena::default(), ChunkReader::new(file, &[FileKind::Description], "a description")?);
    let tables = read_description_chunk(&mut chunks, &arena)?;
    assert_eq!(tables.fingerprint(), Frozen::fingerprint());
    Ok(description_file(&tables))
}

/// What a game finds after it has loaded a save.
pub fn loaded(file: &[u8]) -> Result<String, LoadError> {
    let (mut server, mut seen) = (world::empty_server(), Transcript::default());
    assert_eq!(server.load(file)?.losses().count(), 0);
    seen.note(format_args!("tick {}", server.tick().0));
    seen.watch_states("singleton", &server.inspect_singletons());
    let mut objects = Vec::from_iter(server.objects());
    objects.sort();
    for id in objects {
        let states = server.inspect(id).unwrap();
        let properties = [
            ("kind", optional(server.kind(id).as_ref().map(variant))),
            ("key", optional(server.key(id))),
            ("parent", object(server.parent(id))),
            ("on_leave", variant(&server.on_leave(id))),
            ("states", join(states.iter().map(|state| state.0))),
        ];
        seen.watch(&object(id), properties);
        seen.watch_states(&object(id), &states);
    }
    Ok(seen.text)
}

/// What a tool finds in each frame of a recording, and then what only a game that plays it finds.
pub fn recorded(file: &[u8]) -> Result<String, FileError> {
    let (mut reader, mut seen) = (Reader::open(Cursor::new(file.to_vec()))?, Transcript::default());
    let (source, ticks) = (reader.source(), reader.ticks());
    let (client, rate) = (transcript::client(source.client()), reader.tick_rate());
    seen.note(format_args!("{} {client} rate={rate} ticks={}..={}", variant(&source), ticks.start().0, ticks.end().0));
    while let Some(frame) = reader.next_frame(Tick(u64::MAX))? {
        note_frame(&mut seen, &reader, &frame);
    }
    seen.heading("played".into());
    note_playback(&mut seen, Client::play(Cursor::new(file.to_vec()), ClientConfig::new())?);
    Ok(seen.text)
}

fn note_frame(seen: &mut Transcript, reader: &Reader, frame: &Frame) {
    seen.heading(format!("{} bytes={}", frame.tick.0, frame.packet_bytes));
    let flags = [("gap", frame.follows_gap.to_string()), ("synced", frame.is_synced.to_string())];
    seen.watch("frame", flags.into_iter().chain([("clients", frame.clients.to_string())]));
    for update in &frame.updates {
        let found = reader.object(update.id).unwrap();
        let states = Vec::from_iter(found.states().iter().map(|state| (state.name(), state.value())));
        let properties = [
            ("kind", optional(found.kind().map(|kind| kind.0))),
            ("key", optional(found.key())),
            ("owner", transcript::client(found.owner())),
            ("parent", object(found.parent())),
            ("states", join(states.iter().map(|state| state.0))),
            ("new", update.is_new.to_string()),
            ("rested", update.has_rested.to_string()),
            ("age", frame.tick.since(found.updated_at()).to_string()),
        ];
        seen.watch(&object(update.id), properties);
        seen.watch_states(&object(update.id), &states);
    }
    for call in &frame.calls {
        let (kind, name) = (if call.is_reply() { "reply" } else { "call" }, call.rpc().name);
        let [by, to] = [call.caller().client(), call.recipient()].map(transcript::client);
        seen.note(format_args!("{kind} {name} {} on={} by={by} to={to}", show(&call.value()), object(call.target())));
    }
    for (id, reason) in &frame.ends {
        seen.note(format_args!("end {} {}", object(*id), variant(reason)));
    }
}

/// A reader does not tell a call's group and times, an object's level, or which fields were hidden.
fn note_playback(seen: &mut Transcript, mut client: Client<Frozen>) {
    let start = Instant::now();
    for frame in 0..1000 {
        client.receive(start + Duration::from_secs(1) * frame / (2 * TICK_RATE));
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Rpc(rpc) = event {
                note_call(seen, &rpc);
            }
        }
        let mut objects = Vec::from_iter(client.iter::<Body>().map(|(id, _)| id));
        objects.sort();
        for id in objects {
            let visible = ["aura", "disguise", "plan", "secret"].into_iter().filter(|it| client.sees::<Sheet>(id, it));
            let level = optional(client.level(id).as_ref().map(variant));
            seen.watch(&object(id), [("level", level), ("sees", join(visible))]);
        }
    }
    assert!(client.replay().unwrap().is_at_end());
}

#[test]
fn the_fingerprint_stays() {
    assert_eq!(Frozen::fingerprint().to_bits(), 0x7614_bccf_182d_e26a);
}

#[test]
fn a_description_is_written_and_read_as_it_was() {
    fixtures::assert_bytes("frozen.netproto", &Frozen::description());
    fixtures::assert_bytes("frozen.netproto", &rewritten(&fixtures::read("frozen.netproto")).unwrap());
}

#[test]
fn a_save_is_written_as_it_was() {
    fixtures::assert_bytes("world.netsave", &world::save().unwrap());
}

#[test]
fn a_save_is_read_as_it_was() {
    let file = fixtures::read("world.netsave");
    fixtures::assert_text("world.txt", &loaded(&file).unwrap());

    // Most settings cannot be asked for, but a second save shows them.
    let mut server = world::empty_server();
    server.load(&file[..]).unwrap();
    fixtures::assert_bytes("world.netsave", &world::save_of(&server));

    // A transcript has only the bytes of `serde` and `with` fields.
    let (stored, sample) = (server.iter::<Leaves>().find(|(_, it)| it.flag).unwrap().1.exotic, exotic::sample());
    assert_eq!((stored.nodes, stored.nibbles, stored.horizon), (sample.nodes, sample.nibbles, sample.horizon));
}

#[test]
fn recordings_are_read_as_they_were() {
    for name in RECORDINGS {
        fixtures::assert_text(&format!("{name}.txt"), &recorded(&fixtures::read(&format!("{name}.netrec"))).unwrap());
    }
}

#[test]
fn a_seek_through_a_stored_keyframe_finds_what_the_frames_lead_to() {
    let world = |reader: &Reader| {
        let states = reader
            .objects()
            .into_iter()
            .flat_map(|it| it.states().iter().map(|state| ((it.id(), it.updated_at()), state)));
        Vec::from_iter(states.map(|(id, state)| (id, state.value())))
    };
    for name in RECORDINGS {
        let file = fixtures::read(&format!("{name}.netrec"));
        let [mut stepped, mut sought] = [(); 2].map(|()| Reader::open(Cursor::new(file.clone())).unwrap());
        while stepped.next_frame(Tick(114)).unwrap().is_some() {}
        sought.seek(Tick(114)).unwrap();
        assert!(sought.is_finished() && !world(&sought).is_empty());
        assert_eq!(world(&sought), world(&stepped), "{name}");
    }
}
