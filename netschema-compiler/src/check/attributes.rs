//! Attributes against the vocabulary: their names, places and kinds of value.

use std::mem;

use netschema_layout::limits::MAX_TUPLE_ELEMENTS;
use netschema_layout::{Number, Violation, rules};

use super::{Checker, violated};
use crate::diagnostic::{Code, Diagnostic, either};
use crate::model::{Attribute, Attributes, Name, Value};
use crate::vocabulary::{BUILT_IN_AUDIENCES, BUILT_IN_RECIPIENTS, Key, Place, Takes};

impl Checker<'_, '_> {
    pub(super) fn attributes(&mut self, attributes: &Attributes, place: Place) {
        let mut seen: Vec<(Key, &Attribute)> = Vec::new();
        for attribute in &attributes.0 {
            let Some(key) = self.key(attribute, place) else { continue };
            if let Some((_, first)) = seen.iter().find(|(other, _)| *other == key) {
                let message = format!("`{}` is given twice", key.name());
                self.report(
                    Diagnostic::new(Code::REPEATED_ATTRIBUTE, attribute.span, message)
                        .label(first.span, "first given here"),
                );
                continue;
            }
            seen.push((key, attribute));
            if self.passes(|checker| checker.value(key, attribute, place)) {
                self.meaning(key, attribute, attributes);
            }
        }
        for &(other, _) in seen.iter().filter(|(key, _)| *key != Key::Skip) {
            self.conflict(attributes, Key::Skip, other, "a skipped field is not sent, so no other attribute applies");
        }
        self.conflict(attributes, Key::With, Key::Serde, "each names the field's serializer; keep one");
    }

    /// Reports `second` if both attributes are given.
    pub(super) fn conflict(&mut self, attributes: &Attributes, first: Key, second: Key, why: &str) {
        if let (Some(a), Some(b)) = (attributes.get(first), attributes.get(second)) {
            let message = format!("`{}` cannot be used with `{}`", second.name(), first.name());
            let diagnostic = Diagnostic::new(Code::CONFLICTING_ATTRIBUTES, b.span, message);
            self.report(diagnostic.label(a.span, format!("`{}` is given here", first.name())).help(why));
        }
    }

    fn key(&mut self, attribute: &Attribute, place: Place) -> Option<Key> {
        let Name { text, span } = &attribute.name;
        let is_spelled_here = |key: Key| attribute.name.is_rust() || !key.is_rust_only();
        let allowed = || {
            let keys = Key::ALL.iter().filter(|&&key| key.places().contains(&place) && is_spelled_here(key));
            keys.map(|key| key.name())
        };
        let diagnostic = match Key::parse(text) {
            None => {
                let unknown = Diagnostic::new(Code::UNKNOWN_ATTRIBUTE, *span, format!("unknown attribute `{text}`"));
                match unknown.suggest(text, allowed()) {
                    suggested if suggested.suggestion.is_some() => suggested,
                    unknown if allowed().next().is_none() => unknown.help(format!("{} takes none", place.noun())),
                    unknown => unknown.help(format!("{} takes {}", place.noun(), alternatives(allowed()))),
                }
            }
            // A schema's tuple is lowered to `elements(…)`.
            Some(key) if !is_spelled_here(key) && key != Key::Elements => {
                Diagnostic::new(Code::MISPLACED_ATTRIBUTE, *span, format!("`{text}` is only for Rust's `#[net(…)]`"))
            }
            Some(key) if !key.places().contains(&place) => {
                let homes: Vec<_> = key.places().iter().map(|place| place.noun().to_owned()).collect();
                let homes = if key.is_setting() { "a field".to_owned() } else { either(&homes) };
                Diagnostic::new(
                    Code::MISPLACED_ATTRIBUTE,
                    *span,
                    format!("`{text}` does not apply to {}", place.noun()),
                )
                .help(format!("it belongs on {homes}"))
            }
            Some(key) => return Some(key),
        };
        self.report(diagnostic);
        None
    }

    fn value(&mut self, key: Key, attribute: &Attribute, place: Place) {
        let takes = if (place, key) == (Place::Variant, Key::Default) { Takes::Flag } else { key.takes() };
        let value = &attribute.value;
        let (fits, example) = match takes {
            Takes::Flag => (matches!(value, Value::Flag), String::new()),
            Takes::Number => (value.is_number(), " = NUMBER".into()),
            Takes::Range => (is_range(value) || is_list_of(value, is_range), " = MIN..=MAX".into()),
            Takes::Literal => (is_literal(value), " = VALUE".into()),
            Takes::Choice(choices) => (is_word(value), format!(" = {}", choices[0])),
            Takes::Word => (is_word(value), " = NAME".into()),
            Takes::Words => {
                let example = if key == Key::Was { " = OLD_NAME" } else { " = owner | NAME" };
                (matches!(value, Value::Words(words) if !words.is_empty()), example.into())
            }
            Takes::Type => (matches!(value, Value::Type(_)), " = TYPE".into()),
            Takes::Nested => (matches!(value, Value::Nested(_)), "(…)".into()),
        };
        if has_error(value) {
            // The front end has reported it. Counting it keeps what depends on this attribute from being checked.
            self.errors += 1;
        } else if !fits {
            let problem = match (takes, value) {
                (Takes::Flag, _) => "takes no value",
                (_, Value::Flag) => "needs a value",
                (_, Value::Number(Number::Float(float))) if !float.is_finite() => "must be finite",
                _ => "has the wrong kind of value",
            };
            let diagnostic =
                Diagnostic::new(Code::INVALID_VALUE, attribute.span, format!("`{}` {problem}", key.name()));
            self.report(diagnostic.help(format!("write `{}{example}`", key.name())));
        }
    }

