//! Writes a report: one page that has its data, its scripts and its styles in it.

mod snapshots;
mod timeline;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::snapshots::Snapshots;
use self::timeline::Timeline;
use crate::cost::Meter;
use crate::output::plain_json;
use crate::summary::{self, Counts};
use crate::walk::{Span, Walk};

pub(crate) fn write(path: &Path, span: Span, output: &Path) -> Result<()> {
    let mut walk = Walk::open(path, span)?;
    ensure!(fs::canonicalize(output).ok() != Some(fs::canonicalize(path)?), "the page would replace the recording");

    let (mut counts, mut timeline, mut snapshots) = (Counts::default(), Timeline::new(&walk), Snapshots::new(&walk));
    let mut meter = Meter::new(&walk.reader, &mut timeline);
    while let Some(tick) = snapshots.next_tick() {
        while let Some(frame) = walk.next_frame_until(tick)? {
            counts.add(&frame);
            timeline.begin_frame(&frame);
            meter.count(&walk.reader, &frame, &mut timeline);
            snapshots.note(&frame);
        }
        snapshots.take(&walk.reader, tick);
    }

    let mut traffic = timeline.finish(&meter);
    traffic["protocol"] = json!(walk.reader.tables().name);
    traffic["facts"] = json!(counts.facts(&walk));
    traffic["method"] = json!(summary::method(walk.reader.source()));
    traffic["tickRate"] = json!(walk.reader.tick_rate());
    let page = format!(
        include_str!("page/index.html"),
        licence = include_str!("page/uplot/LICENSE"),
        styles = concat!(include_str!("page/uplot/uPlot.min.css"), include_str!("page/page.css")),
        traffic = plain_json(&traffic.to_string()),
        world = plain_json(&snapshots.finish(&walk.reader)),
        library = include_str!("page/uplot/uPlot.iife.min.js"),
        scripts =
            concat!(include_str!("page/common.js"), include_str!("page/world.js"), include_str!("page/traffic.js")),
    );
    fs::write(output, page).with_context(|| format!("cannot write {}", output.display()))
}
