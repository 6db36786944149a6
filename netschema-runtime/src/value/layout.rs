//! What a protocol declares, as tables for tools: its types, their fields' encodings, and its RPCs' routes.
//!
//! Start from [`Protocol::TABLES`](crate::Protocol::TABLES) or
//! [`Replicated::DESCRIPTOR`](crate::Replicated::DESCRIPTOR).
//!
//! These types are for reading, and only generated code builds them. They grow with the schema language, so any release
//! may add fields and variants: end a pattern with `..` and a `match` with `_`.

#[doc(inline)]
pub use netschema_layout::{
    Authority, Callers, Content, Direction, Fingerprint, Float, FloatType, Grid, Int, IntKind, IntType, Number,
    OutOfView, Precision, Rotation, Size, Target, Vector, limits,
};

/// Names the form of each type that generated code has, in which all that it borrows is a constant.
macro_rules! constants {
    ($($(#[$docs:meta])* $name:ident;)*) => {$(
        $(#[$docs])*
        pub type $name = netschema_layout::$name<'static>;
    )*};
}

constants! {
    /// Some of the clients that are sent a state or a field.
    Audience;
    /// What a type holds.
    Body;
    /// A field that is sent.
    FieldDescriptor;
    /// One flag of a set.
    Flag;
    /// A value that is any set of some flags.
    Flags;
    /// An input of a protocol.
    InputEntry;
    /// A type together with its encoding attributes.
    Layout;
    /// A value with no parts that have a layout of their own.
    Leaf;
    /// The value of a `default` attribute.
    Literal;
    /// A kind of object.
    ObjectDescriptor;
    /// Everything in a protocol. Each table is in the order of its names, and an index into it is an id on the wire.
    ProtocolTables;
    /// Where a call runs: its `to` attribute.
    Recipients;
    /// The attributes of a field that are not about its encoding.
    Replication;
    /// A call's route and guarantees, with every default filled in.
    Routing;
    /// An RPC.
    RpcDescriptor;
    /// A state of a protocol.
    StateEntry;
    /// A struct, an enum or a set of flags: a state, an input, the arguments of a call, or a value inside one of those.
    TypeDescriptor;
    /// A variant of an enum.
    Variant;
}
