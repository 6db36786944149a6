//! The plain format, in which values cross to other languages: each value is laid out as a C struct of a fixed size.
//!
//! Offsets are computed here and nowhere else. The compiler's back ends and the client of the bindings both call this.
//!
//! A description has only what the wire needs. What else a schema's author chose, such as the width of an integer or the
//! order of fields, is in the *declarations*: numbers that are taken in the order in which a layout is walked.
//!
//! | Part | Its numbers |
//! |---|---|
//! | An integer | The index of its type in [`IntType::ALL`] |
//! | A set of flags | The bit of each flag |
//! | An enum | For each variant, its value and then the numbers of its fields |
//! | A field | Its position among the declared fields, 1 if it has `notify_elements` or else 0, and the numbers of its type |

use crate::file::FileError;
use crate::{Content, FieldDescriptor, Flags, FloatType, Int, IntKind, IntType, Layout, Leaf, TypeDescriptor, Variant};

/// The most bytes that one value may take in the plain format, where each collection has room for its `max`.
pub const MAX_PLAIN_BYTES: usize = 256 << 20;

/// Starts a bundle. The last byte is the version of the plain format and of the C library's structs. Every program loads a
/// bundle first, so raising it keeps a program that was built for other structs from using the library.
const SIGNATURE: [u8; 4] = *b"NSB\x01";

const MISMATCH: FileError = FileError::Corrupted("its declarations do not match its description");

/// What generated code embeds: a description, and the declarations of its states, its inputs, and each RPC's arguments and
/// reply, in that order.
pub fn bundle(description: &[u8], declarations: &[i32]) -> Vec<u8> {
    let mut bytes = [&SIGNATURE, &(description.len() as u32).to_le_bytes(), description].concat();
    for &number in declarations {
        // Nearly all are small, and take one byte.
        match u8::try_from(number) {
            Ok(small) if small < u8::MAX => bytes.push(small),
            _ => bytes.extend([u8::MAX].into_iter().chain(number.to_le_bytes())),
        }
    }
    bytes
}

/// The description and the declarations of a [`bundle`].
pub fn unbundle(bytes: &[u8]) -> Result<(&[u8], impl Iterator<Item = i32>), FileError> {
    let parts = bytes.strip_prefix(&SIGNATURE).and_then(<[u8]>::split_first_chunk);
    let parts = parts.and_then(|(len, rest)| rest.split_at_checked(u32::from_le_bytes(*len) as usize));
    let (description, mut rest) = parts.ok_or(FileError::Corrupted("this release of netschema did not generate it"))?;
    let declarations = std::iter::from_fn(move || match *rest.split_off_first()? {
        u8::MAX => Some(i32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?)),
        small => Some(small.into()),
    });
    Ok((description, declarations))
}

/// Where the parts of a value lie.
#[derive(Clone, Debug)]
pub struct Shape<'a> {
    /// Its bytes, which are at least 1 and a multiple of its alignment.
    pub size: usize,
    /// 1, 2, 4 or 8.
    pub align: usize,
    /// What it holds.
    pub kind: Kind<'a>,
}

