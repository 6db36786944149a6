//! Compiles a layout into a flat list of operations over its lanes, by which a whole value is written and read.
//!
//! Each number takes the bits of its greatest code. An option or an enum is its tag and then the variant in use. A
//! collection is its count, above the least allowed, and then its elements.
//!
//! A program is compiled when a thread first needs it. Compiling it into a constant would slow down every build, and
//! sharing it between threads would take a lock for each value.

use std::cell::RefCell;
use std::ptr;
use std::rc::Rc;

use netschema_layout::{CodeRange, bits_for};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::DecodeError;
use crate::value::format::{SequenceLayout, needs_finite_check};
use crate::value::layout::{FieldDescriptor, Layout, TypeDescriptor};

/// How to write and read the values of one layout.
pub(super) struct Program {
    pub layout: Layout,
    pub ops: Vec<Op>,
    pub needs_finite_check: bool,
}

pub(super) enum Op {
    Run(Run),
    /// A varint, or a number of two lanes.
    Code {
        range: CodeRange,
        default: u64,
        path: Path,
    },
    /// The variants that have lanes, each with its tag. The tag in use is the last lane of the run before this.
    Variants(Vec<(u32, Vec<Op>)>),
    Sequence(Box<Sequence>),
}

/// Adjacent numbers that each have one lane and a fixed width, whichever fields they belong to.
#[derive(Default)]
pub(super) struct Run {
    pub numbers: Vec<Number>,
    /// The sum of the numbers' widths.
    pub bits: usize,
    pub defaults: Vec<u32>,
    pub paths: Vec<Path>,
}

#[derive(Clone, Copy)]
pub(super) struct Number {
    pub bits: u32,
    pub max: u32,
}

pub(super) struct Sequence {
    pub layout: SequenceLayout,
    /// The range of the count, above the least allowed.
    pub count: CodeRange,
    /// Empty unless it is a map.
    pub key: Vec<Op>,
    pub element: Vec<Op>,
    /// Whether each element is followed by one bit. An element of no bits is, so that a reader's work is bounded by its
    /// input.
    pub is_padded: bool,
    pub path: Path,
}

impl Sequence {
    /// The element, if it is only one run. All elements can then be written or read in one loop.
    pub(super) fn element_run(&self) -> Option<&Run> {
        match &self.element[..] {
            [Op::Run(run)] if self.layout.key.is_none() && !self.is_padded => Some(run),
            _ => None,
        }
    }
}

/// Where an operation is, within the whole value or within an element of the innermost sequence. Only errors use it.
#[derive(Clone, Default)]
pub(super) struct Path(Vec<Step>);

#[derive(Clone, Copy)]
enum Step {
    Field { type_name: &'static str, name: &'static str },
    Element(usize),
    Tag { type_name: &'static str },
}

impl Path {
    fn with(&self, step: Step) -> Self {
        Self([&self.0[..], &[step]].concat())
    }

    /// Adds this path to the start of an error's.
    #[cold]
    pub(super) fn locate(&self, error: DecodeError) -> DecodeError {
        self.0.iter().rfold(error, |error, step| match *step {
            Step::Field { type_name, name } => error.in_field(type_name, name),
            Step::Element(index) => error.in_element(index),
            Step::Tag { type_name } => error.in_type(type_name),
        })
    }
}

/// The address of a constant, which identifies it because it is never freed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Layout(*const Layout),
    Type(*const TypeDescriptor),
}

thread_local! {
    static PROGRAMS: RefCell<FxHashMap<Key, Rc<Program>>> =
        const { RefCell::new(FxHashMap::with_hasher(FxBuildHasher)) };
}

impl Program {
    #[inline]
    pub(super) fn of(layout: &'static Layout) -> Rc<Self> {
        Self::cached(Key::Layout(ptr::from_ref(layout)), || *layout)
    }

    pub(super) fn of_type(descriptor: &'static TypeDescriptor) -> Rc<Self> {
        Self::cached(Key::Type(ptr::from_ref(descriptor)), || descriptor.layout())
    }

