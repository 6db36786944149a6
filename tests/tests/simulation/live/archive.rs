//! Records a live game and saves it now and then. Both kinds of file must hold the world as it was.

use std::collections::BTreeMap;
use std::io::Cursor;

use netschema_runtime::interest::Rooms;
use netschema_runtime::recording::{Reader, Recording};
use netschema_runtime::reflect::Value;
use netschema_runtime::{NetId, Server, ServerConfig, Tick};
use netschema_tests::live::{Aim, Camp, Door, Sheet};

use super::patched::{Patched, Record};

type World = BTreeMap<NetId, Vec<(&'static str, Value)>>;

pub struct Archive {
    recording: Recording<Vec<u8>>,
    checkpoints: Vec<(Tick, World)>,
}

impl Archive {
    pub fn new(server: &mut Server<Camp>) -> Self {
        Self { recording: server.record(Vec::new()).unwrap(), checkpoints: Vec::new() }
    }

    /// Notes the world of the tick that was just sent, and loads a save of it into the later build.
    pub fn checkpoint(&mut self, server: &Server<Camp>) {
        let world = World::from_iter(server.objects().map(|id| (id, server.inspect(id).unwrap())));
        let (mut save, mut later) = (Vec::new(), Server::<Patched>::new(ServerConfig::new()));
        server.save(&mut save).unwrap();
        later.add_interest(Rooms::new());
        later.load(&save[..]).unwrap();
        assert!(later.objects().eq(server.objects()), "a save has other objects");
        for id in server.objects() {
            let record =
                server.get(id).map(|Sheet { score, ammo, .. }| Record { points: score.into(), ammo, medals: 0 });
            let saved = (later.get(id), later.get::<Aim>(id), later.get::<Door>(id), later.key(id));
            assert_eq!(saved, (record, server.get(id), server.get(id), server.key(id)), "{id} in a save");
        }
        self.checkpoints.push((Tick(server.tick().0 - 1), world));
    }

    /// Seeks backwards through the recording, to each checkpoint.
    pub fn check(self) {
        let mut reader = Reader::open(Cursor::new(self.recording.finish().unwrap())).unwrap();
        for (tick, world) in self.checkpoints.into_iter().rev() {
            reader.seek(tick).unwrap();
            let recorded = reader.objects().into_iter().map(|object| {
                (object.id(), Vec::from_iter(object.states().iter().map(|state| (state.name(), state.value()))))
            });
            assert_eq!(World::from_iter(recorded), world, "the recording in {tick}");
        }
    }
}
