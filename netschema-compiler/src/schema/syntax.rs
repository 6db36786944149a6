//! A file's declarations, as they were written.

use crate::model::{Name, Number, Operator, Span};

#[derive(Debug)]
pub struct Item {
    /// For an import, the path.
    pub name: Name,
    pub docs: Vec<String>,
    pub attributes: Vec<Attribute>,
    pub kind: ItemKind,
    /// From its keyword to its end.
    pub span: Span,
    /// If it has syntax errors, the item without its broken members. Only an editor has a use for that.
    pub recovered: Option<Box<Item>>,
}

impl Item {
    pub(super) fn bare(name: Name, kind: ItemKind, span: Span) -> Self {
        Self { name, docs: Vec::new(), attributes: Vec::new(), kind, span, recovered: None }
    }
}

#[derive(Debug)]
pub enum ItemKind {
    Protocol,
    Import,
    Audience,
    Const {
        ty: Option<Type>,
        value: Expr,
    },
    Alias(Type),
    Record(Role, Fields),
    Enum(Vec<Variant>),
    /// Each flag is a variant without fields.
    Flags(Vec<Variant>),
    Rpc {
        arguments: Fields,
        reply: Option<Type>,
    },
    /// An item with a syntax error. Its name is kept so that its uses raise no more.
    Broken,
}

/// The keyword of an item that is a list of fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    State,
    Struct,
    Object,
    Input,
}

/// What is between the braces or the parentheses of an item or a variant.
#[derive(Debug, Default)]
pub struct Fields {
    pub members: Vec<Member>,
    /// Whether they have no names, as in `struct Health(u8);`.
    pub positional: bool,
}

#[derive(Debug)]
pub enum Member {
    Field(Field),
    /// `..Base`, which stands for the fields of `Base`.
    Spread(Name),
}

#[derive(Debug)]
pub struct Field {
    /// For a positional field, its index.
    pub name: Name,
    pub docs: Vec<String>,
    pub ty: Type,
    pub span: Span,
}

#[derive(Debug)]
pub struct Variant {
    pub name: Name,
    pub docs: Vec<String>,
    pub attributes: Vec<Attribute>,
    pub fields: Fields,
    /// What follows its `=`.
    pub value: Option<Expr>,
    pub span: Span,
}

/// A type and the attributes that follow it.
#[derive(Debug)]
pub struct Type {
    pub form: TypeForm,
    pub attributes: Vec<Attribute>,
    /// Without the attributes.
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeForm {
    /// `name` or `name<arguments>`.
    Named(Name, Vec<Argument>),
    /// `(a, b)`, or `()`.
    Tuple(Vec<Type>),
}

impl Type {
    /// Its name, if it is only a name.
    pub fn bare_name(&self) -> Option<&Name> {
        match &self.form {
            TypeForm::Named(name, arguments) if arguments.is_empty() => Some(name),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub enum Argument {
    /// A type, or the name of a constant.
    Type(Type),
    Value(Expr),
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub value: AttributeValue,
    pub span: Span,
}

#[derive(Debug)]
pub enum AttributeValue {
    Flag,
    Expr(Expr),
    Nested(Vec<Attribute>),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Number(Number),
    Text(String),
    Name(Name),
    /// `Enum::Variant`, `Flags::Flag` or `u8::MAX`.
    Path(Name, Name),
    Negated(Box<Expr>),
    /// Operators of one precedence, from left to right. Being flat, a long sum needs no deep recursion.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Range(Box<Expr>, Box<Expr>),
    /// `a | b`, of audiences, flags or integers.
    Union(Vec<Expr>),
    /// `(a, b)` or `[a, b]`.
    List(Vec<Expr>),
    /// `{ x: 1 }`, `Point { x: 1 }`, `Health(1)` or `Effect::Burning { damage: 1 }`.
    Record {
        /// The names before the bracket, of which there are up to two.
        path: Vec<Name>,
        /// A positional field is named by its index.
        fields: Vec<(Name, Expr)>,
    },
    /// Something that an error has been reported for.
    Error,
}

impl Expr {
    /// Adds every bare name in the expression to `names`.
    pub(crate) fn collect_names<'a>(&'a self, names: &mut Vec<&'a Name>) {
        match &self.kind {
            ExprKind::Name(name) => names.push(name),
            ExprKind::Negated(operand) => operand.collect_names(names),
            ExprKind::Chain(first, rest) => {
                first.collect_names(names);
                rest.iter().for_each(|(_, operand)| operand.collect_names(names));
            }
            ExprKind::Range(min, max) => [min, max].iter().for_each(|end| end.collect_names(names)),
            ExprKind::Union(parts) | ExprKind::List(parts) => parts.iter().for_each(|part| part.collect_names(names)),
            ExprKind::Record { fields, .. } => fields.iter().for_each(|(_, value)| value.collect_names(names)),
            ExprKind::Number(_) | ExprKind::Text(_) | ExprKind::Path(..) | ExprKind::Error => {}
        }
    }
}
