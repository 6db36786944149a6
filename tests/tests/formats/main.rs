//! Pins the wire format and the file formats to what is stored in `tests/fixtures/frozen`.
//!
//! A failure here means that a shipped client or a stored file would stop working. Mend the code, and not the fixture.

mod earlier;
mod exotic;
mod extensions;
mod files;
mod fixtures;
mod host;
mod packet;
mod player;
mod samples;
mod sessions;
mod tape;
mod transcript;
mod wire;
mod world;
mod writer;

mod frozen {
    netschema_runtime::include_schema!("frozen");
}
