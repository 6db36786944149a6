//! The reader of a protocol's tables, and the matching of two builds.
#![no_main]

use libfuzzer_sys::fuzz_target;
use netschema_fuzz::harness::files;
use netschema_fuzz::seed;

fn inputs() -> impl Iterator<Item = Vec<u8>> {
    let shipped = include_bytes!("../../../tests/fixtures/version-1.netproto").to_vec();
    files::saves().take(1).chain([shipped]).map(|file| files::chunks(&file).swap_remove(0).1)
}

fuzz_target!(init: seed("description", inputs()), |bytes: &[u8]| {
    files::describe_again(bytes);
});
