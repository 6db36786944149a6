//! The names in a default that has parts. The rules about values refuse most wrong names too, but cannot say which
//! name is wrong.

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Case, Fields, ItemKind, Name, Type, TypeKind, Value, Variant};

impl Checker<'_, '_> {
    pub(super) fn default_names(&mut self, ty: &Type, value: &Value) {
        match (&ty.kind, value) {
            (TypeKind::Tuple(types), Value::List(values)) => {
                types.iter().zip(values).for_each(|(ty, value)| self.default_names(ty, value));
            }
            // One list may be the default of each element, and only the rules about values can tell.
            (TypeKind::Array(inner, _), Value::List(_)) if !matches!(inner.kind, TypeKind::Named(_)) => {}
            (TypeKind::Array(inner, _) | TypeKind::List(inner), Value::List(values)) => {
                values.iter().for_each(|value| self.default_names(inner, value));
            }
            (TypeKind::Option(inner) | TypeKind::Array(inner, _), _) => self.default_names(inner, value),
            (TypeKind::Named(_), Value::Union(flags)) => flags.iter().for_each(|flag| self.default_names(ty, flag)),
            (TypeKind::Named(name), _) => self.names_in_item(name, value),
            _ => {}
        }
    }

    fn names_in_item(&mut self, ty: &Name, value: &Value) {
        let Some(item) = self.graph.find(ty).map(|index| &self.graph.items[index]) else { return };
        match (&item.kind, value) {
            (ItemKind::Enum(_) | ItemKind::Flags(_), Value::Words(path))
                if let [owner, _] = &path[..]
                    && owner.text != ty.text =>
            {
                let message = format!("expected a variant of `{}`, found one of `{}`", ty.text, owner.text);
                let error = Diagnostic::new(Code::INVALID_VALUE, owner.span, message);
                self.report(Diagnostic { suggestion: Some(ty.text.clone()), ..error });
            }
            (ItemKind::Enum(variants) | ItemKind::Flags(variants), Value::Words(path)) => {
                path.last().into_iter().for_each(|name| _ = self.variant_named(ty, variants, name));
            }
            (ItemKind::Enum(variants), Value::Record { name: Some(name), fields: given }) => {
                if let Some(variant) = self.variant_named(ty, variants, name) {
                    self.given_fields(&variant.name, &variant.fields, given);
                }
            }
            (kind, Value::Record { fields: given, .. }) => {
                kind.fields().into_iter().for_each(|fields| self.given_fields(ty, fields, given));
            }
            _ => {}
        }
    }

    fn variant_named<'v>(&mut self, ty: &Name, variants: &'v [Variant], name: &Name) -> Option<&'v Variant> {
        let found = variants.iter().find(|it| it.name.converted(Case::Pascal) == name.converted(Case::Pascal));
        if found.is_none() {
            self.no_such_member(ty, name, variants.iter().map(|variant| &variant.name));
        }
        found
    }

    fn given_fields(&mut self, owner: &Name, fields: &Fields, given: &[(Name, Value)]) {
        let sent = fields.on_wire();
        for (name, value) in given {
            match sent.iter().find(|field| field.name.converted(Case::Snake) == name.converted(Case::Snake)) {
                Some(field) => self.default_names(&field.ty, value),
                None => self.no_such_member(owner, name, sent.iter().map(|field| &field.name)),
            }
        }
    }

    fn no_such_member<'n>(&mut self, owner: &Name, name: &Name, members: impl Iterator<Item = &'n Name>) {
        let message = format!("`{}` sends nothing by the name `{}`", owner.text, name.text);
        let error = Diagnostic::new(Code::INVALID_VALUE, name.span, message);
        self.report(error.suggest(&name.text, members.map(|member| member.text.as_str())));
    }
}
