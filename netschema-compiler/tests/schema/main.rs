//! The `.netschema` front end, through the builder.
#![cfg(feature = "schema")]

mod bad_input;
mod builder;
mod diagnostics;
mod format;
mod language;

use std::fs;
use std::path::PathBuf;

use netschema_compiler::{Builder, Generated};

/// A folder of schemas that lasts for one test.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }
}

fn generate(schema: impl AsRef<[u8]>) -> Result<Generated, netschema_compiler::Error> {
    Builder::new().generate(Folder::new().write("test.netschema", schema))
}

#[track_caller]
fn code(schema: impl AsRef<[u8]>) -> String {
    generate(schema).unwrap().code
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{}", &text[..text.floor_char_boundary(4000)]);
    }
}
