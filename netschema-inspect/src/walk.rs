//! Goes through a recording's frames once, with a progress bar.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use netschema_runtime::Tick;
use netschema_runtime::recording::{Frame, Reader};

/// The part of a recording to read.
#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Span {
    /// The first tick to read
    #[arg(long, value_name = "TICK")]
    pub(crate) from: Option<u64>,
    /// The last tick to read
    #[arg(long, value_name = "TICK")]
    pub(crate) to: Option<u64>,
}

pub(crate) struct Walk {
    pub(crate) reader: Reader,
    pub(crate) first: Tick,
    pub(crate) last: Tick,
    path: PathBuf,
    /// It is drawn only if the standard error is a terminal.
    progress: ProgressBar,
}

impl Walk {
    /// Opens a recording, and stands just before the span.
    pub(crate) fn open(path: &Path, Span { from, to }: Span) -> Result<Self> {
        let file = File::open(path).with_context(|| cannot_read(path))?;
        let mut reader = Reader::open(file).with_context(|| cannot_read(path))?;
        let (start, end) = reader.ticks().into_inner();
        let (first, last) = (from.map_or(start, Tick).max(start), to.map_or(end, Tick).min(end));
        ensure!(first <= last, "{} has only the ticks {} to {}", path.display(), start.0, end.0);
        if first > start {
            reader.seek(Tick(first.0 - 1)).with_context(|| cannot_read(path))?;
        }
        let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?;
        let progress = ProgressBar::new(last.since(first)).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { reader, first, last, path: path.to_owned(), progress })
    }

    /// Hides the progress bar, for a command whose lines would run through it.
    pub(crate) fn hide_progress(&mut self) {
        self.progress = ProgressBar::hidden();
    }

    /// How many ticks the span has.
    pub(crate) fn ticks(&self) -> u64 {
        self.last.since(self.first) + 1
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.ticks() as f64 / f64::from(self.reader.tick_rate())
    }

    pub(crate) fn next_tick(&mut self) -> Result<Option<Tick>> {
        Ok(self.reader.next_tick().with_context(|| cannot_read(&self.path))?.filter(|&tick| tick <= self.last))
    }

    pub(crate) fn next_frame(&mut self) -> Result<Option<Frame>> {
        self.next_frame_until(self.last)
    }

    pub(crate) fn next_frame_until(&mut self, tick: Tick) -> Result<Option<Frame>> {
        let frame = self.reader.next_frame(tick).with_context(|| cannot_read(&self.path))?;
        match &frame {
            Some(frame) => self.progress.set_position(frame.tick.since(self.first)),
            None if tick >= self.last => self.progress.finish_and_clear(),
            None => {}
        }
        Ok(frame)
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
