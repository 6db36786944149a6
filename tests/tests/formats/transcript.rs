//! What a game sees, as text. The format is this file's own, so that no change to a `Debug` or a message alters it.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display, Write};

use netschema_runtime::reflect::{Record, Value};
use netschema_runtime::{Call, CallError, ClientId, DisconnectReason, NetId, Replicated, ViewTime};

/// A longer list, or a text of twice as many bytes, is shown by its length and a hash.
const MAX_LIST_LEN: usize = 20;

#[derive(Default)]
pub struct Transcript {
    pub text: String,
    /// It is written before the next line, so that a tick in which nothing happens takes no room.
    heading: Option<String>,
    watched: BTreeMap<(String, String), String>,
}

impl Transcript {
    pub fn heading(&mut self, heading: String) {
        self.heading = Some(heading);
    }

    pub fn note(&mut self, line: impl Display) {
        self.heading.take().into_iter().for_each(|heading| writeln!(self.text, "# {heading}").unwrap());
        writeln!(self.text, "{line}").unwrap();
    }

    /// Notes those of a subject's properties that have changed. A first value of `-`, `0` or `false` goes unsaid.
    pub fn watch<'a>(&mut self, subject: &str, properties: impl IntoIterator<Item = (&'a str, String)>) {
        let mut changes = String::new();
        for (name, value) in properties {
            let old = self.watched.insert((subject.into(), name.into()), value.clone());
            if old.map_or(!["-", "0", "false"].contains(&&*value), |old| old != value) {
                write!(changes, " {name}={value}").unwrap();
            }
        }
        if !changes.is_empty() {
            self.note(format_args!("{subject}{changes}"));
        }
    }

    /// Notes the fields that have changed.
    pub fn watch_states(&mut self, subject: &str, states: &[(&str, Value)]) {
        for (name, state) in states {
            let Value::Struct(record) = state else { panic!("a state is a struct") };
            self.watch(&format!("{subject} {name}"), record.fields.iter().map(|(name, field)| (*name, show(field))));
        }
    }

    pub fn call<R: Replicated>(&mut self, name: &str, call: &Call<R>) {
        let (args, target, caller) = (typed(&call.args), object(call.target), client(call.caller.client()));
        let (group, tick, seen) = (optional(call.group), call.tick.0, time(call.view_time));
        let by_owner = call.by_owner;
        self.note(format_args!(
            "call {name}{args} on={target} group={group} by={caller} owner={by_owner} tick={tick} seen={seen}"
        ));
    }

    pub fn answer<T: Display>(&mut self, name: &str, answer: Option<Result<T, CallError>>) {
        match answer {
            Some(Ok(reply)) => self.note(format_args!("reply {name} {reply}")),
            Some(Err(error)) => self.failure(&error),
            None => {}
        }
    }

    pub fn failure(&mut self, error: &CallError) {
        self.note(format_args!("failure {} {}", error.rpc, variant(&error.kind)));
    }
}

pub fn show(value: &Value) -> String {
    let all = |values: &[Value]| join(values.iter().map(show));
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(int) => int.to_string(),
        Value::Float(float) if f64::from(*float as f32) == *float => (*float as f32).to_string(),
        Value::Float(float) => float.to_string(),
        Value::Char(letter) => format!("U+{:04X}", u32::from(*letter)),
        Value::Duration(duration) => format!("{}ns", duration.as_nanos()),
        Value::Flags(names) => names.join("|"),
        Value::Text(text) if text.len() > 2 * MAX_LIST_LEN => digest(text.len(), text),
        Value::Text(text) => format!("\"{text}\""),
        Value::Opaque(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        Value::Ref(id) => object(*id),
        Value::Client(id) => client(Some(*id)),
        Value::Tick(tick) => tick.0.to_string(),
        Value::Option(option) => optional(option.as_deref().map(show)),
        Value::List(values) if values.len() > MAX_LIST_LEN => digest(values.len(), &all(values)),
        Value::List(values) | Value::Set(values) | Value::Tuple(values) => format!("[{}]", all(values)),
        Value::Map(entries) => {
            format!("[{}]", join(entries.iter().map(|(key, value)| format!("{}:{}", show(key), show(value)))))
        }
        Value::Struct(record) => fields(record),
        Value::Variant(record) => format!("{}{}", record.name, fields(record)),
        _ => panic!("the frozen protocol has no other kind of value"),
    }
}

fn fields(record: &Record) -> String {
    format!("({})", join(record.fields.iter().map(|(name, value)| format!("{name}:{}", show(value)))))
}

/// Stands for a long value, by its length and its FNV-1a hash.
fn digest(len: usize, text: &str) -> String {
    let hash = text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("<{len}#{hash:08x}>")
}

pub fn typed(value: &impl Replicated) -> String {
    show(&Value::of(value).unwrap())
}

pub fn join(parts: impl IntoIterator<Item: Display>) -> String {
    Vec::from_iter(parts.into_iter().map(|part| part.to_string())).join(",")
}

pub fn optional(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

pub fn object(id: impl Into<Option<NetId>>) -> String {
    let bits = id.into().filter(|id| !id.is_none()).map(NetId::to_bits);
    optional(bits.map(|bits| format!("{}v{}", bits as u32, bits >> 32)))
}

pub fn client(id: Option<ClientId>) -> String {
    optional(id.map(|id| format!("c{}", id.to_bits())))
}

pub fn time(time: ViewTime) -> String {
    time.as_ticks().to_string()
}

/// The name of an enum's variant, without the fields that it has or may gain.
pub fn variant(value: &impl Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}

pub fn reason(reason: &DisconnectReason) -> String {
    match reason {
        DisconnectReason::ShutDown(text) | DisconnectReason::Violation(text) => format!("{} {text}", variant(reason)),
        DisconnectReason::Mismatch { type_name, field, .. } => {
            format!("Mismatch {type_name} {}", optional(field.as_ref()))
        }
        _ => variant(reason),
    }
}
