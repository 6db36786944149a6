//! Dequantizes lanes into the plain format. It leaves alone the padding and whatever is not in use.

use netschema_layout::plain::Kind;
use netschema_layout::{FloatType, Leaf};
use netschema_runtime::__dynamic::LaneReader;

use crate::shape::{Field, Shape};

/// Takes a value from `lanes`, and writes it to the start of `out`.
pub(crate) fn read(shape: &Shape, lanes: &mut LaneReader<'_>, out: &mut [u8]) {
    match &shape.kind {
        Kind::Bool => out[0] = u8::from(lanes.lane() != 0),
        Kind::Int { int, .. } => put_int(out, lanes.int(int) as u64, shape.size),
        Kind::Flags { flags, bits, .. } => {
            let code = lanes.code(flags.last());
            put_int(
                out,
                bits.iter().enumerate().fold(0, |all, (index, bit)| all | (code >> index & 1) << bit),
                shape.size,
            );
        }
        &Kind::Floats { ty, len, leaf } => {
            let floats = if let Leaf::Float(float) = leaf { [lanes.float(float); 4] } else { lanes.floats(leaf) };
            for (index, &float) in floats[..len].iter().enumerate() {
                match ty {
                    FloatType::F32 => put(&mut out[4 * index..], (float as f32).to_le_bytes()),
                    FloatType::F64 => put(&mut out[8 * index..], float.to_le_bytes()),
                }
            }
        }
        Kind::Duration(leaf) => put(out, (lanes.duration(leaf).as_nanos() as u64).to_le_bytes()),
        Kind::Ref => put(out, netschema_runtime::NetId::from_bits(lanes.code(u64::MAX)).to_bits().to_le_bytes()),
        Kind::Tick => put(out, lanes.code(u64::MAX).to_le_bytes()),
        Kind::Client => put(out, lanes.lane().to_le_bytes()),
        Kind::Text { max } => sequence(lanes, out, *max, |lanes, out, len| {
            let text = &mut out[4..=4 + len];
            text[..len].fill_with(|| lanes.lane() as u8);
            text[len] = 0;
            mend_utf8(&mut text[..len]);
        }),
        Kind::Option { value, offset, layout } => {
            out[0] = u8::from(lanes.lane() != 0);
            if out[0] == 1 { read(value, lanes, &mut out[*offset..]) } else { lanes.skip(layout) }
        }
        Kind::Array { element, len, is_inline: true } => elements(element, lanes, out, *len as usize),
        Kind::Array { element, len, .. } => lanes.collection(|lanes, _| elements(element, lanes, out, *len as usize)),
        Kind::List { element, offset, max } => {
            sequence(lanes, out, *max, |lanes, out, len| elements(element, lanes, &mut out[*offset..], len));
        }
        Kind::Map { key, value, offset, stride, max } => sequence(lanes, out, *max, |lanes, out, len| {
            for entry in out[*offset..].chunks_exact_mut(*stride).take(len) {
                read(key, lanes, entry);
                if let Some((value, at)) = value {
                    read(value, lanes, &mut entry[*at..]);
                }
            }
        }),
        Kind::Struct { fields, .. } => read_fields(fields, lanes, out),
        Kind::Enum { variants, cases, .. } => {
            let tag = lanes.enter_variant(variants);
            put(out, cases[tag].value.to_le_bytes());
            read_fields(&cases[tag].fields, lanes, out);
            lanes.skip_unused(&variants[tag + 1..]);
        }
    }
}

fn read_fields(fields: &[Field], lanes: &mut LaneReader<'_>, out: &mut [u8]) {
    fields.iter().for_each(|field| read(&field.shape, lanes, &mut out[field.offset..]));
}

fn elements(element: &Shape, lanes: &mut LaneReader<'_>, out: &mut [u8], len: usize) {
    out.chunks_exact_mut(element.size).take(len).for_each(|out| read(element, lanes, out));
}

/// Takes a sequence and writes its length. `elements` is given that length.
fn sequence(
    lanes: &mut LaneReader<'_>,
    out: &mut [u8],
    max: u32,
    elements: impl FnOnce(&mut LaneReader<'_>, &mut [u8], usize),
) {
    lanes.collection(|lanes, len| {
        let len = len.min(max as usize);
        put(out, (len as u32).to_le_bytes());
        elements(lanes, out, len);
    });
}

/// Turns each byte that is not UTF-8 into a `?`, as a Rust client does.
fn mend_utf8(mut text: &mut [u8]) {
    while let Err(error) = str::from_utf8(text) {
        text = &mut text[error.valid_up_to()..];
        text[0] = b'?';
    }
}

#[inline]
pub(crate) fn put<const N: usize>(out: &mut [u8], bytes: [u8; N]) {
    out[..N].copy_from_slice(&bytes);
}

#[inline]
pub(crate) fn put_int(out: &mut [u8], bits: u64, size: usize) {
    match size {
        1 => out[0] = bits as u8,
        2 => put(out, (bits as u16).to_le_bytes()),
        4 => put(out, (bits as u32).to_le_bytes()),
        _ => put(out, bits.to_le_bytes()),
    }
}
