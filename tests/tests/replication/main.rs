//! State, interest and connections, each through the public API on simulated links.

mod budget;
mod cache;
mod churn;
mod connections;
mod events;
mod fields;
mod handlers;
mod hostile;
mod interest;
mod large;
mod levels;
mod links;
mod lists;
mod modify;
mod motion;
mod parallel;
mod state;
mod stats;
mod tokens;
