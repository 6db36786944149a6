//! Where a recording's keyframes are, so that a reader can start from the nearest.

use netschema_layout::file::{FileError, Input, Output};

use super::format::read_tick;
use crate::Tick;

/// When there are this many keyframes, every other one is forgotten. That first happens after several days.
const MAX_KEYFRAMES: usize = 1 << 16;

/// The world before the first frame of `tick`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keyframe {
    pub tick: Tick,
    /// The place of its chunk in the file.
    pub offset: u64,
}

#[derive(Debug)]
pub(super) struct Index {
    /// By ascending tick, and never empty.
    keyframes: Vec<Keyframe>,
    pub last_tick: Tick,
}

impl Index {
    pub(super) fn new(first: Keyframe) -> Self {
        Self { keyframes: vec![first], last_tick: first.tick }
    }

    pub(super) fn first(&self) -> Keyframe {
        self.keyframes[0]
    }

    pub(super) fn last(&self) -> Keyframe {
        self.keyframes[self.keyframes.len() - 1]
    }

    pub(super) fn push(&mut self, keyframe: Keyframe) {
        if self.keyframes.len() == MAX_KEYFRAMES {
            self.keyframes = self.keyframes.iter().copied().step_by(2).collect();
        }
        self.keyframes.push(keyframe);
    }

    /// The last keyframe from which the end of `tick` can be reached, or else the first.
    pub(super) fn before(&self, tick: Tick) -> Keyframe {
        self.keyframes[self.keyframes.partition_point(|keyframe| keyframe.tick <= tick).saturating_sub(1)]
    }

    pub(super) fn write(&self, out: &mut Output) {
        out.number(self.last_tick.0);
        out.list(&self.keyframes, |out, keyframe| {
            out.number(keyframe.tick.0);
            out.number(keyframe.offset);
        });
    }

    /// Reads the index of a file whose frames end at the offset `end`.
    pub(super) fn read(mut input: Input, end: u64) -> Result<Self, FileError> {
        let last_tick = read_tick(&mut input)?;
        let keyframe =
            |input: &mut Input| Ok::<_, FileError>(Keyframe { tick: read_tick(input)?, offset: input.number()? });
        let keyframes = input.list(MAX_KEYFRAMES, keyframe)?;
        input.finish()?;
        let is_in_order = keyframes.is_sorted_by(|a, b| a.tick < b.tick && a.offset < b.offset);
        if is_in_order && keyframes.last().is_some_and(|last| last.tick <= last_tick && last.offset < end) {
            Ok(Self { keyframes, last_tick })
        } else {
            Err(FileError::Corrupted("its index is out of order"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_is_thinned_and_still_leads_to_every_tick() {
        let keyframe = |number| Keyframe { tick: Tick(10 * number), offset: number };
        let (mut index, count) = (Index::new(keyframe(0)), 3 * MAX_KEYFRAMES as u64);
        (1..=count).for_each(|number| index.push(keyframe(number)));
        index.last_tick = index.last().tick;

        let mut out = Output::default();
        index.write(&mut out);
        let index = Index::read(Input(&out.0), u64::MAX).unwrap();
        assert_eq!((index.first().offset, index.last().offset), (0, count));
        assert!((0..10 * count).step_by(997).all(|tick| (0..640).contains(&(tick - index.before(Tick(tick)).tick.0))));
    }
}
