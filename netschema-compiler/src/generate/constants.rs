//! Attributes as constant expressions.

use heck::ToUpperCamelCase;
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use crate::model::{Attributes, Case, Number, Span, Value};
use crate::vocabulary::{BUILT_IN_AUDIENCES, Key};

/// Unwraps the result of a rule, so that rustc reports a broken one at `span`.
pub(super) fn checked(span: Span, result: &TokenStream) -> TokenStream {
    quote_spanned!(span.rust()=> __ns::checked!(#result))
}

/// The same for a field's rules, where the span is that of the attribute at fault, or else `otherwise`.
pub(super) fn checked_field(attributes: &Attributes, otherwise: Span, result: &TokenStream) -> TokenStream {
    if attributes.0.is_empty() {
        return checked(otherwise, result);
    }
    let nested = [Key::Each, Key::MapKey].into_iter().flat_map(|key| &attributes.nested(key).0);
    let nested = nested.chain((0..attributes.element_count()).flat_map(|index| &attributes.element(index).0));
    let arms = attributes.0.iter().chain(nested).map(|attribute| {
        let (name, failure) = (&attribute.name.text, checked(attribute.span, &quote!(*result)));
        quote!(result @ __ns::Err(violation) if violation.blames(#name) => #failure,)
    });
    let rest = checked(otherwise, &quote!(*result));
    quote!(match &#result { #(#arms)* result => #rest })
}

/// The variant of one of the runtime's enums that an attribute's word stands for.
pub(super) fn choice(enum_name: &str, word: &str) -> TokenStream {
    let (enum_name, variant) = (format_ident!("{enum_name}"), format_ident!("{}", word.to_upper_camel_case()));
    quote!(__ns::#enum_name::#variant)
}

pub(super) fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(|| quote!(__ns::None), |value| quote!(__ns::Some(#value)))
}

/// The number of the attribute `key`, passed through the rule of the same name.
pub(super) fn ruled(attributes: &Attributes, key: Key) -> Option<TokenStream> {
    let attribute = attributes.get(key)?;
    let (rule, number) = (format_ident!("{}", key.name()), number(&attribute.value));
    Some(checked(attribute.span, &quote!(__ns::rules::#rule(#number))))
}

pub(super) fn index(index: usize) -> Literal {
    Literal::usize_unsuffixed(index)
}

/// A `Settings`; `None` if it would be empty.
pub(super) fn settings(attributes: &Attributes, is_quat: bool) -> Option<TokenStream> {
    let member = |&key: &Key| {
        let value = match (key, attributes.value(key)) {
            (Key::Quat, None) if is_quat => quote!(true),
            (_, None) => return None,
            (Key::Range, Some(Value::List(ranges))) => slice(ranges, bounds),
            (Key::Range, Some(range)) => slice(std::slice::from_ref(range), bounds),
            (Key::Default, Some(default)) => optional(Some(literal(default))),
            (Key::Kind, Some(Value::Words(words))) => {
                let kind = words[0].converted(Case::Pascal);
                optional(Some(quote!(#kind)))
            }
            (Key::Elements, _) => index(attributes.element_count()).into_token_stream(),
            (_, Some(Value::Flag | Value::Nested(_))) => quote!(true),
            (_, Some(value)) => optional(Some(number(value))),
        };
        Some((key.name(), value))
    };
    let vector = attributes.vector_default().map(|it| (Attributes::VECTOR_DEFAULT, optional(Some(literal(&it.value)))));
    overriding("Settings", Key::ALL.iter().filter(|key| key.is_setting()).filter_map(member).chain(vector))
}

/// A `Replication`.
pub(super) fn replication(attributes: &Attributes) -> TokenStream {
    let flags = [Key::Conditional, Key::Once, Key::Notify, Key::Position, Key::Interpolate, Key::Pulse];
    let flags = flags
        .into_iter()
        .filter(|&key| if key == Key::Notify { attributes.notifies() } else { attributes.has(key) })
        .map(|key| (key, quote!(true)));
    overriding("Replication", named(reach(attributes).chain(flags).chain(matching(attributes, Case::Snake))))
        .unwrap_or_else(|| quote!(__ns::Replication::NONE))
}

/// A `StateSettings`. An RPC's `level` and `rate` belong to its routing instead.
pub(super) fn state_settings(attributes: &Attributes, is_rpc: bool) -> TokenStream {
    let authority =
        attributes.word(Key::Authority).map(|word| (Key::Authority, optional(Some(choice("Authority", word)))));
    let singleton = attributes.has(Key::Singleton).then(|| (Key::Singleton, quote!(true)));
    let members = reach(attributes).filter(|_| !is_rpc).chain(authority).chain(singleton);
    overriding("StateSettings", named(members.chain(matching(attributes, Case::Pascal))))
        .unwrap_or_else(|| quote!(__ns::StateSettings::NONE))
}

/// The members that match one build with another.
pub(super) fn matching(attributes: &Attributes, case: Case) -> impl Iterator<Item = (Key, TokenStream)> {
    let flags = [Key::Required, Key::Unknown].into_iter().filter(|&key| attributes.has(key));
    let was = attributes.has(Key::Was).then(|| (Key::Was, former_names(attributes, case)));
    was.into_iter().chain(flags.map(|key| (key, quote!(true))))
}

pub(super) fn former_names(attributes: &Attributes, case: Case) -> TokenStream {
    let names = attributes.former_names(case);
    quote!(&[#(#names),*])
}

fn reach(attributes: &Attributes) -> impl Iterator<Item = (Key, TokenStream)> {
    let audiences = attributes.words(Key::Audience).iter().map(|word| match word.text.as_str() {
        word if BUILT_IN_AUDIENCES.contains(&word) => choice("Audience", word),
        name => quote!(__ns::Audience::Named(#name)),
    });
    let audience = attributes.has(Key::Audience).then(|| (Key::Audience, quote!(&[#(#audiences),*])));
    let level = attributes.word(Key::Level).map(|word| (Key::Level, optional(Some(choice("Level", word)))));
    let rate = ruled(attributes, Key::Rate).map(|rate| (Key::Rate, optional(Some(rate))));
    audience.into_iter().chain(level).chain(rate)
}

fn named(members: impl Iterator<Item = (Key, TokenStream)>) -> impl Iterator<Item = (&'static str, TokenStream)> {
    members.map(|(key, value)| (key.name(), value))
}

/// The struct `name` with these members, and the rest from its `NONE`; `None` if there are no members.
fn overriding(name: &str, members: impl Iterator<Item = (&'static str, TokenStream)>) -> Option<TokenStream> {
    let (keys, values): (Vec<_>, Vec<_>) = members.map(|(key, value)| (format_ident!("{key}"), value)).unzip();
    let name = format_ident!("{name}");
    (!keys.is_empty()).then(|| quote!(__ns::#name { #(#keys: #values,)* ..__ns::#name::NONE }))
}

fn slice(values: &[Value], element: fn(&Value) -> TokenStream) -> TokenStream {
    let elements = values.iter().map(element);
    quote!(&[#(#elements),*])
}

fn bounds(range: &Value) -> TokenStream {
    let Value::Range(min, max) = range else { unreachable!("the checker accepts only ranges here") };
    let (min, max) = (number(min), number(max));
    quote!(__ns::Bounds { min: #min, max: #max })
}

fn number(value: &Value) -> TokenStream {
    let number = operand(value);
    if let Value::Arithmetic { .. } = value { quote!(__ns::Number::canonical(#number)) } else { number }
}

fn operand(value: &Value) -> TokenStream {
    match value {
        Value::Arithmetic { operands, operator, written } => {
            let ([left, right], operator) = (operands.each_ref().map(operand), format_ident!("{operator:?}"));
            let span =
                written.clone().into_iter().next().map_or_else(proc_macro2::Span::call_site, |first| first.span());
            checked(Span::Rust(span), &quote!(__ns::Number::apply(#left, __ns::Operator::#operator, #right)))
        }
        Value::Number(Number::Int(int)) => {
            let int = Literal::i128_unsuffixed(*int);
            quote!(__ns::Number::Int(#int))
        }
        Value::Number(Number::Float(float)) => {
            let float = Literal::f64_unsuffixed(*float);
            quote!(__ns::Number::Float(#float))
        }
        Value::Rust(constant) => quote!(__ns::Number::from_casts((#constant) as __ns::i128, (#constant) as __ns::f64)),
        _ => unreachable!("the checker accepts only numbers here"),
    }
}

/// A `Literal`. Each slice in it is a constant of its own, so that it lives for `'static` wherever it is written.
pub(super) fn literal(value: &Value) -> TokenStream {
    match value {
        Value::Bool(flag) => quote!(__ns::Literal::Bool(#flag)),
        Value::Text(text) => quote!(__ns::Literal::Text(#text)),
        Value::Words(words) => {
            let variant = words[words.len() - 1].converted(Case::Pascal);
            quote!(__ns::Literal::Variant(#variant))
        }
        Value::List(components) => {
            let components = slice(components, literal);
            quote!(__ns::Literal::List(const { #components }))
        }
        Value::Union(parts) => {
            let parts = slice(parts, literal);
            quote!(__ns::Literal::any_of(const { #parts }))
        }
        Value::Record { name, fields } => {
            let name = name.as_ref().map(|name| name.converted(Case::Pascal)).unwrap_or_default();
            let names = fields.iter().map(|(name, _)| name.converted(Case::Snake));
            let values = fields.iter().map(|(_, value)| literal(value));
            quote!(__ns::Literal::Record { name: #name, fields: const { &[#((#names, #values)),*] } })
        }
        Value::Rust(constant) => {
            let last_segment = last_ident(constant.clone()).unwrap_or_default();
            quote!(__ns::Constant(&(#constant)).literal(#last_segment))
        }
        _ => {
            let number = number(value);
            quote!(__ns::Literal::Number(#number))
        }
    }
}

fn last_ident(tokens: TokenStream) -> Option<String> {
    match tokens.into_iter().last()? {
        TokenTree::Ident(ident) => Some(ident.to_string().trim_start_matches("r#").to_owned()),
        // What a `macro_rules!` macro passes on as an expression.
        TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::None => last_ident(group.stream()),
        _ => None,
    }
}
