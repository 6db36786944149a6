//! Hooks that make an origin repeatable, age its pipes, and take its messages apart.

use super::Edge;
use super::message::{Message, RunId};
use super::pipe::LENGTH_BYTES;
use crate::Server;
use crate::value::wire::Field;

/// Replaces the random number that names a new origin's run, and from which it counts its links.
pub fn set_run<P>(origin: &mut Server<P>, run: u64) {
    if let Some(origin) = &mut origin.core.origin {
        (origin.run, origin.last_link) = (RunId(run), run);
    }
}

/// Has the pipe between an origin and its only edge have carried `bytes` more each way.
pub fn skip_bytes<P>(origin: &mut Server<P>, edge: &mut Edge<P>, bytes: u64) {
    let links = origin.core.origin.iter_mut().flat_map(|origin| origin.links.values_mut());
    links.for_each(|link| link.pipe.skip(bytes));
    edge.session.skip(bytes);
}

/// Splits a message into an empty envelope and its contents: the frame of a fragment, or the whole records of a segment.
pub fn open(message: &[u8]) -> Option<(Vec<u8>, Vec<Vec<u8>>)> {
    let (mut message, mut contents) = (Message::from_bytes(message).ok()?, Vec::new());
    match &mut message {
        Message::Fragment(fragment) => contents.push(std::mem::take(&mut fragment.bytes).to_vec()),
        Message::Segment { segment, .. } => {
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

/// Puts contents back into envelopes, with lengths and offsets that are right whatever was done to them.
#[derive(Debug, Default)]
pub struct Sealer {
    offset: u64,
}

impl Sealer {
    /// The message, if `envelope` is one that can hold something.
    pub fn seal(&mut self, envelope: &[u8], content: &[u8]) -> Option<Vec<u8>> {
        let mut message = Message::from_bytes(envelope).ok()?;
        match &mut message {
            Message::Fragment(fragment) => fragment.bytes = content.into(),
            Message::Segment { segment, .. } => {
                segment.bytes = [&(content.len() as u64).to_le_bytes(), content].concat().into();
                segment.offset = self.offset;
                self.offset += segment.bytes.len() as u64;
            }
            _ => return None,
        }
        Some(message.to_bytes())
    }
}
