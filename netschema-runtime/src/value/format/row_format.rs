//! The table of a type's lanes: all that the store and the delta coder know about the type.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use netschema_layout::lanes::{each_part, push_default};
use netschema_layout::{CodeRange, Motion};

use super::part::{Part, SequenceLayout, needs_finite_check};
use crate::value::layout::{Authority, Content, Layout, Leaf, Literal, ProtocolTables, TypeDescriptor};
use crate::value::view::Reach;

/// The lanes of one type.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowFormat {
    /// The groups, in order. Together they cover every lane exactly once.
    pub groups: Vec<Group>,
    /// The wire default of each lane. The lane of a sequence holds 0, which is the handle of its default.
    pub defaults: Vec<u32>,
    /// The type, if clients write it and it has a float in which they may not send an infinity.
    pub finite: Option<&'static TypeDescriptor>,
}

/// Adjacent lanes that tend to change together: a scalar, a vector or one sequence.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// The index of the first lane.
    pub offset: u32,
    /// The index, in the state's descriptor, of the field that the lanes belong to.
    pub field: u16,
    pub reach: Reach,
    pub kind: GroupKind,
}

#[derive(Clone, Debug)]
pub(crate) enum GroupKind {
    Numbers(Numbers),
    /// One number in `0..=max`, as a low lane and a high lane.
    Wide {
        max: u64,
        motion: Motion,
    },
    /// One lane that holds a [`Handle`](crate::value::heap::Handle).
    Sequence(Arc<Sequence>),
}

/// One to four numbers that change in the same way, with one lane each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numbers {
    pub count: u8,
    /// Lane `i` is in `0..=max[i]`.
    pub max: [u32; 4],
    pub motion: Motion,
    /// Whether the lanes are a quantized quaternion: the index of its largest component, then the other three.
    pub is_rotation: bool,
}

/// The format of a variable-size value. A map's element is a key and its value, and they are sorted by the key's lanes.
#[derive(Debug)]
pub(crate) struct Sequence {
    pub element: RowFormat,
    /// The allowed numbers of elements. A long array allows only one.
    pub count: RangeInclusive<u32>,
    /// The blob of the wire default.
    pub default: Arc<[u32]>,
    /// Whether the elements are the bytes of a token, which the wire may replace by an id.
    pub token: bool,
}

impl RowFormat {
    /// The format of the state at `state_index`.
    pub(crate) fn of_state(tables: &ProtocolTables, state_index: usize) -> Self {
        let state = tables.states[state_index].descriptor;
        let format = Self::of(tables, state);
        // The server may send infinities, so a state that only the server writes is not checked.
        Self { finite: format.finite.filter(|_| state.authority == Authority::Owner), ..format }
    }

    /// The format of a type that clients write, such as an input.
    pub(crate) fn of(tables: &ProtocolTables, descriptor: &'static TypeDescriptor) -> Self {
        let layout = descriptor.layout();
        let mut format = Self { finite: needs_finite_check(&layout).then_some(descriptor), ..Self::default() };
        if let Layout::Struct(_) = layout {
            for (index, field) in (0..).zip(descriptor.fields()) {
                format.push_layout(&field.layout, field.default, index, Reach::of_field(tables, descriptor, index));
            }
        } else {
            // An enum or a set of flags counts as one field.
            format.push_layout(&layout, None, 0, Reach::of_type(tables, descriptor));
        }
        debug_assert_eq!(format.defaults.len() as u64, descriptor.size.lanes, "the lanes of {}", descriptor.name);
        format
    }

    /// The format of one field, whose `default` is `given`.
    #[cfg(feature = "record")]
    pub(crate) fn of_layout(layout: &Layout, given: Option<&Literal>) -> Self {
        let mut format = Self::default();
        format.push_layout(layout, given, 0, Reach::EVERYONE);
        format
    }

    /// Appends a group whose lanes have these defaults, and returns the index of its first lane.
    pub(crate) fn push(&mut self, kind: GroupKind, defaults: &[u32], field: u16, reach: Reach) -> usize {
        let offset = self.defaults.len();
        let group = Group { offset: offset as u32, field, reach, kind };
        debug_assert_eq!(group.lanes().len(), defaults.len(), "a group has a default for each lane");
        self.groups.push(group);
        self.defaults.extend_from_slice(defaults);
        offset
    }

    /// Appends the lanes of another format, and returns their indices. `reach_of` maps the reach of each group.
    pub(crate) fn extend(&mut self, other: &Self, reach_of: impl Fn(Reach) -> Reach) -> Range<usize> {
        let start = self.defaults.len();
        for group in &other.groups {
            self.push(group.kind.clone(), &other.defaults[group.lanes()], group.field, reach_of(group.reach));
        }
        start..self.defaults.len()
    }

