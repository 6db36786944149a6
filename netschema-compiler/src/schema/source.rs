//! Reads schema files, and maps spans back to their lines.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};

use super::limits;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{FileId, Span};

const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// The help for a file in any other encoding.
pub(super) const SAVE_AS_UTF8: &str = "save it as UTF-8, and not as UTF-16, UTF-32 or in a legacy code page";

/// The files of one schema.
#[derive(Debug, Default)]
pub struct Sources(Vec<Source>);

#[derive(Debug)]
pub struct Source {
    pub id: FileId,
    /// As the user would write it.
    pub path: PathBuf,
    /// Without a byte order mark, and with every line ended by `\n`. Empty if the file is too large.
    pub text: String,
}

/// A place in a file. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe could wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read(File::open(path)?)
}

/// All that `reader` holds, or as much of it as shows that it is too large for a schema file.
pub fn read(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Sources {
    /// Adds a file. After an error it is kept only so that the error can be shown.
    pub(crate) fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<FileId, Box<Diagnostic>> {
        let used: usize = self.iter().map(|source| source.text.len()).sum();
        let source = self.add_empty(path);
        let id = source.id;
        let fail =
            |code, message: String, help| Err(Diagnostic::new(code, source.span(0..0), message).help(help).into());

        if bytes.len() > limits::FILE_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", limits::FILE_BYTES >> 20);
            return fail(Code::INPUT_OVER_LIMIT, message, "split it into files that the root file imports");
        }
        if used + bytes.len() > limits::TOTAL_BYTES {
            let message = format!("the schema's files are larger than the limit of {} MiB", limits::TOTAL_BYTES >> 20);
            return fail(Code::INPUT_OVER_LIMIT, message, "split it into several protocols");
        }

        source.text = normalize(&String::from_utf8_lossy(bytes));
        let Err(error) = str::from_utf8(bytes) else { return Ok(id) };
        // The text up to the first invalid byte ends with the character that replaces it.
        let end = normalize(&String::from_utf8_lossy(&bytes[..=error.valid_up_to()])).len();
        let span = source.span(end - char::REPLACEMENT_CHARACTER.len_utf8()..end);
        let message = format!("the file is not valid UTF-8: found the byte {:#04X}", bytes[error.valid_up_to()]);
        Err(Diagnostic::new(Code::NOT_UTF8, span, message).help(SAVE_AS_UTF8).into())
    }

    /// Adds a file that has no text to show.
    pub(crate) fn add_empty(&mut self, path: &Path) -> &mut Source {
        let id = FileId(self.0.len() as u32);
        self.0.push_mut(Source { id, path: path.to_owned(), text: String::new() })
    }

    /// In the order in which they were read, so the root file first.
    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter()
    }

    /// The file and the bytes that `span` covers.
    pub fn locate(&self, span: Span) -> Option<(&Source, Range<usize>)> {
        match span {
            Span::Source { file, start, end } => Some((&self[file], start..end)),
            Span::Rust(_) => None,
        }
    }
}

impl Index<FileId> for Sources {
    type Output = Source;

    fn index(&self, id: FileId) -> &Source {
        &self.0[id.0 as usize]
    }
}

impl Source {
    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        Span::Source { file: self.id, start: range.start, end: range.end }
    }

    pub fn position(&self, offset: usize) -> Position {
        let line_start = self.lines_of(offset..offset).start;
        Position {
            line: self.text[..line_start].matches('\n').count() + 1,
            column: self.text[line_start..offset].chars().count() + 1,
        }
    }

    /// `range`, widened to whole lines.
    pub(crate) fn lines_of(&self, range: Range<usize>) -> Range<usize> {
        let start = self.text[..range.start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = self.text[range.end..].find('\n').map_or(self.text.len(), |newline| range.end + newline);
        start..end
    }
}

fn normalize(text: &str) -> String {
    // Old Windows tools end a file with Ctrl-Z.
    let text = text.trim_start_matches(BYTE_ORDER_MARK).trim_end_matches('\u{1A}');
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// `text` with the byte order mark and the line endings of the file that held `original`.
pub(crate) fn restore_conventions(text: &str, original: &[u8]) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
    let first_line = original.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    format!("{mark}{}", text.replace('\n', if first_line.ends_with(b"\r\n") { "\r\n" } else { "\n" }))
}
