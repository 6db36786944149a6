//! A state and a call of each kind.

use netschema_runtime::{Input, Replicated, Rpc, Token};

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Place(#[net(each(range = -30000..=30000), position)] pub [i16; 2]);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    #[net(notify, interpolate)]
    pub health: f32,
    #[net(audience = owner | guild, max = 8)]
    pub items: Vec<u8>,
    #[net(max = 20)]
    pub title: Token,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub struct Aim(#[net(notify)] pub u8);

#[derive(Input, Clone, Debug, Default, PartialEq)]
pub struct Stick(pub u8);

macro_rules! calls {
    ($($name:ident [$($attribute:tt)*];)*) => {
        $(
            #[derive(Rpc, Clone, Debug)]
            #[net($($attribute)*)]
            pub struct $name(#[net(max = 2000)] pub Vec<u8>);
        )*

        netschema_runtime::protocol! {
            pub Steady { states: [Place, Sheet, Aim], rpcs: [$($name),*], inputs: [Stick], audiences: [guild] }
        }
    };
}

calls! {
    Hit [to = all, reliable, out_of_view = drop];
    Spark [to = all, unreliable];
    Toll [to = all, reliable, out_of_view = deliver, channel = bells];
    Unlock [to = others, reliable, out_of_view = queue, expires = 1];
    Warn [to = owner, reliable, unordered];
    Rally [to = guild, reliable, out_of_view = drop];
    Chat [to = others, from = any, reliable, global];
    Poke [to = server, from = any, reliable];
    Wave [to = server, from = any, unreliable];
    Taunt [to = server, reliable, global, rate = 2, burst = 3];
    Buy [to = server, reliable, global, returns = u32];
    Beg [to = server, reliable, global, returns = u32, timeout = 1];
    Trade [to = client, from = any, reliable, global, returns = u32];
    Nag [to = client, from = any, reliable, global, returns = u32, timeout = 1];
}
