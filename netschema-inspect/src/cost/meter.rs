//! Follows every field of every object through a recording, and reports what each update and call costs.

use std::ops::Range;

use netschema_runtime::layout::Recipients;
use netschema_runtime::recording::{Frame, Reader, RecordedCall, RecordedObject, RecordedState, Source};
use netschema_runtime::{NetId, StateId, Tick};
use rustc_hash::FxHashMap;

use super::field::Field;
use super::stream::Stream;
use super::trial::{Change, Occasion, Trial};
use crate::names;

/// What bits are spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Expense {
    /// One of the meter's [fields](Meter::fields), in objects that have this label.
    Field { index: usize, kind: &'static str },
    /// An RPC's calls and replies.
    Call(&'static str),
}

/// The bits of some updates or calls, and how many those are.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub(crate) bits: u64,
    pub(crate) count: u64,
}

impl Cost {
    pub(crate) fn add(&mut self, other: Self) {
        (self.bits, self.count) = (self.bits + other.bits, self.count + other.count);
    }

    pub(crate) fn bytes(self) -> u64 {
        self.bits.div_ceil(8)
    }
}

/// Is told what a meter finds.
#[expect(unused_variables, reason = "the default methods ignore their arguments")]
pub(crate) trait Observer {
    /// The other attributes to try for a field that has just been met.
    fn trials(&mut self, index: usize, field: &Field) -> Vec<Change> {
        Vec::new()
    }

    /// A field has a new value, or `is_first` and has only now been met in this object.
    fn on_value(&mut self, index: usize, field: &Field, value: &[u32], is_first: bool) {}

    /// A field was in an update of this object.
    fn on_update(&mut self, index: usize, object: &RecordedObject) {}

    /// `object` is the call's target, if the expense is a call.
    fn on_cost(&mut self, expense: Expense, object: Option<NetId>, cost: Cost) {}
}

/// One state of one object.
struct StateStreams {
    id: StateId,
    /// Its last value in the recording.
    words: Vec<u32>,
    /// Those of each field's trials in turn.
    streams: Vec<Stream>,
}

#[derive(Default)]
pub(crate) struct Meter {
    /// The fields in the order in which they were met, each with its trials. The first trial is the field as declared.
    fields: Vec<(Field, Vec<Trial>)>,
    states: FxHashMap<StateId, Range<usize>>,
    objects: FxHashMap<NetId, Vec<StateStreams>>,
}

impl Meter {
    /// A meter that knows the objects which the reader has already.
    pub(crate) fn new(reader: &Reader, observer: &mut impl Observer) -> Self {
        let mut meter = Self::default();
        for object in reader.objects() {
            let occasion =
                Occasion { tick: object.updated_at(), is_new: false, has_rested: false, is_own: false, period: 1 };
            meter.update(reader, object, occasion, observer);
        }
        meter
    }

    pub(crate) fn fields(&self) -> &[(Field, Vec<Trial>)] {
        &self.fields
    }

    /// Counts the frame that `reader` has just read.
    pub(crate) fn count(&mut self, reader: &Reader, frame: &Frame, observer: &mut impl Observer) {
        // A client also records its own writes and calls, which came in no packet.
        let is_client = matches!(reader.source(), Source::Client(_));
        let (updates, calls) =
            if is_client && frame.packet_bytes == 0 { (&[][..], &[][..]) } else { (&*frame.updates, &*frame.calls) };
        for (update, object) in updates.iter().filter_map(|update| Some((update, reader.object(update.id)?))) {
            let is_own = object.owner().is_some() && object.owner() == reader.source().client();
            // A server records every change, whatever the rate of the object's kind.
            let rate =
                object.kind().filter(|_| !is_client).and_then(|kind| reader.tables().objects[usize::from(kind.0)].rate);
            let period = rate.map_or(1, |rate| (reader.tick_rate() as f32 / rate).ceil() as u64);
            let occasion =
                Occasion { tick: object.updated_at(), is_new: true, has_rested: update.has_rested, is_own, period };
            self.update(reader, object, occasion, observer);
        }
        for call in calls.iter().filter(|call| is_client || is_for_clients(call)) {
            let cost = Cost { bits: 8 * call.wire_bytes() as u64, count: 1 };
            observer.on_cost(Expense::Call(call.rpc().name), call.target(), cost);
        }
        frame.ends.iter().for_each(|&(id, _)| self.finish_object(id, frame.tick));
    }

    /// Counts what rates are still holding back in the last tick.
    pub(crate) fn finish(&mut self, reader: &Reader, tick: Tick) {
        reader.objects().into_iter().for_each(|object| self.finish_object(object.id(), tick));
    }

    fn fields_of(&mut self, reader: &Reader, state: &RecordedState, observer: &mut impl Observer) -> Range<usize> {
        let add_fields = || {
            let start = self.fields.len();
            for field in Field::all_of(&reader.tables().states[usize::from(state.id().0)]) {
                let changes = [Change::None].into_iter().chain(observer.trials(self.fields.len(), &field));
                let trials = changes.map(|change| Trial::new(&field, change)).collect();
                self.fields.push((field, trials));
            }
            start..self.fields.len()
        };
        self.states.entry(state.id()).or_insert_with(add_fields).clone()
    }

    fn update(&mut self, reader: &Reader, object: &RecordedObject, occasion: Occasion, observer: &mut impl Observer) {
        let (mut states, kind) =
            (std::mem::take(self.objects.entry(object.id()).or_default()), names::label(reader, object));
        states.retain(|known| object.states().binary_search_by_key(&known.id, RecordedState::id).is_ok());
        for (place, state) in object.states().iter().enumerate() {
            let is_first = states.get(place).is_none_or(|known| known.id != state.id());
            if is_first {
                states
                    .insert(place, StateStreams { id: state.id(), words: state.words().to_vec(), streams: Vec::new() });
            }
            let StateStreams { words: last, streams, .. } = &mut states[place];
            let (mut words, mut last_words, mut next) = (state.words(), &last[..], 0);
            for index in self.fields_of(reader, state, observer) {
                let (field, trials) = &mut self.fields[index];
                let value = field.take(&mut words);
                observer.on_update(index, object);
                if field.take(&mut last_words) != value || is_first {
                    observer.on_value(index, field, value, is_first);
                }
                for (number, trial) in trials.iter_mut().enumerate() {
                    let bits = if is_first {
                        let (stream, bits) = trial.start(field, value, occasion);
                        streams.push(stream);
                        bits
                    } else {
                        trial.send(field, &mut streams[next], value, occasion)
                    };
                    if number == 0 && bits > 0 {
                        observer.on_cost(Expense::Field { index, kind }, Some(object.id()), Cost { bits, count: 1 });
                    }
                    next += 1;
                }
            }
            state.words().clone_into(last);
        }
        self.objects.insert(object.id(), states);
    }

    fn finish_object(&mut self, id: NetId, tick: Tick) {
        for StateStreams { id, words, mut streams } in self.objects.remove(&id).into_iter().flatten() {
            let (mut streams, mut words) = (streams.iter_mut(), &words[..]);
            for (field, trials) in &mut self.fields[self.states[&id].clone()] {
                let value = field.take(&mut words);
                trials.iter_mut().zip(&mut streams).for_each(|(trial, stream)| trial.finish(stream, value, tick));
            }
        }
    }
}

/// Whether a server sent a call or a reply on to clients.
fn is_for_clients(call: &RecordedCall) -> bool {
    if call.is_reply() { call.recipient().is_some() } else { call.rpc().routing.to != Recipients::Server }
}
