//! Prediction with a step from another language. The rollback is the runtime's own.

use std::sync::Arc;
use std::time::Duration;

use netschema_layout::Authority;
use netschema_layout::plain::MAX_PLAIN_BYTES;
use netschema_runtime::__dynamic::{self, Dynamic, LaneReader, Stepped};
use netschema_runtime::layout::TypeDescriptor;
use netschema_runtime::{InputId, NetId, PredictedSet, StateId, ValueError};

use crate::client::{Client, Source};
use crate::error::{Error, ErrorCode};
use crate::schema::{Schema, ValueType};
use crate::write::write;

/// Each state of a record starts at a multiple of this, which suits every alignment.
const ALIGN: usize = 8;

type Connection = netschema_runtime::Client<Dynamic>;

/// Where each predicted state lies in a record.
#[derive(Debug)]
struct RecordLayout {
    schema: Schema,
    /// Each state's index and offset.
    states: Vec<(u32, usize)>,
}

/// One state of a record.
struct Part<'a> {
    id: StateId,
    ty: &'a ValueType,
    descriptor: &'static TypeDescriptor,
    bytes: std::ops::Range<usize>,
}

impl RecordLayout {
    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.states.iter().filter_map(|&(state, offset)| {
            let (ty, descriptor) =
                (self.schema.state(state).ok()?, self.schema.tables().states[state as usize].descriptor);
            Some(Part { id: StateId(state as u16), ty, descriptor, bytes: offset..offset + ty.shape.size })
        })
    }
}

impl Part<'_> {
    fn words(&self, record: &Record) -> Result<Vec<u32>, ValueError> {
        let value = &record.bytes[self.bytes.clone()];
        __dynamic::words(&|buffer| write(&self.ty.shape, value, buffer), self.descriptor.authority == Authority::Owner)
    }

    fn read(&self, lanes: &mut LaneReader<'_>, record: &mut Record) {
        self.ty.reader.read(lanes, &mut record.bytes[self.bytes.clone()]);
    }
}

/// The predicted states of one object.
#[derive(Clone, Debug)]
struct Record {
    layout: Arc<RecordLayout>,
    bytes: Vec<u8>,
}

impl Stepped<Dynamic, Record> for Record {
    fn read(client: &Connection, id: NetId, like: Option<&Self>) -> Option<Self> {
        let mut record = like?.clone();
        let is_whole =
            like?.layout.parts().all(|part| client.read_with(id, part.id, |lanes| part.read(lanes, &mut record)));
        is_whole.then_some(record)
    }

    fn interpolated(&self, client: &Connection, id: NetId) -> Self {
        let mut record = self.clone();
        self.layout.parts().for_each(|part| _ = client.sample_with(id, part.id, |lanes| part.read(lanes, &mut record)));
        record
    }

    fn snap(&mut self, previous: &Self) -> Result<(), ValueError> {
        let mut result = Ok(());
        for part in previous.layout.parts() {
            match part.words(self) {
                Ok(words) => part.read(&mut LaneReader::inline(&words), self),
                Err(error) => {
                    self.bytes[part.bytes.clone()].copy_from_slice(&previous.bytes[part.bytes]);
                    result = result.and(Err(error));
                }
            }
        }
        result
    }

    fn agrees(&self, other: &Self) -> bool {
        self.layout.parts().all(|part| matches!((part.words(self), part.words(other)), (Ok(a), Ok(b)) if a == b))
    }

    fn shifted(&self, from: &Self, to: &Self, fraction: f64) -> Self {
        let mut record = self.clone();
        for part in self.layout.parts() {
            if let [Ok(value), Ok(from), Ok(to)] = [self, from, to].map(|record| part.words(record)) {
                let layout = part.descriptor.layout();
                __dynamic::shift_words(&layout, [&value, &from, &to], fraction, |lanes| part.read(lanes, &mut record));
            }
        }
        record
    }
}

