//! The header of a run. Objects follow it by ascending slot, each as a [gap](super::gaps) and a delta.

use netschema_layout::Level;

use crate::EndReason;
use crate::Tick;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::view::{Roles, View};

/// The oldest baseline, in ticks, that is looked up in a history. It bounds the versions that a receiver must keep.
/// This and the two limits below are part of the wire format.
pub(crate) const MAX_BASELINE_AGE: u64 = 1024;

/// Both ends keep the versions of this many ticks before a run's older baseline, so that a sender can widen the span
/// between its two baselines.
pub(crate) const MAX_SPAN: u64 = 2;

/// A run's list of slots can refer to that of a run at most this many ticks before it.
pub(crate) const MAX_LIST_AGE: u64 = 64;

/// Two ticks as of which the receiver is known to have an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BaselinePair {
    pub newer: Tick,
    pub older: Tick,
    /// The view in which the receiver has both versions. It lacks the fields that this leaves out.
    pub view: View,
}

impl BaselinePair {
    /// Once this pair has been used, both ends may forget the versions before this tick.
    #[inline]
    pub(crate) fn oldest_kept(self) -> Tick {
        Tick(self.older.0.saturating_sub(MAX_SPAN))
    }
}

/// All that a delta depends on besides its object. Clients with equal keys share the same encoded bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EncodingKey {
    pub view: View,
    /// Without baselines, the object is sent whole.
    pub base: Option<BaselinePair>,
}

impl EncodingKey {
    /// This key without any baseline that is too old for the receiver to have kept.
    #[inline]
    pub(crate) fn within_reach(self, tick: Tick) -> Self {
        let base = self.base.filter(|base| tick.since(base.newer) <= MAX_BASELINE_AGE);
        let base = base.map(|base| {
            if tick.since(base.older) <= MAX_BASELINE_AGE { base } else { BaselinePair { older: base.newer, ..base } }
        });
        Self { base, ..self }
    }
}

/// How an object leaves a receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum End {
    Destroyed,
    /// Out of view, and to be forgotten.
    Dropped,
    /// Out of view, and to be kept as a baseline for its return.
    Cached,
    TornOff,
}

impl End {
    const ALL: [Self; 4] = [Self::Destroyed, Self::Dropped, Self::Cached, Self::TornOff];

    /// What the game is told.
    pub(crate) fn reason(self) -> EndReason {
        match self {
            Self::Destroyed => EndReason::Destroyed,
            Self::Dropped => EndReason::OutOfView,
            Self::Cached => EndReason::Cached,
            Self::TornOff => EndReason::TornOff,
        }
    }

    /// Whether the object has ended on the server too, and so can never return.
    pub(crate) fn is_final(self) -> bool {
        matches!(self, Self::Destroyed | Self::TornOff)
    }
}

/// How the objects follow a run's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Layout {
    /// Each delta follows its slot, so the run can be cut wherever a packet is full.
    Interleaved,
    /// All slots come first, and the receiver remembers them. If the list has a `reference`, it has only the slots that
    /// differ from those of the listed run of that tick. Only plain updates for a bystander can be listed.
    Listed { reference: Option<Tick> },
    /// Interleaved, with baselines that were sent but are not yet acknowledged. The run starts with its length, so that a
    /// receiver which lacks a baseline can skip it.
    Speculative,
}

/// What a run does to its objects: an update, an end, or one and then the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RunHeader {
    pub key: Option<EncodingKey>,
    pub end: Option<End>,
    pub layout: Layout,
}

impl RunHeader {
    /// Two views, two ages up to [`MAX_BASELINE_AGE`] and a few flags.
    pub(crate) const MAX_BITS: usize = 2 * 64 + 2 * 21 + 9;

    /// The order of the code in which a speculative run's length is written.
    pub(crate) const LENGTH_ORDER: u32 = 7;

    pub(crate) fn new(key: Option<EncodingKey>, end: Option<End>) -> Self {
        Self { key, end, layout: Layout::Interleaved }
    }

