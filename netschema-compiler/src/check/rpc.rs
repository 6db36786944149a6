//! The choices that an RPC must make, and those that do not go together.

use netschema_layout::rules;

use super::{Checker, violated};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attributes, Item, ItemKind, Route};
use crate::vocabulary::Key;

impl Checker<'_, '_> {
    /// `is_sound` tells whether each attribute is right on its own. If not, a misspelled one would count as missing.
    pub(super) fn rpc(&mut self, item: &Item, is_sound: bool) {
        let attributes = &item.attributes;
        if let Some(on) = attributes.ty(Key::On) {
            let is_target = |kind: &ItemKind| matches!(kind, ItemKind::Object(_) | ItemKind::State(_));
            let help = "`on` names what the call's target must be or have";
            if self.item_type(on, is_target, "an object or a state", help).is_some_and(|on| self.is_singleton(on)) {
                let diagnostic = violated(rules::SINGLETON_AS_TARGET, attributes, on.span);
                self.report(Diagnostic { code: Code::INVALID_ROUTING, ..diagnostic });
            }
        }
        if !is_sound {
            return;
        }
        for (first, second, why) in CONFLICTS {
            self.conflict(attributes, first, second, why);
        }
        let route = Route::of(attributes);
        self.missing_choices(item, route);
        if attributes.has(Key::To) {
            self.senseless_choices(attributes, route);
            self.call_position(item, route);
        }
    }

    fn call_position(&mut self, item: &Item, route: Route<'_>) {
        let Some(position) = item.fields().find_map(|field| field.attributes.get(Key::Position)) else { return };
        let (message, help) = if !route.global {
            ("only a global call can have a `position`", "this call goes to the clients that see its target")
        } else if !route.is_multicast() {
            ("a `position` picks among several recipients, and this call has one", "use `to = all` or `to = others`")
        } else {
            return;
        };
        self.report(Diagnostic::new(Code::INVALID_ROUTING, position.span, message).help(help));
    }

    /// Checks a request's reply, once every type has been.
    pub(super) fn reply(&mut self, index: usize, item: &Item) {
        let (ItemKind::Rpc(_), Some(ty)) = (&item.kind, item.attributes.ty(Key::Returns)) else { return };
        if self.passes(|checker| checker.value_type(ty)) && self.descriptors[index].is_some() {
            let reported = self.diagnostics.len();
            self.replies[index] = self.layout(ty, item.attributes.nested(Key::Reply));
            for error in self.diagnostics[reported..].iter_mut().filter(|error| error.code == Code::INVALID_ENCODING) {
                error.help.get_or_insert_with(|| "a reply's attributes go in the RPC's `reply(…)`".to_owned());
            }
        }
    }

    fn missing_choices(&mut self, item: &Item, route: Route<'_>) {
        let has = |key| item.attributes.has(key);
        let mut missing = |what: &str, help: &str| {
            let message = format!("`{}` does not say {what}", item.name.text);
            self.report(Diagnostic::new(Code::MISSING_CHOICE, item.name.span, message).help(help));
        };
        if !has(Key::To) {
            missing("where it runs", "add `to = server`, `owner`, `client`, `all`, `others` or an audience's name");
        }
        if !has(Key::Reliable) && !has(Key::Unreliable) {
            missing(
                "whether it may be lost",
                "add `reliable`, which is sent until it arrives and holds up the calls behind it, or `unreliable`, \
                 which runs at most once",
            );
        }
        if has(Key::To) && route.reliable && route.can_miss_its_target() && !has(Key::OutOfView) {
            missing(
                "what happens for a client that does not have its target in view",
                "a reliable call would vanish there without a word; add `out_of_view = drop` to skip that client, \
                 `queue` to wait until it has the target, or `deliver` to run the call without it",
            );
        }
    }

    fn senseless_choices(&mut self, attributes: &Attributes, route: Route<'_>) {
        let has = |key| attributes.has(key);
        let mut reject = |applies: bool, key: Key, message: &str, help: &str| {
            if let (true, Some(attribute)) = (applies, attributes.get(key)) {
                self.report(Diagnostic::new(Code::INVALID_ROUTING, attribute.span, message).help(help));
            }
        };
        let (is_queued, is_request) = (route.out_of_view == "queue", has(Key::Returns));

        let no_owner = "a global call has no target, and so no owner";
        reject(route.global && route.to == "owner", Key::To, no_owner, "use `to = client`, or remove `global`");
        reject(route.global && route.from == "owner", Key::From, no_owner, "use `from = any`, or remove `global`");
        for key in [Key::OutOfView, Key::Level] {
            let message = format!("`{}` has no effect on a call to the server", key.name());
            reject(route.to == "server" && !route.global, key, &message, "the server has every object; remove it");
        }

        reject(
            is_queued && has(Key::Unreliable),
            Key::OutOfView,
            "an unreliable call cannot be queued",
            "it would be kept until the target is in view, and could then be lost; use `reliable`, or `drop`",
        );
        reject(
            is_queued && route.ordered,
            Key::Channel,
            "a call with `out_of_view = queue` cannot have a named channel",
            "while it waits for one object, every other object's calls on the channel would wait behind it",
        );
        reject(
            !is_queued,
            Key::Expires,
            "only a queued call expires",
            "add `out_of_view = queue`, or remove `expires`",
        );

        for key in [Key::Rate, Key::Validated] {
            let message = format!("`{}` checks calls from clients, but only the server may make this one", key.name());
            reject(route.from == "server", key, &message, "add `from = owner` or `from = any`, or remove it");
        }
        reject(!has(Key::Rate), Key::Burst, "`burst` has no effect without `rate`", "add `rate`, in calls a second");

        reject(
            is_request && route.is_multicast(),
            Key::To,
            "a call with a reply must have one recipient",
            "a request ends once, but each recipient would answer; use `to = server`, `owner` or `client`",
        );
        reject(
            is_request,
            Key::Unreliable,
            "a call with a reply must be reliable",
            "if it were lost, its caller could not tell that from a slow answer",
        );
        for key in [Key::Timeout, Key::Reply] {
            let message = format!("`{}` is for a call with a reply", key.name());
            reject(!is_request, key, &message, "give the call a reply type, or remove it");
        }

        let unused = [Key::OutOfView, Key::Level].into_iter().filter_map(|key| attributes.get(key));
        for attribute in unused.filter(|_| route.to == "owner" && !route.global) {
            let message = format!(
                "an owner always has its objects in the foreground, so `{}` is not needed",
                attribute.name.text
            );
            self.report(Diagnostic::new(Code::NO_EFFECT, attribute.span, message));
        }
    }
}

const CONFLICTS: [(Key, Key, &str); 6] = [
    (Key::Reliable, Key::Unreliable, "a call is either sent until it arrives or sent once; keep one"),
    (Key::Ordered, Key::Unordered, "a call either waits for those made before it or does not; keep one"),
    (Key::Unordered, Key::Channel, "a channel only decides which calls are kept in order, and this one is not"),
    (Key::Global, Key::On, "a global call has no target to check"),
    (Key::Global, Key::OutOfView, "a global call has no target that could be out of view"),
    (Key::Global, Key::Level, "a level is how near a client is to the target, and a global call has none"),
];
