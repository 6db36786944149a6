//! The README, the pages under `docs/`, and the schema in the API's documentation.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

pub fn all() -> Vec<Page> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect();
    paths.sort();
    paths.extend(["README.md", "netschema-runtime/src/protocol/include.md"].map(|path| root.join(path)));
    paths.into_iter().map(Page::read).collect()
}

impl Page {
    pub fn read(path: PathBuf) -> Self {
        Self { text: fs::read_to_string(&path).unwrap().replace("\r\n", "\n"), path }
    }

    /// The language and the code of each fenced block.
    pub fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
    }

    /// The blocks in one language, each named like `calls-2` by its page and its place among them.
    pub fn examples(&self, language: &str) -> impl Iterator<Item = (String, &str)> {
        let page = self.path.file_stem().unwrap().to_string_lossy().to_lowercase();
        let blocks = self.blocks().filter(move |(tag, _)| *tag == language);
        blocks.zip(1..).map(move |((_, code), number)| (format!("{page}-{number}"), code))
    }
}
