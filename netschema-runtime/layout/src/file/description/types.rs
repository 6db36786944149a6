//! The types in a description. Each is written once, after the types that it holds.

use std::collections::HashMap;

use super::choices::{AUTHORITIES, LEVELS, ensure, read_former_names, read_name, read_rate, write_names};
use super::leaf::{read_flags, read_leaf, write_flags, write_leaf};
use crate::file::bytes::{Input, Output};
use crate::file::error::FileError;
use crate::limits::{MAX_COUNT, MAX_DEPTH, MAX_PARTS};
use crate::{
    Arena, Audience, Authority, Body, Content, FieldDescriptor, Layout, Level, Literal, Number, Replication,
    StateSettings, TypeDescriptor, Variant,
};

/// The most layouts, variants and parts of defaults that a description may spell out. It bounds the arena.
const MAX_NODES: usize = 1 << 16;

/// The most steps that checking a description may take. A short description can use one large type many times.
const MAX_WORK: u64 = 1 << 26;

#[derive(Default)]
pub(super) struct TypeWriter {
    /// Types are told apart by their bytes, so that the result does not depend on which constants rustc has merged.
    indices: HashMap<Vec<u8>, usize>,
    bytes: Vec<u8>,
}

impl TypeWriter {
    /// Writes the list of all the types that have been referred to.
    pub(super) fn finish(self, out: &mut Output) {
        out.count(self.indices.len());
        out.0.extend(self.bytes);
    }

    /// Writes the index of a type, and adds the type to the list if it is new.
    pub(super) fn refer(&mut self, out: &mut Output, descriptor: &TypeDescriptor) {
        let mut own = Output::default();
        self.descriptor(&mut own, descriptor);
        let next = self.indices.len();
        out.count(*self.indices.entry(own.0).or_insert_with_key(|own| {
            self.bytes.extend(own);
            next
        }));
    }

    fn descriptor(&mut self, out: &mut Output, ty: &TypeDescriptor) {
        out.text(ty.name);
        write_names(out, ty.was);
        write_audience(out, ty.audience);
        out.choice(&LEVELS, ty.level);
        out.choice(&AUTHORITIES, ty.authority);
        out.option(ty.rate, Output::float);
        [ty.singleton, ty.required].into_iter().for_each(|flag| out.number(flag));
        match ty.body {
            Body::Struct(fields) => {
                out.number(0u8);
                self.fields(out, fields);
            }
            Body::Enum { variants, default } => {
                out.number(1u8);
                out.list(variants, |out, variant| {
                    out.text(variant.name);
                    write_names(out, variant.was);
                    out.number(variant.unknown);
                    out.option(variant.discriminant, Output::signed);
                    self.fields(out, variant.fields);
                });
                out.number(default);
            }
            Body::Flags(flags) => {
                out.number(2u8);
                write_flags(out, flags);
            }
        }
    }

    fn fields(&mut self, out: &mut Output, fields: &[FieldDescriptor]) {
        out.list(fields, |out, FieldDescriptor { name, layout, default, replication: it }| {
            out.text(name);
            write_names(out, it.was);
            write_audience(out, it.audience);
            out.option(it.level, |out, level| out.choice(&LEVELS, level));
            out.option(it.rate, Output::float);
            let flags = [it.conditional, it.once, it.notify, it.position, it.interpolate, it.pulse, it.required];
            out.number(flags.into_iter().rfold(0u8, |bits, flag| bits << 1 | u8::from(flag)));
            self.layout(out, layout);
            out.option(*default, write_literal);
        });
    }

    pub(super) fn layout(&mut self, out: &mut Output, layout: &Layout) {
        let mut start = |tag: u32, number: Option<u32>| [tag].into_iter().chain(number).for_each(|it| out.number(it));
        match *layout {
            Layout::Leaf(ref leaf) => {
                start(0, None);
                write_leaf(out, leaf);
            }
            Layout::Bytes { content, max, default } => {
                start(1, Some(max));
                out.text(default);
                let (tag, detail) = match content {
                    Content::String => (0, None),
                    Content::Token => (1, None),
                    Content::Custom { version } => (2, Some(version)),
                    Content::MessagePack { infinite } => (3, Some(infinite.into())),
                };
                [tag].into_iter().chain(detail).for_each(|number| out.number(number));
            }
            Layout::Option { inner, is_some } => {
                start(2, Some(is_some.into()));
                self.layout(out, inner);
            }
            Layout::Array { element, len, .. } => {
                start(3, Some(len));
                self.layout(out, element);
            }
            Layout::List { element, max } => {
                start(4, Some(max));
                self.layout(out, element);
            }
            Layout::Map { key, value, max } => {
                start(5, Some(max));
                [key, value].into_iter().for_each(|layout| self.layout(out, layout));
            }
            Layout::Struct(descriptor) => {
                start(6, None);
                self.refer(out, descriptor);
            }
            Layout::Enum { descriptor, default, .. } => {
                start(7, Some(default));
                self.refer(out, descriptor);
            }
        }
    }
}

