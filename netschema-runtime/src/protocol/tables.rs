//! Look-up tables that the runtime derives from a protocol once, when a server or a client is created.

use std::sync::{Arc, OnceLock};

use crate::NetId;
use crate::base::ids::Slot;
use crate::protocol::input::InputTable;
use crate::protocol::locator::Locator;
use crate::protocol::rate::RateGroup;
use crate::protocol::{InputId, KindId, RpcId, StateId};
use crate::value::format::{Group, RowFormat};
use crate::value::layout::{
    Authority, Fingerprint, ObjectDescriptor, ProtocolTables, Recipients, Replication, Routing, RpcDescriptor,
};
use crate::value::view::{Reach, Roles};

/// An upper bound on the header that precedes a call's arguments.
const MAX_HEADER_BYTES: usize = 128;

/// What the runtime needs to know about one state.
#[derive(Debug)]
pub(crate) struct StateTable {
    pub name: &'static str,
    pub format: RowFormat,
    /// The clients that may know that an object has the state: those in its own audience or in that of any field.
    pub audience: Roles,
    /// The reach that all its lanes share, if a write to it is a plain copy of lanes. It is `None` if the reaches
    /// differ, or if the state has a sequence, a `conditional` field, a `rate` or `authority = owner`.
    pub plain: Option<Reach>,
    pub locator: Option<Locator>,
    /// The indices of its `conditional` fields.
    pub conditions: Vec<u16>,
    /// Its fields that have a `rate`, by rate.
    pub rate_groups: Vec<RateGroup>,
    /// The indices of its `once` fields.
    pub once: Vec<u16>,
    /// Whether it has a `once` field or a `ref<Kind>`, so that a write can be wrong although it fits its fields.
    pub is_checked: bool,
    /// The indices of its `notify` fields.
    pub notify: Vec<u16>,
    /// Whether it has `authority = owner`.
    pub is_owned: bool,
    /// Whether it has `authority = owner` although no owner is ever sent any of its fields. Its owner may then change
    /// all of them.
    pub is_write_only: bool,
    /// The indices of the fields that an owner may change although it may not have been sent them. The owner's copy of
    /// such a field may be just the default, so a write changes the field only if the owner has edited it.
    pub switchable: Vec<u16>,
    /// The distinct reaches of its fields. If owners write the state, each has a lane with the time of the last write to
    /// those fields, so that no client learns when a hidden field changed. These lanes must not depend on `interpolate`,
    /// in which two builds with one fingerprint may differ.
    pub timed_reaches: Vec<Reach>,
}

impl StateTable {
    /// Whether an owner can ever change a group of a state with `authority = owner`.
    pub(crate) fn is_open_to_owner(&self, group: &Group) -> bool {
        self.is_write_only || group.reach.audience.may_include_owner()
    }

    /// The index of the rate group that a field is in, if it has a `rate`.
    pub(crate) fn rate_group_of(&self, field: u16) -> Option<usize> {
        self.rate_groups.iter().position(|group| group.fields.contains(&field))
    }

    fn new(protocol: &ProtocolTables, index: usize) -> Self {
        let (entry, format) = (&protocol.states[index], RowFormat::of_state(protocol, index));
        let declared = Reach::of_type(protocol, entry.descriptor).audience;
        let is_owned = entry.descriptor.authority == Authority::Owner;
        let declared = if is_owned { declared.union(Roles::OWNER) } else { declared };
        let audience = format.groups.iter().fold(declared, |all, group| all.union(group.reach.audience));
        let reach = format.groups.first().map_or(Reach::EVERYONE, |group| group.reach);
        let plain = format.groups.iter().all(|group| group.reach == reach && !group.is_sequence());
        let fields = |marked: fn(&Replication) -> bool| -> Vec<u16> {
            (0..)
                .zip(entry.descriptor.fields())
                .filter(|(_, field)| marked(&field.replication))
                .map(|(index, _)| index)
                .collect()
        };
        let (conditions, once) = (fields(|field| field.conditional), fields(|field| field.once));
        let rate_groups = RateGroup::all_of(entry.descriptor);
        let plain = (plain && conditions.is_empty() && rate_groups.is_empty() && !is_owned).then_some(reach);
        let (locator, notify) = (Locator::of(entry.descriptor), fields(|field| field.notify));
        let is_write_only = is_owned && !format.groups.iter().any(|group| group.reach.audience.may_include_owner());
        let is_switchable = |Group { field, reach, .. }: &&Group| {
            let depends_on_more = conditions.contains(field) || !reach.audience.intersects(Roles::OWNER);
            is_write_only || (is_owned && reach.audience.may_include_owner() && depends_on_more)
        };
        let mut switchable: Vec<_> = format.groups.iter().filter(is_switchable).map(|group| group.field).collect();
        switchable.dedup();
        let mut timed_reaches = Vec::new();
        for group in &format.groups {
            if !timed_reaches.contains(&group.reach) {
                timed_reaches.push(group.reach);
            }
        }
        if timed_reaches.is_empty() {
            timed_reaches.push(reach);
        }
        Self {
            name: entry.name,
            format,
            audience,
            plain,
            locator,
            conditions,
            rate_groups,
            is_checked: !once.is_empty() || entry.descriptor.has_typed_ref,
            once,
            notify,
            is_owned,
            is_write_only,
            switchable,
            timed_reaches,
        }
    }
}

