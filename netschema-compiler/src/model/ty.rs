//! The types of fields.

use netschema_layout::{FloatType, IntType};
use proc_macro2::TokenStream;

use super::{Name, Span};

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Bool,
    Int(IntType),
    Float(FloatType),
    Math(MathType),
    String,
    Bytes,
    Token,
    Ref,
    Client,
    Tick,
    Duration,
    Option(Box<Type>),
    Array(Box<Type>, u64),
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>, Box<Type>),
    /// The attributes of its elements are in the field's `elements(…)`.
    Tuple(Vec<Type>),
    /// An item of the schema, by the name that it was declared with.
    Named(Name),
    /// A type that only rustc can resolve: any type in a derive, or an extern type that the schema does not declare.
    Rust(TokenStream),
    /// A type that the front end has reported an error for, so that the checker adds none.
    Error,
}

/// A type that is an array of `f32` unless the build maps it to one of the game's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MathType {
    Vec2,
    Vec3,
    Vec4,
    Quat,
}

impl MathType {
    pub fn components(self) -> usize {
        match self {
            Self::Vec2 => 2,
            Self::Vec3 => 3,
            Self::Vec4 | Self::Quat => 4,
        }
    }
}

impl TypeKind {
    /// The names of the built-in types that take no arguments.
    pub const SIMPLE: [&str; 22] = [
        "bool", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64", "vec2", "vec3", "vec4", "quat",
        "string", "bytes", "token", "ref", "client", "tick", "duration",
    ];

    /// The built-in types that give way to a schema's own declaration of their name.
    pub const OVERRIDABLE: [&str; 2] = ["set", "duration"];

    /// The type that one of [`TypeKind::SIMPLE`] names.
    pub fn simple(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "f32" => Self::Float(FloatType::F32),
            "f64" => Self::Float(FloatType::F64),
            "vec2" => Self::Math(MathType::Vec2),
            "vec3" => Self::Math(MathType::Vec3),
            "vec4" => Self::Math(MathType::Vec4),
            "quat" => Self::Math(MathType::Quat),
            "string" => Self::String,
            "bytes" => Self::Bytes,
            "token" => Self::Token,
            "ref" => Self::Ref,
            "client" => Self::Client,
            "tick" => Self::Tick,
            "duration" => Self::Duration,
            _ => Self::Int(IntType::ALL.into_iter().find(|int| int.name() == name)?),
        })
    }
}

impl Type {
    /// Calls `visit` with this type and every type written inside it.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Type)) {
        visit(self);
        match &self.kind {
            TypeKind::Option(inner) | TypeKind::Array(inner, _) | TypeKind::List(inner) | TypeKind::Set(inner) => {
                inner.walk(visit)
            }
            TypeKind::Tuple(elements) => elements.iter().for_each(|element| element.walk(visit)),
            TypeKind::Map(key, value) => {
                key.walk(visit);
                value.walk(visit);
            }
            _ => {}
        }
    }
}
