//! The loaders of descriptions and saves.

use fastrand::Rng;
use netschema_layout::Arena;
use netschema_layout::compat::Translation;
use netschema_layout::file::{ChunkWriter, FileKind, describe, read_description};
use netschema_runtime::interest::{Bitmasks, Rooms};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::{Protocol, Server, ServerConfig};

use super::Outcome;
use super::host::Host;
use super::protocol::{Fire, Rich};

/// The most memory that a few kilobytes may take. A loaded world may take 1 GiB, and twice that while it is loaded.
const MAX_BYTES: u64 = 2 << 30;

/// The signature, the version and the kind.
const START_BYTES: usize = 11;

/// Saves of the harness's game, for a fuzzer to start from.
pub fn saves() -> impl Iterator<Item = Vec<u8>> {
    (0..16).map(|seed| {
        let mut host = Host::new(Server::new(ServerConfig::new()), None, seed);
        super::times().take(10 + 4 * usize::from(seed)).for_each(|now| host.step(now, &mut Outcome::default()));
        host.save()
    })
}

/// The tag and the bytes of each chunk. Checksums are ignored, since a changed file would hardly ever pass them.
pub fn chunks(file: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let (mut rest, mut chunks) = (file.get(START_BYTES..).unwrap_or_default(), Vec::new());
    while let Some((&[tag, a, b, c, d], after)) = rest.split_first_chunk() {
        let (bytes, after) = after.split_at(after.len().min(u32::from_le_bytes([a, b, c, d]) as usize));
        chunks.push((tag, bytes.to_vec()));
        rest = after.get(4..).unwrap_or_default();
    }
    chunks
}

pub fn sealed(kind: FileKind, chunks: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut file = ChunkWriter::new(&mut bytes, kind).unwrap();
    chunks.iter().for_each(|(tag, bytes)| file.chunk(*tag, bytes).unwrap());
    bytes
}

/// Makes one change that suits bytes which are mostly LEB128 numbers.
pub fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..=bytes.len());
    let one = at..bytes.len().min(at + 1);
    match rng.u8(..8) {
        0 => _ = bytes.splice(one, std::iter::repeat_n(0xff, rng.usize(1..10)).chain([rng.u8(..0x80)])),
        1 => _ = bytes.drain(at..bytes.len().min(at + rng.usize(1..9))),
        2 => bytes.insert(at, rng.u8(..4)),
        3 | 4 => bytes[one].fill(rng.u8(..10)),
        5 => bytes[one].iter_mut().for_each(|byte| *byte = byte.wrapping_add_signed(rng.i8(-1..=1))),
        _ => bytes[one].iter_mut().for_each(|byte| *byte ^= 1 << rng.u8(..8)),
    }
}

/// Reads a description, matches it with the harness's protocol, and says whether it was valid.
pub fn describe_again(bytes: &[u8]) -> bool {
    bounded(|| {
        let arena = Arena::default();
        let Ok(tables) = read_description(bytes, &arena) else { return false };
        _ = (Translation::new(Rich::TABLES, &tables), Translation::new(&tables, Rich::TABLES));
        assert_eq!(Translation::new(&tables, &tables).conflicts().next(), None);
        assert_eq!(read_description(&describe(&tables), &arena).unwrap().fingerprint(), tables.fingerprint());
        true
    })
}

fn server() -> Server<Rich> {
    let mut server = Server::new(ServerConfig::new());
    server.add_interest(Rooms::new());
    server.add_interest(Bitmasks::new());
    server
}

/// Loads a save, and says whether it was valid. A world that loads must reach a client, and load again once it is saved.
pub fn load(file: &[u8]) -> bool {
    bounded(|| {
        let mut sim = Simulation::with_server(0, server());
        if sim.server().load(&sealed(FileKind::Save, &chunks(file))[..]).is_err() {
            assert_eq!(sim.server().objects().count(), 0);
            return false;
        }
        sim.server().validate_calls::<Fire>(|_, _| true);
        let (client, mut again) = (sim.connect(Link::new()).unwrap(), Vec::new());
        (0..3).for_each(|_| sim.step());
        assert_eq!(sim.client(client).disconnect_reason(), None);
        sim.server().save(&mut again).unwrap();
        sim.server().load(&again[..]).unwrap();
        sim.step();
        true
    })
}

pub(super) fn bounded(run: impl FnOnce() -> bool) -> bool {
    let mut is_valid = false;
    let memory = allocation_counter::measure(|| is_valid = run());
    assert!(memory.bytes_max <= MAX_BYTES, "it took {} bytes", memory.bytes_max);
    is_valid
}
