//! The code that schemas compile to.

mod anywhere;
mod arithmetic;
mod attributes;
mod derived;
mod example;
mod external;
mod large;
mod lossy;
mod mixing;
mod parity;
mod project;
mod random;
mod real;
mod trial;
mod types;
mod upstream;

/// The root of this repository.
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
