//! An object's life on one connection, and every transition in it.
//!
//! | From | Transition | To |
//! |---|---|---|
//! | `Absent` | `show` | `Unsent` |
//! | `Cached` | `show` | `Returning` |
//! | `Unsent` | `on_sent` | `Arriving` |
//! | `Arriving`, `Returning`, `Present` | `on_acked` | `Present` |
//! | `Unsent`, `Arriving`, `Returning`, `Present`, `Dying` | `on_posted` | `InMessage` |
//! | `InMessage` | `on_delivered` | `Present` |
//! | `InMessage` | `on_copy_delivered` | `Arriving` |
//! | `Unsent` | `leave`, `die` | `Absent` |
//! | `Arriving`, `Returning`, `Present` | `leave` | `Caching` or `Dropping` |
//! | `Arriving`, `Returning`, `Present` | `die` | `Dying` |
//! | `Cached` | `evict`, `die` | `Dropping` |
//! | `Caching` | `on_end_acked` | `Cached`, `Returning` if it is wanted again, or `Dropping` if it was evicted |
//! | `Dropping` | `on_end_acked` | `Absent`, or `Unsent` if it is wanted again |
//! | `Dying` | `on_end_acked` | `Absent` |
//!
//! The other transitions change only what is to be sent. Nothing here knows about slots, so one call moves any number
//! of objects that are in the same state.

use crate::Tick;
use crate::replicate::state::format::{BaselinePair, End};
use crate::value::view::View;

/// What an object's next update is encoded against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Baseline {
    /// The object is sent whole.
    None,
    /// Two acknowledged versions in the store's history.
    Acked(BaselinePair),
    /// A copy that is kept for this client alone, because the store's history does not go back so far.
    Snapshot,
}

/// What the client is known to have of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lifecycle {
    /// The client does not have the object and is not to get it.
    Absent,
    /// The client does not have the object yet, and nothing of it is in flight.
    Unsent,
    /// The object has been sent, and the client may or may not have it. This has the ticks of the last two updates, unless
    /// a loss has been seen since.
    Arriving(Option<BaselinePair>),
    /// The object is to come out of the client's cache, and is encoded against its snapshot.
    Returning,
    /// The client has the object in view.
    Present(Baseline),
    /// An update is on its way in a reliable message. Nothing else is sent until that is delivered, since a packet could
    /// overtake it.
    InMessage { is_present: bool },
    /// The client is being told to move the object into its cache.
    Caching { is_in_flight: bool, is_evicted: bool },
    /// The client keeps the object out of view, as a baseline for its return.
    Cached,
    /// The client is being told to forget an object that is out of view.
    Dropping { is_in_flight: bool },
    /// The client is being told that the object was destroyed or torn off. If the client may lack the object's last
    /// state, that goes with the end.
    Dying { is_in_flight: bool, end: End, last_state: Option<Baseline> },
}

/// Why an object needs an update. A later variant takes precedence over an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pending {
    No,
    /// It differs from what was last sent, and waits for its turn.
    Changed,
    /// Its last update was lost. It waits for its turn too, but gets its accumulated priority back.
    Lost,
    /// It does not wait for its turn, because a call needs it or the client's roles for it have changed.
    Urgent,
}

/// When something can be sent for an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Due {
    Never,
    AtTurn(View),
    Now,
}

/// All that the sender knows about an object and one client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ObjectState {
    /// The object is *in step* if, since this tick, each change has been sent by the object's next turn, in the current
    /// view, and no loss of one is known. Every settled turn from then on is therefore a valid baseline.
    in_step_since: Option<Tick>,
    lifecycle: Lifecycle,
    /// How the client should see the object. An end cannot be taken back, so an object can be in view again while its
    /// end is in flight.
    view: Option<View>,
    pending: Pending,
    /// The tick of an urgent update that is not yet acknowledged, or else 0. If that update is lost, the next is urgent too.
    urgent_at: Tick,
    /// Whether the pending update was found to be too large for a packet, so that it need not be encoded to find out.
    is_oversize: bool,
}

impl ObjectState {
    pub(super) const ABSENT: Self = Self::out_of_view(Lifecycle::Absent);
    pub(super) const CACHED: Self = Self::out_of_view(Lifecycle::Cached);

    const fn out_of_view(lifecycle: Lifecycle) -> Self {
        Self {
            in_step_since: None,
            lifecycle,
            view: None,
            pending: Pending::No,
            urgent_at: Tick(0),
            is_oversize: false,
        }
    }

