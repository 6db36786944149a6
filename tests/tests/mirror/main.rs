//! An origin and its edges, on a bus in memory whose faults a seed picks.

mod calls;
mod faults;
mod ids;
mod interest;
mod joins;
mod privacy;
mod random;
mod snapshots;
