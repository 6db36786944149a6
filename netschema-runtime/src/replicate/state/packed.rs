//! [`Terms`] in two words. A large server goes through millions of them a second, and is bound by their size.

use netschema_layout::Level;

use super::run::{Base, Terms};
use crate::Tick;
use crate::value::view::{Roles, View};

const LEVEL_BITS: u32 = 2;

/// Holds more than [`MAX_AGE`](super::MAX_AGE). An older tick that is further back is of no use, and is left out.
const SPAN_BITS: u32 = 11;

const SPAN_SHIFT: u32 = 2 * LEVEL_BITS;
const NEWER_SHIFT: u32 = SPAN_SHIFT + SPAN_BITS;

/// Equal exactly if the terms are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PackedTerms {
    /// From the lowest bit: the view's level, the baseline's level, the span, and the newer tick, which is 0 without a
    /// baseline. Its 49 bits last 17,000 years at a thousand ticks a second.
    rest: u64,
    /// The view's in the low half and the baseline's in the high one.
    roles: u64,
}

#[inline]
fn level_of(bits: u64) -> Level {
    match bits & ((1 << LEVEL_BITS) - 1) {
        0 => Level::Foreground,
        1 => Level::Midground,
        _ => Level::Background,
    }
}

impl PackedTerms {
    #[inline]
    pub(super) fn view(self) -> View {
        View { roles: Roles(self.roles as u32), level: level_of(self.rest) }
    }

    #[inline]
    pub(super) fn base(self) -> Option<Base> {
        let (newer, span) = (self.rest >> NEWER_SHIFT, self.rest >> SPAN_SHIFT & ((1 << SPAN_BITS) - 1));
        let view = View { roles: Roles((self.roles >> 32) as u32), level: level_of(self.rest >> LEVEL_BITS) };
        (newer != 0).then_some(Base { newer: Tick(newer), older: Tick(newer - span), view })
    }

    #[inline]
    pub(super) fn unpack(self) -> Terms {
        Terms { view: self.view(), base: self.base() }
    }
}

impl From<Terms> for PackedTerms {
    #[inline]
    fn from(Terms { view, base }: Terms) -> Self {
        let (rest, roles) = base.map_or((0, 0), |Base { newer, older, view }| {
            let span = Some(newer.since(older)).filter(|span| span >> SPAN_BITS == 0).unwrap_or(0);
            (
                newer.0 << NEWER_SHIFT | span << SPAN_SHIFT | (view.level as u64) << LEVEL_BITS,
                u64::from(view.roles.0) << 32,
            )
        });
        Self { rest: rest | view.level as u64, roles: roles | u64::from(view.roles.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_come_back_but_for_an_older_tick_that_is_too_old() {
        let view = View { roles: Roles(u32::MAX - 1), level: Level::Background };
        let held = View { roles: Roles(u32::MAX - 2), level: Level::Midground };
        let terms = |span: u64| Terms {
            view,
            base: Some(Base { newer: Tick(1 << 48), older: Tick((1 << 48) - span), view: held }),
        };
        for (given, expected) in [(terms(0), terms(0)), (terms(2047), terms(2047)), (terms(2048), terms(0))] {
            assert_eq!(PackedTerms::from(given).unpack(), expected);
        }
        assert_eq!(PackedTerms::from(Terms { view, base: None }).unpack(), Terms { view, base: None });
    }
}
