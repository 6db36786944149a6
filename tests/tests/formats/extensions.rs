//! What a later release may add to a file, and still have today's release read it.

use netschema_layout::file::{CHUNK_OVERHEAD, ChunkReader, ChunkWriter, FileKind, Input, MAX_CHUNK_BYTES, Output};
use netschema_runtime::recording::{FileError, Reader};
use netschema_runtime::save::LoadError;

use crate::files::{loaded, recorded, rewritten};
use crate::fixtures;

const OBJECTS: u8 = 3;
const KEYFRAME: u8 = 5;
const FRAME: u8 = 6;
const INDEX: u8 = 7;

/// The signature, the version and the kind.
const START_BYTES: usize = 11;

type Chunk = (u8, Vec<u8>);

fn split(name: &str, kind: FileKind) -> Vec<Chunk> {
    let file = fixtures::read(name);
    let mut reader = ChunkReader::new(&file[..], &[kind], "a fixture").unwrap();
    std::iter::from_fn(|| reader.chunk(MAX_CHUNK_BYTES).ok().map(|(tag, bytes)| (tag, bytes.to_vec()))).collect()
}

fn assemble(kind: FileKind, chunks: &[Chunk]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = ChunkWriter::new(&mut file, kind).unwrap();
    chunks.iter().for_each(|(tag, bytes)| writer.chunk(*tag, bytes).unwrap());
    file
}

/// Puts a chunk with the tag `new` on both sides of each chunk with the tag `around`.
fn surround(chunks: Vec<Chunk>, around: u8, new: u8) -> Vec<Chunk> {
    let added = (new, b"later".to_vec());
    let parts = |chunk: Chunk| if chunk.0 == around { vec![added.clone(), chunk, added.clone()] } else { vec![chunk] };
    chunks.into_iter().flat_map(parts).collect()
}

fn save_with(tag: u8) -> Vec<u8> {
    assemble(FileKind::Save, &surround(split("world.netsave", FileKind::Save), OBJECTS, tag))
}

/// The stored recording with added chunks: unfinished, and finished with an index of the new offsets.
fn recordings_with(tag: u8) -> [Vec<u8>; 2] {
    let mut chunks = surround(split("server.netrec", FileKind::Recording), FRAME, tag);
    let (_, old_index) = chunks.drain(chunks.len() - 2..).next().unwrap();
    let unfinished = assemble(FileKind::Recording, &chunks);

    let first_number = |bytes: &[u8]| Input(bytes).number::<u64>().unwrap();
    let (mut keyframes, mut offset) = (Vec::new(), START_BYTES);
    for (tag, bytes) in &chunks {
        keyframes.extend((*tag == KEYFRAME).then(|| [first_number(bytes), offset as u64]));
        offset += CHUNK_OVERHEAD + bytes.len();
    }
    assert!(keyframes.len() > 1);
    let mut index = Output::default();
    index.number(first_number(&old_index));
    index.list(&keyframes, |out, numbers| numbers.iter().for_each(|&number| out.number(number)));
    chunks.extend([(INDEX, index.0), (0, (offset as u64).to_le_bytes().into())]);
    [unfinished, assemble(FileKind::Recording, &chunks)]
}

fn open(file: &[u8]) -> Reader {
    Reader::open(std::io::Cursor::new(file.to_vec())).unwrap()
}

#[test]
fn bytes_after_the_inputs_of_a_description_are_ignored() {
    let extended = |name, kind| {
        let mut chunks = split(name, kind);
        chunks[0].1.extend(b"\xff\x00later");
        assemble(kind, &chunks)
    };
    fixtures::assert_bytes("frozen.netproto", &rewritten(&extended("frozen.netproto", FileKind::Description)).unwrap());
    fixtures::assert_text("world.txt", &loaded(&extended("world.netsave", FileKind::Save)).unwrap());
}

#[test]
fn a_save_may_have_unknown_chunks_from_tag_128_on() {
    for tag in [128, 255] {
        fixtures::assert_text("world.txt", &loaded(&save_with(tag)).unwrap());
    }
    for tag in [8, 127] {
        assert!(matches!(loaded(&save_with(tag)), Err(LoadError::File(FileError::Corrupted(_)))));
    }
}

#[test]
fn a_recording_may_have_unknown_chunks_from_tag_128_on() {
    for tag in [128, 255] {
        let files = recordings_with(tag);
        assert_eq!(files.each_ref().map(|file| open(file).is_finished()), [false, true]);
        files.iter().for_each(|file| fixtures::assert_text("server.txt", &recorded(file).unwrap()));
    }
}

#[test]
fn a_lower_unknown_tag_is_an_error_in_a_finished_recording_and_ends_an_unfinished_one() {
    for tag in [8, 127] {
        let [unfinished, finished] = recordings_with(tag);
        assert!(matches!(recorded(&finished), Err(FileError::Corrupted(_))));
        assert_eq!(open(&unfinished).next_tick().unwrap(), None);
    }
}
