//! Measures what recording adds to the siege's tick.
//!
//! Stretches of ticks with and without a recording take turns within one match, so that both meet the same machine.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use netschema_runtime::Server;
use netschema_runtime::recording::Recording;
use netschema_workload::siege::WARMUP_TICKS;
use netschema_workload::{Report, TICK_RATE};

use crate::options::Options;
use crate::siege::{self, Siege};

const STRETCH_TICKS: usize = 30;

/// Counts what is written to it.
struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn run(options: &Options, output: Option<PathBuf>, is_observer: bool) -> Result<Report> {
    if let Some(path) = output {
        return keep(options, File::create(path)?, is_observer);
    }
    let is_recorded = |tick: usize| tick / STRETCH_TICKS % 2 == 1;
    let (mut tick, mut recording, mut ticks_in_files, mut bytes) = (0, None, 0, 0);
    let (_, _, samples) = siege::play(options, 1, |server| {
        if is_recorded(tick) && recording.is_none() {
            recording = Some(start(server, Counter(0), is_observer)?);
        } else if let Some(ended) = recording.take_if(|_| !is_recorded(tick)) {
            bytes += finish(ended)?.0;
            ticks_in_files += STRETCH_TICKS;
        }
        tick += 1;
        Ok(())
    })?;

    let [plain, recorded] = [false, true].map(|wanted| {
        let chosen = (WARMUP_TICKS..).zip(&samples).filter(|&(tick, _)| is_recorded(tick) == wanted);
        let mut times = Vec::from_iter(chosen.map(|(_, sample)| sample.server.as_secs_f64()));
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).copied()
    });
    let Some((plain, recorded)) = plain.zip(recorded).filter(|_| ticks_in_files > 0) else {
        bail!("it takes at least {} ticks", 3 * STRETCH_TICKS);
    };
    Ok(Report(vec![
        ("server_ms_median", plain * 1e3),
        ("recorded_ms_median", recorded * 1e3),
        ("added_to_server_ratio", recorded / plain - 1.0),
        ("file_bytes_per_second", bytes as f64 / ticks_in_files as f64 * f64::from(TICK_RATE)),
    ]))
}

/// Records the whole run, and reports it as the siege does.
fn keep(options: &Options, file: File, is_observer: bool) -> Result<Report> {
    let (mut file, mut recording) = (Some(file), None);
    let (players, join_bytes, samples) = siege::play(options, 1, |server| {
        if let Some(file) = file.take() {
            recording = Some(start(server, file, is_observer)?);
        }
        Ok(())
    })?;
    recording.map(finish).transpose()?;
    Ok(Report::new(players, join_bytes, &samples))
}

fn start<W: Write + Send + 'static>(
    server: &mut Server<Siege>,
    writer: W,
    is_observer: bool,
) -> io::Result<Recording<W>> {
    if is_observer { server.record_observer(writer).map(|(recording, _)| recording) } else { server.record(writer) }
}

fn finish<W>(recording: Recording<W>) -> Result<W> {
    ensure!(recording.skipped_ticks() == 0, "the writer could not keep up");
    Ok(recording.finish()?)
}
