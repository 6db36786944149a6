//! The first half of a tick: reads every datagram, and hands each frame to the part that it is for.

use web_time::Instant;

use super::connected::Stage;
use super::core::Core;
use super::parts::Parts;
use super::transports::TransportPeer;
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::ClientIndex;
use crate::net::connection::{ControlDatagram, Frame, Packet, StreamId};
use crate::net::transport::TransportEvent;
use crate::{DisconnectReason, Tick};

pub(super) fn receive(core: &mut Core, parts: &mut Parts, now: Instant) {
    #[cfg(feature = "metrics")]
    core.metrics.iter_mut().for_each(|metrics| metrics.on_receive());
    // Nothing is sent while receiving, so the parts can do without the transports meanwhile.
    let mut transports = std::mem::take(&mut parts.transports);
    for (index, transport) in &mut transports {
        let at = |peer| TransportPeer { transport: index, peer };
        transport.receive(now, &mut |event| match event {
            TransportEvent::Connected { peer, address } => parts.sessions.on_connected(core, at(peer), address, now),
            TransportEvent::Datagram { peer, bytes } => on_datagram(core, parts, at(peer), bytes, now),
            TransportEvent::Closed { peer, error } => {
                parts.sessions.on_closed(core, &mut parts.router, at(peer), error)
            }
        });
    }
    transports.retain(|index, transport| {
        let has_ended = transport.has_ended();
        if has_ended {
            parts.sessions.on_transport_ended(core, &mut parts.router, index);
        }
        !has_ended
    });
    parts.transports = transports;

    core.role.receive(&core.store, &mut core.events, now);
    parts.take_forwarded(core, true, now);
}

fn on_datagram(core: &mut Core, parts: &mut Parts, peer: TransportPeer, bytes: &[u8], now: Instant) {
    let found = core.clients.of_peer(peer).filter(|(_, client)| client.stage != Stage::Leaving);
    let Some(client) = found.map(|(_, client)| client.id) else {
        return parts.sessions.on_datagram_after_end(core, peer, bytes, now);
    };
    let result = match ControlDatagram::parse(bytes) {
        Some(datagram) => parts.sessions.on_control_datagram(core, &mut parts.router, client, datagram),
        None => on_packet(core, parts, peer, bytes, now),
    };
    // The packet may have returned the client to its seat, and so changed its id.
    if let Err(reason) = result
        && let Some(client) = core.clients.of_peer(peer).map(|(_, client)| client.id)
    {
        parts.disconnect(core, client, reason);
    }
}

fn on_packet(
    core: &mut Core,
    parts: &mut Parts,
    peer: TransportPeer,
    bytes: &[u8],
    now: Instant,
) -> Result<(), DisconnectReason> {
    let found = core.clients.of_peer(peer).filter(|(_, client)| client.stage != Stage::AwaitingVersion);
    let Some((mut index, client)) = found else { return Ok(()) };
    let (mut id, Some(mut packet)) = (client.id, client.connection.begin_read(bytes, now)?) else { return Ok(()) };
    client.collect_outcomes(now);
    // The packet that acknowledges the welcome may already carry calls, so the join comes before its frames.
    if client.is_ready_to_join() && core.role.is_authoritative() {
        parts.sessions.join(core, &mut parts.owner_writes, id)?;
        (index, id) = core.clients.of_peer(peer).map_or((index, id), |(index, client)| (index, client.id));
    }
    while on_frame(core, parts, index, &mut packet, now)? {}

    let Some(client) = core.clients.at_mut(index) else { return Ok(()) };
    client.connection.finish_read(&packet);
    if packet.is_refused()
        && parts.router.lacks_room_for(id, &core.events)
        && core.events.note_held_back(now) > core.config.timeout
    {
        tracing::error!("{}", DisconnectReason::ServerNotPolling);
        return Err(DisconnectReason::ServerNotPolling);
    }
    // A call is released only after the writes that its caller made to the target before it.
    let mut due = Vec::new();
    let has_writes = |target, stamp: Tick| parts.owner_writes.has_received(id, target, stamp);
    client.calls_in.release(now, has_writes, |call| due.push(call));
    due.iter().for_each(|call| client.on_view_time(call.info.view_time));
    due.into_iter().try_for_each(|call| parts.router.on_client_call(core, id, call, now))
}

/// Acts on a packet's next frame, and returns whether there was one.
fn on_frame(
    core: &mut Core,
    parts: &mut Parts,
    index: ClientIndex,
    packet: &mut Packet<'_>,
    now: Instant,
) -> Result<bool, DisconnectReason> {
    let (Some(client), tables) = (core.clients.at_mut(index), &core.store.tables) else { return Ok(false) };
    let (id, stage) = (client.id, client.stage);
    // A refused packet is not acknowledged, so the client sends its reliable contents again. That also covers a client
    // that has its welcome and starts to call before the server counts it as joined.
    let must_refuse = stage == Stage::Welcomed
        || parts.router.lacks_room_for(id, &core.events)
        || parts.router.has_too_many_unsent_failures(id)
        || parts.owner_writes.is_over_quota(id)
        || (stage == Stage::Joined && core.role.is_congested());
    let has_welcome = matches!(stage, Stage::Welcomed | Stage::Joined);
    let may_call = stage == Stage::Joined && !core.config.inputs_only;
    match packet.next_frame(must_refuse)? {
        None => return Ok(false),
        Some(Frame::Ping) => {}
        Some(Frame::Input) if has_welcome => core.role.read_inputs(client, &mut packet.input, &core.store)?,
        Some(Frame::Call) if may_call => client.calls_in.read(&mut packet.input, tables, now)?,
        Some(Frame::Run) if may_call => parts.owner_writes.read(core, id, packet.send_tick, &mut packet.input)?,
        Some(Frame::Fragment) => {
            let quota = client.quota(may_call, tables);
            match client.connection.read_fragment(&mut packet.input, quota)? {
                None => {}
                Some((StreamId::Handshake, bytes)) => {
                    parts.sessions.on_handshake_message(core, &mut parts.router, id, &bytes)?;
                }
                Some((StreamId::State, bytes)) if may_call => {
                    parts.owner_writes.read_message(core, id, packet.send_tick, &bytes)?;
                }
                Some((StreamId::Call, bytes)) if may_call => {
                    client.calls_in.read(&mut BitReader::new(&bytes), tables, now)?;
                }
                Some(_) => return Err(Malformed("a message that a client may not send").into()),
            }
        }
        Some(_) => return Err(Malformed("a frame that a client may not send").into()),
    }
    Ok(true)
}
