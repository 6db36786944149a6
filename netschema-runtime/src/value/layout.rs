//! What a protocol declares, as tables for tools: its types, their fields' encodings, and its RPCs' routes.
//!
//! Start from [`Protocol::TABLES`](crate::Protocol::TABLES) or
//! [`Replicated::DESCRIPTOR`](crate::Replicated::DESCRIPTOR).
//!
//! These types are for reading, and only generated code builds them. They grow with the schema language, so any release
//! may add fields and variants: end a pattern with `..` and a `match` with `_`.

#[doc(inline)]
pub use netschema_layout::{
    Audience, Authority, Body, Callers, Content, Direction, FieldDescriptor, Fingerprint, Float, FloatType, Grid,
    InputEntry, Int, IntType, Layout, Leaf, ObjectDescriptor, OutOfView, Precision, ProtocolTables, Recipients,
    Replication, Rotation, Routing, RpcDescriptor, Size, StateEntry, Target, TypeDescriptor, Variant, Vector, limits,
};
