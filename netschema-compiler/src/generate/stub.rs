//! Impls that stand in for those of a derive with errors, so that each use of the type does not add one more.

use proc_macro2::TokenStream;
use quote::quote;

use super::Options;
use super::encoding::Encodings;
use super::generator::{Generator, Header, scoped};
use crate::model::{Attribute, Attributes, Fields, Graph, Item, ItemKind, Name, Schema, Value};
use crate::vocabulary::Key;

/// What to emit beside the errors in `item`. None of it can run, since the build fails.
pub fn stub(item: &Item, options: &Options) -> TokenStream {
    let header = Header::new(item);
    let replicated = header.of(&quote!(__ns::Replicated for));
    let class = super::serializer::classified(item);
    let replicated = quote! {
        #class
        #replicated {
            const DESCRIPTOR: &'static __ns::TypeDescriptor =
                &__ns::checked!(__ns::TypeDescriptor::new("", __ns::Body::Struct(&[]), __ns::StateSettings::NONE));
            type Change = __ns::Never;
            fn quantize(&self, _: &mut __ns::QuantizeBuffer) -> __ns::Result<(), __ns::ValueError> { ::core::unreachable!() }
            fn dequantize(_: &mut __ns::LaneReader<'_>) -> Self { ::core::unreachable!() }
        }
    };
    let nothing = Schema::default();
    let generator = Generator { graph: Graph::of(&nothing), options };
    // Enough for `send` to have the parameters that the game passes, and to take either peer.
    let (span, kept) =
        (item.name.span, [Key::To, Key::Global].into_iter().filter_map(|key| item.attributes.get(key).cloned()));
    let from_any =
        Attribute { name: Name::new(Key::From.name(), span), value: Value::Words(vec![Name::new("any", span)]), span };
    let bare = Item { attributes: Attributes(kept.chain([from_any]).collect()), ..item.clone() };
    let impls = match item.kind {
        ItemKind::Object(_) => generator.object(&bare, &Fields::default()),
        ItemKind::Input(_) => {
            let input = header.of(&quote!(__ns::Input for));
            quote!(#replicated #input {})
        }
        ItemKind::Rpc(_) => {
            let rpc = generator.rpc(&bare, &mut Encodings::new(&generator, &bare));
            quote!(#replicated #rpc)
        }
        _ => replicated,
    };
    scoped(options, &impls)
}
