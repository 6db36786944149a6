//! One client. A method that takes a `size` has its value at the start of the buffer, and one that returns an address has
//! written words of 8 bytes there. `connection.ts` reads those words in the same order.

use std::sync::{Arc, Mutex, PoisonError};

use netschema_bindings::{Client, Destination, Error, ErrorCode, EventPart, Schema, Source};
use netschema_runtime::NetId;
use netschema_runtime::transport::browser::{BrowserClient, Carrier, CarrierHandle};
use wasm_bindgen::prelude::*;
use web_time::Instant;

use crate::buffer::{Buffer, number};
use crate::error::Thrown;
use crate::options::Options;

#[wasm_bindgen]
pub struct Connection {
    pub(crate) client: Client,
    pub(crate) buffer: Buffer,
    /// The objects of the last `read_all`.
    objects: Vec<u64>,
    /// That of the newest transport, since a reconnect may fall back where the first connection did not.
    carrier: Arc<Mutex<CarrierHandle>>,
}

pub(crate) fn source(number: u32) -> Source {
    match number {
        1 => Source::Sampled,
        2 => Source::Changed,
        _ => Source::Newest,
    }
}

#[wasm_bindgen]
impl Connection {
    #[wasm_bindgen(constructor)]
    pub fn new(schema: &[u8], options: &Options) -> Result<Self, Thrown> {
        let (schema, config, urls) = (Schema::load(schema)?, options.config()?, options.transport());
        let carrier = Arc::<Mutex<CarrierHandle>>::default();
        let newest = Arc::clone(&carrier);
        let connect = move || {
            BrowserClient::connect(urls.clone())
                .inspect(|transport| *newest.lock().unwrap_or_else(PoisonError::into_inner) = transport.carrier())
        };
        let transport = connect().map_err(|error| Thrown::new(ErrorCode::Transport, error))?;
        let mut client = Client::connect(&schema, transport, config);
        if options.reconnect() {
            client.connection_mut().reconnect_with(connect);
        }
        Ok(Self { client, buffer: Buffer::default(), objects: Vec::new(), carrier })
    }

    /// Makes room for a value, and returns the buffer's address.
    pub fn reserve(&mut self, size: usize) -> Result<usize, Thrown> {
        self.buffer.first(size)?;
        Ok(self.buffer.address())
    }

    pub fn receive(&mut self) {
        self.client.connection_mut().receive(Instant::now());
    }

    pub fn send(&mut self) {
        self.client.connection_mut().send(Instant::now());
    }

    pub fn disconnect(&mut self) {
        self.client.connection_mut().disconnect();
    }

    #[wasm_bindgen(js_name = usesWebSocket)]
    pub fn uses_web_socket(&self) -> bool {
        self.carrier.lock().is_ok_and(|carrier| carrier.get() == Some(Carrier::WebSocket))
    }

    #[wasm_bindgen(js_name = seatToken)]
    pub fn seat_token(&self) -> Option<Vec<u8>> {
        self.client.connection().seat_token().map(|token| token.to_bytes().to_vec())
    }

    pub fn status(&mut self) -> Result<usize, Thrown> {
        let status = self.client.status();
        self.buffer.put([
            number(status.tick as f64),
            number(status.server_time),
            number(status.render_time),
            number(status.input_time),
            number(status.client),
            number(status.tick_rate),
            number(status.sync_progress),
            number(status.has_ended),
            number(status.is_reconnecting),
            number(status.is_held),
            number(status.is_settled),
        ])
    }

    pub fn stats(&mut self) -> Result<usize, Thrown> {
        let stats = self.client.stats();
        self.buffer.put([
            number(stats.round_trip * 1e3),
            number(stats.loss),
            number(stats.bytes_sent as f64),
            number(stats.bytes_received as f64),
            number(stats.packets_sent as f64),
            number(stats.packets_lost as f64),
            number(stats.queued_bytes as f64),
            number(stats.skipped_calls as f64),
            number(stats.missed_inputs as f64),
            number(stats.input_margin as f64),
        ])
    }

    /// Returns 0 for an unknown object.
    pub fn object(&mut self, object: u64) -> Result<usize, Thrown> {
        let Some(info) = self.client.object(object) else { return Ok(0) };
        self.buffer.put([
            number(info.kind),
            number(info.owner),
            info.parent,
            info.sampled_parent,
            number(info.updated_at as f64),
            number(info.render_time),
            number(info.level),
            number(info.is_in_view),
            number(info.is_shown),
        ])
    }