    #[inline]
    fn cached(key: Key, layout: impl FnOnce() -> Layout) -> Rc<Self> {
        let found = PROGRAMS.try_with(|programs| programs.borrow().get(&key).cloned());
        found.ok().flatten().unwrap_or_else(|| Self::compile(key, &layout()))
    }

    #[cold]
    fn compile(key: Key, layout: &Layout) -> Rc<Self> {
        let ops = ops_of(layout, &Path::default());
        let program = Rc::new(Self { layout: *layout, ops, needs_finite_check: needs_finite_check(layout) });
        // The table is gone if this runs in the destructor of another thread-local value.
        _ = PROGRAMS.try_with(|programs| programs.borrow_mut().insert(key, Rc::clone(&program)));
        program
    }
}

fn ops_of(layout: &Layout, path: &Path) -> Vec<Op> {
    let mut ops = Vec::new();
    push_layout(&mut ops, layout, path);
    ops
}

fn push_layout(ops: &mut Vec<Op>, layout: &Layout, path: &Path) {
    match *layout {
        Layout::Leaf(ref leaf) => {
            leaf.code_ranges().zip(leaf.default_codes()).for_each(|(range, code)| push_code(ops, range, code, path));
        }
        Layout::Option { inner, is_some } => {
            push_code(ops, CodeRange::label(1), is_some.into(), path);
            push_variants(ops, [Vec::new(), ops_of(inner, path)]);
        }
        Layout::Array { element, len, is_inline: true } => {
            (0..len as usize).for_each(|index| push_layout(ops, element, &path.with(Step::Element(index))));
        }
        Layout::Struct(descriptor) => push_fields(ops, descriptor.name, descriptor.fields(), path),
        Layout::Enum { descriptor, variants, default } => {
            let (type_name, tags) = (descriptor.name, CodeRange::label(variants.len() as u64 - 1));
            push_code(ops, tags, default.into(), &path.with(Step::Tag { type_name }));
            let variants = variants.iter().map(|variant| {
                let (mut ops, path) = (Vec::new(), path.with(Step::Field { type_name, name: variant.name }));
                push_fields(&mut ops, type_name, variant.fields, &path);
                ops
            });
            push_variants(ops, variants);
        }
        _ => ops.extend(SequenceLayout::of(layout).map(|layout| {
            Op::Sequence(Box::new(Sequence {
                count: CodeRange::label((layout.max - layout.min).into()),
                key: layout.key.map_or_else(Vec::new, |key| ops_of(key, &Path::default())),
                element: ops_of(layout.element, &Path::default()),
                is_padded: layout.element_layouts().all(|layout| layout.size().bits == 0),
                path: path.clone(),
                layout,
            }))
        })),
    }
}

fn push_fields(ops: &mut Vec<Op>, type_name: &'static str, fields: &[FieldDescriptor], path: &Path) {
    for field in fields {
        push_layout(ops, &field.layout, &path.with(Step::Field { type_name, name: field.name }));
    }
}

/// A choice whose variants have no lanes is only its tag, so the run can go on after it.
fn push_variants(ops: &mut Vec<Op>, variants: impl IntoIterator<Item = Vec<Op>>) {
    let variants: Vec<_> = (0..).zip(variants).filter(|(_, ops)| !ops.is_empty()).collect();
    if !variants.is_empty() {
        ops.push(Op::Variants(variants));
    }
}

fn push_code(ops: &mut Vec<Op>, range: CodeRange, default: u64, path: &Path) {
    if range.is_wide() || range.varint.is_some() {
        return ops.push(Op::Code { range, default, path: path.clone() });
    }
    let mut run = match ops.pop_if(|op| matches!(op, Op::Run(_))) {
        Some(Op::Run(run)) => run,
        _ => Run::default(),
    };
    let bits = bits_for(range.max);
    run.numbers.push(Number { bits, max: range.max as u32 });
    run.bits += bits as usize;
    run.defaults.push(default as u32);
    run.paths.push(path.clone());
    ops.push(Op::Run(run));
}
