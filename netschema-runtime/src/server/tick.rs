//! The second half of a tick: the order in which the game's changes become packets.

use std::sync::Mutex;

use web_time::Instant;

use super::client_step::ClientStep;
use super::connected::{ConnectedClient, Stage};
use super::core::Core;
use super::locality;
use super::parts::Parts;
use super::pool::WorkerPool;
use crate::DisconnectReason;
use crate::base::ids::ClientIndex;
use crate::base::prefetch::{Depth, looking_ahead, prefetch};
use crate::net::transport::in_fair_order;

pub(super) fn send(core: &mut Core, parts: &mut Parts, now: Instant) {
    // First come the last changes to the world and to the rules. The views are still those of the previous tick.
    check_timeouts(core, parts, now);
    parts.sessions.check_deadlines(core, &mut parts.router, now);
    #[cfg(feature = "record")]
    parts.recorders.remove_stopped(core, &mut parts.router.delivery);
    parts.leave_rules.apply(&mut core.store, core.config.on_leave);
    parts.router.exclude_later_viewers(core);
    #[cfg(feature = "record")]
    parts.recorders.observers().for_each(|observer| parts.router.delivery.exclude_later_observer(observer, core));
    core.inherit_from_leaders();
    core.role.before_interest(&core.clients, &core.store, &mut core.interest, now);
    parts.take_forwarded(core, false, now);
    core.store.release_due(|rate| core.schedule.period_at(Some(rate)).get());

    core.drop_unused_viewers();
    core.interest.run_handlers(&mut core.store);
    update_views(core, parts);

    // Corrections and calls depend on who sees their objects, so they follow the views.
    parts.owner_writes.finish_tick(core);
    parts.router.delivery.find_position_viewers(&mut core.interest, &core.store);
    #[cfg(feature = "record")]
    parts.recorders.before_delivery(core, &mut parts.router.delivery);
    parts.sessions.deliver_last_calls(core, &mut parts.router);
    parts.router.deliver(core, now);
    core.role.publish(&core.store, &core.interest, &core.config, now);

    #[cfg(feature = "record")]
    parts.recorders.before_packets(core);
    write_packets(core, parts, now);
    flush(parts, now);
    #[cfg(feature = "record")]
    parts.recorders.record_tick(core);
    free_unneeded(core, &mut parts.pool);
    // An ECS may read a client's last event some ticks after polling it.
    core.clients.expire_records(core.store.tick(), core.config.tick_rate.into());
    #[cfg(feature = "metrics")]
    report_metrics(core, parts, now);
}

#[cfg(feature = "metrics")]
fn report_metrics(Core { metrics, clients, store, schedule, events, .. }: &mut Core, parts: &Parts, now: Instant) {
    let Some(metrics) = metrics else { return };
    if metrics.on_sent(now) {
        let census = super::metrics::Census {
            clients: clients.joined_inputs().count(),
            kept_seats: clients.away().len(),
            objects: store.len(),
            events: events.len(),
            calls: parts.router.counts(),
            connections: clients.iter().map(|client| client.stats(schedule.source(store))).collect(),
        };
        metrics.report(&census, now);
    }
}

/// Tells the clients that were disconnected why, and puts all datagrams on their way.
pub(super) fn flush(parts: &mut Parts, now: Instant) {
    parts.sessions.send_reasons(&mut parts.transports, now);
    for (_, transport) in &mut parts.transports {
        transport.flush(now);
    }
}

/// Gives up on the packets, and on the clients, that have taken too long.
fn check_timeouts(core: &mut Core, parts: &mut Parts, now: Instant) {
    let prefetch_connection = |(_, client): &(ClientIndex, &mut ConnectedClient), depth| match depth {
        Depth::Itself => prefetch(&client.connection),
        Depth::Contents => client.connection.prefetch(),
    };
    let mut timed_out = Vec::new();
    for (_, client) in looking_ahead(core.clients.iter_mut(), &prefetch_connection) {
        client.collect_outcomes(now);
        if client.has_timed_out(core.store.tick(), &core.config, now) {
            timed_out.push(client.id);
        }
    }
    for client in timed_out {
        parts.disconnect(core, client, DisconnectReason::TimedOut);
    }
}

