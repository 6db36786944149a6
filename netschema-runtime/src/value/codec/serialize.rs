//! Runs a [program](super::program) to write or read a whole value's lanes, without a baseline. Calls and replies are
//! sent this way.

use netschema_layout::{CodeRange, Content, bits_for};
use smallvec::SmallVec;

use super::packing::{Sink, Source};
use super::program::{Op, Run, Sequence};
use super::{DecodeError, DecodeErrorKind, QuantizeBuffer, ValueError};

/// Takes a value from `words`, whose sequences are inline, and writes it.
pub(super) fn write(ops: &[Op], words: &mut &[u32], out: &mut impl Sink) -> Result<(), ValueError> {
    let mut run_lanes: &[u32] = &[];
    for op in ops {
        match op {
            Op::Run(run) => {
                run_lanes = take(words, run.numbers.len());
                out.put_run(run, run_lanes)?;
            }
            Op::Code { range, .. } => {
                let lanes = take(words, 1 + usize::from(range.is_wide()));
                write_code(*range, lanes.iter().rfold(0, |code, &lane| code << 32 | u64::from(lane)), out)?;
            }
            Op::Variants(variants) => {
                for (tag, ops) in variants {
                    if run_lanes.last() == Some(tag) { write(ops, words, out)? } else { skip(ops, words) }
                }
            }
            Op::Sequence(sequence) => write_sequence(sequence, take_blob(words), out)?,
        }
    }
    Ok(())
}

fn take<'a>(words: &mut &'a [u32], count: usize) -> &'a [u32] {
    let (taken, rest) = words.split_at(count);
    *words = rest;
    taken
}

fn take_blob<'a>(words: &mut &'a [u32]) -> &'a [u32] {
    let len = take(words, 1)[0];
    take(words, len as usize)
}

/// Takes the lanes of a variant that is not in use.
fn skip(ops: &[Op], words: &mut &[u32]) {
    for op in ops {
        match op {
            Op::Run(run) => _ = take(words, run.numbers.len()),
            Op::Code { range, .. } => _ = take(words, 1 + usize::from(range.is_wide())),
            Op::Variants(variants) => variants.iter().for_each(|(_, ops)| skip(ops, words)),
            Op::Sequence(_) => _ = take_blob(words),
        }
    }
}

fn write_sequence(sequence: &Sequence, blob: &[u32], out: &mut impl Sink) -> Result<(), ValueError> {
    let (count, mut elements) = (blob[0], &blob[1..]);
    write_code(sequence.count, (count - sequence.layout.min).into(), out)?;
    if let Some(run) = sequence.element_run() {
        return out.put_runs(run, elements);
    }
    (0..count).try_for_each(|_| {
        write(&sequence.key, &mut elements, out)?;
        write(&sequence.element, &mut elements, out)?;
        out.put(0, sequence.is_padded.into())
    })
}

fn write_code(range: CodeRange, code: u64, out: &mut impl Sink) -> Result<(), ValueError> {
    let Some(zero) = range.varint else { return out.put(code, bits_for(range.max)) };
    // A varint is LEB128. If the range has numbers below zero, it holds the zigzagged distance from zero.
    let distance = code.wrapping_sub(zero) as i64;
    let mut rest = if zero == 0 { code } else { (distance << 1 ^ distance >> 63) as u64 };
    while rest >= 0x80 {
        out.put(rest & 0x7f | 0x80, 8)?;
        rest >>= 7;
    }
    out.put(rest, 8)
}

/// Appends the lanes of a value to `buffer`. No memory is reserved for elements that the input is too short to hold, so
/// a hostile count costs no more than the data that backs it.
#[inline]
pub(super) fn read(ops: &[Op], input: &mut impl Source, buffer: &mut QuantizeBuffer) -> Result<(), DecodeError> {
    for op in ops {
        match op {
            Op::Run(run) => {
                if input.get_runs(run, 1, buffer.lanes_mut()) == 0 {
                    read_each(run, input, buffer)?;
                }
            }
            Op::Code { range, path, .. } => {
                buffer.code(read_code(*range, input).map_err(|error| path.locate(error))?, range.max);
            }
            Op::Variants(variants) => {
                let in_use = buffer.lanes().last().copied();
                for (tag, ops) in variants {
                    if in_use == Some(*tag) { read(ops, input, buffer)? } else { push_defaults(ops, buffer) }
                }
            }
            Op::Sequence(sequence) => {
                read_sequence(sequence, input, buffer).map_err(|error| sequence.path.locate(error))?;
            }
        }
    }
    Ok(())
}

