//! Matches two whole protocols: a client's with a server's, or a save's with a server's.

use super::findings::{Conflict, Effect, Findings, Loss};
use super::names::{Names, Pairing};
use super::plan::{Conversion, NamedBy};
use crate::{Authority, Callers, Layout, ProtocolTables, Recipients, RpcDescriptor, Target, TypeDescriptor};

const IGNORED: Effect = Effect::Loses(Loss::Ignored);

/// The conversions of one type, which both ends may write. The paths have the client's names.
#[derive(Debug)]
pub struct TwoWay<'m> {
    /// From the server's layout to the client's.
    pub incoming: Conversion<'m>,
    /// From the client's layout to the server's.
    pub outgoing: Conversion<'m>,
}

/// How a client talks to a server of another build. Each pairing goes from the server's table to the client's, and
/// each list of conversions is in the order of the client's table.
#[derive(Debug, Default)]
#[expect(missing_docs, reason = "the type's comment covers the pairings and the conversions")]
pub struct Translation<'m> {
    pub states: Pairing,
    pub kinds: Pairing,
    pub rpcs: Pairing,
    pub inputs: Pairing,
    pub state_values: Vec<Option<TwoWay<'m>>>,
    pub arguments: Vec<Option<TwoWay<'m>>>,
    pub replies: Vec<Option<TwoWay<'m>>>,
    pub input_values: Vec<Option<TwoWay<'m>>>,
    /// What the client meets in what the server sends.
    pub on_client: Findings,
    /// What the server meets in what the client sends.
    pub on_server: Findings,
}

/// Which ends send a type.
#[derive(Clone, Copy)]
struct Senders {
    server: bool,
    client: bool,
}

impl Senders {
    fn of_state(state: &TypeDescriptor) -> Self {
        Self { server: true, client: state.authority == Authority::Owner }
    }

    fn of_call(rpc: &RpcDescriptor) -> Self {
        Self { server: rpc.routing.to != Recipients::Server, client: rpc.routing.from != Callers::Server }
    }
}

/// A state, an input or an RPC.
#[derive(Clone, Copy)]
struct Member<'m> {
    name: &'m str,
    descriptor: &'m TypeDescriptor<'m>,
    senders: Senders,
}

impl<'m> Member<'m> {
    fn states(tables: &ProtocolTables<'m>) -> Vec<Self> {
        let states = tables.states.iter();
        states
            .map(|it| Self { name: it.name, descriptor: it.descriptor, senders: Senders::of_state(it.descriptor) })
            .collect()
    }

    fn inputs(tables: &ProtocolTables<'m>) -> Vec<Self> {
        let senders = Senders { server: false, client: true };
        tables.inputs.iter().map(|it| Self { name: it.name, descriptor: it.descriptor, senders }).collect()
    }

    fn rpcs(tables: &ProtocolTables<'m>) -> Vec<Self> {
        tables
            .rpcs
            .iter()
            .map(|it| Self { name: it.name, descriptor: it.arguments, senders: Senders::of_call(it) })
            .collect()
    }

    fn names(&self) -> Names<'m> {
        (self.name, self.descriptor.was)
    }
}

impl<'m> Translation<'m> {
    /// Matches the two. They can play together unless there is a [conflict](Self::conflicts).
    pub fn new(client: &ProtocolTables<'m>, server: &ProtocolTables<'m>) -> Self {
        let mut it = Self::default();
        (it.states, it.state_values) = it.members(&Member::states(client), &Member::states(server));
        (it.rpcs, it.arguments) = it.members(&Member::rpcs(client), &Member::rpcs(server));
        (it.inputs, it.input_values) = it.members(&Member::inputs(client), &Member::inputs(server));
        it.kinds = pair_kinds(server, client, &it.states, &mut it.on_client);
        check_singletons(server, client, &it.states, &mut it.on_client);
        for (index, ours) in client.states.iter().enumerate() {
            if it
                .states
                .source(index)
                .is_some_and(|at| server.states[at].descriptor.authority != ours.descriptor.authority)
            {
                it.on_client.conflict(ours.name, "its `authority` differs");
            }
        }
        for (index, ours) in client.rpcs.iter().enumerate() {
            let reply = it.rpcs.source(index).and_then(|source| it.route(ours, &server.rpcs[source]));
            it.replies.push(reply);
            let Some(theirs) = it.rpcs.source(index).map(|source| &server.rpcs[source]) else { continue };
            let has_same_target = match (ours.on, theirs.on) {
                (Some(Target::Object(ours)), Some(Target::Object(theirs))) => it.kinds.target(theirs) == Some(ours),
                (Some(Target::State(ours)), Some(Target::State(theirs))) => it.states.target(theirs) == Some(ours),
                (_, theirs) => theirs.is_none(),
            };
            let has_same_callers = theirs.routing.from == Callers::Any || theirs.routing.from == ours.routing.from;
            if Senders::of_call(ours).client && !(has_same_target && has_same_callers) {
                it.on_server.note(ours.name, Effect::Refusable("its `from` or its `on` differs"));
            }
        }
        it
    }

    /// Every difference that keeps the two from playing together.
    pub fn conflicts(&self) -> impl Iterator<Item = &Conflict> {
        self.on_client.conflicts.iter().chain(&self.on_server.conflicts)
    }

