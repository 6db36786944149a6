//! Starts and stops the server and the client of a world.

use std::io::{self, Read, Write};
use std::time::Duration;

use bevy_ecs::prelude::*;
use netschema_runtime::save::{LoadError, Loaded};
use netschema_runtime::transport::memory;
use netschema_runtime::{Client, ClientConfig, Error, Server};

use crate::{BevyProtocol, Role, client, server, singletons};

/// Gives a world with a [`NetPlugin`](crate::NetPlugin) its [`Role`]. Each method that sets a role first ends the previous one.
///
/// From a system, use `commands.queue(|world: &mut World| world.join(client))`.
pub trait NetWorld: sealed::Sealed {
    /// Runs a server, which replicates the entities that are or come to be marked.
    fn serve<P: BevyProtocol>(&mut self, server: Server<P>);

    /// Runs a client. If its connection ends, its entities stay as they were until the role does.
    fn join<P: BevyProtocol>(&mut self, client: Client<P>);

    /// Runs a server, and a client that joins it in memory. If the server cannot [listen](Server::listen), nothing
    /// changes. The client stalls only when its server does, so it has no timeout.
    fn host<P: BevyProtocol>(&mut self, server: Server<P>, config: ClientConfig) -> Result<(), Error>;

    /// Drops the server and the client without a word to their peers; to say goodbye, kick or disconnect some frames
    /// before. The entities that a client was sent are despawned, and a server's stay.
    fn go_offline<P: BevyProtocol>(&mut self);

    /// [Saves](Server::save) the replicated entities as they are now, except those that have [`Unsaved`](crate::Unsaved).
    ///
    /// # Panics
    ///
    /// The world has no server.
    fn save<P: BevyProtocol>(&mut self, writer: &mut impl Write) -> io::Result<()>;

    /// [Loads](Server::load) a save, and replaces the replicated entities with its objects. An entity whose
    /// [`MapKey`](crate::MapKey) is in the save stays, and is given the saved states. After an error, nothing has changed.
    ///
    /// # Panics
    ///
    /// The world has no server.
    fn load<P: BevyProtocol>(&mut self, reader: impl Read) -> Result<Loaded, LoadError>;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for super::World {}
}

impl NetWorld for World {
    fn serve<P: BevyProtocol>(&mut self, server: Server<P>) {
        self.go_offline::<P>();
        self.insert_non_send(server);
        self.insert_resource(Role::Server);
        server::start::<P>(self);
    }

    fn join<P: BevyProtocol>(&mut self, client: Client<P>) {
        self.go_offline::<P>();
        self.insert_non_send(client);
        self.insert_resource(Role::Client);
    }

    fn host<P: BevyProtocol>(&mut self, mut server: Server<P>, config: ClientConfig) -> Result<(), Error> {
        let (near, far) = memory::pair();
        server.listen(far)?;
        self.serve(server);
        self.insert_non_send(Client::<P>::connect(near, config.timeout(Duration::MAX)));
        self.insert_resource(Role::Host);
        Ok(())
    }

    fn go_offline<P: BevyProtocol>(&mut self) {
        let role = std::mem::take(&mut *self.resource_mut::<Role>());
        self.remove_non_send::<Server<P>>();
        self.remove_non_send::<Client<P>>();
        match role {
            Role::Offline => {}
            Role::Server | Role::Host => server::stop(self),
            Role::Client => client::stop(self),
        }
        singletons::stop(self, role);
    }

    fn save<P: BevyProtocol>(&mut self, writer: &mut impl Write) -> io::Result<()> {
        server::save::<P>(self, writer)
    }

    fn load<P: BevyProtocol>(&mut self, reader: impl Read) -> Result<Loaded, LoadError> {
        server::load::<P>(self, reader).inspect(|_| singletons::load(self))
    }
}