    /// The state of a member of a baseline group. A group does not know which members have changed, so all count as
    /// changed.
    pub(super) fn of_member(view: View, baselines: Option<BaselinePair>) -> Self {
        Self {
            in_step_since: baselines.map(|pair| pair.older),
            lifecycle: Lifecycle::Present(baselines.map_or(Baseline::None, Baseline::Acked)),
            view: Some(view),
            pending: Pending::Changed,
            urgent_at: Tick(0),
            is_oversize: false,
        }
    }

    pub(super) fn lifecycle(&self) -> Lifecycle {
        self.lifecycle
    }

    pub(super) fn pending(&self) -> Pending {
        self.pending
    }

    pub(super) fn is_oversize(&self) -> bool {
        self.is_oversize
    }

    /// How the client should see the object, unless it is out of view or dying.
    pub(super) fn view(&self) -> Option<View> {
        self.view.filter(|_| !self.is_dying())
    }

    pub(super) fn is_dying(&self) -> bool {
        matches!(self.lifecycle, Lifecycle::Dying { .. })
    }

    /// Whether updates can be sent, as opposed to an end or nothing.
    pub(super) fn is_active(&self) -> bool {
        matches!(
            self.lifecycle,
            Lifecycle::Unsent | Lifecycle::Arriving(_) | Lifecycle::Returning | Lifecycle::Present(_)
        )
    }

    /// Whether the client is known to have the object in view.
    pub(super) fn is_present(&self) -> bool {
        matches!(self.lifecycle, Lifecycle::Present(_) | Lifecycle::InMessage { is_present: true })
    }

    /// Whether the object is in view, and is not known to have arrived.
    pub(super) fn is_missing(&self) -> bool {
        self.view().is_some() && !self.is_present()
    }

    /// Whether the client is known to have the object as it has been since `changed_at`.
    pub(super) fn is_current(&self, changed_at: Tick) -> bool {
        matches!((self.lifecycle, self.in_step_since), (Lifecycle::Present(Baseline::Acked(pair)), Some(since))
            if pair.newer >= since.max(changed_at))
    }

    /// What the object's next update is encoded against, if it can have one.
    pub(super) fn baseline(&self) -> Option<Baseline> {
        match self.lifecycle {
            Lifecycle::Unsent | Lifecycle::Arriving(_) => Some(Baseline::None),
            Lifecycle::Returning => Some(Baseline::Snapshot),
            Lifecycle::Present(baseline) => Some(baseline),
            Lifecycle::Dying { last_state, .. } => last_state,
            _ => None,
        }
    }

    /// The last two updates of an arriving object, against which a speculative one can be encoded.
    pub(super) fn unacked_baselines(&self) -> Option<BaselinePair> {
        if let Lifecycle::Arriving(sent) = self.lifecycle { sent } else { None }
    }

    /// The view and the baseline of the object's next update, if it can have one.
    pub(super) fn update(&self) -> Option<(View, Baseline)> {
        self.view.zip(self.baseline())
    }

    /// The end that the client is being told of, and whether that is in flight.
    pub(super) fn end(&self) -> Option<(End, bool)> {
        match self.lifecycle {
            Lifecycle::Caching { is_in_flight, .. } => Some((End::Cached, is_in_flight)),
            Lifecycle::Dropping { is_in_flight } => Some((End::Dropped, is_in_flight)),
            Lifecycle::Dying { is_in_flight, end, .. } => Some((end, is_in_flight)),
            _ => None,
        }
    }

    pub(super) fn needs_snapshot(&self) -> bool {
        self.baseline() == Some(Baseline::Snapshot)
            || matches!(self.lifecycle, Lifecycle::Caching { is_evicted: false, .. } | Lifecycle::Cached)
    }

    /// Whether the object counts towards the size of the client's cache.
    pub(super) fn is_in_cache(&self) -> bool {
        self.view.is_none() && !self.is_active() && self.needs_snapshot()
    }

    #[inline]
    pub(super) fn due(&self) -> Due {
        match (self.end(), self.view) {
            (Some((_, false)), _) => Due::Now,
            (None, Some(view)) if self.is_active() && self.pending != Pending::No => {
                if self.is_present() && self.pending != Pending::Urgent { Due::AtTurn(view) } else { Due::Now }
            }
            _ => Due::Never,
        }
    }

