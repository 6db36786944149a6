//! The protocol's client class, with a method for each call that it makes and an event for each that it runs.

use netschema_layout::IntType;

use super::Generator;
use super::names::{Scope, scope_inside};
use super::source::{Source, list};
use super::values::Place;
use crate::backend::model::{Field, Notify, Rpc, Ty, TyKind};

const BYTES_PER_LINE: usize = 24;

/// An event, and the case of a `switch` that raises it.
struct Event {
    label: String,
    name: String,
    /// The type of its argument.
    ty: String,
    argument: String,
}

impl Generator<'_> {
    pub(super) fn client(&self, out: &mut Source) {
        let (model, client) = (self.model, &self.names.client);
        // No member of the base class has the prefixes and suffixes that these members get.
        let mut scope = scope_inside(client);
        out.docs(model.docs);
        out.block(format!("public sealed partial class {client} : Net::Client<{}>", self.names.kinds), |out| {
            out.line("/// <summary>Starts to join a server. The client does its work in Receive and Send.</summary>");
            out.line(format!("public {client}(Net::ClientOptions options) : base(Schema, options) {{ }}"));
            let (mut calls, mut changes) = (Vec::new(), Vec::new());
            for (id, rpc) in model.rpcs.iter().enumerate() {
                let docs = model.types[rpc.arguments].docs;
                if rpc.client_can_call() {
                    out.gap();
                    out.docs(docs);
                    out.line(self.caller(id, rpc, &mut scope));
                }
                if rpc.runs_on_clients() {
                    out.gap();
                    out.docs(docs);
                    calls.push(self.call_event(id, rpc, &mut scope).declared(out));
                }
            }
            for (id, state) in model.states.iter().enumerate() {
                let names = &self.names.types[state.ty];
                for (field, name) in model.types[state.ty].fields().iter().zip(&names.fields) {
                    if field.notify != Notify::Never {
                        let name = scope.claim(format!("{}{name}Changed", names.name));
                        out.gap();
                        out.docs(field.docs);
                        changes.push(self.change_event(id, field, name).declared(out));
                    }
                }
            }
            dispatcher("RaiseCall", "incoming.Index", &calls, out);
            dispatcher("RaiseChange", "incoming.Index, incoming.Field", &changes, out);
            out.gap();
            out.line("internal static readonly Gen::Schema Schema = new Gen::Schema(new byte[]");
            out.enclosed("});", |out| {
                model
                    .bundle
                    .chunks(BYTES_PER_LINE)
                    .for_each(|bytes| out.line(list(bytes.iter().map(u8::to_string)) + ","));
            });
        });
    }

    fn caller(&self, id: usize, rpc: &Rpc<'_>, scope: &mut Scope) -> String {
        let (ty, name) = (&self.model.types[rpc.arguments], &self.names.types[rpc.arguments].name);
        let parameters = [
            (rpc.takes_object(), "Net::NetId", "target"),
            (rpc.takes_client(), "Net::ClientId", "recipient"),
            (rpc.takes_group(), "uint", "group"),
            (!ty.fields().is_empty(), &format!("in {name}"), "args"),
        ];
        let declared = list(parameters.iter().filter(|it| it.0).map(|(_, ty, name)| format!("{ty} {name}")));
        let given = list(parameters.map(|(is_taken, _, name)| if is_taken { name } else { "default" }.to_owned()));
        let Some(reply) = rpc.reply.as_ref().map(Place::of) else {
            let method = scope.claim(format!("Send{name}"));
            return format!("public void {method}({declared}) => MakeCall<{name}>({id}, {}, {given});", ty.size);
        };
        let (method, returned, read) = (scope.claim(format!("{name}Async")), self.type_name(reply), self.reader(reply));
        let task =
            if returned == "Sys::ValueTuple" { "Tasks::Task".into() } else { format!("Tasks::Task<{returned}>") };
        format!(
            "public {task} {method}({declared}) => MakeRequest<{name}, {returned}>({id}, {}, {given}, {read});",
            ty.size
        )
    }

    fn call_event(&self, id: usize, rpc: &Rpc<'_>, scope: &mut Scope) -> Event {
        let name = &self.names.types[rpc.arguments].name;
        let (ty, arguments) = match &rpc.reply {
            None => (format!("Call<{name}>"), String::new()),
            Some(ty) => {
                let reply = Place::of(ty);
                (format!("Request<{name}, {}>", self.type_name(reply)), format!("{}, {}", ty.size, self.writer(reply)))
            }
        };
        Event::new(id.to_string(), scope.claim(format!("{name}Received")), ty, &arguments)
    }

    fn change_event(&self, state: usize, field: &Field<'_>, name: String) -> Event {
        let byte = Ty { size: 1, kind: TyKind::Int(IntType::U8) };
        let (change, places) = match &field.ty.kind {
            _ if field.notify == Notify::Whole => ("FieldChange", vec![Place::of(&field.ty)]),
            TyKind::Map { key, value, .. } => ("MapChange", vec![Place::key(key), Place::of(value)]),
            TyKind::Set { element, .. } => ("SetChange", vec![Place::of(element)]),
            TyKind::Array { element, .. } | TyKind::List { element, .. } => ("ListChange", vec![Place::of(element)]),
            // The checker allows `notify_elements` on no other type than `bytes`.
            _ => ("ListChange", vec![Place::of(&byte)]),
        };
        let ty = format!("{change}<{}>", list(places.iter().map(|&place| self.type_name(place))));
        Event::new(format!("({state}, {})", field.index), name, ty, &list(places.iter().map(|&it| self.reader(it))))
    }
}

impl Event {
    /// `Incoming` has a method with the name of each type of argument.
    fn new(label: String, name: String, ty: String, arguments: &str) -> Self {
        Self { argument: format!("incoming.{ty}({arguments})"), label, name, ty }
    }

    fn declared(self, out: &mut Source) -> Self {
        out.line(format!("public event Sys::Action<Net::{}>? {};", self.ty, self.name));
        self
    }
}

fn dispatcher(method: &str, subject: &str, events: &[Event], out: &mut Source) {
    if events.is_empty() {
        return;
    }
    out.block(format!("protected override void {method}(in Gen::Incoming incoming)"), |out| {
        out.block(format!("switch ({subject})"), |out| {
            for Event { label, name, argument, .. } in events {
                out.line(format!("case {label}: {name}?.Invoke({argument}); break;"));
            }
        });
    });
}
