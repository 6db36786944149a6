//! Plays a replica's objects back at the render time, for interpolation.

mod stall;
mod track;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use self::stall::StallTracker;
use self::track::{Track, Update};
use crate::base::prefetch::prefetch;
use crate::base::sparse::SparseMap;
use crate::net::connection::handshake::{MAX_PERIOD_SECONDS, ServerParameters};
use crate::replicate::state::period_of;
use crate::replicate::state::{Replica, ReplicaObject};
use crate::world::interpolation::Interpolation;
use crate::world::store::Object;
use crate::{NetId, Tick};

/// How many objects ahead of the one that is being sampled the versions are prefetched.
const PREFETCH_AHEAD: usize = 8;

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
    /// By slot. Tracks come and go with the replica's objects, so both lie in memory in about the same order.
    tracks: SparseMap<(NetId, Track)>,
    /// About how many ticks the render time is behind the newest update.
    ticks_behind: u64,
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

    #[inline]
    pub(super) fn time(&self) -> f64 {
        self.track.time(self.render)
    }

    /// Whether its time has reached the tick in which it came into view.
    #[inline]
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
            for copy in replica.iter() {
                let (id, track) = (copy.object.id, Track::new(Tick(0), period(copy, replica, parameters)));
                self.tracks.get_or_insert_with(id.slot.0, || (id, track));
            }
        }
        self.ticks_behind = heard.since(Tick(render as u64));
        replica.touched().iter().filter_map(|touched| self.tracks.get(touched.id.slot.0)).for_each(prefetch);
        let mut moved = None;
        for index in 0..replica.touched().len() {
            let touched = replica.touched()[index];
            let Some(copy) = replica.get(touched.id) else { continue };
            let period = period(copy, replica, parameters);
            let untracked = || (touched.id, Track::new(Tick(0), period));
            let entry = self.tracks.get_or_insert_with(touched.id.slot.0, untracked);
            if entry.0 != touched.id {
                *entry = untracked();
            }
            let track = &mut entry.1;
            match touched.before {
                None => *track = Track::new(touched.tick, period),
                Some(before) => {
                    let update = Update { before, tick: touched.tick, unchanged_at: touched.unchanged_at, period };
                    track.on_update(update, shown, parameters.tick_rate);
                    // Only an object that is updated in every tick shows whether updates are missing.
                    if track.history_ticks() == 0 {
                        self.stall.on_update(before, touched.tick, shown);
                        moved = moved.max(Some(copy.object.newest().tick));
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
        for &(end, ref copy) in replica.departed() {
            let id = copy.object.id;
            let has_track = replica.in_view(id).is_none() && self.track(id).is_some();
            let track = if has_track { self.tracks.remove(id.slot.0) } else { None };
            if let Some((_, track)) =
                track.filter(|_| self.despawned.len() < replica.max_objects && bytes < replica.max_bytes)
            {
                let despawned = DespawnedObject { object: copy.object.clone(), track, end, bytes: copy.object.bytes() };
                bytes += despawned.bytes;
                self.despawned.insert(id, despawned);
            }
        }
    }

    /// The moment that is really shown at the render time. It is earlier while updates are missing.
    pub(super) fn shown(&self, render: f64) -> f64 {
        self.stall.shown(render)
    }

    #[inline]
    fn track(&self, id: NetId) -> Option<&Track> {
        self.tracks.get(id.slot.0).filter(|(known, _)| *known == id).map(|(_, track)| track)
    }

    /// An object that is in view, or whose time has not yet passed its end.
    pub(super) fn get<'a>(&'a self, id: NetId, replica: &'a Replica) -> Option<PlayedObject<'a>> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let copy = if self.is_running { replica.in_view(id) } else { replica.get(id) };
        self.played_despawned(id).or_else(|| self.played(copy?, replica))
    }

    #[inline]
    fn played_despawned(&self, id: NetId) -> Option<PlayedObject<'_>> {
        let (render, _) = self.frame?;
        let despawned = self.despawned.get(&id).filter(|despawned| despawned.is_shown(render))?;
        Some(PlayedObject { object: &despawned.object, track: Cow::Borrowed(&despawned.track), render })
    }

    #[inline]
    fn played<'a>(&'a self, copy: &'a ReplicaObject, replica: &Replica) -> Option<PlayedObject<'a>> {
        let (render, parameters) = self.frame?;
        let untracked = || Cow::Owned(Track::new(Tick(0), period(copy, replica, parameters)));
        Some(PlayedObject {
            object: &copy.object,
            track: self.track(copy.object.id).map_or_else(untracked, Cow::Borrowed),
            render,
        })
    }

    #[inline]
    pub(super) fn iter<'a>(&'a self, replica: &'a Replica) -> impl Iterator<Item = PlayedObject<'a>> {
        self.is_wanted.store(true, Ordering::Relaxed);
        // Drawing a frame pushes the objects' versions out of the cache, so most of the time here is spent on misses.
        let mut ahead = replica.iter().skip(PREFETCH_AHEAD);
        let in_view = replica.iter().filter_map(move |copy| {
            if let Some(ReplicaObject { object, .. }) = ahead.next() {
                object.prefetch([self.ticks_behind.saturating_sub(1), self.ticks_behind]);
                self.tracks.get(object.id.slot.0).inspect(|track| prefetch(*track));
            }
            self.played_despawned(copy.object.id).or_else(|| self.played(copy, replica))
        });
        let ended = self.despawned.keys().filter(|&&id| replica.in_view(id).is_none());
        in_view.chain(ended.filter_map(|&id| self.played_despawned(id)))
    }
}

/// The ticks between an object's updates, as far as its kind and its level determine them.
fn period(copy: &ReplicaObject, replica: &Replica, parameters: ServerParameters) -> u32 {
    let rate = copy.object.newest().shape.archetype.kind.and_then(|kind| replica.tables.kind(kind).rate);
    let of_kind = rate.map_or(1, |rate| period_of(rate, parameters.tick_rate).get());
    of_kind
        .max(parameters.periods[copy.view.level as usize])
        .min(MAX_PERIOD_SECONDS.saturating_mul(parameters.tick_rate))
}
