//! Calls, between a server and its clients on simulated links.

#![expect(clippy::duplicate_mod, reason = "`guarded` runs the table again with other declarations")]

/// Declares a row of the table as it is written.
macro_rules! declare {
    ($name:ident [$($reply:tt)*] $($attribute:tt)*) => {
        #[derive(Rpc)]
        #[net($($reply)* $($attribute)*)]
        pub struct $name {
            n: u32,
        }
    };
}

mod cases;
mod checks;
mod combinations;
mod delivery;
mod floods;
mod game;
mod guarded;
mod order;
mod pressure;
mod requests;
mod routing;
mod senseless;
mod table;
mod view;
