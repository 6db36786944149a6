//! The code that schemas compile to.

mod anywhere;
mod derived;
mod lossy;
mod mixing;
mod parity;
mod project;
mod random;
mod real;
