//! Resolves the names of types, and expands aliases.

use netschema_layout::limits::MAX_TUPLE_ELEMENTS;

use super::merge::{inherit, within};
use super::scope::GENERIC;
use super::{Lowering, arithmetic, circular};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attribute, Attributes, Name, Span, Type, TypeKind, Value};
use crate::schema::limits;
use crate::schema::syntax::{self, Argument, Item, ItemKind, TypeForm};
use crate::vocabulary::Key;

/// What other languages call the built-in types.
const FOREIGN_NAMES: [(&str, &str); 19] = [
    ("int", "i32"),
    ("uint", "u32"),
    ("usize", "u32"),
    ("byte", "u8"),
    ("float", "f32"),
    ("double", "f64"),
    ("boolean", "bool"),
    ("str", "string"),
    ("Vec", "list"),
    ("HashMap", "map"),
    ("BTreeMap", "map"),
    ("HashSet", "set"),
    ("BTreeSet", "set"),
    ("Duration", "duration"),
    ("optional", "option"),
    ("NetId", "ref"),
    ("ClientId", "client"),
    ("Vector3", "vec3"),
    ("Quaternion", "quat"),
];

/// What to write in place of a type that other languages have, and that no built-in type equals.
fn substitute(name: &str) -> Option<String> {
    let vector = |prefix: &str, element: &str| {
        let len = name.to_lowercase().strip_prefix(prefix)?.parse::<u8>().ok().filter(|len| (2..=4).contains(len))?;
        Some(format!("a vector of `{element}` is written `array<{element}, {len}>`"))
    };
    match name {
        "f16" | "half" => {
            Some("a float of 16 bits is an `f32` with a range: `f32 [range = -1..=1, bits = 16]`".to_owned())
        }
        "u128" | "i128" => Some("the widest integers have 64 bits; use two, as in `array<u64, 2>`".to_owned()),
        _ => vector("ivec", "i32").or_else(|| vector("uvec", "u32")).or_else(|| vector("dvec", "f64")),
    }
}

impl<'a> Lowering<'a> {
    /// The type of a field or a reply. Its attributes, from wherever they were written, are added to `attributes`.
    pub(super) fn field_type(&mut self, written: &'a syntax::Type, attributes: &mut Attributes) -> Type {
        let ty = self.ty(written, attributes);
        self.resolve_defaults(&ty, attributes);
        ty
    }

    /// Finds the mistakes in an alias even if nothing uses it.
    pub(super) fn check_alias(&mut self, alias: &'a Item) {
        if let ItemKind::Alias(target) = &alias.kind {
            self.expanding.push(&alias.name);
            self.field_type(target, &mut Attributes::default());
            self.expanding.pop();
        }
    }

    pub(super) fn ty(&mut self, written: &'a syntax::Type, attributes: &mut Attributes) -> Type {
        let mut kind = TypeKind::Error;
        let is_too_deep = self.expanding.len() + self.tuples > limits::DEPTH;
        if is_too_deep {
            let message = format!("types and aliases are nested deeper than the limit of {}", limits::DEPTH);
            let span = self.expanding.first().map_or(written.span, |outermost| outermost.span);
            self.diagnostics.push(Diagnostic::new(Code::INPUT_OVER_LIMIT, span, message));
        }
        if self.grow(1, written.span) && !is_too_deep {
            inherit(attributes, self.attributes(&written.attributes));
            match &written.form {
                TypeForm::Named(name, arguments) => {
                    self.expanding.push(name);
                    kind = self.kind(name, arguments, written.span, attributes);
                    self.expanding.pop();
                }
                TypeForm::Tuple(elements) => {
                    self.tuples += 1;
                    kind = self.tuple(elements, written.span, attributes);
                    self.tuples -= 1;
                }
            }
        }
        Type { kind, span: written.span }
    }

    /// Spells `(T [a], U)` as a derive does: `(T, U) [elements(0(a))]`.
    fn tuple(&mut self, elements: &'a [syntax::Type], span: Span, attributes: &mut Attributes) -> TypeKind {
        if elements.len() > MAX_TUPLE_ELEMENTS {
            let message = format!("a tuple may have at most {MAX_TUPLE_ELEMENTS} elements");
            self.diagnostics.push(Diagnostic::new(Code::OVER_LIMIT, span, message).help("declare a struct"));
            return TypeKind::Error;
        }
        within(attributes, Key::Elements.name(), span, |all| {
            let element = |(index, ty): (usize, &'a syntax::Type)| {
                within(all, &index.to_string(), ty.span, |own| self.ty(ty, own))
            };
            TypeKind::Tuple(elements.iter().enumerate().map(element).collect())
        })
    }

