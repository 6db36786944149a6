//! The formatter, given a schema file.
#![no_main]

#[path = "../../../netschema-compiler/tests/schema/format/properties.rs"]
mod properties;

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use netschema_fuzz::harness::schema;
use netschema_fuzz::{FOLDER, seed};

/// Each paragraph of the samples, since short inputs run many times faster.
fn inputs() -> Vec<Vec<u8>> {
    let samples = schema::samples(&Path::new(FOLDER).join(".."));
    let texts = samples.iter().filter_map(|sample| str::from_utf8(sample).ok());
    texts.flat_map(|text| text.split("\n\n")).map(Vec::from).collect()
}

fuzz_target!(init: seed("format", inputs()), |bytes: &[u8]| {
    if let Ok(text) = str::from_utf8(bytes)
        && !schema::could_leave_folder(bytes)
    {
        properties::check(text);
    }
});
