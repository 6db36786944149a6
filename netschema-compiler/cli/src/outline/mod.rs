//! A protocol in words: what `describe` prints and `diff` compares.

mod attribute;
mod value;

use netschema_layout::{
    Audience, Authority, FieldDescriptor, Level, ObjectDescriptor, OutOfView, ProtocolTables, Recipients, Relevance,
    RpcDescriptor, TypeDescriptor,
};

pub(crate) use self::attribute::Attribute;
pub(crate) use self::value::{Row, field_rows};

/// A state, an input, an object, an RPC or an audience.
pub(crate) struct Entry {
    pub keyword: &'static str,
    pub name: String,
    /// Its attributes as a schema spells them, with the defaults filled in.
    pub attributes: Vec<Attribute>,
    /// The most bits of a whole value.
    pub bits: Option<u64>,
    pub rows: Vec<Row>,
}

pub(crate) fn outline(tables: &ProtocolTables) -> Vec<Entry> {
    let audiences = tables.audiences.iter().map(|name| Entry::bare("audience", name));
    let states = tables.states.iter().map(|entry| state(entry.name, entry.descriptor));
    let inputs = tables.inputs.iter().map(|entry| Entry::with_fields("input", entry.name, entry.descriptor, |_| None));
    let objects = tables.objects.iter().map(|descriptor| object(descriptor, tables));
    let rpcs = tables.rpcs.iter().map(|descriptor| rpc(descriptor, tables));
    audiences.chain(states).chain(objects).chain(inputs).chain(rpcs).collect()
}

impl Entry {
    fn bare(keyword: &'static str, name: &str) -> Self {
        Self { keyword, name: name.to_owned(), attributes: Vec::new(), bits: None, rows: Vec::new() }
    }

    fn with_fields(
        keyword: &'static str,
        name: &str,
        ty: &TypeDescriptor,
        reach: impl Fn(&FieldDescriptor) -> Option<String>,
    ) -> Self {
        let mut rows = Vec::new();
        for field in ty.fields() {
            let first = rows.len();
            value::field_rows(field.name.to_owned(), field, &mut rows);
            rows[first..].iter_mut().for_each(|row| row.audience = reach(field).unwrap_or_default());
            let is = field.replication;
            for (_, flag) in [(is.once, ", once"), (is.pulse, ", pulse")].iter().filter(|(is_set, _)| *is_set) {
                rows[first].encoding += flag;
            }
        }
        Self { bits: Some(ty.size.bits), rows, ..Self::bare(keyword, name) }
    }
}

pub(crate) fn state(name: &str, ty: &TypeDescriptor) -> Entry {
    let reach = |field: &FieldDescriptor| {
        let level = (ty.level_of(field) != Level::Background).then(|| word(ty.level_of(field)));
        let conditional = field.replication.conditional.then(|| "conditional".to_owned());
        let rate = ty.rate_of(field).map(|rate| format!("rate {rate}"));
        Some(
            [Some(audience(ty.audience_of(field))), level, conditional, rate]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(", "),
        )
    };
    let attributes = [
        (ty.audience != [Audience::All]).then(|| Attribute::word("audience", audience(ty.audience))),
        (ty.level != Level::Background).then(|| Attribute::word("level", word(ty.level))),
        (ty.authority != Authority::Server).then(|| Attribute::word("authority", word(ty.authority))),
        ty.rate.map(|rate| Attribute::number("rate", rate)),
        ty.singleton.then(|| Attribute::flag("singleton")),
    ];
    Entry { attributes: attributes.into_iter().flatten().collect(), ..Entry::with_fields("state", name, ty, reach) }
}

fn object(object: &ObjectDescriptor, tables: &ProtocolTables) -> Entry {
    let attributes = [
        Some(Attribute::number("priority", object.priority)),
        object.rate.map(|rate| Attribute::number("rate", rate)),
        (object.relevance != Relevance::Interest).then(|| Attribute::word("relevance", word(object.relevance))),
    ];
    let states = object.states.iter().map(|&state| tables.states[usize::from(state)]);
    let rows = states.map(|state| Row::new(state.name.to_owned(), "state".to_owned(), state.descriptor.size));
    Entry {
        attributes: attributes.into_iter().flatten().collect(),
        rows: rows.collect(),
        ..Entry::bare("object", object.name)
    }
}

fn rpc(rpc: &RpcDescriptor, tables: &ProtocolTables) -> Entry {
    let routing = rpc.routing;
    let seconds = |milliseconds: u32| f64::from(milliseconds) / 1000.0;
    let to = match routing.to {
        Recipients::Audience(name) => name.to_owned(),
        built_in => word(built_in),
    };
    let (out_of_view, expires_ms) = match routing.out_of_view {
        OutOfView::Queue { expires_ms } => ("queue".to_owned(), expires_ms),
        other => (word(other), None),
    };
    let can_lack_target = !routing.global && !matches!(routing.to, Recipients::Server | Recipients::Owner);
    let attributes = [
        Some(Attribute::word("to", to)),
        Some(Attribute::word("from", word(routing.from))),
        rpc.on.map(|target| Attribute::word("on", tables.target_name(target))),
        routing.global.then(|| Attribute::flag("global")),
        Some(Attribute::flag(if routing.reliable { "reliable" } else { "unreliable" })),
        Some(Attribute::flag(if routing.ordered { "ordered" } else { "unordered" })),
        routing.channel.map(|channel| Attribute::word("channel", channel)),
        can_lack_target.then(|| Attribute::word("out_of_view", out_of_view)),
        expires_ms.map(|expires| Attribute::number("expires", seconds(expires))),
        (routing.level != Level::Background).then(|| Attribute::word("level", word(routing.level))),
        routing.rate.map(|rate| Attribute::number("rate", rate)),
        routing.burst.map(|burst| Attribute::number("burst", burst)),
        routing.validated.then(|| Attribute::flag("validated")),
        routing.timeout_ms.map(|timeout| Attribute::number("timeout", seconds(timeout))),
    ];
    let mut entry = Entry::with_fields("rpc", rpc.name, rpc.arguments, |_| None);
    entry.attributes = attributes.into_iter().flatten().collect();
    for position in rpc.arguments.fields().iter().filter(|argument| argument.replication.position) {
        entry.rows.iter_mut().filter(|row| row.path == position.name).for_each(|row| row.encoding += ", position");
    }
    if let Some(reply) = rpc.reply {
        value::rows(REPLY.to_owned(), reply, &mut entry.rows);
    }
    entry
}

/// The path of an RPC's reply, which no argument can have.
pub(crate) const REPLY: &str = "(reply)";

fn audience(parts: &[Audience]) -> String {
    let name = |part: &Audience| match *part {
        Audience::Named(name) => name.to_owned(),
        built_in => word(built_in),
    };
    parts.iter().map(name).collect::<Vec<_>>().join(" | ")
}

/// The word that a schema has for a variant without fields, which is its name in lower case.
fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
