//! Gives each declaration a C# name. All are in `PascalCase`, so none is a keyword.

use heck::ToUpperCamelCase;

use crate::backend::model::{Body, Field, Model, TypeDef, Variant};
pub(super) use crate::backend::scope::Scope;

/// What every generated struct has or inherits. C# allows neither a field nor the struct itself to share such a name.
const MEMBERS: [&str; 8] =
    ["Default", "Equals", "Finalize", "GetHashCode", "GetType", "MemberwiseClone", "ReferenceEquals", "ToString"];

/// The scope of the members of the type `owner`.
pub(super) fn scope_inside(owner: &str) -> Scope {
    Scope::reserving(MEMBERS.into_iter().chain([owner]))
}

pub(super) fn pascal(name: &str) -> String {
    name.to_upper_camel_case()
}

pub(super) struct Names {
    pub namespace: String,
    pub client: String,
    pub kinds: String,
    pub constants: String,
    /// For each of the model's types.
    pub types: Vec<TypeNames>,
}

pub(super) struct TypeNames {
    pub name: String,
    pub fields: Vec<String>,
    /// Only an enum that has fields is a union.
    pub union: Option<UnionNames>,
}

/// A union is a struct with a tag, and with a field for each variant that has fields.
pub(super) struct UnionNames {
    pub tag_type: String,
    pub tag: String,
    /// For each variant, the field that holds its payload, and the payload's struct.
    pub payloads: Vec<Option<(String, TypeNames)>>,
}

impl Names {
    pub(super) fn new(model: &Model<'_>) -> Self {
        // The schema's own names come first, so that a generated name gives way to them.
        let mut scope = scope_inside("");
        let declared = Vec::from_iter(model.types.iter().map(|ty| scope.claim(&ty.name)));
        let is_taken = ["Netschema", "System"].contains(&model.name);
        Self {
            namespace: format!("{}{}", model.name, if is_taken { "_" } else { "" }),
            client: scope.claim(format!("{}Client", model.name)),
            kinds: scope.claim(format!("{}Kind", model.name)),
            constants: scope.claim("Constants"),
            types: model.types.iter().zip(declared).map(|(ty, name)| TypeNames::of(ty, name, &mut scope)).collect(),
        }
    }
}

impl TypeNames {
    fn of(ty: &TypeDef<'_>, name: String, types: &mut Scope) -> Self {
        let union = match &ty.body {
            Body::Enum(variants) if variants.iter().any(|variant| !variant.fields.is_empty()) => {
                Some(UnionNames::new(&name, variants, types))
            }
            _ => None,
        };
        Self { union, ..Self::of_struct(name, ty.fields()) }
    }

    fn of_struct(name: String, fields: &[Field<'_>]) -> Self {
        let mut scope = scope_inside(&name);
        let fields = fields.iter().map(|field| match field.name.parse::<usize>() {
            Ok(_) if fields.len() == 1 => scope.claim("Value"),
            Ok(position) => scope.claim(format!("Item{}", position + 1)),
            Err(_) => scope.claim(pascal(field.name)),
        });
        Self { fields: fields.collect(), name, union: None }
    }
}

impl UnionNames {
    fn new(name: &str, variants: &[Variant<'_>], types: &mut Scope) -> Self {
        let mut members = scope_inside(name);
        let (tag_type, tag) = (types.claim(format!("{name}Kind")), members.claim("Kind"));
        let payloads = variants.iter().map(|variant| {
            (!variant.fields.is_empty()).then(|| {
                let payload = types.claim(format!("{name}{}", variant.name));
                (members.claim(variant.name), TypeNames::of_struct(payload, &variant.fields))
            })
        });
        Self { tag_type, tag, payloads: payloads.collect() }
    }
}
