//! A later build of the live game, which joins the earlier one and loads its saves.

use netschema_runtime::{Object, Replicated, protocol};
use netschema_tests::live::{Aim, Door, Order};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Place {
    #[net(each(range = -30_000..=30_000), position)]
    pub at: [i32; 2],
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(was = Sheet)]
pub struct Record {
    #[net(was = score)]
    pub points: u64,
    #[net(audience = owner)]
    pub ammo: u32,
    pub medals: u8,
}

#[derive(Object, Clone, Debug, Default, PartialEq)]
pub struct Hero {
    pub place: Place,
    pub record: Record,
    pub aim: Aim,
}

protocol! {
    pub Patched { objects: [Hero], states: [Place, Record, Aim, Door], audiences: [looters, party], rpcs: [Order] }
}
