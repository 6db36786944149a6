//! A file's declarations, as they were written.

use crate::model::{Name, Number, Operator, Span};

#[derive(Debug)]
pub(crate) struct Item {
    /// For an import, the path.
    pub name: Name,
    pub docs: Vec<String>,
    pub attributes: Vec<Attribute>,
    pub kind: ItemKind,
}

#[derive(Debug)]
pub(crate) enum ItemKind {
    Protocol,
    Import,
    Audience,
    Const {
        ty: Option<Type>,
        value: Expr,
    },
    Alias(Type),
    Record(Role, Vec<Field>),
    Enum(Vec<Variant>),
    Rpc {
        arguments: Vec<Field>,
        reply: Option<Type>,
    },
    /// An item with a syntax error. Its name is kept so that its uses raise no more.
    Broken,
}

/// The keyword of an item that is a list of fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    State,
    Struct,
    Object,
    Input,
}

#[derive(Debug)]
pub(crate) struct Field {
    /// For a field of a tuple variant, its index.
    pub name: Name,
    pub docs: Vec<String>,
    pub ty: Type,
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub name: Name,
    pub docs: Vec<String>,
    pub attributes: Vec<Attribute>,
    pub fields: Vec<Field>,
    pub positional: bool,
}

/// `name<arguments> [attributes]`.
#[derive(Debug)]
pub(crate) struct Type {
    pub name: Name,
    pub arguments: Vec<Argument>,
    pub attributes: Vec<Attribute>,
    /// Without the attributes.
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Argument {
    /// A type, or the name of a constant.
    Type(Type),
    Value(Expr),
}

#[derive(Debug)]
pub(crate) struct Attribute {
    pub name: Name,
    pub value: AttributeValue,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum AttributeValue {
    Flag,
    Expr(Expr),
    Nested(Vec<Attribute>),
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Number(Number),
    Text(String),
    Name(Name),
    /// `Enum::Variant`.
    Variant(Name, Name),
    Negated(Box<Expr>),
    /// Operators of one precedence, from left to right. Being flat, a long sum needs no deep recursion.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Range(Box<Expr>, Box<Expr>),
    /// `a | b`.
    Union(Vec<Expr>),
    /// `(a, b)` or `[a, b]`.
    List(Vec<Expr>),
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
            ExprKind::Number(_) | ExprKind::Text(_) | ExprKind::Variant(..) | ExprKind::Error => {}
        }
    }
}
