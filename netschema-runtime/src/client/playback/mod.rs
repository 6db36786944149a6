//! Plays a replica's objects back at the render time, for interpolation.

mod parents;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use self::parents::{NeededParents, Placement};
use crate::base::prefetch::prefetch;
use crate::base::sparse::SparseMap;
use crate::protocol::StateId;
use crate::replicate::state::{PlaybackSettings, Replica, ReplicaObject, Track, TrackUpdate};
use crate::world::interpolation::Interpolation;
use crate::world::store::{Object, Version, WriteTime};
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
    fn is_over(&self, render: f64) -> bool {
        self.track.time(render) > self.end.0 as f64
    }
}

/// The playback of all objects. It does no work and keeps no history until the game first samples.
#[derive(Debug, Default)]
pub(super) struct Playback {
    /// Whether the game has sampled. It is atomic because sampling takes `&self`.
    is_wanted: AtomicBool,
    /// Whether `tracks` has been started, which happens in the first frame after that.
    is_running: bool,
    /// The render time and the settings, once connected.
    frame: Option<(f64, PlaybackSettings)>,
    /// By slot. Tracks come and go with the replica's objects, so both lie in memory in about the same order.
    tracks: SparseMap<(NetId, Track)>,
    /// About how many ticks the render time is behind the newest update.
    ticks_behind: u64,
    despawned: FxHashMap<NetId, DespawnedObject>,
    parents: NeededParents,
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

    pub(super) fn newest(&self) -> Version<'a> {
        self.object.newest()
    }

    /// The oldest version stands in for those that were forgotten before the game first sampled.
    fn oldest(&self) -> Version<'a> {
        self.object.first_after(Tick(0)).unwrap_or(self.object.newest())
    }

    pub(super) fn parent(&self) -> NetId {
        self.track.version(self.object, self.render).unwrap_or_else(|| self.oldest()).header.parent
    }

    /// Where a state is at the render time. `is_owned` says whether it has `authority = owner`.
    #[inline]
    pub(super) fn interpolation(&self, state: StateId, is_owned: bool) -> Interpolation<'a> {
        let found = self.track.interpolation(self.object, self.render, state, is_owned);
        found.unwrap_or_else(|| Interpolation::at(self.oldest()))
    }
}

impl Playback {
    /// A playback that keeps its history from the start.
    #[cfg(feature = "record")]
    pub(super) fn wanted() -> Self {
        Self { is_wanted: true.into(), ..Self::default() }
    }

    /// Advances to a frame at the time `render`. `replica` has just read that frame's updates, up to the tick `heard`.
    pub(super) fn advance(&mut self, replica: &mut Replica, render: f64, settings: PlaybackSettings, heard: Tick) {
        let drawn = self.frame.replace((render, settings)).map_or(render, |(drawn, _)| drawn);
        if !*self.is_wanted.get_mut() {
            return;
        }
        if !std::mem::replace(&mut self.is_running, true) {
            for copy in replica.iter() {
                let entry = (copy.object.id, untracked(copy, replica, &settings));
                self.tracks.get_or_insert_with(copy.object.id.slot.0, || entry);
                if let Some(parent) = copy.object.newest().header.parent.some() {
                    self.parents.set_parent(copy.object.id, parent, Tick(0));
                }
            }
        }
        self.ticks_behind = heard.since(Tick(render as u64));
        self.record_updates(replica, drawn, render, &settings);
        self.keep_despawned(replica);
        let mut parents = std::mem::take(&mut self.parents);
        parents.update(&self.despawned, |id| self.placement(id, replica));
        self.despawned.retain(|&id, despawned| !despawned.is_over(render) || parents.contains(id));
        self.parents = parents;
        replica.keep_from(Tick(render as u64));
    }