#[inline(never)]
fn read_each(run: &Run, input: &mut impl Source, buffer: &mut QuantizeBuffer) -> Result<(), DecodeError> {
    for (number, path) in run.numbers.iter().zip(&run.paths) {
        let code = read_code(CodeRange::label(number.max.into()), input);
        buffer.push(code.map_err(|error| path.locate(error))? as u32);
    }
    Ok(())
}

/// Appends the lanes of a variant that is not in use.
fn push_defaults(ops: &[Op], buffer: &mut QuantizeBuffer) {
    for op in ops {
        match op {
            Op::Run(run) => buffer.lanes_mut().extend_from_slice(&run.defaults),
            Op::Code { range, default, .. } => buffer.code(*default, range.max),
            Op::Variants(variants) => variants.iter().for_each(|(_, ops)| push_defaults(ops, buffer)),
            Op::Sequence(sequence) => buffer.default_sequence(&sequence.layout),
        }
    }
}

#[inline(never)]
fn read_sequence(sequence: &Sequence, input: &mut impl Source, buffer: &mut QuantizeBuffer) -> Result<(), DecodeError> {
    let count = sequence.layout.min + read_code(sequence.count, input)? as u32;
    buffer.blob(count, |buffer| {
        let (first_lane, count, mut last_key) = (buffer.lanes().len(), count as usize, None);
        let done = sequence.element_run().map_or(0, |run| input.get_runs(run, count, buffer.lanes_mut()));
        for index in done..count {
            // The bytes of a string are not elements that an error could name.
            let locate = |error: DecodeError| match sequence.layout.content {
                Some(_) => error,
                None => error.in_element(index),
            };
            let start = buffer.lanes().len();
            read(&sequence.key, input, buffer).map_err(locate)?;
            let key = start..buffer.lanes().len();
            read(&sequence.element, input, buffer).map_err(locate)?;
            input.get(sequence.is_padded.into())?;
            // Keys must ascend, so that a map has only one encoding and no key is repeated.
            if sequence.layout.key.is_some()
                && last_key.replace(key.clone()).is_some_and(|last| buffer.lanes()[last] >= buffer.lanes()[key])
            {
                return Err(DecodeErrorKind::UnsortedKeys.into());
            }
        }
        let is_text = matches!(sequence.layout.content, Some(Content::String | Content::Token));
        if is_text && !is_utf8(&buffer.lanes()[first_lane..]) { Err(DecodeErrorKind::NotUtf8.into()) } else { Ok(()) }
    })
}

fn is_utf8(bytes: &[u32]) -> bool {
    let is_ascii = bytes.iter().fold(0, |all, byte| all | byte) < 0x80;
    is_ascii || str::from_utf8(&bytes.iter().map(|&byte| byte as u8).collect::<SmallVec<[u8; 256]>>()).is_ok()
}

fn read_code(range: CodeRange, input: &mut impl Source) -> Result<u64, DecodeError> {
    let code = match range.varint {
        None => input.get(bits_for(range.max))?,
        Some(0) => read_varint(input)?,
        Some(zero) => read_varint(input).map(|zigzag| zero.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg()))?,
    };
    if code <= range.max { Ok(code) } else { Err(DecodeErrorKind::OutOfRange.into()) }
}

/// Accepts only the shortest spelling of a number, so that a value is never longer than its type's largest size.
fn read_varint(input: &mut impl Source) -> Result<u64, DecodeError> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = input.get(8)?;
        let group = byte & 0x7f;
        if group << shift >> shift != group || (byte == 0 && shift > 0) {
            break;
        }
        number |= group << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(DecodeErrorKind::OutOfRange.into())
}
