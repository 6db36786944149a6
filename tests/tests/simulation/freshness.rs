//! Clients' inputs, and how old what each end acts on is.
//!
//! Some clients have a clean link and ample bandwidth for the whole game. They suffer only their own stalls and the
//! server's, and a second after those, everything must be fresh.

use std::collections::BTreeSet;
use std::mem;
use std::time::Duration;

use netschema_runtime::{ClientId, Tick};
use netschema_tests::world::ms;

use crate::clocks::ServerClock;
use crate::game::{Game, ROOMY, pick};
use crate::guarantees::{Fresh, Unreliable};
use crate::guests::Guest;
use crate::history::Moment;
use crate::schema::{Body, Controls};

/// How long after a stall or a join things may be stale.
const RECOVERY: Duration = Duration::from_secs(1);

/// How long a client may take to find the pace of a server that runs slow, or that has seemed to.
const PACE_RECOVERY: Duration = Duration::from_millis(2500);

/// A button that is pressed in more frames in a row than this counts as held down.
const MAX_RUN: u8 = 4;

/// The ticks that `input_at` keeps. A client of a fast server can be further ahead than that if its link queues for seconds.
const KEPT_INPUTS: u64 = 512;

/// What is known of one client's inputs and frames.
#[derive(Default)]
pub struct Watch {
    /// The delay of its link each way, if that is clean.
    pub clean_latency: Option<Duration>,
    pub gives_inputs: bool,
    /// When it joined or last came out of a stall, and when it last had a frame.
    resumed: Duration,
    last_frame: Option<Duration>,
    /// Whether the server has read one of its inputs, and so would read a press.
    is_read: bool,
    /// Presses are numbered from 1.
    presses: u16,
    next_press: Duration,
    /// How many frames in a row have had a press.
    run: u8,
    read: BTreeSet<u16>,
}

impl Watch {
    pub fn new(clean_latency: Option<Duration>, gives_inputs: bool) -> Self {
        Self { clean_latency, gives_inputs, ..Self::default() }
    }
}

impl Game {
    /// Now and then, stops the server for a while.
    pub fn stall_server(&mut self) {
        if self.rng.u8(..60) == 0 {
            let length = ms(pick(&mut self.rng, [150, 400, 1000, 3000])).mul_f64(0.5 + self.rng.f64() / 2.0);
            // Each tick of a burst has to be checked.
            let skips = self.rng.bool() || length.as_secs_f64() * f64::from(self.clock.tick_rate) > 60.0;
            self.clock.stall(length, skips);
        }
    }

    /// Does what a client does in every frame, between its `receive` and its `send`.
    pub fn give_input(&mut self, guest: &mut Guest, time: Duration) {
        let (client, watch) = (&mut guest.client, &mut guest.watch);
        if client.id().is_none() {
            return;
        }
        let longest = guest.machine.longest_frame(&self.clock) + ms(1);
        if watch.last_frame.replace(time).is_none_or(|last| time > last + longest) {
            watch.resumed = time;
        }
        if !watch.gives_inputs || (self.is_calm && watch.clean_latency.is_none()) {
            return;
        }
        let presses = watch.is_read && !self.is_calm && time >= watch.next_press && watch.run < MAX_RUN;
        watch.run = if presses { watch.run + 1 } else { 0 };
        if presses {
            (watch.presses, watch.next_press) = (watch.presses + 1, time + ms(self.rng.u64(30..500)));
        }
        let press = if presses { watch.presses } else { 0 };
        client.input(&Controls { heading: self.rng.u8(..), press, given_at: time.as_millis() as u32 }).unwrap();
    }

    /// From when on all must be fresh for a client, unless its link has faults.
    fn fresh_from(&self, guest: &Guest) -> Option<Duration> {
        let watch = &guest.watch;
        let recovery = if self.clock.speed == 1.0 && !self.clock.has_stuttered { RECOVERY } else { PACE_RECOVERY };
        // A client that is stalled now has had no frame since `last_frame`.
        let is_running = self.time() <= watch.last_frame? + guest.machine.longest_frame(&self.clock) + ms(1);
        watch.clean_latency.filter(|_| is_running).map(|_| watch.resumed.max(self.clock.resumed) + recovery)
    }

    /// How old anything fresh may be: a trip over the link, and the waits for ticks, for frames and for one more copy.
    /// Besides, the input clock allows up to 140 ms for a recent hitch, is up to 50 ms ahead while it is steered back, and
    /// leaves a margin that is wider on a server whose rate it has had to measure.
    fn max_age(&self, guest: &Guest) -> Duration {
        let (tick, frame) = (self.clock.tick_length(), guest.machine.longest_frame(&self.clock));
        let margin = ms(if self.clock.speed == 1.0 { 20 } else { 80 });
        guest.watch.clean_latency.unwrap_or_default() + tick + frame * 3 + tick.max(frame) + ms(190) + margin
    }

    /// What a failure has to be understood by.
    fn circumstances(&self, guest: &Guest) -> String {
        let (ServerClock { tick_rate, speed, resumed, .. }, watch) = (&self.clock, &guest.watch);
        let (now, stats) = (self.time(), guest.id.and_then(|me| self.server.stats(me)));
        format!(
            "at {now:.3?}, with {speed} of {tick_rate} ticks since {resumed:.3?}, and {} since {:.3?} over {:?}\n    {stats:?}\n    {:?}",
            guest.machine,
            watch.resumed,
            watch.clean_latency,
            guest.client.stats(),
        )
    }

