//! netschema's client as a C library. `include/netschema.h` states the rules that every function shares.

#![expect(unsafe_code, reason = "this crate is the C boundary")]
#![expect(unreachable_pub, reason = "the linker exports the functions, and cbindgen finds them by their `pub`")]

#[cfg(target_endian = "big")]
compile_error!("the plain format is little-endian, so C structs would not match it on this target");

mod boundary;
mod config;
mod connection;
mod handles;
mod prediction;
mod values;
