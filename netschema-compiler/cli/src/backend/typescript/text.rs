//! Writes a schema's names, comments and strings so that they stay what they are in TypeScript.

use heck::ToLowerCamelCase;

use crate::backend::model::{Docs, Field};
pub(super) use crate::backend::scope::Scope;

pub(super) fn camel(name: &str) -> String {
    name.to_lower_camel_case()
}

/// Whether these are the fields of a tuple struct or a tuple variant.
pub(super) fn is_tuple(fields: &[Field<'_>]) -> bool {
    fields.first().is_some_and(|field| field.name.starts_with(|first: char| first.is_ascii_digit()))
}

/// The property of each field of a struct. A tuple struct is an array.
pub(super) fn struct_keys(fields: &[Field<'_>]) -> Vec<String> {
    let (mut scope, is_tuple) = (Scope::default(), is_tuple(fields));
    let key = |(position, field): (usize, &Field<'_>)| if is_tuple { position.to_string() } else { camel(field.name) };
    fields.iter().enumerate().map(key).map(|key| scope.claim(key)).collect()
}

/// The property of each field of a variant, which lies beside the property `type`.
pub(super) fn variant_keys(fields: &[Field<'_>]) -> Vec<String> {
    let mut scope = Scope::reserving(["type"]);
    let key = |field: &Field<'_>| match (is_tuple(fields), fields.len()) {
        (true, 1) => "value".to_owned(),
        (true, _) => format!("value{}", field.name),
        (false, _) => camel(field.name),
    };
    fields.iter().map(|field| scope.claim(key(field))).collect()
}

/// A string literal.
pub(super) fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A number, which may be infinite.
pub(super) fn number(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").replace("inf", "$.INFINITY")
}

/// Text for the inside of a comment. The compiler would act on a tag such as `@ts-expect-error` or `@internal`.
pub(super) fn escape_comment(text: &str) -> String {
    let is_break = |character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}');
    text.replace(is_break, " ").replace("*/", "*\\/").replace('@', "\\@")
}

/// A doc comment whose lines start with `indent`, or nothing.
pub(super) fn comment(docs: Docs<'_>, indent: &str) -> String {
    let lines = Vec::from_iter(docs.iter().map(|line| escape_comment(line.strip_prefix(' ').unwrap_or(line))));
    match lines.as_slice() {
        [] => String::new(),
        [line] => format!("{indent}/** {line} */\n"),
        _ => {
            let body =
                String::from_iter(lines.iter().map(|line| format!("{indent} * {line}").trim_end().to_owned() + "\n"));
            format!("{indent}/**\n{body}{indent} */\n")
        }
    }
}

pub(super) fn commas(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// An object literal on one line.
pub(super) fn object(properties: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    let properties = commas(properties.into_iter().map(|(key, value)| format!("{}: {value}", key.as_ref())));
    if properties.is_empty() { "{}".to_owned() } else { format!("{{ {properties} }}") }
}