fn write_audience(out: &mut Output, audience: &[Audience]) {
    out.list(audience, |out, part| match *part {
        Audience::All => out.number(0u8),
        Audience::Owner => out.number(1u8),
        Audience::Others => out.number(2u8),
        Audience::Named(name) => {
            out.number(3u8);
            out.text(name);
        }
    });
}

fn write_literal(out: &mut Output, literal: &Literal) {
    let tag: u8 = match literal {
        Literal::Bool(_) => 0,
        Literal::Number(Number::Int(int)) if u64::try_from(int.unsigned_abs()).is_ok() => 1,
        Literal::Number(_) => 2,
        Literal::Text(_) => 3,
        Literal::Variant(_) => 4,
        Literal::Union(_) => 5,
        Literal::List(_) => 6,
        Literal::Record { .. } => 7,
    };
    out.number(tag);
    match *literal {
        Literal::Bool(flag) => out.number(flag),
        Literal::Number(Number::Int(int)) if tag == 1 => out.signed(int),
        Literal::Number(number) => out.float(number.to_f64()),
        Literal::Text(text) | Literal::Variant(text) => out.text(text),
        Literal::Union(parts) | Literal::List(parts) => out.list(parts, write_literal),
        Literal::Record { name, fields } => {
            out.text(name);
            out.list(fields, |out, (name, value)| {
                out.text(name);
                write_literal(out, value);
            });
        }
    }
}

pub(super) struct TypeReader<'m> {
    arena: &'m Arena,
    types: Vec<&'m TypeDescriptor<'m>>,
    nodes: usize,
    work: u64,
}

impl<'m> TypeReader<'m> {
    /// Reads the list of types.
    pub(super) fn read(input: &mut Input, arena: &'m Arena) -> Result<Self, FileError> {
        let mut reader = Self { arena, types: Vec::new(), nodes: 0, work: 0 };
        for _ in 0..input.up_to(MAX_NODES)? {
            let descriptor = reader.descriptor(input)?;
            reader.types.push(arena.keep(descriptor));
        }
        Ok(reader)
    }

    /// Reads the index of an earlier type. A type therefore cannot hold itself.
    pub(super) fn referred(&self, input: &mut Input) -> Result<&'m TypeDescriptor<'m>, FileError> {
        input.choice(&self.types)
    }

    fn add_node(&mut self, depth: u32) -> Result<(), FileError> {
        self.nodes += 1;
        ensure(depth <= 2 * MAX_DEPTH, "a type or a default nests too deeply")?;
        if self.nodes <= MAX_NODES { Ok(()) } else { Err(FileError::TooLarge("a protocol has over 65,536 parts")) }
    }

    fn add_work(&mut self, steps: u64) -> Result<(), FileError> {
        self.work += steps;
        if self.work <= MAX_WORK { Ok(()) } else { Err(FileError::TooLarge("a protocol uses large types too often")) }
    }

