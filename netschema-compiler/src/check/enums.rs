//! Enums and sets of flags.

use std::collections::HashMap;

use netschema_layout as layout;
use netschema_layout::{Body, FlagList};

use super::attributes::has_error;
use super::names::Scope;
use super::renames::was;
use super::{Checker, violated};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Case, Item, Number, Value, Variant};
use crate::vocabulary::{Key, Place};

impl<'a, 'm> Checker<'a, 'm> {
    pub(super) fn variants(&mut self, item: &'a Item, variants: &'a [Variant]) -> Option<Body<'m>> {
        if variants.is_empty() {
            let diagnostic =
                Diagnostic::new(Code::EMPTY_ENUM, item.name.span, format!("`{}` has no variants", item.name.text));
            self.report(
                diagnostic.help("a client reads the wire default until it is sent a value, so there must be one"),
            );
            return None;
        }
        let mut scope = Scope::default();
        for variant in variants {
            self.declare(&mut scope, &variant.name, Case::Pascal);
            self.attributes(&variant.attributes, Place::Variant);
        }
        let mut defaults = variants.iter().filter_map(|variant| variant.attributes.get(Key::Default));
        if let (Some(first), Some(second)) = (defaults.next(), defaults.next()) {
            let diagnostic =
                Diagnostic::new(Code::REPEATED_ATTRIBUTE, second.span, "two variants are marked `default`");
            self.report(diagnostic.label(first.span, "the first is here"));
        }
        let (sorted, default) = Variant::on_wire(variants);
        let (arena, discriminants) = (self.arena, self.discriminants(item, variants));
        let describe = |variant: &'a Variant| {
            let fields = self.fields(item, &variant.fields, Place::VariantField)?;
            let discriminant = discriminants.get(variant.name.text.as_str()).copied();
            let (was, unknown) = (was(&variant.attributes, Case::Pascal, arena), variant.attributes.has(Key::Unknown));
            Some(layout::Variant {
                name: arena.text(variant.name.converted(Case::Pascal)),
                fields,
                discriminant,
                was,
                unknown,
            })
        };
        Some(Body::Enum { variants: arena.all(sorted.into_iter().map(describe))?, default: default as u32 })
    }

    /// The discriminant of each variant by its name, if the schema gives any.
    fn discriminants(&mut self, item: &Item, variants: &'a [Variant]) -> HashMap<&'a str, i128> {
        if item.name.is_rust() || !Variant::have_values(variants) {
            return HashMap::new();
        }
        if let Some(variant) = variants.iter().find(|variant| !variant.fields.list.is_empty()) {
            let message = format!(
                "`{}` has fields, so the variants of `{}` cannot have values",
                variant.name.text, item.name.text
            );
            let diagnostic = Diagnostic::new(Code::INVALID_DISCRIMINANT, variant.name.span, message);
            self.report(
                diagnostic.help("only an enum without fields can be cast to a number; the values are not sent"),
            );
        }
        let values = Variant::discriminants(variants);
        let rule = "a variant's value is a whole number that fits an `i32`";
        self.values(variants, &values, |value| i32::try_from(value).is_ok(), rule);
        variants.iter().map(|variant| variant.name.text.as_str()).zip(values).collect()
    }

    pub(super) fn flags(&mut self, item: &Item, flags: &'a [Variant]) -> Option<Body<'m>> {
        if item.name.is_rust() {
            return None;
        }
        let values = Variant::flag_values(flags);
        let is_sound = self.passes(|checker| {
            checker.flag_names(flags);
            let rule = "a flag's value is one of 64 bits, from `1 << 0` to `1 << 63`";
            checker.values(flags, &values, |value| u64::try_from(value).is_ok_and(u64::is_power_of_two), rule);
        });
        if !is_sound {
            return None;
        }
        let mut list = FlagList::EMPTY;
        for (flag, value) in flags.iter().zip(values) {
            let name = self.arena.text(flag.name.converted(Case::Shouty));
            list.add(name, value as u128);
            list.rename(name, was(&flag.attributes, Case::Shouty, self.arena));
        }
        match list.finish() {
            Ok(flags) => Some(Body::Flags(self.arena.slice(flags.iter().copied()))),
            Err(violation) => {
                self.report(violated(violation, &item.attributes, item.name.span));
                None
            }
        }
    }

    fn flag_names(&mut self, flags: &'a [Variant]) {
        let (mut scope, mut by_letters) = (Scope::default(), HashMap::new());
        for Variant { name, attributes, .. } in flags {
            self.attributes(attributes, Place::Flag);
            // A default may spell a flag in any case, so the letters alone must tell flags apart.
            let similar = by_letters.insert(name.converted(Case::Shouty).replace('_', ""), name);
            if let (true, Some(similar)) =
                (self.passes(|checker| checker.declare(&mut scope, name, Case::Shouty)), similar)
            {
                let message = format!("`{}` and `{}` have the same letters", similar.text, name.text);
                let diagnostic = Diagnostic::new(Code::DUPLICATE_NAME, name.span, message);
                self.report(diagnostic.label(similar.span, "the other is declared here").help("rename one of them"));
            }
        }
    }

    /// Reports the first of `values` that repeats another or breaks the `rule`. Those after it may only follow from it.
    fn values(&mut self, variants: &[Variant], values: &[i128], is_valid: fn(i128) -> bool, rule: &str) {
        let mut seen = HashMap::new();
        for (variant, &value) in variants.iter().zip(values) {
            let (written, span) =
                variant.value.as_ref().map_or((None, variant.name.span), |(it, span)| (Some(it), *span));
            let diagnostic = match written {
                Some(written) if has_error(written) => {
                    // The front end has reported it.
                    self.errors += 1;
                    return;
                }
                _ if !matches!(written, None | Some(Value::Number(Number::Int(_)))) || !is_valid(value) => {
                    Diagnostic::new(Code::INVALID_DISCRIMINANT, span, rule)
                }
                _ if let Some(first) = seen.insert(value, &variant.name) => {
                    let message = format!("`{}` and `{}` both have the value {value}", first.text, variant.name.text);
                    Diagnostic::new(Code::INVALID_DISCRIMINANT, span, message).label(first.span, "the other is here")
                }
                _ => continue,
            };
            return self.report(diagnostic);
        }
    }
}
