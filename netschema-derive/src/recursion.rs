//! Finds a type that contains itself, which rustc would report as a cycle among constants.
//!
//! A macro sees only how one type is spelled. It therefore looks only inside the standard containers, since another
//! generic type may not send its argument.

use netschema_compiler::model::{Attributes, Value};
use netschema_compiler::vocabulary::Key;
use proc_macro2::Ident;
use syn::{GenericArgument, PathArguments, Type};

const CONTAINERS: [&str; 10] =
    ["Box", "Arc", "Option", "Result", "Vec", "VecDeque", "BTreeSet", "HashSet", "BTreeMap", "HashMap"];

/// The error for a field of the type `owner`, if the field would send a value of that type.
pub(crate) fn check(owner: &Ident, ty: &Type, attributes: &Attributes) -> Option<syn::Error> {
    let used = find(owner, ty).filter(|_| !is_diverted(attributes))?;
    let help = "every type needs a largest size, even through a box, a list or an option; link objects with a `NetId`, \
                or elements by their index, or send the field with `serde, max = N`";
    Some(syn::Error::new(used.span(), format!("`{owner}` contains itself\nhelp: {help}")))
}

/// Whether some part of the field is not sent as its own type.
fn is_diverted(attributes: &Attributes) -> bool {
    [Key::Skip, Key::Via, Key::With, Key::Serde].into_iter().any(|key| attributes.has(key))
        || attributes.0.iter().any(|it| matches!(&it.value, Value::Nested(nested) if is_diverted(nested)))
}

fn find<'a>(owner: &Ident, ty: &'a Type) -> Option<&'a Ident> {
    match ty {
        Type::Array(array) => find(owner, &array.elem),
        Type::Slice(slice) => find(owner, &slice.elem),
        Type::Group(group) => find(owner, &group.elem),
        Type::Paren(paren) => find(owner, &paren.elem),
        Type::Tuple(tuple) => tuple.elems.iter().find_map(|element| find(owner, element)),
        Type::Path(path) if path.qself.is_none() => {
            let (last, is_local) = (path.path.segments.last()?, path.path.segments.len() == 1);
            match &last.arguments {
                _ if is_local && (last.ident == *owner || last.ident == "Self") => Some(&last.ident),
                PathArguments::AngleBracketed(list) if CONTAINERS.iter().any(|name| last.ident == name) => list
                    .args
                    .iter()
                    .find_map(|it| if let GenericArgument::Type(ty) = it { find(owner, ty) } else { None }),
                _ => None,
            }
        }
        _ => None,
    }
}
