//! Sums the costs of a recording in buckets of ticks, so that the chart's size does not depend on the match's length.

use std::cmp::Reverse;

use netschema_runtime::recording::Frame;
use netschema_runtime::{NetId, Tick};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use crate::cost::{Cost, Expense, Meter, Observer};
use crate::names;
use crate::walk::Walk;

const MAX_BUCKETS: u64 = 1000;
/// A bucket names this many expenses, and sums the rest as one.
const MAX_EXPENSES: usize = 100;
/// A bucket names this many objects. It forgets the cheaper half when it has met the larger number.
const NAMED_OBJECTS: usize = 8;
const MAX_OBJECTS: usize = 1 << 20;

#[derive(Default)]
struct Bucket {
    costs: FxHashMap<Expense, Cost>,
    objects: FxHashMap<NetId, u64>,
    /// The bytes of the packets, for each client.
    packet_bytes: f64,
    /// By how much the number of clients rose. A client that joins is sent the whole world, which no update explains.
    joins: u32,
    /// The tick in hand with its bits so far, and the costliest tick with its bits.
    current: (Tick, u64),
    peak: Option<(Tick, u64)>,
}

pub(super) struct Timeline {
    first: Tick,
    last: Tick,
    width: u64,
    bucket: Bucket,
    clients: Option<u32>,
    closed: Vec<Json>,
    /// The number by which the buckets know each expense. The expenses that are not named are 0.
    numbers: FxHashMap<Expense, usize>,
}

impl Timeline {
    pub(super) fn new(walk: &Walk) -> Self {
        let (width, bucket) = (walk.ticks().div_ceil(MAX_BUCKETS), Bucket::default());
        Self {
            first: walk.first,
            last: walk.last,
            width,
            bucket,
            clients: None,
            closed: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }

    pub(super) fn begin_frame(&mut self, frame: &Frame) {
        while (self.closed.len() as u64) < frame.tick.since(self.first) / self.width {
            self.close_bucket();
        }
        self.bucket.packet_bytes += frame.packet_bytes as f64 / f64::from(frame.clients.max(1));
        if frame.packet_bytes > 0 {
            let before = self.clients.replace(frame.clients).unwrap_or(frame.clients);
            self.bucket.joins = self.bucket.joins.saturating_add(frame.clients.saturating_sub(before));
        }
        if self.bucket.current.0 != frame.tick {
            self.bucket.current = (frame.tick, 0);
        }
    }

    fn close_bucket(&mut self) {
        let Bucket { costs, objects, packet_bytes, joins, peak, .. } = std::mem::take(&mut self.bucket);
        let mut costs = Vec::from_iter(costs);
        costs.sort_unstable_by_key(|&(expense, cost)| (Reverse((cost.bits, cost.count)), expense));
        let (mut rows, mut rest) = (Vec::new(), Cost::default());
        for (place, (expense, cost)) in costs.into_iter().enumerate() {
            let next = self.numbers.len() + 1;
            match place {
                ..MAX_EXPENSES => {
                    rows.push(json!([self.numbers.entry(expense).or_insert(next), cost.bits, cost.count]))
                }
                _ => rest.add(cost),
            }
        }
        rows.extend((rest.count > 0).then(|| json!([0, rest.bits, rest.count])));

        let first = self.first.0 + self.closed.len() as u64 * self.width;
        let objects = costliest(objects, NAMED_OBJECTS).map(|(id, bits)| json!([names::id(id), bits]));
        self.closed.push(json!({
            "first": first,
            "last": (first + self.width - 1).min(self.last.0),
            "peak": peak.map_or(first, |(tick, _)| tick.0),
            "packetBytes": packet_bytes.round() as u64,
            "joins": joins,
            "costs": rows,
            "objects": Json::from_iter(objects),
        }));
    }

    pub(super) fn finish(mut self, meter: &Meter) -> Json {
        while (self.closed.len() as u64) <= self.last.since(self.first) / self.width {
            self.close_bucket();
        }
        let mut expenses = vec![json!({}); self.numbers.len() + 1];
        for (&expense, &number) in &self.numbers {
            expenses[number] = match expense {
                Expense::Field { index, kind } => {
                    let field = &meter.fields()[index].0;
                    json!({ "kind": kind, "state": field.state.name, "field": field.path })
                }
                Expense::Call(name) => json!({ "call": name }),
            };
        }
        json!({ "expenses": expenses, "buckets": self.closed })
    }
}

impl Observer for Timeline {
    fn on_cost(&mut self, expense: Expense, object: Option<NetId>, cost: Cost) {
        let Bucket { costs, objects, current, peak, .. } = &mut self.bucket;
        costs.entry(expense).or_default().add(cost);
        object.into_iter().for_each(|id| *objects.entry(id).or_default() += cost.bits);
        if objects.len() == MAX_OBJECTS {
            *objects = costliest(std::mem::take(objects), MAX_OBJECTS / 2).collect();
        }
        current.1 += cost.bits;
        if peak.is_none_or(|(_, bits)| current.1 > bits) {
            *peak = Some(*current);
        }
    }
}

fn costliest(objects: FxHashMap<NetId, u64>, count: usize) -> impl Iterator<Item = (NetId, u64)> {
    let mut objects = Vec::from_iter(objects);
    objects.sort_unstable_by_key(|&(id, bits)| (Reverse(bits), id));
    objects.into_iter().take(count)
}
