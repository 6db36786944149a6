//! Test hooks that make an origin repeatable, age its streams, and take its messages apart.

use std::any::Any;

use super::origin::Origin;
use super::serving::Edge;
use super::wire::{BusMessage, LENGTH_BYTES, ReliableStream, RunId};
use crate::Server;

fn origin_of<P>(server: &mut Server<P>) -> &mut Origin {
    (&mut *server.core.role as &mut dyn Any).downcast_mut().expect("the server is an origin")
}

/// Replaces the random number that names a new origin's run, and from which it counts its connections.
pub fn set_run<P>(origin: &mut Server<P>, run: u64) {
    let origin = origin_of(origin);
    (origin.run, origin.last_connection) = (RunId(run), run);
}

/// Makes the stream between an origin and its only edge look as if it had carried `bytes` more each way.
pub fn skip_bytes<P>(origin: &mut Server<P>, edge: &mut Edge<P>, bytes: u64) {
    let at_origin = origin_of(origin).edges.values_mut().map(|edge| &mut edge.stream);
    let at_edge = edge.origin.stream.iter_mut().map(|(_, stream)| stream);
    for ReliableStream { acknowledged, received, announced, .. } in at_origin.chain(at_edge) {
        [acknowledged, received, announced].into_iter().for_each(|count| *count += bytes);
    }
}

/// Splits a message into an empty envelope and its contents: the frame of a fragment, or the whole records of a
/// segment.
pub fn open(message: &[u8]) -> Option<(Vec<u8>, Vec<Vec<u8>>)> {
    let (mut message, mut contents) = (BusMessage::parse(message).ok()?, Vec::new());
    match &mut message {
        BusMessage::Fragment(fragment) => contents.push(std::mem::take(&mut fragment.bytes).to_vec()),
        BusMessage::Segment { segment, .. } => {
            let mut rest = &std::mem::take(&mut segment.bytes)[..];
            while let Some((len, after)) = rest.split_first_chunk::<LENGTH_BYTES>() {
                let record;
                (record, rest) = after.split_at_checked(u64::from_le_bytes(*len) as usize)?;
                contents.push(record.to_vec());
            }
        }
        _ => {}
    }
    (!contents.is_empty()).then(|| (message.to_bytes(), contents))
}

/// Puts contents back into envelopes, with lengths and offsets that are right whatever was done to the contents.
#[derive(Debug, Default)]
pub struct Sealer {
    offset: u64,
}

impl Sealer {
    /// The whole message, if `envelope` is of a kind that has contents.
    pub fn seal(&mut self, envelope: &[u8], content: &[u8]) -> Option<Vec<u8>> {
        let mut message = BusMessage::parse(envelope).ok()?;
        match &mut message {
            BusMessage::Fragment(fragment) => fragment.bytes = content.into(),
            BusMessage::Segment { segment, .. } => {
                segment.bytes = [&(content.len() as u64).to_le_bytes(), content].concat().into();
                segment.offset = self.offset;
                self.offset += segment.bytes.len() as u64;
            }
            _ => return None,
        }
        Some(message.to_bytes())
    }
}
