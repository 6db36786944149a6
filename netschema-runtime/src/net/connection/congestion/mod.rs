//! Congestion control: finds the rate that a connection's link can carry.
//!
//! The design starts from Google Congestion Control (GCC), which was made for real-time media. One detector watches for
//! growing delay, with a threshold that follows the jitter, and another watches for loss. Either can start a backoff to
//! a share of the rate at which packets were delivered. The rate then grows slowly near that capacity and quickly far
//! from it. The design departs from GCC in these ways:
//!
//! - Delay is taken from round-trip times. Peers read packets once a tick or frame, so arrival times would be no finer.
//! - Loss counts only if it falls on the ends of bursts (see [`loss`]). GCC tolerates 10% of loss, which is too much
//!   for a policer and too little for a bad radio link.
//! - A backoff drains the queue that it found, as in BBR, and is undone if the delay does not respond.
//! - Growth depends on the time since the backoff and not on the round-trip time, as in H-TCP. Senders that back off
//!   together then gain equal amounts, so their shares converge.
//! - The bytes in flight are bounded, as in BBR, which limits the harm done before a backoff.
//!
//! Rates are in bytes a second and times are in seconds. A tick is one call of `send`, which on a client is a frame.
//!
//! Each constant's comment says what it is for. Its exact value is tuned against the test suites `congestion` and
//! `simulation`, so run both after any change.

mod backoff;
mod controller;
mod delay;
mod interval;
mod loss;

pub(super) use controller::Controller;
pub(super) use interval::Feedback;
pub(super) use loss::is_pair;
