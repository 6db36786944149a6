//! A tree of all that a value tells a serializer. Unlike the serialized bytes, it can be sorted and compared.

use serde::ser::{Serialize, SerializeTuple, Serializer};

use crate::value::codec::{ValueError, ValueErrorKind};

/// One value of serde's data model. SpecialFloats are kept as their bits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Node {
    Bool(bool),
    /// An integer and its width in bits. The width may be all that tells the variants of an untagged enum apart.
    Signed(i128, u32),
    Unsigned(u128, u32),
    F32(u32),
    F64(u64),
    Char(char),
    Text(String),
    Bytes(Vec<u8>),
    None,
    Unit,
    UnitStruct(&'static str),
    UnitVariant(Variant),
    FieldName(&'static str),
    Parent(Kind, Vec<Node>),
}

/// The name of an enum, and the index and the name of one of its variants.
pub(super) type Variant = (&'static str, u32, &'static str);

/// The kind of a node that holds other values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Some,
    Newtype(&'static str),
    Variant(Variant),
    Sequence,
    /// A tuple, with its name if it is a tuple struct.
    Tuple(&'static str),
    /// Its children are entries.
    Map,
    /// Its children are entries.
    Struct(&'static str),
    /// A key and its value.
    Entry,
}

impl Node {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, ValueError> {
        rmp_serde::to_vec(self).map_err(write_error)
    }

    /// Sorts, in both trees, each sequence and map whose order is not the same in `copy`, which was read back from this
    /// tree. Such a collection keeps no order, though the recorder did not know its type.
    pub(super) fn sort_where_order_differs(&mut self, copy: &mut Self) {
        let (Self::Parent(kind, ours), Self::Parent(_, theirs)) = (self, copy) else { return };
        if kind.may_be_unordered() && !ours.iter().map(Self::sorted).eq(theirs.iter().map(Self::sorted)) {
            ours.sort_by_cached_key(Self::sorted);
            theirs.sort_by_cached_key(Self::sorted);
        }
        for (ours, theirs) in ours.iter_mut().zip(theirs).filter(|(ours, theirs)| ours != theirs) {
            ours.sort_where_order_differs(theirs);
        }
    }

    /// A copy with every sequence and map sorted.
    fn sorted(&self) -> Self {
        let Self::Parent(kind, children) = self else { return self.clone() };
        let mut children = Vec::from_iter(children.iter().map(Self::sorted));
        if kind.may_be_unordered() {
            children.sort_unstable();
        }
        Self::Parent(*kind, children)
    }

    fn as_entry(&self) -> (&Self, &Self) {
        match self {
            Self::Parent(Kind::Entry, pair) => (&pair[0], &pair[1]),
            _ => unreachable!("the recorder puts only entries in a map or a struct"),
        }
    }
}

impl Kind {
    fn may_be_unordered(self) -> bool {
        matches!(self, Self::Sequence | Self::Map)
    }
}

pub(super) fn write_error(error: rmp_serde::encode::Error) -> ValueError {
    ValueErrorKind::Write(error.to_string()).into()
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Bool(flag) => out.serialize_bool(flag),
            Self::Signed(int, i128::BITS) => out.serialize_i128(int),
            Self::Signed(int, _) => out.serialize_i64(int as i64),
            Self::Unsigned(int, u128::BITS) => out.serialize_u128(int),
            Self::Unsigned(int, _) => out.serialize_u64(int as u64),
            Self::F32(bits) => out.serialize_f32(f32::from_bits(bits)),
            Self::F64(bits) => out.serialize_f64(f64::from_bits(bits)),
            Self::Char(letter) => out.serialize_char(letter),
            Self::Text(ref text) => out.serialize_str(text),
            Self::Bytes(ref bytes) => out.serialize_bytes(bytes),
            Self::None => out.serialize_none(),
            Self::Unit => out.serialize_unit(),
            Self::UnitStruct(name) => out.serialize_unit_struct(name),
            Self::UnitVariant((name, index, variant)) => out.serialize_unit_variant(name, index, variant),
            Self::FieldName(name) => out.serialize_str(name),
            Self::Parent(kind, ref children) => match kind {
                Kind::Some => out.serialize_some(&children[0]),
                Kind::Newtype(name) => out.serialize_newtype_struct(name, &children[0]),
                Kind::Variant((name, index, variant)) => {
                    out.serialize_newtype_variant(name, index, variant, &children[0])
                }
                Kind::Sequence => out.collect_seq(children),
                Kind::Tuple(_) | Kind::Entry => {
                    let mut tuple = out.serialize_tuple(children.len())?;
                    children.iter().try_for_each(|child| tuple.serialize_element(child))?;
                    tuple.end()
                }
                // Fields are named, since `flatten` and `skip_serializing_if` cannot be read back by position.
                Kind::Map | Kind::Struct(_) => out.collect_map(children.iter().map(Self::as_entry)),
            },
        }
    }
}
