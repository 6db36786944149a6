//! The parts of a fingerprint by name, so that a mismatch can be named.

use std::collections::{BTreeMap, BTreeSet};

use crate::ordered::inserted;
use std::fmt;

use crate::limits::MAX_NAME_BYTES;

/// The name of each type and field of a protocol, with a short hash of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    types: BTreeMap<(Section, String), Entry>,
}

/// A type or a field that two protocols disagree on, or that only one has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The state, object, RPC, input or audience.
    pub type_name: String,
    /// The field, variant or argument, or an object's state; `None` if it is the type's own attributes or presence.
    pub field: Option<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(f, "{}.{field}", self.type_name),
            None => f.write_str(&self.type_name),
        }
    }
}

/// What a record of the written form names. A field belongs to the type before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    State,
    Object,
    Rpc,
    Input,
    Audience,
    Field,
}

type ShortHash = [u8; 6];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    /// Covers the type's own attributes, and not its fields.
    hash: ShortHash,
    fields: BTreeMap<String, ShortHash>,
}

impl Entry {
    pub(crate) fn new<'a>(hash: u64, fields: impl IntoIterator<Item = (&'a str, u64)>) -> Self {
        let shorten = |hash: u64| std::array::from_fn(|index| hash.to_le_bytes()[index]);
        let fields = inserted(fields.into_iter().map(|(name, hash)| (name.to_owned(), shorten(hash))));
        Self { hash: shorten(hash), fields }
    }
}

impl Manifest {
    pub(crate) fn insert(&mut self, section: Section, name: &str, entry: Entry) {
        self.types.insert((section, name.to_owned()), entry);
    }

    /// The written form: for each type and field, its section, the length of its name, the name and the hash.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut record = |section: Section, name: &str, hash: &ShortHash| {
            let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
            bytes.extend([section as u8, name.len() as u8].iter().chain(name.as_bytes()).chain(hash));
        };
        for ((section, name), entry) in &self.types {
            record(*section, name, &entry.hash);
            for (name, hash) in &entry.fields {
                record(Section::Field, name, hash);
            }
        }
        bytes
    }

    /// Reads the written form, using memory in proportion to `bytes`. Names with control characters are refused, since
    /// they end up in logs.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        use Section::{Audience, Field, Input, Object, Rpc, State};
        let mut types: Vec<((Section, String), Entry)> = Vec::new();
        while !bytes.is_empty() {
            let (&[section, len], rest) = bytes.split_first_chunk()?;
            let (name, rest) = rest.split_at_checked(len.into())?;
            let (&hash, rest) = rest.split_first_chunk()?;
            let name = str::from_utf8(name).ok().filter(|name| !name.contains(char::is_control))?.to_owned();
            match *[State, Object, Rpc, Input, Audience, Field].get(usize::from(section))? {
                Field => _ = types.last_mut()?.1.fields.insert(name, hash),
                section => types.push(((section, name), Entry { hash, fields: BTreeMap::new() })),
            }
            bytes = rest;
        }
        Some(Self { types: inserted(types) })
    }

    /// The first of [`Manifest::differences`]. There is one whenever the fingerprints differ.
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        self.differences(other).next()
    }

    /// Each place where the two differ, in an order that does not depend on which is `self`.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Difference> + 'a {
        differing_keys(&self.types, &other.types).flat_map(|key| {
            let fields: Vec<Option<&String>> = match (self.types.get(key), other.types.get(key)) {
                (Some(ours), Some(theirs)) => {
                    let own = (ours.hash != theirs.hash).then_some(None);
                    own.into_iter().chain(differing_keys(&ours.fields, &theirs.fields).map(Some)).collect()
                }
                _ => vec![None],
            };
            fields.into_iter().map(|field| Difference { type_name: key.1.clone(), field: field.cloned() })
        })
    }
}

fn differing_keys<'a, K: Ord, V: PartialEq>(
    ours: &'a BTreeMap<K, V>,
    theirs: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = &'a K> {
    inserted::<_, BTreeSet<_>>(ours.keys().chain(theirs.keys()))
        .into_iter()
        .filter(|key| ours.get(key) != theirs.get(key))
}