    /// Gives each track the updates of this frame. The previous frame was drawn at the render time `drawn`.
    fn record_updates(&mut self, replica: &mut Replica, drawn: f64, render: f64, settings: &PlaybackSettings) {
        replica.touched().iter().filter_map(|touched| self.tracks.get(touched.id.slot.0)).for_each(prefetch);
        for index in 0..replica.touched().len() {
            let touched = replica.touched()[index];
            let Some(copy) = replica.get(touched.id) else { continue };
            let period = settings.period(&copy.object, touched.level, &replica.tables);
            let untracked = || (touched.id, Track::new(Tick(0), period));
            let entry = self.tracks.get_or_insert_with(touched.id.slot.0, untracked);
            if entry.0 != touched.id {
                *entry = untracked();
            }
            let track = &mut entry.1;
            match touched.before {
                None => *track = Track::new(touched.tick, period),
                Some(before) => {
                    let update = TrackUpdate { before, tick: touched.tick, unchanged_at: touched.unchanged_at, period };
                    track.forget_before(drawn, settings);
                    track.on_update(update, drawn, settings);
                }
            }
            if touched.is_reparented {
                self.parents.set_parent(touched.id, copy.object.newest().header.parent, touched.tick);
            }
            let has_writes = copy.object.newest().shape.has_owned_state;
            let lead = if has_writes { WriteTime::max_lead(settings.server.tick_rate) } else { 0 };
            replica.set_extra_history(touched.id, track.history_ticks(render).saturating_add(lead));
        }
    }

    /// Copies the objects that have just ended, since the replica forgets them once the game has polled their events.
    /// The copies have the same limits as the replica.
    fn keep_despawned(&mut self, replica: &Replica) {
        let mut bytes: usize = self.despawned.values().map(|despawned| despawned.bytes).sum();
        for &(end, ref copy) in replica.departed() {
            let id = copy.object.id;
            let has_track = replica.in_view(id).is_none() && self.track(id).is_some();
            let track = if has_track { self.tracks.remove(id.slot.0) } else { None };
            if replica.in_view(id).is_none() {
                self.parents.on_ended(id);
            }
            if let Some((_, track)) =
                track.filter(|_| self.despawned.len() < replica.max_objects && bytes < replica.max_bytes)
            {
                let despawned = DespawnedObject { object: copy.object.clone(), track, end, bytes: copy.object.bytes() };
                bytes += despawned.bytes;
                self.despawned.insert(id, despawned);
            }
        }
    }

    /// An object's time, its parent and whether it is shown, leaving aside that a child may keep it shown.
    fn placement(&self, id: NetId, replica: &Replica) -> Option<Placement> {
        let (render, _) = self.frame?;
        let is_over = self.despawned.get(&id).is_some_and(|despawned| despawned.is_over(render));
        let returned = replica.in_view(id).filter(|_| is_over).and_then(|copy| self.played(copy, replica));
        let is_over = is_over && returned.is_none();
        let played = returned.or_else(|| self.get(id, replica))?;
        let is_shown = !is_over && played.track.has_appeared(render);
        Some(Placement { time: played.time(), is_shown, parent: played.parent() })
    }

    /// Whether an object's time has reached the tick in which it came into view, or a child that is shown needs it.
    #[inline]
    pub(super) fn is_shown(&self, played: &PlayedObject<'_>) -> bool {
        played.track.has_appeared(played.render) || self.parents.contains(played.id())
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
        let ((render, _), despawned) = self.frame.zip(self.despawned.get(&id))?;
        Some(PlayedObject { object: &despawned.object, track: Cow::Borrowed(&despawned.track), render })
    }

    #[inline]
    fn played<'a>(&'a self, copy: &'a ReplicaObject, replica: &Replica) -> Option<PlayedObject<'a>> {
        let (render, settings) = self.frame.as_ref()?;
        let untracked = || Cow::Owned(untracked(copy, replica, settings));
        let track = self.track(copy.object.id).map_or_else(untracked, Cow::Borrowed);
        Some(PlayedObject { object: &copy.object, track, render: *render })
    }

    /// The objects that are shown.
    #[inline]
    pub(super) fn shown<'a>(&'a self, replica: &'a Replica) -> impl Iterator<Item = PlayedObject<'a>> {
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
        in_view.chain(ended.filter_map(|&id| self.played_despawned(id))).filter(|played| self.is_shown(played))
    }
}

/// The track of an object that arrived before the game first sampled.
fn untracked(copy: &ReplicaObject, replica: &Replica, settings: &PlaybackSettings) -> Track {
    Track::new(Tick(0), settings.period(&copy.object, copy.view.level, &replica.tables))
}
