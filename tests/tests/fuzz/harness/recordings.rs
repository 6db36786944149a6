//! The reader of recordings, and a replay on top of it.

use std::hint::black_box;
use std::io::Cursor;
use std::time::Duration;

use netschema_layout::file::FileKind;
use netschema_runtime::recording::{FileError, Reader};
use netschema_runtime::{Client, ClientConfig, Server, ServerConfig, Tick};

use super::Outcome;
use super::files::{bounded, chunks, sealed};
use super::host::Host;
use super::protocol::{Body, Hand, Rich, Sheet};

/// Recordings of the harness's game, for a fuzzer to start from. The low tick rate gives them several keyframes.
pub fn files() -> impl Iterator<Item = Vec<u8>> {
    (0..8).flat_map(|seed| {
        let mut host = Host::new(Server::new(ServerConfig::new().tick_rate(2)), None, seed);
        let recordings = host.record();
        super::times().take(12 + 3 * usize::from(seed)).for_each(|now| host.step(now, &mut Outcome::default()));
        recordings.map(|recording| recording.finish().unwrap())
    })
}

/// Reads a recording and plays it, and says whether all of it was valid.
pub fn play(file: &[u8]) -> bool {
    let file = sealed(FileKind::Recording, &chunks(file));
    bounded(|| {
        _ = Client::play(Cursor::new(file.clone()), ClientConfig::new()).map(watch);
        Reader::open(Cursor::new(file)).and_then(read).is_ok()
    })
}

fn read(mut reader: Reader) -> Result<(), FileError> {
    let (first, last) = reader.ticks().into_inner();
    while let Some(frame) = reader.next_frame(last)? {
        frame.calls.iter().for_each(|call| _ = black_box((call.value(), call.wire_bytes())));
        for object in frame.updates.iter().map(|update| reader.object(update.id).unwrap()) {
            black_box((reader.position(object), Vec::from_iter(object.states().iter().map(|state| state.value()))));
        }
    }
    reader.seek(Tick(first.0.midpoint(last.0)))
}

fn watch(mut client: Client<Rich>) {
    let start = super::times().next().unwrap();
    for frame in 0..24 {
        let Some(replay) = client.replay_mut() else { return };
        let (first, last) = replay.ticks().into_inner();
        replay.set_speed(4.0);
        match frame {
            18 => replay.seek(last),
            20 => replay.seek(Tick(first.0.midpoint(last.0))),
            _ => {}
        }
        client.receive(start + frame * Duration::from_millis(220));
        while let Some(event) = client.poll_event() {
            black_box(event);
        }
        black_box((
            client.samples::<Body>().count(),
            client.samples::<Hand>().count(),
            client.changed::<Sheet>().count(),
        ));
    }
}
