//! Works out which fields the bits of codes went to, by encoding them once more. Only a profile pays for that.

use super::code::{Projector, Subject, write_code};
use super::run::Terms;
use super::sender::StateSender;
use crate::base::bits::BitWriter;
use crate::base::ids::Slot;
use crate::net::stats::{ProfileCounters, ProfileKey};
use crate::world::store::{Member, Store};

impl StateSender {
    /// What to encode to send `slot` on these terms.
    pub(super) fn subject<'a>(&'a self, slot: Slot, terms: Terms, store: &'a Store) -> Option<Subject<'a>> {
        let (object, pin) = (store.at(slot)?, self.pins.get(&slot).filter(|pin| Some(pin.base) == terms.base));
        Some(Subject { object, history: pin.map_or(object, |pin| &pin.snapshot), terms, tick: store.tick() })
    }

    /// Adds the fields in the code of `slot` to `tally`. In a reliable message, a code has no token ids.
    #[cold]
    pub(super) fn itemize(
        &self,
        slot: Slot,
        terms: Terms,
        in_message: bool,
        store: &Store,
        tally: &mut ProfileCounters,
    ) {
        let Some(subject) = self.subject(slot, terms, store) else { return };
        let members = &subject.object.newest().shape.members;
        let token_id = &mut |text: &[u32]| store.tokens.id_of(text).filter(|_| !in_message);
        write_code(
            &mut BitWriter::default(),
            &subject,
            &store.tables,
            &mut Projector::default(),
            token_id,
            &mut |group, bits| {
                // A condition's switch and a write epoch belong to no field.
                let lane = group.lanes().start;
                let is_copy = |member: &Member| member.owners_copy.iter().any(|copy| copy.start == lane);
                if let Some(member) = members.iter().find(|member| member.lanes.contains(&lane) || is_copy(member)) {
                    tally.add(ProfileKey::Field(member.state, group.field), bits);
                }
            },
        );
    }
}
