//! A small co-op game with one of everything that a live game needs.

use std::collections::{BTreeMap, BTreeSet};

use netschema_runtime::{Input, Object, Replicated, Rpc, protocol};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Place {
    #[net(each(range = -1000..=1000), position)]
    pub at: [i16; 2],
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    #[net(notify)]
    pub score: u32,
    #[net(audience = owner)]
    pub ammo: u32,
    #[net(audience = party)]
    pub plan: u32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub struct Aim {
    pub angle: u16,
    #[net(max = 8, notify_elements)]
    pub marks: BTreeSet<u8>,
}

#[derive(Object, Clone, Debug, Default, PartialEq)]
pub struct Hero {
    pub place: Place,
    pub sheet: Sheet,
    pub aim: Aim,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Chest {
    #[net(max = 4000, audience = looters, notify_elements)]
    pub items: Vec<u16>,
    #[net(max = 8, notify_elements)]
    pub locks: BTreeMap<u8, u8>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Door(pub u32);

#[derive(Input, Clone, Debug, Default, PartialEq)]
pub struct Pad(pub u8);

#[derive(Rpc, Clone, Debug)]
#[net(global, from = any, to = party, reliable)]
pub struct Chat(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(global, to = client, reliable, channel = flow)]
pub struct Notice(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = all, reliable, out_of_view = drop, channel = flow)]
pub struct Fanfare(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = owner, reliable)]
pub struct Reward(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = looters, reliable, out_of_view = drop)]
pub struct Rattle(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(to = client, reliable, out_of_view = queue)]
pub struct Hint(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(global, from = any, to = server, reliable)]
pub struct Order(pub u32);

#[derive(Rpc, Clone, Debug)]
#[net(from = any, to = server, reliable, returns = u32)]
pub struct Inspect(pub u32);

protocol! {
    pub Camp {
        objects: [Hero], states: [Place, Sheet, Aim, Chest, Door], inputs: [Pad], audiences: [looters, party],
        rpcs: [Chat, Notice, Fanfare, Reward, Rattle, Hint, Order, Inspect],
    }
}
