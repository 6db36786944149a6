//! Compares an extern type with its declaration in a schema, while rustc evaluates constants.
//!
//! The fingerprint's own hash cannot run there. These hashes cover all that it does, and also the attributes that only
//! one side acts on, but not the numbers that Rust has for variants and flags. Structs are taken apart in full, so that a new member cannot be forgotten here.

use crate::fingerprint::Hasher;
use crate::{
    Audience, Body, Content, Direction, FieldDescriptor, Flags, Float, Int, Layout, Leaf, OutOfView, Precision,
    Recipients, Relevance, Replication, Rotation, Routing, Target, TypeDescriptor,
};

/// Where two types differ, if they do. It is the index of the first field or variant of `declared` that `actual` lacks
/// or has in another form, or the number of fields or variants if the difference is elsewhere. The names of the types
/// do not count.
pub const fn difference(declared: &TypeDescriptor, actual: &TypeDescriptor) -> Option<usize> {
    if whole(declared) == whole(actual) {
        return None;
    }
    let mut index = 0;
    while let Some(wanted) = member(declared, index) {
        let mut other = 0;
        loop {
            match member(actual, other) {
                None => return Some(index),
                Some(found) if found == wanted => break,
                Some(_) => other += 1,
            }
        }
        index += 1;
    }
    Some(index)
}

/// A hash of an RPC's attributes and its reply.
pub const fn rpc(routing: Routing, reply: Option<&Layout>, on: Option<Target>) -> u64 {
    let Routing {
        to,
        from,
        global,
        reliable,
        ordered,
        channel,
        out_of_view,
        level,
        rate,
        burst,
        validated,
        timeout_ms,
    } = routing;
    let hasher = Hasher::new().word(from as u64).word(level as u64).word(global as u64).word(reliable as u64);
    let hasher = hasher.word(ordered as u64).word(validated as u64).word(optional(burst)).word(optional(timeout_ms));
    let hasher = hasher.word(optional_float(rate)).text(if let Some(channel) = channel { channel } else { "" });
    let hasher = hasher.text(match to {
        Recipients::Server => "server",
        Recipients::Owner => "owner",
        Recipients::Client => "client",
        Recipients::All => "all",
        Recipients::Others => "others",
        Recipients::Audience(name) => name,
    });
    let hasher = match out_of_view {
        OutOfView::Drop => hasher.text("drop"),
        OutOfView::Queue { expires_ms } => hasher.text("queue").word(optional(expires_ms)),
        OutOfView::Deliver => hasher.text("deliver"),
    };
    let hasher = match on {
        None => hasher,
        Some(Target::Object(index)) => hasher.text("object").word(index as u64),
        Some(Target::State(index)) => hasher.text("state").word(index as u64),
    };
    if let Some(reply) = reply { layout(hasher, reply).0 } else { hasher.0 }
}

/// A hash of an object's attributes and its states, in whatever order.
pub const fn object(states: &[u16], priority: f32, rate: Option<f32>, relevance: Relevance) -> u64 {
    let mut sum = 0u64;
    each!(&state in states => {
        sum = sum.wrapping_add(Hasher::new().word(state as u64).0);
    });
    Hasher::new().word(sum).word(priority.to_bits() as u64).word(optional_float(rate)).word(relevance as u64).0
}

const fn optional(number: Option<u32>) -> u64 {
    if let Some(number) = number { number as u64 } else { u64::MAX }
}

const fn optional_float(number: Option<f32>) -> u64 {
    if let Some(number) = number { number.to_bits() as u64 } else { u64::MAX }
}

const fn whole(ty: &TypeDescriptor) -> u64 {
    let hasher = Hasher::new().word(audience(ty.audience)).word(ty.level as u64).word(ty.authority as u64);
    let hasher = hasher.word(optional_float(ty.rate)).flag("singleton", ty.singleton);
    let mut hasher = if let Body::Enum { default, .. } = ty.body { hasher.word(default as u64) } else { hasher };
    let mut index = 0;
    while let Some(member) = member(ty, index) {
        (hasher, index) = (hasher.word(member), index + 1);
    }
    hasher.0
}

/// A hash of the field or the variant at `index`, if there is one.
const fn member(ty: &TypeDescriptor, index: usize) -> Option<u64> {
    match ty.body {
        Body::Struct(fields) if index < fields.len() => Some(field(Hasher::new(), ty, &fields[index]).0),
        Body::Enum { variants, .. } if index < variants.len() => {
            let mut hasher = Hasher::new().text("variant").text(variants[index].name);
            each!(own in variants[index].fields => {
                hasher = field(hasher, ty, own);
            });
            Some(hasher.0)
        }
        Body::Flags(flags) if index < flags.len() => Some(Hasher::new().text("flag").text(flags[index].name).0),
        _ => None,
    }
}

