//! A set of flags, which is a type of the `bitflags` crate.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::constants::former_names;
use super::docs::docs;
use super::generator::self_type;
use crate::model::{Case, Item, Variant};
use crate::vocabulary::Key;

/// The struct that holds the bits of a schema's flags.
pub(super) fn definition(item: &Item, flags: &[Variant]) -> TokenStream {
    let (name, bits) = (item.name.ident(Case::Pascal), bits_type(flags));
    quote!(pub struct #name(#bits);)
}

/// The constants, the operators and the `Debug` of a schema's flags.
pub(super) fn impls(item: &Item, flags: &[Variant]) -> TokenStream {
    let (name, bits) = (item.name.ident(Case::Pascal), bits_type(flags));
    let constants = flags.iter().zip(Variant::flag_values(flags)).map(|(flag, value)| {
        let (name, value) = (flag.name.ident(Case::Shouty), Literal::i128_unsuffixed(value));
        let docs = docs(&flag.docs, &format!("The flag `{}`.", flag.name.text));
        quote!(#docs const #name = #value;)
    });
    quote! {
        __ns::bitflags::bitflags! { impl #name: #bits { #(#constants)* } }
        impl __ns::fmt::Debug for #name {
            fn fmt(&self, f: &mut __ns::fmt::Formatter<'_>) -> __ns::fmt::Result { __ns::show_flags(self, f) }
        }
    }
}

/// The body of the descriptor, and what `quantize` and `dequantize` do.
pub(super) fn serializers(item: &Item, flags: &[Variant]) -> [TokenStream; 3] {
    let (ty, renamed) = (self_type(item), flags.iter().filter(|flag| flag.attributes.has(Key::Was)));
    let names = renamed.clone().map(|flag| flag.name.converted(Case::Shouty));
    let former = renamed.map(|flag| former_names(&flag.attributes, Case::Shouty));
    [
        quote!(__ns::flags_body!(#ty #(, #names => #former)*)),
        quote!(__ns::put_flags::<Self>(self.bits() as __ns::u128, buffer)),
        quote!(Self::from_bits_retain(__ns::take_flags::<Self>(lanes) as _)),
    ]
}

/// The narrowest integer that holds every flag.
fn bits_type(flags: &[Variant]) -> proc_macro2::Ident {
    let highest = Variant::flag_values(flags).into_iter().max().unwrap_or(1);
    format_ident!("u{}", (highest.ilog2() + 1).next_power_of_two().max(8))
}
