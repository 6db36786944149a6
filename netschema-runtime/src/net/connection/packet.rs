//! The wire format of a numbered packet: a header, optional acknowledgements, and frames.

use crate::base::bits::{BitReader, BitWriter, Malformed};

/// Counts a connection's packets in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PacketNumber(pub u64);

/// Counts the sender's ticks since the connection began. All the packets of one tick are sent together.
///
/// A server counts its simulation ticks. A client has none, so it counts the calls of `send` that sent a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SendTick(pub u64);

/// Only this many low bits of a packet number or a send tick are sent.
pub(super) const COUNTER_BITS: u32 = 16;

/// A counter is never further than this ahead of what the peer is known to have seen, so the peer can restore its high
/// bits. The low bits can resolve twice this distance, which leaves a margin for reordering.
pub(super) const COUNTER_WINDOW: u64 = 1 << (COUNTER_BITS - 2);

/// The header of a packet without acknowledgements: two counters and two flags.
pub(super) const HEADER_BITS: usize = 2 * COUNTER_BITS as usize + 2;

pub(super) fn put_counter(out: &mut BitWriter, counter: u64) {
    out.put(counter & ((1 << COUNTER_BITS) - 1), COUNTER_BITS);
}

/// Reads low bits, and returns the counter nearest to `near` that has them.
pub(super) fn get_counter(input: &mut BitReader<'_>, near: u64) -> Result<u64, Malformed> {
    let low = input.get(COUNTER_BITS)?;
    let offset = (low as u16).wrapping_sub(near as u16).cast_signed();
    Ok(near.checked_add_signed(offset.into()).unwrap_or(low))
}

/// One item in a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frame {
    /// A run of objects from the server, or an owner's writes from a client.
    Run,
    /// A fragment of a reliable message.
    Fragment,
    /// An unreliable call.
    Call,
    /// The text behind a token's id.
    Token,
    /// Asks for an acknowledgement, and carries nothing.
    Ping,
    /// A client's inputs, or the server's report of when they arrived.
    Input,
}

impl Frame {
    /// The most bits that a frame's tag takes.
    pub(crate) const TAG_BITS: usize = 5;

    /// The frames whose tag is `01` and then their index here. A run is the commonest frame, so its tag is a single
    /// `1`. The tag `00` ends the packet, which lets zeros serve as padding.
    const OTHERS: [Self; 5] = [Self::Fragment, Self::Call, Self::Token, Self::Ping, Self::Input];

    /// Whether the frame must not be applied after a packet of a later tick. Otherwise an object could go back in time,
    /// or a token's id could go back to an earlier text.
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
    /// Positioned at the content of the frame that was returned last.
    pub input: BitReader<'a>,
    number: PacketNumber,
    /// Whether a packet of a later tick arrived first.
    is_late: bool,
    has_frames: bool,
    is_refused: bool,
}

impl<'a> Packet<'a> {
    pub(super) fn new(number: PacketNumber, send_tick: SendTick, is_late: bool, input: BitReader<'a>) -> Self {
        Self { send_tick, input, number, is_late, has_frames: false, is_refused: false }
    }

    pub(super) fn number(&self) -> PacketNumber {
        self.number
    }

    pub(super) fn has_frames(&self) -> bool {
        self.has_frames
    }

    /// Whether reading stopped at a frame that could not be accepted. Such a packet is not acknowledged, so its sender
    /// treats it as lost.
    pub(crate) fn is_refused(&self) -> bool {
        self.is_refused
    }

    /// The next frame to act on, or `None` if the packet has ended or is refused.
    ///
    /// `busy` says that the event queue is full. A frame that could raise an event is then refused, which is the
    /// connection's back-pressure.
    pub(crate) fn next_frame(&mut self, busy: bool) -> Result<Option<Frame>, Malformed> {
        let Some(frame) = Frame::read(&mut self.input)? else { return Ok(None) };
        self.has_frames = true;
        self.is_refused =
            (self.is_late && frame.needs_order()) || (busy && !matches!(frame, Frame::Ping | Frame::Input));
        Ok((!self.is_refused).then_some(frame))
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