    pub fn objects(&self) -> Vec<u64> {
        self.client.connection().objects().map(NetId::to_bits).collect()
    }

    /// Returns 0 if there is no event. The address and the length of each of its parts come last.
    #[wasm_bindgen(js_name = pollEvent)]
    pub fn poll_event(&mut self) -> Result<usize, Thrown> {
        let Some(event) = self.client.poll_event() else { return Ok(0) };
        let fields = [
            number(event.kind as u32),
            event.object,
            event.parent,
            event.predicted,
            event.key,
            event.request,
            number(event.tick as f64),
            number(event.view_time),
            number(event.index),
            number(event.field),
            number(event.position),
            number(event.client),
            number(event.group),
            number(event.code),
            number(event.has_key),
            number(event.has_group),
            number(event.returned),
            number(event.by_owner),
        ];
        let parts = [EventPart::Value, EventPart::Old, EventPart::Key, EventPart::Text].into_iter().flat_map(|part| {
            let bytes = self.client.event_part(part);
            [bytes.as_ptr().expose_provenance(), bytes.len()].map(|value| number(value as u32))
        });
        self.buffer.put(fields.into_iter().chain(parts))
    }

    /// Returns the value's address, or 0 if there is no value.
    pub fn read(&mut self, object: u64, state: u32, from: u32, size: usize) -> Result<usize, Thrown> {
        let is_there = self.client.read(object, state, source(from), self.buffer.first(size)?)?;
        Ok(if is_there { self.buffer.address() } else { 0 })
    }

    /// Reads a state of every object into the buffer. Returns their number, or -1 if they do not fit in memory. A `Result`
    /// would reach JavaScript as a new array, and a sampler must leave no garbage.
    #[wasm_bindgen(js_name = readAll)]
    pub fn read_all(&mut self, state: u32, from: u32, size: usize) -> i32 {
        // The last count of another state may be far too many for a state that is large.
        let mut room = self.objects.len().min(self.buffer.len() / size.max(1));
        loop {
            let Ok(values) = self.buffer.first(room.saturating_mul(size)) else { return -1 };
            match self.client.read_all(state, source(from), &mut self.objects[..room], values) {
                Ok(count) if count <= room => return count as i32,
                Ok(count) => room = count,
                Err(_) => return -1,
            }
            self.objects.resize(room.max(self.objects.len()), 0);
        }
    }

    /// Where the values of the last `read_all` are.
    #[wasm_bindgen(js_name = valuesAddress)]
    pub fn values_address(&mut self) -> usize {
        self.buffer.address()
    }

    /// Where the ids of the last `read_all` are.
    #[wasm_bindgen(js_name = objectsAddress)]
    pub fn objects_address(&self) -> usize {
        self.objects.as_ptr().expose_provenance()
    }

    pub fn sees(&self, object: u64, state: u32, field: u32) -> Result<bool, Thrown> {
        Ok(self.client.sees(object, state, field)?)
    }

    #[wasm_bindgen(js_name = canSet)]
    pub fn can_set(&self, object: u64, state: u32) -> Result<bool, Thrown> {
        Ok(self.client.can_set(object, state)?)
    }

    pub fn set(&mut self, object: u64, state: u32, size: usize) -> Result<(), Thrown> {
        Ok(self.client.set(object, state, self.buffer.first(size)?)?)
    }

    pub fn teleport(&mut self, object: u64) -> Result<(), Thrown> {
        Ok(self.client.connection_mut().teleport(NetId::from_bits(object)).map_err(Error::from)?)
    }

    pub fn input(&mut self, input: u32, size: usize) -> Result<u32, Thrown> {
        Ok(self.client.input(input, self.buffer.first(size)?)?)
    }

    pub fn call(&mut self, rpc: u32, object: u64, client: u32, group: u32, size: usize) -> Result<u64, Thrown> {
        Ok(self.client.call(rpc, Destination { object, client, group }, self.buffer.first(size)?)?)
    }

    pub fn reply(&mut self, request: u64, rpc: u32, size: usize) -> Result<(), Thrown> {
        Ok(self.client.reply(request, rpc, self.buffer.first(size)?)?)
    }
}
