//! Flattens a state's descriptor into its form.

use std::sync::Arc;

use netschema_layout::{Audience, Authority, Digit, Layout, Level, ProtocolTables, TypeDescriptor};

use super::{Group, GroupKind, Numbers, RowFormat, Sequence};
use crate::value::codec::{Part, QuantizeBuffer, Run, each_part, finite};
use crate::value::heap::Handle;
use crate::value::view::{Reach, Roles};

impl RowFormat {
    /// The form of the state at `state_index`.
    pub(crate) fn of_state(tables: &ProtocolTables, state_index: usize) -> Self {
        let state = tables.states[state_index].descriptor;
        let form = Self::of(tables, state);
        Self { finite: form.finite.filter(|_| state.authority == Authority::Owner), ..form }
    }

    /// The form of an input, or of a state that its owner writes.
    pub(crate) fn of(tables: &ProtocolTables, state: &'static TypeDescriptor) -> Self {
        let mut form = Self { finite: finite::applies_to(&state.layout()).then_some(state), ..Self::default() };
        match state.layout() {
            Layout::Struct(_) => {
                for (index, field) in (0..).zip(state.fields()) {
                    let reach = Reach::of(tables, state.audience_of(field), state.level_of(field));
                    form.append(&field.layout, index, reach);
                }
            }
            whole => form.append(&whole, 0, Reach::of(tables, state.audience, state.level)),
        }
        form
    }

    fn append(&mut self, layout: &Layout, field: u16, reach: Reach) {
        each_part(layout, &mut |part| {
            let first_group = self.groups.len();
            let group = |offset: usize, kind| Group { offset: offset as u32, field, reach, kind };
            let mut push = |digit: Digit, default: u64| {
                let Digit { max, motion, .. } = digit;
                let offset = self.defaults.len();
                self.defaults.push(default as u32);
                match self.groups[first_group..].last_mut().map(|group| &mut group.kind) {
                    _ if digit.is_wide() => {
                        self.defaults.push((default >> 32) as u32);
                        self.groups.push(group(offset, GroupKind::Wide { max, motion }));
                    }
                    Some(GroupKind::Numbers(numbers)) if numbers.motion == motion => {
                        numbers.max[usize::from(numbers.count)] = max as u32;
                        numbers.count += 1;
                    }
                    _ => {
                        let numbers = Numbers { count: 1, max: [max as u32, 0, 0, 0], motion };
                        self.groups.push(group(offset, GroupKind::Numbers(numbers)));
                    }
                }
            };
            match part {
                Part::Leaf(leaf) => leaf.digits().zip(leaf.default_codes()).for_each(|(digit, code)| push(digit, code)),
                Part::Tag { max, default } => push(Digit::label(max.into()), default.into()),
                Part::Run(run) => {
                    let sequence = Arc::new(Sequence::of(&run, field, reach));
                    self.groups.push(group(self.defaults.len(), GroupKind::Sequence(sequence)));
                    self.defaults.push(Handle::DEFAULT.0);
                }
            }
        });
    }
}

impl Sequence {
    fn of(run: &Run, field: u16, reach: Reach) -> Self {
        let mut element = RowFormat::default();
        run.columns().for_each(|layout| element.append(layout, field, reach));
        Self { element, count: run.min..=run.max, default: QuantizeBuffer::default_blob(run), token: run.is_token() }
    }
}

impl Reach {
    /// The reach of a state or a field with these attributes.
    pub(crate) fn of(tables: &ProtocolTables, audience: &[Audience], level: Level) -> Self {
        let roles = audience.iter().map(|audience| match audience {
            Audience::All => Roles::ALL,
            Audience::Owner => Roles::OWNER,
            Audience::Others => Roles::OTHERS,
            // Generated tables list every audience that they use. In any others, nobody is in an unknown one.
            Audience::Named(name) => tables.audiences.binary_search(name).map_or(Roles(0), Roles::named),
        });
        let roles = roles.fold(0, |all, roles| all | roles.0);
        let is_everyone = roles & Roles::ALL.0 == Roles::ALL.0;
        Self { audience: if is_everyone { Roles::ALL } else { Roles(roles) }, level, spares_owner: false }
    }
}
