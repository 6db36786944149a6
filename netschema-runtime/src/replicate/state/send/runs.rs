//! Objects sorted by the run header that they are sent under.

use rustc_hash::FxHashMap;

use super::block_mask::BlockMask;
use super::in_flight::Content;
use crate::replicate::state::format::RunHeader;

/// Up to this many runs are searched one by one, which is faster than hashing.
const FEW_RUNS: usize = 8;

#[derive(Debug)]
pub(super) struct Run {
    pub header: RunHeader,
    pub content: Content,
    pub objects: Vec<BlockMask>,
}

#[derive(Debug, Default)]
pub(super) struct Runs {
    /// The first `len` are in use. The others keep their memory.
    runs: Vec<Run>,
    len: usize,
    /// Finds the runs after the first few. Under a tight budget, nearly every object has a header of its own.
    index: FxHashMap<(RunHeader, Content), usize>,
}

impl Runs {
    #[inline]
    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.len) > FEW_RUNS {
            self.index.clear();
        }
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[Run] {
        &self.runs[..self.len]
    }

    /// The objects under a header. The list is empty if the header is new.
    #[inline]
    pub(super) fn objects_under(&mut self, header: RunHeader, content: Content) -> &mut Vec<BlockMask> {
        let few = &self.runs[..self.len.min(FEW_RUNS)];
        let index = match few.iter().position(|run| run.header == header && run.content == content) {
            Some(index) => index,
            None if self.len < FEW_RUNS => self.len,
            None => *self.index.entry((header, content)).or_insert(self.len),
        };
        if index == self.len {
            self.len += 1;
            match self.runs.get_mut(index) {
                Some(run) => {
                    (run.header, run.content) = (header, content);
                    run.objects.clear();
                }
                None => self.runs.push(Run { header, content, objects: Vec::new() }),
            }
        }
        &mut self.runs[index].objects
    }
}
