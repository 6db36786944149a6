//! Every state of each schema, edited at random, crosses a rough link whole.

use netschema_runtime::Protocol;
use netschema_runtime::visit::{Rpcs, States};
use netschema_tests::seeds;

use crate::parity::schema::Everything;
use crate::real::blocks::Blocks;
use crate::real::sandbox::Sandbox;
use crate::real::shooter::Shooter;
use crate::trial::{self, Lenient, Trial};
use crate::types::schema::Types;

fn assert_every_state_arrives<P>()
where
    P: Protocol + States<Trial<P>> + for<'a> Rpcs<Lenient<'a, P>>,
{
    for seed in seeds(0..2) {
        println!("seed {seed}");
        assert_eq!(trial::run::<P>(seed), [""; 0], "these states never changed");
    }
}

#[test]
fn flags_sets_tuples_durations_and_defaults() {
    assert_every_state_arrives::<Types>();
}

#[test]
fn every_type_and_attribute() {
    assert_every_state_arrives::<Everything>();
}

#[test]
fn rates_singletons_positions_and_kinds() {
    mod schema {
        netschema_runtime::include_schema!("attributes");
    }
    assert_every_state_arrives::<schema::Game>();
}

#[test]
fn the_shooter() {
    assert_every_state_arrives::<Shooter>();
}

#[test]
fn the_block_world() {
    assert_every_state_arrives::<Blocks>();
}

#[test]
fn the_physics_sandbox() {
    assert_every_state_arrives::<Sandbox>();
}
