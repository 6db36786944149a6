//! Measures the worst tick while a very large call or list is under way, beside ordinary moving objects.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use netschema_runtime::{Client, NetId, Server, ServerConfig};
use netschema_workload::{Report, Workload, World};

use crate::session::Session;

mod schema {
    netschema_runtime::include_schema!("stalls");
}

use schema::{ByteList, Place, ShareBytes, ShareTiles, ShareWords, Tile, TileList, WordList};
use schema::{Stalls, StallsClientRpc, UploadBytes, UploadTiles, UploadWords};

const CALL_BYTES: usize = 4_000_000;
const LIST_BYTES: usize = 400_000;

/// How long one transfer may take.
const PATIENCE_TICKS: usize = 10_000;

#[derive(Parser)]
pub(crate) struct Options {
    /// Runs only these cases [default: all]
    cases: Vec<Case>,
    /// Clients
    #[arg(long, value_name = "N", default_value = "100")]
    clients: NonZeroUsize,
    /// The size of the call and of the list, as a share of 4 MB and of 400 kB
    #[arg(long, value_name = "PERCENT", default_value = "100", value_parser = clap::value_parser!(u8).range(1..=100))]
    size: u8,
    /// Print one line of JSON instead of a table
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// One client makes a call for the server
    Call,
    /// One client makes a call that is relayed to all
    Relay,
    /// All clients join a world that has a long list
    Join,
    /// The server replaces every element of a list that all clients have
    Replace,
}

/// The names of a case's worst and median tick, for bytes, words and tiles.
macro_rules! names {
    ($case:literal) => {
        [names!($case, "bytes"), names!($case, "u32s"), names!($case, "structs")]
    };
    ($case:literal, $element:literal) => {
        [concat!($case, "_", $element, "_worst"), concat!($case, "_", $element, "_median")]
    };
}

/// What a list is made of.
trait Element: Clone + PartialEq {
    /// Its encoded size.
    const BYTES: usize;

    fn random(rng: &mut fastrand::Rng) -> Self;
    fn call(client: &mut Client<Stalls>, items: Vec<Self>, is_relayed: bool) -> Result<()>;
    fn relayed(call: &StallsClientRpc) -> Option<&[Self]>;
    fn spawn(server: &mut Server<Stalls>, items: Vec<Self>) -> Result<NetId>;
    fn set(server: &mut Server<Stalls>, id: NetId, items: Vec<Self>) -> Result<()>;
    fn get(client: &Client<Stalls>, id: NetId) -> Option<Vec<Self>>;
    fn has_changed(client: &Client<Stalls>) -> bool;
}

macro_rules! elements {
    ($($element:ty: $bytes:literal, $list:ident, $upload:ident, $share:ident, $random:expr;)*) => {$(
        impl Element for $element {
            const BYTES: usize = $bytes;

            fn random(rng: &mut fastrand::Rng) -> Self {
                $random(rng.u32(..))
            }

            fn call(client: &mut Client<Stalls>, items: Vec<Self>, is_relayed: bool) -> Result<()> {
                if is_relayed { $share { items }.send(client) } else { $upload { items }.send(client) }?;
                Ok(())
            }

            fn relayed(call: &StallsClientRpc) -> Option<&[Self]> {
                if let StallsClientRpc::$share(call) = call { Some(&call.args.items) } else { None }
            }

            fn spawn(server: &mut Server<Stalls>, items: Vec<Self>) -> Result<NetId> {
                Ok(server.spawn(&($list { items },))?)
            }

            fn set(server: &mut Server<Stalls>, id: NetId, items: Vec<Self>) -> Result<()> {
                Ok(server.set(id, &$list { items })?)
            }

            fn get(client: &Client<Stalls>, id: NetId) -> Option<Vec<Self>> {
                client.get::<$list>(id).map(|list| list.items)
            }

            fn has_changed(client: &Client<Stalls>) -> bool {
                client.changed::<$list>().next().is_some()
            }
        }
    )*};
}

elements! {
    u8: 1, ByteList, UploadBytes, ShareBytes, |bits| bits as u8;
    u32: 4, WordList, UploadWords, ShareWords, std::convert::identity;
    Tile: 3, TileList, UploadTiles, ShareTiles, tile;
}

