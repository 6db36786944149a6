//! The editor's side of a session.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout};

use gen_lsp_types::Uri;
use serde_json::{Value, json};

use crate::support::{Folder, folder};

pub(crate) struct Editor {
    pub folder: Folder,
    server: Child,
    output: BufReader<ChildStdout>,
    buffers: BTreeMap<String, String>,
    /// The latest diagnostics, by URI.
    published: BTreeMap<String, Value>,
    /// The server's other notifications and its requests.
    pub heard: Vec<Value>,
    count: i32,
}

impl Editor {
    /// A server in a folder of `files`, before `initialize`.
    pub(crate) fn spawn(files: &[(&str, &str)], arguments: &[&str]) -> Self {
        let folder = folder(files);
        let mut server = folder.program(&[&["lsp"], arguments].concat()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        Self {
            folder,
            server,
            output,
            buffers: BTreeMap::new(),
            published: BTreeMap::new(),
            heard: Vec::new(),
            count: 0,
        }
    }

    pub(crate) fn initialized(mut self) -> Self {
        let folders = json!([{ "uri": self.uri(""), "name": "game" }]);
        let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
        self.ask(
            "initialize",
            json!({ "processId": null, "rootUri": null, "workspaceFolders": folders, "capabilities": capabilities }),
        );
        self.tell("initialized", json!({}));
        self
    }

    /// A session in which the first of `files` is open.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let mut editor = Self::spawn(files, &[]).initialized();
        editor.set(files[0].0, files[0].1);
        editor
    }

    pub(crate) fn uri(&self, name: &str) -> String {
        Uri::from_file_path(self.folder.path("").canonicalize().unwrap().join(name)).unwrap().into()
    }

    pub(crate) fn document(&self, name: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) } })
    }

    /// Opens or changes a buffer, without saving it.
    pub(crate) fn set(&mut self, name: &str, text: &str) {
        self.count += 1;
        let mut document = json!({ "uri": self.uri(name), "version": self.count });
        if self.buffers.insert(name.to_owned(), text.to_owned()).is_some() {
            self.tell(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
            );
        } else {
            (document["languageId"], document["text"]) = (json!("netschema"), json!(text));
            self.tell("textDocument/didOpen", json!({ "textDocument": document }));
        }
    }

    pub(crate) fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.tell("textDocument/didClose", self.document(name));
    }

    pub(crate) fn text(&self, name: &str) -> String {
        self.buffers.get(name).cloned().unwrap_or_else(|| self.folder.read(name))
    }

    /// The parameters for the `$` in `marked`, the rest of which is a part of the file.
    #[track_caller]
    pub(crate) fn at(&self, name: &str, marked: &str) -> Value {
        let text = self.text(name);
        let offset = text.find(&marked.replace('$', "")).expect("the text is in the file") + marked.find('$').unwrap();
        let lines = Vec::from_iter(text[..offset].split('\n'));
        let position = json!({ "line": lines.len() - 1, "character": lines[lines.len() - 1].encode_utf16().count() });
        json!({ "textDocument": { "uri": self.uri(name) }, "position": position })
    }

    /// The text in `range`.
    pub(crate) fn slice(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].to_owned()
    }

    /// Such as `game.netschema:3 Stance`, with lines numbered from 1.
    pub(crate) fn place(&self, location: &Value) -> String {
        let (name, range) = (self.name(location["uri"].as_str().unwrap()), &location["range"]);
        format!("{name}:{} {}", range["start"]["line"].as_u64().unwrap() + 1, self.slice(&name, range))
    }

    pub(crate) fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let name = self.name(uri);
            let mut text = self.text(&name);
            for edit in edits.as_array().unwrap().iter().rev() {
                let range = offset(&text, &edit["range"]["start"])..offset(&text, &edit["range"]["end"]);
                text.replace_range(range, edit["newText"].as_str().unwrap());
            }
            self.set(&name, &text);
        }
    }

    /// What has been published for a file, once the server has caught up.
    pub(crate) fn published(&mut self, name: &str) -> Value {
        self.request("$/catchUp", Value::Null);
        self.published.get(&self.uri(name)).cloned().unwrap_or(json!({ "diagnostics": [] }))
    }

    /// Each diagnostic as its code and the text that it underlines.
    pub(crate) fn diagnostics(&mut self, name: &str) -> Vec<String> {
        let describe = |editor: &Self, it: &Value| {
            format!("{} {}", it["code"].as_str().unwrap(), editor.slice(name, &it["range"]))
        };
        self.published(name)["diagnostics"].as_array().unwrap().iter().map(|it| describe(self, it)).collect()
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(response.get("result").is_some(), "{method}: {response}");
        response["result"].take()
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.count += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.count, "method": method, "params": params }).to_string());
        let response = self.response();
        assert_eq!(response["id"], self.count);
        response
    }

    pub(crate) fn tell(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    pub(crate) fn send(&mut self, body: impl AsRef<[u8]>) {
        self.send_raw(&[format!("Content-Length: {}\r\n\r\n", body.as_ref().len()).as_bytes(), body.as_ref()].concat());
    }

    pub(crate) fn send_raw(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub(crate) fn response(&mut self) -> Value {
        loop {
            let mut message = self.receive();
            match message["method"].as_str() {
                None => return message,
                Some("textDocument/publishDiagnostics") => {
                    self.published
                        .insert(message["params"]["uri"].as_str().unwrap().to_owned(), message["params"].take());
                }
                Some(_) => self.heard.push(message),
            }
        }
    }

    pub(crate) fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.output.read_line(&mut header).unwrap() > 0, "the server has ended: {:?}", self.end());
        }
        let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    /// Closes the server's input, and returns its exit status and what it printed on standard error.
    pub(crate) fn end(&mut self) -> (Option<i32>, String) {
        drop(self.server.stdin.take());
        let mut printed = String::new();
        self.server.stderr.as_mut().unwrap().read_to_string(&mut printed).unwrap();
        (self.server.wait().unwrap().code(), printed)
    }

    fn name(&self, uri: &str) -> String {
        let [root, path] = [&self.uri(""), uri].map(|uri| Uri::parse(uri).unwrap().to_file_path().unwrap());
        path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/")
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start + String::from_utf16(&Vec::from_iter(text[start..].encode_utf16().take(character))).unwrap().len()
}
