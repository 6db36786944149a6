//! Converts between byte offsets and the protocol's positions, whose columns count UTF-16 code units.

use gen_lsp_types::Position;

pub(super) struct Lines {
    /// The offset at which each line starts.
    starts: Vec<usize>,
    /// For each character outside ASCII, the offset of its end in bytes and in code units.
    wide: Vec<(usize, usize)>,
    /// The code units that the editor has before the text, which are its byte order marks.
    hidden: usize,
}

impl Lines {
    pub(super) fn new(text: &str, hidden: usize) -> Self {
        let (mut lines, mut units) = (Self { starts: vec![0], wide: Vec::new(), hidden }, 0);
        for (offset, letter) in text.char_indices() {
            let end = offset + letter.len_utf8();
            units += letter.len_utf16();
            if !letter.is_ascii() {
                lines.wide.push((end, units));
            } else if letter == '\n' || letter == '\r' && !text[end..].starts_with('\n') {
                lines.starts.push(end);
            }
        }
        lines
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let column = self.units(offset) - self.units(self.starts[line]) + if line == 0 { self.hidden } else { 0 };
        Position { line: line as u32, character: column as u32 }
    }

    /// The offset in `text`, from which this was made. A position beyond the end of its line stands for that end.
    pub(super) fn offset(&self, text: &str, Position { line, character }: Position) -> usize {
        let Some(&start) = self.starts.get(line as usize) else { return text.len() };
        let mut ends = text[start..].char_indices().map(|(offset, letter)| (start + offset, letter));
        let found = ends
            .find(|&(offset, letter)| matches!(letter, '\n' | '\r') || self.position(offset).character >= character);
        found.map_or(text.len(), |(offset, _)| offset)
    }

    fn units(&self, offset: usize) -> usize {
        let before = &self.wide[..self.wide.partition_point(|&(end, _)| end <= offset)];
        before.last().map_or(offset, |&(end, units)| units + offset - end)
    }
}
