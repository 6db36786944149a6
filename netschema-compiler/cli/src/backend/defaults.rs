//! Reads a wire default out of its lanes.

use std::time::Duration;

use netschema_layout::lanes::{self, codes_of};
use netschema_layout::plain::{Field, Kind, Shape};
use netschema_layout::{Layout, Leaf};

use super::model::Value;

/// Tells the index at which a variant was declared, given the name of its enum and its tag.
pub(super) type VariantIndex<'a> = &'a dyn Fn(&str, usize) -> usize;

pub(super) fn of(layout: &Layout<'_>, shape: &Shape<'_>, declared: VariantIndex<'_>) -> Value {
    let mut words = Vec::new();
    lanes::push_default(&mut words, layout, None);
    Reader { words: &words, declared }.value(shape)
}

struct Reader<'a> {
    words: &'a [u32],
    declared: VariantIndex<'a>,
}

impl Reader<'_> {
    fn lane(&mut self) -> u32 {
        self.words.split_off_first().copied().unwrap_or(0)
    }

    fn codes(&mut self, leaf: &Leaf<'_>) -> [u64; 4] {
        codes_of(leaf, lanes::take(&Layout::Leaf(*leaf), &mut self.words))
    }

    /// Takes the start of a sequence, and returns the number of its elements.
    fn count(&mut self) -> u32 {
        self.lane();
        self.lane()
    }

    fn value(&mut self, shape: &Shape<'_>) -> Value {
        match &shape.kind {
            Kind::Bool => Value::Bool(self.lane() != 0),
            Kind::Int { int, .. } => Value::Int(int.dequantize(self.codes(&Leaf::Int(**int))[0])),
            Kind::Flags { flags, bits, .. } => {
                let code = self.codes(&Leaf::Flags(**flags))[0];
                Value::Int(bits.iter().enumerate().map(|(index, bit)| i128::from(code >> index & 1) << bit).sum())
            }
            Kind::Duration(leaf @ Leaf::Int(int)) => Value::Int(int.dequantize(self.codes(leaf)[0])),
            Kind::Duration(leaf) => {
                let seconds = leaf.axes()[0].dequantize(self.codes(leaf)[0]);
                Value::Int(Duration::try_from_secs_f64(seconds).unwrap_or_default().as_nanos() as i128)
            }
            &Kind::Floats { ty, len, leaf } => {
                let codes = self.codes(leaf);
                let floats = match leaf {
                    Leaf::Float(float) => return Value::Float(float.dequantize(codes[0])),
                    Leaf::Direction(direction) => direction.dequantize(codes.map(|code| code as u32)).to_vec(),
                    Leaf::Rotation(rotation) => rotation.dequantize(codes.map(|code| code as u32)).to_vec(),
                    _ => leaf.axes().iter().zip(codes).map(|(axis, code)| axis.dequantize(code)).collect(),
                };
                Value::List(floats[..len].iter().map(|&float| Value::Float(ty.round(float))).collect())
            }
            Kind::Client => Value::Int(self.lane().into()),
            Kind::Ref | Kind::Tick => Value::Int(self.codes(&Leaf::Tick)[0].into()),
            Kind::Text { .. } => {
                let bytes = Vec::from_iter((0..self.count()).map(|_| self.lane() as u8));
                Value::Text(String::from_utf8_lossy(&bytes).into_owned())
            }
            Kind::Option { value, .. } => {
                let (is_some, value) = (self.lane() != 0, self.value(value));
                Value::Option(is_some.then(|| Box::new(value)))
            }
            &Kind::Array { ref element, len, is_inline } => {
                let count = if is_inline { len } else { self.count() };
                let mut elements = Vec::from_iter((0..count).map(|_| self.value(element)));
                if len > 4 && elements.iter().all(|element| *element == elements[0]) {
                    Value::Repeat(Box::new(elements.swap_remove(0)), len)
                } else {
                    Value::List(elements)
                }
            }
            Kind::List { element, .. } | Kind::Map { key: element, .. } => {
                Value::List((0..self.count()).map(|_| self.value(element)).collect())
            }
            Kind::Struct { fields, .. } => Value::Fields(self.fields(fields)),
            Kind::Enum { name, cases, .. } => {
                let tag = self.lane() as usize;
                let mut all = Vec::from_iter(cases.iter().map(|case| self.fields(&case.fields)));
                Value::Variant((self.declared)(name, tag), all.swap_remove(tag))
            }
        }
    }

    fn fields(&mut self, fields: &[Field<'_>]) -> Vec<Value> {
        let mut values = Vec::from_iter(fields.iter().map(|field| (field.offset, self.value(&field.shape))));
        values.sort_by_key(|&(offset, _)| offset);
        values.into_iter().map(|(_, value)| value).collect()
    }
}
