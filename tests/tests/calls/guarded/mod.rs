//! The whole table once more, with `on` and `rate` wherever they may stand.

macro_rules! declare {
    ($name:ident [$($reply:tt)*] to = $to:tt, from = server, global $($rest:tt)*) => {
        declare!(@ $name $($reply)* to = $to, from = server, global $($rest)*);
    };
    ($name:ident [$($reply:tt)*] to = $to:tt, from = $from:tt, global $($rest:tt)*) => {
        declare!(@ $name $($reply)* rate = 1, to = $to, from = $from, global $($rest)*);
    };
    ($name:ident [$($reply:tt)*] to = $to:tt, from = server $($rest:tt)*) => {
        declare!(@ $name $($reply)* on = Unit, to = $to, from = server $($rest)*);
    };
    ($name:ident [$($reply:tt)*] $($attribute:tt)*) => {
        declare!(@ $name $($reply)* on = Health, rate = 1, $($attribute)*);
    };
    (@ $name:ident $($attribute:tt)*) => {
        #[derive(Rpc)]
        #[net($($attribute)*)]
        pub struct $name {
            n: u32,
        }
    };
}

#[path = "../combinations.rs"]
mod combinations;
#[path = "../table.rs"]
mod table;
