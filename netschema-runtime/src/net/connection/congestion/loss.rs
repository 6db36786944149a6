//! Tells the loss that the sender causes from the random loss, or noise, that the link has at any rate.
//!
//! A tick's packets leave in one burst. A full queue or an empty token bucket drops the end of a burst. Noise is as
//! likely to take the first packet as the last, whether it takes one at a time or many. So the first and the last
//! packet of each tick are compared as a pair, and a cumulative sum of log-likelihood ratios (CUSUM) detects when the
//! last is lost more often. This needs no trial at a lower rate, and it works when other senders share the bottleneck.

use super::interval::Sample;

/// The hypothesis under test: congestion takes only the last packet from this share of pairs, on top of twice the share
/// that noise takes.
const EXCESS: f64 = 0.2;

/// The prior for noise: `PRIOR_LOST` of `PRIOR_PAIRS` imaginary pairs lost only their first packet. It keeps the
/// estimate above zero, where a single loss would be infinite evidence.
const PRIOR_LOST: f64 = 0.4;
const PRIOR_PAIRS: f64 = 20.0;

/// The prior also takes the current loss rate for noise in this many pairs, so that a link that is lossy from the start
/// is not throttled before there is a history.
const PRIOR_SHARE: f64 = 4.0;

/// The shortcuts for a link that is expected to be congested apply only below this much noise. Above it, they would
/// fire by chance.
const LITTLE_NOISE: f64 = 0.03;

/// Evidence fades with this time constant, so that rare chance losses never add up to a backoff.
const FADE_SECONDS: f64 = 4.0;

/// The evidence that stops growth, that starts a backoff near a known capacity, and that starts one at any rate. The
/// more a false alarm would cost, the more evidence it takes.
const HOLD_EVIDENCE: f64 = 2.0;
const EXPECTED_EVIDENCE: f64 = 3.5;
const BACKOFF_EVIDENCE: f64 = 10.0;

/// Noise is averaged over this many pairs.
const HISTORY_PAIRS: f64 = 400.0;

/// Noise has ended once it should have taken this many first packets and has taken none. It is then mostly forgotten,
/// or it would hide a policer long after a lossy spell.
const QUIET_LOSSES: f64 = 7.0;

/// Losing more than this share in this many intervals is congestion, whichever packets are lost. A gross overload takes
/// both packets of a pair, so pairs cannot show it.
const HEAVY_LOSS: f64 = 0.65;
const HEAVY_INTERVALS: u32 = 3;

/// Senders that heavily overload a shared link alternate in losing whole ticks. An onset is a pair that is lost whole
/// after one that was not. Noise and outages do not cause onsets in this share of pairs, averaged over `ONSET_PAIRS`.
const FREQUENT_ONSETS: f64 = 0.22;
const ONSET_PAIRS: f64 = 32.0;

/// A policer or a queue lets packets through between those that it drops. A single run of more lost packets than this is
/// therefore taken for a short outage.
const MAX_DROPPED_RUN: f64 = 3.0;

/// Pairs cost headers or padding, so a sender of single packets makes them only during a check. Loss above this share
/// starts a check, which lasts for `CHECK_PAIRS`.
const NOTABLE_LOSS: f64 = 0.02;
const CHECK_PAIRS: f64 = 40.0;

/// A check is repeated after this many seconds, or once the loss has risen by half plus `NOTABLE_RISE`.
const CHECK_SECONDS: f64 = 8.0;
const NOTABLE_RISE: f64 = 0.05;

/// The loss is averaged over this many packets, or over a second if that has more.
const LOSS_PACKETS: f64 = 30.0;

/// A packet counts as a ping if the first of its tick is this many times as large.
const PING_RATIO: usize = 4;

/// Whether packets of these sizes can be compared. A policer may let a much smaller packet through where it drops a
/// large one.
pub(crate) fn is_pair(first_bytes: usize, later_bytes: usize) -> bool {
    10 * later_bytes >= 7 * first_bytes
}

#[derive(Clone, Copy, Debug, Default)]
struct Pairs {
    all: f64,
    only_first_lost: f64,
    only_last_lost: f64,
}

impl Pairs {
    fn plus(self, other: Self) -> Self {
        Self {
            all: self.all + other.all,
            only_first_lost: self.only_first_lost + other.only_first_lost,
            only_last_lost: self.only_last_lost + other.only_last_lost,
        }
    }

    fn faded(self, kept: f64) -> Self {
        Self {
            all: kept * self.all,
            only_first_lost: kept * self.only_first_lost,
            only_last_lost: kept * self.only_last_lost,
        }
    }
}