    /// Appends the lanes of `layout`. `given` is the `default` of the field that has it.
    fn push_layout(&mut self, layout: &Layout, given: Option<&Literal>, field: u16, reach: Reach) {
        let mut default = Vec::new();
        push_default(&mut default, layout, given);
        let mut rest = default.as_slice();
        each_part(layout, &mut |part| {
            let words;
            (words, rest) = rest.split_at(part.inline_len(rest));
            match part {
                Part::Leaf(leaf @ Leaf::Rotation(_)) => self.push_rotation(leaf, words, field, reach),
                Part::Leaf(leaf) => self.push_codes(leaf.code_ranges(), words, field, reach),
                Part::Tag { max, .. } => self.push_codes([CodeRange::label(max.into())], words, field, reach),
                Part::Sequence(layout) => {
                    let sequence = Sequence::of(&layout, &words[1..], field, reach);
                    self.push(GroupKind::Sequence(Arc::new(sequence)), &[0], field, reach);
                }
            }
        });
    }

    /// Appends a rotation. Its index shares a group with its components, because it decides what they mean.
    fn push_rotation(&mut self, leaf: &Leaf, defaults: &[u32], field: u16, reach: Reach) {
        let mut numbers = Numbers { count: 4, max: [0; 4], motion: Motion::Linear, is_rotation: true };
        numbers.max.iter_mut().zip(leaf.code_ranges()).for_each(|(max, range)| *max = range.max as u32);
        self.push(GroupKind::Numbers(numbers), defaults, field, reach);
    }

    /// Appends the codes of one leaf or tag, whose lanes have these `defaults`. Neighbours that change in the same way
    /// share a group.
    fn push_codes(
        &mut self,
        codes: impl IntoIterator<Item = CodeRange>,
        mut defaults: &[u32],
        field: u16,
        reach: Reach,
    ) {
        let first_group = self.groups.len();
        for range @ CodeRange { max, motion, .. } in codes {
            let default;
            (default, defaults) = defaults.split_at(1 + usize::from(range.is_wide()));
            if range.is_wide() {
                self.push(GroupKind::Wide { max, motion }, default, field, reach);
            } else if let Some(Group { kind: GroupKind::Numbers(numbers), .. }) = self.groups[first_group..].last_mut()
                && numbers.motion == motion
            {
                numbers.max[usize::from(numbers.count)] = max as u32;
                numbers.count += 1;
                self.defaults.extend(default);
            } else {
                let numbers = Numbers { count: 1, max: [max as u32, 0, 0, 0], motion, is_rotation: false };
                self.push(GroupKind::Numbers(numbers), default, field, reach);
            }
        }
    }

    /// Whether it has no sequence, so that every value takes the same number of words.
    pub(crate) fn is_fixed_size(&self) -> bool {
        !self.groups.iter().any(Group::is_sequence)
    }

    /// The words of the default value with its sequences inline, as they are in an element of a blob.
    pub(crate) fn inline_default(&self) -> Cow<'_, [u32]> {
        if self.is_fixed_size() {
            return self.defaults.as_slice().into();
        }
        let mut words = Vec::new();
        for group in &self.groups {
            if let GroupKind::Sequence(sequence) = &group.kind {
                words.push(sequence.default.len() as u32);
                words.extend_from_slice(&sequence.default);
            } else {
                words.extend_from_slice(&self.defaults[group.lanes()]);
            }
        }
        words.into()
    }

    /// The group that holds `lane`.
    pub(crate) fn group_at(&self, lane: u32) -> &Group {
        &self.groups[self.groups.partition_point(|group| group.offset <= lane) - 1]
    }
}

impl Group {
    /// The indices of the group's lanes.
    #[inline]
    pub(crate) fn lanes(&self) -> Range<usize> {
        let width = match self.kind {
            GroupKind::Numbers(Numbers { count, .. }) => usize::from(count),
            GroupKind::Wide { .. } => 2,
            GroupKind::Sequence(_) => 1,
        };
        self.offset as usize..self.offset as usize + width
    }

    #[inline]
    pub(crate) fn is_sequence(&self) -> bool {
        matches!(self.kind, GroupKind::Sequence(_))
    }
}

impl GroupKind {
    /// One lane that is 0 or 1.
    pub(crate) const FLAG: Self =
        Self::Numbers(Numbers { count: 1, max: [1, 0, 0, 0], motion: Motion::Label, is_rotation: false });
}

impl Sequence {
    fn of(layout: &SequenceLayout, default: &[u32], field: u16, reach: Reach) -> Self {
        let mut element = RowFormat::default();
        layout.element_layouts().for_each(|layout| element.push_layout(layout, None, field, reach));
        Self {
            element,
            count: layout.min..=layout.max,
            default: default.into(),
            token: layout.content == Some(Content::Token),
        }
    }

    /// How many more elements than the fewest there may be.
    pub(crate) fn count_span(&self) -> u64 {
        (self.count.end() - self.count.start()).into()
    }
}