fn tile(bits: u32) -> Tile {
    Tile { kind: bits as u16, height: (bits >> 16) as u8 % 101, is_lit: bits >> 31 == 1 }
}

pub(crate) fn run(options: &Options) -> Result<Report> {
    let mut figures = Vec::new();
    for &case in if options.cases.is_empty() { Case::value_variants() } else { &options.cases } {
        let names = match case {
            Case::Call => names!("call"),
            Case::Relay => names!("relay"),
            Case::Join => names!("join"),
            Case::Replace => names!("replace"),
        };
        for ([worst, median], measure) in names.into_iter().zip([measure::<u8>, measure::<u32>, measure::<Tile>]) {
            let mut ticks = measure(case, options).with_context(|| format!("while measuring {worst}"))?;
            ticks.sort_unstable();
            let ms = |index: usize| ticks[index].as_secs_f64() * 1e3;
            figures.extend([(worst, ms(ticks.len() - 1)), (median, ms(ticks.len() / 2))]);
        }
    }
    Ok(Report(figures))
}

/// The server's time in each tick, from the start of a transfer until everyone who is to get it has it.
fn measure<T: Element>(case: Case, options: &Options) -> Result<Vec<Duration>> {
    let (clients, is_call) = (options.clients.get(), matches!(case, Case::Call | Case::Relay));
    let count = if is_call { CALL_BYTES } else { LIST_BYTES } * usize::from(options.size) / 100 / T::BYTES;
    let mut rng = fastrand::Rng::with_seed(1);
    let [first, items]: [Vec<T>; 2] = std::array::from_fn(|_| (0..count).map(|_| T::random(&mut rng)).collect());

    let mut session = Session::<Stalls>::new(clients, ServerConfig::new(), &Parser::parse_from(["stalls"]))?;
    let mut world = World::new(Workload::CROWD);
    let places = world.objects.iter().map(|object| session.server.spawn(&(Place { position: object.position },)));
    let ids = places.collect::<Result<Vec<NetId>, _>>()?;
    let (list, mut replacement) = match case {
        Case::Call | Case::Relay => (None, None),
        Case::Join => (Some(T::spawn(&mut session.server, items.clone())?), None),
        Case::Replace => (Some(T::spawn(&mut session.server, first)?), Some(items.clone())),
    };
    if case != Case::Join {
        session.settle()?;
    }
    if is_call {
        T::call(&mut session.clients[0], items.clone(), case == Case::Relay)?;
    }

    let (mut ticks, mut has_items) = (Vec::new(), vec![case == Case::Call; clients]);
    while has_items.contains(&false) || session.server_calls < usize::from(is_call) {
        if ticks.len() == PATIENCE_TICKS {
            bail!("the transfer has not ended after {PATIENCE_TICKS} ticks");
        }
        world.step();
        let write = |server: &mut Server<Stalls>| {
            list.zip(replacement.take()).map_or(Ok(()), |(list, items)| T::set(server, list, items))?;
            let mut places = ids.iter().zip(&world.objects);
            Ok(places.try_for_each(|(&id, object)| server.set(id, &Place { position: object.position }))?)
        };
        let play = |index: usize, client: &mut Client<Stalls>, calls: &[StallsClientRpc]| {
            let held = list.filter(|_| T::has_changed(client)).and_then(|list| T::get(client, list));
            for arrived in calls.iter().filter_map(T::relayed).chain(held.as_deref()) {
                ensure!(arrived == items, "client {index} got other elements than were sent");
                has_items[index] = true;
            }
            Ok(())
        };
        ticks.push(session.tick_with(write, play)?.server);
    }

    session.settle()?;
    ensure!(session.server_calls == usize::from(is_call), "a reliable call did not run once");
    for (&id, object) in ids.iter().zip(&world.objects) {
        let is_near = |held: Place| held.position.iter().zip(object.position).all(|(a, b)| (a - b).abs() < 0.0052);
        ensure!(
            session.clients.iter().all(|client| client.get(id).is_some_and(is_near)),
            "{id} differs from the simulation"
        );
    }
    Ok(ticks)
}