    /// The object's view, if it can join a baseline group, and the oldest baseline that the group may then name for it.
    #[inline]
    pub(super) fn promotion(&self) -> Option<(View, Tick)> {
        let (Lifecycle::Present(Baseline::Acked(pair)), Some(since)) = (self.lifecycle, self.in_step_since) else {
            return None;
        };
        Some((self.view?, since.max(pair.oldest_kept())))
            .filter(|_| self.pending <= Pending::Changed && self.urgent_at == Tick(0))
    }

    /// Puts the object in view, or changes how it is seen.
    pub(super) fn show(&mut self, view: View) {
        if self.view == Some(view) || self.is_dying() {
            return;
        }
        let before = self.view.replace(view);
        self.lifecycle = match self.lifecycle {
            Lifecycle::Absent => Lifecycle::Unsent,
            Lifecycle::Cached => Lifecycle::Returning,
            other => other,
        };
        // A client that has left an audience must not keep its fields until the next turn of a slow level.
        let keeps_roles = before.is_some_and(|before| before.roles == view.roles);
        self.restart(if keeps_roles { Pending::Changed } else { Pending::Urgent });
    }

    /// Takes the object out of view. It gets no more updates, and waits for [`leave`](Self::leave).
    pub(super) fn hide(&mut self) {
        if !self.is_dying() {
            *self = Self::out_of_view(self.lifecycle);
        }
    }

    /// Asks for an update of an object in view.
    pub(super) fn request(&mut self, pending: Pending) {
        if self.view().is_some() {
            self.pending = self.pending.max(pending);
        }
    }

    /// Asks for an update of an object that is out of step, because it has missed a turn or its turns have changed.
    pub(super) fn restart(&mut self, pending: Pending) {
        self.in_step_since = None;
        if let Lifecycle::Arriving(sent) = &mut self.lifecycle {
            *sent = None;
        }
        self.request(pending);
    }

    pub(super) fn on_found_oversize(&mut self) {
        self.is_oversize = true;
    }

    /// Notes that an update went into a packet.
    pub(super) fn on_sent(&mut self, tick: Tick) {
        debug_assert!(self.is_active() && self.view.is_some(), "an update was sent of {self:?}");
        if let (Lifecycle::Unsent | Lifecycle::Arriving(_), Some(view)) = (self.lifecycle, self.view) {
            let older = self.unacked_baselines().map_or(tick, |sent| sent.newer);
            self.lifecycle = Lifecycle::Arriving(Some(BaselinePair { newer: tick, older, view }));
        }
        if self.pending == Pending::Urgent && self.is_present() {
            self.urgent_at = tick;
        }
        self.in_step_since.get_or_insert(tick);
        (self.pending, self.is_oversize) = (Pending::No, false);
    }

    /// Notes that the client has the object as of `tick`, in `view`.
    pub(super) fn on_acked(&mut self, tick: Tick, view: View) {
        if tick >= self.urgent_at {
            self.urgent_at = Tick(0);
        }
        let older = match self.baseline().filter(|_| self.is_active()) {
            None => return,
            Some(Baseline::Acked(pair)) if pair.newer >= tick => return,
            // A prediction from two versions needs every field of the newer one in the older one.
            Some(Baseline::Acked(pair)) if pair.view.covers(view) => pair.newer,
            Some(_) => tick,
        };
        self.lifecycle = Lifecycle::Present(Baseline::Acked(BaselinePair { newer: tick, older, view }));
    }

    pub(super) fn on_lost(&mut self) {
        self.restart(if self.urgent_at == Tick(0) { Pending::Lost } else { Pending::Urgent });
    }

    /// Notes that an update went into a reliable message. The end of a dying object is decided again after delivery.
    pub(super) fn on_posted(&mut self) {
        debug_assert!(self.baseline().is_some(), "an update was posted of {self:?}");
        let is_present = self.is_present();
        *self = Self { view: self.view, ..Self::out_of_view(Lifecycle::InMessage { is_present }) };
    }

    /// Notes that the reliable message of `tick` has arrived, and gives the object the baseline that it brought.
    pub(super) fn on_delivered(&mut self, tick: Tick, baseline: Baseline) {
        debug_assert!(matches!(self.lifecycle, Lifecycle::InMessage { .. }), "a message was delivered of {self:?}");
        self.lifecycle = Lifecycle::Present(baseline);
        if self.pending == Pending::No && self.view.is_some() {
            self.in_step_since = Some(tick);
        }
    }

    /// Notes that the copy of a call's target has arrived. The copy is no baseline, because the client skips it if a newer
    /// update came first.
    pub(super) fn on_copy_delivered(&mut self) {
        debug_assert!(matches!(self.lifecycle, Lifecycle::InMessage { .. }), "a copy was delivered of {self:?}");
        self.lifecycle = Lifecycle::Arriving(None);
        self.restart(Pending::Changed);
    }

