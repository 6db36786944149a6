//! The tables in a description: states, kinds of object, RPCs and inputs.

use super::choices::{CALLERS, LEVELS, RELEVANCES, ensure, read_former_names, read_name, read_rate, write_names};
use super::types::{TypeReader, TypeWriter};
use crate::file::bytes::{Input, Output};
use crate::file::error::FileError;
use crate::lanes::SequenceLayout;
use crate::limits::{MAX_AUDIENCES, MAX_DESCRIPTION_BYTES, MAX_MEMBERS};
use crate::{
    Arena, FieldDescriptor, InputEntry, Layout, Number, ObjectDescriptor, OutOfView, ProtocolTables, Recipients,
    Routing, RpcDescriptor, StateEntry, Target, rules,
};

/// The most fields, variants and element types in all members together, with each type written out wherever it is used.
const MAX_TOTAL_PARTS: u64 = 1 << 17;

/// The most parts in one value whose collections are full.
const MAX_PARTS_WHEN_FULL: u64 = 1 << 26;

/// The most words in the defaults of all members together.
const MAX_DEFAULT_WORDS: u64 = 1 << 24;

/// A protocol's tables as bytes, for [`read_description`].
pub fn describe(tables: &ProtocolTables) -> Vec<u8> {
    let (mut types, mut members) = (TypeWriter::default(), Output::default());
    members.list(tables.states, |out, state| {
        out.text(state.name);
        types.refer(out, state.descriptor);
    });
    members.list(tables.objects, |out, object| {
        out.text(object.name);
        write_names(out, object.was);
        out.list(object.states, |out, &state| out.number(state));
        out.float(object.priority);
        out.option(object.rate, Output::float);
        out.choice(&RELEVANCES, object.relevance);
    });
    members.list(tables.rpcs, |out, rpc| {
        out.text(rpc.name);
        write_routing(out, &rpc.routing);
        types.refer(out, rpc.arguments);
        out.option(rpc.reply, |out, reply| types.layout(out, reply));
        out.option(rpc.on, |out, target| {
            let (Target::Object(index) | Target::State(index)) = target;
            out.number(matches!(target, Target::State(_)));
            out.count(index);
        });
    });
    members.list(tables.inputs, |out, input| {
        out.text(input.name);
        types.refer(out, input.descriptor);
    });
    let mut out = Output::default();
    out.text(tables.name);
    write_names(&mut out, tables.audiences);
    types.finish(&mut out);
    out.0.extend(members.0);
    out.0
}

/// Reads and checks what [`describe`] wrote.
pub fn read_description<'m>(bytes: &[u8], arena: &'m Arena) -> Result<ProtocolTables<'m>, FileError> {
    if bytes.len() > MAX_DESCRIPTION_BYTES {
        return Err(FileError::TooLarge("a description has over 1 MiB"));
    }
    let input = &mut Input(bytes);
    let name = read_name(input, arena)?;
    let audiences = arena.slice(input.list(MAX_AUDIENCES, |input| read_name(input, arena))?);
    let mut types = TypeReader::read(input, arena)?;
    let states = arena.slice(input.list(MAX_MEMBERS, |input| -> Result<_, FileError> {
        Ok(StateEntry { name: read_name(input, arena)?, descriptor: types.referred(input)? })
    })?);
    let objects = arena.slice(input.list(MAX_MEMBERS, |input| read_object(input, states.len(), arena))?);
    let rpcs = arena.slice(input.list(MAX_MEMBERS, |input| -> Result<_, FileError> {
        Ok(RpcDescriptor {
            name: read_name(input, arena)?,
            routing: read_routing(input, arena)?,
            arguments: types.referred(input)?,
            reply: input.option(|input| Ok(arena.keep(types.layout(input, 0)?)))?,
            on: input.option(|input| match input.flag()? {
                true => input.index(states.len()).map(Target::State),
                false => input.index(objects.len()).map(Target::Object),
            })?,
        })
    })?);
    let inputs = arena.slice(input.list(MAX_MEMBERS, |input| -> Result<_, FileError> {
        Ok(InputEntry { name: read_name(input, arena)?, descriptor: types.referred(input)? })
    })?);
    // A later release may append what this one can do without, so the rest is ignored.
    let tables = ProtocolTables { name, states, objects, rpcs, inputs, audiences };
    check_size(&tables)?;
    check_members(&tables).map(|()| tables)
}

