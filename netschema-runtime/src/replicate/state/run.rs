//! The header of a run. Objects follow it by ascending slot, each as a [gap](super::gaps) and a code.

use netschema_layout::Level;

use super::MAX_AGE;
use crate::Tick;
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::value::view::{Roles, View};

/// Two ticks as of which the receiver is known to have an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Base {
    pub newer: Tick,
    pub older: Tick,
    /// The sections that it has at both.
    pub view: View,
}

/// All that an object's code depends on besides the object, so that peers on equal terms share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Terms {
    pub view: View,
    /// Without one, the object is sent whole.
    pub base: Option<Base>,
}

impl Terms {
    /// These terms without a baseline that is too old for the receiver to have kept.
    #[inline]
    pub(super) fn within_reach(self, tick: Tick) -> Self {
        let base = self.base.filter(|base| tick.since(base.newer) <= MAX_AGE);
        let base =
            base.map(|base| if tick.since(base.older) <= MAX_AGE { base } else { Base { older: base.newer, ..base } });
        Self { base, ..self }
    }
}

/// How an object leaves a receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Destroyed,
    /// Out of view, and to be forgotten.
    Dropped,
    /// Out of view, and to be kept as a baseline for its return.
    Parked,
    TornOff,
}

impl End {
    const ALL: [Self; 4] = [Self::Destroyed, Self::Dropped, Self::Parked, Self::TornOff];
}

/// What a run does to its objects: an update, an end, or one and then the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Header {
    pub terms: Option<Terms>,
    pub end: Option<End>,
}

impl Header {
    /// Two views, two ages up to [`MAX_AGE`] and a few flags.
    pub(super) const MAX_BITS: usize = 2 * 64 + 2 * 21 + 8;

    pub(super) fn write(&self, out: &mut BitWriter, tick: Tick) {
        let base = self.terms.and_then(|terms| terms.base);
        let is_plain_delta = base.is_some() && self.end.is_none();
        out.put_bool(is_plain_delta);
        if !is_plain_delta {
            out.put_bool(self.end.is_some());
            if let Some(end) = self.end {
                out.put(end as u64, 2);
                out.put_bool(self.terms.is_some());
                if self.terms.is_some() {
                    out.put_bool(base.is_some());
                }
            }
        }
        let Some(Terms { view, .. }) = self.terms else { return };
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
        }
    }

    pub(super) fn read(input: &mut BitReader<'_>, tick: Tick) -> Result<Self, Malformed> {
        let (mut has_base, mut end) = (input.get_bool()?, None);
        if !has_base && input.get_bool()? {
            end = Some(End::ALL[input.get(2)? as usize]);
            if !input.get_bool()? {
                return Ok(Self { terms: None, end });
            }
            has_base = input.get_bool()?;
        }
        let usual = input.get_bool()?;
        let next_view = |input: &mut BitReader<'_>| if usual { Ok(View::BYSTANDER) } else { read_view(input) };
        let mut terms = Terms { view: next_view(input)?, base: None };
        if has_base {
            let view = next_view(input)?;
            let before = |tick: Tick, age| tick.0.checked_sub(age).map(Tick).ok_or(Malformed("a baseline before time"));
            let newer = before(before(tick, 1)?, input.get_golomb(2)?)?;
            terms.base = Some(Base { newer, older: before(newer, input.get_golomb(1)?)?, view });
        }
        Ok(Self { terms: Some(terms), end })
    }
}

fn write_view(out: &mut BitWriter, view: View) {
    out.put(view.level as u64, 2);
    out.put_bool(view.roles.intersects(Roles::OWNER));
    out.put_golomb((view.roles.0 >> 2).into(), 0);
}

fn read_view(input: &mut BitReader<'_>) -> Result<View, Malformed> {
    const BAD: Malformed = Malformed("an unknown level or audience");
    let level = *[Level::Foreground, Level::Midground, Level::Background].get(input.get(2)? as usize).ok_or(BAD)?;
    let part = if input.get_bool()? { Roles::OWNER } else { Roles::OTHERS };
    let named = u32::try_from(input.get_golomb(0)?).ok().and_then(|named| named.checked_mul(4)).ok_or(BAD)?;
    Ok(View { roles: part.union(Roles(named)), level })
}
