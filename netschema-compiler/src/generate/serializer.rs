//! A type's descriptor and its quantizing serializers.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::constants::{checked, checked_field, index, literal, matching, optional, replication, state_settings};
use super::encoding::{Encoded, Encodings};
use super::generator::{Generator, Header, self_type};
use super::types::{member, wire_name};
use crate::model::{Case, Field, Fields, Item, ItemKind, TypeKind, Variant};
use crate::vocabulary::Key;

/// A struct's fields, or a variant's.
struct Record<'a> {
    /// `Self`, or `Self::Variant`.
    path: TokenStream,
    type_name: String,
    /// Empty for a struct.
    variant: String,
    /// In the order in which they are sent.
    sent: Vec<(&'a Field, Encoded)>,
    /// The fields that are not sent, each with the value that it starts with.
    skipped: Vec<(&'a Field, TokenStream)>,
}

impl Generator<'_> {
    /// The impls of a struct, an enum, a set of flags, a state, an input or an RPC.
    pub(super) fn replicated(&self, item: &Item) -> TokenStream {
        // Reading in place is worth generating only where there are `skip` fields or allocations to keep.
        let can_keep = item.fields().any(|field| {
            let traits = self.graph.traits(&field.ty);
            !traits.copy || traits.has_skip || field.attributes.has(Key::Skip)
        });
        let mut encodings = Encodings::new(self, item);
        let mut record = |variant, fields| self.record(variant, fields, &mut encodings);
        let (records, body, methods);
        if let ItemKind::Enum(variants) = &item.kind {
            let (has_values, (variants, default)) = (Variant::have_values(variants), Variant::on_wire(variants));
            records = Vec::from_iter(variants.iter().map(|&variant| record(Some(variant), &variant.fields)));
            (body, methods) = (enum_body(&variants, &records, default, has_values), enum_methods(&records, can_keep));
        } else if let ItemKind::Flags(flags) = &item.kind {
            let [flags, quantize, dequantize] = super::flags::serializers(item, flags);
            (records, body, methods) = (Vec::new(), flags, self::methods(&quantize, &dequantize, None));
        } else {
            records = Vec::from_iter(item.kind.fields().map(|fields| record(None, fields)));
            let fields = records[0].descriptors();
            (body, methods) = (quote!(__ns::Body::Struct(#fields)), records[0].struct_methods(can_keep));
        }
        let role = match item.kind {
            ItemKind::Rpc(_) => self.rpc(item, &mut encodings),
            ItemKind::Input(_) => {
                let header = encodings.header.of(&quote!(__ns::Input for));
                quote!(#header {})
            }
            ItemKind::Flags(ref flags) if !item.name.is_rust() => super::flags::impls(item, flags),
            _ => TokenStream::new(),
        };
        let Encodings { markers, aliases, header, .. } = encodings;
        let (change_items, change_impls) =
            super::change::impls(item, records.first().map_or(&[], |it| &it.sent), &header);

        let name = item.name.converted(Case::Pascal);
        let settings = state_settings(&item.attributes, matches!(item.kind, ItemKind::Rpc(_)));
        let descriptor = if item.name.is_rust() {
            checked(item.name.span, &quote!(__ns::TypeDescriptor::new(#name, #body, #settings)))
        } else {
            quote!(__ns::descriptor(#name, #body, #settings))
        };
        let (replicated, default) = (header.of(&quote!(__ns::Replicated for)), header.of(&quote!(__ns::Default for)));
        let default = (!item.name.is_rust())
            .then(|| quote!(#default { fn default() -> Self { __ns::Replicated::wire_default() } }));
        // Otherwise rustc would apply the rules only once the type is used.
        let evaluation = (item.generics.params.is_empty() && is_left_to_rustc(item)).then(|| {
            let ty = self_type(item);
            quote!(const _: &__ns::TypeDescriptor = <#ty as __ns::Replicated>::DESCRIPTOR;)
        });
        let class = classified(item);
        quote! {
            #(#markers)* #(#aliases)* #class
            #replicated {
                const DESCRIPTOR: &'static __ns::TypeDescriptor = &#descriptor;
                #methods
                #change_items
            }
            #evaluation #default #change_impls #role
        }
    }

    fn record<'a>(&self, variant: Option<&Variant>, fields: &'a Fields, encodings: &mut Encodings<'_>) -> Record<'a> {
        let skipped: Vec<_> = fields.list.iter().filter(|field| field.attributes.has(Key::Skip)).collect();
        for field in &skipped {
            let ty = self.ty(&field.ty);
            encodings.require(quote!(#ty: __ns::Default));
        }
        let ident = variant.map(|variant| variant.name.ident(Case::Pascal)).into_iter();
        Record {
            path: quote!(Self #(:: #ident)*),
            type_name: encodings.item.name.converted(Case::Pascal),
            variant: variant.map(|variant| variant.name.converted(Case::Pascal)).unwrap_or_default(),
            sent: fields
                .on_wire()
                .into_iter()
                .map(|field| (field, encodings.encode(&field.ty, &field.attributes.split_default().0)))
                .collect(),
            skipped: skipped.into_iter().map(|field| (field, self.initial(&field.ty))).collect(),
        }
    }
}

/// The impl that `Replicated` requires beside its own.
pub(super) fn classified(item: &Item) -> TokenStream {
    let header = Header::new(item).of(&quote!(__ns::Classified for));
    quote!(#header { type Class = __ns::Declared; })
}

/// Whether `item` has something that the checker could not see into.
fn is_left_to_rustc(item: &Item) -> bool {
    let mut found = item.name.is_rust() && matches!(item.kind, ItemKind::Flags(_));
    item.fields().for_each(|field| field.ty.walk(&mut |ty| found |= matches!(ty.kind, TypeKind::Rust(_))));
    found
}

impl Record<'_> {
    fn descriptors(&self) -> TokenStream {
        let descriptors = self.sent.iter().map(|(field, Encoded { qualified, .. })| {
            let (name, replication) = (wire_name(field), replication(&field.attributes));
            let default = field.attributes.split_default().1.map(literal).into_iter();
            if !field.name.is_rust() {
                let descriptor = quote!(__ns::field(#name, #qualified::LAYOUT, #replication));
                return default
                    .fold(descriptor, |field, default| quote!(__ns::with_default(#field, const { &#default })));
            }
            let descriptor = quote!(__ns::FieldDescriptor::new(#name, *#qualified::LAYOUT, #replication));
            let descriptor = default.fold(
                descriptor,
                |field, default| quote!(__ns::FieldDescriptor::with_default(#field, const { &#default })),
            );
            checked_field(&field.attributes, field.ty.span, &descriptor)
        });
        if self.sent.is_empty() { quote!(&[]) } else { quote!(const { &[#(#descriptors),*] }) }
    }

    /// Appends each field, given a reference to it.
    fn quantize(&self, reference: impl Fn(usize, &Field) -> TokenStream) -> TokenStream {
        let steps = self.sent.iter().enumerate().map(|(index, (field, Encoded { qualified, .. }))| {
            let path = if self.variant.is_empty() {
                wire_name(field)
            } else {
                format!("{}.{}", self.variant, wire_name(field))
            };
            let (value, type_name) = (reference(index, field), &self.type_name);
            quote!(#qualified::quantize(#value, buffer).map_err(__ns::at(#type_name, #path))?;)
        });
        quote!(#(#steps)* __ns::Ok(()))
    }

    /// A struct expression evaluates its fields in the order in which it lists them.
    fn dequantize(&self) -> TokenStream {
        let path = &self.path;
        let sent = self
            .sent
            .iter()
            .map(|(field, Encoded { qualified, .. })| (member(field), quote!(#qualified::dequantize(lanes))));
        let skipped = self.skipped.iter().map(|(field, initial)| (member(field), initial.clone()));
        let (members, values): (Vec<_>, Vec<_>) = sent.chain(skipped).unzip();
        quote!(#path { #(#members: #values),* })
    }

    /// Updates each field, given a mutable reference to it.
    fn dequantize_into(&self, reference: impl Fn(usize, &Field) -> TokenStream) -> TokenStream {
        let step = |(index, (field, Encoded { qualified, .. })): (usize, &(&Field, Encoded))| {
            let value = reference(index, field);
            quote!(#qualified::dequantize_into(#value, lanes);)
        };
        self.sent.iter().enumerate().map(step).collect()
    }

    fn pattern(&self) -> TokenStream {
        let (path, members) = (&self.path, self.sent.iter().map(|(field, _)| member(field)));
        let bindings = self.sent.iter().enumerate().map(|(index, (field, _))| binding(index, field));
        quote!(#path { #(#members: #bindings,)* .. })
    }

    fn struct_methods(&self, can_keep: bool) -> TokenStream {
        let reference = |borrow: TokenStream| {
            move |_, field: &Field| {
                let member = member(field);
                quote!(#borrow self.#member)
            }
        };
        let dequantize_into = can_keep.then(|| self.dequantize_into(reference(quote!(&mut))));
        methods(&self.quantize(reference(quote!(&))), &self.dequantize(), dequantize_into)
    }
}

fn binding(index: usize, _: &Field) -> TokenStream {
    format_ident!("field_{index}").into_token_stream()
}

fn enum_body(variants: &[&Variant], records: &[Record<'_>], default: usize, has_values: bool) -> TokenStream {
    let variants = variants.iter().zip(records).map(|(variant, record @ Record { path, variant: name, .. })| {
        let (fields, discriminant) = (record.descriptors(), optional(has_values.then(|| quote!(#path as __ns::i128))));
        let plain = quote!(__ns::Variant::new(#name, #fields, #discriminant));
        let members =
            matching(&variant.attributes, Case::Pascal).map(|(key, value)| (format_ident!("{}", key.name()), value));
        let (keys, values): (Vec<_>, Vec<_>) = members.unzip();
        if keys.is_empty() { plain } else { quote!(__ns::Variant { #(#keys: #values,)* ..#plain }) }
    });
    let default = index(default);
    quote!(__ns::Body::Enum { variants: const { &[#(#variants),*] }, default: #default })
}

fn enum_methods(records: &[Record<'_>], can_keep: bool) -> TokenStream {
    let tags: Vec<_> = (0..records.len()).map(index).collect();
    let (paths, patterns) =
        (records.iter().map(|record| &record.path), Vec::from_iter(records.iter().map(Record::pattern)));
    let with_fields = records.iter().filter(|record| !record.sent.is_empty()).map(|record| {
        let (pattern, steps) = (record.pattern(), record.quantize(binding));
        quote!(#pattern => { #steps })
    });
    let quantize = quote! {
        let tag = match self { #(#paths { .. } => #tags,)* };
        let fields = |buffer: &mut __ns::QuantizeBuffer| match self { #(#with_fields)* _ => __ns::Ok(()) };
        __ns::put_variant::<Self>(tag, buffer, fields)
    };

    let arms = tags[..tags.len() - 1].iter().map(ToTokens::to_token_stream).chain([quote!(_)]);
    let values = records.iter().map(Record::dequantize);
    let by_tag = quote!(match tag { #(#arms => #values,)* });
    let dequantize = quote!(__ns::take_variant::<Self, _>(lanes, |tag, lanes| #by_tag));

    let dequantize_into = can_keep.then(|| {
        let updates = records.iter().map(|record| record.dequantize_into(binding));
        quote! {
            __ns::take_variant::<Self, _>(lanes, |tag, lanes| match (tag, &mut *self) {
                #((#tags, #patterns) => { #updates })*
                _ => *self = #by_tag,
            });
        }
    });
    methods(&quantize, &dequantize, dequantize_into)
}

fn methods(quantize: &TokenStream, dequantize: &TokenStream, dequantize_into: Option<TokenStream>) -> TokenStream {
    let dequantize_into = dequantize_into.into_iter();
    quote! {
        #[inline]
        fn quantize(&self, buffer: &mut __ns::QuantizeBuffer) -> __ns::Result<(), __ns::ValueError> { #quantize }
        #[inline]
        fn dequantize(lanes: &mut __ns::LaneReader<'_>) -> Self { #dequantize }
        #(
            #[inline]
            fn dequantize_into(&mut self, lanes: &mut __ns::LaneReader<'_>) { #dequantize_into }
        )*
    }
}
