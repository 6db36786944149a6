//! Prediction, with a step that is written in C.
//!
//! Unless an `unsafe` block says otherwise, the caller has promised what the header says of the pointer.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;
use std::time::Duration;

use netschema_bindings::{Error, ErrorCode, Predictor, StepBuffers};

use crate::boundary::{self, Out, bytes, bytes_mut, check_room, elements, elements_mut, guard, guard_found, list};
use crate::handles::{CLIENTS, ClientHandle, PREDICTORS, PredictorHandle, SCHEMAS, SchemaHandle};

/// One run of the game's step. The library owns it and all that it points to, which are valid until the step returns.
#[repr(C)]
pub struct Step {
    /// The tick in which the server runs it.
    pub tick: u64,
    /// The id of each object.
    pub objects: *const u64,
    /// The record of each object, for the step to change.
    pub records: *mut c_void,
    /// The input of this tick.
    pub input: *const c_void,
    /// The number of objects.
    pub count: usize,
    /// The bytes of one record.
    pub record_size: usize,
    /// Whether this tick has been predicted before, so that its sounds and effects have been played.
    pub is_replay: bool,
}

/// Advances the objects by one tick. It must return, and not throw or jump out. Its client and its predictor are busy.
pub type StepFunction = Option<unsafe extern "C" fn(context: *mut c_void, step: *const Step)>;

type Spawn<'a> = &'a mut dyn FnMut(&[u8]) -> Result<u64, Error>;

thread_local! {
    /// The [`Spawn`] of the step that this thread is running, or null.
    static SPAWN: Cell<*mut c_void> = const { Cell::new(ptr::null_mut()) };
}

/// Makes a predictor, whose step runs on `input`. An object's record has the `states` in this order, each padded to a
/// multiple of 8 bytes. The error of a rollback fades out over `smoothing_ms`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_predictor_new(
    schema: SchemaHandle,
    states: *const u32,
    state_count: usize,
    input: u32,
    smoothing_ms: u32,
    predictor: *mut PredictorHandle,
) -> ErrorCode {
    guard(|| {
        let (states, predictor) =
            unsafe { (elements(states, state_count, "states")?, Out::required(predictor, "predictor")?) };
        let new = Predictor::new(&*SCHEMAS.get(schema)?, states, input, Duration::from_millis(smoothing_ms.into()));
        new.map(|new| predictor.set(PREDICTORS.insert(Mutex::new(new))))
    })
}

/// Frees a predictor, or does nothing if it is 0.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_predictor_free(predictor: PredictorHandle) -> ErrorCode {
    guard(|| PREDICTORS.remove(predictor))
}

/// Starts to predict an object. It leaves by itself once it has ended and is no longer shown.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_predictor_insert(predictor: PredictorHandle, object: u64) -> ErrorCode {
    guard(|| {
        PREDICTORS.with(predictor, |predictor| {
            predictor.insert(object);
            Ok(())
        })
    })
}

/// Stops predicting an object.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_predictor_remove(predictor: PredictorHandle, object: u64) -> ErrorCode {
    guard(|| {
        PREDICTORS.with(predictor, |predictor| {
            predictor.remove(object);
            Ok(())
        })
    })
}

/// Succeeds if the predictor has an object. Otherwise the result is absent.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_predictor_contains(predictor: PredictorHandle, object: u64) -> ErrorCode {
    guard_found(|| PREDICTORS.with(predictor, |predictor| Ok(predictor.contains(object))))
}

/// Lists the objects that have predictions. `count` gets their number, even if the buffer is too short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_predictor_objects(
    predictor: PredictorHandle,
    objects: *mut u64,
    capacity: usize,
    count: *mut usize,
) -> ErrorCode {
    guard(|| {
        let (objects, count) = unsafe { (elements_mut(objects, capacity, "objects")?, Out::required(count, "count")?) };
        let total = PREDICTORS.with(predictor, |predictor| Ok(list(predictor.objects(), objects)))?;
        count.set(total);
        check_room(total, capacity)
    })
}

/// Rolls back if the server's states differ from the predictions, and steps on to the newest input. Call it once a frame,
/// after the input is given. `context` is only passed on to `step`, and may be null. `rollback`, which may be null, gets
/// the tick in which the server differed, or 0.
///
/// If a step leaves a state that does not fit its fields, that state keeps its value from before the step. The update is
/// then completed all the same, and the result is the value's error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_predictor_update(
    predictor: PredictorHandle,
    client: ClientHandle,
    step: StepFunction,
    context: *mut c_void,
    rollback: *mut u64,
) -> ErrorCode {
    guard(|| {
        let step = step.ok_or_else(|| Error::new(ErrorCode::NullPointer, "`step` is null"))?;
        let rollback = unsafe { Out::optional(rollback, "rollback")? };
        PREDICTORS.with(predictor, |predictor| {
            let record_size = predictor.record_size();
            let run = &mut |StepBuffers { tick, is_replay, objects, records, input, mut spawn }: StepBuffers<'_>| {
                let (records, input) = (records.as_mut_ptr().cast(), input.as_ptr().cast());
                let this = Step {
                    tick,
                    objects: objects.as_ptr(),
                    records,
                    input,
                    count: objects.len(),
                    record_size,
                    is_replay,
                };
                let outer = SPAWN.replace((&raw mut spawn).cast());
                unsafe { step(context, &this) };
                SPAWN.set(outer);
            };
            rollback.set(CLIENTS.with(client, |client| predictor.update(client, run))?.unwrap_or(0));
            predictor.error().map_or(Ok(()), Err)
        })
    })
}

/// Within a step, predicts that the server spawns an object with this record in this tick. `object` gets a provisional id.
/// It gets 0 in a replay, which still has the object from the first time, and while too many spawns are waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_step_spawn(record: *const c_void, size: usize, object: *mut u64) -> ErrorCode {
    guard(|| {
        let (record, object) = unsafe { (bytes(record, size, "record")?, Out::required(object, "object")?) };
        // SAFETY: the pointer is set only while the frame that owns the closure is waiting for the step.
        let spawn = unsafe { SPAWN.get().cast::<Spawn<'_>>().as_mut() };
        let spawn = spawn.ok_or_else(|| Error::new(ErrorCode::InvalidArgument, "this thread is not running a step"))?;
        spawn(record).map(|id| object.set(id))
    })
}

/// Predicts an object that the client asks for with a call. Call it after the update, in the frame of that call. `object`
/// gets a provisional id, or 0 if the client is not connected or too many spawns are waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_predictor_spawn(
    predictor: PredictorHandle,
    client: ClientHandle,
    record: *const c_void,
    size: usize,
    object: *mut u64,
) -> ErrorCode {
    guard(|| {
        let (record, object) = unsafe { (bytes(record, size, "record")?, Out::required(object, "object")?) };
        let id = PREDICTORS.with(predictor, |predictor| CLIENTS.with(client, |client| predictor.spawn(client, record)));
        id.map(|id| object.set(id))
    })
}

/// Reads an object's predicted record. NETSCHEMA_SOURCE_SAMPLED gives the one to draw in this frame, and
/// NETSCHEMA_SOURCE_NEWEST that of the newest tick. The result is absent if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn netschema_predictor_read(
    predictor: PredictorHandle,
    client: ClientHandle,
    object: u64,
    source: u32,
    record: *mut c_void,
    size: usize,
) -> ErrorCode {
    guard_found(|| {
        let (record, source) = (unsafe { bytes_mut(record, size, "record")? }, boundary::source(source)?);
        PREDICTORS
            .with(predictor, |predictor| CLIENTS.with(client, |client| predictor.read(client, object, source, record)))
    })
}