/// What the runtime needs to know about a protocol. It never changes after it is built.
#[derive(Debug)]
pub(crate) struct Tables {
    pub protocol: &'static ProtocolTables,
    pub fingerprint: Fingerprint,
    /// The most bytes of a reliable message that holds a call.
    pub max_call_bytes: usize,
    /// The most bytes of a reliable message that holds an owner's writes.
    pub max_write_bytes: usize,
    /// The states with `authority = owner`, sorted.
    pub owned: Vec<StateId>,
    /// The singletons, sorted. Each is stored in an object of its own, its *holder*, whose slot is its index here.
    pub singletons: Vec<StateId>,
    /// Whether any state or field has a `rate`.
    pub has_rates: bool,
    pub inputs: Vec<InputTable>,
    /// The protocol as bytes, once a client of another build or a save has needed it.
    description: OnceLock<Arc<[u8]>>,
    /// For each RPC, where its arguments have their `position`.
    call_locators: Vec<Option<Locator>>,
    states: Vec<StateTable>,
    /// Each kind's states.
    kinds: Vec<Vec<StateId>>,
}

impl Tables {
    pub(crate) fn new(protocol: &'static ProtocolTables) -> Self {
        let states_of = |kind| protocol.states_of(kind).map(|state| StateId(state as u16)).collect();
        let largest = |rpc: &RpcDescriptor| rpc.max_bytes().max(rpc.reply.map_or(0, |reply| reply.size().bytes()));
        let max_call_bytes = protocol.rpcs.iter().map(largest).max().unwrap_or(0) + MAX_HEADER_BYTES;

        let owned = || (0..).zip(protocol.states).filter(|(_, state)| state.descriptor.authority == Authority::Owner);
        // The delta of a lane can take more bytes than the lane, but fewer than 16. A sequence is written in full if
        // its delta would be longer, and so takes fewer than 5 bytes for each word.
        let write_bytes =
            owned().map(|(_, state)| 16 * state.descriptor.size.lanes + 5 * state.descriptor.size.words + 64);
        let singletons = (0..).zip(protocol.states).filter(|(_, state)| state.descriptor.singleton);
        Self {
            protocol,
            singletons: singletons.map(|(index, _)| StateId(index)).collect(),
            has_rates: protocol.states.iter().any(|state| state.descriptor.has_rate()),
            call_locators: protocol.rpcs.iter().map(|rpc| Locator::of_arguments(rpc.arguments)).collect(),
            max_write_bytes: usize::try_from(write_bytes.sum::<u64>()).unwrap_or(usize::MAX),
            owned: owned().map(|(index, _)| StateId(index)).collect(),
            max_call_bytes,
            description: OnceLock::new(),
            fingerprint: protocol.fingerprint(),
            inputs: protocol.inputs.iter().map(|entry| InputTable::new(protocol, entry)).collect(),
            states: (0..protocol.states.len()).map(|index| StateTable::new(protocol, index)).collect(),
            kinds: (0..protocol.objects.len()).map(states_of).collect(),
        }
    }

    #[inline]
    pub(crate) fn state(&self, id: StateId) -> &StateTable {
        &self.states[usize::from(id.0)]
    }

    pub(crate) fn description(&self) -> &Arc<[u8]> {
        self.description.get_or_init(|| netschema_layout::file::describe(self.protocol).into())
    }

    /// Replaces the `notify` fields of each state. They are the client's choice, whichever build's tables it uses.
    pub(crate) fn set_notify(&mut self, mut fields_of: impl FnMut(usize) -> Vec<u16>) {
        self.states.iter_mut().enumerate().for_each(|(index, state)| state.notify = fields_of(index));
    }

    /// The object that holds a singleton. Holders are a world's first objects and never end, so every peer knows their
    /// ids without being told.
    pub(crate) fn holder_of(&self, state: StateId) -> Option<NetId> {
        let index = self.singletons.binary_search(&state).ok()?;
        Some(NetId { slot: Slot(index as u32), generation: 1 })
    }

    /// Whether the object in `slot` holds a singleton, and so must not be shown to the game.
    #[inline]
    pub(crate) fn is_holder(&self, slot: Slot) -> bool {
        slot.index() < self.singletons.len()
    }

    pub(crate) fn input(&self, id: InputId) -> &InputTable {
        &self.inputs[usize::from(id.0)]
    }

    pub(crate) fn state_count(&self) -> usize {
        self.states.len()
    }

    pub(crate) fn kind_count(&self) -> usize {
        self.kinds.len()
    }

    pub(crate) fn states_of(&self, kind: Option<KindId>) -> &[StateId] {
        kind.map_or(&[], |kind| &self.kinds[usize::from(kind.0)])
    }

    pub(crate) fn kind(&self, kind: KindId) -> &'static ObjectDescriptor {
        &self.protocol.objects[usize::from(kind.0)]
    }

    /// The index of a state's field.
    pub(crate) fn field(&self, state: StateId, name: &str) -> Option<u16> {
        let fields = self.protocol.states[usize::from(state.0)].descriptor.fields();
        fields.iter().position(|field| field.name == name).map(|index| index as u16)
    }

    /// The clients that are sent a state's field while it is switched on.
    pub(crate) fn reach(&self, state: StateId, field: u16) -> Reach {
        Reach::of_field(self.protocol, self.protocol.states[usize::from(state.0)].descriptor, field)
    }

    /// The index of the named audience that a call goes to, if it goes to one.
    pub(crate) fn audience_of(&self, routing: &Routing) -> Option<usize> {
        let Recipients::Audience(name) = routing.to else { return None };
        self.protocol.audiences.binary_search(&name).ok()
    }

    pub(crate) fn call_locator(&self, id: RpcId) -> Option<&Locator> {
        self.call_locators[usize::from(id.0)].as_ref()
    }

    pub(crate) fn rpc(&self, id: RpcId) -> &'static RpcDescriptor {
        &self.protocol.rpcs[usize::from(id.0)]
    }
}
