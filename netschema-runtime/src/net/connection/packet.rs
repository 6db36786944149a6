//! The layout of a numbered packet: a header, perhaps acknowledgements, and frames.

use crate::base::bits::{BitReader, BitWriter, Malformed};

/// Counts a connection's packets in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PacketNumber(pub u64);

/// Counts the sender's ticks since the connection began. The packets of one round are sent together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SendTick(pub u64);

/// Numbers and rounds travel as this many low bits.
pub(super) const COUNTER_BITS: u32 = 16;

/// A counter is only ever this far ahead of what the peer is known to have seen, so its low bits name it.
pub(super) const COUNTER_WINDOW: u64 = 1 << (COUNTER_BITS - 2);

/// The header of a packet without acknowledgements.
pub(super) const HEADER_BITS: usize = 2 * COUNTER_BITS as usize + 2;

pub(super) fn put_counter(out: &mut BitWriter, counter: u64) {
    out.put(counter & ((1 << COUNTER_BITS) - 1), COUNTER_BITS);
}

/// Reads the low bits of the counter nearest to `near`.
pub(super) fn get_counter(input: &mut BitReader<'_>, near: u64) -> Result<u64, Malformed> {
    let low = input.get(COUNTER_BITS)?;
    let offset = (low as u16).wrapping_sub(near as u16).cast_signed();
    Ok(near.checked_add_signed(offset.into()).unwrap_or(low))
}

/// One item in a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frame {
    /// A run of objects.
    Run,
    /// A fragment of a reliable message.
    Fragment,
    /// An unreliable call.
    Call,
    /// The text behind a token's id.
    Token,
    /// Nothing but a request for an acknowledgement.
    Ping,
    /// A client's inputs, or when they reached the server.
    Input,
}

impl Frame {
    /// The most bits that a frame's tag takes.
    pub(crate) const TAG_BITS: usize = 5;

    /// The frames whose tag is `01` and then their index. A run's is `1`, and `00` or the packet's end closes it.
    const OTHERS: [Self; 5] = [Self::Fragment, Self::Call, Self::Token, Self::Ping, Self::Input];

    /// Whether the frame means something only in order, so that a packet overtaken by a later round counts as lost.
    pub(crate) fn needs_order(self) -> bool {
        matches!(self, Self::Run | Self::Token)
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        match Self::OTHERS.iter().position(|&other| other == self) {
            None => out.put_bool(true),
            Some(index) => out.put((index as u64) << 2 | 0b10, Self::TAG_BITS as u32),
        }
    }

    fn read(input: &mut BitReader<'_>) -> Result<Option<Self>, Malformed> {
        if input.remaining() > 0 && input.get_bool()? {
            return Ok(Some(Self::Run));
        }
        if input.remaining() == 0 || !input.get_bool()? {
            return Ok(None);
        }
        let index = input.get(Self::TAG_BITS as u32 - 2)?;
        Self::OTHERS.get(index as usize).map(|&frame| Some(frame)).ok_or(Malformed("an unknown kind of frame"))
    }
}

/// A packet that is being read.
#[derive(Debug)]
pub(crate) struct Packet<'a> {
    pub send_tick: SendTick,
    /// At the content of the frame last returned.
    pub input: BitReader<'a>,
    pub(super) number: PacketNumber,
    /// Whether a packet of a later round came before it.
    pub(super) late: bool,
    pub(super) has_frames: bool,
    pub(super) refused: bool,
}

impl Packet<'_> {
    /// Whether it stopped at a frame that could not be taken, and so will not be acknowledged.
    pub(crate) fn is_refused(&self) -> bool {
        self.refused
    }

    /// The next frame to act on. With `busy`, the packet is refused unless it can raise no event.
    pub(crate) fn next_frame(&mut self, busy: bool) -> Result<Option<Frame>, Malformed> {
        let Some(frame) = Frame::read(&mut self.input)? else { return Ok(None) };
        self.has_frames = true;
        self.refused = (self.late && frame.needs_order()) || (busy && !matches!(frame, Frame::Ping | Frame::Input));
        Ok((!self.refused).then_some(frame))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_survive_wrapping() {
        for near in [0u64, 5, 65_535, 65_536, 1 << 40] {
            for counter in [near.saturating_sub(COUNTER_WINDOW), near, near + 1, near + COUNTER_WINDOW] {
                let (mut out, mut bytes) = (BitWriter::default(), Vec::new());
                put_counter(&mut out, counter);
                out.write_to(&mut bytes);
                assert_eq!(get_counter(&mut BitReader::new(&bytes), near), Ok(counter));
            }
        }
    }
}
