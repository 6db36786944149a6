//! What a connection has carried, and what the bits were spent on.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::protocol::tables::Tables;
use crate::protocol::{RpcId, StateId};

/// One end's view of a connection.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ConnectionStats {
    /// The smoothed time from sending a packet to receiving its acknowledgement. It includes the peer's wait for its
    /// next tick.
    pub round_trip: Duration,
    /// The share of about the last hundred packets that the link lost, as the peer reports it. Packets that are only
    /// late, as after a hitch at either end, do not count. An outage shows once it is over.
    pub loss: f32,
    /// The bytes of the packets handed to the transport.
    pub bytes_sent: u64,
    /// The bytes of the packets received from the transport.
    pub bytes_received: u64,
    /// The packets handed to the transport.
    pub packets_sent: u64,
    /// How many of those packets were lost.
    pub packets_lost: u64,
    /// The estimate of how many bytes a second the link carries, counting the transport's headers and capped by the
    /// ceiling. It is `None` if the bandwidth is [unlimited](crate::Bandwidth::Unlimited).
    pub budget: Option<u32>,
    /// The bytes of reliable calls and large values that the peer has not wholly acknowledged.
    pub queued_bytes: usize,
    /// The number of objects with changes that the budget or their rate holds back. It is always 0 on a client.
    pub queued_objects: usize,
}

/// What bits were spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Expense {
    /// A field's values.
    #[non_exhaustive]
    Field {
        /// The state.
        state: &'static str,
        /// Its field.
        field: &'static str,
    },
    /// The rest of the state stream: ids, baselines, spawns and despawns. It includes the fragments of large values
    /// that were retransmitted or are not yet acknowledged.
    Objects,
    /// The texts of tokens.
    Tokens,
    /// An RPC, with its headers, retransmissions, replies and failure reports.
    Rpc(&'static str),
    /// The reports that tell clients when their inputs arrived.
    Inputs,
    /// Packet headers, acknowledgements, padding, pings and the handshake.
    Connection,
}

/// The bits that a server has sent since [`Server::start_profile`](crate::Server::start_profile), by what they were
/// spent on. It prints as a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile(BTreeMap<Expense, u64>);

impl Profile {
    /// Every expense with its bits.
    pub fn iter(&self) -> impl Iterator<Item = (Expense, u64)> {
        self.0.iter().map(|(&expense, &bits)| (expense, bits))
    }

    /// The bits of all of a state's fields.
    pub fn state_bits(&self, name: &str) -> u64 {
        self.iter()
            .filter(|(expense, _)| matches!(expense, Expense::Field { state, .. } if *state == name))
            .map(|(_, bits)| bits)
            .sum()
    }

    /// The bits of all the packets.
    pub fn total_bits(&self) -> u64 {
        self.0.values().sum()
    }

    pub(crate) fn of<'a>(counters: impl Iterator<Item = &'a ProfileCounters>, tables: &Tables) -> Self {
        let (mut profile, mut in_fields) = (BTreeMap::new(), 0);
        for (&key, &bits) in counters.flat_map(|counter| &counter.0) {
            let expense = match key {
                ProfileKey::Field(state, field) => {
                    let state = &tables.protocol.states[usize::from(state.0)];
                    in_fields += bits;
                    Expense::Field { state: state.name, field: state.field_name(field.into()) }
                }
                ProfileKey::State => Expense::Objects,
                ProfileKey::Tokens => Expense::Tokens,
                ProfileKey::Rpc(rpc) => Expense::Rpc(tables.rpc(rpc).name),
                ProfileKey::Inputs => Expense::Inputs,
                ProfileKey::Connection => Expense::Connection,
            };
            *profile.entry(expense).or_default() += bits;
        }
        // The state stream's total includes its fields, which have rows of their own.
        profile.entry(Expense::Objects).and_modify(|bits: &mut u64| *bits = bits.saturating_sub(in_fields));
        Self(profile)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut rows, total) = (self.iter().collect::<Vec<_>>(), self.total_bits().max(1));
        rows.sort_by_key(|&(_, bits)| std::cmp::Reverse(bits));
        rows.into_iter().try_for_each(|(expense, bits)| {
            write!(f, "{bits:>14} bits {:>5.1}%  ", 100.0 * bits as f64 / total as f64)?;
            match expense {
                Expense::Field { state, field } => writeln!(f, "{state}.{field}"),
                Expense::Rpc(name) => writeln!(f, "rpc {name}"),
                other => writeln!(f, "({other:?})"),
            }
        })
    }
}

/// An [`Expense`] that has ids in place of names, so that counting is cheap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ProfileKey {
    /// The whole state stream, including the bits that are also counted by field.
    State,
    Field(StateId, u16),
    Tokens,
    Rpc(RpcId),
    Inputs,
    Connection,
}

/// The bits that one thread has counted for a [`Profile`].
#[derive(Debug, Default)]
pub(crate) struct ProfileCounters(FxHashMap<ProfileKey, u64>);

impl ProfileCounters {
    pub(crate) fn add(&mut self, key: ProfileKey, bits: usize) {
        *self.0.entry(key).or_default() += bits as u64;
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, bits)| *self.0.entry(key).or_default() += bits);
    }
}
