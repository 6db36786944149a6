//! Reads the options of `connect`.

use std::time::Duration;

use netschema_bindings::ErrorCode;
use netschema_runtime::transport::browser::BrowserOptions;
use netschema_runtime::{ClientConfig, SeatToken};
use wasm_bindgen::prelude::*;

use crate::error::Thrown;

#[wasm_bindgen]
extern "C" {
    /// The options as `connect.ts` has checked them, with bytes in the place of text.
    #[wasm_bindgen(typescript_type = "import('../options.js').CheckedOptions")]
    pub type Options;
    #[wasm_bindgen(method, getter, js_name = webTransport)]
    fn web_transport(this: &Options) -> Option<String>;
    #[wasm_bindgen(method, getter, js_name = webSocket)]
    fn web_socket(this: &Options) -> Option<String>;
    #[wasm_bindgen(method, getter, js_name = certificateHashes)]
    fn certificate_hashes(this: &Options) -> Vec<u8>;
    #[wasm_bindgen(method, getter)]
    fn credentials(this: &Options) -> Vec<u8>;
    #[wasm_bindgen(method, getter, js_name = seatToken)]
    fn seat_token(this: &Options) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, getter)]
    fn timeout(this: &Options) -> Option<f64>;
    #[wasm_bindgen(method, getter, js_name = requestTimeout)]
    fn request_timeout(this: &Options) -> Option<f64>;
    #[wasm_bindgen(method, getter, js_name = renderMargin)]
    fn render_margin(this: &Options) -> Option<u32>;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn reconnect(this: &Options) -> bool;
}

/// A page shares 4 GiB of address space between all its clients, and running out of it cannot be caught.
const MAX_STATE_BYTES: usize = 512 << 20;

impl Options {
    pub(crate) fn transport(&self) -> BrowserOptions {
        let hashes = self.certificate_hashes();
        let mut options =
            hashes.as_chunks().0.iter().copied().fold(BrowserOptions::new(), BrowserOptions::certificate_hash);
        if let Some(url) = self.web_transport() {
            options = options.web_transport(url);
        }
        if let Some(url) = self.web_socket() {
            options = options.web_socket(url);
        }
        options
    }

    pub(crate) fn config(&self) -> Result<ClientConfig, Thrown> {
        let mut config = ClientConfig::new().credentials(self.credentials()).max_state_bytes(MAX_STATE_BYTES);
        if let Some(bytes) = self.seat_token() {
            let invalid =
                |_| Thrown::new(ErrorCode::InvalidArgument, "`seatToken` is not a token from `client.seatToken`");
            config = config.seat_token(SeatToken::from_bytes(bytes.try_into().map_err(invalid)?));
        }
        if let Some(timeout) = self.timeout() {
            config = config.timeout(duration("timeout", timeout)?);
        }
        if let Some(timeout) = self.request_timeout() {
            config = config.request_timeout(duration("requestTimeout", timeout)?);
        }
        if let Some(ticks) = self.render_margin() {
            config = config.render_margin(ticks);
        }
        Ok(config)
    }
}

/// The bound is that of the browser's own timers.
pub(crate) fn duration(name: &str, milliseconds: f64) -> Result<Duration, Thrown> {
    if (0.0..=i32::MAX.into()).contains(&milliseconds) {
        return Ok(Duration::from_micros((milliseconds * 1e3) as u64));
    }
    Err(Thrown::new(ErrorCode::InvalidArgument, format_args!("`{name}` must be from 0 to {} milliseconds", i32::MAX)))
}
