//! Reads a whole save and converts it to the server's build, without changing the server.

use std::collections::BTreeMap;
use std::io::Read;

use netschema_layout::compat::{Conflict, Import, Loss};
use netschema_layout::file::{
    Budget, ChunkReader, FileError, FileKind, Input, MAX_CHUNK_BYTES, OPTIONAL_TAGS, read_description_chunk, read_value,
};
use netschema_layout::{Arena, ProtocolTables};
use rustc_hash::FxHashSet;

use super::error::LoadError;
use super::record::{self, END, OBJECTS, ON_LEAVE, WORDS_PER_SETTING, WORDS_PER_SLOT, WORLD};
use crate::base::ids::Slot;
use crate::protocol::tables::Tables;
use crate::server::client_table::ID_LIMIT;
use crate::server::core::Core;
use crate::server::settings::ObjectSetting;
use crate::value::codec::kinds::{self, Kinds};
use crate::value::codec::{LaneReader, ValueError, finite};
use crate::world::links::{Link, Links};
use crate::world::store::Archetype;
use crate::{KindId, NetId, OnLeave, StateId, Tick};

/// No server runs for so long, and a client accepts ticks well beyond it.
const MAX_TICK: u64 = 1 << 48;

/// A state in the server's layout, with its sequences inline.
pub(super) type State = (StateId, Vec<u32>);

/// A saved world that is known to fit the server's build. Its ids are still those of the save.
#[derive(Default)]
pub(in crate::server) struct World {
    pub(super) tick: Tick,
    pub(super) last_client: u32,
    pub(super) generations: Vec<u32>,
    pub(super) singletons: Vec<State>,
    /// By ascending slot.
    pub(super) objects: Vec<SavedObject>,
    pub(super) losses: BTreeMap<String, Loss>,
}

pub(super) struct SavedObject {
    pub id: NetId,
    pub archetype: Archetype,
    pub key: Option<u64>,
    pub states: Vec<State>,
    /// The fields that are switched off, each by its index among the conditions of its state.
    pub conditions_off: Vec<(StateId, usize)>,
    pub settings: Vec<ObjectSetting>,
    pub on_leave: Option<OnLeave>,
}

impl World {
    pub(super) fn in_slot(&self, slot: Slot) -> Option<&SavedObject> {
        Some(&self.objects[self.objects.binary_search_by_key(&slot, |object| object.id.slot).ok()?])
    }

    pub(super) fn object(&self, id: NetId) -> Option<&SavedObject> {
        self.in_slot(id.slot).filter(|object| object.id == id)
    }

    fn lose(&mut self, field: &str, loss: Loss) {
        if !self.losses.contains_key(field) {
            self.losses.insert(field.to_owned(), loss);
        }
    }
}

/// `state_readers` has the game's own readers, which alone can tell whether the bytes of a `serde` or `with` field are valid.
pub(in crate::server) fn read(
    core: &Core,
    reader: &mut dyn Read,
    state_readers: &[fn(&mut LaneReader<'_>)],
) -> Result<World, LoadError> {
    let (arena, tables) = (Arena::default(), &*core.store.tables);
    let mut file = ChunkReader::new(reader, &[FileKind::Save], "a save")?;
    let saved = read_description_chunk(&mut file, &arena)?;
    let import = Import::new(&saved, tables.protocol);
    if let Some(Conflict { path, cause }) = import.findings.conflicts.first().cloned() {
        return Err(LoadError::Incompatible { field: path, cause });
    }
    let mut loader =
        Loader { saved, import, tables, state_readers, budget: Budget::default(), world: World::default() };
    let (WORLD, bytes) = file.chunk(MAX_CHUNK_BYTES)? else { return Err(corrupted("its chunks are out of order")) };
    loader.header(&mut Input(bytes))?;
    loop {
        let (tag, bytes) = file.chunk(MAX_CHUNK_BYTES)?;
        let input = &mut Input(bytes);
        match tag {
            OBJECTS => {
                while !input.0.is_empty() {
                    loader.object(input)?;
                }
            }
            END if input.number::<usize>()? == loader.world.objects.len() => break input.finish()?,
            _ if OPTIONAL_TAGS.contains(&tag) => {}
            _ => return Err(corrupted("a chunk is missing or out of place")),
        }
    }
    check_links_and_keys(&loader.world)?;
    check_kinds(&loader.world, tables)?;
    let settings = loader.world.objects.iter().flat_map(|object| &object.settings);
    let missing = settings
        .filter_map(|it| if let ObjectSetting::Handler(it) = it { Some(it) } else { None })
        .find_map(|it| core.interest.missing_handler(it));
    missing.map_or(Ok(loader.world), |name| Err(LoadError::MissingHandler(name)))
}

fn corrupted(what: &'static str) -> LoadError {
    FileError::Corrupted(what).into()
}

fn does_not_fit(id: NetId, state: &str, error: &ValueError) -> LoadError {
    LoadError::DoesNotFit { id, field: format!("{state}.{}", error.field()).trim_end_matches('.').to_owned() }
}

struct Loader<'m> {
    saved: ProtocolTables<'m>,
    import: Import<'m>,
    tables: &'m Tables,
    state_readers: &'m [fn(&mut LaneReader<'_>)],
    budget: Budget,
    world: World,
}

