//! Plays a replica's objects back at the render time, for interpolation.

mod stall;
mod track;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use self::stall::StallTracker;
use self::track::{Track, Update};
use crate::net::connection::handshake::{MAX_PERIOD_SECONDS, ServerParameters};
use crate::replicate::state::period_of;
use crate::replicate::state::{Replica, ReplicaObject};
use crate::world::interpolation::Interpolation;
use crate::world::store::Object;
use crate::{NetId, Tick};

/// An object that has ended, and is shown until its render time reaches that end.
#[derive(Debug)]
struct DespawnedObject {
    object: Object,
    track: Track,
    end: Tick,
    bytes: usize,
}

impl DespawnedObject {
    fn is_shown(&self, render: f64) -> bool {
        self.track.time(render) <= self.end.0 as f64
    }
}

/// The playback of all objects. It does no work and keeps no history until the game first samples.
#[derive(Debug, Default)]
pub(super) struct Playback {
    /// Whether the game has sampled. It is atomic because sampling takes `&self`.
    is_wanted: AtomicBool,
    /// Whether `tracks` has been started, which happens in the first frame after that.
    is_running: bool,
    /// The render time and the server's parameters, once connected.
    frame: Option<(f64, ServerParameters)>,
    stall: StallTracker,
    tracks: FxHashMap<NetId, Track>,
    despawned: FxHashMap<NetId, DespawnedObject>,
}

/// An object as it is played back.
pub(super) struct PlayedObject<'a> {
    object: &'a Object,
    track: Cow<'a, Track>,
    render: f64,
}

impl<'a> PlayedObject<'a> {
    pub(super) fn id(&self) -> NetId {
        self.object.id
    }

    pub(super) fn time(&self) -> f64 {
        self.track.time(self.render)
    }

    /// Whether its time has reached the tick in which it came into view.
    pub(super) fn has_appeared(&self) -> bool {
        self.time() >= self.track.appeared_at().0 as f64
    }

    pub(super) fn interpolation(&self) -> Interpolation<'a> {
        self.track.interpolation(self.object, self.render)
    }
}

impl Playback {
    /// Advances to a frame at the time `render`. `replica` has just read that frame's updates, up to the tick `heard`.
    pub(super) fn advance(&mut self, replica: &mut Replica, render: f64, parameters: ServerParameters, heard: Tick) {
        let shown = self.frame.replace((render, parameters)).map_or(render, |(shown, _)| shown);
        if !*self.is_wanted.get_mut() {
            return;
        }
        if !std::mem::replace(&mut self.is_running, true) {
            let track = |resident| Track::new(Tick(0), period(resident, replica, parameters));
            self.tracks.extend(replica.iter().map(|resident| (resident.object.id, track(resident))));
        }
        let mut moved = None;
        for index in 0..replica.touched().len() {
            let touched = replica.touched()[index];
            let Some(resident) = replica.get(touched.id) else { continue };
            let period = period(resident, replica, parameters);
            let track = self.tracks.entry(touched.id).or_insert_with(|| Track::new(Tick(0), period));
            match touched.before {
                None => *track = Track::new(touched.tick, period),
                Some(before) => {
                    let update = Update { before, tick: touched.tick, unchanged_at: touched.unchanged_at, period };
                    track.on_update(update, shown, parameters.tick_rate);
                    // Only an object that is updated in every tick shows whether updates are missing.
                    if track.history_ticks() == 0 {
                        self.stall.on_update(before, touched.tick, shown);
                        moved = moved.max(Some(resident.object.newest().tick));
                    }
                }
            }
            replica.set_extra_history(touched.id, track.history_ticks());
        }
        self.stall.on_frame(heard, moved);
        self.keep_despawned(replica, render);
        replica.keep_from(Tick(render as u64));
    }

    /// Copies the objects that have just ended, since the replica forgets them once the game has polled their events.
    /// The copies have the same limits as the replica.
    fn keep_despawned(&mut self, replica: &Replica, render: f64) {
        self.despawned.retain(|_, despawned| despawned.is_shown(render));
        let mut bytes: usize = self.despawned.values().map(|despawned| despawned.bytes).sum();
        for &(end, ref resident) in replica.departed() {
            let id = resident.object.id;
            let track = if replica.in_view(id).is_some() { None } else { self.tracks.remove(&id) };
            if let Some(track) =
                track.filter(|_| self.despawned.len() < replica.max_objects && bytes < replica.max_bytes)
            {
                let despawned =
                    DespawnedObject { object: resident.object.clone(), track, end, bytes: resident.object.bytes() };
                bytes += despawned.bytes;
                self.despawned.insert(id, despawned);
            }
        }
    }

    /// The moment that is really shown at the render time. It is earlier while updates are missing.
    pub(super) fn shown(&self, render: f64) -> f64 {
        self.stall.shown(render)
    }

    /// An object that is in view, or whose time has not yet passed its end.
    pub(super) fn get<'a>(&'a self, id: NetId, replica: &'a Replica) -> Option<PlayedObject<'a>> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let (render, parameters) = self.frame?;
        if let Some(despawned) = self.despawned.get(&id).filter(|despawned| despawned.is_shown(render)) {
            return Some(PlayedObject { object: &despawned.object, track: Cow::Borrowed(&despawned.track), render });
        }
        let resident = if self.is_running { replica.in_view(id) } else { replica.get(id) }?;
        let untracked = || Cow::Owned(Track::new(Tick(0), period(resident, replica, parameters)));
        Some(PlayedObject {
            object: &resident.object,
            track: self.tracks.get(&id).map_or_else(untracked, Cow::Borrowed),
            render,
        })
    }

    pub(super) fn iter<'a>(&'a self, replica: &'a Replica) -> impl Iterator<Item = PlayedObject<'a>> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let ended = self.despawned.keys().copied().filter(|&id| replica.in_view(id).is_none());
        replica.iter().map(|resident| resident.object.id).chain(ended).filter_map(|id| self.get(id, replica))
    }
}

/// The ticks between an object's updates, as far as its kind and its level determine them.
fn period(resident: &ReplicaObject, replica: &Replica, parameters: ServerParameters) -> u32 {
    let rate = resident.object.newest().shape.archetype.kind.and_then(|kind| replica.tables.kind(kind).rate);
    let of_kind = rate.map_or(1, |rate| period_of(rate, parameters.tick_rate).get());
    of_kind
        .max(parameters.periods[resident.view.level as usize])
        .min(MAX_PERIOD_SECONDS.saturating_mul(parameters.tick_rate))
}
