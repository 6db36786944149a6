//! What the server holds and who may see it, kept plainly and worked out by brute force.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use netschema_runtime::{ClientId, NetId, Relevance, Tick};

use crate::schema::{Body, Pack, Pose, Stats};

#[derive(Clone, Debug)]
pub struct Thing {
    pub body: Body,
    /// Whether it has its body, and so a position. Only an object that was spawned from a tuple can lose that.
    pub has_body: bool,
    pub stats: Stats,
    pub pack: Option<Pack>,
    pub pose: Option<Pose>,
    /// The last tick in which the server overruled its owner. A write that was made on an older copy is void.
    pub overruled: Tick,
    /// Whether it has never had a state that could make it larger than a packet.
    pub is_small: bool,
    pub frozen: bool,
    pub spy: bool,
    pub aura_on: bool,
    pub owner: Option<ClientId>,
    pub parent: Option<NetId>,
    pub dependency: Option<NetId>,
    pub batch: Option<NetId>,
    pub team: Option<u32>,
    pub relevance: Relevance,
    pub radius: i32,
    pub rooms: Option<Vec<u64>>,
    pub mask: Option<u64>,
    pub priority: f32,
    /// The ticks between two updates, by its own rate.
    pub period: u64,
    /// How far it goes in each tick of a crowd's game.
    pub velocity: [i16; 2],
}

