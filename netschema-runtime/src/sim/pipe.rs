//! One direction of a simulated link: decides whether and when each datagram arrives.
//!
//! Times are durations since the start of the simulation.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::Link;
use super::bottleneck::Bottleneck;
use crate::net::transport::Capacity;

/// How many datagrams can be handed over between two flushes.
const DATAGRAMS_PER_FLUSH: usize = 4096;

/// What has been sent in one direction of a link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The datagrams handed to the link, whether or not they arrived.
    pub datagrams: u64,
    /// Their total size, with the link's [overhead](Link::overhead).
    pub bytes: u64,
    /// How many of them the link lost.
    pub dropped: u64,
    /// The total size of the lost datagrams.
    pub dropped_bytes: u64,
}

/// What comes out at the far end.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Message {
    Datagram(Vec<u8>),
    Close,
}

pub(super) struct Pipe {
    link: Link,
    outage_until: Duration,
    /// How many of the next datagrams a test wants lost.
    scripted_losses: u32,
    traffic: Traffic,
    recording: Option<Vec<Vec<u8>>>,
    rng: fastrand::Rng,
    unflushed: Vec<Message>,
    /// By time of arrival, then by order of departure.
    in_flight: BTreeMap<(Duration, u64), Message>,
    departures: u64,
    burst_left: u32,
    bottleneck: Arc<Mutex<Bottleneck>>,
    /// When the newest datagram that was not held back arrives. Jitter delivers nothing before that, so it keeps the
    /// order.
    in_order_until: Duration,
    has_receiver: bool,
}

impl Pipe {
    pub(super) fn new(link: Link, rng: fastrand::Rng) -> Self {
        Self {
            link,
            outage_until: Duration::ZERO,
            scripted_losses: 0,
            traffic: Traffic::default(),
            recording: None,
            rng,
            unflushed: Vec::new(),
            in_flight: BTreeMap::new(),
            departures: 0,
            burst_left: 0,
            bottleneck: Arc::default(),
            in_order_until: Duration::ZERO,
            has_receiver: true,
        }
    }

    /// An empty pipe for a new connection over the same link. It takes over the conditions, the traffic so far and the recording.
    pub(super) fn successor(&mut self) -> Self {
        Self {
            outage_until: self.outage_until,
            traffic: self.traffic,
            recording: self.recording.take(),
            bottleneck: self.bottleneck(),
            ..Self::new(self.link, self.rng.fork())
        }
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.traffic
    }

    pub(super) fn set_outage(&mut self, until: Duration) {
        self.outage_until = until;
    }

    pub(super) fn drop_next(&mut self, count: u32) {
        self.scripted_losses = count;
    }

    pub(super) fn bottleneck(&self) -> Arc<Mutex<Bottleneck>> {
        Arc::clone(&self.bottleneck)
    }

    pub(super) fn set_bottleneck(&mut self, bottleneck: Arc<Mutex<Bottleneck>>) {
        self.bottleneck = bottleneck;
    }

    pub(super) fn start_recording(&mut self) {
        self.recording.get_or_insert_default();
    }

    pub(super) fn take_recording(&mut self) -> Vec<Vec<u8>> {
        self.recording.as_mut().map(mem::take).unwrap_or_default()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.unflushed.is_empty() && self.in_flight.is_empty()
    }

    pub(super) fn capacity(&self) -> Capacity {
        let datagrams = DATAGRAMS_PER_FLUSH.saturating_sub(self.unflushed.len());
        Capacity { datagram_bytes: self.link.datagram_bytes, datagrams }
    }

    pub(super) fn overhead(&self) -> usize {
        self.link.overhead
    }

    pub(super) fn send(&mut self, datagram: &[u8]) {
        self.traffic.datagrams += 1;
        self.traffic.bytes += (datagram.len() + self.link.overhead) as u64;
        if let Some(recording) = &mut self.recording {
            recording.push(datagram.to_vec());
        }
        if self.capacity().admits(datagram) {
            self.unflushed.push(Message::Datagram(datagram.to_vec()));
        } else {
            self.count_drop(datagram);
        }
    }

