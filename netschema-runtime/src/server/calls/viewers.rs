//! Finds the clients that may see the targets of a tick's calls.
//!
//! Asking every client about every call would cost their product, though in a large world each call reaches only a few
//! clients. So each client is asked once about all targets, 64 slots at a time.

use crate::base::ids::{ClientIndex, Slot};
use crate::base::mask::Marks;
use crate::server::client_table::ClientTable;

/// Its memory is kept from tick to tick.
#[derive(Debug, Default)]
pub(super) struct TargetViewers {
    targets: Marks,
    /// Sorted, so each target's clients are together, and in the order of the client table.
    pairs: Vec<(Slot, ClientIndex)>,
    joined_clients: u64,
}

impl TargetViewers {
    pub(super) fn find(&mut self, targets: impl Iterator<Item = Slot>, clients: &mut ClientTable) {
        self.targets.clear();
        self.pairs.clear();
        self.joined_clients = 0;
        targets.for_each(|slot| self.targets.insert(slot));
        if self.targets.is_empty() {
            return;
        }
        for (index, client) in clients.iter_mut().filter(|(_, client)| client.has_joined()) {
            self.joined_clients += 1;
            for (block, targets) in self.targets.iter() {
                self.pairs.extend(block.slots(targets & client.state.known_in(block)).map(|slot| (slot, index)));
            }
        }
        self.pairs.sort_unstable();
    }

    /// The clients that may have a target in view. No other client does.
    pub(super) fn of(&self, target: Slot) -> impl Iterator<Item = ClientIndex> {
        debug_assert!(self.targets.contains(target));
        let first = self.pairs.partition_point(|&(slot, _)| slot < target);
        self.pairs[first..].iter().take_while(move |&&(slot, _)| slot == target).map(|&(_, index)| index)
    }

    /// How many connected clients have joined. It is counted only in a tick that has targets.
    pub(super) fn joined_clients(&self) -> u64 {
        self.joined_clients
    }
}

#[cfg(all(test, feature = "derive"))]
mod tests {
    use super::*;
    use crate::sim::{Link, Simulation};
    use crate::{Relevance, Replicated};

    #[derive(Replicated, Clone, Debug, Default, PartialEq)]
    #[net(crate = crate)]
    struct Lamp {
        is_on: bool,
    }

    crate::protocol! { #[net(crate = crate)] Street { states: [Lamp] } }

    #[test]
    fn a_call_is_offered_only_to_the_clients_that_have_its_target() {
        let mut sim = Simulation::<Street>::new(1);
        let mut targets = Vec::new();
        for _ in 0..20 {
            let client = sim.connect(Link::new()).unwrap();
            let id = sim.server().spawn(&(Lamp::default(),)).unwrap();
            sim.server().set_relevance(id, Relevance::Owner).unwrap();
            sim.server().set_owner(id, Some(client)).unwrap();
            targets.push((id.slot, client));
        }
        sim.settle().unwrap();

        let (mut viewers, clients) = (TargetViewers::default(), &mut sim.server().core.clients);
        viewers.find(targets.iter().map(|&(slot, _)| slot), clients);
        for (slot, owner) in targets {
            assert_eq!(Vec::from_iter(viewers.of(slot)), [clients.index_of(owner).unwrap()]);
        }
        assert_eq!(viewers.joined_clients(), 20);
    }
}
