//! The enum of a state's `notify` fields.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::constants::index;
use super::encoding::Encoded;
use super::generator::{Generator, Header, allow_lints, companion, self_type};
use super::types::wire_name;
use crate::model::{Case, Field, Item};
use crate::vocabulary::Key;

fn variant(field: &Field) -> Ident {
    Ident::new(&field.change_name(), field.name.span.rust())
}

impl Generator<'_> {
    pub(super) fn change_enum(&self, item: &Item) -> Option<TokenStream> {
        let variants = item.notifying_fields().into_iter().map(|(_, field)| {
            let (doc, variant, ty) =
                (format!(" `{}` has changed.", wire_name(field)), variant(field), self.ty(&field.ty));
            if field.attributes.has(Key::NotifyElements) {
                let (doc, runtime) = (format!(" An element of `{}` was added, changed or removed.", wire_name(field)), &self.options.runtime);
                return quote!(#[doc = #doc] #variant(#runtime::__private::ChangeIn<#ty>));
            }
            quote!(#[doc = #doc] #variant { #[doc = " The value before."] old: #ty, #[doc = " The value after."] new: #ty })
        });
        let variants = Some(variants).filter(|variants| variants.len() > 0)?;
        let Item { visibility, generics, .. } = item;
        let (name, state, clause, allow) =
            (companion(item, "Change"), self_type(item), &generics.where_clause, allow_lints());
        let doc = format!(" A change of one of the `notify` fields of `{}`.", item.name.converted(Case::Pascal));
        let derives = (!item.name.is_rust()).then(|| quote!(#[derive(::core::clone::Clone, ::core::cmp::PartialEq)]));
        // The fields may not use every parameter.
        let phantom = (!generics.params.is_empty()).then(
            || quote!(#[doc(hidden)] __Never(::core::convert::Infallible, ::core::marker::PhantomData<fn() -> #state>)),
        );
        Some(quote!(#[doc = #doc] #allow #derives #visibility enum #name #generics #clause { #(#variants,)* #phantom }))
    }
}

/// What belongs in the state's `Replicated` impl, and the impls of its change enum.
pub(super) fn impls(item: &Item, sent: &[(&Field, Encoded)], header: &Header<'_>) -> (TokenStream, TokenStream) {
    let fields = item.notifying_fields();
    if fields.is_empty() {
        return (
            quote!(
                type Change = __ns::Never;
            ),
            TokenStream::new(),
        );
    }
    let (name, (_, arguments, _)) = (companion(item, "Change"), item.generics.split_for_impl());
    let arms = |&(position, field): &(usize, &Field)| {
        let Encoded { ty, encoding, .. } = &sent[position].1;
        let (position, variant, label) = (index(position), variant(field), field.change_name());
        let (take, shown) = (quote!(__ns::take_field::<Self, #encoding, #ty>), quote!(__ns::shown::<#encoding, #ty>));
        if field.attributes.has(Key::NotifyElements) {
            return (
                quote!(#position => __ns::Comparable::compare(#take(#position, old), #take(#position, new), |change| report(#name::#variant(change))),),
                quote!(Self::#variant(change) => f.debug_tuple(#label).field(change).finish(),),
            );
        }
        (
            quote!(#position => report(#name::#variant { old: #take(#position, old), new: #take(#position, new) }),),
            quote! {
                Self::#variant { old, new } => f.debug_struct(#label).field("old", &#shown(old)).field("new", &#shown(new)).finish(),
            },
        )
    };
    let (changes, prints): (TokenStream, TokenStream) = fields.iter().map(arms).unzip();
    let phantom = (!item.generics.params.is_empty()).then(|| quote!(Self::__Never(never, _) => match *never {},));
    let debug = header.with(&item.generics, &quote!(__ns::fmt::Debug for), &quote!(#name #arguments));
    (
        quote! {
            type Change = #name #arguments;
            fn change(field: __ns::u16, old: &mut __ns::LaneReader<'_>, new: &mut __ns::LaneReader<'_>, report: &mut dyn __ns::FnMut(#name #arguments)) {
                match field { #changes _ => {} }
            }
        },
        quote! {
            #debug {
                fn fmt(&self, f: &mut __ns::fmt::Formatter<'_>) -> __ns::fmt::Result { match self { #prints #phantom } }
            }
        },
    )
}
