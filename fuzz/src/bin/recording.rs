//! A reader and a client, given a recording.
#![no_main]

use libfuzzer_sys::fuzz_target;
use netschema_fuzz::harness::recordings;
use netschema_fuzz::seed;

fuzz_target!(init: seed("recording", recordings::files()), |file: &[u8]| {
    recordings::play(file);
});
