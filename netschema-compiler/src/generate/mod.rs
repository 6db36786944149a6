//! Turns a checked model into Rust.
//!
//! An item's impls are in an anonymous constant, where `__ns` names the runtime's hidden module. Every other path is
//! absolute, so the code means the same whatever is in scope around it.

mod change;
mod constants;
mod docs;
mod encoding;
mod external;
mod object;
mod options;
mod protocol;
mod rpc;
mod serializer;
mod stub;
mod types;

pub use options::Options;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
pub use stub::stub;

use crate::model::{Case, Graph, Item, ItemKind, Schema};

/// Changes whenever generated code needs something new of the runtime.
const CODEGEN_VERSION: u32 = 2;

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

struct Generator<'a> {
    graph: Graph<'a>,
    options: &'a Options,
}

impl Generator<'_> {
    fn extern_path(&self, item: &Item) -> Option<&TokenStream> {
        self.options.extern_types.get(&item.name.text).filter(|_| !matches!(item.kind, ItemKind::Audience))
    }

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

fn scoped(options: &Options, impls: &TokenStream) -> TokenStream {
    let runtime = &options.runtime;
    quote! {
        #[allow(
            deprecated, non_camel_case_types, private_bounds, trivial_numeric_casts, unreachable_pub, unused, unused_qualifications,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
        const _: () = {
            use #runtime::__private as __ns;
            #impls
        };
    }
}

/// For a generated type or constant: what a game would be warned of, and could do nothing about.
fn allow_lints() -> TokenStream {
    quote! {
        #[allow(
            dead_code, missing_docs, non_camel_case_types, private_interfaces, unreachable_pub, unused_qualifications,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction, rustdoc::all
        )]
    }
}

/// An item's type, with its generic parameters as arguments.
fn self_type(item: &Item) -> TokenStream {
    let (name, (_, arguments, _)) = (item.name.ident(Case::Pascal), item.generics.split_for_impl());
    quote!(#name #arguments)
}

/// The name of a type that is generated beside `item`.
fn companion(item: &Item, suffix: &str) -> Ident {
    Ident::new(&item.companion(suffix), item.name.span.rust())
}

/// What comes between `impl` and the body of an impl for an item.
struct Header<'a> {
    item: &'a Item,
    /// Besides the item's own.
    bounds: Vec<TokenStream>,
}

impl<'a> Header<'a> {
    fn new(item: &'a Item) -> Self {
        Self { item, bounds: Vec::new() }
    }

    /// `impl … #trait_for Item where …`, where `trait_for` ends in `for` or is empty.
    fn of(&self, trait_for: &TokenStream) -> TokenStream {
        self.with(&self.item.generics, trait_for, &self_type(self.item))
    }

    /// The same, with the protocol `__P` as one more parameter.
    fn in_protocol(&self, trait_for: &TokenStream) -> TokenStream {
        let mut generics = self.item.generics.clone();
        generics.params.push(syn::parse_quote!(__P: __ns::Protocol));
        self.with(&generics, trait_for, &self_type(self.item))
    }

    fn with(&self, generics: &syn::Generics, trait_for: &TokenStream, ty: &TokenStream) -> TokenStream {
        let (parameters, _, clause) = generics.split_for_impl();
        let (own, bounds) = (clause.into_iter().flat_map(|clause| &clause.predicates), &self.bounds);
        let keyword = (clause.is_some() || !bounds.is_empty()).then(|| quote!(where));
        quote!(impl #parameters #trait_for #ty #keyword #(#own,)* #(#bounds,)*)
    }
}
