//! The typed functions. Each passes its type's index and size to one of the library's.

use super::header::{CType, Header, Parts};
use super::text::comment;
use crate::backend::model::{Field, Notify, Rpc, State};

impl Header<'_> {
    /// Writes a function that takes the client and then `parameters`, of which the empty ones are left out.
    fn function(&mut self, words: &[&str], doc: &str, parameters: &[&str], body: &str) {
        let name = self.function_name(words);
        let all =
            Vec::from_iter(["NetschemaClient client"].iter().chain(parameters).copied().filter(|it| !it.is_empty()));
        let mut signature = format!("static inline NetschemaResult {name}({}) {{", all.join(", "));
        if signature.len() > 120 {
            signature = format!("static inline NetschemaResult {name}(\n    {}) {{", all.join(",\n    "));
        }
        self.push(&format!("/// {doc}\n{signature}\n    {}\n}}", body.replace('\n', "\n    ")));
    }

    /// Writes a function that copies parts of an event, unless the `condition` says that it is another event.
    fn event_reader(&mut self, words: &[&str], doc: &str, condition: &str, parts: &[(&str, &str, &CType)]) {
        let mut body = format!("if ({condition}) {{\n    return NETSCHEMA_RESULT_ABSENT;\n}}\n");
        body += "NetschemaResult result = netschema_check_event(client, event.serial);\n";
        body += "if (result != NETSCHEMA_RESULT_OK) {\n    return result;\n}\n";
        let copy = |part: &str, name: &str| {
            format!("netschema_event_part(client, NETSCHEMA_PART_{part}, {name}, sizeof *{name}, NULL)")
        };
        if let [(part, name, _)] = parts {
            body += &format!("return {};", copy(part, name));
        } else {
            for (part, name, _) in parts {
                body += &format!(
                    "result = {};\nif (result > NETSCHEMA_RESULT_ABSENT) {{\n    return result;\n}}\n",
                    copy(part, name)
                );
            }
            body += "return NETSCHEMA_RESULT_OK;";
        }
        let pointers = Vec::from_iter(parts.iter().map(|(_, name, ty)| ty.pointer(name)));
        let parameters =
            Vec::from_iter(["NetschemaEvent event"].into_iter().chain(pointers.iter().map(String::as_str)));
        self.function(words, doc, &parameters, &body);
    }

    /// Writes a constant for each index, and returns their names.
    pub(super) fn indices(&mut self, doc: &str, words: &[&str], members: &[(&str, usize, &[String])]) -> Vec<String> {
        let (mut text, mut names) = (String::new(), Vec::new());
        for (member, index, docs) in members {
            let name = self.constant_name(&[words, &[*member]].concat());
            text += &format!("{}    {name} = {index},\n", comment(docs, "    "));
            names.push(name);
        }
        if !names.is_empty() {
            self.push(&format!("/// {doc}\nenum {{\n{text}}};"));
        }
        names
    }

    pub(super) fn state(&mut self, state: &State, id: &str) {
        let (definition, ty) = (&self.model.types[state.ty], self.types[state.ty].name.clone());
        let name = definition.name.as_str();
        let (parameter, object) = if state.is_singleton { ("", "0") } else { ("uint64_t object", "object") };
        self.function(
            &[name, "read"],
            &format!("Reads `{name}`. The result is absent if it is not there."),
            &[parameter, "NetschemaSource source", &format!("{ty} *value")],
            &format!("return netschema_read(client, {object}, {id}, source, value, sizeof *value);"),
        );
        if !state.is_singleton {
            self.function(
                &[name, "read_all"],
                &format!("Reads `{name}` of every object that has it. `count` gets their number, even if it is over `capacity`."),
                &["NetschemaSource source", "uint64_t *objects", &format!("{ty} *values"), "size_t capacity", "size_t *count"],
                &format!("return netschema_read_all(client, {id}, source, objects, values, sizeof *values, capacity, count);"),
            );
        }
        if state.is_owned {
            self.function(
                &[name, "set"],
                &format!("Writes `{name}` of an object that this client owns."),
                &["uint64_t object", &format!("const {ty} *value")],
                &format!("return netschema_set(client, object, {id}, value, sizeof *value);"),
            );
        }
        let members = Vec::from_iter(definition.fields().iter().map(|field| (field.name, field.index, &[][..])));
        let fields = self.indices(
            &format!("The fields of `{name}`, in events and for `netschema_sees`."),
            &[name, "field"],
            &members,
        );
        for ((field, constant), types) in
            definition.fields().iter().zip(fields).zip(self.types[state.ty].fields.clone())
        {
            self.change(name, field, &format!("event.index != {id} || event.field != {constant}"), types);
        }
    }

    fn change(
        &mut self,
        state: &str,
        field: &Field<'_>,
        is_other: &str,
        (whole, Parts { key, element }): (CType, Parts),
    ) {
        let (is_other_kind, doc, key, value) = match field.notify {
            Notify::Never => return,
            Notify::Whole => {
                ("event.kind != NETSCHEMA_EVENT_KIND_NOTIFY", "gets its old and its new value", None, Some(whole))
            }
            Notify::Elements => (
                "event.kind < NETSCHEMA_EVENT_KIND_ELEMENT_ADDED || event.kind > NETSCHEMA_EVENT_KIND_ELEMENT_REMOVED",
                "gets those parts of the element that the event has",
                key,
                element,
            ),
        };
        let parts = [("KEY", "key", &key), ("OLD", "old", &value), ("VALUE", "value", &value)];
        let parts = Vec::from_iter(parts.iter().filter_map(|&(part, name, ty)| Some((part, name, ty.as_ref()?))));
        let doc = format!("If the last event is a change of `{state}.{}`, {doc}.", field.name);
        self.event_reader(
            &[state, field.name, "changed"],
            &doc,
            &format!("{is_other_kind} ||\n    {is_other}"),
            &parts,
        );
    }

    pub(super) fn input(&mut self, ty: usize, id: &str) {
        self.function(
            &[&self.model.types[ty].name, "input"],
            "Gives the player's controls. Call it once a frame, between receiving and sending.",
            &[&format!("const {} *value", self.types[ty].name)],
            &format!("return netschema_input(client, {id}, value, sizeof *value, NULL);"),
        );
    }

    pub(super) fn rpc(&mut self, rpc: &Rpc<'_>, id: &str) {
        let (definition, ty) = (&self.model.types[rpc.arguments], CType::plain(&self.types[rpc.arguments].name));
        let (name, has_arguments) = (definition.name.as_str(), !definition.fields().is_empty());
        let reply = rpc.reply.as_ref().map(|reply| self.spell(reply, &format!("{name}Reply")).0);
        if rpc.client_can_call() {
            let optional =
                |is_used, parameter, argument, unused| if is_used { (parameter, argument) } else { ("", unused) };
            let object = optional(rpc.takes_object(), "uint64_t object", "object", "0");
            let recipient = optional(rpc.takes_client(), "uint32_t recipient", "recipient", "0");
            let group = optional(rpc.takes_group(), "uint32_t group", "group", "0");
            let request = optional(reply.is_some(), "uint64_t *request", "request", "NULL");
            let pointer = format!("const {}", ty.pointer("value"));
            let value = optional(has_arguments, &pointer, "value, sizeof *value", "\"\", 1");
            let arguments = [id, object.1, recipient.1, group.1, value.1, request.1].join(", ");
            let parameters = [object.0, recipient.0, group.0, value.0, request.0];
            self.function(
                &[name, "send"],
                &format!("Calls `{name}`."),
                &parameters,
                &format!("return netschema_call(client, {arguments});"),
            );
        }
        if let Some(reply) = reply.as_ref().filter(|_| rpc.client_can_call()) {
            let doc = format!("If the last event has a reply to `{name}`, gets it. A request that failed has none.");
            let is_other = format!("event.kind != NETSCHEMA_EVENT_KIND_ANSWERED || event.index != {id}");
            self.event_reader(&[name, "answered"], &doc, &is_other, &[("VALUE", "value", reply)]);
        }
        if rpc.runs_on_clients() && has_arguments {
            let doc = format!("If the last event is a call of `{name}`, gets its arguments.");
            let is_other = format!("event.kind != NETSCHEMA_EVENT_KIND_CALL || event.index != {id}");
            self.event_reader(&[name, "called"], &doc, &is_other, &[("VALUE", "value", &ty)]);
        }
        if let Some(reply) = reply.filter(|_| rpc.runs_on_clients()) {
            // Before C23, a pointer to an array does not convert to a pointer to a constant array.
            let value = reply.pointer("value");
            let value = if value.contains('[') { value } else { format!("const {value}") };
            self.function(
                &[name, "reply"],
                &format!("Answers a request of `{name}`, now or later."),
                &["uint64_t request", &value],
                &format!("return netschema_reply(client, request, {id}, value, sizeof *value);"),
            );
        }
    }
}
