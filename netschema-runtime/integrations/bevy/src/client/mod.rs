//! The client's half: from objects to entities.

mod end;
mod hierarchy;
mod host;
mod owner;
mod sample;
mod spawn;
mod states;

use bevy_app::{App, Last, PostUpdate, PreUpdate};
use bevy_ecs::prelude::*;
use netschema_runtime::visit::Calls;
use netschema_runtime::{Client, ClientEvent, Correction, EndReason, Protocol};

pub(crate) use end::{Provisional, Releases, despawn, stop};
use owner::{is_mine, read_owner};
pub use sample::Interpolated;
use spawn::{MapIndex, Spawn};
pub(crate) use states::{HasPrediction, Predicting, read_state};

use crate::components::{assign, insert};
use crate::entities::entity_of;
use crate::messages::ClientDelivery;
use crate::schedule::{Sample, Step};
use crate::synced::Synced;
use crate::synced::SyncedProtocol;
use crate::unfiltered::unfiltered;
use crate::{Ending, InView, Mine, NetClientEvent, NetClock, NetSystems, Role, is_client};

pub(crate) fn add<P: SyncedProtocol>(app: &mut App) {
    use NetSystems::{ClientEnd, ClientReceive, ClientSend};
    app.init_resource::<states::Readers>().init_resource::<Releases>();
    app.world_mut().resource_mut::<Releases>().add::<ChildOf>();
    Step::configure(app, PreUpdate, ClientReceive, is_client);
    app.add_systems(PreUpdate, receive::<P>.in_set(Step::Before(ClientReceive)));
    app.add_systems(PreUpdate, poll::<P>.in_set(Step::After(ClientReceive)));
    app.configure_sets(PreUpdate, Sample.in_set(ClientReceive).after(Step::After(ClientReceive)));
    let attach = (unfiltered(app, hierarchy::follow_samples::<P>), unfiltered(app, hierarchy::attach_waiting));
    app.add_systems(PreUpdate, attach.chain().in_set(ClientReceive).after(Sample).after(Step::After(ClientReceive)));
    host::add::<P>(app);
    Step::configure(app, PostUpdate, ClientSend, is_client);
    app.add_systems(PostUpdate, send::<P>.in_set(Step::After(ClientSend)));
    let finish = unfiltered(app, end::finish::<P>);
    app.add_systems(Last, finish.in_set(ClientEnd));

    // If ticks are frames, a host's server and client run in the same schedules, and the server must go first.
    app.configure_sets(PreUpdate, ClientReceive.after(NetSystems::ServerReceive));
    app.configure_sets(PostUpdate, ClientSend.after(NetSystems::ServerSend).after(NetSystems::Predict));
}

pub(crate) fn add_state<P: Protocol, S: Synced<P>>(app: &mut App) {
    states::add::<P, S>(app);
    sample::add::<P, S>(app);
    host::add_state::<P, S>(app);
}

fn receive<P: Protocol>(client: If<NonSendMut<Client<P>>>, clock: Res<NetClock>) {
    client.into_inner().receive(clock.now());
}

fn send<P: Protocol>(client: If<NonSendMut<Client<P>>>, clock: Res<NetClock>) {
    client.into_inner().send(clock.now());
}

fn poll<P: SyncedProtocol>(world: &mut World) {
    let mut map = MapIndex::default();
    while let Some(event) = world.get_non_send_mut::<Client<P>>().and_then(|mut client| client.poll_event()) {
        match Role::of(world) {
            Role::Host => mark(world, &event),
            _ => apply(world, &event, &mut map),
        }
        match event {
            ClientEvent::Rpc(rpc) => rpc.visit_call(&mut ClientDelivery(world)),
            // A host writes its states on the server, which reports each such write as a correction of the host's
            // client.
            ClientEvent::Corrected { cause: Correction::Overwritten, .. } if Role::of(world) == Role::Host => {}
            event => _ = world.write_message(NetClientEvent(event)),
        }
    }
}

/// A host's entities belong to the server, so its client only marks those that it has in view or owns.
fn mark<P: Protocol>(world: &mut World, event: &ClientEvent<P>) {
    let (ClientEvent::Spawned { id, .. } | ClientEvent::OwnerChanged { id, .. } | ClientEvent::Despawned { id, .. }) =
        *event
    else {
        return;
    };
    let Some(entity) = entity_of(world, id) else { return };
    let in_view = world.get_non_send::<Client<P>>().is_some_and(|client| client.contains(id));
    assign(world, entity, (in_view && is_mine::<P>(world, id)).then_some(Mine));
    assign(world, entity, in_view.then_some(InView));
}

fn apply<P: SyncedProtocol>(world: &mut World, event: &ClientEvent<P>, map: &mut MapIndex) {
    let mut on = |id, act: &dyn Fn(&mut World, Entity)| {
        if let Some(entity) = entity_of(world, id) {
            act(world, entity);
        }
    };
    match *event {
        ClientEvent::Spawned { id, kind, parent, key, predicted, tick, .. } => {
            Spawn::<P> { id, kind, parent, key, predicted, tick }.apply(world, map);
        }
        // A state that is corrected may not have changed for the client, if the game edited it while it could not be written.
        ClientEvent::StateAdded { id, state, .. }
        | ClientEvent::StateRemoved { id, state, .. }
        | ClientEvent::Corrected { id, state, .. } => {
            on(id, &|world, entity| states::read(world, entity, id, state));
        }
        ClientEvent::OwnerChanged { id, .. } => on(id, &|world, entity| {
            // The game may have changed states that it can no longer write. The server would never correct those.
            if world.get::<Mine>(entity).is_some() {
                states::read_owned::<P>(world, entity, id);
            }
            read_owner::<P>(world, entity, id);
        }),
        ClientEvent::ParentChanged { id, parent, tick, .. } => {
            on(id, &|world, entity| hierarchy::on_parent(world, entity, parent, tick));
        }
        ClientEvent::Despawned { id, reason, .. } => on(id, &|world, entity| {
            // An object that has ended is not listed as changed.
            states::read_all::<P>(world, entity, id);
            insert(world, entity, Ending(reason));
        }),
        ClientEvent::SpawnWithdrawn { id, .. } => {
            spawn::predicted_entity(world, id).into_iter().for_each(|entity| despawn(world, entity));
        }
        ClientEvent::Evicted { id, .. } => on(id, &|world, entity| insert(world, entity, Ending(EndReason::OutOfView))),
        _ => {}
    }
}
