//! Owners: what they write, what they are told, and what becomes of their objects.

mod corrections;
mod fixture;
mod hidden;
mod hostile;
mod leaving;
mod notify;
mod ordering;
mod random;
mod writes;
