//! Reading objects, and sending writes, inputs and calls.
//!
//! In each `unsafe` block here, the caller has promised what the header says of the pointer.

use std::ffi::c_void;

use netschema_bindings::{Destination, ErrorCode, ObjectInfo};
use netschema_runtime::NetId;

use crate::boundary::{self, Out, bytes, bytes_mut, check_room, elements_mut, guard, guard_found, list};
use crate::handles::{CLIENTS, ClientHandle};

/// Lists the objects in view. `count` gets their number, even if the buffer is too short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_objects(
    client: ClientHandle,
    objects: *mut u64,
    capacity: usize,
    count: *mut usize,
) -> ErrorCode {
    guard(|| {
        let (objects, count) = unsafe { (elements_mut(objects, capacity, "objects")?, Out::required(count, "count")?) };
        let total =
            CLIENTS.with(client, |client| Ok(list(client.connection().objects().map(NetId::to_bits), objects)))?;
        count.set(total);
        check_room(total, capacity)
    })
}

/// What is known of an object. The result is absent if it can be neither read nor sampled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_object_info(client: ClientHandle, object: u64, info: *mut ObjectInfo) -> ErrorCode {
    guard_found(|| {
        let info = unsafe { Out::required(info, "info")? };
        CLIENTS.with(client, |client| Ok(client.object(object).map(|found| info.set(found)).is_some()))
    })
}

/// Reads a state of an object, or a singleton, for which `object` is ignored. `source` is a NetschemaSource, and `size` is
/// that of the state. The result is absent if the state is not there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_read(
    client: ClientHandle,
    object: u64,
    state: u32,
    source: u32,
    value: *mut c_void,
    size: usize,
) -> ErrorCode {
    guard_found(|| {
        let value = unsafe { bytes_mut(value, size, "value")? };
        CLIENTS.with(client, |client| client.read(object, state, boundary::source(source)?, value))
    })
}

/// Reads a state of every object that has it. `objects` and `values` each have room for `capacity` elements, and `size` is
/// that of one value. `count` gets the number of objects. If there are too many, the buffers are filled and the result is
/// NETSCHEMA_RESULT_BUFFER_SIZE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_read_all(
    client: ClientHandle,
    state: u32,
    source: u32,
    objects: *mut u64,
    values: *mut c_void,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> ErrorCode {
    guard(|| {
        let (objects, count) = unsafe { (elements_mut(objects, capacity, "objects")?, Out::required(count, "count")?) };
        let values = unsafe { bytes_mut(values, size.saturating_mul(capacity), "values")? };
        let total =
            CLIENTS.with(client, |client| client.read_all(state, boundary::source(source)?, objects, values))?;
        count.set(total);
        check_room(total, capacity)
    })
}

/// Succeeds if this client is in the audience of a field of an object's state. Otherwise the result is absent.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_sees(client: ClientHandle, object: u64, state: u32, field: u32) -> ErrorCode {
    guard_found(|| CLIENTS.with(client, |client| client.sees(object, state, field)))
}

/// Succeeds if this client may write a state of an object. Otherwise the result is absent.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_can_set(client: ClientHandle, object: u64, state: u32) -> ErrorCode {
    guard_found(|| CLIENTS.with(client, |client| client.can_set(object, state)))
}

/// Writes a state with `authority = owner` of an object that this client owns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_set(
    client: ClientHandle,
    object: u64,
    state: u32,
    value: *const c_void,
    size: usize,
) -> ErrorCode {
    guard(|| {
        let value = unsafe { bytes(value, size, "value")? };
        CLIENTS.with(client, |client| client.set(object, state, value))
    })
}

/// Marks this frame's writes to an object as a jump, so that no client shows it between the two places.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_teleport(client: ClientHandle, object: u64) -> ErrorCode {
    guard(|| CLIENTS.with(client, |client| Ok(client.connection_mut().teleport(NetId::from_bits(object))?)))
}

/// Gives the player's controls, once a frame. `ticks`, which may be null, gets the number of ticks that they went to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_input(
    client: ClientHandle,
    input: u32,
    value: *const c_void,
    size: usize,
    ticks: *mut u32,
) -> ErrorCode {
    guard(|| {
        let (value, ticks) = unsafe { (bytes(value, size, "value")?, Out::optional(ticks, "ticks")?) };
        CLIENTS.with(client, |client| client.input(input, value)).map(|count| ticks.set(count))
    })
}

/// Makes a call. `object` is its target unless it is global, `recipient` is for `to = client`, and `group` is for a global
/// call to a named audience. `request`, which may be null, gets the number that its answer will have, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_call(
    client: ClientHandle,
    rpc: u32,
    object: u64,
    recipient: u32,
    group: u32,
    arguments: *const c_void,
    size: usize,
    request: *mut u64,
) -> ErrorCode {
    guard(|| {
        let (arguments, request) =
            unsafe { (bytes(arguments, size, "arguments")?, Out::optional(request, "request")?) };
        let to = Destination { object, client: recipient, group };
        CLIENTS.with(client, |client| client.call(rpc, to, arguments)).map(|number| request.set(number))
    })
}

/// Answers the request of a call event, now or later. After an error the request stays open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_reply(
    client: ClientHandle,
    request: u64,
    rpc: u32,
    reply: *const c_void,
    size: usize,
) -> ErrorCode {
    guard(|| {
        let reply = unsafe { bytes(reply, size, "reply")? };
        CLIENTS.with(client, |client| client.reply(request, rpc, reply))
    })
}
