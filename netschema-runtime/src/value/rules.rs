//! The types with which a layout is derived from its attributes, in the form that constants have.

/// A layout, or the rule that its attributes break.
pub type Checked = netschema_layout::Checked<'static>;

/// A value's encoding attributes.
pub type Settings = netschema_layout::Settings<'static>;

/// The attributes that only a whole state takes.
pub type StateSettings = netschema_layout::StateSettings<'static>;
