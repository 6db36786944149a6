//! Hashes of all that affects the wire or the guarantees.
//!
//! The hashes leave out the attributes that only one side acts on (`notify`, `interpolate`, an object's `position`
//! and `priority`), the attributes that only matter between different builds (`was`, `unknown` and
//! `required`), the names of the protocol and of nested types, the Rust width of an integer with a range,
//! and the numbers that Rust has for variants and flags.

use std::fmt;

use crate::manifest::{Entry, Section};
use crate::{
    Audience, Body, CodeRange, Content, FieldDescriptor, Float, Int, IntKind, Layout, Leaf, Manifest, OutOfView,
    Precision, Recipients, Routing, TypeDescriptor,
};

/// A hash of a protocol. Two builds with equal fingerprints have the same wire.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) fn of(manifest: &Manifest) -> Self {
        Self(Hasher::new().bytes(&manifest.to_bytes()).0)
    }

    /// The fingerprint as a number.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`Fingerprint::to_bits`].
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}

/// The entry of a state, an input or an RPC's arguments. `hasher` has taken in what the type does not say itself.
pub(crate) fn type_entry(section: Section, name: &str, hasher: Hasher, ty: &TypeDescriptor) -> Entry {
    let hasher = hasher.audience(ty.audience).word(ty.level as u64).word(ty.authority as u64);
    let hasher = hasher.rate(ty.rate).flag("singleton", ty.singleton);
    match ty.body {
        Body::Struct(fields) => {
            let hash = |field: &FieldDescriptor| {
                let flags = [field.replication.conditional, field.replication.once, field.replication.pulse];
                let hasher = Hasher::new().layout(&field.layout).default_of(field).audience(ty.audience_of(field));
                let hasher = hasher.word(ty.level_of(field) as u64).words(flags.map(u64::from));
                // The position of a call decides where it runs, as `to` does.
                hasher.rate(ty.rate_of(field)).flag("position", section == Section::Rpc && field.replication.position).0
            };
            Entry::new(section, name, hasher.text("struct").0, fields.iter().map(|field| (field.name, hash(field))))
        }
        Body::Flags(flags) => {
            Entry::new(section, name, hasher.text("flags").0, flags.iter().map(|flag| (flag.name, 0)))
        }
        Body::Enum { variants, default } => Entry::new(
            section,
            name,
            hasher.text("enum").text(variants[default as usize].name).0,
            variants.iter().map(|variant| (variant.name, Hasher::new().fields(variant.fields).0)),
        ),
    }
}

/// A hash that is the same on every platform and in every release, which the standard library's is not.
#[derive(Clone, Copy)]
pub(crate) struct Hasher(pub u64);

impl Hasher {
    /// The seed is part of every fingerprint, and stays the same when the wire's version changes.
    pub(crate) const fn new() -> Self {
        Self(0).text("netschema 1")
    }

