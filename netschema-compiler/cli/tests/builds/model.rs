//! Random builds, and the table of rules for them. A part keeps its id through every edit, so no names are matched here.

use std::fmt::Write;

use fastrand::Rng;

#[derive(Clone, Debug)]
pub enum Type {
    Bool,
    Int {
        min: i32,
        max: i32,
    },
    /// From `-limit` to `limit`. The steps in a unit are a power of three, so no value lies halfway between two steps.
    Float {
        limit: i32,
        steps: i32,
    },
    Text {
        max: usize,
    },
    Option(Box<Type>),
    List {
        element: Box<Type>,
        max: usize,
    },
    Struct(Vec<Part>),
    /// The first variant is the default, and is never removed. Each variant's type is a struct.
    Enum {
        variants: Vec<Part>,
        has_unknown: bool,
    },
    Flags(Vec<Part>),
}

/// A field, a variant or a flag.
#[derive(Clone, Debug)]
pub struct Part {
    pub id: u32,
    is_renamed: bool,
    is_required: bool,
    pub ty: Type,
}

impl Part {
    pub fn name(&self) -> String {
        format!("{}{}", if self.is_renamed { "b" } else { "a" }, self.id)
    }

    pub fn among<'a>(&self, parts: &'a [Part]) -> Option<&'a Part> {
        parts.iter().find(|other| other.id == self.id)
    }
}

#[derive(Clone, Debug)]
pub struct Build {
    /// A state that the server writes.
    pub shown: Type,
    pub owned: Type,
    pub input: Type,
    /// The arguments of the server's call, and of the client's.
    pub down: Type,
    pub up: Type,
    is_renamed: bool,
}

pub struct Patch {
    pub old: Build,
    pub new: Build,
}

impl Patch {
    pub fn new(seed: u64) -> Self {
        let mut author = Author { rng: Rng::with_seed(seed), ids: 0, is_rash: false };
        let [shown, owned, input, down, up] = [2, 2, 0, 2, 1].map(|depth| author.record(depth));
        let old = Build { shown, owned, input, down, up, is_renamed: false };
        let mut new = Build { is_renamed: author.rng.bool(), ..old.clone() };
        author.is_rash = author.rng.bool();
        for (ty, depth) in
            [(&mut new.shown, 2), (&mut new.owned, 2), (&mut new.input, 0), (&mut new.down, 2), (&mut new.up, 1)]
        {
            author.edit(ty, depth);
        }
        Self { old, new }
    }
}

impl Build {
    pub fn serves(&self, client: &Self) -> bool {
        let down = [(&self.shown, &client.shown), (&self.owned, &client.owned), (&self.down, &client.down)];
        let up = [(&client.owned, &self.owned), (&client.input, &self.input), (&client.up, &self.up)];
        down.into_iter().chain(up).all(|(written, read)| converts(written, read))
    }

    pub fn loads(&self, saved: &Self) -> bool {
        converts(&saved.shown, &self.shown) && converts(&saved.owned, &self.owned)
    }

    pub fn shown_name(&self) -> &'static str {
        if self.is_renamed { "Drawn" } else { "Shown" }
    }

    pub fn schema(&self) -> String {
        let mut items = Items(Vec::new());
        let [shown, owned, input, down, up] =
            [&self.shown, &self.owned, &self.input, &self.down, &self.up].map(|ty| items.fields(ty));
        format!(
            "protocol Game;\n{}\nstate {} {} {{ {shown} }}\nstate Owned [authority = owner] {{ {owned} }}\n\
             input Keys {{ {input} }}\nrpc Down({down}) [to = all, reliable, global];\n\
             rpc Up({up}) [to = server, reliable, global];\n",
            items.0.join("\n"),
            self.shown_name(),
            if self.is_renamed { "[was = Shown]" } else { "" },
        )
    }
}

/// Whether the table lets one end read what the other writes.
fn converts(written: &Type, read: &Type) -> bool {
    match (written, read) {
        (Type::Option(written), Type::Option(read)) => converts(written, read),
        (Type::List { element: written, .. }, Type::List { element: read, .. }) => converts(written, read),
        (Type::Struct(written), Type::Struct(read)) => {
            written.iter().all(|field| field.among(read).map_or(!field.is_required, |it| converts(&field.ty, &it.ty)))
                && read.iter().all(|field| !field.is_required || field.among(written).is_some())
        }
        (Type::Enum { variants: written, .. }, Type::Enum { variants: read, has_unknown }) => {
            written.iter().all(|variant| variant.among(read).map_or(*has_unknown, |it| converts(&variant.ty, &it.ty)))
        }
        _ => std::mem::discriminant(written) == std::mem::discriminant(read),
    }
}

/// The declarations of the nested types.
struct Items(Vec<String>);

impl Items {
    fn attributes(part: &Part) -> String {
        let was = part.is_renamed.then(|| format!("was = a{}", part.id));
        Vec::from_iter(was.into_iter().chain(part.is_required.then(|| "required".to_owned()))).join(", ")
    }