impl Loader<'_> {
    fn header(&mut self, input: &mut Input) -> Result<(), LoadError> {
        self.world.tick = Tick(input.up_to(MAX_TICK)?);
        self.world.last_client = input.up_to(ID_LIMIT - 1)?;
        self.world.generations = input.list(Slot::LIMIT as usize, Input::number)?;
        self.budget.spend(WORDS_PER_SLOT * self.world.generations.len())?;
        (self.world.singletons, _) = self.states(input, NetId::NONE)?;
        Ok(input.finish()?)
    }

    /// Reads a slot, and returns the id of the last object that was in it.
    fn id(&self, input: &mut Input) -> Result<NetId, FileError> {
        let slot = input.index(self.world.generations.len())?;
        let id = NetId { slot: Slot(slot as u32), generation: self.world.generations[slot] };
        Some(id)
            .filter(|id| id.generation > 0)
            .ok_or(FileError::Corrupted("an object is in a slot that was never used"))
    }

    fn object(&mut self, input: &mut Input) -> Result<(), LoadError> {
        let id = self.id(input)?;
        if self.world.objects.last().is_some_and(|last| last.id.slot >= id.slot) {
            return Err(corrupted("its objects are repeated or out of order"));
        }
        let saved_kind = input.option(|input| input.index(self.saved.objects.len()))?;
        let kind = saved_kind.and_then(|kind| self.import.kinds.target(kind)).map(|kind| KindId(kind as u16));
        if let (Some(lost), None) = (saved_kind, kind) {
            self.world.lose(self.saved.objects[lost].name, Loss::Ignored);
        }
        let (key, (states, had_position)) = (input.option(Input::number)?, self.states(input, id)?);
        let mut archetype = Archetype { kind, ..Archetype::default() };
        states.iter().for_each(|&(state, _)| archetype.add(state, self.tables));
        let of_kind = self.tables.states_of(kind);
        for &added in of_kind.iter().filter(|&&added| states.iter().all(|&(state, _)| state != added)) {
            self.budget.spend(WORDS_PER_SETTING + self.tables.state(added).format.defaults.len())?;
        }
        let conditions_off = input.list(usize::MAX, |input| self.condition(input))?.into_iter().flatten().collect();
        let mut settings =
            Vec::from_iter(input.list(usize::from(u8::MAX), |input| self.setting(input))?.into_iter().flatten());
        // An object must not be shown more widely because this build lacks its kind, or the state that had its position.
        if had_position && of_kind.iter().chain(&archetype.extras).all(|&it| self.tables.state(it).locator.is_none()) {
            settings.push(ObjectSetting::WasPlaced);
        }
        if let (Some(lost), None) = (saved_kind, kind) {
            settings.insert(0, ObjectSetting::Relevance(self.saved.objects[lost].relevance));
        }
        let on_leave = input.choice(&ON_LEAVE)?;
        self.world.objects.push(SavedObject { id, archetype, key, states, conditions_off, settings, on_leave });
        Ok(())
    }

    /// Reads the states of an object, or with [`NetId::NONE`], the singletons. Also says whether one had a position.
    fn states(&mut self, input: &mut Input, id: NetId) -> Result<(Vec<State>, bool), LoadError> {
        let (mut states, mut last, mut had_position) = (Vec::new(), None, false);
        for _ in 0..input.up_to(self.saved.states.len())? {
            let index = input.index(self.saved.states.len())?;
            let descriptor = self.saved.states[index].descriptor;
            if last.replace(index) >= Some(index) || descriptor.singleton != id.is_none() {
                return Err(corrupted("a state is repeated or out of place"));
            }
            had_position |= descriptor.positions > 0;
            let mut words = Vec::new();
            self.budget.spend(WORDS_PER_SETTING)?;
            read_value(&descriptor.layout(), input, &mut words, &mut self.budget)?;
            states.extend(self.convert(id, index, &words)?);
        }
        Ok((states, had_position))
    }

    fn convert(&mut self, id: NetId, saved: usize, words: &[u32]) -> Result<Option<State>, LoadError> {
        let Some((index, conversion)) = self.import.states.target(saved).zip(self.import.values[saved].as_ref()) else {
            self.world.lose(self.saved.states[saved].name, Loss::Ignored);
            return Ok(None);
        };
        let mut misfit = None;
        let converted = conversion.convert(words, None, &mut |field, loss| match loss {
            Loss::Clamped | Loss::DoesNotFit => _ = misfit.get_or_insert_with(|| field.to_owned()),
            loss => self.world.lose(field, loss),
        });
        // A save can have few words for a state that has many in this build.
        self.budget.spend(converted.len().saturating_sub(words.len()))?;
        let (state, mut lanes) = (StateId(index as u16), LaneReader::inline(&converted));
        let table = self.tables.state(state);
        if let Some(descriptor) = table.format.finite {
            finite::check(&descriptor.layout(), &mut lanes.clone())
                .map_err(|error| does_not_fit(id, table.name, &error))?;
        }
        self.state_readers[index](&mut lanes);
        match misfit.or_else(|| lanes.has_lost_value().then(|| table.name.to_owned())) {
            Some(field) => Err(LoadError::DoesNotFit { id, field }),
            None => Ok(Some((state, converted))),
        }
    }

    fn condition(&mut self, input: &mut Input) -> Result<Option<(StateId, usize)>, FileError> {
        let saved = input.index(self.saved.states.len())?;
        let entry = self.saved.states[saved];
        let field = input.index(entry.descriptor.fields().len())?;
        self.budget.spend(1)?;
        let target = self.import.states.target(saved).zip(self.import.values[saved].as_ref());
        let Some((state, target)) =
            target.and_then(|(state, it)| Some((StateId(state as u16), it.target_field(field)?)))
        else {
            return Ok(None);
        };
        let index =
            self.tables.state(state).conditions.iter().position(|&conditional| usize::from(conditional) == target);
        if index.is_none() {
            self.world.lose(&format!("{}.{} [conditional]", entry.name, entry.field_name(field)), Loss::Ignored);
        }
        Ok(index.map(|index| (state, index)))
    }

    fn setting(&mut self, input: &mut Input) -> Result<Option<ObjectSetting>, FileError> {
        let setting = record::read_setting(input, self.saved.audiences.len(), |input| self.id(input))?;
        self.budget.spend(record::words_of(&setting))?;
        let ObjectSetting::Audience(saved, group) = setting else { return Ok(Some(setting)) };
        let name = self.saved.audiences[saved];
        let audience =
            self.tables.protocol.audiences.binary_search(&name).inspect_err(|_| self.world.lose(name, Loss::Ignored));
        Ok(audience.ok().map(|audience| ObjectSetting::Audience(audience, group)))
    }
}

