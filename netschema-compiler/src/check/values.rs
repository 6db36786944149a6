//! A type and its encoding attributes, against the rules about values.

use netschema_layout::{
    Bounds, Checked, Content, FieldDescriptor, Float, Layout, Leaf, Literal, Number, Precision, Replication, Settings,
    TypeDescriptor, Violation,
};

use super::{Arena, Checker, violated};
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::model::{Attribute, Attributes, Case, FloatType, IntType, ItemKind, MathType, Name, Type, TypeKind, Value};
use crate::vocabulary::Key;

/// A layout, or a broken rule together with its report. An enclosing type may have no use for it, so it is not
/// reported at once.
struct Outcome<'m> {
    checked: &'m Checked<'m>,
    diagnostics: Vec<Diagnostic>,
}

impl<'m> Checker<'_, 'm> {
    /// The layout of a type whose attributes are in the vocabulary. `None` after an error, or if only rustc can tell.
    pub(super) fn layout(&mut self, ty: &Type, attributes: &Attributes) -> Option<&'m Layout<'m>> {
        let Outcome { checked, diagnostics } = self.outcome(ty, attributes)?;
        diagnostics.into_iter().for_each(|diagnostic| self.report(diagnostic));
        checked.as_ref().ok()
    }

    /// Makes the same calls as the runtime's encoding of each Rust type.
    fn outcome(&self, ty: &Type, attributes: &Attributes) -> Option<Outcome<'m>> {
        if matches!(ty.kind, TypeKind::Rust(_) | TypeKind::Error) {
            return None;
        }
        let mut settings = settings(attributes, self.arena)?;
        let mut parts = Vec::new();
        let mut part = |ty: &Type, attributes: &Attributes| {
            parts.push(self.outcome(ty, attributes)?);
            parts.last().map(|outcome| outcome.checked)
        };
        let implied = |kind| Type { kind, span: ty.span };
        let each = attributes.nested(Key::Each);
        let checked = match &ty.kind {
            TypeKind::Bool => Layout::bool(&settings),
            TypeKind::Int(int) => Layout::int(*int, &settings),
            TypeKind::Float(float) => Layout::float(*float, &settings),
            TypeKind::String => Layout::text(Content::String, &settings),
            TypeKind::Token => Layout::text(Content::Token, &settings),
            TypeKind::Ref => Layout::reference(&settings),
            TypeKind::Client => Layout::id(Leaf::Client, &settings),
            TypeKind::Tick => Layout::id(Leaf::Tick, &settings),
            TypeKind::Duration => Layout::duration(&settings),
            TypeKind::Math(math) => {
                settings.quat |= *math == MathType::Quat;
                let component = part(&implied(TypeKind::Float(FloatType::F32)), attributes.wrapped())?;
                Layout::array(component, math.components() as u64, Some(FloatType::F32), &settings)
            }
            TypeKind::Array(element, len) => {
                let float = if let TypeKind::Float(float) = element.kind { Some(float) } else { None };
                Layout::array(part(element, attributes.wrapped())?, *len, float, &settings)
            }
            TypeKind::Option(inner) => Layout::option(part(inner, attributes.wrapped())?, &settings),
            TypeKind::Bytes => Layout::list(part(&implied(TypeKind::Int(IntType::U8)), each)?, &settings),
            TypeKind::List(element) => Layout::list(part(element, each)?, &settings),
            TypeKind::Set(element) => Layout::set(part(element, each)?, &settings),
            TypeKind::Tuple(elements) => {
                let layouts =
                    elements.iter().enumerate().map(|(index, element)| part(element, attributes.element(index)));
                let descriptor = self.tuple(self.arena.all(layouts)?);
                Layout::positional(self.arena.keep(descriptor), elements.len(), &settings)
            }
            TypeKind::Map(key, value) => {
                Layout::map(part(key, attributes.nested(Key::MapKey))?, part(value, each)?, &settings)
            }
            TypeKind::Named(name) => Layout::nested(self.descriptors[self.graph.find(name)?]?, &settings),
            TypeKind::Rust(_) | TypeKind::Error => return None,
        };
        let diagnostics = match checked {
            Err(violation) => match parts.into_iter().find(|part| *part.checked == Err(violation)) {
                Some(part) => part.diagnostics,
                None if violation.attribute.is_none() && matches!(ty.kind, TypeKind::Named(_)) => {
                    vec![Diagnostic { code: Code::WRONG_KIND_OF_TYPE, ..violated(violation, attributes, ty.span) }]
                }
                None => vec![self.with_likely_variant(violated(violation, attributes, ty.span), ty, attributes)],
            },
            Ok(Layout::Leaf(Leaf::Float(float))) => Vec::from_iter(doubt(&float, &settings, attributes)),
            Ok(Layout::Leaf(Leaf::Vector(vector))) => {
                Vec::from_iter(vector.axes().iter().find_map(|axis| doubt(axis, &settings, attributes.wrapped())))
            }
            Ok(Layout::Leaf(_)) => Vec::new(),
            Ok(_) => parts.into_iter().flat_map(|part| part.diagnostics).collect(),
        };
        Some(Outcome { checked: self.arena.keep(checked), diagnostics })
    }

    fn tuple(&self, elements: &[&Checked<'m>]) -> Result<TypeDescriptor<'m>, Violation> {
        let field = |(index, layout): (usize, &&Checked<'m>)| {
            FieldDescriptor::new(self.arena.text(index.to_string()), **layout, Replication::NONE)
        };
        let fields: Vec<_> = elements.iter().enumerate().map(field).collect::<Result<_, _>>()?;
        TypeDescriptor::tuple(self.arena.slice(fields))
    }

    /// Points `error` at a `default` that is nearly one of the variants or the flags of `ty`, if there is one.
    fn with_likely_variant(&self, error: Diagnostic, ty: &Type, attributes: &Attributes) -> Diagnostic {
        let (TypeKind::Named(name), [written]) = (&ty.kind, attributes.words(Key::Default)) else { return error };
        let item = self.graph.find(name).map(|index| &self.graph.items[index].kind);
        let Some(ItemKind::Enum(variants) | ItemKind::Flags(variants)) = item else { return error };
        match closest(&written.text, variants.iter().map(|variant| variant.name.text.as_str())) {
            Some(meant) if meant != written.text => {
                Diagnostic { span: written.span, suggestion: Some(meant.to_owned()), ..error }
            }
            _ => error,
        }
    }
}

/// A warning about a float that is legal, but likely not what was meant.
fn doubt(float: &Float, settings: &Settings, attributes: &Attributes) -> Option<Diagnostic> {
    let precision = attributes.get(Key::Step).or(attributes.get(Key::Bits))?;
    let step = float.step();
    if let Precision::Ranged(grid) = float.precision {
        let spacing = grid.min.abs().max(grid.max.abs()) * float.ty.epsilon() / 2.0;
        if step < spacing * 0.99 {
            let message =
                format!("a step of {step:.1e} is finer than an `{}` can hold over this range", float.ty.name());
            let help =
                format!("its values at the end of the range are at least {spacing:.1e} apart, so bits are wasted");
            return Some(Diagnostic::new(Code::STEP_TOO_FINE, precision.span, message).help(help));
        }
        if step > (grid.max - grid.min) * 1.01 && attributes.has(Key::Step) {
            let message = "the step is larger than the range, so little but its ends can be sent";
            return Some(Diagnostic::new(Code::STEP_TOO_COARSE, precision.span, message));
        }
    }
    let (Some(Literal::Number(given)), Some(_)) = (settings.default, settings.step) else { return None };
    let kept = float.dequantize(float.default);
    let message = format!("the default lies between two steps, and becomes {}", kept as f32);
    let is_moved = (kept - float.ty.round(given.to_f64())).abs() > step / 100.0;
    is_moved.then_some(Diagnostic::new(Code::DEFAULT_BETWEEN_STEPS, attributes.get(Key::Default)?.span, message))
}

pub(super) fn number(value: &Value) -> Option<Number> {
    if let Value::Number(number) = value { Some(*number) } else { None }
}

/// The value of a `default`. `None` if only rustc can evaluate it.
pub(super) fn literal<'m>(value: &Value, arena: &'m Arena) -> Option<Literal<'m>> {
    let all = |values: &[Value]| arena.all(values.iter().map(|value| literal(value, arena)));
    Some(match value {
        Value::Bool(flag) => Literal::Bool(*flag),
        Value::Text(text) => Literal::Text(arena.text(text)),
        Value::Words(words) => Literal::Variant(arena.text(words.last()?.converted(Case::Pascal))),
        Value::Union(parts) => Literal::any_of(all(parts)?),
        Value::List(elements) => Literal::List(all(elements)?),
        Value::Record { name, fields } => {
            let field =
                |(name, value): &(Name, _)| Some((arena.text(name.converted(Case::Snake)), literal(value, arena)?));
            let name = name.as_ref().map_or("", |name| arena.text(name.converted(Case::Pascal)));
            Literal::Record { name, fields: arena.all(fields.iter().map(field))? }
        }
        _ => Literal::Number(number(value)?),
    })
}

