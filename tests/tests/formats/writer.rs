//! Wrote the fixtures. It is kept to show where they came from, and to write those of a later version.

use std::fs::File;
use std::io::Write;
use std::time::Instant;

use netschema_runtime::Protocol;
use netschema_runtime::recording::Recording;

use crate::files::{RECORDINGS, loaded, recorded};
use crate::frozen::Frozen;
use crate::host::Host;
use crate::sessions::{self, Session};
use crate::tape::{End, Port, capture};
use crate::{fixtures, world};

type Fixture = (String, Vec<u8>);

/// The transcripts are those of the live session, so a replay is compared with what really happened.
fn tapes(session: Session) -> Vec<Fixture> {
    let ports = [Port::default(), Port::default()];
    let (mut server, mut client) = (session.server(&ports[0]), session.client(&ports[1]));
    let tapes = capture([(&ports[0], &mut server), (&ports[1], &mut *client)], session.ticks());
    let sides = [("server", server.transcript()), ("client", client.transcript())];
    let fixtures = sides.into_iter().zip(tapes).flat_map(|((side, transcript), tape)| {
        let name = format!("{}.{side}", session.name());
        [(format!("{name}.tape"), tape.to_bytes()), (format!("{name}.txt"), transcript.into())]
    });
    fixtures.collect()
}

/// A host that starts to record an observer in the middle of its match.
struct Observed {
    host: Host,
    recording: Option<Recording<Vec<u8>>>,
}

impl End for Observed {
    fn step(&mut self, tick: u64, now: Instant) {
        if tick == 28 {
            let (recording, observer) = self.host.server.record_observer(Vec::new()).unwrap();
            self.host.server.set_client_audience(observer, "team", &[1]).unwrap();
            self.recording = Some(recording);
        }
        self.host.step(tick, now);
    }

    fn transcript(&self) -> &str {
        self.host.transcript()
    }
}

fn recordings() -> Vec<Fixture> {
    let (session, ports) = (Session::SameBuild, [Port::default(), Port::default()]);
    let (mut host, mut player) = (session.server(&ports[0]), sessions::player(&ports[1]));
    let (of_server, of_client) = (host.server.record(Vec::new()).unwrap(), player.client.record(Vec::new()).unwrap());
    let mut observed = Observed { host, recording: None };
    capture([(&ports[0], &mut observed), (&ports[1], &mut player)], session.ticks());
    let files = [of_server, observed.recording.unwrap(), of_client].map(|recording| recording.finish().unwrap());
    let files = RECORDINGS.into_iter().zip(files);
    let fixtures = files.flat_map(|(name, file)| {
        [(format!("{name}.txt"), recorded(&file).unwrap().into()), (format!("{name}.netrec"), file)]
    });
    fixtures.collect()
}

#[test]
#[ignore = "the fixtures are never written again"]
fn write_the_fixtures() {
    let save = world::save().unwrap();
    let mut all = vec![
        ("frozen.netproto".into(), Frozen::description()),
        ("world.txt".into(), loaded(&save).unwrap().into()),
        ("world.netsave".into(), save),
    ];
    all.extend(Session::ALL.into_iter().flat_map(tapes).chain(recordings()));
    for (name, _) in &all {
        assert!(!fixtures::path(name).exists(), "{name} exists, and must not be written again");
    }
    for (name, bytes) in all {
        File::create_new(fixtures::path(&name)).unwrap().write_all(&bytes).unwrap();
    }
}
