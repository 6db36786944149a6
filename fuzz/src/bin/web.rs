//! A server's web transports, given a page's handshake.
#![no_main]
#![expect(dead_code, reason = "the tests use more of their clients than this target does")]

#[path = "../../../tests/tests/web/fuzzing.rs"]
mod fuzzing;
#[path = "../../../tests/tests/web/harness.rs"]
mod harness;
#[path = "../../../tests/tests/web/session_client.rs"]
mod session_client;
#[path = "../../../tests/tests/web/socket_client.rs"]
mod socket_client;

use libfuzzer_sys::fuzz_target;
use netschema_fuzz::seed;

fuzz_target!(init: seed("web", fuzzing::inputs()), |input: &[u8]| {
    fuzzing::play(input);
});
