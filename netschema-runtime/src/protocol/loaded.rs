//! Keeps the tables that servers of other builds have sent.
//!
//! The runtime and the values that it gives out borrow descriptors for `'static`. Loaded tables are therefore never
//! freed. Equal descriptions share one copy, and the total has a limit.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use netschema_layout::Arena;
use netschema_layout::file::{FileError, read_description};

use crate::value::layout::ProtocolTables;

const MAX_BYTES: usize = 128 << 20;

#[derive(Default)]
struct Loaded {
    /// A fingerprint is only a server's claim, so the key is the description itself.
    tables: HashMap<Box<[u8]>, &'static ProtocolTables>,
    bytes: usize,
}

static LOADED: LazyLock<Mutex<Loaded>> = LazyLock::new(Mutex::default);

/// The tables of a description that has been read into `checked` without an error.
pub(crate) fn intern(description: &[u8], checked: &Arena) -> Result<&'static ProtocolTables, FileError> {
    LOADED.lock().unwrap_or_else(PoisonError::into_inner).intern(description, checked)
}

impl Loaded {
    fn intern(&mut self, description: &[u8], checked: &Arena) -> Result<&'static ProtocolTables, FileError> {
        if let Some(tables) = self.tables.get(description) {
            return Ok(tables);
        }
        let bytes = self.bytes + checked.bytes() + description.len();
        if bytes > MAX_BYTES {
            return Err(FileError::TooLarge("this process holds 128 MiB of other builds' tables already"));
        }
        let arena = &*Box::leak(Box::<Arena>::default());
        let tables = arena.keep(read_description(description, arena)?);
        self.tables.insert(description.into(), tables);
        self.bytes = bytes;
        Ok(tables)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_tables_are_kept_once_and_the_total_is_bounded() {
        let [first, second] = [b'A', b'B'].map(|name| [1, name, 0, 0, 0, 0, 0, 0]);
        let (mut loaded, arena) = (Loaded::default(), Arena::default());
        let kept = loaded.intern(&first, &arena).unwrap();
        loaded.bytes = MAX_BYTES;
        assert!(std::ptr::eq(loaded.intern(&first, &arena).unwrap(), kept));
        assert!(matches!(loaded.intern(&second, &arena), Err(FileError::TooLarge(_))));
    }
}
