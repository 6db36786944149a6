//! Groups the fields of a state by their `rate`.

use crate::value::layout::TypeDescriptor;

/// The fields of one state that have the same `rate`. They are released to clients together, so that a client's values
/// of them all come from one tick.
#[derive(Debug)]
pub(crate) struct RateGroup {
    /// The most changes a second.
    pub rate: f32,
    pub fields: Vec<u16>,
}

impl RateGroup {
    pub(crate) fn all_of(state: &TypeDescriptor) -> Vec<Self> {
        if state.fields().is_empty() {
            // An enum counts as one field.
            return Vec::from_iter(state.rate.map(|rate| Self { rate, fields: vec![0] }));
        }
        let mut groups: Vec<Self> = Vec::new();
        for (index, field) in (0..).zip(state.fields()) {
            let Some(rate) = state.rate_of(field) else { continue };
            match groups.iter_mut().find(|group| group.rate == rate) {
                Some(group) => group.fields.push(index),
                None => groups.push(Self { rate, fields: vec![index] }),
            }
        }
        groups
    }
}
