//! The rules about the numbers on objects and RPCs, and about a protocol as a whole.

use crate::position::marked_positions;
use crate::settings::position;
use crate::text::same;
use crate::{
    Audience, Body, FieldDescriptor, Layout, Leaf, Number, ProtocolTables, Recipients, RpcDescriptor, StateEntry,
    Target, TypeDescriptor, Violation,
};

/// Checks an object's `priority`.
pub const fn priority(number: Number) -> Result<f32, Violation> {
    positive(number, Violation::at("priority", "`priority` must be greater than zero"))
}

/// Checks the `rate` of an object, a state, a field or an RPC.
pub const fn rate(number: Number) -> Result<f32, Violation> {
    positive(number, Violation::at("rate", "`rate` is a number of times a second, and must be greater than zero"))
}

/// Checks an RPC's `burst`.
pub const fn burst(number: Number) -> Result<u32, Violation> {
    match number.whole_in(1, u32::MAX as i128) {
        Some(calls) => Ok(calls as u32),
        None => Err(Violation::at("burst", "`burst` is a whole number of calls, and must be at least 1")),
    }
}

/// Checks an RPC's `expires`, and gives it in milliseconds.
pub const fn expires(seconds: Number) -> Result<u32, Violation> {
    milliseconds(seconds, Violation::at("expires", "`expires` is in seconds, from 0.001 to 4,000,000"))
}

/// Checks an RPC's `timeout`, and gives it in milliseconds.
pub const fn timeout(seconds: Number) -> Result<u32, Violation> {
    milliseconds(seconds, Violation::at("timeout", "`timeout` is in seconds, from 0.001 to 4,000,000"))
}

const fn positive(number: Number, otherwise: Violation) -> Result<f32, Violation> {
    let value = number.to_f64() as f32;
    if value > 0.0 && value.is_finite() { Ok(value) } else { Err(otherwise) }
}

const fn milliseconds(seconds: Number, otherwise: Violation) -> Result<u32, Violation> {
    let milliseconds = (seconds.to_f64() * 1000.0).round();
    if milliseconds >= 1.0 && milliseconds <= 4e9 { Ok(milliseconds as u32) } else { Err(otherwise) }
}

const UNLISTED: &str = "this names an audience that the protocol's `audiences: […]` does not list";

/// Checks a state of a protocol.
pub const fn state(descriptor: &TypeDescriptor, tables: &ProtocolTables) -> Result<(), Violation> {
    const fn listed(used: &[Audience], audiences: &[&str]) -> Result<(), Violation> {
        each!(audience in used => {
            if matches!(audience, Audience::Named(name) if position(audiences, name).is_none()) {
                return Err(Violation::at("audience", UNLISTED));
            }
        });
        Ok(())
    }
    each!(field in descriptor.fields() => {
        tri!(listed(field.replication.audience, tables.audiences));
    });
    if descriptor.positions > 1 {
        return Err(Violation::at("position", "this state has two fields marked `position`, but an object has one"));
    }
    tri!(listed(descriptor.audience, tables.audiences));
    kinds(descriptor, tables)
}

/// Checks an RPC of a protocol.
pub const fn rpc(rpc: &RpcDescriptor, tables: &ProtocolTables) -> Result<(), Violation> {
    if matches!(rpc.routing.to, Recipients::Audience(name) if position(tables.audiences, name).is_none()) {
        return Err(Violation::at("to", UNLISTED));
    }
    if matches!(rpc.on, Some(Target::State(state)) if tables.states[state].descriptor.singleton) {
        return Err(SINGLETON_AS_TARGET);
    }
    if let Some(reply) = rpc.reply {
        tri!(kinds_in(reply, tables));
    }
    tri!(arguments(rpc.arguments));
    kinds(rpc.arguments, tables)
}

/// Checks the arguments of an RPC. A `position` inside the type of an argument does not count, unless that argument is
/// marked too.
pub const fn arguments(descriptor: &TypeDescriptor) -> Result<(), Violation> {
    match tri!(marked_positions(descriptor.fields())) {
        0 | 1 => Ok(()),
        _ => Err(Violation::at("position", "this call has two positions, but can be in only one place")),
    }
}

/// Checks that each reference in a type names a kind of object that the protocol has.
pub const fn kinds(descriptor: &TypeDescriptor, tables: &ProtocolTables) -> Result<(), Violation> {
    const fn of_fields(fields: &[FieldDescriptor], tables: &ProtocolTables) -> Result<(), Violation> {
        each!(field in fields => {
            tri!(kinds_in(&field.layout, tables));
        });
        Ok(())
    }
    match descriptor.body {
        _ if !descriptor.has_typed_ref => Ok(()),
        Body::Struct(fields) => of_fields(fields, tables),
        Body::Flags(_) => Ok(()),
        Body::Enum { variants, .. } => {
            each!(variant in variants => {
                tri!(of_fields(variant.fields, tables));
            });
            Ok(())
        }
    }
}

const fn kinds_in(layout: &Layout, tables: &ProtocolTables) -> Result<(), Violation> {
    match layout {
        Layout::Leaf(Leaf::Ref { kind: Some(kind) }) => {
            each!(object in tables.objects => {
                if same(object.name, kind) {
                    return Ok(());
                }
            });
            Err(Violation::at("kind", "this has a reference whose `kind` the protocol's `objects: […]` does not list"))
        }
        Layout::Leaf(_) | Layout::Bytes { .. } => Ok(()),
        Layout::Option { inner: element, .. } | Layout::Array { element, .. } | Layout::List { element, .. } => {
            kinds_in(element, tables)
        }
        Layout::Map { key, value, .. } => {
            tri!(kinds_in(key, tables));
            kinds_in(value, tables)
        }
        Layout::Struct(descriptor) | Layout::Enum { descriptor, .. } => kinds(descriptor, tables),
    }
}

/// An RPC's `on` names a singleton.
pub const SINGLETON_AS_TARGET: Violation = violation!(
    Some("on"),
    "no object has a singleton, so no call can be made on one",
    help = "replace `on` with `global`"
);

/// An object lists a singleton among its states.
pub const SINGLETON_IN_OBJECT: Violation = violation!(
    None,
    "an object cannot have a singleton, which belongs to the whole world",
    help = "remove the state from the object, or `singleton` from the state"
);

/// Checks an object that has the states at `indices`.
pub const fn object(indices: &[u16], states: &[StateEntry]) -> Result<(), Violation> {
    let (mut seen, mut positions) = ([false; crate::limits::MAX_MEMBERS], 0);
    each!(&state in indices => {
        if std::mem::replace(&mut seen[state as usize], true) {
            return Err(violation!(None, "this object has one state twice", help = "each of its fields needs its own type"));
        }
        if states[state as usize].descriptor.singleton {
            return Err(SINGLETON_IN_OBJECT);
        }
        positions += states[state as usize].descriptor.positions;
    });
    if positions > 1 {
        return Err(Violation::of_type("this object has two fields marked `position`, but can be in only one place"));
    }
    Ok(())
}
