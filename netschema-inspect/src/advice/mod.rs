//! Says how each field was used, and what other attributes would have saved.
//!
//! A first pass finds how the fields were used, which suggests attributes. A second pass encodes the match with each of those.

mod candidates;
mod usage;

use std::cmp::Reverse;
use std::path::Path;

use anyhow::Result;
use netschema_layout::Number;
use netschema_runtime::layout::Layout;
use netschema_runtime::recording::RecordedObject;
use serde_json::{Value as Json, json};

use self::candidates::{Candidate, shortened};
use self::usage::Usage;
use crate::cost::{Change, Field, Meter, Observer, Trial};
use crate::output::{Output, counted};
use crate::walk::{Span, Walk};
use crate::{json, summary};

/// By the meter's index of each field.
#[derive(Default)]
struct Usages(Vec<Usage>);

impl Observer for Usages {
    fn trials(&mut self, _: usize, _: &Field) -> Vec<Change> {
        self.0.push(Usage::default());
        Vec::new()
    }

    fn on_value(&mut self, index: usize, field: &Field, value: &[u32], is_first: bool) {
        self.0[index].add(&field.layout, value, is_first);
    }

    fn on_update(&mut self, index: usize, object: &RecordedObject) {
        self.0[index].updates += 1;
        self.0[index].owned_updates += u64::from(object.owner().is_some());
    }
}

/// By the same index, since both passes meet the fields in the same order.
struct Candidates(Vec<Vec<Candidate>>);

impl Observer for Candidates {
    fn trials(&mut self, index: usize, _: &Field) -> Vec<Change> {
        self.0.get(index).into_iter().flatten().map(|candidate| candidate.change.clone()).collect()
    }
}

pub(crate) fn print(path: &Path, span: Span, mut out: Output) -> Result<()> {
    let (mut walk, mut usages) = (Walk::open(path, span)?, Usages::default());
    let meter = measure(&mut walk, &mut usages)?;
    let for_field =
        |((field, _), usage): (&(Field, _), _)| candidates::for_field(field, usage, walk.reader.tick_rate());
    let mut candidates = Candidates(meter.fields().iter().zip(&usages.0).map(for_field).collect());
    // The span is fixed now, in case the recording is still growing.
    let meter = measure(&mut Walk::open(path, Span { to: Some(walk.last.0), ..span })?, &mut candidates)?;

    let mut fields = Vec::from_iter(meter.fields().iter().zip(usages.0.iter().zip(&candidates.0)));
    fields.sort_by_key(|((field, trials), _)| (Reverse(trials[0].bits), &field.path));
    out.remark(&summary::method(walk.reader.source()))?;
    for ((field, trials), (usage, candidates)) in fields {
        Advice::new(field, usage, candidates, trials).print(walk.seconds(), &mut out)?;
    }
    out.finish()
}

fn measure(walk: &mut Walk, observer: &mut impl Observer) -> Result<Meter> {
    let mut meter = Meter::new(&walk.reader, observer);
    while let Some(frame) = walk.next_frame()? {
        meter.count(&walk.reader, &frame, observer);
    }
    meter.finish(&walk.reader, walk.last);
    Ok(meter)
}

/// What was found about one field.
struct Advice<'a> {
    path: &'a str,
    usage: &'a Usage,
    bytes: u64,
    range: Option<[Json; 2]>,
    step: Option<f64>,
    savings: Vec<Saving<'a>>,
}

struct Saving<'a> {
    attributes: &'a str,
    bytes: u64,
    /// The most by which a number would have been off, if the attributes are a quantizer's.
    error: Option<f64>,
}

impl<'a> Advice<'a> {
    fn new(field: &'a Field, usage: &'a Usage, candidates: &'a [Candidate], trials: &[Trial]) -> Self {
        let savings = candidates.iter().zip(&trials[1..]).map(|(candidate, trial)| Saving {
            attributes: &candidate.attributes,
            bytes: trials[0].bits.saturating_sub(trial.bits) / 8,
            error: matches!(candidate.change, Change::Quantizer(_))
                .then(|| format!("{:.2e}", trial.error).parse().unwrap_or(trial.error)),
        });
        let leaf = if let Layout::Leaf(leaf) = &field.layout { Some(leaf) } else { None };
        let to_json = |end| match end {
            Number::Int(int) => json!(int),
            Number::Float(float) => json::number(float),
        };
        Self {
            path: &field.path,
            usage,
            bytes: trials[0].bits.div_ceil(8),
            range: leaf.and_then(|leaf| usage.range(leaf)).map(|ends| ends.map(to_json)),
            step: leaf.and_then(|leaf| usage.step(leaf)).map(shortened),
            savings: savings.filter(|saving| saving.bytes > 0).collect(),
        }
    }

    fn print(&self, seconds: f64, out: &mut Output) -> Result<()> {
        let Self { path, usage, bytes, range, step, savings } = self;
        let Usage { objects, changes, longest, .. } = **usage;
        let text = || {
            let (count, objects) = (counted(changes, "change"), counted(objects, "object"));
            let mut used = format!("  {count} in {objects}, or {:.1} a second", changes as f64 / seconds);
            used.extend(range.as_ref().map(|[min, max]| format!("; from {min} to {max}")));
            used.extend(step.map(|step| format!(" in steps of {step}")));
            used.extend(longest.map(|longest| format!("; a length of at most {longest}")));
            let savings = savings.iter().map(|Saving { attributes, bytes: saved, error }| {
                let error = match error {
                    None => String::new(),
                    Some(0.0) => ", and changes no value".to_owned(),
                    Some(error) => format!(", with an error of at most {error}"),
                };
                let share = 100.0 * *saved as f64 / *bytes as f64;
                format!("  [{attributes}] saves {} ({share:.0}%){error}", counted(*saved, "byte"))
            });
            [String::new(), format!("{path}: {}", counted(*bytes, "byte")), used].into_iter().chain(savings).collect()
        };
        out.record(text, || {
            let saving = |it: &Saving| json!({ "attributes": it.attributes, "bytes": it.bytes, "max_error": it.error });
            json!({
                "field": path,
                "bytes": bytes,
                "objects": objects,
                "changes": changes,
                "changes_per_second": changes as f64 / seconds,
                "range": range,
                "step": step,
                "longest": longest,
                "savings": Vec::from_iter(savings.iter().map(saving)),
            })
        })
    }
}
