use std::collections::HashSet;
use std::num::NonZero;
use std::time::Duration;

use netschema_runtime::{Replicated, protocol};

#[derive(Replicated)]
struct Tree {
    #[net(max = 2)]
    children: Vec<(u8, Box<Tree>)>,
}

#[derive(Replicated)]
enum Chain {
    End,
    Link(Option<Box<Self>>),
}

#[derive(Replicated)]
struct NoMax(HashSet<u8>);

#[derive(Replicated)]
struct PastTheEnd(#[net(elements(2(bits = 3)))] (u8, u8));

#[derive(Replicated)]
struct Unnumbered(#[net(elements(bits = 3))] (u8, u8));

#[derive(Replicated)]
struct Negative(#[net(range = -1..=1, step = 0.5)] Duration);

#[derive(Replicated)]
struct Zero(#[net(default = 0)] NonZero<i8>);

#[derive(Replicated)]
struct Short(#[net(default = [1, 2])] [u8; 3]);

bitflags::bitflags! {
    #[derive(Replicated)]
    #[net(flags)]
    struct Masked: u8 {
        const LOW = 0x0F;
    }
}

protocol! { Game { states: [#[allow(unused)] Short] } }

fn main() {}
