//! The code that schemas compile to.

mod anywhere;
mod attributes;
mod derived;
mod lossy;
mod mixing;
mod parity;
mod project;
mod random;
mod real;
mod upstream;
