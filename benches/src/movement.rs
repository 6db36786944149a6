//! Reads recorded movement from CSV.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result, ensure};

use crate::schema::{EXTENT_M, Transform};

/// Nine hours. A longer recording more likely has timestamps in its tick column.
const MAX_TICKS: u64 = 1_000_000;

/// The objects alive at one tick, by their id in the recording.
pub(crate) type Frame = BTreeMap<u64, Transform>;

#[derive(serde::Deserialize)]
struct Row {
    tick: u64,
    id: u64,
    x: f32,
    y: f32,
    z: f32,
    yaw: f32,
}

/// A frame for every tick from the first row's to the last row's. A tick with no rows has no objects.
pub(crate) fn read(csv: impl Read) -> Result<Vec<Frame>> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(csv);
    let (mut frames, mut first_tick) = (Vec::new(), None);
    for row in reader.deserialize() {
        let row: Row = row.context("expected the columns tick,id,x,y,z,yaw")?;
        let first_tick = *first_tick.get_or_insert(row.tick);
        add(&mut frames, first_tick, &row).with_context(|| format!("at tick {}, id {}", row.tick, row.id))?;
    }
    ensure!(!frames.is_empty(), "it has no rows");
    Ok(frames)
}

fn add(frames: &mut Vec<Frame>, first_tick: u64, row: &Row) -> Result<()> {
    let index = row.tick.checked_sub(first_tick).filter(|&index| index >= frames.len().saturating_sub(1) as u64);
    let index = index.context("the rows are not sorted by tick")?;
    ensure!(index < MAX_TICKS, "the recording is longer than {MAX_TICKS} ticks");
    let position = [row.x, row.y, row.z];
    ensure!(position.iter().all(|axis| axis.abs() <= EXTENT_M), "{position:?} is not within ±{EXTENT_M} m");
    ensure!(row.yaw.is_finite(), "the yaw is {}", row.yaw);

    frames.resize_with(index as usize + 1, Frame::new);
    let earlier = frames[index as usize].insert(row.id, Transform { position, yaw: row.yaw });
    ensure!(earlier.is_none(), "the id appears twice");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spreadsheet_s_export_is_read() {
        let frames =
            read("\u{feff}id, tick,x,y,z,yaw,note\r\n7,10, 1,2,\"3\",0.5,a\r\n\r\n7,12,1,2,4,0.5,b".as_bytes());
        let at = |z| Frame::from([(7, Transform { position: [1.0, 2.0, z], yaw: 0.5 })]);
        assert_eq!(frames.unwrap(), [at(3.0), Frame::new(), at(4.0)]);
    }

    #[test]
    fn each_mistake_is_named() {
        for (rows, complaint) in [
            ("", "no rows"),
            ("0,0,east,0,0,0", "line: 2"),
            ("0,0,0,0,0,0\n2,0,0,0,0,0\n1,0,0,0,0,0", "at tick 1, id 0: the rows are not sorted"),
            ("0,0,0,0,0,0\n0,0,0,0,0,0", "twice"),
            ("0,0,NaN,0,0,0", "not within"),
            ("0,0,0,0,0,inf", "yaw"),
            ("0,0,0,0,0,0\n18446744073709551615,0,0,0,0,0", "longer than"),
        ] {
            let error = format!("{:#}", read(format!("tick,id,x,y,z,yaw\n{rows}").as_bytes()).unwrap_err());
            assert!(error.contains(complaint), "{error}");
        }
    }
}
