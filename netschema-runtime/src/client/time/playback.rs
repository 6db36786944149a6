//! Plays a replica's objects back at the render time.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::stall::Stall;
use super::track::{Track, Update};
use crate::net::connection::handshake::{MAX_PERIOD_SECONDS, ServerParameters};
use crate::replicate::state::period_of;
use crate::replicate::state::{Replica, Resident};
use crate::world::interpolation::Interpolation;
use crate::world::store::Object;
use crate::{NetId, Tick};

/// An object that has ended, and is shown until its time gets there.
#[derive(Debug)]
struct Ghost {
    object: Object,
    track: Track,
    end: Tick,
    bytes: usize,
}

impl Ghost {
    fn is_shown(&self, render: f64) -> bool {
        self.track.time(render) <= self.end.0 as f64
    }
}

/// Does no work and keeps no history until the game first samples.
#[derive(Debug, Default)]
pub(crate) struct Playback {
    is_wanted: AtomicBool,
    is_running: bool,
    /// The render time, and the server's settings. `None` until connected.
    frame: Option<(f64, ServerParameters)>,
    stall: Stall,
    tracks: FxHashMap<NetId, Track>,
    ghosts: FxHashMap<NetId, Ghost>,
}

/// An object as it is played back.
pub(crate) struct Playing<'a> {
    object: &'a Object,
    track: Cow<'a, Track>,
    render: f64,
}

impl<'a> Playing<'a> {
    pub(crate) fn id(&self) -> NetId {
        self.object.id
    }

    pub(crate) fn time(&self) -> f64 {
        self.track.time(self.render)
    }

    /// Whether its time has got to when it came into view.
    pub(crate) fn has_appeared(&self) -> bool {
        self.time() >= self.track.born.0 as f64
    }

    pub(crate) fn span(&self) -> Interpolation<'a> {
        self.track.span(self.object, self.render)
    }
}

impl Playback {
    /// Moves on to a frame at the time `render`, whose updates `replica` has just taken in up to the tick `heard`.
    pub(crate) fn advance(&mut self, replica: &mut Replica, (render, rules): (f64, ServerParameters), heard: Tick) {
        let shown = self.frame.replace((render, rules)).map_or(render, |(shown, _)| shown);
        if !*self.is_wanted.get_mut() {
            return;
        }
        if !std::mem::replace(&mut self.is_running, true) {
            let track = |resident| Track::new(Tick(0), period(resident, replica, rules));
            self.tracks.extend(replica.iter().map(|resident| (resident.object.id, track(resident))));
        }
        let mut moved = None;
        for index in 0..replica.touched().len() {
            let touched = replica.touched()[index];
            let Some(resident) = replica.get(touched.id) else { continue };
            let period = period(resident, replica, rules);
            let track = self.tracks.entry(touched.id).or_insert_with(|| Track::new(Tick(0), period));
            match touched.before {
                None => *track = Track::new(touched.tick, period),
                Some(before) => {
                    let update = Update { before, tick: touched.tick, unchanged_at: touched.unchanged_at, period };
                    track.on_update(update, shown, rules.tick_rate);
                    if track.depth() == 0 {
                        self.stall.on_update(before, touched.tick, shown);
                        moved = moved.max(Some(resident.object.newest().tick));
                    }
                }
            }
            replica.set_depth(touched.id, track.depth());
        }
        self.stall.on_frame(heard, moved);
        self.ghosts.retain(|_, ghost| ghost.is_shown(render));
        let mut bytes: usize = self.ghosts.values().map(|ghost| ghost.bytes).sum();
        for &(end, ref resident) in replica.departed() {
            let id = resident.object.id;
            let track = if replica.in_view(id).is_some() { None } else { self.tracks.remove(&id) };
            if let Some(track) = track.filter(|_| self.ghosts.len() < replica.max_objects && bytes < replica.max_bytes)
            {
                let ghost = Ghost { object: resident.object.clone(), track, end, bytes: resident.object.bytes() };
                bytes += ghost.bytes;
                self.ghosts.insert(id, ghost);
            }
        }
        replica.keep_from(Tick(render as u64));
    }

    /// The moment that is shown at the render time: an earlier one while updates are missing.
    pub(crate) fn shown(&self, render: f64) -> f64 {
        self.stall.shown(render)
    }

    /// An object that is in view, or whose time has not yet passed its end.
    pub(crate) fn get<'a>(&'a self, id: NetId, replica: &'a Replica) -> Option<Playing<'a>> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let (render, rules) = self.frame?;
        if let Some(ghost) = self.ghosts.get(&id).filter(|ghost| ghost.is_shown(render)) {
            return Some(Playing { object: &ghost.object, track: Cow::Borrowed(&ghost.track), render });
        }
        let resident = if self.is_running { replica.in_view(id) } else { replica.get(id) }?;
        let untracked = || Cow::Owned(Track::new(Tick(0), period(resident, replica, rules)));
        Some(Playing {
            object: &resident.object,
            track: self.tracks.get(&id).map_or_else(untracked, Cow::Borrowed),
            render,
        })
    }

    pub(crate) fn iter<'a>(&'a self, replica: &'a Replica) -> impl Iterator<Item = Playing<'a>> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let ended = self.ghosts.keys().copied().filter(|&id| replica.in_view(id).is_none());
        replica.iter().map(|resident| resident.object.id).chain(ended).filter_map(|id| self.get(id, replica))
    }
}

/// The ticks between an object's updates, as far as its kind and its level say.
fn period(resident: &Resident, replica: &Replica, rules: ServerParameters) -> u32 {
    let rate = resident.object.newest().shape.archetype.kind.and_then(|kind| replica.tables.kind(kind).rate);
    let of_kind = rate.map_or(1, |rate| period_of(rate, rules.tick_rate).get());
    of_kind.max(rules.periods[resident.view.level as usize]).min(MAX_PERIOD_SECONDS.saturating_mul(rules.tick_rate))
}
