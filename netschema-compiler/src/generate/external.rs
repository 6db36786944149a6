//! Has rustc compare an extern type with its declaration.
//!
//! The declaration is generated where nothing else can name it, since it may hold types that only rustc can see.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::generator::{Generator, scoped};
use super::types::wire_name;
use crate::model::{Case, Item, ItemKind, Variant};

impl Generator<'_> {
    /// Fails the build unless the Rust type at `path` is what `item` declares.
    pub(super) fn compare_extern(&self, item: &Item, path: &TokenStream) -> TokenStream {
        let (name, shown) = (item.name.ident(Case::Pascal), path.to_string().replace(' ', ""));
        let message = |part: &str| {
            format!(
                "the extern type `{shown}` differs from the schema's declaration of `{}` in {part}; make them the same",
                item.name.text
            )
        };
        let protocol = self.graph.items.iter().find(|item| matches!(item.kind, ItemKind::Protocol(_)));
        let protocol = protocol.map(|protocol| protocol.name.ident(Case::Pascal));
        let same = |hash: &dyn Fn(&TokenStream) -> TokenStream, part| {
            let (declared, actual, message) = (hash(&quote!(#name)), hash(&quote!(__Extern)), message(part));
            quote!(::core::assert!(#declared == #actual, "{}", #message);)
        };
        let (impls, checks) = match (&item.kind, &protocol) {
            // Only a protocol gives an object's states the ids that could be compared.
            (ItemKind::Object(_), None) | (ItemKind::Const(_) | ItemKind::Protocol(_), _) => return TokenStream::new(),
            (ItemKind::Object(fields), Some(protocol)) => {
                let hash = |ty: &TokenStream| {
                    let ty = quote!(<#ty as __ns::ObjectIn<#protocol>>);
                    quote!(__ns::declared::object(#ty::STATES, #ty::PRIORITY, #ty::RATE, #ty::RELEVANCE))
                };
                (self.object(item, fields), same(&hash, "its states or its attributes"))
            }
            (kind, _) => {
                let hash = |ty: &TokenStream| {
                    let on = protocol.as_ref().map(|protocol| quote!(<#ty as __ns::RpcIn<#protocol>>::ON));
                    let (ty, on) = (quote!(<#ty as __ns::Rpc>), on.unwrap_or_else(|| quote!(__ns::None)));
                    quote!(__ns::declared::rpc(#ty::ROUTING, #ty::REPLY, #on))
                };
                let routing = matches!(kind, ItemKind::Rpc(_)).then(|| same(&hash, "its attributes or its reply"));
                let messages = parts(item).into_iter().map(|part| message(&part));
                let checks = quote! {
                    let declared = <#name as __ns::Replicated>::DESCRIPTOR;
                    let actual = <__Extern as __ns::Replicated>::DESCRIPTOR;
                    if let __ns::Some(index) = __ns::declared::difference(declared, actual) {
                        ::core::panic!("{}", [#(#messages),*][index]);
                    }
                    #routing
                };
                (self.replicated(item), checks)
            }
        };
        let (definition, change) = (self.bare_definition(item), self.change_enum(item));
        // The operators of flags need it.
        let copy = matches!(item.kind, ItemKind::Flags(_))
            .then(|| quote!(#[derive(::core::clone::Clone, ::core::marker::Copy)]));
        // The alias is outside the block in which the declaration takes the type's name.
        let compared = quote! {
            type __Extern = #path;
            #[allow(long_running_const_eval)]
            const _: () = { #copy #definition #change #impls #checks };
        };
        scoped(self.options, &compared)
    }
}

/// Each place where `declared::difference` can find one, by its index.
fn parts(item: &Item) -> Vec<String> {
    let mut parts: Vec<_> = match &item.kind {
        ItemKind::Enum(variants) => {
            let names = Variant::on_wire(variants).0.into_iter().map(|variant| variant.name.converted(Case::Pascal));
            names.map(|name| format!("the variant `{name}`")).collect()
        }
        ItemKind::Flags(flags) => {
            let names = BTreeSet::from_iter(flags.iter().map(|flag| flag.name.converted(Case::Shouty)));
            names.iter().map(|name| format!("the flag `{name}`")).collect()
        }
        kind => {
            let fields = kind.fields().into_iter().flat_map(|fields| fields.on_wire());
            fields.map(|field| format!("the field `{}`", wire_name(field))).collect()
        }
    };
    parts.push("its attributes, its default variant, or a member that is not declared".to_owned());
    parts
}