    /// Starts the end of an object that is out of view. It stays in the client's cache if it `has_snapshot`.
    pub(super) fn leave(&mut self, has_snapshot: bool) {
        debug_assert!(self.is_active() && self.view.is_none(), "{self:?} cannot leave");
        self.lifecycle = match self.lifecycle {
            Lifecycle::Unsent => Lifecycle::Absent,
            _ if has_snapshot => Lifecycle::Caching { is_in_flight: false, is_evicted: false },
            _ => Lifecycle::Dropping { is_in_flight: false },
        };
    }

    /// Starts the end of a destroyed object. Its last state goes with the end, unless the client's copy `is_current`.
    pub(super) fn die(&mut self, end: End, is_current: bool) {
        match self.lifecycle {
            Lifecycle::Unsent => *self = Self::ABSENT,
            _ if self.is_active() => {
                let last_state = self.baseline().filter(|_| !is_current);
                let dying = Lifecycle::Dying { is_in_flight: false, end, last_state };
                *self = Self { view: self.view, ..Self::out_of_view(dying) };
            }
            // A client that is already being told that the object left its view need not hear of its death.
            _ => {
                self.hide();
                self.evict();
            }
        }
    }

    /// Takes the object out of the client's cache. An object that is still on its way in is dropped when it gets there.
    pub(super) fn evict(&mut self) {
        match &mut self.lifecycle {
            Lifecycle::Caching { is_evicted, .. } => *is_evicted = true,
            Lifecycle::Cached => self.lifecycle = Lifecycle::Dropping { is_in_flight: false },
            _ => {}
        }
    }

    pub(super) fn on_end_sent(&mut self) {
        self.set_end_in_flight(true);
        if let Lifecycle::Dying { last_state: Some(baseline), .. } = &mut self.lifecycle {
            // The client forgets its baselines with the object, so a retransmission must be whole.
            *baseline = Baseline::None;
        }
    }

    pub(super) fn on_end_lost(&mut self) {
        self.set_end_in_flight(false);
    }

    fn set_end_in_flight(&mut self, value: bool) {
        debug_assert!(matches!(self.end(), Some((_, known)) if known != value), "{self:?} has no such end");
        if let Lifecycle::Caching { is_in_flight, .. }
        | Lifecycle::Dropping { is_in_flight }
        | Lifecycle::Dying { is_in_flight, .. } = &mut self.lifecycle
        {
            *is_in_flight = value;
        }
    }

    /// Notes that the client has the end. It is to get the object again if that is back in view or a call `is_waiting`.
    pub(super) fn on_end_acked(&mut self, is_waiting: bool) {
        debug_assert!(matches!(self.end(), Some((_, true))), "{self:?} has no end in flight");
        let is_wanted = self.view.is_some() || is_waiting;
        match self.lifecycle {
            Lifecycle::Caching { is_evicted: true, .. } => self.lifecycle = Lifecycle::Dropping { is_in_flight: false },
            Lifecycle::Caching { .. } if is_wanted => self.lifecycle = Lifecycle::Returning,
            Lifecycle::Caching { .. } => *self = Self::CACHED,
            Lifecycle::Dropping { .. } if is_wanted => self.lifecycle = Lifecycle::Unsent,
            _ => *self = Self::ABSENT,
        }
    }

    /// Panics if the fields contradict each other.
    pub(super) fn check_invariants(&self) {
        let is_updated = self.is_active() && self.view.is_some();
        assert!(self.in_step_since.is_none() || is_updated, "only an updated object is in step: {self:?}");
        assert!(!is_updated || self.in_step_since.is_some() || self.pending != Pending::No, "stuck: {self:?}");
        assert!(self.pending == Pending::No || self.view().is_some(), "a hidden object is pending: {self:?}");
        match self.lifecycle {
            Lifecycle::Absent | Lifecycle::Cached => assert!(self.view.is_none(), "shown in vain: {self:?}"),
            Lifecycle::Unsent => assert!(self.in_step_since.is_none(), "in step before it was sent: {self:?}"),
            Lifecycle::Present(Baseline::Acked(pair)) => assert!(pair.older <= pair.newer, "{self:?}"),
            Lifecycle::Dying { .. } => assert!(self.view.is_some(), "a last state needs a view: {self:?}"),
            _ => {}
        }
    }
}
