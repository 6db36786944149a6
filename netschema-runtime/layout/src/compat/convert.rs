//! Runs a plan on the words of a value, which have their sequences inline.
//!
//! A conversion always gives a value of the reader's layout, and reports what it lost. The caller decides which losses
//! are errors.

use std::collections::{HashMap, HashSet, VecDeque};

use super::findings::Loss;
use super::names::Pairing;
use super::number;
use super::plan::{Conversion, Fields, Node, Step};
use crate::lanes::{self, codes_of, push_blob, push_codes, push_default, push_fields, push_unused};
use crate::{Content, FieldDescriptor, Flags, Layout, Leaf, Literal, Variant};

/// Is told the path of each part that suffers a loss.
pub type Report<'r> = &'r mut dyn FnMut(&str, Loss);

/// The value that a writer has edited. What the writer lacks or has left alone stays as it was, so that an old client
/// does not reset new fields, or replace a variant that it cannot name.
#[derive(Clone, Copy, Debug)]
pub struct Base<'w> {
    /// The value in the reader's layout.
    pub stored: &'w [u32],
    /// What the writer read of it, in the writer's layout.
    pub seen: &'w [u32],
}

impl Conversion<'_> {
    /// Converts a value.
    pub fn convert(&self, words: &[u32], base: Option<Base<'_>>, report: Report<'_>) -> Vec<u32> {
        let mut out = Vec::with_capacity(words.len());
        Converter { report }.value(
            &self.root,
            Part { from: &self.from, to: &self.to, words, base, given: None },
            &mut out,
        );
        out
    }
}

/// One part of a value.
#[derive(Clone, Copy)]
struct Part<'a> {
    from: &'a Layout<'a>,
    to: &'a Layout<'a>,
    words: &'a [u32],
    base: Option<Base<'a>>,
    /// The reader's default for it, if an enclosing field gives one.
    given: Option<&'a Literal<'a>>,
}

struct Converter<'r> {
    report: Report<'r>,
}