fn check_links_and_keys(world: &World) -> Result<(), LoadError> {
    let (mut keys, mut links) = (FxHashSet::default(), Vec::new());
    for object in &world.objects {
        if object.key.is_some_and(|key| !keys.insert(key)) {
            return Err(corrupted("two objects have one map key"));
        }
        let first = links.len();
        for setting in &object.settings {
            let &ObjectSetting::Link(relation, Some(upper)) = setting else { continue };
            if world.object(upper).is_none() || links[first..].iter().any(|link: &Link| link.relation == relation) {
                return Err(corrupted("a link is repeated or leads to no object"));
            }
            links.push(Link { upper: upper.slot, relation, lower: object.id.slot });
        }
    }
    Links::check_all(links.into_iter()).map_err(corrupted)
}

/// A later build may have given a `ref` a kind.
fn check_kinds(world: &World, tables: &Tables) -> Result<(), LoadError> {
    let owned = world.objects.iter().flat_map(|object| object.states.iter().map(|state| (object.id, state)));
    for (id, (state, words)) in owned.chain(world.singletons.iter().map(|state| (NetId::NONE, state))) {
        let entry = tables.protocol.states[usize::from(state.0)];
        if entry.descriptor.has_typed_ref {
            kinds::check(&entry.descriptor.layout(), &mut LaneReader::inline(words), &(world, tables))
                .map_err(|error| does_not_fit(id, entry.name, &error))?;
        }
    }
    Ok(())
}

impl Kinds for (&World, &Tables) {
    fn may_be(&self, id: NetId, kind: &str) -> bool {
        self.0.object(id).is_none_or(|object| object.archetype.kind.is_some_and(|it| self.1.kind(it).name == kind))
    }
}
