//! The tables that describe a whole protocol.

use crate::fingerprint::{Hasher, type_entry};
use crate::manifest::{Entry, Section};
use crate::{Fingerprint, Layout, Manifest, Relevance, Routing, TypeDescriptor};

/// Everything in a protocol. Each table is in the order of its names, and an index into it is an id on the wire.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProtocolTables<'a> {
    /// The protocol's name.
    pub name: &'a str,
    /// Its states.
    pub states: &'a [StateEntry<'a>],
    /// Its kinds of object.
    pub objects: &'a [ObjectDescriptor<'a>],
    /// Its RPCs.
    pub rpcs: &'a [RpcDescriptor<'a>],
    /// Its inputs.
    pub inputs: &'a [InputEntry<'a>],
    /// The names of its audiences.
    pub audiences: &'a [&'a str],
}

/// A state of a protocol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StateEntry<'a> {
    /// Its name in the protocol.
    pub name: &'a str,
    /// Its type.
    pub descriptor: &'a TypeDescriptor<'a>,
}

impl<'a> StateEntry<'a> {
    /// The name of the field at `index`. A state that is an enum counts as one field, named like the state.
    #[doc(hidden)]
    pub fn field_name(&self, index: usize) -> &'a str {
        self.descriptor.fields().get(index).map_or(self.name, |field| field.name)
    }
}

/// An input of a protocol.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InputEntry<'a> {
    /// Its name in the protocol.
    pub name: &'a str,
    /// Its type.
    pub descriptor: &'a TypeDescriptor<'a>,
}

/// A kind of object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectDescriptor<'a> {
    /// Its name in the protocol.
    pub name: &'a str,
    /// The indices of its states, in the order of its fields.
    pub states: &'a [u16],
    /// Its weight under a budget; 1 if not given.
    pub priority: f32,
    /// The most updates a second.
    pub rate: Option<f32>,
    /// Which clients have it in view.
    pub relevance: Relevance,
    /// The names that it had in earlier builds.
    pub was: &'a [&'a str],
}

/// An RPC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RpcDescriptor<'a> {
    /// Its name in the protocol.
    pub name: &'a str,
    /// Its route and guarantees.
    pub routing: Routing<'a>,
    /// Its arguments.
    pub arguments: &'a TypeDescriptor<'a>,
    /// Its reply, if it is a request.
    pub reply: Option<&'a Layout<'a>>,
    /// What its target must be, if it has `on`.
    pub on: Option<Target>,
}

impl RpcDescriptor<'_> {
    /// The most bytes that its arguments take.
    pub const fn max_bytes(&self) -> usize {
        self.arguments.size.bytes()
    }
}

/// What the target of a call must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// An object of the kind at this index.
    Object(usize),
    /// An object with the state at this index.
    State(usize),
}

impl<'a> ProtocolTables<'a> {
    /// The indices of the states of the object at `object_index`, in ascending order.
    #[doc(hidden)]
    pub fn states_of(&self, object_index: usize) -> impl Iterator<Item = usize> + use<> {
        let mut states = self.objects[object_index].states.to_vec();
        states.sort_unstable();
        states.into_iter().map(usize::from)
    }

    /// The name of the object or the state that `target` stands for.
    pub fn target_name(&self, target: Target) -> &'a str {
        match target {
            Target::Object(index) => self.objects[index].name,
            Target::State(index) => self.states[index].name,
        }
    }

    /// A hash of all that affects the wire or the guarantees. It walks every table, so keep the result.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.manifest())
    }

    /// The fingerprint's parts by name, from which two builds can tell where they differ.
    #[doc(hidden)]
    pub fn manifest(&self) -> Manifest {
        let mut types = Vec::new();
        for state in self.states {
            types.push(type_entry(Section::State, state.name, Hasher::new(), state.descriptor));
        }
        for object in self.objects {
            let states = object.states.iter().map(|&state| (self.states[usize::from(state)].name, 0));
            // Both ends work out from an object's rate how far behind it is shown.
            let hasher = Hasher::new().word(object.relevance as u64).rate(object.rate);
            types.push(Entry::new(Section::Object, object.name, hasher.0, states));
        }
        for rpc in self.rpcs {
            let target = rpc.on.map_or("", |target| self.target_name(target));
            let hasher = Hasher::new().rpc(rpc.routing, rpc.reply, target);
            types.push(type_entry(Section::Rpc, rpc.name, hasher, rpc.arguments));
        }
        for input in self.inputs {
            types.push(type_entry(Section::Input, input.name, Hasher::new(), input.descriptor));
        }
        for audience in self.audiences {
            types.push(Entry::new(Section::Audience, audience, 0, []));
        }
        Manifest::new(types)
    }
}
