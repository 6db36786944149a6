//! Tells a game's own types from boxes, for trait resolution.
//!
//! Rust refuses one impl for every [`Replicated`](super::Replicated) type beside another for every `Box<T>`, because a
//! game could implement `Replicated` for a box. One impl therefore serves both, and chooses by the type's class.

/// A type that has a class. Generated code implements it beside `Replicated`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be replicated",
    note = "derive `Replicated` for it, or give the field `via = Type`, `with = Codec`, `serde` or `skip`",
    note = "inside an option or a collection, write those as `each(via = Type)`"
)]
pub trait Classified {
    /// `Declared` or `Boxed`.
    type Class;
}

/// The class of the types that a schema or a derive declares.
pub struct Declared;

/// The class of `Box<T>`.
pub struct Boxed;

impl<T> Classified for Box<T> {
    type Class = Boxed;
}
