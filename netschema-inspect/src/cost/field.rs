//! Splits a state into the fields whose costs are counted apart.

use netschema_layout::lanes;
use netschema_runtime::layout::{FieldDescriptor, Layout, Literal, StateEntry};

/// A struct within a state is split into its own fields if it has at most this many parts.
const MAX_PARTS_TO_SPLIT: u64 = 64;

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) state: &'static StateEntry,
    /// Its place, as in `Body.pose.position`.
    pub(crate) path: String,
    pub(crate) layout: Layout,
    pub(super) default: Option<&'static Literal>,
    /// The state's own field that it is, or is a part of. A state that is an enum has none.
    pub(crate) declared: Option<&'static FieldDescriptor>,
    /// Whether it is only a part of that field, and so can have no `rate` or `audience` of its own.
    pub(crate) is_nested: bool,
    /// How many words each value takes, unless that varies.
    fixed_len: Option<usize>,
}

impl Field {
    /// In the order of the state's words.
    pub(super) fn all_of(state: &'static StateEntry) -> Vec<Self> {
        let mut fields = Vec::new();
        match state.descriptor.layout() {
            Layout::Struct(descriptor) => {
                descriptor.fields().iter().for_each(|field| Self::push(state, state.name, field, field, &mut fields));
            }
            layout => fields.push(Self::new(state, state.name.to_owned(), layout)),
        }
        fields
    }

    fn new(state: &'static StateEntry, path: String, layout: Layout) -> Self {
        let fixed_len = matches!(layout, Layout::Leaf(_)).then(|| layout.size().lanes as usize);
        Self { state, path, layout, default: None, declared: None, is_nested: false, fixed_len }
    }

    fn push(
        state: &'static StateEntry,
        prefix: &str,
        field: &'static FieldDescriptor,
        declared: &'static FieldDescriptor,
        fields: &mut Vec<Self>,
    ) {
        let (path, size) = (format!("{prefix}.{}", field.name), field.layout.size());
        match field.layout {
            _ if size.lanes == 0 => {}
            Layout::Struct(inner) if size.parts <= MAX_PARTS_TO_SPLIT => {
                inner.fields().iter().for_each(|field| Self::push(state, &path, field, declared, fields));
            }
            layout => fields.push(Self {
                default: field.default,
                declared: Some(declared),
                is_nested: !std::ptr::eq(field, declared),
                ..Self::new(state, path, layout)
            }),
        }
    }

    /// Takes its value from the start of what is left of its state's words.
    pub(super) fn take<'w>(&self, words: &mut &'w [u32]) -> &'w [u32] {
        match self.fixed_len {
            Some(len) => words.split_off(..len).unwrap_or_default(),
            None => lanes::take(&self.layout, words),
        }
    }
}