fn read_object<'m>(input: &mut Input, states: usize, arena: &'m Arena) -> Result<ObjectDescriptor<'m>, FileError> {
    Ok(ObjectDescriptor {
        name: read_name(input, arena)?,
        was: read_former_names(input, arena)?,
        states: arena.slice(input.list(states, |input| input.index(states).map(|state| state as u16))?),
        priority: rules::priority(Number::Float(input.float()?))?,
        rate: read_rate(input)?,
        relevance: input.choice(&RELEVANCES)?,
    })
}

const BUILT_IN_RECIPIENTS: [Recipients; 5] =
    [Recipients::Server, Recipients::Owner, Recipients::Client, Recipients::All, Recipients::Others];

fn write_routing(out: &mut Output, routing: &Routing) {
    if let Recipients::Audience(name) = routing.to {
        out.count(BUILT_IN_RECIPIENTS.len());
        out.text(name);
    } else {
        out.choice(&BUILT_IN_RECIPIENTS, routing.to);
    }
    out.choice(&CALLERS, routing.from);
    [routing.global, routing.reliable, routing.ordered, routing.validated].into_iter().for_each(|it| out.number(it));
    out.option(routing.channel, Output::text);
    match routing.out_of_view {
        OutOfView::Drop => out.number(0u8),
        OutOfView::Deliver => out.number(1u8),
        OutOfView::Queue { expires_ms } => {
            out.number(2u8);
            out.option(expires_ms, Output::number);
        }
    }
    out.choice(&LEVELS, routing.level);
    out.option(routing.rate, Output::float);
    [routing.burst, routing.timeout_ms].into_iter().for_each(|number| out.option(number, Output::number));
}

fn read_routing<'m>(input: &mut Input, arena: &'m Arena) -> Result<Routing<'m>, FileError> {
    Ok(Routing {
        to: match BUILT_IN_RECIPIENTS.get(input.up_to(BUILT_IN_RECIPIENTS.len())?) {
            Some(&built_in) => built_in,
            None => Recipients::Audience(read_name(input, arena)?),
        },
        from: input.choice(&CALLERS)?,
        global: input.flag()?,
        reliable: input.flag()?,
        ordered: input.flag()?,
        validated: input.flag()?,
        channel: input.option(|input| read_name(input, arena))?,
        out_of_view: match input.up_to(2u8)? {
            0 => OutOfView::Drop,
            1 => OutOfView::Deliver,
            _ => OutOfView::Queue { expires_ms: input.option(Input::number)? },
        },
        level: input.choice(&LEVELS)?,
        rate: read_rate(input)?,
        burst: input.option(Input::number)?,
        timeout_ms: input.option(Input::number)?,
    })
}

fn check_members(tables: &ProtocolTables) -> Result<(), FileError> {
    fn ascends<T>(members: &[T], name: impl Fn(&T) -> &str) -> bool {
        members.is_sorted_by(|a, b| name(a) < name(b))
    }
    let is_sorted = ascends(tables.audiences, |name| name)
        && ascends(tables.states, |state| state.name)
        && ascends(tables.objects, |object| object.name)
        && ascends(tables.rpcs, |rpc| rpc.name)
        && ascends(tables.inputs, |input| input.name);
    ensure(is_sorted, "the names of a table are repeated or out of order")?;
    tables.states.iter().try_for_each(|state| rules::state(state.descriptor, tables))?;
    tables.objects.iter().try_for_each(|object| rules::object(object.states, tables.states))?;
    tables.inputs.iter().try_for_each(|input| rules::kinds(input.descriptor, tables))?;
    for rpc @ RpcDescriptor { routing, .. } in tables.rpcs {
        rules::rpc(rpc, tables)?;
        let has_one_recipient = matches!(routing.to, Recipients::Server | Recipients::Owner | Recipients::Client);
        ensure(rpc.reply.is_none() || (has_one_recipient && routing.reliable), "a request has an impossible route")?;
        ensure(!routing.global || rpc.on.is_none(), "a global call has a target")?;
    }
    Ok(())
}