    /// Checks a value that is of the right kind, as far as no type is needed.
    fn meaning(&mut self, key: Key, attribute: &Attribute, attributes: &Attributes) {
        match (&attribute.value, key.takes()) {
            (Value::Nested(elements), _) if key == Key::Elements => self.elements(elements),
            (Value::Nested(nested), _) => self.attributes(nested, Place::Element),
            (Value::Words(words), Takes::Choice(choices)) if !choices.contains(&words[0].text.as_str()) => {
                let Name { text, span } = &words[0];
                let diagnostic =
                    Diagnostic::new(Code::INVALID_VALUE, *span, format!("`{}` cannot be `{text}`", key.name()));
                let help = format!("it is {}", alternatives(choices.iter().copied()));
                self.report(diagnostic.help(help).suggest(text, choices.iter().copied()));
            }
            (Value::Words(words), _) if key == Key::Audience => self.audience(words, attribute),
            (Value::Words(words), _) if key == Key::To => self.audience_name(&words[0], &BUILT_IN_RECIPIENTS),
            (Value::Words(words), _) if key == Key::Kind => self.object_kind(&words[0]),
            (&Value::Number(number), _) => {
                if let Some(violation) = number_violation(key, number) {
                    self.report(Diagnostic {
                        code: Code::INVALID_VALUE,
                        ..violated(violation, attributes, attribute.span)
                    });
                }
            }
            _ => {}
        }
    }

    /// Checks the contents of `elements(…)`.
    fn elements(&mut self, elements: &Attributes) {
        let mut seen = [false; MAX_TUPLE_ELEMENTS];
        for element in &elements.0 {
            let is_first = element
                .name
                .text
                .parse()
                .ok()
                .and_then(|index: usize| seen.get_mut(index))
                .is_some_and(|seen| !mem::replace(seen, true));
            match &element.value {
                Value::Nested(attributes) if is_first => self.attributes(attributes, Place::Element),
                _ => {
                    let message = "expected the position of an element that has no attributes yet, and its attributes";
                    let help = match element.name.is_rust() {
                        true => "write `elements(0(bits = 3), 2(max = 8))`",
                        false => "an element's attributes follow its type: `(u8 [bits = 3], bool)`",
                    };
                    self.report(Diagnostic::new(Code::INVALID_VALUE, element.span, message).help(help));
                }
            }
        }
    }

    fn audience(&mut self, words: &[Name], attribute: &Attribute) {
        words.iter().for_each(|word| self.audience_name(word, &BUILT_IN_AUDIENCES));
        let has = |name: &str| words.iter().any(|word| word.text == name);
        if words.len() > 1 && (has("all") || has("owner") && has("others")) {
            let diagnostic = Diagnostic::new(Code::NO_EFFECT, attribute.span, "this audience is every client");
            self.report(diagnostic.help("`|` adds audiences together, so nothing here is private"));
        }
    }

    /// In a derive, it is `protocol!` that knows the audiences.
    fn audience_name(&mut self, name: &Name, built_in: &[&str]) {
        let text = name.text.as_str();
        if !name.is_rust() && !built_in.contains(&text) && !self.audiences.contains(text) {
            let help = format!("use {}, or declare `audience {text};`", alternatives(built_in.iter().copied()));
            let diagnostic = Diagnostic::new(Code::UNKNOWN_AUDIENCE, name.span, format!("unknown audience `{text}`"));
            let known = built_in.iter().chain(self.audiences.iter().take(64)).copied();
            self.report(diagnostic.help(help).suggest(text, known));
        }
    }
}

fn number_violation(key: Key, number: Number) -> Option<Violation> {
    match key {
        Key::Priority => rules::priority(number).err(),
        Key::Rate => rules::rate(number).err(),
        Key::Burst => rules::burst(number).err(),
        Key::Expires => rules::expires(number).err(),
        Key::Timeout => rules::timeout(number).err(),
        _ => None,
    }
}

fn is_literal(value: &Value) -> bool {
    match value {
        Value::Bool(_) | Value::Text(_) => true,
        Value::List(parts) | Value::Union(parts) => parts.iter().all(is_literal),
        Value::Record { fields, .. } => fields.iter().all(|(_, value)| is_literal(value)),
        _ => matches!(value, Value::Words(path) if matches!(path.len(), 1 | 2)) || value.is_number(),
    }
}

fn is_range(value: &Value) -> bool {
    matches!(value, Value::Range(min, max) if min.is_number() && max.is_number())
}

fn is_word(value: &Value) -> bool {
    matches!(value, Value::Words(words) if words.len() == 1)
}

fn is_list_of(value: &Value, is_element: fn(&Value) -> bool) -> bool {
    matches!(value, Value::List(elements) if !elements.is_empty() && elements.iter().all(is_element))
}

pub(super) fn has_error(value: &Value) -> bool {
    match value {
        Value::Error => true,
        Value::Range(min, max) => has_error(min) || has_error(max),
        Value::List(parts) | Value::Union(parts) => parts.iter().any(has_error),
        Value::Record { fields, .. } => fields.iter().any(|(_, value)| has_error(value)),
        _ => false,
    }
}

/// Such as "`a`, `b` or `c`".
fn alternatives<'a>(words: impl Iterator<Item = &'a str>) -> String {
    either(&Vec::from_iter(words.map(|word| format!("`{word}`"))))
}
