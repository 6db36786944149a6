//! Decides whether a client can play with the tables in a welcome.

use std::sync::Arc;

use netschema_layout::Arena;
use netschema_layout::compat::{Conflict, Loss, Translation};
use netschema_layout::file::{FileError, read_description};
use rustc_hash::FxHashSet;

use super::translator::Translator;
use crate::client::event::Event;
use crate::protocol::loaded;
use crate::protocol::tables::Tables;
use crate::value::layout::ProtocolTables;
use crate::{DisconnectReason, NetId};

/// A client's own protocol, and how it relates to its server's.
#[derive(Debug)]
pub(in crate::client) struct Build {
    pub own: Arc<Tables>,
    /// Whether the client has no types, and takes any server's tables as they are.
    pub is_untyped: bool,
    /// It is there from the welcome of a server that has another build.
    pub translator: Option<Arc<Translator>>,
    pub skipped_calls: u64,
    /// The fields that an event has named. Each is named once, so that a moving object does not raise one in every tick.
    clamped: FxHashSet<String>,
}

impl Build {
    pub(in crate::client) fn new(own: Tables, is_untyped: bool) -> Self {
        Self { own: Arc::new(own), is_untyped, translator: None, skipped_calls: 0, clamped: FxHashSet::default() }
    }

    /// Returns the tables to run on from now on.
    pub(in crate::client) fn adopt(&mut self, description: &[u8]) -> Result<Arc<Tables>, DisconnectReason> {
        let unusable =
            |error: FileError| DisconnectReason::Violation(format!("the server's tables are unusable: {error}"));
        // Tables are kept for good, so only those that the client will use get that far.
        let arena = Arena::default();
        let checked = read_description(description, &arena).map_err(unusable)?;
        if !self.is_untyped
            && let Some(conflict) = Translation::new(self.own.protocol, &checked).conflicts().next()
        {
            return Err(mismatch(conflict));
        }
        Ok(self.run_on(loaded::intern(description, &arena).map_err(unusable)?))
    }

    /// Returns the tables on which to play a recording. A replay sends nothing, so only what it receives must be compatible.
    #[cfg(feature = "record")]
    pub(in crate::client) fn adopt_recorded(&mut self, recorded: &Tables) -> Result<Arc<Tables>, DisconnectReason> {
        if recorded.description() == self.own.description() {
            return Ok(Arc::clone(&self.own));
        }
        match Translation::new(self.own.protocol, recorded.protocol).on_client.conflicts.first() {
            Some(conflict) => Err(mismatch(conflict)),
            None => Ok(self.run_on(recorded.protocol)),
        }
    }

    fn run_on(&mut self, server: &'static ProtocolTables) -> Arc<Tables> {
        let mut server = Tables::new(server);
        if !self.is_untyped {
            let translator = Translator::new(Arc::clone(&self.own), server.protocol);
            server.set_notify(|state| translator.notifying_fields(state));
            self.translator = Some(Arc::new(translator));
        }
        Arc::new(server)
    }

    /// The event for a loss in a value that the client has received, if it needs one.
    pub(super) fn on_loss(&mut self, id: NetId, field: &str, loss: Loss) -> Option<Event> {
        let is_news = matches!(loss, Loss::Clamped | Loss::DoesNotFit) && !self.clamped.contains(field);
        is_news.then(|| {
            self.clamped.insert(field.to_owned());
            Event::Clamped { id, field: field.to_owned() }
        })
    }
}

fn mismatch(conflict: &Conflict) -> DisconnectReason {
    tracing::error!("the server's build is incompatible in `{}`: {}", conflict.path, conflict.cause);
    let (type_name, field) = conflict.path.split_once('.').unzip();
    let type_name = type_name.unwrap_or(&conflict.path).to_owned();
    DisconnectReason::Mismatch { type_name, field: field.map(str::to_owned) }
}