    fn descriptor(&mut self, input: &mut Input) -> Result<TypeDescriptor<'m>, FileError> {
        let (arena, name) = (self.arena, read_name(input, self.arena)?);
        // A descriptor notes whether an attribute was given, so the defaults are passed as absent.
        let settings = StateSettings {
            was: read_former_names(input, arena)?,
            audience: Some(self.audience(input)?).filter(|it| *it != [Audience::All]).unwrap_or_default(),
            level: Some(input.choice(&LEVELS)?).filter(|&level| level != Level::Background),
            authority: Some(input.choice(&AUTHORITIES)?).filter(|&authority| authority != Authority::Server),
            rate: read_rate(input)?,
            singleton: input.flag()?,
            required: input.flag()?,
        };
        let body = match input.up_to(2u8)? {
            0 => Body::Struct(self.fields(input)?),
            1 => {
                let variants = arena.slice(input.list(MAX_PARTS as usize, |input| self.variant(input))?);
                Body::Enum { variants, default: input.index(variants.len())? as u32 }
            }
            _ => Body::Flags(read_flags(input, arena)?),
        };
        Ok(TypeDescriptor::new(name, body, settings)?)
    }

    fn variant(&mut self, input: &mut Input) -> Result<Variant<'m>, FileError> {
        self.add_node(0)?;
        Ok(Variant {
            name: read_name(input, self.arena)?,
            was: read_former_names(input, self.arena)?,
            unknown: input.flag()?,
            discriminant: input.option(Input::signed)?,
            fields: self.fields(input)?,
        })
    }

    fn fields(&mut self, input: &mut Input) -> Result<&'m [FieldDescriptor<'m>], FileError> {
        Ok(self.arena.slice(input.list(MAX_PARTS as usize, |input| self.field(input))?))
    }

    fn field(&mut self, input: &mut Input) -> Result<FieldDescriptor<'m>, FileError> {
        let (name, was) = (read_name(input, self.arena)?, read_former_names(input, self.arena)?);
        let (audience, level, rate) =
            (self.audience(input)?, input.option(|it| it.choice(&LEVELS))?, read_rate(input)?);
        let bits = input.up_to(0x7fu8)?;
        let [conditional, once, notify, position, interpolate, pulse, required] =
            std::array::from_fn(|bit| bits >> bit & 1 == 1);
        let replication = Replication {
            audience,
            level,
            rate,
            conditional,
            once,
            notify,
            position,
            interpolate,
            pulse,
            was,
            required,
        };
        let (layout, nodes) = (self.layout(input, 0)?, self.nodes);
        let default = input.option(|input| self.literal(input, 0))?;
        // The rules walk the layout once, and again for each part of a default and for each field of a position.
        let parts = layout.size().parts + 1;
        self.add_work(parts * (1 + (self.nodes - nodes) as u64 + if position { parts } else { 0 }))?;
        let field = FieldDescriptor::new(name, Ok(layout), replication);
        Ok(default.map_or(field, |default| FieldDescriptor::with_default(field, self.arena.keep(default)))?)
    }

    fn audience(&self, input: &mut Input) -> Result<&'m [Audience<'m>], FileError> {
        let parts = input.list(usize::from(u8::MAX), |input| match input.up_to(3)? {
            3 => read_name(input, self.arena).map(Audience::Named),
            tag => Ok([Audience::All, Audience::Owner, Audience::Others][tag]),
        });
        Ok(self.arena.slice(parts?))
    }

    pub(super) fn layout(&mut self, input: &mut Input, depth: u32) -> Result<Layout<'m>, FileError> {
        self.add_node(depth)?;
        let (arena, tag) = (self.arena, input.up_to(7u8)?);
        let number = if matches!(tag, 0 | 6) { 0 } else { input.up_to(MAX_COUNT)? };
        let mut part = |input: &mut Input| self.layout(input, depth + 1).map(|layout| arena.keep(layout));
        let layout = match tag {
            0 => Layout::Leaf(read_leaf(input, arena)?),
            1 => {
                let default = arena.text(input.text()?);
                ensure(default.len() <= number as usize, "a default is over its `max`")?;
                let content = match input.up_to(3u8)? {
                    0 => Content::String,
                    1 => Content::Token,
                    2 => Content::Custom { version: input.number()? },
                    _ => Content::MessagePack { infinite: input.flag()? },
                };
                Layout::Bytes { content, max: number, default }
            }
            2 => Layout::Option { inner: part(input)?, is_some: number != 0 },
            3 => Layout::plain_array(part(input)?, number.into())?,
            4 => Layout::List { element: part(input)?, max: number },
            5 => Layout::Map { key: part(input)?, value: part(input)?, max: number },
            _ => match (tag, self.referred(input)?) {
                (6, descriptor @ TypeDescriptor { body: Body::Struct(_), .. }) => Layout::Struct(descriptor),
                (7, descriptor @ TypeDescriptor { body: Body::Enum { variants, .. }, .. })
                    if (number as usize) < variants.len() =>
                {
                    Layout::Enum { descriptor, variants, default: number }
                }
                _ => return Err(FileError::Corrupted("a field refers to the wrong kind of type")),
            },
        };
        Ok(layout.checked()?)
    }

    fn literal(&mut self, input: &mut Input, depth: u32) -> Result<Literal<'m>, FileError> {
        self.add_node(depth)?;
        let arena = self.arena;
        let mut part = |input: &mut Input| self.literal(input, depth + 1);
        Ok(match input.up_to(7u8)? {
            0 => Literal::Bool(input.flag()?),
            1 => Literal::Number(Number::Int(input.signed()?)),
            2 => Literal::Number(Number::Float(input.float()?)),
            3 => Literal::Text(arena.text(input.text()?)),
            4 => Literal::Variant(read_name(input, arena)?),
            5 => Literal::Union(arena.slice(input.list(MAX_NODES, part)?)),
            6 => Literal::List(arena.slice(input.list(MAX_NODES, part)?)),
            _ => {
                let name = read_name(input, arena)?;
                let field =
                    |input: &mut Input| -> Result<_, FileError> { Ok((read_name(input, arena)?, part(input)?)) };
                Literal::Record { name, fields: arena.slice(input.list(MAX_NODES, field)?) }
            }
        })
    }
}
