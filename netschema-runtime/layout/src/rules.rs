//! The rules about the numbers on objects and RPCs, and about a protocol as a whole.

use crate::settings::position;
use crate::{Audience, Number, Recipients, Routing, StateEntry, TypeDescriptor, Violation};

/// Checks an object's `priority`.
pub const fn priority(number: Number) -> Result<f32, Violation> {
    positive(number, Violation::at("priority", "`priority` must be greater than zero"))
}

/// Checks the `rate` of an object or an RPC.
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

/// Checks a state of a protocol that has these `audiences`.
pub const fn state(descriptor: &TypeDescriptor, audiences: &[&str]) -> Result<(), Violation> {
    const fn listed(used: &[Audience], audiences: &[&str]) -> Result<(), Violation> {
        each!(audience in used => {
            if matches!(audience, Audience::Named(name) if position(audiences, name).is_none()) {
                return Err(Violation::at("audience", UNLISTED));
            }
        });
        Ok(())
    }
    each!(field in descriptor.fields() => {
        tri!(listed(field.replication.audience, audiences));
    });
    if descriptor.positions > 1 {
        return Err(Violation::at("position", "this state has two fields marked `position`, but an object has one"));
    }
    listed(descriptor.audience, audiences)
}

/// Checks an RPC of a protocol that has these `audiences`.
pub const fn rpc(routing: &Routing, audiences: &[&str]) -> Result<(), Violation> {
    match routing.to {
        Recipients::Audience(name) if position(audiences, name).is_none() => Err(Violation::at("to", UNLISTED)),
        _ => Ok(()),
    }
}

/// Checks an object that has the states at `indices`.
pub const fn object(indices: &[u16], states: &[StateEntry]) -> Result<(), Violation> {
    let (mut seen, mut positions) = ([false; crate::limits::MAX_MEMBERS], 0);
    each!(&state in indices => {
        if std::mem::replace(&mut seen[state as usize], true) {
            return Err(violation!(None, "this object has one state twice", help = "each of its fields needs its own type"));
        }
        positions += states[state as usize].descriptor.positions;
    });
    if positions > 1 {
        return Err(Violation::of_type("this object has two fields marked `position`, but can be in only one place"));
    }
    Ok(())
}