    fn members(&mut self, client: &[Member<'m>], server: &[Member<'m>]) -> (Pairing, Vec<Option<TwoWay<'m>>>) {
        let pairing =
            Pairing::new(server.iter().map(Member::names), client.iter().map(Member::names), "", &mut self.on_client);
        let mut values = Vec::new();
        for (index, ours) in client.iter().enumerate() {
            let theirs = pairing.source(index).map(|source| server[source]);
            if theirs.is_none() {
                self.lacking(ours, Effect::NeverSent, IGNORED);
            }
            values.push(
                theirs
                    .map(|it| self.two_way(ours.name, [ours.descriptor.layout(), it.descriptor.layout()], it.senders)),
            );
        }
        for (_, theirs) in server.iter().enumerate().filter(|&(index, _)| pairing.target(index).is_none()) {
            self.lacking(theirs, IGNORED, Effect::NeverSent);
        }
        (pairing, values)
    }

    /// Notes a member that only one end has, for each end that would receive it.
    fn lacking(&mut self, member: &Member, on_client: Effect, on_server: Effect) {
        if member.senders.server {
            self.on_client.lacking(member.name, member.descriptor.required, on_client);
        }
        if member.senders.client {
            self.on_server.lacking(member.name, member.descriptor.required, on_server);
        }
    }

    fn two_way(&mut self, path: &str, [client, server]: [Layout<'m>; 2], senders: Senders) -> TwoWay<'m> {
        let incoming = Conversion::new(server, client, path, NamedBy::Reader);
        let outgoing = Conversion::new(client, server, path, NamedBy::Writer);
        if senders.server {
            self.on_client.extend(&incoming.findings);
        }
        if senders.client {
            self.on_server.extend(&outgoing.findings);
        }
        TwoWay { incoming, outgoing }
    }

    /// Checks that a call goes the same way in both builds, and returns the conversions of its reply.
    fn route(&mut self, ours: &RpcDescriptor<'m>, theirs: &RpcDescriptor<'m>) -> Option<TwoWay<'m>> {
        if (ours.routing.to, ours.routing.global) != (theirs.routing.to, theirs.routing.global) {
            self.on_client.conflict(ours.name, "its `to` or its `global` differs");
        }
        if ours.reply.is_some() != theirs.reply.is_some() {
            self.on_client.conflict(ours.name, "it has a reply in only one build");
        }
        // A reply goes back the way that its request came.
        let Senders { server, client } = Senders::of_call(theirs);
        let (path, senders) = (format!("{}.(reply)", ours.name), Senders { server: client, client: server });
        Some(self.two_way(&path, [*ours.reply?, *theirs.reply?], senders))
    }
}

/// How a server reads a save. A save holds no calls and no inputs, so only states and kinds are matched. Each pairing goes
/// from the save's table to the server's.
#[derive(Debug)]
#[expect(missing_docs, reason = "the type's comment covers the pairings")]
pub struct Import<'m> {
    pub states: Pairing,
    pub kinds: Pairing,
    /// The conversion of each of the save's states that the server has.
    pub values: Vec<Option<Conversion<'m>>>,
    /// What the server meets.
    pub findings: Findings,
}

impl<'m> Import<'m> {
    /// Matches the two.
    pub fn new(saved: &ProtocolTables<'m>, server: &ProtocolTables<'m>) -> Self {
        let (from, to, mut findings) = (Member::states(saved), Member::states(server), Findings::default());
        let states = Pairing::new(from.iter().map(Member::names), to.iter().map(Member::names), "", &mut findings);
        let mut values = Vec::new();
        for (index, old) in from.iter().enumerate() {
            let convert = |new: Member<'m>| {
                Conversion::new(old.descriptor.layout(), new.descriptor.layout(), new.name, NamedBy::Reader)
            };
            let conversion = states.target(index).map(|target| convert(to[target]));
            match &conversion {
                Some(conversion) => findings.extend(&conversion.findings),
                None => findings.lacking(old.name, old.descriptor.required, IGNORED),
            }
            values.push(conversion);
        }
        for (_, new) in to.iter().enumerate().filter(|&(index, _)| states.source(index).is_none()) {
            findings.lacking(new.name, new.descriptor.required, Effect::NeverSent);
        }
        for &audience in saved.audiences.iter().filter(|name| server.audiences.binary_search(name).is_err()) {
            findings.note(audience, IGNORED);
        }
        check_singletons(saved, server, &states, &mut findings);
        Self { kinds: pair_kinds(saved, server, &states, &mut findings), states, values, findings }
    }
}

fn check_singletons(from: &ProtocolTables, to: &ProtocolTables, states: &Pairing, findings: &mut Findings) {
    for (index, state) in to.states.iter().enumerate() {
        if states
            .source(index)
            .is_some_and(|source| from.states[source].descriptor.singleton != state.descriptor.singleton)
        {
            findings.conflict(state.name, "it is a `singleton` in only one build");
        }
    }
}

fn pair_kinds<'m>(
    from: &ProtocolTables<'m>,
    to: &ProtocolTables<'m>,
    states: &Pairing,
    findings: &mut Findings,
) -> Pairing {
    let [written, read] = [from.objects, to.objects].map(|kinds| kinds.iter().map(|kind| (kind.name, kind.was)));
    let kinds = Pairing::new(written, read, "", findings);
    for (index, written) in from.objects.iter().enumerate() {
        let Some(read) = kinds.target(index).map(|target| &to.objects[target]) else {
            findings.note(written.name, IGNORED);
            continue;
        };
        let is_written =
            |state: usize| states.source(state).is_some_and(|source| written.states.contains(&(source as u16)));
        for state in read.states.iter().copied().map(usize::from).filter(|&state| !is_written(state)) {
            findings.note(format!("{}.{}", read.name, to.states[state].name), Effect::Defaulted);
        }
    }
    kinds
}
