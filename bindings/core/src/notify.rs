//! Turns the change of a field into its events.

use std::collections::VecDeque;

use netschema_layout::plain::Kind;
use netschema_runtime::__dynamic::{Comparable, LaneReader};
use netschema_runtime::ElementChange;

use crate::event::{Event, EventKind, EventPart, FullEvent};
use crate::read::read;
use crate::shape::{Field, Shape};
use crate::write::length;

/// Appends the events for the field that `event` names, given the words of the state before and after.
pub(crate) fn raise(event: Event, fields: &[Field], words: [&[u32]; 2], events: &mut VecDeque<FullEvent>) {
    let Some((earlier, [field, ..])) = fields.split_at_checked(event.field as usize) else { return };
    // The buffers start as zeros, so equal elements have equal bytes.
    let [old, new] = words.map(|words| {
        let (mut lanes, mut value) = (LaneReader::inline(words), vec![0; field.shape.size]);
        earlier.iter().for_each(|field| lanes.skip(&field.descriptor.layout));
        read(&field.shape, &mut lanes, &mut value);
        value
    });
    if !field.notifies_elements {
        return events.push_back(FullEvent::from(event).with(EventPart::Old, old).with(EventPart::Value, new));
    }
    let [old, new] = [&old, &new].map(|value| elements(&field.shape, value));
    if let Kind::Map { key, value, .. } = &field.shape.kind {
        let value = value.as_ref().map_or(0..0, |(value, at)| *at..at + value.size);
        let [old, new] = [old, new].map(|entries| {
            let mut entries = Vec::from_iter(entries.iter().map(|entry| (&entry[..key.size], &entry[value.clone()])));
            entries.sort_unstable_by_key(|&(key, _)| key);
            entries
        });
        compare_entries(&old, &new, |change| {
            let (key, event) = of_element(event, change);
            events.push_back(event.with(EventPart::Key, key));
        });
    } else {
        old.compare(new, |change| {
            let (position, mut event) = of_element(event, change);
            event.event.position = position as u32;
            events.push_back(event);
        });
    }
}

/// Reports what has changed or gone, and then what is new. Both lists ascend by key.
fn compare_entries<K: Ord + Copy>(old: &[(K, K)], new: &[(K, K)], mut report: impl FnMut(ElementChange<K, K>)) {
    let find = |entries: &[(K, K)], key| Some(entries[entries.binary_search_by_key(&key, |entry| entry.0).ok()?].1);
    for &(key, value) in old {
        match find(new, key) {
            Some(new) if new != value => report(ElementChange::Changed { key, old: value, new }),
            Some(_) => {}
            None => report(ElementChange::Removed { key, value }),
        }
    }
    for &(key, value) in new.iter().filter(|(key, _)| find(old, *key).is_none()) {
        report(ElementChange::Added { key, value });
    }
}

fn elements<'a>(shape: &Shape, value: &'a [u8]) -> Vec<&'a [u8]> {
    let (offset, stride, len) = match shape.kind {
        Kind::Floats { len, .. } => (0, shape.align, len),
        Kind::Array { ref element, len, .. } => (0, element.size, len as usize),
        Kind::List { ref element, offset, max } => (offset, element.size, length(value, max).unwrap_or(0)),
        Kind::Map { offset, stride, max, .. } => (offset, stride, length(value, max).unwrap_or(0)),
        _ => return Vec::new(),
    };
    value[offset..].chunks_exact(stride).take(len).collect()
}

fn of_element<K>(event: Event, change: ElementChange<K, &[u8]>) -> (K, FullEvent) {
    let (kind, key, old, new): (_, _, &[u8], &[u8]) = match change {
        ElementChange::Added { key, value } => (EventKind::ElementAdded, key, &[], value),
        ElementChange::Changed { key, old, new } => (EventKind::ElementChanged, key, old, new),
        ElementChange::Removed { key, value } => (EventKind::ElementRemoved, key, value, &[]),
    };
    (key, FullEvent::from(Event { kind, ..event }).with(EventPart::Old, old).with(EventPart::Value, new))
}
