//! Lists what a schema declares and its description lacks, in the order that [`netschema_layout::plain`] takes it.

use std::collections::HashMap;

use netschema_compiler::model::{Case, Fields, IntType, Item, ItemKind, Type, TypeKind, Variant};
use netschema_compiler::vocabulary::Key;

/// A schema's items, by the names that they were declared with.
pub(super) type Items<'m> = HashMap<&'m str, &'m Item>;

pub(super) fn of_item(item: &Item, items: &Items<'_>, out: &mut Vec<i32>) {
    match &item.kind {
        ItemKind::Enum(variants) => {
            let values = Variant::discriminants(variants);
            for index in sorted(variants, Case::Pascal) {
                out.push(values[index] as i32);
                of_fields(&variants[index].fields, items, out);
            }
        }
        ItemKind::Flags(flags) => {
            let values = Variant::flag_values(flags);
            out.extend(sorted(flags, Case::Shouty).into_iter().map(|index| values[index].trailing_zeros() as i32));
        }
        kind => kind.fields().into_iter().for_each(|fields| of_fields(fields, items, out)),
    }
}

/// The indices of variants or flags, in the order of their descriptor.
pub(super) fn sorted(variants: &[Variant], case: Case) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..variants.len());
    indices.sort_by_cached_key(|&index| variants[index].name.converted(case));
    indices
}

fn of_fields(fields: &Fields, items: &Items<'_>, out: &mut Vec<i32>) {
    let sent = fields.list.iter().filter(|field| !field.attributes.has(Key::Skip));
    let positions: HashMap<_, _> = sent.map(|field| &field.name.text).zip(0..).collect();
    for field in fields.on_wire() {
        out.extend([positions[&field.name.text], field.attributes.has(Key::NotifyElements).into()]);
        of_type(&field.ty, items, out);
    }
}

pub(super) fn of_type(ty: &Type, items: &Items<'_>, out: &mut Vec<i32>) {
    match &ty.kind {
        TypeKind::Int(int) => out.push(*int as i32),
        TypeKind::Bytes => out.push(IntType::U8 as i32),
        TypeKind::Option(inner) | TypeKind::Array(inner, _) | TypeKind::List(inner) | TypeKind::Set(inner) => {
            of_type(inner, items, out);
        }
        TypeKind::Map(key, value) => [key, value].into_iter().for_each(|part| of_type(part, items, out)),
        TypeKind::Tuple(elements) => {
            for (position, element) in (0..).zip(elements) {
                out.extend([position, 0]);
                of_type(element, items, out);
            }
        }
        TypeKind::Named(name) => of_item(items[name.text.as_str()], items, out),
        _ => {}
    }
}
