//! Matches two layouts, and plans how a value of one becomes a value of the other.

use super::findings::{Effect, Findings, Loss};
use super::names::Pairing;
use super::number;
use crate::{Audience, Content, FieldDescriptor, Flags, Layout, Leaf, Variant};

/// How to convert the values of one layout to another.
#[derive(Debug)]
pub struct Conversion<'m> {
    pub(super) from: Layout<'m>,
    pub(super) to: Layout<'m>,
    pub(super) root: Node,
    /// What the reader meets. If there is a conflict, the values that it concerns [do not fit](Loss::DoesNotFit).
    pub findings: Findings,
}

/// The plan for one part of a value. It is walked together with the two layouts.
#[derive(Debug)]
pub(super) struct Node {
    pub path: String,
    pub step: Step,
}

#[derive(Debug)]
pub(super) enum Step {
    /// The layouts are equal.
    Copy,
    /// The layouts are of different kinds.
    Fail,
    /// A number or a string, which the layouts say all about.
    Value,
    Flags(Pairing),
    /// An option, an array or a list.
    Inner(Box<Node>),
    /// The keys and the values of a map.
    Map(Box<[Node; 2]>),
    Struct(Fields),
    /// By the writer's tag: the reader's tag and the fields of that variant, if the reader has it.
    Enum(Vec<Option<(usize, Fields)>>),
}

#[derive(Debug)]
pub(super) struct Fields {
    pub pairing: Pairing,
    /// By the reader's index. It is `None` where the writer lacks the field.
    pub nodes: Vec<Option<Node>>,
    /// The paths of the fields that the reader lacks.
    pub ignored: Vec<String>,
}

/// Whose names the paths use, where a part has been renamed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NamedBy {
    Writer,
    Reader,
}

impl<'m> Conversion<'m> {
    /// Plans the conversion of a value that belongs to no protocol.
    pub fn between(from: Layout<'m>, to: Layout<'m>) -> Self {
        Self::new(from, to, "", NamedBy::Reader)
    }

    pub(super) fn new(from: Layout<'m>, to: Layout<'m>, path: &str, named_by: NamedBy) -> Self {
        let mut planner = Planner { findings: Findings::default(), named_by };
        Self { root: planner.node(&from, &to, path.to_owned()), from, to, findings: planner.findings }
    }

    /// Whether some value may be clamped or cut.
    pub fn may_not_fit(&self) -> bool {
        self.findings.notes.iter().any(|note| matches!(note.effect, Effect::Loses(Loss::Clamped | Loss::DoesNotFit)))
    }

    /// The reader's index of one of the writer's fields, if the layouts are structs.
    pub fn target_field(&self, source: usize) -> Option<usize> {
        if let Step::Struct(fields) = &self.root.step { fields.pairing.target(source) } else { Some(source) }
    }

    /// The writer's index of one of the reader's fields, if the layouts are structs.
    pub fn source_field(&self, target: usize) -> Option<usize> {
        if let Step::Struct(fields) = &self.root.step { fields.pairing.source(target) } else { Some(target) }
    }
}

struct Planner {
    findings: Findings,
    named_by: NamedBy,
}

impl Planner {
    fn node(&mut self, from: &Layout, to: &Layout, path: String) -> Node {
        let step = if from == to { Some(Step::Copy) } else { self.step(from, to, &path) };
        if step.is_none() {
            self.findings.conflict(&path, "it is another kind of type");
        }
        Node { path, step: step.unwrap_or(Step::Fail) }
    }

    /// Returns `None` if the layouts are of different kinds.
    fn step(&mut self, from: &Layout, to: &Layout, path: &str) -> Option<Step> {
        let element = || format!("{path}[]");
        Some(match (*from, *to) {
            (Layout::Leaf(Leaf::Flags(from)), Layout::Leaf(Leaf::Flags(to))) => {
                Step::Flags(self.flags(&from, &to, path))
            }
            (Layout::Leaf(Leaf::Ref { kind }), Layout::Leaf(Leaf::Ref { kind: Some(wanted) }))
                if kind != Some(wanted) =>
            {
                self.findings.note(path, Effect::Refusable("the kind of its `ref` has another name"));
                Step::Copy
            }
            (Layout::Leaf(from), Layout::Leaf(to)) if number::are_of_one_kind(&from, &to) => {
                number::possible_losses(&from, &to).for_each(|loss| self.findings.note(path, Effect::Loses(loss)));
                Step::Value
            }
            (Layout::Bytes { content, max, .. }, Layout::Bytes { content: wanted, max: room, .. })
                if content == wanted
                    || matches!([content, wanted], [Content::MessagePack { .. }, Content::MessagePack { .. }]) =>
            {
                self.check_room(max, room, path);
                Step::Value
            }
            (Layout::Option { inner: from, .. }, Layout::Option { inner: to, .. }) => {
                Step::Inner(Box::new(self.node(from, to, path.to_owned())))
            }
            (Layout::Array { element: from, len, .. }, Layout::Array { element: to, len: wanted, .. })
                if len == wanted =>
            {
                Step::Inner(Box::new(self.node(from, to, element())))
            }
            (Layout::List { element: from, max }, Layout::List { element: to, max: room }) => {
                self.check_room(max, room, path);
                Step::Inner(Box::new(self.node(from, to, element())))
            }
            (Layout::Map { key, value, max }, Layout::Map { key: to_key, value: to_value, max: room })
                if from.set_element().is_some() == to.set_element().is_some() =>
            {
                let known = self.findings.notes.len();
                let keys = self.node(key, to_key, element());
                // Two keys that lose what tells them apart cannot both be kept.
                let may_collide = self.findings.notes[known..].iter().any(|it| matches!(it.effect, Effect::Loses(_)));
                self.check_room(if may_collide { u32::MAX } else { max }, room, path);
                Step::Map(Box::new([keys, self.node(value, to_value, element())]))
            }
            (Layout::Struct(from), Layout::Struct(to)) => {
                Step::Struct(self.fields(from.fields(), to.fields(), path)?)
            }
            (Layout::Enum { variants: from, .. }, Layout::Enum { variants: to, .. }) => {
                Step::Enum(self.variants(from, to, path))
            }
            _ => return None,
        })
    }

