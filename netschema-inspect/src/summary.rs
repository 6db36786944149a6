//! Says what a recording holds, and what its bytes were spent on.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use indicatif::HumanCount;
use netschema_runtime::recording::{Frame, Source};
use netschema_runtime::{ClientId, NetId};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use crate::cost::{Cost, Expense, Meter, Observer};
use crate::names;
use crate::output::{Output, counted};
use crate::walk::Walk;

/// How many rows of each table the text has. The JSON has all.
const ROWS: usize = 10;

/// What is counted without encoding anything.
#[derive(Default)]
pub(crate) struct Counts {
    spawns: u64,
    updates: u64,
    calls: u64,
    gaps: u64,
    packet_bytes: u64,
    most_clients: u32,
}

impl Counts {
    pub(crate) fn add(&mut self, frame: &Frame) {
        let spawns = frame.updates.iter().filter(|update| update.is_new).count();
        self.spawns += spawns as u64;
        self.updates += (frame.updates.len() - spawns) as u64;
        self.calls += frame.calls.len() as u64;
        self.gaps += u64::from(frame.follows_gap);
        self.packet_bytes += frame.packet_bytes;
        self.most_clients = self.most_clients.max(frame.clients);
    }

    /// What to tell a person about the recording, by label.
    pub(crate) fn facts(&self, walk: &Walk) -> Vec<(&'static str, String)> {
        let Self { spawns, updates, calls, gaps, packet_bytes, most_clients } = *self;
        let (reader, clients) = (&walk.reader, counted(most_clients.into(), "client"));
        let [spawns, updates, calls] =
            [(spawns, "spawn"), (updates, "update"), (calls, "call")].map(|(count, noun)| counted(count, noun));
        let (bytes, rate) = (HumanCount(packet_bytes), HumanCount((packet_bytes as f64 / walk.seconds()) as u64));
        let (source, packets) = match reader.source() {
            Source::Server => {
                ("the server".to_owned(), (packet_bytes > 0).then(|| format!("sent to at most {clients}")))
            }
            Source::Client(client) => (client.to_string(), Some("received".to_owned())),
            _ => ("an observer".to_owned(), None),
        };
        let (ticks, first, last) = (HumanCount(walk.ticks()), walk.first.0, walk.last.0);
        let mut facts = vec![
            ("Recorded by", source),
            ("Ticks", format!("{ticks} ({first} to {last}), which is {:.1} s", walk.seconds())),
            ("Contents", format!("{spawns}, {updates} and {calls}")),
        ];
        facts.extend(packets.map(|packets| ("Packets", format!("{bytes} bytes {packets}, or {rate} a second"))));
        facts.extend((gaps > 0).then(|| ("Gaps", format!("{gaps}, in which the writer was too slow"))));
        facts.extend(
            (!reader.is_finished()).then(|| ("Unfinished", "it was cut short, or is still growing".to_owned())),
        );
        facts
    }
}

/// Whose bytes the costs are.
pub(crate) fn method(source: Source) -> String {
    let whose =
        if matches!(source, Source::Client(_)) { "this client" } else { "a client that sees the whole recording" };
    format!("The bytes of values and arguments for {whose}, at a lag of three ticks. Ids and headers are not counted.")
}

#[derive(Default)]
struct Totals(FxHashMap<Expense, Cost>);

impl Observer for Totals {
    fn on_cost(&mut self, expense: Expense, _: Option<NetId>, cost: Cost) {
        self.0.entry(expense).or_default().add(cost);
    }
}

impl Totals {
    /// The costs by kind, state, field and call, each table with its costliest row first.
    fn tables<'a>(&self, meter: &'a Meter) -> [(&'static str, Vec<(&'a str, Cost)>); 4] {
        let mut tables = ["kinds", "states", "fields", "calls"].map(|title| (title, BTreeMap::<&str, Cost>::new()));
        for (&expense, &cost) in &self.0 {
            let rows = match expense {
                Expense::Field { index, kind } => {
                    let field = &meter.fields()[index].0;
                    [Some(kind), Some(field.state.name), Some(&*field.path), None]
                }
                Expense::Call(name) => [None, None, None, Some(name)],
            };
            for ((_, table), row) in tables.iter_mut().zip(rows) {
                row.into_iter().for_each(|row| table.entry(row).or_default().add(cost));
            }
        }
        tables.map(|(title, table)| {
            let mut rows = Vec::from_iter(table);
            rows.sort_by_key(|&(_, cost)| Reverse((cost.bits, cost.count)));
            (title, rows)
        })
    }
}

pub(crate) fn print(mut walk: Walk, mut out: Output) -> Result<()> {
    let (mut counts, mut totals) = (Counts::default(), Totals::default());
    let mut meter = Meter::new(&walk.reader, &mut totals);
    while let Some(frame) = walk.next_frame()? {
        counts.add(&frame);
        meter.count(&walk.reader, &frame, &mut totals);
    }
    let (reader, tables) = (&walk.reader, totals.tables(&meter));
    let all_bits = totals.0.values().map(|cost| cost.bits).sum::<u64>().max(1);

    let text = || {
        let facts = [("Protocol", reader.tables().name.to_owned())].into_iter().chain(counts.facts(&walk));
        let mut lines = Vec::from_iter(facts.map(|(label, fact)| format!("{label:<13}{fact}")));
        lines.extend([String::new(), method(reader.source())]);
        for (title, rows) in tables.iter().filter(|(_, rows)| !rows.is_empty()) {
            lines.extend([String::new(), format!("{:>14} {:>7} {:>14}  {title}", "bytes", "share", "times sent")]);
            lines.extend(rows.iter().take(ROWS).map(|(name, cost)| {
                let [bytes, count] = [cost.bytes(), cost.count].map(|count| HumanCount(count).to_string());
                format!("{bytes:>14} {:>6.1}% {count:>14}  {name}", 100.0 * cost.bits as f64 / all_bits as f64)
            }));
            lines.extend((rows.len() > ROWS).then(|| format!("{:39}and {} more", "", rows.len() - ROWS)));
        }
        lines
    };
    out.record(text, || {
        let row = |&(name, cost): &(&str, Cost)| json!({ "name": name, "bytes": cost.bytes(), "count": cost.count });
        json!({
            "protocol": reader.tables().name,
            "source": names::source(reader.source()),
            "client": reader.source().client().map(ClientId::to_bits),
            "tick_rate": reader.tick_rate(),
            "ticks": walk.ticks(),
            "first_tick": walk.first.0,
            "last_tick": walk.last.0,
            "is_finished": reader.is_finished(),
            "gaps": counts.gaps,
            "spawns": counts.spawns,
            "updates": counts.updates,
            "calls": counts.calls,
            "packet_bytes": counts.packet_bytes,
            "costs": Json::from_iter(tables.iter().map(|(title, rows)| (*title, Json::from_iter(rows.iter().map(row))))),
        })
    })?;
    out.finish()
}
