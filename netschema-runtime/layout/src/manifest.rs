//! The parts of a fingerprint by name, so that a mismatch can be named.

use std::fmt;

use crate::limits::MAX_NAME_BYTES;

/// The name of each type and field of a protocol, with a short hash of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// They ascend by section and name.
    types: Vec<Entry>,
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
    State = 0,
    Object = 1,
    Rpc = 2,
    Input = 3,
    Audience = 4,
    Field = 5,
}

/// A type, or one of its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    section: Section,
    name: String,
    /// A type's hash covers its own attributes, and not its fields.
    hash: [u8; 6],
    /// They ascend by name.
    fields: Vec<Entry>,
}

impl Entry {
    pub(crate) fn new<'a>(
        section: Section,
        name: &str,
        hash: u64,
        fields: impl IntoIterator<Item = (&'a str, u64)>,
    ) -> Self {
        let fields = fields.into_iter().map(|(name, hash)| Self::without_fields(Section::Field, name, hash));
        Self { fields: fields.collect(), ..Self::without_fields(section, name, hash) }
    }

    fn without_fields(section: Section, name: &str, hash: u64) -> Self {
        let [hash @ .., _, _] = hash.to_le_bytes();
        Self { section, name: name.to_owned(), hash, fields: Vec::new() }
    }

    fn key(&self) -> (Section, &str) {
        (self.section, &self.name)
    }
}

impl Manifest {
    pub(crate) fn new(mut types: Vec<Entry>) -> Self {
        let sort = |entries: &mut [Entry]| entries.sort_unstable_by(|a, b| a.key().cmp(&b.key()));
        sort(&mut types);
        types.iter_mut().for_each(|ty| sort(&mut ty.fields));
        Self { types }
    }

    /// The written form: for each type and field, its section, the length of its name, the name and the hash.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for ty in &self.types {
            for Entry { section, name, hash, .. } in std::iter::once(ty).chain(&ty.fields) {
                let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
                for part in [&[*section as u8, name.len() as u8], name.as_bytes(), hash] {
                    bytes.extend_from_slice(part);
                }
            }
        }
        bytes
    }

    /// Reads the written form, using memory in proportion to `bytes`. Names with control characters are refused, since
    /// they end up in logs.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        use Section::{Audience, Field, Input, Object, Rpc, State};
        let mut types: Vec<Entry> = Vec::new();
        while !bytes.is_empty() {
            let (&[section, len], rest) = bytes.split_first_chunk()?;
            let (name, rest) = rest.split_at_checked(len.into())?;
            let (&hash, rest) = rest.split_first_chunk()?;
            let name = str::from_utf8(name).ok().filter(|name| !name.contains(char::is_control))?.to_owned();
            let section = *[State, Object, Rpc, Input, Audience, Field].get(usize::from(section))?;
            let siblings = if section == Field { &mut types.last_mut()?.fields } else { &mut types };
            siblings.push(Entry { section, name, hash, fields: Vec::new() });
            bytes = rest;
        }
        Some(Self::new(types))
    }

    /// The first of [`Manifest::differences`]. There is one whenever the fingerprints differ.
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        self.differences(other).next()
    }

    /// Each place where the two differ, in an order that does not depend on which is `self`.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Difference> + 'a {
        differing(&self.types, &other.types).flat_map(|(name, both)| {
            let fields: Vec<Option<&str>> = match both {
                Some([ours, theirs]) => {
                    let own = (ours.hash != theirs.hash).then_some(None);
                    own.into_iter().chain(differing(&ours.fields, &theirs.fields).map(|(name, _)| Some(name))).collect()
                }
                None => vec![None],
            };
            fields.into_iter().map(|field| Difference { type_name: name.to_owned(), field: field.map(str::to_owned) })
        })
    }
}

/// Merges two ascending lists. Gives the name of each entry that differs, with its two versions if both lists have it.
fn differing<'a>(
    mut ours: &'a [Entry],
    mut theirs: &'a [Entry],
) -> impl Iterator<Item = (&'a str, Option<[&'a Entry; 2]>)> {
    let merged = std::iter::from_fn(move || {
        let key = ours.first().into_iter().chain(theirs.first()).map(Entry::key).min()?;
        let take =
            |list: &mut &'a [Entry]| list.first().filter(|it| it.key() == key).and_then(|_| list.split_off_first());
        Some((key.1, take(&mut ours).zip(take(&mut theirs)).map(<[_; 2]>::from)))
    });
    merged.filter(|(_, both)| both.is_none_or(|[ours, theirs]| ours != theirs))
}
