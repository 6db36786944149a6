//! Errors as a code and a message, which any language can carry.

use std::fmt;

use netschema_runtime::{CallErrorKind, InputError, ValueError, ValueErrorKind};

/// What a function did. Only `Ok` means success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum ErrorCode {
    /// It succeeded.
    Ok = 0,
    /// The object, the state or the prediction is not there. This is an answer, and has no message.
    Absent = 1,
    /// A pointer is null or misaligned.
    NullPointer = 2,
    /// A handle has been freed, or never existed.
    StaleHandle = 3,
    /// A buffer is too short, or has another size than its type.
    BufferSize = 4,
    /// A string is not UTF-8.
    NotUtf8 = 5,
    /// An index or an option is out of range, or does not suit the function.
    InvalidArgument = 6,
    /// The bytes are not a schema from this release.
    InvalidSchema = 7,
    /// A value does not fit its field.
    InvalidValue = 8,
    /// The transport could not be opened.
    Transport = 9,
    /// The handle is in use by another thread, or by the function that called this step.
    Busy = 10,
    /// The library has a bug. Free the handle.
    Internal = 11,
    /// The client has not joined yet, or has been disconnected.
    NotConnected = 12,
    /// The object does not exist, or is out of view.
    NoSuchObject = 13,
    /// This client may not make this call or this write.
    NotAllowed = 14,
    /// Too many calls are under way. Try again later.
    QueueFull = 15,
    /// The target lacks the kind or the state that the call asks for.
    WrongTarget = 16,
    /// The recipient has left, or the target has no owner.
    NoRecipient = 17,
    /// The server's validator refused the call.
    Refused = 18,
    /// The call is over its `rate`.
    OverRate = 19,
    /// The recipient does not have the target in view.
    OutOfView = 20,
    /// The call expired before its target came into view.
    Expired = 21,
    /// No reply came in time.
    TimedOut = 22,
    /// A reference does not name an object of its declared kind.
    WrongKind = 23,
    /// The other end's build lacks the call.
    UnknownCall = 24,
    /// The reply cannot be read.
    BadReply = 25,
}

/// Why something failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of failure.
    pub code: ErrorCode,
    /// What was wrong, for a programmer to read.
    pub message: String,
}

impl Error {
    /// An error with this code and message.
    #[cold]
    pub fn new(code: ErrorCode, message: impl fmt::Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(crate) fn of_call(rpc: &str, kind: &CallErrorKind) -> Self {
        let code = match kind {
            CallErrorKind::QueueFull => ErrorCode::QueueFull,
            CallErrorKind::NoSuchObject(_) => ErrorCode::NoSuchObject,
            CallErrorKind::WrongTarget(_) => ErrorCode::WrongTarget,
            CallErrorKind::NoRecipient => ErrorCode::NoRecipient,
            CallErrorKind::NotConnected => ErrorCode::NotConnected,
            CallErrorKind::Refused => ErrorCode::Refused,
            CallErrorKind::OverRate => ErrorCode::OverRate,
            CallErrorKind::OutOfView => ErrorCode::OutOfView,
            CallErrorKind::Expired => ErrorCode::Expired,
            CallErrorKind::TimedOut => ErrorCode::TimedOut,
            CallErrorKind::WrongKind => ErrorCode::WrongKind,
            CallErrorKind::UnknownCall => ErrorCode::UnknownCall,
            CallErrorKind::Value(error) => code_of(error),
            CallErrorKind::BadReply(_) => ErrorCode::BadReply,
            _ => ErrorCode::NotAllowed,
        };
        Self::new(code, format_args!("cannot call `{rpc}`: {kind}"))
    }
}

fn code_of(error: &ValueError) -> ErrorCode {
    match error.kind() {
        ValueErrorKind::NotUtf8 => ErrorCode::NotUtf8,
        ValueErrorKind::WrongKind { .. } => ErrorCode::WrongKind,
        _ => ErrorCode::InvalidValue,
    }
}

impl From<ValueError> for Error {
    fn from(error: ValueError) -> Self {
        Self::new(code_of(&error), error)
    }
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        match error {
            InputError::NotConnected => Self::new(ErrorCode::NotConnected, error),
            InputError::Value(error) => error.into(),
            _ => Self::new(ErrorCode::InvalidValue, error),
        }
    }
}

impl From<netschema_runtime::Error> for Error {
    fn from(error: netschema_runtime::Error) -> Self {
        match error {
            netschema_runtime::Error::NotConnected => Self::new(ErrorCode::NotConnected, error),
            netschema_runtime::Error::NoSuchObject(_) => Self::new(ErrorCode::NoSuchObject, error),
            netschema_runtime::Error::Value(error) => error.into(),
            _ => Self::new(ErrorCode::NotAllowed, error),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
