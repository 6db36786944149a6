//! What a back end needs to know of a schema, with every value laid out in the plain format.
//!
//! Names are ASCII identifiers, spelled as in the generated Rust: `PascalCase` for types and variants, `snake_case` for
//! fields, and `SHOUTY_CASE` for flags and constants. They are distinct in that spelling only, and may be keywords of the
//! target language. Doc comments and strings are the author's text, which a back end must escape.

use netschema_compiler::model::MathType;
use netschema_layout::{Callers, FloatType, IntType, Recipients, Routing};

/// The lines of a doc comment, each without its `///`.
pub(crate) type Docs<'m> = &'m [String];

#[derive(Debug)]
pub(crate) struct Model<'m> {
    /// The protocol's name.
    pub name: &'m str,
    pub docs: Docs<'m>,
    /// The name of the root file, without its folder.
    pub file_name: String,
    /// What generated code embeds, and gives to `Schema::load`.
    pub bundle: Vec<u8>,
    pub constants: Vec<Constant<'m>>,
    /// Every struct, enum, set of flags, state, input and list of arguments. Each comes after the types that it holds.
    pub types: Vec<TypeDef<'m>>,
    /// In each of these four, a member's index is its id.
    pub states: Vec<State>,
    pub kinds: Vec<ObjectKind<'m>>,
    /// Indices into `types`.
    pub inputs: Vec<usize>,
    pub rpcs: Vec<Rpc<'m>>,
}

#[derive(Debug)]
pub(crate) struct Constant<'m> {
    pub name: String,
    pub docs: Docs<'m>,
    pub value: ConstantValue<'m>,
}

#[derive(Debug)]
pub(crate) enum ConstantValue<'m> {
    Bool(bool),
    Int(IntType, i128),
    Float(FloatType, f64),
    Text(&'m str),
    Math(MathType, Vec<f32>),
}

#[derive(Debug)]
pub(crate) struct TypeDef<'m> {
    pub name: String,
    pub docs: Docs<'m>,
    pub size: usize,
    pub body: Body<'m>,
    /// The wire default.
    pub default: Value,
}

#[derive(Debug)]
pub(crate) enum Body<'m> {
    Struct(Vec<Field<'m>>),
    /// An `i32` at offset 0 has the value of the variant. The variants are as declared.
    Enum(Vec<Variant<'m>>),
    /// The flags are as declared.
    Flags(IntType, Vec<Flag<'m>>),
}

impl<'m> TypeDef<'m> {
    /// Its fields, if it is a struct.
    pub(crate) fn fields(&self) -> &[Field<'m>] {
        if let Body::Struct(fields) = &self.body { fields } else { &[] }
    }
}

/// A field that is sent. Fields are listed as declared, which is also the order of their offsets.
#[derive(Debug)]
pub(crate) struct Field<'m> {
    /// A field without a name has its position: `0`, `1` and so on.
    pub name: &'m str,
    pub docs: Docs<'m>,
    /// Its index in events and for `sees`.
    pub index: usize,
    /// From the start of its struct or tuple, or of its whole enum.
    pub offset: usize,
    pub ty: Ty<'m>,
    pub notify: Notify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notify {
    Never,
    Whole,
    Elements,
}

#[derive(Debug)]
pub(crate) struct Variant<'m> {
    pub name: &'m str,
    pub docs: Docs<'m>,
    pub value: i32,
    pub fields: Vec<Field<'m>>,
}

#[derive(Debug)]
pub(crate) struct Flag<'m> {
    pub name: &'m str,
    pub docs: Docs<'m>,
    pub value: u64,
}

#[derive(Debug)]
pub(crate) struct Ty<'m> {
    pub size: usize,
    pub kind: TyKind<'m>,
}

/// Each offset counts from the start of the value. A string or a collection starts with its length, as a `u32`.
#[derive(Debug)]
pub(crate) enum TyKind<'m> {
    Bool,
    Int(IntType),
    Float(FloatType),
    /// Two to four `f32`.
    Math(MathType),
    /// A `u64` of nanoseconds.
    Duration,
    /// A `u64`.
    Ref,
    /// A `u32`.
    Client,
    /// A `u64`.
    Tick,
    /// A string or a token, whose bytes start at 4.
    Text {
        max: u32,
    },
    /// Its bytes start at 4.
    Bytes {
        max: u32,
    },
    /// The byte at 0 says whether there is a value.
    Option {
        value: Box<Ty<'m>>,
        offset: usize,
    },
    Array {
        element: Box<Ty<'m>>,
        len: u32,
    },
    List {
        element: Box<Ty<'m>>,
        offset: usize,
        max: u32,
    },
    /// A `map<K, ()>` is a set too.
    Set {
        element: Box<Ty<'m>>,
        offset: usize,
        max: u32,
    },
    /// An entry takes `stride` bytes. It starts with its key, and has its value at `value_offset`.
    Map {
        key: Box<Ty<'m>>,
        value: Box<Ty<'m>>,
        offset: usize,
        stride: usize,
        value_offset: usize,
        max: u32,
    },
    Tuple(Vec<Field<'m>>),
    /// An index into [`Model::types`].
    Named(usize),
}

/// A default. Sets and maps are always empty.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Bool(bool),
    /// An integer, a set of flags, a duration in nanoseconds, an id or a tick.
    Int(i128),
    /// It may be infinite.
    Float(f64),
    Text(String),
    Option(Option<Box<Value>>),
    /// The components of a vector, or the elements of a collection or of `bytes`.
    List(Vec<Value>),
    /// An array of more than four elements that are all equal.
    Repeat(Box<Value>, u32),
    /// The fields of a struct or a tuple, as declared.
    Fields(Vec<Value>),
    /// The index of a variant as declared, and its fields.
    Variant(usize, Vec<Value>),
}

#[derive(Debug)]
pub(crate) struct State {
    /// An index into [`Model::types`].
    pub ty: usize,
    pub is_singleton: bool,
    /// Whether it has `authority = owner`.
    pub is_owned: bool,
}

#[derive(Debug)]
pub(crate) struct ObjectKind<'m> {
    pub name: &'m str,
    pub docs: Docs<'m>,
}

#[derive(Debug)]
pub(crate) struct Rpc<'m> {
    /// An index into [`Model::types`], for a struct that has the RPC's name and its doc comment.
    pub arguments: usize,
    pub reply: Option<Ty<'m>>,
    pub routing: Routing<'m>,
}

impl Rpc<'_> {
    pub(crate) fn client_can_call(&self) -> bool {
        self.routing.from != Callers::Server
    }

    pub(crate) fn runs_on_clients(&self) -> bool {
        self.routing.to != Recipients::Server
    }

    /// Whether the caller names an object.
    pub(crate) fn takes_object(&self) -> bool {
        !self.routing.global
    }

    /// Whether the caller names the client that runs it.
    pub(crate) fn takes_client(&self) -> bool {
        self.routing.to == Recipients::Client
    }

    /// Whether the caller names the group that runs it.
    pub(crate) fn takes_group(&self) -> bool {
        self.routing.global && matches!(self.routing.to, Recipients::Audience(_))
    }
}