impl Converter<'_> {
    fn value(&mut self, node: &Node, part: Part<'_>, out: &mut Vec<u32>) {
        let Part { from, to, words, base, given } = part;
        if let Some(base) = base.filter(|base| base.seen == words) {
            return out.extend(base.stored);
        }
        match (&node.step, from, to) {
            (Step::Copy, ..) => out.extend(words),
            (Step::Flags(pairing), Layout::Leaf(leaf @ Leaf::Flags(from)), Layout::Leaf(target @ Leaf::Flags(to))) => {
                let kept = base.map_or(to.default, |base| codes_of(target, base.stored)[0]);
                push_codes(out, target, [self.flags(node, pairing, from, codes_of(leaf, words)[0], kept); 4]);
            }
            (Step::Value, Layout::Leaf(from), Layout::Leaf(to)) => {
                let lose = &mut |loss| (self.report)(&node.path, loss);
                push_codes(out, to, number::convert(from, to, codes_of(from, words), lose));
            }
            (Step::Value, _, &Layout::Bytes { content, max, .. }) => self.bytes(node, words, content, max, out),
            (Step::Inner(node), Layout::Option { inner: from, .. }, Layout::Option { inner: to, .. }) => {
                let base = base.and_then(|base| Some(Base { stored: held(base.stored)?, seen: held(base.seen)? }));
                out.push(held(words).is_some().into());
                match held(words) {
                    Some(words) => self.value(node, Part { from, to, words, base, given }, out),
                    None => push_unused(out, to),
                }
            }
            (Step::Inner(element), ..) => self.elements(node, element, part, out),
            (Step::Map(nodes), ..) => self.map(node, nodes, part, out),
            (Step::Struct(plan), Layout::Struct(from), Layout::Struct(to)) => {
                self.fields(plan, [from.fields(), to.fields()], part, out);
            }
            (Step::Enum(plans), Layout::Enum { variants: from, .. }, Layout::Enum { variants: to, .. }) => {
                self.variant(node, plans, [from, to], part, out);
            }
            _ => self.fail(node, to, out),
        }
    }

    fn fail(&mut self, node: &Node, to: &Layout, out: &mut Vec<u32>) {
        (self.report)(&node.path, Loss::DoesNotFit);
        push_default(out, to, None);
    }

    /// `kept` has the flags that the writer lacks.
    fn flags(&mut self, node: &Node, pairing: &Pairing, from: &Flags, code: u64, mut kept: u64) -> u64 {
        for (source, flag) in from.flags.iter().enumerate() {
            match (pairing.target(source), code >> source & 1) {
                (Some(target), bit) => kept = kept & !(1 << target) | bit << target,
                (None, 1) => (self.report)(&format!("{}.{}", node.path, flag.name), Loss::Ignored),
                (None, _) => {}
            }
        }
        kept
    }

    fn bytes(&mut self, node: &Node, words: &[u32], content: Content, max: u32, out: &mut Vec<u32>) {
        let (_, mut bytes) = lanes::elements(words);
        if bytes.len() > max as usize {
            (self.report)(&node.path, Loss::DoesNotFit);
            // Text is cut between two characters. A part of a serialized value would mean nothing.
            let is_text = matches!(content, Content::String | Content::Token);
            let starts_character = |&end: &usize| is_text && bytes[end] & 0xc0 != 0x80;
            bytes = &bytes[..(0..=max as usize).rfind(starts_character).unwrap_or(0)];
        }
        push_blob(out, bytes.len() as u32, |out| out.extend(bytes));
    }

    fn fields(&mut self, plan: &Fields, [from, to]: [&[FieldDescriptor]; 2], part: Part<'_>, out: &mut Vec<u32>) {
        let values = split(from, part.words);
        let bases = part.base.map(|base| (split(from, base.seen), split(to, base.stored)));
        for (target, (field, node)) in to.iter().zip(&plan.nodes).enumerate() {
            let given = part.given.and_then(|given| given.field(target, field.name)).or(field.default);
            match (node.as_ref().zip(plan.pairing.source(target)), &bases) {
                (Some((node, source)), _) => {
                    let base = bases.as_ref().map(|(seen, stored)| Base { stored: stored[target], seen: seen[source] });
                    let (from, to, words) = (&from[source].layout, &field.layout, values[source]);
                    self.value(node, Part { from, to, words, base, given }, out);
                }
                (None, Some((_, stored))) => out.extend(stored[target]),
                (None, None) => push_default(out, &field.layout, given),
            }
        }
        plan.ignored.iter().for_each(|path| (self.report)(path, Loss::Ignored));
    }

    fn variant(
        &mut self,
        node: &Node,
        plans: &[Option<(usize, Fields)>],
        [from, to]: [&[Variant]; 2],
        part: Part<'_>,
        out: &mut Vec<u32>,
    ) {
        let (source, words) = variant_in_use(from, part.words);
        let plan = plans[source].as_ref();
        let Some(target) = plan.map(|plan| plan.0).or_else(|| to.iter().position(|variant| variant.unknown)) else {
            return self.fail(node, part.to, out);
        };
        out.push(target as u32);
        for (tag, variant) in to.iter().enumerate() {
            if tag != target {
                variant.fields.iter().for_each(|field| push_unused(out, &field.layout));
            } else if let Some((_, plan)) = plan {
                let base = part.base.map(|base| (variant_in_use(from, base.seen), variant_in_use(to, base.stored)));
                let base = base.filter(|(seen, stored)| (seen.0, stored.0) == (source, target));
                let base = base.map(|((_, seen), (_, stored))| Base { stored, seen });
                self.fields(
                    plan,
                    [from[source].fields, variant.fields],
                    Part { words, base, given: part.given.filter(|given| given.tag(to) == Some(target)), ..part },
                    out,
                );
            } else {
                (self.report)(&format!("{}.{}", node.path, from[source].name), Loss::Unknown);
                push_fields(out, variant.fields, None);
            }
        }
    }

    /// An array or a list.
    fn elements(&mut self, node: &Node, element: &Node, part: Part<'_>, out: &mut Vec<u32>) {
        let ((from, mut values), (to, _)) = (elements_of(part.from, part.words), elements_of(part.to, &[]));
        let is_list = matches!(part.to, Layout::List { .. });
        if let &Layout::List { max, .. } = part.to {
            self.cut(node, &mut values, max);
        }
        let mut unseen = Vec::new();
        let bases = part.base.map(|base| {
            let (seen, mut stored) = (elements_of(part.from, base.seen).1, elements_of(part.to, base.stored).1);
            // The end of a list that was cut for the writer stays.
            unseen = stored.split_off(seen.len().min(stored.len()));
            let bases = Vec::from_iter(stored.into_iter().zip(seen).map(|(stored, seen)| Base { stored, seen }));
            if is_list { follow_moves(&values, &bases) } else { bases.into_iter().map(Some).collect() }
        });
        if let &Layout::List { max, .. } = part.to {
            self.cut(node, &mut unseen, max - values.len() as u32);
        }
        let given = part.given.filter(|_| !is_list);
        let given_at = |index| given.and_then(|given| given.elements(to).map_or(Some(given), |each| each.get(index)));
        let mut push = |out: &mut Vec<u32>| {
            for (index, &words) in values.iter().enumerate() {
                let base = bases.as_ref().and_then(|bases| *bases.get(index)?);
                self.value(element, Part { from, to, words, base, given: given_at(index) }, out);
            }
            out.extend(unseen.iter().copied().flatten());
        };
        match part.to {
            Layout::Array { is_inline: true, .. } => push(out),
            _ => push_blob(out, (values.len() + unseen.len()) as u32, push),
        }
    }

    fn map(&mut self, node: &Node, [key_node, value_node]: &[Node; 2], part: Part<'_>, out: &mut Vec<u32>) {
        let (&Layout::Map { key, value, .. }, &Layout::Map { key: to_key, value: to_value, max }) =
            (part.from, part.to)
        else {
            return self.fail(node, part.to, out);
        };
        let by_key = |key, value, words| HashMap::<_, _>::from_iter(entries_of(key, value, words));
        let bases = part.base.map(|base| (by_key(key, value, base.seen), by_key(to_key, to_value, base.stored)));
        let (mut seen, stored) = bases.unwrap_or_default();
        let new_key = |this: &mut Self, words| {
            let mut new_key = Vec::new();
            this.value(key_node, Part { from: key, to: to_key, words, base: None, given: None }, &mut new_key);
            new_key
        };

        // Only the entries that the writer has added or changed are converted.
        let (mut entries, mut untouched) = (Vec::new(), HashSet::new());
        for (written_key, words) in entries_of(key, value, part.words) {
            let (new_key, seen) = (new_key(self, written_key), seen.remove(written_key));
            if seen == Some(words) {
                untouched.insert(new_key);
                continue;
            }
            let (base, mut new_value) = (stored.get(&new_key[..]).zip(seen), Vec::new());
            let base = base.map(|(&stored, seen)| Base { stored, seen });
            self.value(value_node, Part { from: value, to: to_value, words, base, given: None }, &mut new_value);
            entries.push((new_key, new_value));
        }
        let changed = entries.len();
        sort_and_keep_first(&mut entries);
        (entries.len()..changed).for_each(|_| (self.report)(&node.path, Loss::DoesNotFit));

        // A key such as an `unknown` variant stands for stored keys that the writer cannot name, and removes them all.
        let mut removed = HashSet::new();
        for (key, _) in part.base.into_iter().flat_map(|base| entries_of(key, value, base.seen)) {
            if seen.contains_key(key) {
                removed.insert(new_key(self, key));
            }
        }
        let removes_unnamed = removed.iter().any(|key| !stored.contains_key(&key[..]));
        for (key, value) in stored {
            if !removed.contains(key) && (!removes_unnamed || untouched.contains(key)) {
                entries.push((key.to_vec(), value.to_vec()));
            }
        }
        sort_and_keep_first(&mut entries);
        self.cut(node, &mut entries, max);
        push_blob(out, entries.len() as u32, |out| {
            entries.iter().for_each(|(key, value)| out.extend(key.iter().chain(value)));
        });
    }

    fn cut<T>(&mut self, node: &Node, elements: &mut Vec<T>, max: u32) {
        if elements.len() > max as usize {
            (self.report)(&node.path, Loss::DoesNotFit);
            elements.truncate(max as usize);
        }
    }
}