/// The tick whose packets' outcomes are coming in.
#[derive(Clone, Copy, Debug)]
struct Burst {
    send_tick: u64,
    first_bytes: usize,
    first_lost: bool,
    /// Whether the last packet that is comparable with the first was lost, and whether the very last packet was.
    last_lost: Option<bool>,
    end_lost: bool,
}

#[derive(Debug, Default)]
pub(super) struct LossDetector {
    burst: Option<Burst>,
    /// Whether ticks end with a ping.
    is_trailing: bool,
    /// The pairs of the current interval, and a fading sum of the earlier ones.
    new: Pairs,
    history: Pairs,
    /// The number of pairs since one lost only its first packet.
    quiet_pairs: f64,
    /// The pairs since the evidence was last zero.
    suspect: Pairs,
    evidence: f64,
    /// The packets since loss became heavy, kept while their total loss stays heavy, and the number of heavy intervals
    /// among them.
    heavy: Sample,
    heavy_intervals: u32,
    /// The share of pairs that are onsets, less what noise explains.
    onsets: f64,
    was_lost_whole: bool,
    /// How many runs of lost packets began in the previous interval and in the current one.
    runs: [u32; 2],
    was_lost: bool,
    /// The smoothed share of all packets that are lost.
    loss: f64,
    /// The pairs that the current check still needs, the loss that the last check found, and the seconds until the next
    /// check.
    pairs_wanted: f64,
    checked_loss: f64,
    next_check: f64,
}

impl LossDetector {
    /// Takes the packets' outcomes, in the order sent.
    pub(super) fn on_outcome(&mut self, send_tick: u64, bytes: usize, is_lost: bool) {
        let was_lost = std::mem::replace(&mut self.was_lost, is_lost);
        self.runs[1] += u32::from(is_lost && !was_lost);
        if let Some(burst) = self.burst.as_mut().filter(|burst| burst.send_tick == send_tick) {
            // A policer lets a ping through, which must not hide the loss of the packet before it.
            let is_ping = PING_RATIO * bytes < burst.first_bytes && self.is_trailing;
            burst.end_lost = is_lost || (is_ping && burst.end_lost);
            if is_pair(burst.first_bytes, bytes) {
                burst.last_lost = Some(is_lost);
            }
            return;
        }
        let next = Burst { send_tick, first_bytes: bytes, first_lost: is_lost, last_lost: None, end_lost: is_lost };
        let Some(Burst { send_tick, first_lost, last_lost: Some(last_lost), end_lost, .. }) = self.burst.replace(next)
        else {
            return;
        };
        // A queue may drop only a small packet at the very end, so every other tick looks at that packet.
        let only_last_lost = !first_lost && if send_tick.is_multiple_of(2) { end_lost } else { last_lost };
        let only_first_lost = f64::from(first_lost && !last_lost);
        self.new = self.new.plus(Pairs { all: 1.0, only_first_lost, only_last_lost: only_last_lost.into() });
        let was_lost_whole = std::mem::replace(&mut self.was_lost_whole, first_lost && last_lost);
        let onset = f64::from(self.was_lost_whole && !was_lost_whole) - only_first_lost;
        self.onsets += (onset - self.onsets) / ONSET_PAIRS;
    }

    /// The share of packets that the link loses at any rate.
    pub(super) fn random_loss(&self) -> f64 {
        // Independent loss of a share `p` takes only the first packet from `p * (1 - p)` of the pairs.
        let only_first = self.history.only_first_lost / (self.history.all + 4.0);
        (1.0 - (1.0 - 4.0 * only_first).max(0.0).sqrt()) / 2.0
    }

    /// Whether there is enough sign of congestion to stop growing, though perhaps not to back off.
    pub(super) fn is_rising(&self) -> bool {
        self.evidence > HOLD_EVIDENCE || self.heavy_intervals > 0 || self.onsets.min(self.loss) > FREQUENT_ONSETS / 2.0
    }

    /// Asks for ticks to end with a ping, if that `is_wanted` and the link has little noise.
    pub(super) fn set_trailing(&mut self, is_wanted: bool) {
        self.is_trailing = is_wanted && self.noise() < LITTLE_NOISE;
    }

    pub(super) fn is_trailing(&self) -> bool {
        self.is_trailing
    }

    pub(super) fn is_checking(&self) -> bool {
        self.pairs_wanted > 0.0
    }

