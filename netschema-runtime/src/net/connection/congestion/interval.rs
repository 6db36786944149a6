//! Turns acknowledgements into measurements of the link, a few times a second.

/// An interval lasts at least `MIN_SECONDS` and has `MIN_SAMPLES` round-trip times, so that its lowest one is likely to
/// have escaped jitter. After `MAX_SECONDS` it ends with fewer, so that a slow sender still reacts.
const MIN_SECONDS: f64 = 0.14;
const MIN_SAMPLES: u32 = 3;
const MAX_SECONDS: f64 = 0.4;

/// What an acknowledgement says. Counts are totals since the connection began, and times are in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Feedback {
    /// The packets and their bytes, up to the newest that is acknowledged.
    pub packets: u64,
    pub bytes: u64,
    /// The packets that the peer reports as missing.
    pub lost: u64,
    /// The packets that are known by number to have arrived, and their bytes.
    pub acknowledged: u64,
    pub acknowledged_bytes: u64,
    pub sent_at: f64,
    pub acknowledged_at: f64,
}

/// Totals over some consecutive packets.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sample {
    pub packets: f64,
    pub lost: f64,
    pub bytes: f64,
    pub delivered: f64,
    /// How long they took to be sent or to be acknowledged, whichever is longer. Acknowledgements can arrive bunched,
    /// which alone would overstate the rate.
    pub seconds: f64,
}

impl Sample {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            packets: self.packets + other.packets,
            lost: self.lost + other.lost,
            bytes: self.bytes + other.bytes,
            delivered: self.delivered + other.delivered,
            seconds: self.seconds + other.seconds,
        }
    }

    pub(super) fn loss(self) -> f64 {
        (self.lost / self.packets.max(1.0)).min(1.0)
    }

    /// The sending rate, which includes lost packets.
    pub(super) fn rate(self) -> f64 {
        self.bytes / self.seconds.max(MIN_SECONDS)
    }

    /// The rate at which the link would have delivered the packets without its `random_loss`.
    pub(super) fn delivery_rate(self, random_loss: f64) -> f64 {
        (self.delivered / (1.0 - random_loss)).min(self.bytes) / self.seconds.max(MIN_SECONDS)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub sample: Sample,
    /// Its packets were sent between these times.
    pub sent_after: f64,
    pub sent_until: f64,
    /// The lowest round-trip time. A queue delays every packet, whereas jitter and hitches delay only some.
    pub rtt: f64,
    /// The most by which a round-trip time was below an earlier one. A growing queue only raises them, so it is not
    /// mistaken for jitter.
    pub jitter: f64,
}

/// Collects the interval that is being measured.
#[derive(Debug, Default)]
pub(super) struct Meter {
    first: Feedback,
    last: Feedback,
    samples: u32,
    lowest_rtt: f64,
    highest_rtt: f64,
    jitter: f64,
}

impl Meter {
    pub(super) fn add(&mut self, feedback: Feedback) {
        let rtt = feedback.acknowledged_at - feedback.sent_at;
        // Acknowledgements that are read together count as one sample.
        if self.samples == 0 {
            (self.lowest_rtt, self.highest_rtt, self.jitter, self.samples) = (rtt, self.last_rtt(), 0.0, 1);
        } else if feedback.acknowledged_at > self.last.acknowledged_at {
            self.highest_rtt = self.highest_rtt.max(self.last_rtt());
            self.samples += 1;
        }
        self.lowest_rtt = self.lowest_rtt.min(rtt);
        self.jitter = self.jitter.max(self.highest_rtt - rtt);
        self.last = feedback;
    }

    /// The bytes that are no longer in flight.
    pub(super) fn settled_bytes(&self) -> u64 {
        self.last.bytes
    }

    fn last_rtt(&self) -> f64 {
        self.last.acknowledged_at - self.last.sent_at
    }

    /// Ends the interval if it is long enough.
    pub(super) fn take(&mut self) -> Option<Interval> {
        let (first, last) = (self.first, self.last);
        let seconds = last.acknowledged_at - first.acknowledged_at;
        if seconds < MIN_SECONDS || (self.samples < MIN_SAMPLES && seconds < MAX_SECONDS) {
            return None;
        }
        (self.first, self.samples) = (last, 0);
        let [packets, lost, bytes, acknowledged, acknowledged_bytes] = [
            last.packets - first.packets,
            last.lost - first.lost,
            last.bytes - first.bytes,
            last.acknowledged - first.acknowledged,
            last.acknowledged_bytes - first.acknowledged_bytes,
        ]
        .map(|count| count as f64);
        // A policer drops large packets rather than small ones, so the packets that arrive are smaller than the mean.
        let size = if acknowledged > 0.0 { acknowledged_bytes / acknowledged } else { bytes / packets };
        let delivered = if lost > 0.0 { ((packets - lost) * size).max(acknowledged_bytes).min(bytes) } else { bytes };
        let sample = Sample { packets, lost, bytes, delivered, seconds: seconds.max(last.sent_at - first.sent_at) };
        Some(Interval {
            sample,
            sent_after: first.sent_at,
            sent_until: last.sent_at,
            rtt: self.lowest_rtt,
            jitter: self.jitter,
        })
    }
}
