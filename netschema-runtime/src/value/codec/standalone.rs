//! Quantizes, writes and reads one value that belongs to no store, such as a call's arguments.
//!
//! The functions take a layout and a closure in place of a type, so that they serve both a
//! [`Replicated`](super::Replicated) type and a reply, whose encoding comes from its RPC's attributes. The generic
//! ones are compiled for each of a game's types, so they leave all that they can to functions that are not generic, and
//! avoid closures and combinators, each of which would be compiled for each type too.

use std::cell::Cell;
use std::rc::Rc;

use bitstream_io::{BitRead, BitWrite};

use super::packing::{ByteSink, ByteSource, StreamSink, StreamSource};
use super::program::Program;
use super::{DecodeError, DecodeErrorKind, LaneReader, QuantizeBuffer, ValueError, serialize};
use crate::value::format::push_default;
use crate::value::layout::{Layout, TypeDescriptor};

/// A buffer that one large value has grown past this many words is freed, and not kept for the next use.
const MAX_KEPT_WORDS: usize = 1 << 14;

/// Lends out an empty buffer that keeps sequences inline.
///
/// Each thread keeps one buffer, to save an allocation for each value. A game's own serializer can call this again from
/// inside `job`, and then gets a new buffer.
#[inline]
pub(crate) fn with_buffer<T>(job: impl FnOnce(&mut QuantizeBuffer) -> T) -> T {
    job(Loan::new().start())
}

thread_local!(static SPARE: Cell<Option<Box<QuantizeBuffer>>> = const { Cell::new(None) });

/// This thread's buffer while it is in use.
///
/// Dropping the loan gives the buffer back, so that a result can be built in place. Copying a struct whose fields have
/// just been stored one by one stalls the processor.
pub(super) struct Loan(Option<Box<QuantizeBuffer>>);

impl Loan {
    #[inline]
    pub(super) fn new() -> Self {
        Self(None)
    }

    fn start(&mut self) -> &mut QuantizeBuffer {
        let buffer = self.0.insert(SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default());
        buffer.start_inline();
        buffer
    }

    /// The lanes of the wire default of `layout`.
    pub(super) fn default_of(&mut self, layout: &Layout) -> LaneReader<'_> {
        let words = self.start().lanes_mut();
        push_default(words, layout, None);
        LaneReader::inline(words)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let buffer = self.0.take().filter(|buffer| buffer.capacity() <= MAX_KEPT_WORDS);
        _ = SPARE.try_with(|spare| spare.set(buffer));
    }
}

