//! The tables of a schema without errors.

use std::collections::HashMap;

use netschema_layout::{
    Audience, Callers, InputEntry, Level, Number, ObjectDescriptor, OutOfView, ProtocolTables, Recipients, Relevance,
    Routing, RpcDescriptor, StateEntry, Target, Violation, rules,
};

use super::renames::was;
use super::values::number;
use super::{Arena, Checker};
use crate::model::{Attributes, Case, ItemKind, Member, Protocol, Route, Type, TypeKind};
use crate::vocabulary::Key;

impl<'m> Checker<'_, 'm> {
    pub(super) fn tables(&self) -> Option<ProtocolTables<'m>> {
        let items = self.graph.items;
        let declared = items.iter().find_map(|item| match &item.kind {
            ItemKind::Protocol(protocol) => Some((item.name.converted(Case::Pascal), protocol.clone())),
            _ => None,
        });
        let (name, protocol) = declared.unwrap_or_else(|| (String::new(), Protocol::of(items)));

        let states = self.table(&protocol.states, |name, item| {
            Some((item, StateEntry { name, descriptor: self.descriptors[item]? }))
        })?;
        let objects = self.table(&protocol.objects, |_, item| Some(item))?;
        let state_targets = states.iter().enumerate().map(|(id, &(item, _))| (item, Target::State(id)));
        let object_targets = objects.iter().enumerate().map(|(id, &item)| (item, Target::Object(id)));
        let targets: HashMap<_, _> = state_targets.chain(object_targets).collect();
        let target = |ty: &Type| targets.get(&self.item_of(ty)?).copied();

        let objects = self.table(&protocol.objects, |name, item| {
            let attributes = &items[item].attributes;
            let states = items[item].fields().filter(|field| !field.attributes.has(Key::Skip));
            let id = |ty| if let Target::State(id) = target(ty)? { Some(id as u16) } else { None };
            Some(ObjectDescriptor {
                name,
                states: self.arena.all(states.map(|field| id(&field.ty)))?,
                priority: ruled(attributes, Key::Priority, rules::priority).unwrap_or(1.0),
                rate: ruled(attributes, Key::Rate, rules::rate),
                was: was(attributes, Case::Pascal, self.arena),
                relevance: match attributes.word(Key::Relevance) {
                    None => Relevance::Interest,
                    Some("always") => Relevance::Always,
                    Some(_) => Relevance::Owner,
                },
            })
        })?;
        let rpcs = self.table(&protocol.rpcs, |name, item| {
            let attributes = &items[item].attributes;
            Some(RpcDescriptor {
                name,
                routing: routing(attributes, self.arena),
                arguments: self.descriptors[item]?,
                reply: if attributes.has(Key::Returns) { Some(self.replies[item]?) } else { None },
                on: if let Some(on) = attributes.ty(Key::On) { Some(target(on)?) } else { None },
            })
        })?;
        let inputs =
            self.table(&protocol.inputs, |name, item| Some(InputEntry { name, descriptor: self.descriptors[item]? }))?;
        Some(ProtocolTables {
            name: self.arena.text(name),
            states: self.arena.slice(states.into_iter().map(|(_, entry)| entry)),
            objects: self.arena.slice(objects),
            rpcs: self.arena.slice(rpcs),
            inputs: self.arena.slice(inputs),
            audiences: self.arena.slice(protocol.audience_names().into_iter().map(|name| self.arena.text(name))),
        })
    }

    /// An entry for each member, made from its name and the index of its item.
    fn table<T>(&self, members: &[Member], entry: impl Fn(&'m str, usize) -> Option<T>) -> Option<Vec<T>> {
        let entry = |member: &Member| {
            let item = self.item_of(&member.ty)?;
            entry(self.arena.text(member.name.converted(Case::Pascal)), item)
        };
        Member::on_wire(members).into_iter().map(entry).collect()
    }

    fn item_of(&self, ty: &Type) -> Option<usize> {
        if let TypeKind::Named(name) = &ty.kind { self.graph.find(name) } else { None }
    }
}

pub(super) fn ruled<T>(attributes: &Attributes, key: Key, rule: fn(Number) -> Result<T, Violation>) -> Option<T> {
    rule(number(attributes.value(key)?)?).ok()
}

fn routing<'m>(attributes: &Attributes, arena: &'m Arena) -> Routing<'m> {
    let route = Route::of(attributes);
    Routing {
        to: match route.to {
            "server" => Recipients::Server,
            "owner" => Recipients::Owner,
            "client" => Recipients::Client,
            "all" => Recipients::All,
            "others" => Recipients::Others,
            name => Recipients::Audience(arena.text(name)),
        },
        from: match route.from {
            "server" => Callers::Server,
            "owner" => Callers::Owner,
            _ => Callers::Any,
        },
        global: route.global,
        reliable: route.reliable,
        ordered: route.ordered,
        channel: route.channel.map(|channel| arena.text(channel)),
        out_of_view: match route.out_of_view {
            "drop" => OutOfView::Drop,
            "queue" => OutOfView::Queue { expires_ms: ruled(attributes, Key::Expires, rules::expires) },
            _ => OutOfView::Deliver,
        },
        level: level(route.level),
        rate: ruled(attributes, Key::Rate, rules::rate),
        burst: ruled(attributes, Key::Burst, rules::burst),
        validated: route.validated,
        timeout_ms: ruled(attributes, Key::Timeout, rules::timeout),
    }
}

pub(super) fn level(word: &str) -> Level {
    match word {
        "foreground" => Level::Foreground,
        "midground" => Level::Midground,
        _ => Level::Background,
    }
}

pub(super) fn audience<'m>(attributes: &Attributes, arena: &'m Arena) -> &'m [Audience<'m>] {
    arena.slice(attributes.words(Key::Audience).iter().map(|word| match word.text.as_str() {
        "all" => Audience::All,
        "owner" => Audience::Owner,
        "others" => Audience::Others,
        name => Audience::Named(arena.text(name)),
    }))
}
