//! Turns the client's errors into the package's exceptions.

use netschema_bindings::{Error, ErrorCode};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../errors.js")]
extern "C" {
    #[wasm_bindgen(js_name = errorOf)]
    fn error_of(code: i32, message: &str) -> JsValue;
}

/// An error that JavaScript gets as a `NetschemaError`.
pub struct Thrown(Error);

impl Thrown {
    pub(crate) fn new(code: ErrorCode, message: impl std::fmt::Display) -> Self {
        Self(Error::new(code, message))
    }
}

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        error_of(error.code as i32, &error.message)
    }
}