    pub(crate) const fn word(self, word: u64) -> Self {
        // The SplitMix64 step: each bit of the input affects every bit of the result.
        let mut mixed = (self.0 ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(mixed ^ mixed >> 31)
    }

    fn words(self, words: impl IntoIterator<Item = u64>) -> Self {
        words.into_iter().fold(self, Self::word)
    }

    const fn bytes(self, bytes: &[u8]) -> Self {
        let mut hasher = self.word(bytes.len() as u64);
        each!(&byte in bytes => {
            hasher = hasher.word(byte as u64);
        });
        hasher
    }

    pub(crate) const fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes())
    }

    pub(crate) const fn flag(self, name: &str, is_set: bool) -> Self {
        if is_set { self.text(name) } else { self }
    }

    fn optional(self, number: Option<impl Into<u64>>) -> Self {
        self.word(number.is_some().into()).words(number.map(Into::into))
    }

    pub(crate) fn rate(self, rate: Option<f32>) -> Self {
        rate.map_or(self, |rate| self.text("rate").word(rate.to_bits().into()))
    }

    fn fields(self, fields: &[FieldDescriptor]) -> Self {
        let hasher = self.word(fields.len() as u64);
        fields.iter().fold(hasher, |hasher, field| hasher.text(field.name).layout(&field.layout).default_of(field))
    }

    fn layout(self, layout: &Layout) -> Self {
        match *layout {
            Layout::Leaf(ref leaf) => self.leaf(leaf),
            Layout::Bytes { content, max, default } => self.content(content).word(max.into()).text(default),
            Layout::Option { inner, is_some } => self.text("option").word(is_some.into()).layout(inner),
            Layout::Array { element, len, .. } => self.text("array").word(len.into()).layout(element),
            Layout::List { element, max } => self.text("list").word(max.into()).layout(element),
            Layout::Map { key, value, max } => self.text("map").word(max.into()).layout(key).layout(value),
            Layout::Struct(descriptor) => self.text("struct").fields(descriptor.fields()),
            Layout::Enum { variants, default, .. } => {
                let hasher = self.text("enum").words([variants.len() as u64, default.into()]);
                variants.iter().fold(hasher, |hasher, variant| hasher.text(variant.name).fields(variant.fields))
            }
        }
    }

    fn content(self, content: Content) -> Self {
        match content {
            Content::String => self.text("string"),
            Content::Token => self.text("token"),
            Content::Custom { version } => self.text("with").word(version.into()),
            Content::MessagePack { infinite } => self.text("serde").flag("infinite", infinite),
        }
    }

    fn leaf(self, leaf: &Leaf) -> Self {
        let hasher = match leaf {
            Leaf::Bool { .. } => self.text("bool"),
            Leaf::Int(int) => self.int(int),
            Leaf::Flags(flags) => flags.flags.iter().fold(self.text("flags"), |hasher, flag| hasher.text(flag.name)),
            Leaf::Float(float) => self.float(float),
            Leaf::Vector(vector) => vector.axes().iter().fold(self.text("vector"), Self::float),
            Leaf::Direction(_) => self.text("unit"),
            Leaf::Rotation(_) => self.text("quat"),
            Leaf::Ref { kind } => kind.iter().copied().fold(self.text("ref"), Self::text),
            Leaf::Client => self.text("client"),
            Leaf::Tick => self.text("tick"),
        };
        let range = |hasher: Self, (range, default): (CodeRange, u64)| {
            hasher.words([range.max, default]).optional(range.varint)
        };
        leaf.code_ranges().zip(leaf.default_codes()).fold(hasher.word(leaf.width() as u64), range)
    }

    fn int(self, int: &Int) -> Self {
        let hasher = self.text("int").words([int.min as u64, (int.min < 0).into()]).flag("clamp", int.clamp);
        let is_plain = int.step == 1 && int.kind == IntKind::Plain;
        if is_plain { hasher } else { hasher.words([int.max as u64, int.step, int.kind as u64]) }
    }

    fn float(self, float: &Float) -> Self {
        let hasher = self.text(float.ty.name()).flag("clamp", float.clamp).flag("infinite", float.infinite);
        let hasher = hasher.flag("duration", float.is_duration);
        match float.precision {
            Precision::Exact => hasher.text("exact"),
            Precision::Ranged(grid) => hasher.text("range").words([grid.min, grid.max, grid.scale].map(f64::to_bits)),
            Precision::Unbounded { scale } => hasher.text("step").word(scale.to_bits()),
            Precision::Angle { .. } => hasher.text("angle"),
        }
    }

    /// Hashes the set of clients, however it was spelled.
    fn audience(self, audience: &[Audience]) -> Self {
        let mut names = Vec::from_iter(audience.iter().flat_map(|audience| match *audience {
            Audience::All => ["owner", "others"],
            Audience::Owner => ["owner"; 2],
            Audience::Others => ["others"; 2],
            Audience::Named(name) => [name; 2],
        }));
        names.sort_unstable();
        names.dedup();
        if names.contains(&"owner") && names.contains(&"others") {
            names.clear();
        }
        names.iter().copied().fold(self.word(names.len() as u64), Self::text)
    }

    /// `target` is the name in the RPC's `on`, or empty.
    pub(crate) fn rpc(self, routing: Routing, reply: Option<&Layout>, target: &str) -> Self {
        let Routing {
            to,
            from,
            global,
            reliable,
            ordered,
            channel,
            out_of_view,
            level,
            rate,
            burst,
            validated,
            timeout_ms,
        } = routing;
        let hasher = self.text(match to {
            Recipients::Server => "server",
            Recipients::Owner => "owner",
            Recipients::Client => "client",
            Recipients::All => "all",
            Recipients::Others => "others",
            Recipients::Audience(name) => name,
        });
        let hasher = match out_of_view {
            OutOfView::Drop => hasher.text("drop"),
            OutOfView::Queue { expires_ms } => hasher.text("queue").optional(expires_ms),
            OutOfView::Deliver => hasher.text("deliver"),
        };
        let hasher = hasher
            .words([from as u64, level as u64])
            .words([global, reliable, ordered, validated].map(u64::from))
            .text(channel.unwrap_or_default())
            .text(target)
            .optional(rate.map(f32::to_bits))
            .optional(burst)
            .optional(timeout_ms);
        reply.map_or(hasher, |reply| hasher.layout(reply))
    }
}
