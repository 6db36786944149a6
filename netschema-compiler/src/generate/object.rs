//! An object: the list of its states.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::constants::{choice, former_names, optional, ruled};
use super::generator::{Generator, Header};
use super::types::member;
use crate::model::{Case, Fields, Item};
use crate::vocabulary::Key;

impl Generator<'_> {
    pub(super) fn object(&self, item: &Item, fields: &Fields) -> TokenStream {
        let default = (!item.name.is_rust()).then(|| {
            let (members, values) = (fields.list.iter().map(member), fields.list.iter().map(|it| self.initial(&it.ty)));
            let header = Header::new(item).of(&quote!(__ns::Default for));
            quote!(#header { fn default() -> Self { Self { #(#members: #values),* } } })
        });
        let fields: Vec<_> = fields.list.iter().filter(|field| !field.attributes.has(Key::Skip)).collect();
        let (states, members) =
            (fields.iter().map(|field| self.ty(&field.ty)), fields.iter().map(|field| member(field)));
        let bounds = fields.iter().map(|field| {
            let state = self.ty(&field.ty);
            quote_spanned!(field.ty.span.rust()=> #state: __ns::State<__P>)
        });
        let header = Header { item, bounds: bounds.collect() }.in_protocol(&quote!(__ns::ObjectIn<__P> for));
        let priority = ruled(&item.attributes, Key::Priority).unwrap_or_else(|| quote!(1.0));
        let rate = optional(ruled(&item.attributes, Key::Rate));
        let relevance = choice("Relevance", item.attributes.word(Key::Relevance).unwrap_or("interest"));
        let was = item.attributes.has(Key::Was).then(|| former_names(&item.attributes, Case::Pascal)).into_iter();
        quote! {
            #default
            #header {
                const STATES: &'static [__ns::u16] = &[#(<#states as __ns::State<__P>>::ID.0),*];
                const PRIORITY: __ns::f32 = #priority;
                const RATE: __ns::Option<__ns::f32> = #rate;
                const RELEVANCE: __ns::Relevance = #relevance;
                #(const WAS: &'static [&'static __ns::str] = #was;)*

                #[inline]
                fn visit<__V: __ns::StateVisitor<__P>>(&self, visitor: &mut __V) -> __ns::Result<(), __V::Error> {
                    #(visitor.state(&self.#members)?;)*
                    __ns::Ok(())
                }
            }
        }
    }
}
