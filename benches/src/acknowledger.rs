//! Stands in for a client that has joined: it acknowledges packets and reads nothing in them.
//!
//! Thousands of real clients would not fit one machine's memory. This speaks the header of `docs/wire.md`, and the
//! server cannot tell it from a client.

use std::io;
use std::ops::Range;
use std::time::Instant;

use bitstream_io::{BitWrite, BitWriter, LittleEndian};
use netschema_runtime::transport::{PeerId, Transport, TransportEvent};

use crate::network::End;

/// Far above what a client sends in a handshake, and well within the window of the 16-bit counters.
const FIRST_NUMBER: u16 = 1000;

/// How many ranges of packets an acknowledgement has, and the longest of them.
const RANGES: usize = 8;
const RANGE_PACKETS: u16 = 256;

pub(crate) struct Acknowledger {
    end: End,
    /// Serves as both the packet number and the round.
    number: u16,
    /// Oldest first. The numbers wrap.
    received: Vec<Range<u16>>,
}

impl Acknowledger {
    pub(crate) fn new(end: End) -> Self {
        Self { end, number: FIRST_NUMBER, received: Vec::new() }
    }

    pub(crate) fn tick(&mut self, now: Instant) -> io::Result<()> {
        let mut has_news = false;
        self.end.receive(now, &mut |event| {
            let TransportEvent::Datagram { bytes: &[a, b, c, ..], .. } = event else { return };
            let number = (u32::from_le_bytes([a, b, c, 0]) >> 1) as u16;
            match self.received.last_mut() {
                Some(last) if last.end == number => last.end = number.wrapping_add(1),
                _ => self.received.push(number..number.wrapping_add(1)),
            }
            has_news = true;
        });
        let Some(newest) = self.received.last().filter(|_| has_news).cloned() else { return Ok(()) };
        let too_many = if newest.end.wrapping_sub(newest.start) > RANGE_PACKETS {
            self.received.len() - 1
        } else {
            self.received.len().saturating_sub(RANGES)
        };
        self.received.drain(..too_many);
        if let Some(oldest) =
            self.received.first_mut().filter(|range| range.end.wrapping_sub(range.start) > RANGE_PACKETS)
        {
            oldest.start = oldest.end.wrapping_sub(RANGE_PACKETS);
        }

        let mut out = BitWriter::endian(Vec::new(), LittleEndian);
        out.write_bit(false)?;
        out.write::<16, _>(self.number)?;
        out.write::<16, _>(self.number)?;
        out.write_bit(true)?;
        out.write::<16, _>(newest.end.wrapping_sub(1))?;
        golomb(&mut out, self.received.len() as u16 - 1, 0)?;
        let mut above = None;
        for range in self.received.iter().rev() {
            if let Some(above) = above.replace(range.start) {
                golomb(&mut out, above.wrapping_sub(range.end) - 1, 0)?;
            }
            golomb(&mut out, range.end.wrapping_sub(range.start) - 1, 2)?;
        }
        // Only a budget goes by the count of missing packets, and the workload that uses this has none.
        out.write_bit(false)?;
        out.byte_align()?;
        self.number = self.number.wrapping_add(1);
        self.end.send(PeerId(0), &out.into_writer());
        self.end.flush(now);
        Ok(())
    }
}

fn golomb(out: &mut impl BitWrite, value: u16, order: u32) -> io::Result<()> {
    let shifted = u32::from(value) + (1 << order);
    let bits = shifted.ilog2();
    out.write_unary::<1>(bits - order)?;
    out.write_var(bits, shifted - (1 << bits))
}
