//! Prints lines of text or of JSON. Nothing from a file can move the cursor, or change the direction of the text.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Stdout, Write};

use anyhow::Result;
use indicatif::HumanCount;
use serde_json::Value as Json;

pub(crate) struct Output {
    out: BufWriter<Stdout>,
    is_json: bool,
}

impl Output {
    pub(crate) fn new(is_json: bool) -> Self {
        Self { out: BufWriter::new(io::stdout()), is_json }
    }

    /// Prints one record, as its lines of text or as one line of JSON.
    pub(crate) fn record(&mut self, text: impl FnOnce() -> Vec<String>, json: impl FnOnce() -> Json) -> Result<()> {
        if self.is_json {
            Ok(writeln!(self.out, "{}", plain_json(&json().to_string()))?)
        } else {
            text().iter().try_for_each(|line| self.remark(line))
        }
    }

    /// Prints a line that only a person needs.
    pub(crate) fn remark(&mut self, line: &str) -> Result<()> {
        if self.is_json { Ok(()) } else { Ok(writeln!(self.out, "{}", plain(line))?) }
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}

/// Whether a terminal or a browser might act on a character, or would not show it.
fn is_unprintable(letter: char) -> bool {
    letter.is_control() || letter.escape_debug().len() > 2
}

/// One line with its unprintable characters escaped.
pub(crate) fn plain(line: &str) -> String {
    line.chars().fold(String::new(), |mut plain, letter| {
        if is_unprintable(letter) {
            plain.extend(letter.escape_debug())
        } else {
            plain.push(letter)
        }
        plain
    })
}

/// The same JSON with its unprintable characters escaped. So is `<`, so that it can stand in a page's script element.
pub(crate) fn plain_json(json: &str) -> String {
    let mut plain = String::with_capacity(json.len());
    for letter in json.chars() {
        if is_unprintable(letter) || letter == '<' {
            letter.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(plain, "\\u{unit:04x}"));
        } else {
            plain.push(letter);
        }
    }
    plain
}

/// A count with its noun, as in "1 tick" and "1,200 ticks".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