/// Bounds what a runtime derives from the tables. Each type is within its own limits, but thousands of members can share one.
fn check_size(tables: &ProtocolTables) -> Result<(), FileError> {
    let types = tables.states.iter().map(|state| state.descriptor);
    let types =
        types.chain(tables.inputs.iter().map(|it| it.descriptor)).chain(tables.rpcs.iter().map(|it| it.arguments));
    let layouts = types.map(|ty| ty.layout()).chain(tables.rpcs.iter().filter_map(|rpc| rpc.reply.copied()));
    if layouts.clone().map(|layout| layout.size().parts).sum::<u64>() > MAX_TOTAL_PARTS {
        return Err(FileError::TooLarge("a protocol has over 131,072 fields, counting those of nested types"));
    }
    if layouts.clone().any(|layout| parts_when_full(&layout) > MAX_PARTS_WHEN_FULL) {
        return Err(FileError::TooLarge("a value could have over 67,108,864 fields"));
    }
    if layouts.map(|layout| default_words(&layout)).fold(0, u64::saturating_add) > MAX_DEFAULT_WORDS {
        return Err(FileError::TooLarge("the defaults of a protocol take over 64 MiB"));
    }
    Ok(())
}

/// How many parts a value has when its collections are full. An empty struct takes no memory, so no other limit counts it.
fn parts_when_full(layout: &Layout) -> u64 {
    let of_fields =
        |fields: &[FieldDescriptor]| fields.iter().map(|it| parts_when_full(&it.layout)).fold(0, u64::saturating_add);
    let inner = match *layout {
        Layout::Leaf(_) | Layout::Bytes { .. } => 0,
        Layout::Option { inner, .. } => parts_when_full(inner),
        Layout::Array { element, len: max, .. } | Layout::List { element, max } => {
            parts_when_full(element).saturating_mul(max.into())
        }
        Layout::Map { key, value, max } => {
            parts_when_full(key).saturating_add(parts_when_full(value)).saturating_mul(max.into())
        }
        Layout::Struct(descriptor) => of_fields(descriptor.fields()),
        Layout::Enum { variants, .. } => variants.iter().map(|it| of_fields(it.fields)).fold(0, u64::saturating_add),
    };
    inner.saturating_add(1)
}

/// An upper bound on the words and parts in the default of a layout, and in the defaults of the elements within it.
fn default_words(layout: &Layout) -> u64 {
    let of_fields = |fields: &[FieldDescriptor]| {
        let given = |field: &FieldDescriptor| field.default.map_or(0, |_| field.layout.size().words);
        fields
            .iter()
            .map(|field| default_words(&field.layout).saturating_add(given(field)))
            .fold(1, u64::saturating_add)
    };
    match *layout {
        Layout::Leaf(leaf) => leaf.size().lanes,
        Layout::Bytes { default, .. } => 2 + default.len() as u64,
        Layout::Option { inner, .. } => default_words(inner).saturating_add(1),
        Layout::Array { element, len, .. } => default_words(element).saturating_mul(u64::from(len) + 1),
        Layout::Struct(descriptor) => of_fields(descriptor.fields()),
        Layout::Enum { variants, .. } => variants.iter().map(|it| of_fields(it.fields)).fold(1, u64::saturating_add),
        Layout::List { .. } | Layout::Map { .. } => {
            let elements = SequenceLayout::of(layout).into_iter().flat_map(|sequence| sequence.element_layouts());
            elements.map(default_words).fold(2, u64::saturating_add)
        }
    }
}
