//! What a schema or a derive declares, with imports followed, aliases expanded and constants folded.
//!
//! A front end reports what only it can see: syntax, imports, unknown names, and cyclic constants and aliases. All
//! else (recursive types, clashing names, every rule about attributes) it leaves in the model for
//! [`check`](crate::check::check) to find.

mod attribute;
mod graph;
mod item;
mod name;
mod route;
mod ty;

pub use attribute::{Attribute, Attributes, Value};
pub(crate) use graph::{Graph, Traits};
pub use item::{Constant, Field, Fields, Item, ItemKind, Member, Protocol, Schema, Variant};
pub use name::{Case, FileId, Name, Span};
pub use netschema_layout::{FloatType, IntType, Number, Operator};
pub(crate) use route::Route;
pub use ty::{MathType, Type, TypeKind};
