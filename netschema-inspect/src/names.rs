//! What objects, kinds, ends and sources are called in the output.

use netschema_runtime::recording::{Reader, RecordedObject, Source};
use netschema_runtime::{EndReason, KindId, NetId};

/// An id as its slot and its generation, as in `12v1`. The runtime prints it in the same way.
pub(crate) fn id(id: NetId) -> String {
    format!("{}v{}", id.to_bits() as u32, id.to_bits() >> 32)
}

pub(crate) fn parse_id(text: &str) -> Result<NetId, &'static str> {
    let parse = |(slot, generation): (&str, &str)| Some((slot.parse::<u32>().ok()?, generation.parse::<u32>().ok()?));
    let (slot, generation) = text.split_once('v').and_then(parse).ok_or("expected an id such as 12v1")?;
    Ok(NetId::from_bits(u64::from(generation) << 32 | u64::from(slot)))
}

pub(crate) fn kind(reader: &Reader, kind: Option<KindId>) -> Option<&'static str> {
    kind.map(|kind| reader.tables().objects[usize::from(kind.0)].name)
}

/// An object's kind, or what stands in for one.
pub(crate) fn label(reader: &Reader, object: &RecordedObject) -> &'static str {
    kind(reader, object.kind()).unwrap_or(if reader.is_singleton(object.id()) { "(singleton)" } else { "(no kind)" })
}

pub(crate) fn end(reason: EndReason) -> &'static str {
    match reason {
        EndReason::Destroyed => "destroyed",
        EndReason::TornOff => "torn off",
        _ => "out of view",
    }
}

pub(crate) fn source(source: Source) -> &'static str {
    match source {
        Source::Server => "server",
        Source::Observer(_) => "observer",
        _ => "client",
    }
}
