//! A game in which every value can be checked by whoever gets it, so that nothing need be remembered.

use netschema_runtime::{Input, NetId, Replicated, Rpc, Tick, Token};

/// All of it follows from the object's id and the tick in which it was written.
#[derive(Replicated, Clone, Debug, PartialEq)]
pub struct Stamp {
    pub tick: Tick,
    me: NetId,
    #[net(max = 30)]
    label: Token,
    #[net(max = 500)]
    trail: Vec<u32>,
}

impl Stamp {
    pub fn of(me: NetId, tick: Tick) -> Self {
        // Some labels stay in use. Each of the rest comes back after its id has gone to another.
        let label = if tick.0.is_multiple_of(8) { tick.0 % 56 } else { tick.0 % 5001 };
        // Now and then it is too large for a packet.
        let len = if tick.0.is_multiple_of(211) { 500 } else { tick.0 % 4 };
        let trail = (0..len).map(|place| (tick.0 + place).wrapping_mul(0x9E37_79B9) as u32).collect();
        Self { tick, me, label: format!("label {label:04}").as_str().into(), trail }
    }
}

/// Is in steady motion, and so is coded against the ticks before.
#[derive(Replicated, Clone, Debug, PartialEq)]
pub struct Drifter(u16);

impl Drifter {
    pub fn at(tick: Tick) -> Self {
        Self((tick.0 * 7) as u16)
    }
}

/// Is teleported to and fro, and so is never to be seen on the way.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Jumper(#[net(interpolate)] pub f32);

/// The owner counts up, and the server starts a new era by overruling it.
#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
#[net(authority = owner)]
pub struct Tally {
    pub era: u64,
    pub count: u64,
}

/// The newest tick that was due when it was given, or 0 for the first, which starts the clock.
#[derive(Input, Clone, Debug, Default, PartialEq)]
pub struct Stick(pub Tick);

/// Calls of each type are numbered, from 0 on each connection.
#[derive(Rpc, Clone, Debug)]
#[net(to = owner, reliable)]
pub struct Down(pub u64);

/// Made after the tally that it holds was written.
#[derive(Rpc, Clone, Debug)]
#[net(to = server, reliable)]
pub struct Up {
    pub number: u64,
    pub era: u64,
    pub count: u64,
}

#[derive(Rpc, Clone, Debug)]
#[net(to = server, unreliable, global)]
pub struct Blip(pub u64);

/// Made on an object just before it ends, with its id.
#[derive(Rpc, Clone, Debug)]
#[net(to = all, reliable, out_of_view = drop)]
pub struct Knell(pub NetId);

/// Requests, whose reply is their own number.
#[derive(Rpc, Clone, Debug)]
#[net(to = server, reliable, global, returns = u64)]
pub struct AskServer(pub u64);

#[derive(Rpc, Clone, Debug)]
#[net(to = client, reliable, global, returns = u64)]
pub struct AskClient(pub u64);

netschema_runtime::protocol! {
    pub Soak {
        states: [Stamp, Drifter, Jumper, Tally],
        rpcs: [Down, Up, Blip, Knell, AskServer, AskClient],
        inputs: [Stick],
    }
}
