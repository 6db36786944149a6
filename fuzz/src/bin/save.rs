//! A server, given a save.
#![no_main]

use libfuzzer_sys::fuzz_target;
use netschema_fuzz::harness::files;
use netschema_fuzz::seed;

fuzz_target!(init: seed("save", files::saves()), |file: &[u8]| {
    files::load(file);
});