/// The words of what an option holds.
fn held(option: &[u32]) -> Option<&[u32]> {
    option.strip_prefix(&[1])
}

/// The words of each field.
fn split<'w>(fields: &[FieldDescriptor], mut words: &'w [u32]) -> Vec<&'w [u32]> {
    fields.iter().map(|field| lanes::take(&field.layout, &mut words)).collect()
}

/// An enum's tag, and its words from that variant's on.
fn variant_in_use<'w>(variants: &[Variant], mut words: &'w [u32]) -> (usize, &'w [u32]) {
    let tag = words.split_off_first().map_or(0, |&tag| (tag as usize).min(variants.len() - 1));
    variants[..tag]
        .iter()
        .flat_map(|variant| variant.fields)
        .for_each(|field| _ = lanes::take(&field.layout, &mut words));
    (tag, words)
}

/// The layout of the elements of an array or a list, and the words of each.
fn elements_of<'a>(layout: &'a Layout<'a>, words: &'a [u32]) -> (&'a Layout<'a>, Vec<&'a [u32]>) {
    let (element, (count, mut rest)) = match *layout {
        Layout::Array { element, len, is_inline: true } => (element, (len as usize, words)),
        Layout::Array { element, .. } | Layout::List { element, .. } => (element, lanes::elements(words)),
        _ => (layout, (0, words)),
    };
    (element, (0..count).map(|_| lanes::take(element, &mut rest)).collect())
}

