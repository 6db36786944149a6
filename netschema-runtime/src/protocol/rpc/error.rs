//! Why a call was not accepted, or could not run.

use crate::NetId;
use crate::protocol::{Protocol, RpcId};
use crate::value::codec::{DecodeError, ValueError};
use crate::value::layout::RpcDescriptor;

/// Why a call was not accepted, or could not run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot call `{rpc}`: {kind}")]
#[non_exhaustive]
pub struct CallError {
    /// The RPC's name.
    pub rpc: &'static str,
    /// Why the call failed.
    pub kind: CallErrorKind,
}

impl CallError {
    pub(super) fn of<P: Protocol>(rpc: RpcId, kind: impl Into<CallErrorKind>) -> Self {
        Self { rpc: P::TABLES.rpcs[usize::from(rpc.0)].name, kind: kind.into() }
    }
}

/// The reason in a [`CallError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallErrorKind {
    /// Too many reliable calls or requests are under way, or too many events wait to be polled. Try again later.
    #[error("too many calls are under way")]
    QueueFull,
    /// The target does not exist, or is out of the caller's view.
    #[error("{0} does not exist, or is out of the caller's view")]
    NoSuchObject(NetId),
    /// The target lacks the kind or state named by `on`.
    #[error("{0} is not what the call's `on` asks for")]
    WrongTarget(NetId),
    /// The recipient has left, or the target has no owner.
    #[error("it has no recipient")]
    NoRecipient,
    /// The call's `from` rules out this caller, the caller is not in the call's group or is
    /// [read-only](crate::Server::set_read_only), or the server [takes only inputs](crate::ServerConfig::inputs_only).
    #[error("the call's `from` or its group does not allow this caller, or the server takes no calls from it")]
    NotAllowed,
    /// The client has not joined yet, or has been disconnected.
    #[error("the client is not connected")]
    NotConnected,
    /// The server's validator returned `false`.
    #[error("the server's validator refused it")]
    Refused,
    /// The client has made more of these calls than `rate` and `burst` allow.
    #[error("it is over its `rate`")]
    OverRate,
    /// The recipient of a request, or an owner that lost the target in the same tick, does not have it in view.
    #[error("its recipient does not have the target in view")]
    OutOfView,
    /// It was queued, and the target did not come into the recipient's view in time.
    #[error("it expired before its target came into view")]
    Expired,
    /// No reply came in time. The request may have run all the same.
    #[error("no reply came in time")]
    TimedOut,
    /// A `ref<Kind>` that a client sent, in the arguments or in the reply, does not name an object of that kind.
    #[error("one of its references does not name an object of the declared kind")]
    WrongKind,
    /// The other end has [another build](crate::ServerConfig::compatible_clients), which lacks the RPC.
    #[error("the other end's build does not have it")]
    UnknownCall,
    /// An argument or a reply does not fit its field, such as a number outside its range.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// The reply came, but cannot be read.
    #[error("its reply is unreadable: {0}")]
    BadReply(DecodeError),
}

/// The kinds of error that one peer can report to another. A variant's index is its code on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    QueueFull,
    NoSuchObject,
    WrongTarget,
    NoRecipient,
    NotAllowed,
    NotConnected,
    Refused,
    OverRate,
    OutOfView,
    Expired,
    TimedOut,
    WrongKind,
    UnknownCall,
}

impl Failure {
    /// The order is part of the wire format, so a new failure goes at the end.
    pub(crate) const ALL: [Self; 13] = [
        Self::QueueFull,
        Self::NoSuchObject,
        Self::WrongTarget,
        Self::NoRecipient,
        Self::NotAllowed,
        Self::NotConnected,
        Self::Refused,
        Self::OverRate,
        Self::OutOfView,
        Self::Expired,
        Self::TimedOut,
        Self::WrongKind,
        Self::UnknownCall,
    ];

    /// A later release may have more failures, which read as `Refused`.
    pub(crate) fn from_code(code: u64) -> Self {
        usize::try_from(code).ok().and_then(|code| Self::ALL.get(code)).copied().unwrap_or(Self::Refused)
    }

    pub(crate) fn kind(self, target: NetId) -> CallErrorKind {
        match self {
            Self::QueueFull => CallErrorKind::QueueFull,
            Self::NoSuchObject => CallErrorKind::NoSuchObject(target),
            Self::WrongTarget => CallErrorKind::WrongTarget(target),
            Self::NoRecipient => CallErrorKind::NoRecipient,
            Self::NotAllowed => CallErrorKind::NotAllowed,
            Self::NotConnected => CallErrorKind::NotConnected,
            Self::Refused => CallErrorKind::Refused,
            Self::OverRate => CallErrorKind::OverRate,
            Self::OutOfView => CallErrorKind::OutOfView,
            Self::Expired => CallErrorKind::Expired,
            Self::TimedOut => CallErrorKind::TimedOut,
            Self::WrongKind => CallErrorKind::WrongKind,
            Self::UnknownCall => CallErrorKind::UnknownCall,
        }
    }

    pub(crate) fn error(self, rpc: &RpcDescriptor, target: NetId) -> CallError {
        CallError { rpc: rpc.name, kind: self.kind(target) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_failure_keeps_its_code() {
        let names = "QueueFull NoSuchObject WrongTarget NoRecipient NotAllowed NotConnected Refused OverRate OutOfView \
                     Expired TimedOut WrongKind UnknownCall";
        for (code, name) in (0..).zip(names.split(' ')) {
            let failure = Failure::from_code(code);
            assert_eq!((format!("{failure:?}"), failure as u64), (name.to_owned(), code));
        }
    }

    #[test]
    fn an_unknown_code_reads_as_refused() {
        assert_eq!([Failure::ALL.len() as u64, u64::MAX].map(Failure::from_code), [Failure::Refused; 2]);
    }
}