    pub(crate) fn write(&self, out: &mut BitWriter, tick: Tick) {
        let base = self.key.and_then(|key| key.base);
        let is_plain_delta = base.is_some() && self.end.is_none() && self.layout != Layout::Speculative;
        out.put_bool(is_plain_delta);
        if !is_plain_delta {
            out.put_bool(self.end.is_some());
            if let Some(end) = self.end {
                out.put(end as u64, 2);
                out.put_bool(self.key.is_some());
            }
            // Without an end, only a speculative run has baselines here.
            if self.key.is_some() {
                out.put_bool(base.is_some());
            }
        }
        let Some(EncodingKey { view, .. }) = self.key else { return };
        let usual = view == View::BYSTANDER && base.is_none_or(|base| base.view == view);
        out.put_bool(usual);
        if !usual {
            write_view(out, view);
        }
        if let Some(base) = base {
            if !usual {
                write_view(out, base.view);
            }
            out.put_golomb(tick.since(base.newer) - 1, 2);
            out.put_golomb(base.newer.since(base.older), 1);
            if usual && is_plain_delta {
                self.layout.write(out, base.newer);
            }
        }
    }

    pub(crate) fn read(input: &mut BitReader<'_>, tick: Tick) -> Result<Self, Malformed> {
        let is_plain_delta = input.get_bool()?;
        let (mut has_base, mut end) = (is_plain_delta, None);
        if !is_plain_delta {
            if input.get_bool()? {
                end = Some(End::ALL[input.get(2)? as usize]);
                if !input.get_bool()? {
                    return Ok(Self::new(None, end));
                }
            }
            has_base = input.get_bool()?;
        }
        let usual = input.get_bool()?;
        let next_view = |input: &mut BitReader<'_>| if usual { Ok(View::BYSTANDER) } else { read_view(input) };
        let (mut key, mut layout) = (EncodingKey { view: next_view(input)?, base: None }, Layout::Interleaved);
        if has_base {
            let view = next_view(input)?;
            let newer = before(before(tick, 1)?, input.get_golomb(2)?)?;
            key.base = Some(BaselinePair { newer, older: before(newer, input.get_golomb(1)?)?, view });
            if usual && is_plain_delta {
                layout = Layout::read(input, newer)?;
            } else if !is_plain_delta && end.is_none() {
                layout = Layout::Speculative;
            }
        }
        Ok(Self { key: Some(key), end, layout })
    }
}

impl Layout {
    /// A reference is usually the newer baseline, so it is written as its distance from that.
    fn write(self, out: &mut BitWriter, newer: Tick) {
        out.put_bool(matches!(self, Self::Listed { .. }));
        if let Self::Listed { reference } = self {
            out.put_bool(reference.is_some());
            reference.inspect(|&reference| out.put_golomb(newer.since(reference), 0));
        }
    }

    fn read(input: &mut BitReader<'_>, newer: Tick) -> Result<Self, Malformed> {
        if !input.get_bool()? {
            return Ok(Self::Interleaved);
        }
        let reference = if input.get_bool()? { Some(before(newer, input.get_golomb(0)?)?) } else { None };
        Ok(Self::Listed { reference })
    }
}

fn before(tick: Tick, ticks: u64) -> Result<Tick, Malformed> {
    tick.0.checked_sub(ticks).map(Tick).ok_or(Malformed("a baseline before time"))
}

fn write_view(out: &mut BitWriter, view: View) {
    out.put(view.level as u64, 2);
    out.put_bool(view.roles.intersects(Roles::OWNER));
    if view.roles.intersects(Roles::OWNER) {
        out.put_bool(view.roles.intersects(Roles::OTHERS));
    }
    out.put_golomb((view.roles.0 >> 2).into(), 0);
}

fn read_view(input: &mut BitReader<'_>) -> Result<View, Malformed> {
    const BAD: Malformed = Malformed("an unknown level or audience");
    let level = *[Level::Foreground, Level::Midground, Level::Background].get(input.get(2)? as usize).ok_or(BAD)?;
    let part = match input.get_bool()? {
        false => Roles::OTHERS,
        true if input.get_bool()? => Roles::ALL,
        true => Roles::OWNER,
    };
    let named = u32::try_from(input.get_golomb(0)?).ok().and_then(|named| named.checked_mul(4)).ok_or(BAD)?;
    Ok(View { roles: part.union(Roles(named)), level })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_the_wire_format_stay() {
        assert_eq!((MAX_BASELINE_AGE, MAX_SPAN, MAX_LIST_AGE), (1024, 2, 64));
    }
}
