//! What a build can change about the generated code. None of it affects the wire.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::MathType;

/// Items are named as the schema declares them.
#[derive(Clone, Debug)]
pub struct Options {
    /// The path of the runtime crate.
    pub runtime: TokenStream,
    /// The game's types for vectors and rotations. Each is `Copy + Debug + PartialEq`, and converts from and into an
    /// array of `f32`.
    pub math_types: BTreeMap<MathType, TokenStream>,
    /// Items that are not generated, and the paths of the Rust types that stand for them.
    pub extern_types: BTreeMap<String, TokenStream>,
    /// The paths of more traits to derive for an item. Those that it has anyway are left out.
    pub derives: BTreeMap<String, Vec<TokenStream>>,
    /// More attributes for an item, each with its `#[…]`.
    pub attributes: BTreeMap<String, Vec<TokenStream>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            runtime: quote!(::netschema_runtime),
            math_types: BTreeMap::new(),
            extern_types: BTreeMap::new(),
            derives: BTreeMap::new(),
            attributes: BTreeMap::new(),
        }
    }
}
