//! Spells names, comments and literals so that they mean the same in C and in C++, whatever their author wrote.

use std::collections::HashSet;

use netschema_layout::FloatType;

/// The keywords of C and C++, and the macros in lower case that compilers and common headers define.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await \
    co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue contract_assert \
    decltype default delete do double dynamic_cast else enum errno explicit export extern false far float for friend \
    goto i386 if imaginary inline int interface linux long mips mutable namespace near new noexcept noreturn not not_eq \
    nullptr operator or or_eq pascal private protected public register reinterpret_cast requires restrict return short \
    signed sizeof small sparc static static_assert static_cast stderr stdin stdout struct sun switch template this \
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void \
    volatile while xor xor_eq NULL";

fn is_reserved(name: &str) -> bool {
    // The macros of <stdint.h> start with one of these words, which may have a width after it.
    let first_word = name.split('_').next().unwrap_or_default().trim_end_matches(|it: char| it.is_ascii_digit());
    let is_limit =
        "INT UINT INTMAX UINTMAX INTPTR UINTPTR SIZE PTRDIFF SIG WCHAR WINT".split(' ').any(|it| it == first_word)
            && ["_MIN", "_MAX", "_WIDTH", "_C"].iter().any(|it| name.ends_with(it));
    let is_the_librarys = name.to_ascii_lowercase().starts_with("netschema") && !name.ends_with('_');
    is_limit || is_the_librarys || name.ends_with("_t") || RESERVED.split_whitespace().any(|word| word == name)
}

/// The name of a field in its struct.
pub(super) fn member(name: &str) -> String {
    match name {
        _ if name.starts_with(|first: char| first.is_ascii_digit()) => format!("_{name}"),
        _ if is_reserved(name) => format!("{name}_"),
        _ => name.to_owned(),
    }
}

/// The names that are taken in one scope. C has no namespaces, so names that are joined from parts can meet.
#[derive(Default)]
pub(super) struct Scope(HashSet<String>);

impl Scope {
    /// Returns `wanted`, with a number after it if it is taken.
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let (mut name, mut number) = (member(wanted), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = member(&format!("{wanted}_{number}"));
        }
        name
    }
}

/// A comment with a line for each of `lines`.
pub(super) fn comment(lines: &[impl AsRef<str>], indent: &str) -> String {
    let line = |line: &str| {
        // Compilers warn of characters that reorder text, and of `??/`, which is a backslash.
        let is_unsafe = |it: char| {
            it.is_control() || matches!(it, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let line = line.replace(is_unsafe, " ").replace("??", "? ?").replace("??", "? ?");
        let line = line.trim_end();
        // A backslash at the end would take the next line into the comment.
        format!("{indent}///{line}{}\n", if line.ends_with('\\') { "." } else { "" })
    };
    lines.iter().map(|it| line(it.as_ref())).collect()
}

/// The longest string literal that every C compiler must accept.
pub(super) const MAX_LITERAL_BYTES: usize = 4095;

pub(super) fn string(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(bytes.iter().map(escape)))
}

pub(super) fn int(value: i128) -> String {
    match value {
        // The digits of the least value are too large for its own type.
        _ if value == i64::MIN.into() => "INT64_MIN".into(),
        _ if value == i32::MIN.into() => "INT32_MIN".into(),
        _ if value > i64::MAX.into() => format!("UINT64_C({value})"),
        _ => value.to_string(),
    }
}

pub(super) fn float(ty: FloatType, value: f64) -> String {
    match ty {
        // `INFINITY` would need <math.h>, which has many names that a schema could meet.
        _ if value.is_infinite() => format!("({})({:?} * 1e300)", float_type(ty), 1e300_f64.copysign(value)),
        FloatType::F32 => format!("{:?}f", value as f32),
        FloatType::F64 => format!("{value:?}"),
    }
}

pub(super) fn float_type(ty: FloatType) -> &'static str {
    if ty == FloatType::F32 { "float" } else { "double" }
}

/// The elements of an initializer, a few on each line.
pub(super) fn rows(elements: impl Iterator<Item = String>, per_row: usize, indent: &str) -> String {
    Vec::from_iter(elements).chunks(per_row).map(|row| format!("{indent}{},\n", row.join(", "))).collect()
}
