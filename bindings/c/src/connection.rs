//! Schemas, the life of a connection, and its events.
//!
//! In each `unsafe` block here, the caller has promised what the header says of the pointer.

use std::ffi::c_void;
use std::sync::Mutex;
use std::time::Instant;

use netschema_bindings::{Client, ErrorCode, Event, EventPart, Schema, Stats, Status};

use crate::boundary::{Out, bytes, bytes_mut, check_room, choose, elements, guard, guard_found};
use crate::config::Config;
use crate::handles::{CLIENTS, ClientHandle, SCHEMAS, SchemaHandle};

/// Loads the bytes that generated code embeds. The tables of each distinct schema stay in memory until the process ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_schema_load(
    data: *const c_void,
    size: usize,
    schema: *mut SchemaHandle,
) -> ErrorCode {
    guard(|| {
        let (data, schema) = unsafe { (bytes(data, size, "data")?, Out::required(schema, "schema")?) };
        Schema::load(data).map(|loaded| schema.set(SCHEMAS.insert(loaded)))
    })
}

/// Frees a schema, or does nothing if it is 0. Its clients and its predictors go on working.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_schema_free(schema: SchemaHandle) -> ErrorCode {
    guard(|| SCHEMAS.remove(schema))
}

/// Starts to join a server over QUIC. An event reports the result. This blocks only to resolve a host name
/// and to load the system's roots.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_connect(
    schema: SchemaHandle,
    config: *const Config,
    client: *mut ClientHandle,
) -> ErrorCode {
    guard(|| {
        let (config, client) = unsafe { (&elements(config, 1, "config")?[0], Out::required(client, "client")?) };
        unsafe { config.connect(&*SCHEMAS.get(schema)?) }.map(|new| client.set(CLIENTS.insert(Mutex::new(new))))
    })
}

/// Frees a client and closes its socket, or does nothing if it is 0. To leave in good order, disconnect first.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_client_free(client: ClientHandle) -> ErrorCode {
    guard(|| CLIENTS.remove(client))
}

fn run(client: ClientHandle, job: impl FnOnce(&mut Client)) -> ErrorCode {
    guard(|| {
        CLIENTS.with(client, |client| {
            job(client);
            Ok(())
        })
    })
}

/// Reads every packet that has arrived, and advances the clocks. Call it at the start of each frame.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_receive(client: ClientHandle) -> ErrorCode {
    run(client, |client| client.connection_mut().receive(Instant::now()))
}

/// Sends acknowledgements, inputs, writes and calls. Call it at the end of each frame.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_send(client: ClientHandle) -> ErrorCode {
    run(client, |client| client.connection_mut().send(Instant::now()))
}

/// Leaves the server. Go on receiving and sending until the status says that the client is settled.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_disconnect(client: ClientHandle) -> ErrorCode {
    run(client, |client| client.connection_mut().disconnect())
}

/// Takes the next event. The result is absent if there is none. Poll until then, in every frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_poll_event(client: ClientHandle, event: *mut Event) -> ErrorCode {
    guard_found(|| {
        let event = unsafe { Out::required(event, "event")? };
        CLIENTS.with(client, |client| Ok(client.poll_event().map(|polled| event.set(polled)).is_some()))
    })
}

/// Fails unless `serial` is that of the event that was polled last, whose parts are the only ones that can be read.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_check_event(client: ClientHandle, serial: u64) -> ErrorCode {
    guard_found(|| CLIENTS.with(client, |client| client.check_event(serial).map(|()| true)))
}

/// Copies a part of the event that was polled last. `part` is a NetschemaPart. The result is absent if the event has no
/// such part. `size`, which may be null, gets the part's size even if the buffer is too short. The text is followed by a
/// zero if the buffer has room for one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_event_part(
    client: ClientHandle,
    part: u32,
    buffer: *mut c_void,
    capacity: usize,
    size: *mut usize,
) -> ErrorCode {
    guard_found(|| {
        let (buffer, size) = unsafe { (bytes_mut(buffer, capacity, "buffer")?, Out::optional(size, "size")?) };
        let part = choose(&[EventPart::Value, EventPart::Old, EventPart::Key, EventPart::Text], part, "part")?;
        CLIENTS.with(client, |client| {
            let data = client.event_part(part);
            size.set(data.len());
            check_room(data.len(), capacity)?;
            buffer[..data.len()].copy_from_slice(data);
            if let (EventPart::Text, Some(end)) = (part, buffer.get_mut(data.len())) {
                *end = 0;
            }
            Ok(!data.is_empty())
        })
    })
}

/// The state of the connection, and the clocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_status(client: ClientHandle, status: *mut Status) -> ErrorCode {
    guard(|| {
        let status = unsafe { Out::required(status, "status")? };
        CLIENTS.with(client, |client| Ok(client.status())).map(|it| status.set(it))
    })
}

/// The connection's statistics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_stats(client: ClientHandle, stats: *mut Stats) -> ErrorCode {
    guard(|| {
        let stats = unsafe { Out::required(stats, "stats")? };
        CLIENTS.with(client, |client| Ok(client.stats())).map(|it| stats.set(it))
    })
}

/// Copies the 16 bytes with which another client can take this one's seat. The result is absent if no seat is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_seat_token(client: ClientHandle, token: *mut u8, capacity: usize) -> ErrorCode {
    guard_found(|| {
        let token = unsafe { bytes_mut(token.cast(), capacity, "token")? };
        check_room(16, capacity)?;
        let found = CLIENTS.with(client, |client| Ok(client.connection().seat_token()))?;
        Ok(found.map(|found| token[..16].copy_from_slice(&found.to_bytes())).is_some())
    })
}
