//! Encodes a field as it is declared, or as it would be with other attributes.

use netschema_layout::compat::Conversion;
use netschema_layout::lanes::codes_of;
use netschema_runtime::Tick;
use netschema_runtime::layout::{Authority, Layout, Leaf, Precision};
use netschema_runtime::recording::wire_cost::FieldCoder;
use smallvec::SmallVec;

use super::field::Field;
use super::stream::Stream;

/// How a trial differs from what is declared.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    None,
    Quantizer(Box<Leaf>),
    /// The field has a `rate`, and so holds its changes for this many ticks.
    FieldRate(u64),
    /// The field's object has a `rate`, and so is updated only once in this many ticks.
    ObjectRate(u64),
    /// Only the object's owner is sent the field.
    OnlyOwner,
}

/// An update of an object.
#[derive(Clone, Copy)]
pub(super) struct Occasion {
    pub(super) tick: Tick,
    pub(super) is_new: bool,
    pub(super) has_rested: bool,
    /// Whether the recording's client owns the object.
    pub(super) is_own: bool,
    /// The ticks between the updates that a client would be sent, if the recording has more.
    pub(super) period: u64,
}

#[derive(Debug)]
pub(crate) struct Trial {
    change: Change,
    conversion: Option<Conversion<'static>>,
    coder: FieldCoder,
    pub(crate) bits: u64,
    /// The most by which another quantizer has changed a number.
    pub(crate) error: f64,
}

impl Trial {
    pub(crate) fn new(field: &Field, change: Change) -> Self {
        let requantized = if let Change::Quantizer(leaf) = &change { Some(Layout::Leaf(**leaf)) } else { None };
        let coder =
            requantized.map_or_else(|| FieldCoder::new(&field.layout, field.default), |it| FieldCoder::new(&it, None));
        let conversion = requantized.map(|to| Conversion::between(field.layout, to));
        Self { change, conversion, coder, bits: 0, error: 0.0 }
    }

    /// Starts the stream of an object that has just been met. It costs bits only if the object is new.
    pub(super) fn start(&mut self, field: &Field, value: &[u32], occasion: Occasion) -> (Stream, u64) {
        let converted = self.convert(field, value);
        let value = converted.as_deref().unwrap_or(value);
        let bits = if occasion.is_new && self.is_sent(field, occasion) { self.coder.bits(value, None) } else { 0 };
        self.bits += bits;
        (Stream::new(occasion.tick, value), bits)
    }

    /// Returns the bits of an update.
    pub(super) fn send(&mut self, field: &Field, stream: &mut Stream, value: &[u32], occasion: Occasion) -> u64 {
        let Occasion { tick, has_rested, period, .. } = occasion;
        let period = if let Change::ObjectRate(ticks) = self.change { ticks.max(period) } else { period };
        let is_due =
            |last: Option<Tick>, period: u64| period <= 1 || last.is_none_or(|last| tick.since(last) >= period);
        if !self.is_sent(field, occasion) || !is_due(stream.updated_at, period) {
            stream.has_skipped = true;
            return 0;
        }
        stream.updated_at = Some(tick);
        let has_rested = !std::mem::take(&mut stream.has_skipped) && has_rested;
        let replaced = match self.change {
            Change::FieldRate(period) if !is_due(stream.released_at, period) => Some(stream.newest().to_vec()),
            Change::FieldRate(_) if stream.newest() != value => {
                stream.released_at = Some(tick);
                None
            }
            _ => self.convert(field, value),
        };
        let bits = stream.send(tick, has_rested, replaced.as_deref().unwrap_or(value), &mut self.coder);
        self.bits += bits;
        bits
    }

    /// Sends the last value of an object, if a rate has held it back.
    pub(super) fn finish(&mut self, stream: &mut Stream, value: &[u32], tick: Tick) {
        if matches!(self.change, Change::FieldRate(_) | Change::ObjectRate(_)) && stream.newest() != value {
            self.bits += stream.send(tick, false, value, &mut self.coder);
        }
    }

    fn is_sent(&self, field: &Field, occasion: Occasion) -> bool {
        // An owner is sent no echo of what it writes.
        if occasion.is_own {
            field.state.descriptor.authority != Authority::Owner
        } else {
            !matches!(self.change, Change::OnlyOwner)
        }
    }

    fn convert(&mut self, field: &Field, value: &[u32]) -> Option<Vec<u32>> {
        let converted = self.conversion.as_ref()?.convert(value, None, &mut |_, _| {});
        if let (Layout::Leaf(from), Change::Quantizer(to)) = (&field.layout, &self.change) {
            let errors = numbers(from, value).into_iter().zip(numbers(to, &converted)).map(|(a, b)| (a - b).abs());
            // The numbers of an angle wrap around, and a rotation has none. Neither can be outside its range.
            let is_angle = to.axes().first().is_some_and(|axis| matches!(axis.precision, Precision::Angle { .. }));
            let error = errors.reduce(f64::max).filter(|_| !is_angle);
            self.error = error.unwrap_or_else(|| to.max_error()).max(self.error);
        }
        Some(converted)
    }
}

/// The numbers of an integer, a float or a vector. Other leaves have none.
pub(crate) fn numbers(leaf: &Leaf, value: &[u32]) -> SmallVec<[f64; 4]> {
    let codes = codes_of(leaf, value);
    match leaf {
        Leaf::Int(int) => SmallVec::from_slice(&[int.dequantize(codes[0]) as f64]),
        _ => leaf.axes().iter().zip(codes).map(|(axis, code)| axis.ty.round(axis.dequantize(code))).collect(),
    }
}
