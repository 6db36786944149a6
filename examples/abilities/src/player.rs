//! A client's side of the game, which only takes notes.

use std::fmt;

use netschema_runtime::{Client, ClientEvent, ClientId, NetId};

use crate::schema::{Abilities, AbilitiesClientRpc, Cast, Vitals};

pub(crate) struct Player {
    pub name: &'static str,
    pub id: ClientId,
    seen: Vec<String>,
}

impl Player {
    pub(crate) fn new(name: &'static str, id: ClientId) -> Self {
        Self { name, id, seen: Vec::new() }
    }

    pub(crate) fn watch(&mut self, client: &mut Client<Abilities>) {
        while let Some(event) = client.poll_event() {
            self.seen.extend(describe(client, event));
        }
    }
}

fn describe(client: &Client<Abilities>, event: ClientEvent<Abilities>) -> Option<String> {
    let vitals = |hero: NetId| client.get::<Vitals>(hero);
    let name = |hero| vitals(hero).map_or_else(|| "someone out of sight".to_owned(), |vitals| vitals.name);
    Some(match event {
        ClientEvent::Spawned { id, .. } => format!("{} appears with {} health", name(id), vitals(id)?.health),
        ClientEvent::Rpc(AbilitiesClientRpc::Burn(call)) => {
            format!("{} burns for {}, down to {}", name(call.target), call.args.damage, vitals(call.target)?.health)
        }
        ClientEvent::Rpc(AbilitiesClientRpc::Smoke(call)) => format!("smoke rises from {}", name(call.target)),
        ClientEvent::Rpc(AbilitiesClientRpc::Scream(call)) => format!("{} screams", name(call.target)),
        ClientEvent::Rpc(AbilitiesClientRpc::Smoulder(call)) => format!("{} smoulders", name(call.target)),
        ClientEvent::Answered(answer) => match answer.get::<Cast>()? {
            Ok(damage) => format!("the spell did {damage} damage, and {} mana is left", vitals(answer.target())?.mana),
            Err(error) => error.to_string(),
        },
        _ => return None,
    })
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} saw:", self.name)?;
        (1..).zip(&self.seen).try_for_each(|(number, line)| writeln!(f, "{number:3}. {line}"))
    }
}
