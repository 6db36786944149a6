//! The server's side of the game.

use anyhow::{Context, Result};
use netschema_runtime::{Call, ClientId, NetId, Server, ServerEvent};

use crate::schema::{Abilities, AbilitiesServerRpc, Burn, Cast, Hero, Scream, Smoke, Smoulder, Vitals};

const COST: u8 = 60;
const DAMAGE: u8 = 35;

pub(crate) fn spawn_hero(server: &mut Server<Abilities>, name: &str, owner: ClientId) -> Result<NetId> {
    let hero = server.spawn(&Hero { vitals: Vitals { name: name.to_owned(), ..Vitals::default() } })?;
    server.set_owner(hero, Some(owner))?;
    Ok(hero)
}

/// The runtime has checked that the caller owns the caster. The victim is only an argument, so it is checked here.
pub(crate) fn may_cast(server: &Server<Abilities>, call: &Call<Cast>) -> bool {
    server.get::<Vitals>(call.target).is_some_and(|caster| caster.mana >= COST)
        && server.get::<Vitals>(call.args.victim).is_some()
}

pub(crate) fn serve(server: &mut Server<Abilities>) -> Result<()> {
    while let Some(event) = server.poll_event() {
        if let ServerEvent::Rpc(AbilitiesServerRpc::Cast(call)) = event {
            cast(server, &call)?;
        }
    }
    Ok(())
}

fn cast(server: &mut Server<Abilities>, call: &Call<Cast>) -> Result<()> {
    let victim = call.args.victim;
    update(server, call.target, |caster| caster.mana -= COST)?;
    update(server, victim, |victim| victim.health = victim.health.saturating_sub(DAMAGE))?;
    Burn { damage: DAMAGE }.send(server, victim)?;
    Smoke.send(server, victim)?;
    Scream.send(server, victim)?;
    Smoulder.send(server, victim)?;
    Ok(call.reply(server, &DAMAGE)?)
}

fn update(server: &mut Server<Abilities>, hero: NetId, change: impl FnOnce(&mut Vitals)) -> Result<()> {
    let mut vitals = server.get(hero).context("the validator has seen this hero")?;
    change(&mut vitals);
    Ok(server.set(hero, &vitals)?)
}
