//! A protocol's tables, with the plain shape of each of its values.

use std::sync::Arc;

use netschema_layout::file::FileError;
use netschema_layout::plain::{self, Kind};
use netschema_runtime::__dynamic;
use netschema_runtime::layout::ProtocolTables;

use crate::error::{Error, ErrorCode};
use crate::reader::Reader;
use crate::shape::{Field, Shape};

/// The type of a state, an input, a call's arguments or a reply.
#[derive(Debug)]
pub(crate) struct ValueType {
    pub name: &'static str,
    pub shape: Shape,
    pub reader: Reader,
}

impl ValueType {
    fn new(name: &'static str, shape: Shape) -> Self {
        Self { name, reader: Reader::new(&shape), shape }
    }

    pub(crate) fn fields(&self) -> &[Field] {
        if let Kind::Struct { fields, .. } = &self.shape.kind { fields } else { &[] }
    }

    /// A buffer of another size is from code that was generated from another schema, or has another type.
    pub(crate) fn check_size(&self, len: usize) -> Result<(), Error> {
        let Self { name, shape: Shape { size, .. }, .. } = self;
        if len == *size {
            return Ok(());
        }
        Err(Error::new(ErrorCode::BufferSize, format_args!("`{name}` takes {size} bytes, and the buffer has {len}")))
    }
}

#[derive(Debug)]
struct Types {
    states: Vec<ValueType>,
    inputs: Vec<ValueType>,
    arguments: Vec<ValueType>,
    replies: Vec<Option<ValueType>>,
}

/// A protocol that has been loaded from the bytes in generated code. A clone shares the original.
#[derive(Clone, Debug)]
pub struct Schema {
    tables: &'static ProtocolTables,
    types: Arc<Types>,
}

impl Schema {
    /// Checks and loads the bytes. The tables of each distinct schema stay in memory until the process ends.
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        Self::read(bytes)
            .map_err(|error| Error::new(ErrorCode::InvalidSchema, format_args!("unusable schema: {error}")))
    }

    fn read(bytes: &[u8]) -> Result<Self, FileError> {
        let (description, mut declarations) = plain::unbundle(bytes)?;
        let tables = __dynamic::load(description)?;
        let mut types = Types { states: Vec::new(), inputs: Vec::new(), arguments: Vec::new(), replies: Vec::new() };
        for state in tables.states {
            types.states.push(ValueType::new(state.name, Shape::of_struct(state.descriptor, &mut declarations)?));
        }
        for input in tables.inputs {
            types.inputs.push(ValueType::new(input.name, Shape::of_struct(input.descriptor, &mut declarations)?));
        }
        for rpc in tables.rpcs {
            types.arguments.push(ValueType::new(rpc.name, Shape::of_struct(rpc.arguments, &mut declarations)?));
            let reply = rpc.reply.map(|reply| Shape::of(reply, &mut declarations)).transpose()?;
            types.replies.push(reply.map(|shape| ValueType::new(rpc.name, shape)));
        }
        match declarations.next() {
            None => Ok(Self { tables, types: Arc::new(types) }),
            Some(_) => Err(FileError::Corrupted("more data follows it")),
        }
    }

    /// The protocol's tables.
    pub fn tables(&self) -> &'static ProtocolTables {
        self.tables
    }

    /// The bytes that a state takes.
    pub fn state_size(&self, state: u32) -> Result<usize, Error> {
        Ok(self.state(state)?.shape.size)
    }

    pub(crate) fn state(&self, index: u32) -> Result<&ValueType, Error> {
        find(&self.types.states, index, "state")
    }

    pub(crate) fn input(&self, index: u32) -> Result<&ValueType, Error> {
        find(&self.types.inputs, index, "input")
    }

    pub(crate) fn arguments(&self, index: u32) -> Result<&ValueType, Error> {
        find(&self.types.arguments, index, "RPC")
    }

    pub(crate) fn reply(&self, index: u32) -> Option<&ValueType> {
        self.types.replies.get(index as usize)?.as_ref()
    }
}

fn find<'a>(types: &'a [ValueType], index: u32, noun: &str) -> Result<&'a ValueType, Error> {
    let missing = || Error::new(ErrorCode::InvalidArgument, format_args!("the schema has no {noun} number {index}"));
    types.get(index as usize).ok_or_else(missing)
}
