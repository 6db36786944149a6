//! Every legal combination, from each kind of caller, runs where and in the order that it says.

use std::collections::BTreeMap;
use std::convert::Infallible;

use netschema_runtime::layout::{Callers, OutOfView, Recipients, Routing};
use netschema_runtime::sim::{Link, Simulation};
use netschema_runtime::*;

use super::combinations::{ROWS, Table};
use crate::game::{Unit, rough};

type Sending = Result<Accepted, CallError>;
type Stub<C> = fn(&mut C, NetId, ClientId, u32) -> Sending;
type BotStub = fn(&mut OnBehalf<'_, Table>, NetId, ClientId, u32) -> Sending;

pub struct Row {
    pub declaration: &'static str,
    pub by_server: Stub<Server<Table>>,
    pub by_client: Option<Stub<Client<Table>>>,
    pub by_bot: Option<BotStub>,
    pub read: fn(&Answer<Table>) -> Option<Result<u32, CallError>>,
}

#[derive(Debug, PartialEq)]
pub enum Accepted {
    Call(Sent),
    Request(RequestId),
}

impl From<Sent> for Accepted {
    fn from(sent: Sent) -> Self {
        Self::Call(sent)
    }
}

impl From<RequestId> for Accepted {
    fn from(request: RequestId) -> Self {
        Self::Request(request)
    }
}

/// An RPC whose argument is its row, and whose reply, if it has one, is that again.
pub trait Probe: Sized {
    fn n(&self) -> u32;
    fn reply(_: &Call<Self>, _: &mut impl Peer<Protocol = Table>) {}
    fn read(_: &Answer<Table>) -> Option<Result<u32, CallError>> {
        None
    }
}

pub struct Run {
    row: usize,
    caller: Caller,
    by_owner: bool,
    target: NetId,
}

pub trait Arrival {
    fn run(self, peer: &mut impl Peer<Protocol = Table>) -> Run;
}

impl<R: Probe> Arrival for Call<R> {
    fn run(self, peer: &mut impl Peer<Protocol = Table>) -> Run {
        R::reply(&self, peer);
        Run { row: self.args.n() as usize, caller: self.caller, by_owner: self.by_owner, target: self.target }
    }
}

impl Arrival for Infallible {
    fn run(self, _: &mut impl Peer<Protocol = Table>) -> Run {
        match self {}
    }
}

/// `Owner`, `Mate` and `Far` share the target's team. `Far` gets it into view only after the calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Who {
    Server,
    Owner,
    Mate,
    Stranger,
    Far,
}

const CLIENTS: [Who; 4] = [Who::Owner, Who::Mate, Who::Stranger, Who::Far];

#[derive(Clone, Copy, Debug)]
struct Script {
    caller: Who,
    /// Whether the server calls in the caller's name.
    is_bot: bool,
    /// The recipient of `to = client`.
    picked: Who,
    is_rough: bool,
}

impl Script {
    fn is_allowed(self, routing: &Routing) -> bool {
        self.caller == Who::Server || routing.from == Callers::Any || self.caller == Who::Owner
    }

    /// Whether this is a client's own `to = all`, which it runs without waiting for the server.
    fn is_echo(self, routing: &Routing, who: Who) -> bool {
        routing.to == Recipients::All && who == self.caller && who != Who::Server && !self.is_bot
    }

    fn should_run(self, routing: &Routing, who: Who) -> bool {
        let is_addressed = match routing.to {
            Recipients::Server => who == Who::Server,
            Recipients::All => true,
            _ if who == Who::Server => false,
            Recipients::Owner => who == Who::Owner,
            Recipients::Client => who == self.picked,
            Recipients::Others => who != if routing.global { self.caller } else { Who::Owner },
            Recipients::Audience(_) => who != Who::Stranger,
        };
        let is_skipped = who == Who::Far && !routing.global && routing.out_of_view == OutOfView::Drop;
        self.is_echo(routing, who) || (self.is_allowed(routing) && is_addressed && !is_skipped)
    }
}

struct Match {
    sim: Simulation<Table>,
    ids: BTreeMap<Who, ClientId>,
    runs: BTreeMap<Who, Vec<Run>>,
    answers: Vec<Answer<Table>>,
}

impl Match {
    fn step(&mut self) {
        self.sim.step();
        let server = self.sim.server();
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Rpc(call) => self.runs.entry(Who::Server).or_default().push(call.run(server)),
                ServerEvent::Answered(answer) => self.answers.push(answer),
                ServerEvent::CallFailed { .. } | ServerEvent::Left { .. } => panic!("{event:?}"),
                _ => {}
            }
        }
        for (&who, &id) in &self.ids {
            let client = self.sim.client(id);
            while let Some(event) = client.poll_event() {
                match event {
                    ClientEvent::Rpc(call) => self.runs.entry(who).or_default().push(call.run(client)),
                    ClientEvent::Answered(answer) => self.answers.push(answer),
                    ClientEvent::CallFailed { .. } | ClientEvent::Disconnected { .. } => panic!("{who:?}: {event:?}"),
                    _ => {}
                }
            }
        }
    }
}

