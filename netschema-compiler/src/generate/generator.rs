//! What every part of the generator shares. Each part adds its own methods to [`Generator`].

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Options;
use crate::model::{Case, Graph, Item, ItemKind};

pub(super) struct Generator<'a> {
    pub(super) graph: Graph<'a>,
    pub(super) options: &'a Options,
}

impl Generator<'_> {
    pub(super) fn extern_path(&self, item: &Item) -> Option<&TokenStream> {
        self.options.extern_types.get(&item.name.text).filter(|_| !matches!(item.kind, ItemKind::Audience))
    }
}

/// Puts `impls` in an anonymous constant, in which `__ns` is the runtime's hidden module.
pub(super) fn scoped(options: &Options, impls: &TokenStream) -> TokenStream {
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
pub(super) fn allow_lints() -> TokenStream {
    quote! {
        #[allow(
            dead_code, non_camel_case_types, private_interfaces, unreachable_pub, unused_qualifications,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction, rustdoc::all
        )]
    }
}

/// An item's type, with its generic parameters as arguments.
pub(super) fn self_type(item: &Item) -> TokenStream {
    let (name, (_, arguments, _)) = (item.name.ident(Case::Pascal), item.generics.split_for_impl());
    quote!(#name #arguments)
}

/// The name of a type that is generated beside `item`.
pub(super) fn companion(item: &Item, suffix: &str) -> Ident {
    Ident::new(&item.companion(suffix), item.name.span.rust())
}

/// What comes between `impl` and the body of an impl for an item.
pub(super) struct Header<'a> {
    pub(super) item: &'a Item,
    /// Besides the item's own.
    pub(super) bounds: Vec<TokenStream>,
}

impl<'a> Header<'a> {
    pub(super) fn new(item: &'a Item) -> Self {
        Self { item, bounds: Vec::new() }
    }

    /// `impl … #trait_for Item where …`, where `trait_for` ends in `for` or is empty.
    pub(super) fn of(&self, trait_for: &TokenStream) -> TokenStream {
        self.with(&self.item.generics, trait_for, &self_type(self.item))
    }

    /// The same, with the protocol `__P` as one more parameter.
    pub(super) fn in_protocol(&self, trait_for: &TokenStream) -> TokenStream {
        let mut generics = self.item.generics.clone();
        generics.params.push(syn::parse_quote!(__P: __ns::Protocol));
        self.with(&generics, trait_for, &self_type(self.item))
    }

    pub(super) fn with(&self, generics: &syn::Generics, trait_for: &TokenStream, ty: &TokenStream) -> TokenStream {
        let (parameters, _, clause) = generics.split_for_impl();
        let (own, bounds) = (clause.into_iter().flat_map(|clause| &clause.predicates), &self.bounds);
        let keyword = (clause.is_some() || !bounds.is_empty()).then(|| quote!(where));
        quote!(impl #parameters #trait_for #ty #keyword #(#own,)* #(#bounds,)*)
    }
}
