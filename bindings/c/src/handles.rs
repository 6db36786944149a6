//! Handles are numbers and not pointers, so that one which has been freed can be recognized.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use netschema_bindings::{Client, Error, ErrorCode, Predictor, Schema};

/// A loaded schema.
pub type SchemaHandle = u64;

/// A connection to a server.
pub type ClientHandle = u64;

/// A set of predicted objects.
pub type PredictorHandle = u64;

pub(crate) static SCHEMAS: Table<Schema> = Table::new("schema");
pub(crate) static CLIENTS: Table<Mutex<Client>> = Table::new("client");
pub(crate) static PREDICTORS: Table<Mutex<Predictor>> = Table::new("predictor");

/// All tables count together, so that a handle of the wrong type is refused too.
static NEXT_HANDLE: AtomicU64 = AtomicU64::new(1);

pub(crate) struct Table<T> {
    noun: &'static str,
    entries: Mutex<BTreeMap<u64, Arc<T>>>,
}

impl<T> Table<T> {
    const fn new(noun: &'static str) -> Self {
        Self { noun, entries: Mutex::new(BTreeMap::new()) }
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<u64, Arc<T>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stale(&self, handle: u64) -> Error {
        Error::new(ErrorCode::StaleHandle, format_args!("{handle} is not a {}, or has been freed", self.noun))
    }

    pub(crate) fn insert(&self, value: T) -> u64 {
        let handle = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed);
        self.entries().insert(handle, Arc::new(value));
        handle
    }

    pub(crate) fn get(&self, handle: u64) -> Result<Arc<T>, Error> {
        self.entries().get(&handle).cloned().ok_or_else(|| self.stale(handle))
    }

    /// A value that is in use lives until that use ends. Like C's `free`, this accepts 0.
    pub(crate) fn remove(&self, handle: u64) -> Result<(), Error> {
        let removed = self.entries().remove(&handle);
        if removed.is_some() || handle == 0 { Ok(()) } else { Err(self.stale(handle)) }
    }
}

impl<T> Table<Mutex<T>> {
    /// Never waits, because the lock may be held further up this thread's own stack.
    pub(crate) fn with<R>(&self, handle: u64, job: impl FnOnce(&mut T) -> Result<R, Error>) -> Result<R, Error> {
        let (entry, noun) = (self.get(handle)?, self.noun);
        let mut value = entry.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::new(
                ErrorCode::Busy,
                format_args!("the {noun} is in use by another thread, or is running a step"),
            ),
            TryLockError::Poisoned(_) => {
                Error::new(ErrorCode::Internal, format_args!("the {noun} has failed; free it"))
            }
        })?;
        job(&mut value)
    }
}
