//! How a value is encoded, in words.

use netschema_layout::{Content, FieldDescriptor, Float, FloatType, Int, IntKind, Layout, Leaf, Precision, Size};

/// A field, or a part of one.
pub(crate) struct Row {
    /// Such as `slots[].count`.
    pub path: String,
    pub encoding: String,
    /// The most bits of the value when it is written whole.
    pub bits: u64,
    /// Whether some values take fewer bits.
    pub varies: bool,
    /// How far a client's value can be from the server's; `None` for a value that has parts.
    pub error: Option<f64>,
    /// The names of an enum's variants, or of flags.
    pub variants: Vec<String>,
    /// Which clients are sent it; empty outside a state.
    pub audience: String,
}

impl Row {
    pub(super) fn new(path: String, encoding: String, size: Size) -> Self {
        let (variants, audience) = Default::default();
        Self { path, encoding, bits: size.bits, varies: false, error: None, variants, audience }
    }

    /// The name of the field that it is a part of.
    pub(crate) fn field(&self) -> &str {
        self.path.split(['.', '[', '?', ':']).next().unwrap_or_default()
    }

    pub(crate) fn bits_text(&self) -> String {
        format!("{}{}", if self.varies { "<= " } else { "" }, self.bits)
    }

    pub(crate) fn error_text(&self) -> String {
        match self.error {
            None => String::new(),
            Some(0.0) => "exact".to_owned(),
            Some(error) => short(error, 3),
        }
    }
}

/// Adds the rows of a field, whose own default may override those of its parts.
pub(crate) fn field_rows(path: String, field: &FieldDescriptor, out: &mut Vec<Row>) {
    let first = out.len();
    rows(path, &field.layout, out);
    if let Some(default) = field.default {
        let encoding = &mut out[first].encoding;
        // An option or an enum has named the default that this one replaces.
        encoding.truncate(encoding.find(", default ").unwrap_or(encoding.len()));
        *encoding += &format!(", default {default}");
    }
}

/// Adds a row for the value at `path`, and one for each of its parts.
pub(crate) fn rows(path: String, layout: &Layout, out: &mut Vec<Row>) {
    out.push(Row {
        varies: varies(layout),
        error: if let Layout::Leaf(leaf) = layout { Some(leaf.max_error()) } else { None },
        variants: variant_names(layout),
        ..Row::new(path.clone(), encoding(layout), layout.size())
    });

    let mut fields = |prefix: &str, fields: &[FieldDescriptor]| {
        fields.iter().for_each(|field| field_rows(format!("{prefix}.{}", field.name), field, out));
    };
    match *layout {
        Layout::Leaf(_) | Layout::Bytes { .. } => {}
        Layout::Struct(descriptor) => fields(&path, descriptor.fields()),
        Layout::Enum { variants, .. } => {
            variants.iter().for_each(|variant| fields(&format!("{path}::{}", variant.name), variant.fields));
        }
        Layout::Option { inner, .. } => rows(format!("{path}?"), inner, out),
        Layout::Array { element, .. } | Layout::List { element, .. } => rows(format!("{path}[]"), element, out),
        _ if let Some(element) = layout.set_element() => rows(format!("{path}[]"), element, out),
        Layout::Map { key, value, .. } => {
            rows(format!("{path}[key]"), key, out);
            rows(format!("{path}[value]"), value, out);
        }
    }
}

fn variant_names(layout: &Layout) -> Vec<String> {
    match *layout {
        Layout::Enum { variants, .. } => variants.iter().map(|variant| variant.name.to_owned()).collect(),
        Layout::Leaf(Leaf::Flags(flags)) => flags.flags.iter().map(|flag| flag.name.to_owned()).collect(),
        _ => Vec::new(),
    }
}

/// Whether some values take fewer bits than others.
fn varies(layout: &Layout) -> bool {
    match *layout {
        Layout::Leaf(ref leaf) => leaf.code_ranges().any(|range| range.varint.is_some()),
        Layout::Array { element, .. } => varies(element),
        Layout::Struct(descriptor) => descriptor.fields().iter().any(|field| varies(&field.layout)),
        Layout::Enum { variants, .. } => variants.iter().any(|variant| !variant.fields.is_empty()),
        Layout::Bytes { .. } | Layout::Option { .. } | Layout::List { .. } | Layout::Map { .. } => true,
    }
}

