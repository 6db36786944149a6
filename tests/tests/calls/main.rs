//! Calls, between a server and its clients on simulated links.

mod cases;
mod checks;
mod combinations;
mod delivery;
mod game;
mod order;
mod pressure;
mod requests;
mod routing;
mod senseless;
mod table;
mod view;