/// Calls `look` with the lanes that `quantize` appends.
pub(crate) fn inspect<T>(
    quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<(), ValueError>,
    look: impl FnOnce(&mut LaneReader<'_>) -> T,
) -> Result<T, ValueError> {
    with_buffer(|buffer| quantize(buffer).map(|()| look(&mut LaneReader::inline(buffer.lanes()))))
}

/// The words that `quantize` appends, with their sequences inline.
pub(crate) fn words(
    quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<(), ValueError>,
) -> Result<Vec<u32>, ValueError> {
    with_buffer(|buffer| quantize(buffer).map(|()| buffer.lanes().to_vec()))
}

/// Writes the value that `quantize` appends. Nothing is written if quantizing fails.
pub(super) fn write<W: BitWrite + ?Sized>(
    layout: &'static Layout,
    quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<(), ValueError>,
    writer: &mut W,
) -> Result<(), ValueError> {
    let put = &mut |code: u64, bits| writer.write_unsigned_var(bits, code);
    with_buffer(|buffer| quantize(buffer).and_then(|()| write_stream(layout, buffer.lanes(), StreamSink(put))))
}

fn write_stream(layout: &'static Layout, mut words: &[u32], mut out: StreamSink<'_>) -> Result<(), ValueError> {
    serialize::write(&Program::of(layout).ops, &mut words, &mut out)
}

/// Reads what [`write`] wrote.
pub(super) fn read<T, R: BitRead + ?Sized>(
    layout: &'static Layout,
    reader: &mut R,
    dequantize: impl FnOnce(&mut LaneReader<'_>) -> T,
) -> Result<T, DecodeError> {
    with_buffer(|buffer| {
        read_stream(layout, StreamSource(&mut |bits| reader.read_unsigned_var(bits)), buffer)?;
        accept(layout, buffer, true, dequantize)
    })
}

fn read_stream(
    layout: &'static Layout,
    mut input: StreamSource<'_>,
    buffer: &mut QuantizeBuffer,
) -> Result<(), DecodeError> {
    serialize::read(&Program::of(layout).ops, &mut input, buffer)
}

/// Dequantizes the value in `buffer`, unless a field's own serializer refuses its bytes or more data followed it.
#[inline]
fn accept<T>(
    layout: &Layout,
    buffer: &QuantizeBuffer,
    is_finished: bool,
    dequantize: impl FnOnce(&mut LaneReader<'_>) -> T,
) -> Result<T, DecodeError> {
    let mut lanes = LaneReader::inline(buffer.lanes());
    let value = dequantize(&mut lanes);
    if is_finished && !lanes.is_refused() { Ok(value) } else { Err(rejection(layout, &lanes)) }
}

/// Appends to `out` the value that `quantize` appends, padded with zeros to whole bytes.
pub(crate) fn encode(
    layout: &'static Layout,
    quantize: impl FnOnce(&mut QuantizeBuffer) -> Result<(), ValueError>,
    out: &mut Vec<u8>,
) -> Result<(), ValueError> {
    let mut loan = Loan::new();
    let buffer = loan.start();
    quantize(buffer)?;
    write_bytes(layout, buffer.lanes(), out)
}

fn write_bytes(layout: &'static Layout, mut words: &[u32], out: &mut Vec<u8>) -> Result<(), ValueError> {
    let mut out = ByteSink::new(out);
    serialize::write(&Program::of(layout).ops, &mut words, &mut out).map(|()| out.finish())
}

/// Reads what [`encode`] wrote. The value must fill `bytes`, and its padding must be zeros.
pub(crate) fn decode<T>(
    layout: &'static Layout,
    bytes: &[u8],
    dequantize: impl FnOnce(&mut LaneReader<'_>) -> T,
) -> Result<T, DecodeError> {
    let mut loan = Loan::new();
    let buffer = loan.start();
    match read_bytes(layout, bytes, buffer) {
        Ok(is_finished) => accept(layout, buffer, is_finished, dequantize),
        Err(error) => Err(error),
    }
}

/// Returns whether only padding follows the value.
fn read_bytes(layout: &'static Layout, bytes: &[u8], buffer: &mut QuantizeBuffer) -> Result<bool, DecodeError> {
    let mut input = ByteSource::new(bytes);
    serialize::read(&Program::of(layout).ops, &mut input, buffer).map(|()| input.is_finished())
}

/// Calls `look` with the lanes of a call's encoded arguments, unless the bytes are not such arguments.
pub(crate) fn inspect_arguments<T>(
    arguments: &'static TypeDescriptor,
    bytes: &[u8],
    look: impl FnOnce(&mut LaneReader<'_>) -> T,
) -> Option<T> {
    with_buffer(|buffer| {
        serialize::read(&Program::of_type(arguments).ops, &mut ByteSource::new(bytes), buffer).ok()?;
        Some(look(&mut LaneReader::inline(buffer.lanes())))
    })
}

/// Checks that `bytes` hold a value of `layout`. It cannot tell whether a field's own serializer would accept its
/// bytes.
pub(crate) fn check(layout: &'static Layout, bytes: &[u8]) -> Result<(), DecodeError> {
    decode(layout, bytes, |_| ())
}

/// Why a value that has been read from `lanes` is not accepted. The error names the value's type if it has one.
#[cold]
fn rejection(layout: &Layout, lanes: &LaneReader<'_>) -> DecodeError {
    let kind = if lanes.is_refused() { DecodeErrorKind::Refused } else { DecodeErrorKind::Trailing };
    match layout {
        Layout::Struct(descriptor) | Layout::Enum { descriptor, .. } => {
            DecodeError::from(kind).in_type(descriptor.name)
        }
        _ => kind.into(),
    }
}

/// What a call's bytes hold.
#[derive(Clone, Copy)]
pub(crate) enum Payload {
    Arguments(&'static TypeDescriptor),
    Reply(&'static Layout),
}

impl Payload {
    fn program(self) -> Rc<Program> {
        match self {
            Self::Arguments(descriptor) => Program::of_type(descriptor),
            Self::Reply(layout) => Program::of(layout),
        }
    }

    /// The words of the value that fills `bytes`, with its sequences inline.
    pub(crate) fn to_words(self, bytes: &[u8]) -> Result<Vec<u32>, DecodeError> {
        with_buffer(|buffer| {
            let mut input = ByteSource::new(bytes);
            serialize::read(&self.program().ops, &mut input, buffer)?;
            if input.is_finished() { Ok(buffer.lanes().to_vec()) } else { Err(DecodeErrorKind::Trailing.into()) }
        })
    }

    /// The inverse of [`to_words`](Self::to_words).
    pub(crate) fn to_bytes(self, mut words: &[u32]) -> Result<Vec<u8>, ValueError> {
        let mut bytes = Vec::new();
        let mut out = ByteSink::new(&mut bytes);
        serialize::write(&self.program().ops, &mut words, &mut out).map(|()| out.finish())?;
        Ok(bytes)
    }
}