fn encoding(layout: &Layout) -> String {
    match *layout {
        Layout::Leaf(ref leaf) => leaf_encoding(leaf),
        Layout::Bytes { content, max, default } => {
            let kind = match content {
                Content::String => "string",
                Content::Token => "token",
                Content::Custom { .. } | Content::MessagePack { .. } => "serialized",
            };
            format!("{kind}, max {max}{}", unless_usual(format!("{default:?}"), default.is_empty()))
        }
        Layout::Option { is_some, .. } => format!("option{}", unless_usual("Some", !is_some)),
        Layout::Array { len, .. } => format!("array of {len}"),
        Layout::List { max, .. } => format!("list, max {max}"),
        Layout::Map { max, .. } if layout.set_element().is_some() => format!("set, max {max}"),
        Layout::Map { max, .. } => format!("map, max {max}"),
        Layout::Struct(tuple) if tuple.is_tuple() => format!("tuple of {}", tuple.fields().len()),
        Layout::Struct(descriptor) => format!("struct {}", descriptor.name),
        Layout::Enum { descriptor, variants, default } => {
            format!("enum {} of {}, default {}", descriptor.name, variants.len(), variants[default as usize].name)
        }
    }
}

fn leaf_encoding(leaf: &Leaf) -> String {
    match leaf {
        Leaf::Bool { default } => format!("bool{}", unless_usual(default, !default)),
        Leaf::Int(int) => int_encoding(int),
        Leaf::Flags(flags) => {
            let default = Vec::from_iter(flags.names(flags.default)).join(" | ");
            format!("flags {} of {}{}", flags.name, flags.flags.len(), unless_usual(default, flags.default == 0))
        }
        Leaf::Float(float) => float_encoding(float),
        Leaf::Vector(vector) => {
            let axes: Vec<_> = vector.axes().iter().map(float_encoding).collect();
            if axes.iter().all(|axis| *axis == axes[0]) {
                format!("{} x {}", axes.len(), axes[0])
            } else {
                format!("({})", axes.join("; "))
            }
        }
        Leaf::Direction(direction) => {
            let default = &direction.default[..direction.len];
            format!("unit vec{}{}", direction.len, unless_usual(format!("{default:?}"), default[0] == 1.0))
        }
        Leaf::Rotation(rotation) => {
            format!("quat{}", unless_usual(format!("{:?}", rotation.default), rotation.default[3] == 1.0))
        }
        Leaf::Ref { kind } => kind.map_or_else(|| "ref".to_owned(), |kind| format!("ref<{kind}>")),
        Leaf::Client => "client".to_owned(),
        Leaf::Tick => "tick".to_owned(),
    }
}

fn int_encoding(int: &Int) -> String {
    let is_usual = int.default == 0.clamp(int.min, int.max);
    if int.kind == IntKind::Nanoseconds {
        let seconds = |nanoseconds: i128| nanoseconds as f64 / 1e9;
        let step = if int.step > 1 { format!(" by {} s", seconds(int.step.into())) } else { String::new() };
        return format!("duration{step}{}", unless_usual(seconds(int.default), is_usual));
    }
    let step = if int.step > 1 { format!(" by {}", int.step) } else { String::new() };
    let (varint, clamp) = (flag("varint", int.varint), flag("clamp", int.clamp));
    format!("{}..={}{step}{varint}{clamp}{}", int.min, int.max, unless_usual(int.default, is_usual))
}

fn float_encoding(float: &Float) -> String {
    let number = |value: f64| match float.ty {
        FloatType::F32 => (value as f32).to_string(),
        FloatType::F64 => value.to_string(),
    };
    let (ty, step) = (float.ty.name(), short(float.step(), 6));
    let kept = match float.precision {
        Precision::Exact => ty.to_owned(),
        Precision::Ranged(grid) if float.is_duration => format!("duration {}..={} by {step} s", grid.min, grid.max),
        Precision::Ranged(grid) => format!("{ty} {}..={} by {step}", number(grid.min), number(grid.max)),
        Precision::Unbounded { .. } => format!("{ty} by {step}"),
        Precision::Angle { .. } => format!("{ty} angle"),
    };
    let kept = kept + &flag("clamp", float.clamp) + &flag("infinite", float.infinite);
    kept + &unless_usual(number(float.dequantize(float.default)), float.default == float.quantize(0.0).code)
}

fn flag(name: &str, is_set: bool) -> String {
    if is_set { format!(", {name}") } else { String::new() }
}

/// Mentions a default only if the schema had to ask for it.
fn unless_usual(default: impl std::fmt::Display, is_usual: bool) -> String {
    if is_usual { String::new() } else { format!(", default {default}") }
}

/// `value` to `digits` significant digits.
fn short(value: f64, digits: usize) -> String {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value).to_string()
}