/// Tells each client's state sender what has changed in the client's view.
fn update_views(core: &mut Core, parts: &mut Parts) {
    let (store, ranking) = (&core.store, &core.schedule.ranking);
    core.interest.with_spectators(|interest, [player, spectator], viewer| {
        if let Some(client) = core.clients.at_mut(spectator).filter(|client| client.gets_state()) {
            interest.update_view(
                player,
                viewer,
                store,
                ranking,
                &mut parts.pool.workers_mut()[0].views,
                &mut client.state,
            );
        }
    });
    core.interest.with_viewers(|interest, viewers| {
        #[cfg(feature = "record")]
        for observer in parts.recorders.observers() {
            let Some(Some(viewer)) = viewers.get_mut(observer.index.0) else { continue };
            let scratch = &mut parts.pool.workers_mut()[0].views;
            interest.update_view(observer.index, viewer, store, ranking, scratch, observer);
        }
        // Both tables are in the order of the client index, so one pass pairs them up.
        let mut viewers = viewers.iter_mut().enumerate();
        let clients = core.clients.iter_mut().filter_map(move |(index, client)| {
            let (_, viewer) = viewers.find(|&(at, _)| at == index.0)?;
            let viewer = viewer.as_mut().filter(|viewer| client.gets_state() && viewer.watched().is_none())?;
            Some((index, client, viewer))
        });
        parts.pool.for_each(
            clients,
            |(_, client, viewer), depth| match depth {
                _ if !viewer.has_changes() => {}
                Depth::Itself => prefetch(&client.state),
                Depth::Contents => {
                    viewer.prefetch();
                    client.state.prefetch_view();
                }
            },
            |worker, (index, client, viewer)| {
                interest.update_view(index, viewer, store, ranking, &mut worker.views, &mut client.state);
            },
        );
    });
}

fn write_packets(core: &mut Core, parts: &mut Parts, now: Instant) {
    core.schedule.collect_changes(&core.store);
    let Core { store, interest, schedule, clients, .. } = core;
    let step = ClientStep { store, interest, schedule, transports: Mutex::new(&mut parts.transports), now };
    let (tick, is_large) =
        (store.tick().0, clients.connection_count() >= locality::MIN_CLIENTS && !store.changes.is_empty());
    let clients = clients.iter_mut().filter(|(_, client)| client.stage != Stage::AwaitingVersion);
    let position = |index| interest.viewer(index).and_then(|viewer| viewer.position()).unwrap_or_default();
    if is_large && interest.has_viewpoints() {
        let mut clients: Vec<_> = clients.map(|client| (position(client.0), client)).collect();
        locality::sort(&mut clients);
        run_steps(&step, &mut parts.pool, in_fair_order(clients.into_iter().map(|(_, client)| client), tick));
    } else {
        run_steps(&step, &mut parts.pool, in_fair_order(clients, tick));
    }
}

fn run_steps<'a>(
    step: &ClientStep<'_>,
    pool: &mut WorkerPool,
    clients: impl Iterator<Item = (ClientIndex, &'a mut ConnectedClient)> + Send,
) {
    pool.for_each(
        clients,
        |(index, client), depth| step.prefetch(*index, client, depth),
        |worker, (index, client)| step.run(worker, index, client),
    );
}

/// Frees the destroyed objects and the old versions that no client needs, and moves the store on to the next tick.
fn free_unneeded(core: &mut Core, pool: &mut WorkerPool) {
    let Core { store, unrounded, interest, schedule, role, clients, .. } = core;
    unrounded.forget_objects(store.despawned());
    interest.finish_tick(store);
    store.detach_despawned();
    schedule.finish_tick(store.tick());
    if let [first, others @ ..] = pool.workers_mut() {
        others.iter_mut().for_each(|other| first.encoder.absorb(&mut other.encoder));
        store.retention.update(schedule.longest_shown_period().into(), clients.connection_count());
        first.encoder.finish_tick(store, schedule.rates(), |block| role.needed_despawns(block));
    }
}