const fn field(hasher: Hasher, ty: &TypeDescriptor, field: &FieldDescriptor) -> Hasher {
    let Replication {
        audience: _,
        level: _,
        rate: _,
        conditional,
        once,
        notify,
        position,
        interpolate,
        pulse,
        was: _,
        required: _,
    } = field.replication;
    let hasher = hasher.text(field.name).word(audience(ty.audience_of(field))).word(ty.level_of(field) as u64);
    let hasher = hasher.word(optional_float(ty.rate_of(field)));
    let hasher = hasher.flag("conditional", conditional).flag("once", once).flag("notify", notify).flag("pulse", pulse);
    layout(hasher.flag("position", position).flag("interpolate", interpolate), &field.layout).default_of(field)
}

/// A hash of the set of clients, in whatever order it was spelled.
const fn audience(audiences: &[Audience]) -> u64 {
    let (mut has_owner, mut has_others, mut names) = (false, false, 0u64);
    each!(audience in audiences => {
        has_owner |= matches!(audience, Audience::All | Audience::Owner);
        has_others |= matches!(audience, Audience::All | Audience::Others);
        if let Audience::Named(name) = audience {
            names = names.wrapping_add(Hasher::new().text(name).0);
        }
    });
    if has_owner && has_others { 0 } else { Hasher(names).word(has_owner as u64).word(has_others as u64).0 }
}

const fn layout(hasher: Hasher, value: &Layout) -> Hasher {
    match *value {
        Layout::Leaf(ref value) => leaf(hasher, value),
        Layout::Bytes { content, max, default } => {
            let hasher = match content {
                Content::String => hasher.text("string"),
                Content::Token => hasher.text("token"),
                Content::Custom { version } => hasher.text("with").word(version as u64),
                Content::MessagePack { infinite } => hasher.text("serde").word(infinite as u64),
            };
            hasher.word(max as u64).text(default)
        }
        Layout::Option { inner, is_some } => layout(hasher.text("option").word(is_some as u64), inner),
        Layout::Array { element, len, is_inline: _ } => layout(hasher.text("array").word(len as u64), element),
        Layout::List { element, max } => layout(hasher.text("list").word(max as u64), element),
        Layout::Map { key, value, max } => layout(layout(hasher.text("map").word(max as u64), key), value),
        Layout::Struct(ty) => hasher.text("struct").word(whole(ty)),
        Layout::Enum { descriptor, default, .. } => hasher.text("enum").word(whole(descriptor)).word(default as u64),
    }
}

const fn leaf(hasher: Hasher, leaf: &Leaf) -> Hasher {
    const fn int(hasher: Hasher, int: i128) -> Hasher {
        hasher.word(int as u64).word((int >> 64) as u64)
    }
    match *leaf {
        Leaf::Bool { default } => hasher.text("bool").word(default as u64),
        Leaf::Int(Int { min, max, step, kind, default, varint, clamp }) => {
            let hasher = hasher.word(step).word(kind as u64);
            int(int(int(hasher.text("int"), min), max), default).word(varint as u64).word(clamp as u64)
        }
        Leaf::Flags(Flags { name: _, flags, default }) => {
            let mut hasher = hasher.text("flags").word(default);
            each!(flag in flags => {
                hasher = hasher.text(flag.name);
            });
            hasher
        }
        Leaf::Float(ref value) => float(hasher, value),
        Leaf::Vector(ref vector) => {
            let mut hasher = hasher.text("vector").flag("quat", vector.is_quaternion());
            each!(axis in vector.axes() => {
                hasher = float(hasher, axis);
            });
            hasher
        }
        Leaf::Direction(Direction { ty, len, bits, default }) => {
            floats(hasher.text("unit").word(ty as u64).word(len as u64).word(bits as u64), &default)
        }
        Leaf::Rotation(Rotation { ty, bits, default }) => {
            floats(hasher.text("quat").word(ty as u64).word(bits as u64), &default)
        }
        Leaf::Ref { kind } => hasher.text("ref").text(if let Some(kind) = kind { kind } else { "" }),
        Leaf::Client => hasher.text("client"),
        Leaf::Tick => hasher.text("tick"),
    }
}

const fn float(hasher: Hasher, &Float { ty, precision, default, clamp, infinite, is_duration }: &Float) -> Hasher {
    let hasher = hasher.text(ty.name()).word(default).word(clamp as u64).word(infinite as u64).word(is_duration as u64);
    match precision {
        Precision::Exact => hasher.text("exact"),
        Precision::Ranged(grid) => floats(hasher.text("range"), &[grid.min, grid.max, grid.scale]),
        Precision::Unbounded { scale } => floats(hasher.text("step"), &[scale]),
        Precision::Angle { bits } => hasher.text("angle").word(bits as u64),
    }
}

const fn floats(mut hasher: Hasher, floats: &[f64]) -> Hasher {
    each!(float in floats => {
        hasher = hasher.word(float.to_bits());
    });
    hasher
}