    fn fields(&mut self, record: &Type) -> String {
        let Type::Struct(fields) = record else { unreachable!("a member is never retyped") };
        fields.iter().map(|it| format!("{}: {} [{}], ", it.name(), self.name(&it.ty), Self::attributes(it))).collect()
    }

    fn name(&mut self, ty: &Type) -> String {
        let declaration = match ty {
            Type::Bool => return "bool".to_owned(),
            Type::Int { min, max } => {
                format!("type # = {} [range = {min}..={max}];", if *max > 127 { "i32" } else { "i8" })
            }
            Type::Float { limit, steps } => format!("type # = f32 [range = -{limit}..={limit}, step = 1 / {steps}];"),
            Type::Text { max } => format!("type # = string [max = {max}];"),
            Type::Option(inner) => return format!("option<{}>", self.name(inner)),
            Type::List { element, max } => format!("type # = list<{}> [max = {max}];", self.name(element)),
            Type::Struct(_) => format!("struct # {{ {} }}", self.fields(ty)),
            Type::Enum { variants, has_unknown } => {
                let mut text = "enum # { ".to_owned();
                for it in variants {
                    write!(text, "{} {{ {} }} [{}], ", it.name(), self.fields(&it.ty), Self::attributes(it)).unwrap();
                }
                text + if *has_unknown { "Other [unknown] }" } else { "}" }
            }
            Type::Flags(flags) => {
                let flags = flags.iter().map(|flag| format!("{} [{}], ", flag.name(), Self::attributes(flag)));
                format!("flags # {{ {} }}", flags.collect::<String>())
            }
        };
        let name = format!("T{}", self.0.len());
        self.0.push(declaration.replace('#', &name));
        name
    }
}

struct Author {
    rng: Rng,
    ids: u32,
    /// Whether it makes the edits that no older build can live with.
    is_rash: bool,
}

impl Author {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn part(&mut self, ty: Type) -> Part {
        self.ids += 1;
        Part { id: self.ids, is_renamed: false, is_required: false, ty }
    }

    fn field(&mut self, depth: u32) -> Part {
        let ty = self.ty(depth);
        Part { is_required: self.is_rash && self.one_in(12), ..self.part(ty) }
    }

    fn record(&mut self, depth: u32) -> Type {
        Type::Struct((0..self.rng.u32(1..4)).map(|_| self.field(depth)).collect())
    }

    fn variant(&mut self) -> Part {
        let fields = if self.rng.bool() { self.record(0) } else { Type::Struct(Vec::new()) };
        self.part(fields)
    }

    fn ty(&mut self, depth: u32) -> Type {
        match self.rng.u32(..if depth == 0 { 5 } else { 11 }) {
            0 => Type::Bool,
            kind @ 1..=3 => self.leaf(kind),
            4 => Type::Flags((0..3).map(|_| self.part(Type::Bool)).collect()),
            5 => Type::Option(Box::new(self.ty(0))),
            6 | 7 => Type::List { element: Box::new(self.ty(depth - 1)), max: self.rng.usize(1..5) },
            8 => self.record(depth - 1),
            _ => Type::Enum { variants: (0..3).map(|_| self.variant()).collect(), has_unknown: !self.one_in(6) },
        }
    }

    fn leaf(&mut self, kind: u32) -> Type {
        match kind {
            1 => Type::Int { min: -self.rng.i32(0..100), max: self.rng.i32(1..300) },
            2 => Type::Float { limit: self.rng.i32(1..9), steps: 3i32.pow(self.rng.u32(..3)) },
            _ => Type::Text { max: self.rng.usize(1..7) },
        }
    }

    fn edit(&mut self, ty: &mut Type, depth: u32) {
        let is_changed = self.rng.bool();
        match ty {
            Type::Int { .. } if is_changed => *ty = self.leaf(1),
            Type::Float { .. } if is_changed => *ty = self.leaf(2),
            Type::Text { .. } if is_changed => *ty = self.leaf(3),
            Type::Bool if self.is_rash && self.one_in(6) => *ty = self.leaf(1),
            Type::Option(inner) => self.edit(inner, 0),
            Type::List { element, max } => {
                *max = if is_changed { self.rng.usize(1..5) } else { *max };
                self.edit(element, depth.saturating_sub(1));
            }
            Type::Struct(fields) => self.edit_parts(fields, depth, |author| author.field(depth.min(1))),
            Type::Enum { variants, .. } => self.edit_parts(variants, 0, Self::variant),
            Type::Flags(flags) => self.edit_parts(flags, 0, |author| author.part(Type::Bool)),
            _ => {}
        }
    }

    fn edit_parts(&mut self, parts: &mut Vec<Part>, depth: u32, make: impl FnOnce(&mut Self) -> Part) {
        if parts.len() > 1 && self.one_in(3) {
            parts.remove(self.rng.usize(1..parts.len()));
        }
        for part in parts.iter_mut() {
            part.is_renamed = self.one_in(4);
            self.edit(&mut part.ty, depth.saturating_sub(1));
        }
        if self.one_in(3) {
            parts.push(make(self));
        }
    }
}
