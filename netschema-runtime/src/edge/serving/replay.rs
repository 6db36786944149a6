//! Does to an edge's server what the game did to the origin in the same tick.

use rustc_hash::FxHashMap;

use super::forwarder::Forwarder;
use crate::base::bits::{BitReader, Malformed};
use crate::base::ids::Slot;
use crate::base::mask::{Block, Mask, SparseSlots};
use crate::edge::event::EdgeError;
use crate::edge::wire::{
    BAD_VALUE, Despawn, EdgeCommand, EdgeReport, FrameHeader, SnapshotPart, StreamedObject, check_rpc, decode_prefix,
    get_number,
};
use crate::interest::{HandlerSpec, Merge};
use crate::server::seam::{ClientCommand, Core, ObjectSetting, Parts, Stage};
use crate::world::hierarchy;
use crate::world::store::{Relation, import};
use crate::{ClientId, DisconnectReason, NetId};

/// A snapshot of which some parts have yet to come.
#[derive(Debug, Default)]
struct Loading {
    /// The edge has the slots before this one, and ignores what the state stream says about the others.
    next_slot: u32,
    /// Each object's links, by [`Relation`]. They are made at the end, because a link can lead to a slot in a later
    /// part.
    links: FxHashMap<NetId, [Option<NetId>; 3]>,
    /// How many parts have been loaded since the origin was last told.
    unreported_parts: usize,
}

#[derive(Debug, Default)]
pub(super) struct Replayer {
    loading: Option<Loading>,
    /// Each object as of the last frame, by slot.
    objects: Vec<Option<StreamedObject>>,
    /// The destroyed objects whose slots the origin does not reuse until this edge has freed them.
    despawned: SparseSlots,
    /// The game's own handlers on this edge that have not been matched with one of the origin's.
    unmatched_handlers: Vec<Merge>,
    scratch: Vec<u32>,
}

impl Replayer {
    pub(super) fn new(custom_handlers: Vec<Merge>) -> Self {
        Self { loading: Some(Loading::default()), unmatched_handlers: custom_handlers, ..Self::default() }
    }

    /// Whether the last part of the snapshot has been loaded.
    pub(super) fn is_loaded(&self) -> bool {
        self.loading.is_none()
    }

    /// What the origin has yet to be told about the snapshot.
    pub(super) fn take_reports(&mut self) -> Vec<EdgeReport> {
        let parts = self.loading.as_mut().map_or(0, |loading| std::mem::take(&mut loading.unreported_parts));
        std::iter::repeat_with(|| EdgeReport::PartLoaded).take(parts).collect()
    }

    fn has_slot(&self, slot: Slot) -> bool {
        self.loading.as_ref().is_none_or(|loading| slot.0 < loading.next_slot)
    }

    /// Applies one tick.
    ///
    /// The frame and the commands do not record how their contents were interleaved, so they are applied in an order in
    /// which everything exists before it is named: clients join before objects are given to them, and objects are
    /// despawned after the settings and calls that name them.
    pub(super) fn apply(
        &mut self,
        core: &mut Core,
        parts: &mut Parts,
        frame: &[u8],
        mut commands: Vec<EdgeCommand>,
    ) -> Result<(), EdgeError> {
        let (FrameHeader { handlers, settings, despawns }, objects) = decode_prefix(frame)?;
        for (spec, merge) in handlers {
            if matches!(spec, HandlerSpec::Custom) {
                let alike = self.unmatched_handlers.iter().position(|&own| own == merge);
                self.unmatched_handlers.swap_remove(alike.ok_or(EdgeError::MissingHandler)?);
            }
            core.interest.add_built_in(spec, merge, &core.store);
        }
        for command in &commands {
            if let &EdgeCommand::Client(client, ClientCommand::Join(id)) = command
                && core.clients.stage(client) == Some(Stage::Welcomed)
            {
                if id == ClientId::NONE || (id != client && core.clients.stage(id).is_some()) {
                    return Err(Malformed("a seat that is in use").into());
                }
                parts.sessions.join_as(core, &mut parts.owner_writes, client, id);
            }
        }
        self.read_objects(core, parts, &mut BitReader::new(objects))?;
        settings.into_iter().for_each(|(id, setting)| self.configure(core, id, setting));
        let load = commands.pop_if(|command| matches!(command, EdgeCommand::Load(_)));
        commands.into_iter().try_for_each(|command| run_command(core, parts, command))?;
        despawns.into_iter().try_for_each(|despawn| self.despawn(core, despawn))?;
        // A part shows its slots as they are at the end of the tick.
        if let Some(EdgeCommand::Load(part)) = load {
            self.load(core, parts, part)?;
        }
        Ok(())
    }

    fn configure(&mut self, core: &mut Core, id: NetId, setting: ObjectSetting) {
        match (&mut self.loading, setting) {
            (Some(loading), ObjectSetting::Link(relation, to)) if core.store.get(id).is_ok() => {
                loading.links.entry(id).or_default()[relation as usize] = to;
            }
            // This fails for an object that is not loaded yet. The setting then comes again with that object.
            (_, setting) => _ = core.configure_object(id, setting),
        }
    }

    fn despawn(&mut self, core: &mut Core, Despawn { id, is_torn_off }: Despawn) -> Result<(), Malformed> {
        if !self.has_slot(id.slot) {
            return Ok(());
        }
        self.objects.get_mut(id.slot.index()).and_then(Option::take).ok_or(BAD_VALUE)?;
        // This fails for a child, which has already ended with its parent.
        _ = hierarchy::despawn(&mut core.store, id, is_torn_off);
        match &mut self.loading {
            // The origin keeps no slot reserved for an edge that is joining, so it must not be told that one is free.
            Some(loading) => _ = loading.links.remove(&id),
            None => self.despawned.set(id.slot, true),
        }
        Ok(())
    }

