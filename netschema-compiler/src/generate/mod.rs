//! Turns a checked model into Rust.
//!
//! An item's impls are in an anonymous constant, where `__ns` names the runtime's hidden module. Every other path is
//! absolute, so the code means the same whatever is in scope around it.

mod change;
mod constants;
mod docs;
mod encoding;
mod external;
mod flags;
mod generator;
mod object;
mod options;
mod protocol;
mod rpc;
mod serializer;
mod stub;
mod types;

pub use options::Options;
use proc_macro2::TokenStream;
use quote::quote;
pub use stub::stub;

use self::generator::{Generator, scoped};
use crate::model::{Graph, Item, ItemKind, Schema};

/// Changes whenever generated code needs something new of the runtime.
const CODEGEN_VERSION: u32 = 3;

/// The items for a schema in which [`check`](crate::check::check) found no error. They parse as a file, and the same
/// input gives the same tokens.
pub fn generate(schema: &Schema, options: &Options) -> TokenStream {
    let generator = Generator { graph: Graph::of(schema), options };
    let items = schema.items.iter().enumerate().map(|(index, item)| match generator.extern_path(item) {
        Some(path) => generator.compare_extern(item, path),
        None => generator.item(index, item),
    });
    // A macro comes from the runtime's own release, but a build script's compiler may not.
    let runtime = &options.runtime;
    let version = schema.items.iter().any(|item| !item.name.is_rust()).then(|| {
        let message = "netschema-compiler and netschema-runtime must be the same version";
        quote!(
            const _: () = ::core::assert!(#runtime::__private::CODEGEN_VERSION == #CODEGEN_VERSION, #message);
        )
    });
    quote!(#version #(#items)*)
}

impl Generator<'_> {
    fn item(&self, index: usize, item: &Item) -> TokenStream {
        let impls = match &item.kind {
            ItemKind::Audience => return TokenStream::new(),
            ItemKind::Const(constant) => return self.constant(item, constant),
            ItemKind::Protocol(protocol) => return self.protocol(item, protocol),
            ItemKind::Object(fields) => self.object(item, fields),
            _ => self.replicated(item),
        };
        let definition = (!item.name.is_rust()).then(|| self.definition(index, item));
        let change = self.change_enum(item);
        let impls = scoped(self.options, &impls);
        quote!(#definition #change #impls)
    }
}
