//! The plain format's types, for tables that live as long as the process.

use netschema_layout::plain;

pub(crate) type Shape = plain::Shape<'static>;
pub(crate) type Field = plain::Field<'static>;