/// What one run of the game's step is given. `records` and `input` start at addresses that are multiples of 8.
pub struct StepBuffers<'a> {
    /// The tick in which the server runs the step.
    pub tick: u64,
    /// Whether this tick has been predicted before, so that its sounds and effects have been played.
    pub is_replay: bool,
    /// The objects, by ascending slot.
    pub objects: &'a [u64],
    /// One record for each object, for the step to change.
    pub records: &'a mut [u8],
    /// The input of this tick.
    pub input: &'a [u8],
    /// Predicts that the server spawns an object with this record in this tick, and returns a provisional id for it. It
    /// returns 0 in a replay, and while too many spawns are waiting.
    pub spawn: &'a mut dyn FnMut(&[u8]) -> Result<u64, Error>,
}

/// Predicts one object or several, as a [`PredictedSet`] does.
///
/// An object's predicted states form a *record*. They follow each other in the order given, and each is padded to a
/// multiple of 8 bytes.
#[derive(Debug)]
pub struct Predictor {
    set: PredictedSet<Record>,
    /// A record of zeros.
    blank: Record,
    input: u32,
    objects: Vec<u64>,
    scratch: Vec<u8>,
}

impl Predictor {
    /// Predicts these `states`, with a step that runs on `input`. The error of a rollback fades out over `smoothing`.
    pub fn new(schema: &Schema, states: &[u32], input: u32, smoothing: Duration) -> Result<Self, Error> {
        let invalid = |message: &dyn std::fmt::Display| Err(Error::new(ErrorCode::InvalidArgument, message));
        schema.input(input)?;
        let (mut layout, mut size) = (RecordLayout { schema: schema.clone(), states: Vec::new() }, 0);
        for (index, &state) in states.iter().enumerate() {
            let (ValueType { name, shape, .. }, tables) = (schema.state(state)?, schema.tables());
            let descriptor = tables.states[state as usize].descriptor;
            if descriptor.has_rate() || descriptor.singleton {
                return invalid(&format_args!(
                    "`{name}` cannot be predicted, because it has a `rate` or is a singleton"
                ));
            } else if states[..index].contains(&state) {
                return invalid(&format_args!("`{name}` is listed twice"));
            }
            layout.states.push((state, size));
            size += shape.size.next_multiple_of(ALIGN);
            if size > MAX_PLAIN_BYTES {
                return invalid(&"the states take over 256 MiB together");
            }
        }
        if states.is_empty() {
            return invalid(&"a predictor needs at least one state");
        }
        let blank = Record { layout: Arc::new(layout), bytes: vec![0; size] };
        Ok(Self {
            set: PredictedSet::new().smoothing(smoothing),
            blank,
            input,
            objects: Vec::new(),
            scratch: Vec::new(),
        })
    }

    /// The bytes of one record.
    pub fn record_size(&self) -> usize {
        self.blank.bytes.len()
    }

    /// Adds an object. It leaves by itself once it has ended and is no longer shown.
    pub fn insert(&mut self, object: u64) {
        self.set.insert(NetId::from_bits(object));
    }

    /// Stops predicting an object.
    pub fn remove(&mut self, object: u64) {
        self.set.remove(NetId::from_bits(object));
    }

    /// Whether it has an object.
    pub fn contains(&self, object: u64) -> bool {
        self.set.contains(NetId::from_bits(object))
    }

    /// The objects that have predictions, those with provisional ids included.
    pub fn objects(&self) -> impl Iterator<Item = u64> {
        self.set.iter().map(|(id, _)| id.to_bits())
    }

    /// The tick of the newest predictions.
    pub fn tick(&self) -> u64 {
        self.set.tick().0
    }

    /// The error, if a step of the last update left a state that does not fit. That state kept its value from before.
    pub fn error(&self) -> Option<Error> {
        self.set.error().cloned().map(Error::from)
    }

