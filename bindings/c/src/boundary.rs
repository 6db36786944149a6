//! Checks what comes from C, and keeps errors and panics from crossing.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::slice;

use netschema_bindings::{Error, ErrorCode, Source};

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// The message of this thread's last error, in UTF-8. It is never null. The library owns it, and it is valid until the
/// next error on this thread, or until the thread ends.
#[unsafe(no_mangle)]
pub extern "C" fn netschema_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Error>) -> ErrorCode {
    guard_found(|| body().map(|()| true))
}

/// Runs the body of a function that looks for something, and tells whether it is there.
pub(crate) fn guard_found(body: impl FnOnce() -> Result<bool, Error>) -> ErrorCode {
    // A panic poisons the lock of each handle that was in use, so nothing half changed is seen again.
    let Error { code, message } = match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(true)) => return ErrorCode::Ok,
        Ok(Ok(false)) => return ErrorCode::Absent,
        Ok(Err(error)) => error,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Error::new(ErrorCode::Internal, format_args!("netschema has a bug: {}", text.unwrap_or("it panicked")))
        }
    };
    _ = LAST_ERROR.try_with(|last| last.replace(CString::new(message.replace('\0', "?")).unwrap_or_default()));
    code
}

fn check<T>(pointer: *const T, len: usize, name: &str) -> Result<(), Error> {
    if pointer.is_null() || !pointer.is_aligned() {
        let problem = if pointer.is_null() { "null" } else { "misaligned" };
        Err(Error::new(ErrorCode::NullPointer, format_args!("`{name}` is {problem}")))
    } else if len > isize::MAX.cast_unsigned() / size_of::<T>() {
        Err(Error::new(ErrorCode::BufferSize, format_args!("`{name}` is larger than any buffer can be")))
    } else {
        Ok(())
    }
}

/// `pointer` must be null, or readable for `len` elements during `'a`.
pub(crate) unsafe fn elements<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<&'a [T], Error> {
    if len == 0 {
        return Ok(&[]);
    }
    // SAFETY: `check` rules out all that the caller does not promise.
    check(pointer, len, name).map(|()| unsafe { slice::from_raw_parts(pointer, len) })
}

/// `pointer` must be null, or writable for `len` elements and otherwise unused during `'a`.
pub(crate) unsafe fn elements_mut<'a, T>(pointer: *mut T, len: usize, name: &str) -> Result<&'a mut [T], Error> {
    if len == 0 {
        return Ok(&mut []);
    }
    // SAFETY: `check` rules out all that the caller does not promise.
    check(pointer, len, name).map(|()| unsafe { slice::from_raw_parts_mut(pointer, len) })
}

/// As for [`elements`].
pub(crate) unsafe fn bytes<'a>(pointer: *const c_void, len: usize, name: &str) -> Result<&'a [u8], Error> {
    // SAFETY: the contract is the same.
    unsafe { elements(pointer.cast(), len, name) }
}

/// As for [`elements_mut`].
pub(crate) unsafe fn bytes_mut<'a>(pointer: *mut c_void, len: usize, name: &str) -> Result<&'a mut [u8], Error> {
    // SAFETY: the contract is the same.
    unsafe { elements_mut(pointer.cast(), len, name) }
}

/// `pointer` must be null, or a string that ends in a zero and lasts for `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>, Error> {
    // SAFETY: the caller promises a string, and it is not null.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| Error::new(ErrorCode::NotUtf8, format_args!("`{name}` is not UTF-8")))
}

/// A place for a result, which need not be initialized. It is checked before the function does anything.
pub(crate) struct Out<T>(Option<*mut T>);

impl<T> Out<T> {
    /// `pointer` must be null, or writable for as long as the result lives.
    pub(crate) unsafe fn required(pointer: *mut T, name: &str) -> Result<Self, Error> {
        check(pointer, 1, name).map(|()| Self(Some(pointer)))
    }

    /// Like [`Self::required`], for a result that the caller declines with a null pointer.
    pub(crate) unsafe fn optional(pointer: *mut T, name: &str) -> Result<Self, Error> {
        // SAFETY: the contract is the same.
        if pointer.is_null() { Ok(Self(None)) } else { unsafe { Self::required(pointer, name) } }
    }

    pub(crate) fn set(self, value: T) {
        if let Some(pointer) = self.0 {
            // SAFETY: the constructors have checked the pointer, and their callers promise that it is writable.
            unsafe { pointer.write(value) };
        }
    }
}

/// Fills `buffer` with as many of `ids` as fit, and returns how many there are.
pub(crate) fn list(ids: impl Iterator<Item = u64>, buffer: &mut [u64]) -> usize {
    let mut places = buffer.iter_mut();
    ids.map(|id| places.next().map(|place| *place = id)).fold(0, |count, _| count + 1)
}

/// The error for a buffer that has room for fewer elements than there are.
pub(crate) fn check_room(count: usize, capacity: usize) -> Result<(), Error> {
    if count <= capacity {
        return Ok(());
    }
    Err(Error::new(ErrorCode::BufferSize, format_args!("the buffer has room for {capacity}, and {count} are needed")))
}

/// C can pass any number as an enum, so functions take the number.
pub(crate) fn source(number: u32) -> Result<Source, Error> {
    choose(&[Source::Newest, Source::Sampled, Source::Changed], number, "source")
}

pub(crate) fn choose<T: Copy>(all: &[T], number: u32, noun: &str) -> Result<T, Error> {
    let unknown = || Error::new(ErrorCode::InvalidArgument, format_args!("{number} is not a {noun}"));
    all.get(number as usize).copied().ok_or_else(unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_and_a_message() {
        assert_eq!(guard(|| panic!("at\0last")), ErrorCode::Internal);
        // SAFETY: the message is a string, and no other error comes before it is read.
        assert_eq!(unsafe { CStr::from_ptr(netschema_last_error()) }, c"netschema has a bug: at?last");
    }
}