/// `None` if a value is one that only rustc can evaluate.
fn settings<'m>(attributes: &Attributes, arena: &'m Arena) -> Option<Settings<'m>> {
    fn bounds(value: &Value) -> Option<Bounds> {
        let Value::Range(min, max) = value else { return None };
        Some(Bounds { min: number(min)?, max: number(max)? })
    }
    let optional = |key| attributes.value(key).map_or(Some(None), |value| number(value).map(Some));
    let optional_literal =
        |given: Option<&Attribute>| given.map_or(Some(None), |it| literal(&it.value, arena).map(Some));
    Some(Settings {
        range: match attributes.value(Key::Range) {
            None => &[],
            Some(Value::List(ranges)) => arena.all(ranges.iter().map(bounds))?,
            Some(range) => arena.slice([bounds(range)?]),
        },
        step: optional(Key::Step)?,
        bits: optional(Key::Bits)?,
        max: optional(Key::Max)?,
        default: optional_literal(attributes.get(Key::Default))?,
        vector_default: optional_literal(attributes.vector_default())?,
        elements: attributes.element_count(),
        kind: attributes.words(Key::Kind).first().map(|kind| arena.text(kind.converted(Case::Pascal))),
        angle: attributes.has(Key::Angle),
        unit: attributes.has(Key::Unit),
        quat: attributes.has(Key::Quat),
        varint: attributes.has(Key::Varint),
        clamp: attributes.has(Key::Clamp),
        infinite: attributes.has(Key::Infinite),
        each: attributes.has(Key::Each),
        key: attributes.has(Key::MapKey),
    })
}
