//! The words that say where a call goes.

use super::Attributes;
use crate::vocabulary::Key;

/// An RPC's choices, with every default filled in.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    /// Empty if it is missing.
    pub to: &'a str,
    pub from: &'a str,
    pub out_of_view: &'a str,
    pub level: &'a str,
    pub channel: Option<&'a str>,
    pub global: bool,
    pub reliable: bool,
    pub ordered: bool,
    pub validated: bool,
}

impl<'a> Route<'a> {
    pub(crate) fn of(attributes: &'a Attributes) -> Self {
        let (to, global) = (attributes.word(Key::To).unwrap_or_default(), attributes.has(Key::Global));
        let default_callers = match (to, global) {
            ("server", true) => "any",
            ("server", false) => "owner",
            _ => "server",
        };
        Self {
            to,
            from: attributes.word(Key::From).unwrap_or(default_callers),
            out_of_view: attributes.word(Key::OutOfView).unwrap_or("drop"),
            level: attributes.word(Key::Level).unwrap_or("background"),
            channel: attributes.word(Key::Channel),
            global,
            reliable: attributes.has(Key::Reliable),
            ordered: !attributes.has(Key::Unordered),
            validated: attributes.has(Key::Validated),
        }
    }

    pub(crate) fn runs_on_server(self) -> bool {
        matches!(self.to, "server" | "all")
    }

    pub(crate) fn runs_on_clients(self) -> bool {
        self.to != "server"
    }

    pub(crate) fn is_multicast(self) -> bool {
        !matches!(self.to, "server" | "owner" | "client")
    }

    /// Whether it is a global call to a named audience, whose caller picks the group.
    pub(crate) fn is_for_group(&self) -> bool {
        self.global && self.is_multicast() && !matches!(self.to, "all" | "others")
    }

    /// Whether it could be for a client that does not have its target.
    pub(crate) fn can_miss_its_target(self) -> bool {
        !self.global && !matches!(self.to, "server" | "owner")
    }
}
