//! Checks that each `ref<Kind>` in a value names an object of that kind.

use smallvec::SmallVec;

use super::rule::{self, Rule};
use super::{LaneReader, QuantizeBuffer, Replicated, ValueError, ValueErrorKind, standalone};
use crate::NetId;
use crate::value::format::{Group, RowFormat};
use crate::value::layout::{Layout, Leaf, TypeDescriptor};

/// What one peer knows about the kinds of objects.
pub(crate) trait Kinds {
    /// Whether `id`, which is not [`NetId::NONE`], may be used where a reference to a `kind` is declared.
    fn may_be(&self, id: NetId, kind: &str) -> bool;
}

/// Checks a value that has not been quantized.
#[inline]
pub(crate) fn check_value<T: Replicated>(value: &T, kinds: &dyn Kinds) -> Result<(), ValueError> {
    if const { !T::DESCRIPTOR.has_typed_ref } {
        return Ok(());
    }
    check_quantized(T::DESCRIPTOR, &|buffer| value.quantize(buffer), kinds)
}

/// Checks the value that `quantize` appends.
pub(crate) fn check_quantized(
    descriptor: &'static TypeDescriptor,
    quantize: &dyn Fn(&mut QuantizeBuffer) -> Result<(), ValueError>,
    kinds: &dyn Kinds,
) -> Result<(), ValueError> {
    if !descriptor.has_typed_ref {
        return Ok(());
    }
    standalone::inspect(quantize, |lanes| check(&descriptor.layout(), lanes, kinds))?
}

/// Checks a call's arguments. Bytes that are not such arguments pass, because whatever decodes them refuses them with a
/// better error.
pub(crate) fn check_arguments(
    arguments: &'static TypeDescriptor,
    bytes: &[u8],
    kinds: &dyn Kinds,
) -> Result<(), ValueError> {
    if !arguments.has_typed_ref {
        return Ok(());
    }
    standalone::inspect_arguments(arguments, bytes, |lanes| check(&arguments.layout(), lanes, kinds)).unwrap_or(Ok(()))
}

/// Like [`check_arguments`], for the reply of an RPC that has this `reply`.
pub(crate) fn check_reply(reply: Option<&'static Layout>, bytes: &[u8], kinds: &dyn Kinds) -> Result<(), ValueError> {
    let Some(layout) = reply.filter(|layout| layout.has_typed_ref()) else { return Ok(()) };
    standalone::decode(layout, bytes, |lanes| check(layout, lanes, kinds)).unwrap_or(Ok(()))
}

/// Checks the state in `buffer`.
pub(crate) fn check_state(
    state: &'static TypeDescriptor,
    format: &RowFormat,
    buffer: &QuantizeBuffer,
    kinds: &dyn Kinds,
) -> Result<(), ValueError> {
    if state.fields().is_empty() {
        return check_groups(&state.layout(), buffer.words_by_group(format), kinds);
    }
    for (index, field) in (0..).zip(state.fields()) {
        let groups = buffer.words_by_group(format).filter(|(group, _)| group.field == index);
        check_groups(&field.layout, groups, kinds).map_err(|error| error.in_field(state.name, field.name))?;
    }
    Ok(())
}

/// Checks a value of `layout` that lies in a row, given each of its groups with its lanes or its blob.
pub(crate) fn check_groups<'a>(
    layout: &Layout,
    groups: impl Iterator<Item = (&'a Group, &'a [u32])>,
    kinds: &dyn Kinds,
) -> Result<(), ValueError> {
    if !layout.has_typed_ref() {
        return Ok(());
    }
    let mut inline = SmallVec::<[u32; 64]>::new();
    for (group, words) in groups {
        inline.extend(group.is_sequence().then_some(words.len() as u32));
        inline.extend_from_slice(words);
    }
    check(layout, &mut LaneReader::inline(&inline), kinds)
}

/// Takes a value of `layout`, and checks it.
pub(crate) fn check(layout: &Layout, lanes: &mut LaneReader<'_>, kinds: &dyn Kinds) -> Result<(), ValueError> {
    rule::apply(&RightKind(kinds), layout, lanes)
}

struct RightKind<'a>(&'a dyn Kinds);

impl Rule for RightKind<'_> {
    fn applies_to(&self, layout: &Layout) -> bool {
        layout.has_typed_ref()
    }

    fn check(&self, layout: &Layout, lanes: &mut LaneReader<'_>) -> Result<(), ValueError> {
        let Layout::Leaf(Leaf::Ref { kind: Some(kind) }) = *layout else {
            lanes.skip(layout);
            return Ok(());
        };
        match NetId::from_bits(lanes.code(u64::MAX)).some() {
            Some(id) if !self.0.may_be(id, kind) => Err(ValueErrorKind::WrongKind { id, kind }.into()),
            _ => Ok(()),
        }
    }
}