    /// Rolls back if the server's states differ from the predictions, and steps on to the newest input. Call it once a
    /// frame, after the input is given. Returns the tick in which the server differed, if it did.
    pub fn update(&mut self, client: &mut Client, step: &mut dyn FnMut(StepBuffers<'_>)) -> Result<Option<u64>, Error> {
        self.check_client(client)?;
        let Self { set, blank, input, objects: ids, scratch } = self;
        let (ty, size) = (blank.layout.schema.input(*input)?, blank.bytes.len());
        let read = |lanes: &mut LaneReader<'_>| {
            let mut value = vec![0; ty.shape.size];
            ty.reader.read(lanes, &mut value);
            value
        };
        let input = (InputId(*input as u16), &read as &dyn Fn(&mut LaneReader<'_>) -> Vec<u8>);
        let rollback = client.connection_mut().predict_with(set, blank, input, |objects, value, this| {
            ids.clear();
            ids.extend(objects.iter_mut().map(|(id, _)| id.to_bits()));
            scratch.resize(ALIGN + ids.len() * size + value.len(), 0);
            let start = scratch.as_ptr().addr().wrapping_neg() % ALIGN;
            let (records, input) = scratch[start..].split_at_mut(ids.len() * size);
            let input = &mut input[..value.len()];
            input.copy_from_slice(value);
            for ((_, record), out) in objects.iter_mut().zip(records.chunks_exact_mut(size)) {
                out.copy_from_slice(&record.bytes);
            }
            let spawn = &mut |bytes: &[u8]| Ok(objects.spawn(record_of(blank, bytes)?).map_or(0, NetId::to_bits));
            step(StepBuffers { tick: this.tick.0, is_replay: this.is_replay, objects: ids, records, input, spawn });
            for ((_, record), stepped) in objects.iter_mut().zip(records.chunks_exact(size)) {
                record.bytes.copy_from_slice(stepped);
            }
        });
        Ok(rollback.map(|tick| tick.0))
    }

    /// Predicts an object that the client asks for with a call. Call it after [`update`](Self::update), in the frame of
    /// that call. Returns a provisional id, or 0 if the client is not connected or too many spawns are waiting.
    pub fn spawn(&mut self, client: &mut Client, record: &[u8]) -> Result<u64, Error> {
        self.check_client(client)?;
        Ok(self.set.spawn(client.connection_mut(), record_of(&self.blank, record)?).map_or(0, NetId::to_bits))
    }

    /// Reads an object's record into `out`, and returns whether there is one. [`Source::Sampled`] gives the one to draw in
    /// this frame, and [`Source::Newest`] that of the newest tick.
    pub fn read(&self, client: &Client, object: u64, source: Source, out: &mut [u8]) -> Result<bool, Error> {
        self.check_client(client)?;
        check_size(&self.blank, out)?;
        let (id, mut copy) = (NetId::from_bits(object), |record: &Record| out.copy_from_slice(&record.bytes));
        match source {
            Source::Newest => Ok(self.set.get(id).map(copy).is_some()),
            Source::Sampled => Ok(self.set.sample(client.connection(), id).map(|record| copy(&record)).is_some()),
            Source::Changed => {
                Err(Error::new(ErrorCode::InvalidArgument, "a prediction is read as newest or as sampled"))
            }
        }
    }

    fn check_client(&self, client: &Client) -> Result<(), Error> {
        if std::ptr::eq(client.schema().tables(), self.blank.layout.schema.tables()) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::InvalidArgument, "the predictor and the client have different schemas"))
    }
}

fn check_size(blank: &Record, bytes: &[u8]) -> Result<(), Error> {
    let (size, len) = (blank.bytes.len(), bytes.len());
    if len == size {
        return Ok(());
    }
    Err(Error::new(ErrorCode::BufferSize, format_args!("a record takes {size} bytes, and the buffer has {len}")))
}

/// A record from the caller, unless one of its states does not fit.
fn record_of(blank: &Record, bytes: &[u8]) -> Result<Record, Error> {
    check_size(blank, bytes)?;
    let mut record = Record { layout: Arc::clone(&blank.layout), bytes: bytes.to_vec() };
    record.snap(blank)?;
    Ok(record)
}