    /// Checks the inputs that the server reads in this tick.
    pub fn check_inputs(&mut self) {
        let mut guests = mem::take(&mut self.guests);
        guests.iter_mut().filter(|guest| !guest.is_vandal()).for_each(|guest| self.check_input(guest));
        self.guests = guests;
    }

    fn check_input(&self, guest: &mut Guest) {
        let Some((me, read)) = guest.client.id().and_then(|me| Some((me, self.server.input::<Controls>(me)?))) else {
            return;
        };
        let given = guest.client.input_at::<Controls>(self.tick()).map(|input| input.value);
        let is_forgotten =
            given.is_none() && guest.client.input_at::<Controls>(Tick(self.tick().0 + KEPT_INPUTS)).is_some();
        let is_right =
            if read.is_repeat() { read.value.press == 0 } else { is_forgotten || Some(&read.value) == given.as_ref() };
        ensure!(self, Unreliable::Input, is_right, "{me} gave {given:?}, and the server read {read:?}");
        if read.value.press > 0 {
            ensure!(self, Unreliable::Press, guest.watch.read.insert(read.value.press), "{me} gave {read:?} before");
        }
        guest.watch.is_read = true;

        let (now, gives_inputs) = (self.time(), guest.watch.gives_inputs);
        let Some(fresh_from) = self.fresh_from(guest).filter(|&from| gives_inputs && now >= from) else { return };
        let age = now - ms(read.value.given_at.into());
        ensure!(
            self,
            Fresh::Controls,
            age <= self.max_age(guest),
            "{me}'s controls are {age:?} old, {}",
            self.circumstances(guest)
        );
        // Uneven frames take a while to show how long they can be.
        if guest.machine.is_even() || now >= fresh_from + 2 * RECOVERY {
            ensure!(self, Fresh::EveryTick, !read.is_repeat(), "{me} has no input, {}", self.circumstances(guest));
        }
    }

    /// Checks what a client has and shows, in its frame at `time`.
    pub fn check_shown(&self, guest: &Guest, time: Duration) {
        // A server that has nothing to answer can be silent, which leaves the client's clocks to guess.
        let is_due = |from| time >= from && guest.watch.gives_inputs;
        let Some((me, render)) = guest.client.id().zip(guest.client.render_time()) else { return };
        if !self.fresh_from(guest).is_some_and(is_due) || !self.model.players.contains_key(&me) {
            return;
        }
        let (max_age, tick) = (self.max_age(guest), self.clock.tick_length());
        let oldest = self.clock.first_tick_from(time.saturating_sub(max_age + 2 * tick));
        let is_right = (oldest..=self.history.tick()).contains(&render.tick());
        ensure!(
            self,
            Fresh::RenderTime,
            is_right,
            "{me} shows {render}, and not {oldest} or later, {}",
            self.circumstances(guest)
        );

        let is_unhindered = guest.max_events == ROOMY && self.settings.ranks.is_none() && !self.settings.has_links;
        if is_unhindered && !self.ledger.has_flooded {
            self.check_state(guest, me, self.clock.first_tick_from(time.saturating_sub(max_age)).max(Tick(1)));
        }
    }

    /// A client has an object's position of the tick `then`, or a later one. One object is checked in each tick.
    fn check_state(&self, guest: &Guest, me: ClientId, then: Tick) {
        let things = &self.history.last().things;
        let Some(&id) = things.keys().nth(self.tick().0 as usize % things.len().max(1)) else { return };
        let is_due = |moment: &Moment| {
            let is_plain = moment.things.get(&id).is_some_and(|thing| thing.period == 1 && thing.is_small);
            is_plain && moment.shows(me, id) && !moment.players[&me].is_held
        };
        if then > self.history.tick() || self.history.death(id).is_some() || !self.history.since(then).all(is_due) {
            return;
        }
        let (thing, updated) = (&self.history.at(then).things[&id], guest.client.updated_at(id));
        let is_fresh =
            updated >= Some(then) || guest.client.get::<Body>(id) == thing.has_body.then(|| thing.body.clone());
        ensure!(
            self,
            Fresh::State,
            is_fresh,
            "{me} has {id} from {updated:?}, and not as it was in {then}, {}",
            self.circumstances(guest)
        );
    }

    /// Plays on until the clients on clean links have been fresh for a while, by when each of their presses has been read.
    pub fn finish_inputs(&mut self) {
        let is_watched = |guest: &&Guest| guest.watch.gives_inputs && guest.watch.clean_latency.is_some();
        let earliest = self.time() + ms(300);
        // A stalled client has woken, and is fresh a while after its next frame.
        let is_done = |game: &Self, guest: &Guest| {
            let waiting = guest.watch.presses - guest.watch.read.len() as u16;
            let patience = if waiting > 0 { 4 * RECOVERY } else { ms(300) };
            game.fresh_from(guest).is_some_and(|from| game.time() >= from.max(earliest) + patience)
        };
        while !self.guests.iter().filter(is_watched).all(|guest| is_done(self, guest) || guest.client.has_ended()) {
            self.step();
        }
        for guest in self.guests.iter().filter(is_watched).filter(|guest| guest.watch.presses > 0) {
            let Watch { presses, read, .. } = &guest.watch;
            let is_whole = read.len() == usize::from(*presses);
            ensure!(self, Fresh::Presses, is_whole, "of {:?}'s {presses} presses, it read {read:?}", guest.id);
        }
        self.guests.iter_mut().for_each(|guest| guest.watch.gives_inputs = false);
    }
}
