//! The server's memory, which only a test in its own process can count exactly.

use std::io::{self, Read, Write};

use netschema_compiler::schema::Environment;
use serde_json::{Value, json};

use super::{Exit, serve};

/// An editor that sends one message at a time, so that no edits are checked together.
struct Typist<I> {
    messages: I,
    unread: io::Cursor<String>,
}

impl<I: Iterator<Item = Value>> Read for Typist<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.position() == self.unread.get_ref().len() as u64
            && let Some(body) = self.messages.next().map(|message| message.to_string())
        {
            self.unread = io::Cursor::new(format!("Content-Length: {}\r\n\r\n{body}", body.len()));
        }
        self.unread.read(buffer)
    }
}

/// Counts the messages that have some text.
struct Counter(&'static str, usize);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1 += usize::from(String::from_utf8_lossy(bytes).contains(self.0));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A text that no other `version` has, which in turn is valid, has a mistake, does not parse and lacks an import.
fn text(version: usize) -> String {
    let name = format!("n{version:05}");
    let valid = format!("state S {{ {name}: list<E> [max = {}] }} enum E {{ {name} }}", 10_000 + version);
    match version % 8 {
        1 => valid.replace("max", "mx"),
        3 => valid.replace(':', ""),
        5 => format!("import \"{name}\";"),
        _ => valid,
    }
}

/// The most bytes that the server holds during `edits` edits, and what it still holds afterwards.
fn memory(edits: usize) -> (u64, i64) {
    let uri = "untitled:game";
    let request = |method, params| json!({ "id": 1, "method": method, "params": params });
    let notification = |method, params| json!({ "method": method, "params": params });
    let document = json!({ "uri": uri, "languageId": "netschema", "version": 0, "text": "" });
    let start = [
        request("initialize", json!({ "processId": null, "rootUri": null, "capabilities": {} })),
        notification("textDocument/didOpen", json!({ "textDocument": document })),
    ];
    let edits_and_hovers = (1..=edits).flat_map(|version| {
        let edit = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text(version) }] });
        let at = json!({ "textDocument": { "uri": uri }, "position": { "line": 0, "character": 11 } });
        [Some(notification("textDocument/didChange", edit)), (version % 8 == 0).then(|| request("textDocument/hover", at))]
    });
    let messages = start.iter().cloned().chain(edits_and_hovers.flatten()).chain([request("shutdown", Value::Null)]);
    let mut published = Counter("publishDiagnostics", 0);
    let counted = allocation_counter::measure(|| {
        let exit = serve(Typist { messages, unread: io::Cursor::default() }, &mut published, Environment::default());
        assert!(matches!(exit, Ok(Exit::AfterShutdown)));
    });
    assert_eq!(published.1, edits + 1);
    (counted.bytes_max, counted.bytes_current)
}

#[test]
fn memory_is_flat_over_ten_thousand_edits() {
    let ((usual_peak, usually_kept), (peak, kept)) = (memory(100), memory(10_000));
    // Longer numbers take a few more bytes. A leak of one byte for each edit would take 9,900.
    assert!(peak < usual_peak + 1000, "the peak grew from {usual_peak} to {peak} bytes");
    assert!(kept <= usually_kept, "{kept} bytes were never freed");
}