    fn kind(&mut self, written: &Name, arguments: &'a [Argument], span: Span, attributes: &mut Attributes) -> TypeKind {
        let name = written.text.as_str();
        let has_settings = Key::ALL.iter().any(|&key| key.is_setting() && attributes.has(key));
        let only_each = attributes.is_only_each();
        // An option or an array passes on its own attributes to what it holds, unless they are in `each(…)`.
        let mut held = |this: &mut Self, ty: &'a syntax::Type, key: Option<Key>| match key {
            Some(key) => Box::new(within(attributes, key.name(), ty.span, |nested| this.ty(ty, nested))),
            None => Box::new(this.ty(ty, attributes)),
        };
        match (name, arguments) {
            ("option", [Argument::Type(inner)]) => TypeKind::Option(held(self, inner, only_each.then_some(Key::Each))),
            ("array", [Argument::Type(element), length]) => {
                let element = held(self, element, (only_each || !has_settings).then_some(Key::Each));
                self.length(length).map_or(TypeKind::Error, |length| TypeKind::Array(element, length))
            }
            ("list", [Argument::Type(element)]) => TypeKind::List(held(self, element, Some(Key::Each))),
            ("set", [Argument::Type(element)]) => TypeKind::Set(held(self, element, Some(Key::Each))),
            ("map", [Argument::Type(key), Argument::Type(value)]) => {
                TypeKind::Map(held(self, key, Some(Key::MapKey)), held(self, value, Some(Key::Each)))
            }
            ("ref", [Argument::Type(kind)]) if kind.attributes.is_empty() && kind.bare_name().is_some() => {
                let (name, value) = (Name::new(Key::Kind.name(), kind.span), Vec::from_iter(kind.bare_name().cloned()));
                attributes.0.push(Attribute { name, value: Value::Words(value), span: kind.span });
                TypeKind::Ref
            }
            (_, arguments) => {
                let message = match GENERIC.iter().find(|(generic, _)| *generic == name && !self.overrides(name)) {
                    Some((_, form)) => format!("`{name}` is written `{form}`"),
                    None if name == "ref" && !arguments.is_empty() => {
                        "`ref` is written `ref` or `ref<Object>`".to_owned()
                    }
                    None => match self.plain(written, attributes) {
                        kind if arguments.is_empty() || matches!(kind, TypeKind::Error) => return kind,
                        _ => format!("`{name}` takes no arguments"),
                    },
                };
                self.diagnostics.push(Diagnostic::new(Code::TYPE_ARGUMENTS, span, message));
                TypeKind::Error
            }
        }
    }

    /// Whether the schema or the build has a type of its own in place of the built-in type `name`.
    fn overrides(&self, name: &str) -> bool {
        let is_type =
            |item: &Item| !matches!(item.kind, ItemKind::Const { .. } | ItemKind::Protocol | ItemKind::Rpc { .. });
        TypeKind::OVERRIDABLE.contains(&name)
            && (self.scope.get(name).is_some_and(is_type) || self.extern_types.contains_key(name))
    }

    /// The type that a name without arguments stands for.
    fn plain(&mut self, name: &Name, attributes: &mut Attributes) -> TypeKind {
        if let Some(kind) = TypeKind::simple(&name.text).filter(|_| !self.overrides(&name.text)) {
            return kind;
        }
        let Some(Item { kind: ItemKind::Alias(target), .. }) = self.scope.get(&name.text) else {
            return self.declared(name);
        };
        let enclosing = &self.expanding[..self.expanding.len() - 1];
        let Some(first) = enclosing.iter().position(|outer| outer.text == name.text) else {
            return self.ty(target, attributes).kind;
        };
        // The cycle is met from each of its members and each of their uses, and reported from one.
        let cycle = enclosing[first..].iter().map(|outer| outer.text.as_str());
        let aliases = cycle.filter(|outer| self.scope.get(outer).is_some());
        if aliases.clone().min() == Some(&name.text) {
            self.diagnostics.push(circular(name, aliases));
        }
        TypeKind::Error
    }

    /// The type that an item or the build declares.
    pub(super) fn declared(&mut self, name: &Name) -> TypeKind {
        let error = match (self.scope.get(&name.text), self.extern_types.get(&name.text)) {
            (Some(Item { kind: ItemKind::Broken, .. }), _) => return TypeKind::Error,
            (Some(Item { kind: ItemKind::Const { .. }, name: declared, .. }), _) => Diagnostic::new(
                Code::WRONG_KIND_OF_TYPE,
                name.span,
                format!("`{}` is a constant, not a type", name.text),
            )
            .label(declared.span, "it is declared here"),
            (Some(Item { kind: ItemKind::Alias(_), name: declared, .. }), _) => {
                let message = format!("`{}` is an alias, not an object or a state", name.text);
                Diagnostic::new(Code::WRONG_KIND_OF_TYPE, name.span, message)
                    .label(declared.span, "it is declared here")
            }
            (Some(_), _) => return TypeKind::Named(name.clone()),
            (None, Some(path)) => return TypeKind::Rust(path.clone()),
            (None, None) => {
                let error =
                    Diagnostic::new(Code::UNKNOWN_TYPE, name.span, format!("cannot find the type `{}`", name.text));
                match FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == name.text) {
                    Some(&(_, ours)) => Diagnostic { suggestion: Some(ours.to_owned()), ..error },
                    None if let Some(help) = substitute(&name.text) => error.help(help),
                    None => {
                        self.diagnostics.push_unknown(error, &name.text, self.scope.types());
                        return TypeKind::Error;
                    }
                }
            }
        };
        self.diagnostics.push(error);
        TypeKind::Error
    }

    fn length(&mut self, argument: &Argument) -> Option<u64> {
        let (value, span) = match argument {
            Argument::Value(expr) => (self.evaluate(expr), expr.span),
            Argument::Type(ty) if let (Some(name), []) = (ty.bare_name(), &ty.attributes[..]) => {
                (self.constant(name), ty.span)
            }
            Argument::Type(ty) => (Value::Flag, ty.span),
        };
        let length = match arithmetic::canonical(value) {
            Value::Error => return None,
            Value::Number(number) => number.whole_in(0, u64::MAX.into()),
            _ => None,
        };
        if length.is_none() {
            let message = "the length of an array is a whole number that is not negative";
            self.diagnostics.push(Diagnostic::new(Code::TYPE_ARGUMENTS, span, message));
        }
        length.map(|length| length as u64)
    }
}
