//! The layout of an object's row: the formats of its states, one after another.

use std::ops::Range;
use std::sync::Arc;

use netschema_layout::Level;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::write_epoch::WriteEpoch;
use super::write_time::WriteTime;
use crate::protocol::tables::{StateTable, Tables};
use crate::protocol::{KindId, StateId};
use crate::value::format::{Group, GroupKind, RowFormat};
use crate::value::view::{LEVELS, Reach, Roles, View};

/// The most lanes of a [compact](Shape::is_compact_at) view: a position, a rotation and a little more.
const MAX_COMPACT_LANES: usize = 8;

/// The set of states that an object has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Archetype {
    pub kind: Option<KindId>,
    /// The states that it has beyond those of its kind, sorted.
    pub extras: SmallVec<[StateId; 8]>,
}

impl Archetype {
    /// Adds a state, unless the archetype has it.
    pub(crate) fn add(&mut self, state: StateId, tables: &Tables) {
        if let (Err(place), false) = (self.extras.binary_search(&state), tables.states_of(self.kind).contains(&state)) {
            self.extras.insert(place, state);
        }
    }

    /// The extra states that a client with these roles may know of.
    pub(crate) fn extras_for(&self, roles: Roles, tables: &Tables) -> impl Iterator<Item = StateId> + Clone {
        self.extras.iter().copied().filter(move |&state| tables.state(state).audience.intersects(roles))
    }
}

/// Where one state lies in a shape.
///
/// A state with `conditional` fields is followed by a switch for each, and by a copy of itself that is sent to no one.
/// The copy holds what the game wrote. In the lanes that are sent, a field that is switched off holds its default, so
/// that senders need know nothing of conditions. A state with a `rate` has the same copy, in which its changes are
/// [held](super::throttle).
///
/// A state that its owner writes also has an [owner's copy](OwnersCopy), [`WriteTime`]s and a [`WriteEpoch`].
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub state: StateId,
    pub lanes: Range<usize>,
    pub groups: Range<usize>,
    /// The first lane of what the game wrote. Without a `conditional` field or a `rate`, that is the start of `lanes`.
    pub written: usize,
    /// The lanes of its [`WriteTime`]s, if owners write it.
    pub write_times: Range<usize>,
    /// The first lane of its [`WriteEpoch`], which comes last, if owners write it.
    pub write_epoch: Option<usize>,
    pub owners_copy: Arc<[OwnersCopy]>,
}

/// The lanes that an owner is sent in place of one group of a state that it writes.
///
/// They are updated only when the server overrules the owner or switches the field, so the owner is never sent an echo
/// of its own writes.
#[derive(Clone, Debug)]
pub(crate) struct OwnersCopy {
    pub field: u16,
    /// The group's lanes in the state itself.
    pub original: Range<usize>,
    /// The first lane of the copy.
    pub start: usize,
}

impl OwnersCopy {
    pub(crate) fn lanes(&self) -> Range<usize> {
        self.start..self.start + self.original.len()
    }

    /// On the server, makes the copy equal to the original.
    pub(super) fn update(&self, row: &mut [u32]) {
        row.copy_within(self.original.clone(), self.start);
    }

    /// On the owner, puts the copy where the game reads the state.
    pub(crate) fn apply(&self, row: &mut [u32]) {
        row.copy_within(self.lanes(), self.original.start);
    }
}

impl Member {
    /// Appends to `row` the lanes of `state` and those that go with it.
    fn append_to(row: &mut RowFormat, state: StateId, tables: &Tables) -> Self {
        let StateTable { format, conditions, rate_groups, is_owned, timed_reaches, .. } = tables.state(state);
        let first_group = row.groups.len();
        let lanes = row.extend(format, |reach| if *is_owned { reach.without_echo() } else { reach });
        for &field in conditions {
            row.push(GroupKind::FLAG, &[1], field, tables.reach(state, field));
        }
        let is_sent_as_written = conditions.is_empty() && rate_groups.is_empty();
        let written = if is_sent_as_written { lanes.start } else { row.extend(format, |_| Reach::NO_ONE).start };
        let echoed = format.groups.iter().filter(|group| *is_owned && group.reach.without_echo().spares_owner);
        let owners_copy = Arc::from_iter(echoed.map(|group| OwnersCopy {
            field: group.field,
            original: lanes.start + group.lanes().start..lanes.start + group.lanes().end,
            start: row.push(group.kind.clone(), &format.defaults[group.lanes()], group.field, Reach::OWNER),
        }));
        let first_time = row.defaults.len();
        timed_reaches.iter().filter(|_| *is_owned).for_each(|reach| WriteTime::append_to(row, reach.without_echo()));
        let write_times = first_time..row.defaults.len();
        let write_epoch = is_owned.then(|| WriteEpoch::append_to(row));
        Self { state, lanes, groups: first_group..row.groups.len(), written, write_times, write_epoch, owners_copy }
    }

    /// The lane that is 1 while the state's `index`th conditional field is switched on.
    pub(crate) fn switch(&self, index: usize) -> usize {
        self.lanes.end + index
    }
}

