//! The code that schemas compile to.

mod anywhere;
mod arithmetic;
mod attributes;
mod derived;
mod external;
mod lossy;
mod mixing;
mod parity;
mod project;
mod random;
mod real;
mod upstream;
