//! Warnings about replication attributes and inputs that are legal, but will not do what they seem to.

use std::collections::HashSet;

use netschema_layout::limits::MAX_INPUT_BYTES;
use netschema_layout::{Layout, TypeDescriptor};

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Attributes, Item, ItemKind};
use crate::vocabulary::Key;

/// The structs and enums in states, each with whether a state holds it through structs alone.
type Held<'m> = HashSet<(&'m str, bool)>;

impl Checker<'_, '_> {
    /// Warns of an attribute that another on the same field leaves nothing to do.
    pub(super) fn idle_attributes(&mut self, attributes: &Attributes) {
        let is_once = attributes.has(Key::Once);
        let is_owners = matches!(attributes.words(Key::Audience), [only] if only.text == "owner");
        for (applies, key, message) in [
            (is_once, Key::Notify, "a `once` field never changes, so it never notifies"),
            (is_once, Key::NotifyElements, "a `once` field never changes, so it never notifies"),
            (is_once, Key::Interpolate, "a `once` field never changes, so there is nothing to interpolate"),
            (is_owners, Key::Level, "an owner always has its objects in the foreground, so `level` is not needed"),
        ] {
            if let Some(attribute) = attributes.get(key).filter(|_| applies) {
                self.report(Diagnostic::new(Code::NO_EFFECT, attribute.span, message));
            }
        }
    }

    /// Warns of what shows only once every type is known.
    pub(super) fn doubts(&mut self) {
        let described = self.graph.items.iter().zip(self.descriptors.clone());
        let described: Vec<_> = described.filter_map(|(item, descriptor)| Some((item, descriptor?))).collect();
        let mut held = Held::new();
        for (_, state) in described.iter().filter(|(item, _)| matches!(item.kind, ItemKind::State(_))) {
            find_held(&state.layout(), true, &mut held);
        }
        for (_, rpc) in described.iter().filter(|(item, _)| matches!(item.kind, ItemKind::Rpc(_))) {
            let positions = rpc.fields().iter().filter(|argument| argument.replication.position);
            positions.for_each(|argument| find_held(&argument.layout, true, &mut held));
        }
        for (item, descriptor) in described {
            if matches!(item.kind, ItemKind::Input(_)) {
                self.large_input(item, descriptor);
            } else if held.contains(&(descriptor.name, false)) && !held.contains(&(descriptor.name, true)) {
                self.buried_position(item);
            }
        }
    }

    fn large_input(&mut self, item: &Item, descriptor: &TypeDescriptor) {
        let bytes = descriptor.size.bytes();
        if bytes > MAX_INPUT_BYTES {
            let message = format!(
                "`{}` can take {bytes} bytes, and an input of more than {MAX_INPUT_BYTES} is not sent",
                item.name.text
            );
            let help = "an input is repeated in every packet; lower its `max`, or send large values in an `rpc`";
            self.report(Diagnostic::new(Code::LARGE_INPUT, item.name.span, message).help(help));
        }
    }

    fn buried_position(&mut self, item: &Item) {
        for position in item.fields().filter_map(|field| field.attributes.get(Key::Position)) {
            let message = "this `position` places no object";
            let help = format!(
                "states hold `{}` only inside an option, an enum or a collection, where a position does not count",
                item.name.text
            );
            self.report(Diagnostic::new(Code::NO_EFFECT, position.span, message).help(help));
        }
    }
}

fn find_held<'m>(layout: &Layout<'m>, is_direct: bool, held: &mut Held<'m>) {
    match *layout {
        Layout::Struct(descriptor) if descriptor.is_tuple() || held.insert((descriptor.name, is_direct)) => {
            descriptor.fields().iter().for_each(|field| find_held(&field.layout, is_direct, held));
        }
        Layout::Enum { descriptor, variants, .. } if held.insert((descriptor.name, is_direct)) => {
            let fields = variants.iter().flat_map(|variant| variant.fields);
            fields.for_each(|field| find_held(&field.layout, false, held));
        }
        Layout::Option { inner: element, .. }
        | Layout::Array { element, .. }
        | Layout::List { element, .. }
        | Layout::Map { value: element, .. } => find_held(element, false, held),
        Layout::Struct(_) | Layout::Enum { .. } | Layout::Leaf(_) | Layout::Bytes { .. } => {}
    }
}