/// What a [`Shape`] holds. Each offset counts from the start of the shape.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Kind<'a> {
    /// One byte, which is 0 or 1.
    Bool,
    /// An integer of its declared type.
    Int { ty: IntType, int: &'a Int },
    /// An unsigned integer, in which each flag has the bit at its index in `bits`.
    Flags { ty: IntType, flags: &'a Flags<'a>, bits: Vec<u32> },
    /// A float, or the `len` floats of a vector or a quaternion.
    Floats { ty: FloatType, len: usize, leaf: &'a Leaf<'a> },
    /// A `u64` of nanoseconds.
    Duration(&'a Leaf<'a>),
    /// An object's id, as a `u64`.
    Ref,
    /// A client's id, as a `u32`.
    Client,
    /// A tick, as a `u64`.
    Tick,
    /// A `u32` length, and then room for `max` bytes of UTF-8 and a zero.
    Text { max: u32 },
    /// A `bool` that says whether there is a value, and the value at `offset`.
    Option { value: Box<Shape<'a>>, offset: usize, layout: &'a Layout<'a> },
    /// `len` elements. Its lanes are those of a list unless it `is_inline`.
    Array { element: Box<Shape<'a>>, len: u32, is_inline: bool },
    /// A `u32` length, and room for `max` elements from `offset` on.
    List { element: Box<Shape<'a>>, offset: usize, max: u32 },
    /// Like a list, of entries that take `stride` bytes. An entry starts with its key. That of a set has no value, and
    /// that of a map has one at the given offset.
    Map { key: Box<Shape<'a>>, value: Option<(Box<Shape<'a>>, usize)>, offset: usize, stride: usize, max: u32 },
    /// Fields in the order of the descriptor, which lie in the order in which they were declared.
    Struct { name: &'a str, fields: Vec<Field<'a>> },
    /// An `i32` that is the value of one of the `cases`, and then a union of their fields.
    Enum { name: &'a str, variants: &'a [Variant<'a>], cases: Vec<Case<'a>> },
}

/// A field of a struct or of a variant.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// Its name, its layout and its attributes.
    pub descriptor: &'a FieldDescriptor<'a>,
    /// Its offset in the struct or in the whole enum.
    pub offset: usize,
    /// Whether it has `notify_elements`.
    pub notifies_elements: bool,
    /// Where its own parts lie.
    pub shape: Shape<'a>,
}

/// A variant of an enum.
#[derive(Clone, Debug)]
pub struct Case<'a> {
    /// What it casts to in Rust.
    pub value: i32,
    /// Its fields, in the order of the descriptor.
    pub fields: Vec<Field<'a>>,
}

/// The numbers that a description lacks.
pub type Declarations<'d> = &'d mut dyn Iterator<Item = i32>;

impl<'a> Shape<'a> {
    /// The shape of a state, an input or a call's arguments.
    pub fn of_struct(descriptor: &'a TypeDescriptor<'a>, declarations: Declarations<'_>) -> Result<Self, FileError> {
        if !matches!(descriptor.layout(), Layout::Struct(_)) {
            return Err(MISMATCH);
        }
        let (fields, size, align) = fields(descriptor.fields(), declarations)?;
        Self::new(size, align, Kind::Struct { name: descriptor.name, fields })
    }

    /// The shape of any value.
    pub fn of(layout: &'a Layout<'a>, declarations: Declarations<'_>) -> Result<Self, FileError> {
        let mut part = |layout| Self::of(layout, declarations).map(Box::new);
        let after =
            |offset: usize, stride: usize, count: u32| stride.saturating_mul(count as usize).saturating_add(offset);
        match *layout {
            Layout::Leaf(ref leaf) => Self::of_leaf(leaf, declarations),
            Layout::Bytes { content: Content::String | Content::Token, max, .. } => {
                Self::new(after(5, 1, max), 4, Kind::Text { max })
            }
            Layout::Bytes { .. } => Err(FileError::Corrupted("a field has a serializer that only Rust can run")),
            Layout::Option { inner, .. } => {
                let value = part(inner)?;
                let offset = value.align;
                Self::new(offset + value.size, value.align, Kind::Option { value, offset, layout: inner })
            }
            Layout::Array { element, len, is_inline } => {
                let element = part(element)?;
                let align = if len == 0 { 1 } else { element.align };
                Self::new(after(0, element.size, len), align, Kind::Array { element, len, is_inline })
            }
            Layout::List { element, max } => {
                let element = part(element)?;
                let offset = element.align.max(4);
                Self::new(after(offset, element.size, max), offset, Kind::List { element, offset, max })
            }
            Layout::Map { key, value, max } => {
                let key = part(key)?;
                let value = if layout.set_element().is_some() { None } else { Some(part(value)?) };
                let align = value.as_ref().map_or(1, |value| value.align).max(key.align);
                let value = value.map(|value| (key.size.next_multiple_of(value.align), value)).map(|(at, it)| (it, at));
                let stride = value.as_ref().map_or(key.size, |(value, at)| (at + value.size).next_multiple_of(align));
                let offset = align.max(4);
                Self::new(after(offset, stride, max), offset, Kind::Map { key, value, offset, stride, max })
            }
            Layout::Struct(descriptor) => Self::of_struct(descriptor, declarations),
            Layout::Enum { descriptor, variants, .. } => {
                let (mut cases, mut largest, mut align) = (Vec::new(), 0, 4);
                for variant in variants {
                    let value = declarations.next().ok_or(MISMATCH)?;
                    let (fields, size, own_align) = fields(variant.fields, declarations)?;
                    (largest, align) = (size.max(largest), own_align.max(align));
                    cases.push(Case { value, fields });
                }
                cases.iter_mut().flat_map(|case| &mut case.fields).for_each(|field| field.offset += align);
                Self::new(align + largest, align, Kind::Enum { name: descriptor.name, variants, cases })
            }
        }
    }

    fn of_leaf(leaf: &'a Leaf<'a>, declarations: Declarations<'_>) -> Result<Self, FileError> {
        let floats = |ty, len| (if ty == FloatType::F32 { 4 } else { 8 }, len, Kind::Floats { ty, len, leaf });
        let (width, count, kind) = match leaf {
            Leaf::Bool { .. } => (1, 1, Kind::Bool),
            Leaf::Int(int) if int.kind == IntKind::Nanoseconds => (8, 1, Kind::Duration(leaf)),
            Leaf::Float(float) if float.is_duration => (8, 1, Kind::Duration(leaf)),
            Leaf::Int(int) => {
                let ty = *IntType::ALL.get(below(IntType::ALL.len(), declarations)?).ok_or(MISMATCH)?;
                if int.min < ty.bounds().0 || int.max > ty.bounds().1 {
                    return Err(MISMATCH);
                }
                (ty.bits() as usize / 8, 1, Kind::Int { ty, int })
            }
            Leaf::Flags(flags) => {
                let bits = flags.flags.iter().map(|_| Ok(below(64, declarations)? as u32));
                let bits = bits.collect::<Result<Vec<_>, FileError>>()?;
                let fits = |ty: &IntType| bits.iter().all(|&bit| bit < ty.bits());
                let ty = IntType::ALL.into_iter().find(fits).ok_or(MISMATCH)?;
                (ty.bits() as usize / 8, 1, Kind::Flags { ty, flags, bits })
            }
            Leaf::Float(float) => floats(float.ty, 1),
            Leaf::Vector(vector) => floats(vector.axes()[0].ty, vector.axes().len()),
            Leaf::Direction(direction) => floats(direction.ty, direction.len),
            Leaf::Rotation(rotation) => floats(rotation.ty, 4),
            Leaf::Ref { .. } => (8, 1, Kind::Ref),
            Leaf::Client => (4, 1, Kind::Client),
            Leaf::Tick => (8, 1, Kind::Tick),
        };
        Self::new(width * count, width, kind)
    }

    fn new(size: usize, align: usize, kind: Kind<'a>) -> Result<Self, FileError> {
        // C has no type without bytes.
        Ok(Self { size: bounded(size)?.max(1).next_multiple_of(align), align, kind })
    }
}

fn bounded(size: usize) -> Result<usize, FileError> {
    let too_large = FileError::TooLarge("a value with full collections would take over 256 MiB; lower a `max`");
    if size <= MAX_PLAIN_BYTES { Ok(size) } else { Err(too_large) }
}

fn below(limit: usize, declarations: Declarations<'_>) -> Result<usize, FileError> {
    declarations.next().and_then(|number| usize::try_from(number).ok()).filter(|&number| number < limit).ok_or(MISMATCH)
}

/// Lays out fields as C does. Returns them with their size and their alignment.
fn fields<'a>(
    descriptors: &'a [FieldDescriptor<'a>],
    declarations: Declarations<'_>,
) -> Result<(Vec<Field<'a>>, usize, usize), FileError> {
    let (mut fields, mut declared) = (Vec::new(), vec![None; descriptors.len()]);
    for (index, descriptor) in descriptors.iter().enumerate() {
        declared[below(descriptors.len(), declarations)?] = Some(index);
        let notifies_elements = below(2, declarations)? == 1;
        fields.push(Field {
            descriptor,
            offset: 0,
            notifies_elements,
            shape: Shape::of(&descriptor.layout, declarations)?,
        });
    }
    let (mut size, mut align) = (0usize, 1);
    for index in declared {
        let field = &mut fields[index.ok_or(MISMATCH)?];
        field.offset = size.next_multiple_of(field.shape.align);
        (size, align) = (bounded(field.offset + field.shape.size)?, align.max(field.shape.align));
    }
    Ok((fields, size.next_multiple_of(align), align))
}
