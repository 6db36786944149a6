//! One day at the outpost. Each scene acts, waits for what must follow, and fails if it does not.

use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use netschema_runtime::transport::quic::{Identity, QuicServer, Trust};
use netschema_runtime::{Protocol, Ticker};

use crate::bot::Bot;
use crate::released::{Open, Say, Take};
use crate::{patched, released};

const NAMES: [&str; 4] = ["Ada", "Brom", "Cleo", "Sam"];
const ADA: usize = 0;
const BROM: usize = 1;
const SAM: usize = 3;

/// How long a scene waits for anything.
const PATIENCE: Duration = Duration::from_secs(20);

/// A server of either build.
pub(crate) trait Host {
    fn tick(&mut self, now: Instant) -> Result<()>;
    fn change_map(&mut self) -> Result<()>;
    fn save_and_shut_down(&mut self, path: &Path) -> Result<()>;
    fn has_shut_down(&self) -> bool;
}

struct Stage<H> {
    host: H,
    bots: Vec<Bot>,
    ticker: Ticker,
}

pub(crate) fn play() -> Result<()> {
    let (folder, identity) = (tempfile::tempdir()?, Identity::self_signed()?);
    let (save, trust) = (folder.path().join("outpost.netsave"), Trust::pinned(identity.hash()));
    let transport = QuicServer::bind("127.0.0.1:0", &identity)?;
    let address = transport.local_addr();

    let mut stage = Stage::open(released::host::Game::start(transport, &save)?, address, &trust)?;
    stage.forged_ticket(address, &trust)?;
    stage.party_chat()?;
    stage.chest()?;
    stage.bolt()?;
    stage.dropped_connection()?;
    stage.next_map()?;
    stage.shut_down(&save)?;

    println!("The server comes back as a patched build, on the same address.");
    let host = patched::host::Game::start(QuicServer::bind(address, &identity)?, &save)?;
    let mut stage = Stage::open(host, address, &trust)?;
    let ada = &stage.bots[ADA];
    ensure!(ada.client.server_tables().fingerprint() == patched::Outpost::fingerprint(), "the server is not patched");
    ensure!(stage.host.sheet_of("Ada").is_some_and(|(_, sheet)| sheet.armor == 5), "the saved hero has no armor");
    ensure!(
        ada.hero_of("Ada").is_some_and(|(_, sheet)| sheet.gold == 10) && ada.chests().count() == 3,
        "the save has lost something"
    );
    stage.bolt()?;
    stage.shut_down(&save)
}

impl<H: Host> Stage<H> {
    fn open(host: H, address: SocketAddr, trust: &Trust) -> Result<Self> {
        println!("Three players and a spectator log in.");
        let bots = NAMES.into_iter().map(|name| Bot::connect(name, address, trust.clone())).collect::<Result<_>>()?;
        let mut stage = Self { host, bots, ticker: Ticker::new(30) };
        stage.until("all are in sync", |stage| {
            stage.counts("is in sync") == [1; 4] && stage.counts("sees a hero") == [3; 4]
        })?;
        Ok(stage)
    }

    /// How many entries of each bot's diary start with `entry`.
    fn counts(&self, entry: &str) -> Vec<usize> {
        self.bots.iter().map(|bot| bot.count(entry)).collect()
    }

    fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            let now = self.ticker.wait();
            ensure!(now < deadline, "it never came about that {what}");
            self.host.tick(now)?;
            for bot in &mut self.bots {
                let known = bot.diary.len();
                bot.frame(now)?;
                bot.diary[known..].iter().for_each(|entry| println!("    {} {entry}", bot.name));
            }
        }
        Ok(())
    }

    fn wait(&mut self, duration: Duration) -> Result<()> {
        let end = Instant::now() + duration;
        self.until("time passes", |_| Instant::now() >= end)
    }

    fn forged_ticket(&mut self, address: SocketAddr, trust: &Trust) -> Result<()> {
        println!("Someone tries a forged ticket on the full server.");
        self.bots.push(Bot::connect("Mallory", address, trust.clone())?);
        self.until("the ticket is refused", |stage| stage.counts("is disconnected: refused") == [0, 0, 0, 0, 1])?;
        self.bots.pop();
        Ok(())
    }

    fn party_chat(&mut self) -> Result<()> {
        println!("Ada speaks to her party, and the spectator tries to.");
        for bot in [ADA, SAM] {
            Say { text: "to the chest".to_owned() }.send(&mut self.bots[bot].client, 1)?;
        }
        self.wait(Duration::from_secs(1))?;
        self.until("only the party hears", |stage| {
            stage.counts("hears") == [1, 1, 0, 0] && stage.counts("is told") == [0, 0, 0, 1]
        })
    }

    fn chest(&mut self) -> Result<()> {
        println!("Ada opens a chest and takes a purse. The spectator looks over her shoulder.");
        let (chest, _) = self.bots[ADA].chests().next().context("the map has no chest")?;
        Open.send(&mut self.bots[ADA].client, chest)?;
        let purses = |bot: &Bot| bot.chests().map(|(_, stock)| stock.purses.len()).sum::<usize>();
        self.until("the two see the purses", |stage| stage.bots.iter().map(purses).eq([3, 0, 0, 3]))?;
        Take.send(&mut self.bots[ADA].client, chest)?;
        let gold = |bot: &Bot| bot.hero_of("Ada").map_or(0, |(_, sheet)| sheet.gold);
        self.until("the two see her gold", |stage| {
            stage.bots.iter().map(gold).eq([10, 0, 0, 10]) && stage.counts("sees a purse of 10") == [1, 0, 0, 1]
        })
    }

    fn bolt(&mut self) -> Result<()> {
        println!("Ada walks and fires.");
        self.bots[ADA].controls.walk = 1;
        self.wait(Duration::from_secs(1))?;
        (self.bots[ADA].controls.walk, self.bots[ADA].controls.fire) = (0, true);
        self.until("all see the bolt", |stage| {
            stage.counts("sees its predicted bolt") == [1, 0, 0, 0] && stage.counts("sees a bolt") == [0, 1, 1, 1]
        })
    }

    fn dropped_connection(&mut self) -> Result<()> {
        println!("Brom's network goes down for a while.");
        let id = self.bots[BROM].client.id();
        self.bots[BROM].plug.set_pulled(true);
        self.until("Brom notices", |stage| stage.bots[BROM].client.is_reconnecting())?;
        self.wait(Duration::from_secs(1))?;
        self.bots[BROM].plug.set_pulled(false);
        self.until("Brom is in sync again", |stage| stage.counts("is in sync") == [1, 2, 1, 1])?;

        let brom = &mut self.bots[BROM];
        let owner = brom.hero_of("Brom").and_then(|(hero, _)| brom.client.owner(hero));
        ensure!(brom.client.id() == id && owner == id && brom.count("sees a hero") == 3, "Brom has lost his seat");
        Say { text: "I am back".to_owned() }.send(&mut brom.client, 1)?;
        self.until("he is still in the party", |stage| stage.counts("hears") == [2, 2, 0, 0])
    }

    fn next_map(&mut self) -> Result<()> {
        println!("The map changes, and loading it takes longer than the timeout.");
        self.host.change_map()?;
        self.until("all are in sync again", |stage| stage.counts("is in sync") == [2, 3, 2, 2])?;
        ensure!(
            self.counts("is held") == [1; 4] && self.counts("has lost") == [0, 1, 0, 0],
            "loading has cost a connection"
        );
        ensure!(self.bots.iter().all(|bot| bot.chests().count() == 3), "someone lacks the new map");
        Ok(())
    }

    fn shut_down(mut self, save: &Path) -> Result<()> {
        println!("The server saves and shuts down.");
        self.host.save_and_shut_down(save)?;
        self.until("the server is done", |stage| stage.host.has_shut_down())?;
        let farewell =
            ["reads: back in a moment", "is disconnected: the server has shut down: patch"].map(str::to_owned);
        ensure!(self.bots.iter().all(|bot| bot.diary.ends_with(&farewell)), "someone has missed the announcement");
        Ok(())
    }
}