/// The layout shared by all objects of one [`Archetype`].
#[derive(Debug)]
pub(crate) struct Shape {
    pub archetype: Archetype,
    /// Sorted by state.
    pub members: Vec<Member>,
    pub groups: Vec<Group>,
    pub defaults: Vec<u32>,
    /// The lanes that hold handles of variable-size values.
    pub handles: Vec<usize>,
    /// The first member that has a `position`.
    pub positioned: Option<usize>,
    /// The distinct reaches of the lanes that not every client is sent.
    sections: SmallVec<[Reach; 4]>,
    /// Whether some member has a `notify` field or a write epoch, so that a change may raise an event.
    pub watched: bool,
    /// Whether some member has `authority = owner`.
    pub has_owned_state: bool,
    /// The nearest level at which it is [compact](Self::is_compact_at).
    compact_from: Option<Level>,
    /// Each state's place in `members`, or a place past its end.
    places: Box<[u16]>,
}

impl Shape {
    fn new(archetype: Archetype, tables: &Tables) -> Self {
        let mut states = [tables.states_of(archetype.kind), &archetype.extras].concat();
        states.sort_unstable();
        let mut places: Box<[u16]> = vec![u16::MAX; states.last().map_or(0, |last| usize::from(last.0) + 1)].into();
        let (mut members, mut row) = (Vec::new(), RowFormat::default());
        for state in states {
            places[usize::from(state.0)] = members.len() as u16;
            members.push(Member::append_to(&mut row, state, tables));
        }
        let RowFormat { groups, defaults, .. } = row;
        let handles = groups.iter().filter(|group| group.is_sequence()).map(|group| group.offset as usize).collect();
        let mut sections = SmallVec::new();
        for group in groups.iter().filter(|group| group.reach != Reach::EVERYONE) {
            if !sections.contains(&group.reach) {
                sections.push(group.reach);
            }
        }
        let positioned = members.iter().position(|member| tables.state(member.state).locator.is_some());
        let has_owned_state = members.iter().any(|member| member.write_epoch.is_some());
        let watched = has_owned_state || members.iter().any(|member| !tables.state(member.state).notify.is_empty());
        let compact_from = LEVELS.into_iter().find(|&level| {
            let mut seen = groups.iter().filter(|group| View::bystander(level).includes(group.reach));
            seen.clone().map(|group| group.lanes().len()).sum::<usize>() <= MAX_COMPACT_LANES
                && seen.all(|group| !group.is_sequence())
        });
        Self {
            archetype,
            members,
            groups,
            defaults,
            handles,
            positioned,
            sections,
            watched,
            has_owned_state,
            compact_from,
            places,
        }
    }

    #[inline]
    pub(crate) fn member(&self, state: StateId) -> Option<&Member> {
        self.members.get(usize::from(*self.places.get(usize::from(state.0))?))
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.members)
            + size_of_val(&*self.groups)
            + size_of_val(&*self.defaults)
            + size_of_val(&*self.places)
    }

    /// Whether a bystander at `level` gets so little of it that sending it whole costs about as much as a header.
    pub(super) fn is_compact_at(&self, level: Level) -> bool {
        self.compact_from.is_some_and(|nearest| level >= nearest)
    }

    /// Whether `view` leaves out none of the lanes.
    #[inline]
    pub(crate) fn is_whole_in(&self, view: View) -> bool {
        self.sections.iter().all(|&reach| view.includes(reach))
    }

    /// Whether two views include the same lanes.
    #[inline]
    pub(super) fn is_alike_in(&self, a: View, b: View) -> bool {
        a == b || self.sections.iter().all(|&reach| a.includes(reach) == b.includes(reach))
    }

    /// Copies groups of lanes from a row of the shape `other` into a row of this shape: those that both shapes have,
    /// and whose reach is `wanted`.
    pub(crate) fn copy_from(&self, lanes: &mut [u32], other: &Self, from: &[u32], wanted: impl Fn(Reach) -> bool) {
        for member in &self.members {
            let Some(source) = other.member(member.state) else { continue };
            for (group, same) in self.groups[member.groups.clone()].iter().zip(&other.groups[source.groups.clone()]) {
                if wanted(group.reach) {
                    lanes[group.lanes()].copy_from_slice(&from[same.lanes()]);
                }
            }
        }
    }
}

/// The shapes in use.
#[derive(Debug, Default)]
pub(crate) struct Shapes {
    known: FxHashMap<Archetype, Arc<Shape>>,
    /// When this many shapes are known, those that no object has are dropped. It doubles, so the cost is amortized.
    purge_at: usize,
}

impl Shapes {
    pub(crate) fn bytes(&self) -> usize {
        self.known.values().map(|shape| shape.bytes()).sum()
    }

    pub(crate) fn of(&mut self, archetype: &Archetype, tables: &Tables) -> Arc<Shape> {
        if let Some(shape) = self.known.get(archetype) {
            return Arc::clone(shape);
        }
        if self.known.len() >= self.purge_at {
            self.known.retain(|_, shape| Arc::strong_count(shape) > 1);
            self.purge_at = 2 * self.known.len() + 256;
        }
        let shape = Arc::new(Shape::new(archetype.clone(), tables));
        self.known.insert(archetype.clone(), Arc::clone(&shape));
        shape
    }
}