fn play(script: Script, seed: u64) {
    let mut sim = Simulation::<Table>::new(seed);
    let link = if script.is_rough { rough() } else { Link::new() };
    let ids = BTreeMap::from(CLIENTS.map(|who| (who, sim.connect(link).unwrap())));
    let server = sim.server();
    let unit = server.spawn(&Unit::default()).unwrap();
    server.set_owner(unit, Some(ids[&Who::Owner])).unwrap();
    server.set_audience(unit, "team", Some(1)).unwrap();
    server.set_visible(ids[&Who::Far], unit, Some(false)).unwrap();
    for (&who, &id) in &ids {
        server.set_client_audience(id, "team", &[if who == Who::Stranger { 2 } else { 1 }]).unwrap();
    }
    sim.settle().unwrap();

    let (caller, to) = (ids.get(&script.caller).copied(), ids[&script.picked]);
    let mut game = Match { sim, ids, runs: BTreeMap::new(), answers: Vec::new() };
    let mut made = BTreeMap::new();
    for (n, row) in (0..).zip(ROWS) {
        let sim = &mut game.sim;
        let result = match caller {
            None => Some((row.by_server)(sim.server(), unit, to, n)),
            Some(id) if script.is_bot => row.by_bot.map(|send| send(&mut sim.server().on_behalf_of(id), unit, to, n)),
            // The server refuses a call to a group that the caller is not in. The tests of groups check that.
            Some(_)
                if script.caller == Who::Stranger
                    && row.declaration.replace(' ', "").starts_with("[to=team,from=any,global") =>
            {
                None
            }
            Some(id) => row.by_client.map(|send| send(sim.client(id), unit, to, n)),
        };
        made.extend(result.map(|result| (n as usize, result)));
        if n % 8 == 0 {
            game.step();
        }
    }
    // Each call has reached the server, and so had its recipients settled, before `Far` gets the target.
    while caller.is_some_and(|id| game.sim.client(id).call_load().calls > 0) {
        game.step();
    }
    (0..2).for_each(|_| game.step());
    game.sim.server().set_visible(game.ids[&Who::Far], unit, None).unwrap();
    for _ in 0..3 {
        game.sim.settle().unwrap();
        game.step();
    }

    let mut requests = 0;
    for (&row, result) in &made {
        requests += usize::from(matches!(result, Ok(Accepted::Request(_))));
        check_result(script, row, result, &game.answers);
    }
    assert_eq!(game.answers.len(), requests, "{script:?}");
    for who in CLIENTS.into_iter().chain([Who::Server]) {
        let runs = game.runs.remove(&who).unwrap_or_default();
        for run in &runs {
            let is_global = routing(run.row).global;
            assert_eq!(run.caller, caller.map_or(Caller::Server, Caller::Client));
            assert_eq!(run.by_owner, script.caller == Who::Owner && !is_global);
            assert_eq!(run.target, if is_global { NetId::NONE } else { unit });
        }
        check_runs(script, who, made.keys().copied(), &runs);
    }
}

fn routing(row: usize) -> &'static Routing {
    &Table::TABLES.rpcs[row].routing
}

fn check_result(script: Script, row: usize, result: &Sending, answers: &[Answer<Table>]) {
    let (routing, context) = (routing(row), format!("{} in {script:?}", ROWS[row].declaration));
    let is_local = match script.is_allowed(routing) {
        true => routing.to == Recipients::Server && (script.caller == Who::Server || script.is_bot),
        false if script.is_echo(routing, script.caller) => true,
        false => return assert_eq!(result.as_ref().unwrap_err().kind, CallErrorKind::NotAllowed, "{context}"),
    };
    match result.as_ref().expect(&context) {
        Accepted::Call(sent) => assert_eq!(*sent, if is_local { Sent::Local } else { Sent::Queued }, "{context}"),
        Accepted::Request(request) => {
            let answer = answers.iter().find(|answer| answer.request() == *request).expect(&context);
            let runs = CLIENTS.into_iter().chain([Who::Server]).any(|who| script.should_run(routing, who));
            let expected = if runs { Ok(row as u32) } else { Err(CallErrorKind::OutOfView) };
            assert_eq!((ROWS[row].read)(answer).unwrap().map_err(|error| error.kind), expected, "{context}");
        }
    }
}

fn check_runs(script: Script, who: Who, made: impl Iterator<Item = usize>, runs: &[Run]) {
    for row in made {
        let routing = routing(row);
        let times = runs.iter().filter(|run| run.row == row).count();
        let is_behind_a_queue = who == Who::Far && !routing.global && routing.ordered && routing.channel.is_none();
        let may_be_lost = !routing.reliable && (script.is_rough || is_behind_a_queue) && !script.is_echo(routing, who);
        let expected = usize::from(script.should_run(routing, who));
        let declaration = ROWS[row].declaration;
        assert!(
            times == expected || (may_be_lost && times == 0),
            "{declaration} ran {times}× on {who:?} in {script:?}"
        );
    }
    let mut last = BTreeMap::new();
    for run in runs.iter().filter(|run| routing(run.row).ordered) {
        let routing = routing(run.row);
        let channel = (routing.channel.ok_or(run.target), script.is_echo(routing, who));
        let before = last.insert(channel, run.row);
        assert!(before < Some(run.row), "{} ran late on {who:?} in {script:?}", ROWS[run.row].declaration);
    }
}

fn play_all(caller: Who, is_bot: bool) {
    for picked in [Who::Mate, Who::Far] {
        for seed in 0..4 {
            play(Script { caller, is_bot, picked, is_rough: seed > 0 }, seed);
        }
    }
}

#[test]
fn every_combination_from_the_server() {
    play_all(Who::Server, false);
}

#[test]
fn every_combination_from_the_owner() {
    play_all(Who::Owner, false);
}

#[test]
fn every_combination_from_another_client() {
    play_all(Who::Stranger, false);
}

#[test]
fn every_combination_on_a_clients_behalf() {
    play_all(Who::Owner, true);
    play_all(Who::Stranger, true);
}
