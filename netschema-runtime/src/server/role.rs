//! The one seam between a server and the code of origins and edges.
//!
//! A server alone does everything itself, which is what the default methods say. An origin overrides the methods that
//! reach its edges, and an edge overrides the methods that leave decisions to its origin.

use std::any::Any;

use web_time::Instant;

use super::application::{Acceptance, Application};
use super::client_table::ClientTable;
use super::config::ServerConfig;
use super::connected::ConnectedClient;
use super::event::Event;
use super::routed_call::{RoutedCall, RulesAtCall};
use super::settings::{ClientSetting, ObjectSetting};
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask};
use crate::base::queue::EventQueue;
use crate::interest::Interest;
use crate::protocol::rpc::Failure;
use crate::protocol::tables::Tables;
use crate::replicate::owner_write::ReceivedWrite;
use crate::replicate::rpc::RpcMessage;
use crate::value::view::Roles;
use crate::world::store::Store;
use crate::{ClientId, DisconnectReason, Level, NetId};

/// What an origin has an edge do for one of the edge's clients.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "edges"), expect(dead_code, reason = "only an origin reads these"))]
pub(crate) enum ClientCommand {
    /// The client is accepted, so the edge sends it the welcome.
    Welcome(Acceptance),
    /// The game has been told that the client has joined, so the edge may send it state. From now on it has this id.
    Join(ClientId),
    Disconnect(DisconnectReason),
    Set(ClientSetting),
    /// Tells the client that one of its calls has failed.
    ReportFailure(RpcMessage),
}

/// Something that happened on an edge, and that its origin must act on.
#[derive(Debug)]
#[cfg_attr(not(feature = "edges"), expect(dead_code, reason = "only an origin makes these"))]
pub(crate) enum Forwarded {
    /// A client asks to join. It is already in the client table.
    Hello(ClientId, Application),
    /// The client has acknowledged its welcome.
    Welcomed(ClientId),
    Disconnected(ClientId, DisconnectReason),
    Call(ClientId, RpcMessage),
    /// An owner's write, with the roles that the owner has for the object.
    Write(ReceivedWrite, Roles),
    /// A call could not reach this client.
    CallFailed(RoutedCall, ClientId, Failure),
}

/// A server's place in a world that may span several machines.
///
/// No method calls back into the server. What a role wants done, the server fetches with [`poll`](Self::poll).
#[expect(unused_variables, reason = "the default methods ignore their arguments")]
pub(crate) trait ClusterRole: Any + Send {
    /// The id for a new connection, or `None` while this server has none to give out.
    fn next_client_id(&mut self, clients: &mut ClientTable) -> Option<ClientId> {
        Some(clients.next_id())
    }

    // An origin overrides the following methods.

    /// Reads what the edges have sent, for [`poll`](Self::poll) to return.
    fn receive(&mut self, store: &Store, events: &mut EventQueue<Event>, now: Instant) {}

    /// The next thing to act on. Unless `may_read`, that is only the end of a client whose edge is gone.
    fn poll(&mut self, clients: &mut ClientTable, store: &Store, may_read: bool) -> Option<Forwarded> {
        None
    }

    /// Passes a command to the edge that serves `client`.
    fn command(&mut self, client: ClientId, command: ClientCommand) {}

    /// Passes a call to the edge that serves `recipient`, or with `None`, to every edge.
    fn forward_call(&mut self, recipient: Option<ClientId>, call: &RoutedCall, rules: &RulesAtCall) {}

    /// Learns of a setting that has been applied to an object.
    fn on_object_setting(&mut self, id: NetId, setting: ObjectSetting) {}

    /// Learns of a setting for any client, and passes it to the edges that need it.
    fn on_client_setting(&mut self, client: ClientId, setting: &ClientSetting, store: &Store) {}

    /// The settings that decide a client's view, for a server that has not had that view so far.
    fn view_settings(&self, client: ClientId, interest: &mut Interest) -> Vec<ClientSetting> {
        Vec::new()
    }

    /// Whether the client of an edge is in a group of an audience.
    fn is_in_group(&self, client: ClientId, audience: usize, group: u32) -> bool {
        false
    }

    /// Forgets a client whose last event the game has polled.
    fn forget_client(&mut self, client: ClientId) {}

    /// Runs when the game has finished its tick, while the interest handlers still know what it changed.
    fn before_interest(&mut self, clients: &ClientTable, store: &Store, interest: &mut Interest, now: Instant) {}

    /// Runs when the tick's changes and calls are final.
    fn publish(&mut self, store: &Store, interest: &Interest, config: &ServerConfig, now: Instant) {}

    /// The destroyed objects of a block that an edge still needs, and whose slots must therefore not be reused.
    fn needed_despawns(&self, block: Block) -> Mask {
        Mask::NONE
    }

    /// The level at which a client of an edge sees an object, as last reported.
    fn level_of(&self, client: ClientId, slot: Slot) -> Option<Level> {
        None
    }

    /// Whether nothing is left to send to an edge, or for an edge to finish.
    fn is_settled(&self) -> bool {
        true
    }

    // An edge overrides the following methods.

    /// Whether this server decides on joins, validates calls, and works out the consequences of a change to the world.
    /// An edge does not: it is sent the results, and must not derive different ones from its own view of events.
    fn is_authoritative(&self) -> bool {
        true
    }

    /// Whether clients must be held back, because too much is waiting to be forwarded.
    fn is_congested(&self) -> bool {
        false
    }

    /// Reads a client's input frame.
    fn read_inputs(
        &mut self,
        client: &mut ConnectedClient,
        input: &mut BitReader<'_>,
        store: &Store,
    ) -> Result<(), Malformed> {
        client.read_inputs(input, store)
    }

    /// Returns `true` if it takes over an owner's write, which the server then does not store.
    fn intercept_write(&mut self, write: &ReceivedWrite, roles: Roles, tables: &Tables) -> bool {
        false
    }

    /// Returns `true` if it takes over a client's call or reply, which the server then does not run or relay.
    fn intercept_call(&mut self, client: ClientId, call: &RpcMessage) -> bool {
        false
    }

    /// Returns `true` if it takes over telling the caller that a call could not reach `recipient`.
    fn intercept_failure(&mut self, call: &RoutedCall, recipient: ClientId, failure: Failure) -> bool {
        false
    }
}

/// The role of a server that is neither an origin nor an edge.
pub(super) struct Standalone;

impl ClusterRole for Standalone {}