    fn check_room(&mut self, max: u32, room: u32, path: &str) {
        if max > room {
            self.findings.note(path, Effect::Loses(Loss::DoesNotFit));
        }
    }

    fn path(&self, outer: &str, [written, read]: [&str; 2]) -> String {
        format!("{outer}.{}", if self.named_by == NamedBy::Writer { written } else { read })
    }

    /// Returns `None` if the fields of one have names and those of the other have positions.
    fn fields(&mut self, from: &[FieldDescriptor], to: &[FieldDescriptor], path: &str) -> Option<Fields> {
        let is_positional = |fields: &[FieldDescriptor]| Some(fields.first()?.name.starts_with(char::is_numeric));
        if is_positional(from).zip(is_positional(to)).is_some_and(|(from, to)| from != to) {
            return None;
        }
        let [written, read] = [from, to].map(|fields| fields.iter().map(|field| (field.name, field.replication.was)));
        let pairing = Pairing::new(written, read, &format!("{path}."), &mut self.findings);
        let (mut nodes, mut ignored) = (Vec::new(), Vec::new());
        for (target, field) in to.iter().enumerate() {
            let source = pairing.source(target).map(|source| &from[source]);
            let path = self.path(path, [source.unwrap_or(field).name, field.name]);
            if source.is_none() {
                self.findings.lacking(&path, field.replication.required, Effect::Defaulted);
            }
            if self.named_by == NamedBy::Writer && source.is_some_and(|source| is_more_guarded(field, source)) {
                self.findings.note(&path, Effect::Refusable("its `once` or its `audience` differs"));
            }
            nodes.push(source.map(|source| self.node(&source.layout, &field.layout, path)));
        }
        for (_, field) in from.iter().enumerate().filter(|&(source, _)| pairing.target(source).is_none()) {
            let path = format!("{path}.{}", field.name);
            self.findings.lacking(&path, field.replication.required, Effect::Loses(Loss::Ignored));
            ignored.push(path);
        }
        Some(Fields { pairing, nodes, ignored })
    }

    fn variants(&mut self, from: &[Variant], to: &[Variant], path: &str) -> Vec<Option<(usize, Fields)>> {
        let [written, read] = [from, to].map(|variants| variants.iter().map(|variant| (variant.name, variant.was)));
        let pairing = Pairing::new(written, read, &format!("{path}."), &mut self.findings);
        let has_unknown = to.iter().any(|variant| variant.unknown);
        let plan = |(source, variant): (usize, &Variant)| {
            let target = pairing.target(source);
            let path = self.path(path, [variant.name, target.map_or(variant.name, |target| to[target].name)]);
            match target.map(|target| Some((target, self.fields(variant.fields, to[target].fields, &path)?))) {
                Some(Some(planned)) => return Some(planned),
                Some(None) => self.findings.conflict(path, "it is another kind of variant"),
                None if has_unknown => self.findings.note(path, Effect::Loses(Loss::Unknown)),
                None => {
                    self.findings.conflict(path, "its reader lacks this variant, and has none that is marked `unknown`")
                }
            }
            None
        };
        from.iter().enumerate().map(plan).collect()
    }

    fn flags(&mut self, from: &Flags, to: &Flags, path: &str) -> Pairing {
        let [written, read] = [from.flags, to.flags].map(|flags| flags.iter().map(|flag| (flag.name, flag.was)));
        let pairing = Pairing::new(written, read, &format!("{path}."), &mut self.findings);
        for (_, flag) in from.flags.iter().enumerate().filter(|&(source, _)| pairing.target(source).is_none()) {
            self.findings.note(format!("{path}.{}", flag.name), Effect::Loses(Loss::Ignored));
        }
        for (_, flag) in to.flags.iter().enumerate().filter(|&(target, _)| pairing.source(target).is_none()) {
            self.findings.note(format!("{path}.{}", flag.name), Effect::Defaulted);
        }
        pairing
    }
}

/// Whether the server's field may refuse a write that the owner's own build allows.
fn is_more_guarded(server: &FieldDescriptor, client: &FieldDescriptor) -> bool {
    let excludes_owner = |field: &FieldDescriptor| field.replication.audience == [Audience::Others];
    (server.replication.once && !client.replication.once) || (excludes_owner(server) && !excludes_owner(client))
}
