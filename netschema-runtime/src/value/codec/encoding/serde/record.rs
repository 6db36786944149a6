//! The serializer that turns a value into a tree, with its hash maps and hash sets sorted.

use std::any::type_name;

use rmp_serde::encode::Error;
use serde::ser::{self, Error as _, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::tree::{Kind, Node, Variant, write_error};
use crate::value::codec::ValueError;

pub(super) fn record<T: Serialize>(value: &T) -> Result<Node, ValueError> {
    value.serialize(Recorder).map_err(write_error)
}

struct Recorder;

/// A node whose children are being recorded.
struct Children {
    kind: Kind,
    nodes: Vec<Node>,
    /// The key whose value comes next.
    key: Option<Node>,
    /// The variant whose fields these are.
    variant: Option<Variant>,
    is_unordered: bool,
}

impl Children {
    fn new(kind: Kind, variant: Option<Variant>) -> Self {
        Self { kind, nodes: Vec::new(), key: None, variant, is_unordered: false }
    }

    fn push<T: Serialize + ?Sized>(&mut self, key: Option<Node>, value: &T) -> Result<(), Error> {
        let value = value.serialize(Recorder)?;
        self.nodes.push(match key {
            Some(key) => Node::Parent(Kind::Entry, vec![key, value]),
            None => value,
        });
        Ok(())
    }

    fn finish(mut self) -> Result<Node, Error> {
        if self.is_unordered {
            self.nodes.sort_unstable();
        }
        let node = Node::Parent(self.kind, self.nodes);
        Ok(match self.variant {
            Some(variant) => Node::Parent(Kind::Variant(variant), vec![node]),
            None => node,
        })
    }
}

/// Whether the iterator `I` goes over a collection whose order means nothing.
///
/// serde writes a `HashSet` exactly as it does a `Vec`, so only the iterator's type can tell them apart. A collection
/// that is missed here is still sorted whenever reading it back changes its order.
fn is_unordered<I>() -> bool {
    const MODULES: [&str; 3] = ["std::collections::hash::", "hashbrown::", "alloc::collections::binary_heap::"];
    // An adapter's first argument is the iterator that it adapts.
    let source = type_name::<I>().split('<').find(|path| !path.starts_with("core::iter::"));
    source.is_some_and(|path| MODULES.iter().any(|module| path.starts_with(module)))
}

fn holding<T: Serialize + ?Sized>(kind: Kind, value: &T) -> Result<Node, Error> {
    Ok(Node::Parent(kind, vec![value.serialize(Recorder)?]))
}

macro_rules! methods {
    ($output:ty: $($method:ident($($argument:tt: $ty:ty),*) => $result:expr;)*) => {$(
        fn $method(self, $($argument: $ty),*) -> Result<$output, Error> {
            Ok($result)
        }
    )*};
}

impl Serializer for Recorder {
    type Ok = Node;
    type Error = Error;
    type SerializeSeq = Children;
    type SerializeTuple = Children;
    type SerializeTupleStruct = Children;
    type SerializeTupleVariant = Children;
    type SerializeMap = Children;
    type SerializeStruct = Children;
    type SerializeStructVariant = Children;

    methods! { Node:
        serialize_bool(flag: bool) => Node::Bool(flag);
        serialize_i8(int: i8) => Node::Signed(int.into(), 8);
        serialize_i16(int: i16) => Node::Signed(int.into(), 16);
        serialize_i32(int: i32) => Node::Signed(int.into(), 32);
        serialize_i64(int: i64) => Node::Signed(int.into(), 64);
        serialize_i128(int: i128) => Node::Signed(int, 128);
        serialize_u8(int: u8) => Node::Unsigned(int.into(), 8);
        serialize_u16(int: u16) => Node::Unsigned(int.into(), 16);
        serialize_u32(int: u32) => Node::Unsigned(int.into(), 32);
        serialize_u64(int: u64) => Node::Unsigned(int.into(), 64);
        serialize_u128(int: u128) => Node::Unsigned(int, 128);
        serialize_f32(float: f32) => Node::F32(float.to_bits());
        serialize_f64(float: f64) => Node::F64(float.to_bits());
        serialize_char(letter: char) => Node::Char(letter);
        serialize_str(text: &str) => Node::Text(text.to_owned());
        serialize_bytes(bytes: &[u8]) => Node::Bytes(bytes.to_owned());
        serialize_none() => Node::None;
        serialize_unit() => Node::Unit;
        serialize_unit_struct(name: &'static str) => Node::UnitStruct(name);
        serialize_unit_variant(name: &'static str, index: u32, variant: &'static str) =>
            Node::UnitVariant((name, index, variant));
    }

    methods! { Children:
        serialize_seq(_: Option<usize>) => Children::new(Kind::Sequence, None);
        serialize_tuple(_: usize) => Children::new(Kind::Tuple(""), None);
        serialize_tuple_struct(name: &'static str, _: usize) => Children::new(Kind::Tuple(name), None);
        serialize_tuple_variant(name: &'static str, index: u32, variant: &'static str, _: usize) =>
            Children::new(Kind::Tuple(""), Some((name, index, variant)));
        // A struct with a `flatten` field is a map of unknown length, and that field may well be a hash map.
        serialize_map(len: Option<usize>) => Children { is_unordered: len.is_none(), ..Children::new(Kind::Map, None) };
        serialize_struct(name: &'static str, _: usize) => Children::new(Kind::Struct(name), None);
        serialize_struct_variant(name: &'static str, index: u32, variant: &'static str, _: usize) =>
            Children::new(Kind::Struct(""), Some((name, index, variant)));
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node, Error> {
        holding(Kind::Some, value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<Node, Error> {
        holding(Kind::Newtype(name), value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Node, Error> {
        holding(Kind::Variant((name, index, variant)), value)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Result<Node, Error> {
        let mut children = Children { is_unordered: is_unordered::<I::IntoIter>(), ..self.serialize_seq(None)? };
        elements.into_iter().try_for_each(|element| children.serialize_element(&element))?;
        children.finish()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<Node, Error> {
        let mut children = Children { is_unordered: is_unordered::<I::IntoIter>(), ..self.serialize_map(None)? };
        entries.into_iter().try_for_each(|(key, value)| children.serialize_entry(&key, &value))?;
        children.finish()
    }

    /// The tree is written as MessagePack, so this must answer as MessagePack's serializer does.
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($compound:ident $method:ident($($name:ident)?) $key:expr;)*) => {$(
        impl ser::$compound for Children {
            type Ok = Node;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Error> {
                self.push($key, value)
            }

            fn end(self) -> Result<Node, Error> {
                self.finish()
            }
        }
    )*};
}

compounds! {
    SerializeSeq serialize_element() None;
    SerializeTuple serialize_element() None;
    SerializeTupleStruct serialize_field() None;
    SerializeTupleVariant serialize_field() None;
    SerializeStruct serialize_field(name) Some(Node::FieldName(name));
    SerializeStructVariant serialize_field(name) Some(Node::FieldName(name));
}

impl SerializeMap for Children {
    type Ok = Node;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.key = Some(key.serialize(Recorder)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let key = self.key.take().ok_or_else(|| Error::custom("a map has a value without a key"))?;
        self.push(Some(key), value)
    }

    fn end(self) -> Result<Node, Error> {
        self.finish()
    }
}
