//! Captures each of a server's ticks for its recordings.

use std::io::{self, Write};
use std::sync::Arc;

use super::calls::Delivery;
use super::core::Core;
use super::observer::Observer;
use crate::base::ids::Slot;
use crate::interest::{Region, Viewpoint};
use crate::recording::{Capture, Header, Recorder, Recording, Sighting, Source};
use crate::replicate::rpc::RpcMessage;
use crate::value::view::View;
use crate::world::store::Store;
use crate::{ClientId, EndReason};

#[derive(Debug)]
struct ServerRecorder {
    recorder: Recorder,
    /// Without one, everything is recorded.
    observer: Option<Observer>,
    calls: Vec<RpcMessage>,
}

#[derive(Debug, Default)]
pub(super) struct Recorders {
    all: Vec<ServerRecorder>,
    /// What the present clients had been sent before this tick's packets.
    bytes_before: u64,
}

impl Recorders {
    /// Starts to record everything, or what a new observer with the id `observer` sees.
    pub(super) fn start<W: Write + Send + 'static>(
        &mut self,
        core: &mut Core,
        delivery: &mut Delivery,
        observer: Option<ClientId>,
        writer: W,
    ) -> io::Result<Recording<W>> {
        let source = observer.map_or(Source::Server, Source::Observer);
        let header = Header { source, tick_rate: core.config.tick_rate, periods: [1; 3] };
        let (recorder, recording) = Recorder::start(writer, Arc::clone(&core.store.tables), header)?;
        let observer = observer.map(|id| {
            let index = core.clients.reserve(id);
            core.interest.add_client(index, id);
            let everywhere = Viewpoint::at([0.0; 3]).seeing(Region::sphere(f32::INFINITY));
            let result = core.interest.set_viewpoints(id, &[everywhere]);
            debug_assert!(result.is_ok(), "the viewer has just been added");
            Observer::new(id, index)
        });
        delivery.log.get_or_insert_default();
        self.all.push(ServerRecorder { recorder, observer, calls: Vec::new() });
        Ok(recording)
    }

    pub(super) fn remove_stopped(&mut self, core: &mut Core, delivery: &mut Delivery) {
        for observer in self.all.extract_if(.., |it| it.recorder.has_stopped()).filter_map(|it| it.observer) {
            core.interest.remove_client(observer.index);
            core.clients.release(observer.id);
        }
        delivery.log.take_if(|_| self.all.is_empty());
    }

    pub(super) fn observers(&mut self) -> impl Iterator<Item = &mut Observer> {
        self.all.iter_mut().filter_map(|it| it.observer.as_mut())
    }

    /// Notes this tick's calls. The views must be up to date.
    pub(super) fn before_delivery(&mut self, core: &Core, delivery: &mut Delivery) {
        if self.all.is_empty() {
            return;
        }
        for ServerRecorder { observer, calls, .. } in &mut self.all {
            match observer {
                Some(observer) => calls.extend(delivery.calls_for(observer, &core.store).cloned()),
                None => calls.extend(delivery.all_calls().cloned()),
            }
        }
        delivery.log.iter_mut().for_each(Vec::clear);
    }

    /// Starts to count this tick's bytes. No client may be removed between this and [`record_tick`](Self::record_tick).
    pub(super) fn before_packets(&mut self, core: &Core) {
        if !self.all.is_empty() {
            self.bytes_before = bytes_sent(core);
        }
    }

    /// Records the tick that has just been sent.
    pub(super) fn record_tick(&mut self, core: &Core) {
        for ServerRecorder { recorder, observer, calls } in &mut self.all {
            recorder.record(core.store.tick(), |capture| {
                capture.is_synced = true;
                capture.calls.append(calls);
                capture_objects(capture, &core.store, observer.as_ref());
                // The server's traffic would tell an observer about what it cannot see.
                if observer.is_none() {
                    capture.packet_bytes = (bytes_sent(core) - self.bytes_before).min(u32::MAX.into());
                    capture.clients = core.clients.joined().count() as u32;
                }
            });
            calls.clear();
            observer.iter_mut().for_each(|observer| observer.finish_tick(&core.store));
        }
    }
}

fn bytes_sent(core: &Core) -> u64 {
    core.clients.iter().map(|client| client.connection.bytes_sent()).sum()
}

fn capture_objects(capture: &mut Capture, store: &Store, observer: Option<&Observer>) {
    let (is_whole, has_rested) = (capture.is_whole, !capture.follows_gap);
    let mut push = |slot: Slot| {
        let roles = observer.map_or(Some(View::WHOLE.roles), |observer| observer.roles(slot));
        if let Some((object, roles)) = store.at(slot).zip(roles) {
            let view = View { roles, ..View::WHOLE };
            capture.push(object, Sighting { tick: store.tick(), view, has_rested, is_received: false });
        }
    };
    if is_whole {
        store.blocks().for_each(|block| block.slots(store.alive_in(block)).for_each(&mut push));
    } else {
        let changed = store.changes.iter().map(|(block, changes)| (block, changes.all()));
        for (block, objects) in changed.chain(observer.into_iter().flat_map(|observer| observer.shown.iter())) {
            block.slots(objects & store.alive_in(block)).for_each(&mut push);
        }
    }
    store.despawned().iter().for_each(|id| push(id.slot));

    let hidden = observer.into_iter().flat_map(|observer| &observer.hidden).filter_map(|&slot| store.at(slot));
    capture.ends.extend(hidden.map(|object| (object.id, EndReason::OutOfView)));
    // The writer ignores the end of an object that the recording does not have.
    capture.ends.extend(store.despawned().iter().map(|&id| {
        let is_torn_off = store.torn_off_in(id.slot.block()).intersects(id.slot.mask());
        (id, if is_torn_off { EndReason::TornOff } else { EndReason::Destroyed })
    }));
}
