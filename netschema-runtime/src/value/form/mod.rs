//! A type's quantized shape, flattened: all that the store and the delta coder know about it.
//!
//! A value is a fixed number of `u32` lanes. An option or an enum is a tag lane followed by the lanes of every variant
//! side by side, and the lanes of a variant that is not in use hold their defaults. Any lanes within their bounds
//! dequantize to some value, so the wire needs to check nothing else but the infinities that a client may not send.

mod build;

use std::sync::Arc;

pub(crate) use netschema_layout::Motion;
use netschema_layout::TypeDescriptor;

use crate::value::heap::Blob;
use crate::value::view::Reach;

/// The lanes of one type.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowFormat {
    /// Every lane, in order.
    pub groups: Vec<Group>,
    /// The wire default of each lane; [`Handle::DEFAULT`](crate::value::heap::Handle::DEFAULT) for a variable-size one.
    pub defaults: Vec<u32>,
    /// The type, if clients write it and it has a float in which they may not send an infinity.
    pub finite: Option<&'static TypeDescriptor>,
}

/// Adjacent lanes that tend to change together: a scalar, a vector or one variable-size value.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// The index of the first lane.
    pub offset: u32,
    /// The index, in the state's descriptor, of the field that the lanes belong to.
    pub field: u16,
    pub reach: Reach,
    pub kind: GroupKind,
}

impl Group {
    /// The indices of the group's lanes.
    #[inline]
    pub(crate) fn lanes(&self) -> std::ops::Range<usize> {
        let width = match self.kind {
            GroupKind::Numbers(Numbers { count, .. }) => usize::from(count),
            GroupKind::Wide { .. } => 2,
            GroupKind::Sequence(_) => 1,
        };
        self.offset as usize..self.offset as usize + width
    }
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

/// One to four lanes of the same scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numbers {
    pub count: u8,
    /// Lane `i` is in `0..=max[i]`.
    pub max: [u32; 4],
    pub motion: Motion,
}

/// A variable-size value. A map is a sequence of key and value, sorted by the key's lanes.
#[derive(Debug)]
pub(crate) struct Sequence {
    pub element: RowFormat,
    /// The allowed element counts; a single one for a long array.
    pub count: std::ops::RangeInclusive<u32>,
    pub default: Blob,
    /// Whether the elements are the bytes of a token, which the wire may replace by an id.
    pub token: bool,
}