impl Thing {
    pub fn new(body: Body, stats: Stats) -> Self {
        Self {
            body,
            has_body: true,
            stats,
            pack: None,
            pose: None,
            overruled: Tick(0),
            is_small: true,
            frozen: false,
            spy: false,
            aura_on: true,
            owner: None,
            parent: None,
            dependency: None,
            batch: None,
            team: None,
            relevance: Relevance::Interest,
            radius: 0,
            rooms: None,
            mask: None,
            priority: 1.0,
            period: 1,
            velocity: [0; 2],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Eye {
    pub at: [i16; 2],
    pub follows: Option<NetId>,
    pub reach: i32,
    pub is_box: bool,
}

impl Eye {
    fn sees(&self, thing: &Thing) -> bool {
        let [x, y] = [0, 1].map(|axis| (i32::from(self.at[axis]) - i32::from(thing.body.at[axis])).abs());
        match self.is_box {
            true => (x - self.reach).max(0).pow(2) + (y - self.reach).max(0).pow(2) <= thing.radius.pow(2),
            false => x * x + y * y <= (self.reach + thing.radius).pow(2),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Player {
    pub eyes: Vec<Eye>,
    pub teams: Vec<u32>,
    pub rooms: Vec<u64>,
    pub mask: u64,
    pub forced: BTreeMap<NetId, bool>,
    /// The same for the objects that were in the batch of one that was shown or hidden.
    pub forced_with_batch: BTreeMap<NetId, bool>,
    pub is_held: bool,
}

impl Player {
    /// From its nearest eye.
    pub fn distance_to(&self, thing: &Thing) -> Option<f32> {
        let offset = |eye: &Eye, axis: usize| f32::from(eye.at[axis]) - f32::from(thing.body.at[axis]);
        self.eyes.iter().map(|eye| offset(eye, 0).hypot(offset(eye, 1))).reduce(f32::min).filter(|_| thing.has_body)
    }
}

/// How a handler was added to the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Absent,
    Handler,
    Filter,
}

/// A clone shares all that has not changed since.
#[derive(Clone, Debug)]
pub struct Model {
    pub things: Rc<BTreeMap<NetId, Rc<Thing>>>,
    pub players: Rc<BTreeMap<ClientId, Rc<Player>>>,
    /// Of proximity, rooms and bitmasks.
    pub roles: [Role; 3],
}

impl Model {
    pub fn things_mut(&mut self) -> &mut BTreeMap<NetId, Rc<Thing>> {
        Rc::make_mut(&mut self.things)
    }

    pub fn players_mut(&mut self) -> &mut BTreeMap<ClientId, Rc<Player>> {
        Rc::make_mut(&mut self.players)
    }

    pub fn thing(&mut self, id: NetId) -> &mut Thing {
        Rc::make_mut(self.things_mut().get_mut(&id).unwrap())
    }

    pub fn player(&mut self, id: ClientId) -> &mut Player {
        Rc::make_mut(self.players_mut().get_mut(&id).unwrap())
    }

    pub fn with_descendants(&self, id: NetId) -> Vec<NetId> {
        let children = self.things.iter().filter(|(_, thing)| thing.parent == Some(id));
        [id].into_iter().chain(children.flat_map(|(&child, _)| self.with_descendants(child))).collect()
    }

    /// An object, its parent and its batch's leader, theirs, and so on, but none above an object that `client` owns.
    fn with_leaders(&self, id: NetId, client: ClientId) -> Vec<NetId> {
        let thing = &self.things[&id];
        let leaders = [thing.parent, thing.batch].into_iter().flatten().filter(|_| thing.owner != Some(client));
        [id].into_iter().chain(leaders.flat_map(|leader| self.with_leaders(leader, client))).collect()
    }

    /// Gives the living members of a destroyed leader's batch the rules that they lack.
    pub fn inherit(&mut self, doomed: &BTreeSet<NetId>) {
        let is_heir = |(id, thing): &(&NetId, &Rc<Thing>)| {
            !doomed.contains(id) && thing.batch.is_some_and(|id| doomed.contains(&id))
        };
        let before = self.clone();
        for (&id, member) in before.things.iter().filter(is_heir) {
            let (mut above, mut next) = (Vec::from_iter(member.batch), 0);
            while let Some(thing) = above.get(next).map(|id| &before.things[id]) {
                next += 1;
                above.extend([thing.parent, thing.batch].into_iter().flatten());
            }
            let (thing, things) = (self.thing(id), above.iter().map(|id| &before.things[id]));
            if thing.relevance != Relevance::Always && things.clone().any(|up| up.relevance == Relevance::Owner) {
                thing.relevance = Relevance::Owner;
            }
            thing.rooms = thing.rooms.take().or_else(|| things.clone().find_map(|up| up.rooms.clone()));
            thing.mask = thing.mask.or_else(|| things.clone().find_map(|up| up.mask));
            for (&client, player) in before.players.iter() {
                let is_hidden =
                    |id| [&player.forced, &player.forced_with_batch].iter().any(|set| set.get(id) == Some(&false));
                if above.iter().any(is_hidden) {
                    let player = self.player(client);
                    player.forced_with_batch.insert(id, false);
                    player.forced.retain(|other, shown| *other != id || !*shown);
                }
            }
        }
    }

    pub fn batch_of(&self, id: NetId) -> Vec<NetId> {
        let leader = self.things[&id].batch.unwrap_or(id);
        self.things
            .iter()
            .filter(|(other, thing)| **other == leader || thing.batch == Some(leader))
            .map(|(&id, _)| id)
            .collect()
    }

    pub fn is_teammate(&self, client: ClientId, id: NetId) -> bool {
        self.things[&id].team.is_some_and(|team| self.players[&client].teams.contains(&team))
    }

    /// The stats that a client reads of an object in its foreground.
    pub fn stats_for(&self, client: ClientId, id: NetId) -> Stats {
        let thing = &self.things[&id];
        let (owns, mut stats) = (thing.owner == Some(client), thing.stats.clone());
        if owns {
            stats.bluff = 0;
        } else {
            (stats.ammo, stats.password) = Default::default();
        }
        if !owns && !self.is_teammate(client, id) {
            stats.plan.clear();
        }
        if !thing.aura_on {
            stats.aura.clear();
        }
        stats
    }

    /// What proximity, rooms and bitmasks say about an object, where they have this role and a say.
    fn verdicts(&self, player: &Player, thing: &Thing, role: Role) -> [Option<bool>; 3] {
        let has_role = |index: usize| self.roles[index] == role;
        let shares_room = |rooms: &Vec<u64>| rooms.iter().any(|room| player.rooms.contains(room));
        [
            has_role(0).then(|| thing.has_body && player.eyes.iter().any(|eye| eye.sees(thing))),
            thing.rooms.as_ref().filter(|_| has_role(1)).map(shares_room),
            thing.mask.filter(|_| has_role(2)).map(|mask| mask & player.mask != 0),
        ]
    }

    /// Whether an object's own rules let a client see it, through a link or otherwise.
    fn is_allowed(&self, client: ClientId, id: NetId) -> bool {
        let (player, thing) = (&self.players[&client], &self.things[&id]);
        match (player.forced.get(&id), player.forced_with_batch.get(&id), thing.relevance) {
            _ if thing.owner == Some(client) => true,
            (Some(false), ..) | (_, Some(false), _) => false,
            (Some(true), ..) | (.., Relevance::Always) => true,
            (.., Relevance::Owner) => false,
            _ if self.verdicts(player, thing, Role::Filter).contains(&Some(false)) => false,
            (_, None, _) if thing.batch.is_some() => {
                let verdicts = self.verdicts(player, thing, Role::Handler);
                verdicts.contains(&Some(true)) || verdicts[1..] == [None; 2]
            }
            _ => true,
        }
    }

    fn is_wanted(&self, player: &Player, id: NetId, thing: &Thing) -> bool {
        let verdicts = self.verdicts(player, thing, Role::Handler);
        [&player.forced, &player.forced_with_batch].iter().any(|forced| forced.get(&id) == Some(&true))
            || thing.relevance == Relevance::Always
            || verdicts.contains(&Some(true))
            || verdicts == [None; 3]
    }

    pub fn visible_to(&self, client: ClientId) -> BTreeSet<NetId> {
        let player = &self.players[&client];
        let is_direct = |&(&id, thing): &(&NetId, &Rc<Thing>)| {
            let follows = thing.parent.or(thing.batch).is_some();
            thing.owner == Some(client)
                || (!follows && self.is_wanted(player, id, thing) && self.is_allowed(client, id))
        };
        let mut visible: BTreeSet<_> = self.things.iter().filter(is_direct).map(|(&id, _)| id).collect();
        let is_linked = |(_, thing): &(_, &Rc<Thing>)| thing.parent.or(thing.batch).or(thing.dependency).is_some();
        let linked: Vec<_> = self.things.iter().filter(is_linked).collect();
        loop {
            let before = visible.len();
            for &(&id, thing) in &linked {
                let mut leaders = [thing.parent, thing.batch].into_iter().flatten().peekable();
                if leaders.peek().is_some() && leaders.all(|id| visible.contains(&id)) && self.is_allowed(client, id) {
                    visible.insert(id);
                }
                if let Some(dependency) = thing.dependency.filter(|_| visible.contains(&id))
                    && self.with_leaders(dependency, client).iter().all(|&id| self.is_allowed(client, id))
                {
                    let parent = |id: &NetId| self.things[id].parent.filter(|_| self.things[id].owner != Some(client));
                    visible.extend(std::iter::successors(Some(dependency), parent));
                }
            }
            if visible.len() == before {
                return visible;
            }
        }
    }
}
