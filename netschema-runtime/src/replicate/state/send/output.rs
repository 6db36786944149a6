//! Where one client's state is written in a tick.

use super::block_mask::BlockMask;
use super::encode_cache::EncodeCache;
use super::plan::Source;
use super::sender::StateSender;
use crate::base::bits::BitWriter;
use crate::base::ids::Slot;
use crate::base::mask::Marks;
use crate::net::connection::{Outbox, PacketBuilder};
use crate::net::stats::{ProfileCounters, ProfileKey};
use crate::replicate::state::format::{DeltaWriter, EncodingKey, Subject};
use crate::world::store::{Member, Store};

pub(super) struct Output<'a, 'p> {
    pub source: Source<'a>,
    pub sender: &'a mut StateSender,
    pub packets: &'a mut PacketBuilder<'p>,
    pub outbox: &'a mut Outbox,
    pub cache: &'a mut EncodeCache,
    /// The objects of the state table that have been sent to this client in this tick.
    pub sent: &'a mut Marks,
}

impl Output<'_, '_> {
    /// A count of the bytes in packets and reliable messages, which wraps.
    pub(super) fn bytes(&self) -> usize {
        self.outbox.posted_bytes().wrapping_add(self.packets.bytes())
    }

    /// How many of these objects of the state table have not been sent.
    pub(super) fn count_unsent(&self, due: &[BlockMask]) -> usize {
        due.iter().map(|due| (due.objects - self.sent.in_block(due.block)).len()).sum()
    }

    /// Whether a reliable message would be sent soon. One that waits in a queue would be stale when it arrives.
    pub(super) fn can_post(&self) -> bool {
        self.outbox.has_room(self.packets.allowance())
    }
}

/// What to encode to send an object under `key`. Its baseline is looked up in the client's snapshot, if it has one.
pub(super) fn subject<'a>(
    slot: Slot,
    key: EncodingKey,
    sender: &'a StateSender,
    store: &'a Store,
) -> Option<Subject<'a>> {
    let object = store.at(slot)?;
    Some(Subject { object, history: sender.acks().snapshots().object(slot).unwrap_or(object), key, tick: store.tick() })
}

/// Adds the bits of each field in a delta to a profile. It encodes the delta again, so that only a profile pays for this.
#[cold]
pub(super) fn add_to_profile(subject: &Subject<'_>, has_token_ids: bool, store: &Store, profile: &mut ProfileCounters) {
    let members = &subject.object.newest().shape.members;
    let token_id = &mut |text: &[u32]| store.tokens.id_of(text).filter(|_| has_token_ids);
    DeltaWriter::default().write(&mut BitWriter::default(), subject, &store.tables, token_id, &mut |group, bits| {
        // A condition's switch and a write epoch belong to no field.
        let lane = group.lanes().start;
        let is_copy = |member: &Member| member.owners_copy.iter().any(|copy| copy.start == lane);
        if let Some(member) = members.iter().find(|member| member.lanes.contains(&lane) || is_copy(member)) {
            profile.add(ProfileKey::Field(member.state, group.field), bits);
        }
    });
}