fn entries_of<'a>(
    key: &'a Layout,
    value: &'a Layout,
    words: &'a [u32],
) -> impl Iterator<Item = (&'a [u32], &'a [u32])> {
    let (count, mut rest) = lanes::elements(words);
    (0..count).map(move |_| (lanes::take(key, &mut rest), lanes::take(value, &mut rest)))
}

/// The base of each element of an edited list. An unchanged element has its own, wherever it has moved to. A changed
/// element has that of its index, unless some element has moved or gone, since nothing then says which one it was.
fn follow_moves<'w>(values: &[&[u32]], bases: &[Base<'w>]) -> Vec<Option<Base<'w>>> {
    let mut unclaimed = Vec::from_iter(bases.iter().copied().map(Some));
    let in_place = |(index, &words): (usize, &&[u32])| unclaimed.get_mut(index)?.take_if(|base| base.seen == words);
    let mut found = Vec::from_iter(values.iter().enumerate().map(in_place));
    let (mut has_moves, mut by_value) = (values.len() < bases.len(), HashMap::<&[u32], VecDeque<usize>>::new());
    for (index, base) in unclaimed.iter().enumerate() {
        base.inspect(|base| by_value.entry(base.seen).or_default().push_back(index));
    }
    for (base, words) in found.iter_mut().zip(values).filter(|(base, _)| base.is_none()) {
        *base = by_value.get_mut(words).and_then(VecDeque::pop_front).and_then(|index| unclaimed[index].take());
        has_moves |= base.is_some();
    }
    if !has_moves {
        found.iter_mut().zip(unclaimed).for_each(|(base, at_index)| *base = base.or(at_index));
    }
    found
}

/// Sorts a map's entries by key, and keeps the first of those that have one key.
fn sort_and_keep_first(entries: &mut Vec<(Vec<u32>, Vec<u32>)>) {
    entries.sort_by(|(a, _), (b, _)| a.cmp(b));
    entries.dedup_by(|(later, _), (earlier, _)| later == earlier);
}
