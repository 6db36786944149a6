//! Clock synchronization: a client's three clocks.
//!
//! The server clock estimates the server's present. The render clock runs behind it, by as long as updates take to
//! arrive. The input clock runs ahead of it, by as long as inputs take. All three count the server's ticks, with a
//! fraction, and all three are offsets from one [estimate](estimator) of when those ticks arrive.
//!
//! Each constant's comment says what it is for. Its exact value is tuned against the test suites `time` and
//! `simulation`, so run both after any change.

mod downlink_clocks;
mod estimator;
mod frames;
mod input_clock;
mod slew;
mod timing;
mod window;

pub(super) use timing::Timing;