    fn load(&mut self, core: &mut Core, parts: &mut Parts, part: SnapshotPart) -> Result<(), Malformed> {
        let loading = self.loading.as_ref().ok_or(Malformed("a part of a snapshot after the last"))?;
        let (input, mut slot) = (&mut BitReader::new(&part.slots), Slot(loading.next_slot));
        while input.get_bool()? {
            if slot.0 >= Slot::LIMIT {
                return Err(Malformed("a snapshot with too many slots"));
            }
            self.make_room(slot.block());
            if input.get_bool()? {
                self.read_object(core, parts, input, slot)?;
            }
            slot.0 += 1;
        }
        part.settings.into_iter().for_each(|(id, setting)| self.configure(core, id, setting));
        if let Some(loading) = &mut self.loading {
            loading.next_slot = slot.0;
            loading.unreported_parts += 1;
        }
        for (id, links) in self.loading.take_if(|_| part.is_last).into_iter().flat_map(|loading| loading.links) {
            for relation in Relation::ALL {
                // This fails for a link to an object that has since been destroyed. The origin has cut that link too.
                _ = core.configure_object(id, ObjectSetting::Link(relation, links[relation as usize]));
            }
        }
        Ok(())
    }

    fn make_room(&mut self, block: Block) {
        self.objects.resize_with(self.objects.len().max((block.index() + 1) * Block::SLOTS), || None);
    }

    fn read_objects(&mut self, core: &mut Core, parts: &mut Parts, input: &mut BitReader<'_>) -> Result<(), Malformed> {
        while input.get_bool()? {
            let (block, objects) = (Block(get_number(input)?), Mask(input.get(64)?));
            if block >= Slot(Slot::LIMIT).block() {
                return Err(BAD_VALUE);
            }
            if !self.has_slot(block.slot(0)) {
                return Ok(());
            }
            // The origin fills its slots from the first. Without this check, a few bits could claim millions of slots.
            if block.index() > self.objects.len() / Block::SLOTS {
                return Err(Malformed("a block of objects that skips others"));
            }
            self.make_room(block);
            for slot in block.slots(objects) {
                if !self.has_slot(slot) {
                    return Ok(());
                }
                self.read_object(core, parts, input, slot)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn read_object(
        &mut self,
        core: &mut Core,
        parts: &mut Parts,
        input: &mut BitReader<'_>,
        slot: Slot,
    ) -> Result<(), Malformed> {
        let known = &mut self.objects[slot.index()];
        let object = StreamedObject::read(known, input, slot, &mut core.store, &mut self.scratch)?;
        let (id, new) = (object.id(), object.version());
        if core.store.get_any(id).is_err() {
            import::adopt(&mut core.store, id, object.key(), new.shape)?;
            core.on_spawned(id);
        }
        if import::copy(&mut core.store, id, &new) {
            parts.owner_writes.on_corrected(id);
        }
        Ok(())
    }

    /// Tells the origin about the slots that have become free in this tick.
    pub(super) fn report_freed_slots(&mut self, core: &mut Core) {
        let freed = self.despawned.iter().map(|(block, objects)| (block, objects - core.store.dead_in(block)));
        for (block, objects) in freed.filter(|(_, objects)| !objects.is_empty()).collect::<Vec<_>>() {
            self.despawned.remove(block, objects);
            Forwarder::of(&mut *core.role).report(EdgeReport::SlotsFreed(block, objects));
        }
    }
}

fn run_command(core: &mut Core, parts: &mut Parts, command: EdgeCommand) -> Result<(), Malformed> {
    match command {
        EdgeCommand::Client(client, command) => run_client_command(core, parts, client, command)?,
        EdgeCommand::Call(routed, rules) => {
            check_rpc(&routed.call, &core.store.tables)?;
            parts.router.delivery.add(core, routed, rules);
        }
        EdgeCommand::InputsArrived { client, newest } => {
            if let Some(client) = core.clients.get_mut(client) {
                client.inputs.on_arrival(newest, core.store.tick());
            }
        }
        EdgeCommand::GrantIds(ids) => Forwarder::of(&mut *core.role).grant_ids(ids),
        EdgeCommand::Load(_) => return Err(Malformed("a part of a snapshot that is out of order")),
    }
    Ok(())
}

/// The client may have left while the command was on its way. The command then has no effect, and its error is ignored.
fn run_client_command(
    core: &mut Core,
    parts: &mut Parts,
    client: ClientId,
    command: ClientCommand,
) -> Result<(), Malformed> {
    match command {
        ClientCommand::Welcome(acceptance) if core.clients.stage(client) == Some(Stage::Screening) => {
            Forwarder::of(&mut *core.role).on_welcome_sent(client);
            if let Err(reason) = parts.sessions.admit(core, client, acceptance) {
                parts.disconnect(core, client, reason);
            }
        }
        // The origin has already renamed a returning client, and would ignore a report under its old id.
        ClientCommand::Join(id) if id != client && !core.clients.is_id_in_use(id) => {
            Forwarder::of(&mut *core.role).report(EdgeReport::Disconnected(id, DisconnectReason::Closed, None));
        }
        // Joins were applied before the tick's objects.
        ClientCommand::Welcome(_) | ClientCommand::Join(_) => {}
        ClientCommand::Disconnect(reason) => parts.disconnect(core, client, reason),
        ClientCommand::Set(setting) => _ = core.configure_client(client, setting),
        ClientCommand::ReportFailure(failure) => {
            check_rpc(&failure, &core.store.tables)?;
            parts.router.reporter(core).queue_failure(failure);
        }
    }
    Ok(())
}
