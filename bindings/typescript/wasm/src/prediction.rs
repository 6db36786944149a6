//! A set of predicted objects, whose step is in JavaScript.

use netschema_bindings::{Predictor, StepBuffers};
use wasm_bindgen::prelude::*;

use crate::connection::{Connection, source};
use crate::error::Thrown;
use crate::options::duration;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "import('../prediction.js').Stepper")]
    pub type Stepper;

    /// `objects`, `records` and `input` are addresses. It must not throw, since an exception would skip Rust's destructors.
    #[wasm_bindgen(method)]
    fn step(
        this: &Stepper,
        tick: f64,
        is_replay: bool,
        count: usize,
        objects: usize,
        records: usize,
        input: usize,
        spawn: &mut dyn FnMut(Vec<u8>) -> Result<u64, JsValue>,
    );
}

#[wasm_bindgen]
pub struct Prediction(Predictor);

#[wasm_bindgen]
impl Prediction {
    #[wasm_bindgen(constructor)]
    pub fn new(connection: &Connection, states: &[u32], input: u32, smoothing: f64) -> Result<Self, Thrown> {
        Ok(Self(Predictor::new(connection.client.schema(), states, input, duration("smoothing", smoothing)?)?))
    }

    pub fn insert(&mut self, object: u64) {
        self.0.insert(object);
    }

    pub fn remove(&mut self, object: u64) {
        self.0.remove(object);
    }

    pub fn contains(&self, object: u64) -> bool {
        self.0.contains(object)
    }

    pub fn objects(&self) -> Vec<u64> {
        self.0.objects().collect()
    }

    pub fn tick(&self) -> f64 {
        self.0.tick() as f64
    }

    /// A `NetschemaError`, or `undefined`.
    pub fn error(&self) -> JsValue {
        self.0.error().map_or(JsValue::UNDEFINED, |error| Thrown::from(error).into())
    }

    /// Returns the tick of the rollback, if there was one.
    pub fn update(&mut self, connection: &mut Connection, stepper: &Stepper) -> Result<Option<f64>, Thrown> {
        let step = &mut |StepBuffers { tick, is_replay, objects, records, input, spawn }: StepBuffers<'_>| {
            stepper.step(
                tick as f64,
                is_replay,
                objects.len(),
                objects.as_ptr().expose_provenance(),
                records.as_mut_ptr().expose_provenance(),
                input.as_ptr().expose_provenance(),
                &mut |record| spawn(&record).map_err(|error| Thrown::from(error).into()),
            );
        };
        Ok(self.0.update(&mut connection.client, step)?.map(|tick| tick as f64))
    }

    pub fn spawn(&mut self, connection: &mut Connection, record: &[u8]) -> Result<u64, Thrown> {
        Ok(self.0.spawn(&mut connection.client, record)?)
    }

    /// Returns the record's address, or 0 if there is no record.
    pub fn read(&self, connection: &mut Connection, object: u64, from: u32) -> Result<usize, Thrown> {
        let out = connection.buffer.first(self.0.record_size())?;
        Ok(if self.0.read(&connection.client, object, source(from), out)? { connection.buffer.address() } else { 0 })
    }
}
