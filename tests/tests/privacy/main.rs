//! Nothing that is hidden becomes visible as a side effect, and a call reaches those whom it was made for.

mod game;
mod links;
mod recipients;
mod rules;
mod targets;