    fn count_drop(&mut self, datagram: &[u8]) {
        self.traffic.dropped += 1;
        self.traffic.dropped_bytes += (datagram.len() + self.link.overhead) as u64;
    }

    pub(super) fn close(&mut self) {
        self.unflushed.push(Message::Close);
    }

    /// The sender has gone without flushing.
    pub(super) fn drop_sender(&mut self) {
        self.unflushed.clear();
    }

    /// The receiver has gone, so nothing needs to be kept in flight.
    pub(super) fn drop_receiver(&mut self) {
        self.has_receiver = false;
        self.in_flight.clear();
    }

    pub(super) fn flush(&mut self, now: Duration) {
        for message in mem::take(&mut self.unflushed) {
            match message {
                Message::Datagram(bytes) => self.dispatch(now, bytes),
                Message::Close if self.loses(now) => {}
                Message::Close => {
                    let last = self.in_flight.last_key_value().map_or(now, |(&(arrival, _), _)| arrival);
                    self.schedule(last.max(now + self.link.latency), Message::Close);
                }
            }
        }
    }

    pub(super) fn next_arrival(&mut self, now: Duration) -> Option<Message> {
        self.in_flight.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    fn dispatch(&mut self, now: Duration, bytes: Vec<u8>) {
        let lost = count_down(&mut self.scripted_losses) || self.loses(now);
        let size = bytes.len() + self.link.overhead;
        // A datagram that is lost at random still passes the bottleneck, and so uses its bandwidth.
        let departure = self.bottleneck.lock().unwrap_or_else(PoisonError::into_inner).pass(&self.link, now, size);
        let Some(departure) = departure.filter(|_| !lost) else { return self.count_drop(&bytes) };
        let copy = self.link.duplication.occurs(&mut self.rng).then(|| bytes.clone());
        for bytes in [Some(bytes), copy].into_iter().flatten() {
            let arrival = self.arrival(departure);
            self.schedule(arrival, Message::Datagram(bytes));
        }
    }

    fn loses(&mut self, now: Duration) -> bool {
        if self.burst_left == 0 && self.link.burst.occurs(&mut self.rng) {
            self.burst_left = self.link.burst_datagrams;
        }
        count_down(&mut self.burst_left) || now < self.outage_until || self.link.loss.occurs(&mut self.rng)
    }

    fn arrival(&mut self, departure: Duration) -> Duration {
        let latency = self.link.latency_at(departure);
        let in_order = self.in_order_until.max(departure + latency + self.up_to(self.link.jitter));
        if self.link.reordering.occurs(&mut self.rng) {
            return in_order + self.up_to(self.link.reordering_delay);
        }
        self.in_order_until = in_order;
        in_order
    }

    fn up_to(&mut self, max: Duration) -> Duration {
        max.mul_f64(self.rng.f64())
    }

    fn schedule(&mut self, arrival: Duration, message: Message) {
        if self.has_receiver {
            self.in_flight.insert((arrival, self.departures), message);
            self.departures += 1;
        }
    }

    /// Changes the conditions for what is flushed from now on. A burst of loss ends with the old conditions.
    pub(super) fn set_link(&mut self, link: Link) {
        self.link = link;
        self.burst_left = 0;
    }
}

/// Subtracts one from `count` unless it is zero, and returns whether it did.
fn count_down(count: &mut u32) -> bool {
    mem::replace(count, count.saturating_sub(1)) > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    /// Sends 1,000 numbered datagrams of 100 bytes, one a millisecond. Returns each arrival's millisecond and number.
    fn arrivals(link: Link, seed: u64) -> Vec<(u64, u64)> {
        let mut pipe = Pipe::new(link, fastrand::Rng::with_seed(seed));
        let mut arrivals = Vec::new();
        for now in 0..3000_u64 {
            if now < 1000 {
                pipe.send(&[&now.to_le_bytes()[..], &[0; 92]].concat());
            }
            pipe.flush(ms(now));
            while let Some(Message::Datagram(bytes)) = pipe.next_arrival(ms(now)) {
                arrivals.push((now, u64::from_le_bytes(*bytes.first_chunk().unwrap())));
            }
        }
        assert!(pipe.is_empty());
        arrivals
    }

    #[test]
    fn a_perfect_link_delivers_at_once() {
        assert!(arrivals(Link::new(), 1).into_iter().eq((0..1000).map(|n| (n, n))));
    }

    #[test]
    fn jitter_varies_the_delay_and_keeps_the_order() {
        let arrivals = arrivals(Link::new().latency(ms(50)).jitter(ms(20)), 1);
        assert!(arrivals.iter().map(|&(_, sent)| sent).eq(0..1000));
        let delays = || arrivals.iter().map(|(arrived, sent)| arrived - sent);
        assert!(delays().all(|delay| (50..=70).contains(&delay)));
        assert!(delays().min() < delays().max());
    }

    #[test]
    fn loss_and_duplication_follow_their_chances() {
        assert!((750..850).contains(&arrivals(Link::new().loss(0.2), 1).len()));
        assert!((1150..1250).contains(&arrivals(Link::new().duplication(0.2), 1).len()));
        assert_eq!(arrivals(Link::new().loss(1.0), 1), []);
    }

    #[test]
    fn bursts_lose_whole_runs() {
        let arrivals = arrivals(Link::new().bursts(0.02, 7), 1);
        assert!(arrivals.len() < 950);
        assert!(arrivals.windows(2).all(|pair| (pair[1].1 - pair[0].1 - 1) % 7 == 0));
    }

    #[test]
    fn reordering_loses_nothing() {
        let arrivals = arrivals(Link::new().reordering(0.1, ms(30)), 1);
        assert_eq!(arrivals.len(), 1000);
        assert!(!arrivals.is_sorted_by_key(|&(_, sent)| sent));
    }

    #[test]
    fn a_narrow_link_queues_and_then_drops() {
        let narrow = arrivals(Link::new().bandwidth(10_000).queue(1000), 1);
        assert!((109..=111).contains(&narrow.len()));
        assert_eq!(narrow.iter().map(|(arrived, sent)| arrived - sent).max(), Some(110));
        assert_eq!(arrivals(Link::new().bandwidth(0), 1), []);
    }

    #[test]
    fn a_policer_passes_its_burst_and_then_its_rate_with_no_delay() {
        let arrivals = arrivals(Link::new().policer(10_000, 2000), 1);
        assert!((119..=120).contains(&arrivals.len()) && arrivals[20] == (20, 20));
        assert!(arrivals.iter().all(|(arrived, sent)| arrived == sent));
    }

    #[test]
    fn overhead_takes_bandwidth() {
        assert!((54..=56).contains(&arrivals(Link::new().bandwidth(10_000).queue(1000).overhead(100), 1).len()));
    }

    #[test]
    fn slowdowns_come_at_the_end_of_each_period() {
        let arrivals = arrivals(Link::new().slowdowns(ms(500), ms(200), 10_000).queue(0), 1);
        let sent_in = |from, to| arrivals.iter().filter(|(_, sent)| (from..to).contains(sent)).count();
        assert_eq!([sent_in(0, 300), sent_in(300, 500), sent_in(500, 800), sent_in(800, 1000)], [300, 20, 300, 20]);
    }

    #[test]
    fn spikes_delay_and_keep_the_order() {
        let arrivals = arrivals(Link::new().spikes(ms(500), ms(100), ms(50)), 1);
        assert_eq!([399, 400, 499, 500, 550].map(|sent| arrivals[sent].0), [399, 450, 549, 549, 550]);
    }

    #[test]
    fn the_seed_decides_every_fault() {
        let link = Link::new().jitter(ms(9)).loss(0.1).bursts(0.01, 4).duplication(0.1).reordering(0.1, ms(40));
        assert_eq!(arrivals(link, 1), arrivals(link, 1));
        assert_ne!(arrivals(link, 1), arrivals(link, 2));
    }
}