    /// Discards the evidence, which is about a rate that is not in use any more. The history of noise stays.
    pub(super) fn restart(&mut self) {
        (self.new, self.suspect, self.evidence, self.heavy, self.heavy_intervals) = Default::default();
        (self.onsets, self.runs, self.loss, self.checked_loss, self.next_check) = Default::default();
    }

    /// Whether the sender is causing loss. `recent` is `sample` together with the previous interval.
    pub(super) fn detect(&mut self, sample: Sample, recent: Sample, expects_congestion: bool) -> bool {
        let new = std::mem::take(&mut self.new);
        self.plan_check(sample, new.all);
        self.count_heavy_loss(sample);
        self.add_to_history(new);
        // A packet that was refused or acknowledged late has the outcome of a lost one, but the peer does not report it
        // missing.
        let new = Pairs { only_last_lost: new.only_last_lost.min(recent.lost), ..new };
        self.suspect = self.suspect.faded(FADE_SECONDS / (FADE_SECONDS + sample.seconds)).plus(new);
        // Noise may have only just begun, in which case the suspect pairs show more of it than the history.
        let noise = self.noise().max(self.suspect.only_first_lost / (self.suspect.all + 1.0));
        // The log-likelihood ratio of two Poisson rates for losing only the last packet: `2 * noise + EXCESS` under
        // congestion, against `noise` without.
        self.evidence = self.suspect.only_last_lost * (2.0 + EXCESS / noise).ln() - self.suspect.all * (noise + EXCESS);
        if self.evidence <= 0.0 {
            self.suspect = Pairs::default();
        }
        let threshold = if expects_congestion && noise < LITTLE_NOISE { EXPECTED_EVIDENCE } else { BACKOFF_EVIDENCE };
        let [earlier_runs, runs] = self.runs;
        self.runs = [runs, 0];
        let is_outage = earlier_runs + runs <= 1 && recent.lost > MAX_DROPPED_RUN;
        // Where congestion is expected, a sender whose packets cannot be split does not wait for padded pairs.
        let is_unpaired_loss = expects_congestion
            && !is_outage
            && self.random_loss() < LITTLE_NOISE
            && 3.0 * new.all < sample.packets
            && recent.lost >= 2.0
            && recent.loss() > EXCESS / 2.0;
        let loses_whole_ticks = self.onsets > FREQUENT_ONSETS && self.loss > FREQUENT_ONSETS;
        self.evidence > threshold || is_unpaired_loss || loses_whole_ticks || self.heavy_intervals >= HEAVY_INTERVALS
    }

    /// A full window turns a flood into a trickle that arrives, so heavy intervals need not be consecutive.
    fn count_heavy_loss(&mut self, sample: Sample) {
        self.heavy = self.heavy.plus(sample);
        self.heavy_intervals += u32::from(sample.loss() > HEAVY_LOSS);
        if self.heavy_intervals == 0 || self.heavy.delivered > (1.0 - HEAVY_LOSS) * self.heavy.bytes {
            (self.heavy, self.heavy_intervals) = Default::default();
        }
    }

    fn add_to_history(&mut self, new: Pairs) {
        let kept = ((HISTORY_PAIRS - new.all).max(0.0) / self.history.all.max(1.0)).min(1.0);
        self.history = self.history.faded(kept).plus(new);
        self.quiet_pairs = if new.only_first_lost > 0.0 { 0.0 } else { self.quiet_pairs + new.all };
        if self.quiet_pairs * self.history.only_first_lost > QUIET_LOSSES * self.history.all {
            (self.history.only_first_lost, self.quiet_pairs) = (self.history.only_first_lost / 4.0, 0.0);
        }
    }

    /// The share of pairs that lose only their first packet, which congestion does not cause.
    fn noise(&self) -> f64 {
        (self.history.only_first_lost + PRIOR_LOST + PRIOR_SHARE * self.loss) / (self.history.all + PRIOR_PAIRS)
    }

    fn plan_check(&mut self, sample: Sample, pairs: f64) {
        self.loss += (sample.loss() - self.loss) * (sample.packets / LOSS_PACKETS).min(sample.seconds).min(1.0);
        self.next_check -= sample.seconds;
        let has_risen = self.loss > 1.5 * self.checked_loss + NOTABLE_RISE;
        if self.is_checking() {
            self.pairs_wanted = (self.pairs_wanted - pairs).max(f64::from(self.is_rising()));
            (self.checked_loss, self.next_check) = (self.loss, CHECK_SECONDS);
        } else if self.loss > NOTABLE_LOSS && (has_risen || self.next_check < 0.0) {
            self.pairs_wanted = CHECK_PAIRS;
        }
    }
}
