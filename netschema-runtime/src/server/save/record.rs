//! The tags of a save's chunks, and an object's settings as bytes. `docs/file-format.md` specifies both.
//!
//! A variant's number is its index in one of these lists, so a list may only grow at its end.

use netschema_layout::file::{FileError, Input, Output, RELEVANCES};

use crate::interest::{HandlerSetting, Region};
use crate::server::settings::ObjectSetting;
use crate::world::store::Relation;
use crate::{NetId, OnLeave};

pub(super) const END: u8 = 0;
pub(super) const WORLD: u8 = 2;
pub(super) const OBJECTS: u8 = 3;

/// What a slot or a setting counts as in a file's budget, in words of memory.
pub(super) const WORDS_PER_SLOT: usize = 32;
pub(super) const WORDS_PER_SETTING: usize = 16;

const RELATIONS: [Relation; 3] = [Relation::Parent, Relation::Dependency, Relation::Batch];
pub(super) const ON_LEAVE: [Option<OnLeave>; 4] =
    [None, Some(OnLeave::Keep), Some(OnLeave::Despawn), Some(OnLeave::TearOff)];

pub(super) fn write_setting(out: &mut Output, setting: &ObjectSetting) {
    let floats = |out: &mut Output, floats: [f32; 3]| floats.into_iter().for_each(|float| out.float(float));
    match *setting {
        ObjectSetting::Position(position) => {
            out.number(0u8);
            out.option(position, floats);
        }
        ObjectSetting::Extent(Region { half_size, radius }) => {
            out.number(1u8);
            floats(out, half_size);
            out.float(radius);
        }
        ObjectSetting::Relevance(relevance) => {
            out.number(2u8);
            out.choice(&RELEVANCES, relevance);
        }
        ObjectSetting::Audience(audience, group) => {
            out.number(3u8);
            out.count(audience);
            out.option(group, Output::number);
        }
        ObjectSetting::Link(relation, to) => {
            out.number(4u8);
            out.choice(&RELATIONS, relation);
            out.number(to.unwrap_or_default().slot.0);
        }
        ObjectSetting::Priority(priority) => {
            out.number(5u8);
            out.float(priority);
        }
        ObjectSetting::Rate(rate) => {
            out.number(6u8);
            out.option(rate, Output::float);
        }
        ObjectSetting::Handler(HandlerSetting::Rooms(ref rooms)) => {
            out.number(7u8);
            out.list(rooms.as_deref().unwrap_or_default(), |out, &room| out.number(room));
        }
        ObjectSetting::Handler(HandlerSetting::Mask(mask)) => {
            out.number(8u8);
            out.number(mask.unwrap_or(0));
        }
        ObjectSetting::WasPlaced => out.number(9u8),
    }
}

/// `read_id` reads a slot, and returns the id of the object in it.
pub(super) fn read_setting(
    input: &mut Input,
    audiences: usize,
    read_id: impl FnOnce(&mut Input) -> Result<NetId, FileError>,
) -> Result<ObjectSetting, FileError> {
    let float = |input: &mut Input| input.float().map(|float| float as f32);
    let floats = |input: &mut Input| Ok([float(input)?, float(input)?, float(input)?]);
    Ok(match input.up_to(9u8)? {
        0 => ObjectSetting::Position(input.option(floats)?),
        1 => ObjectSetting::Extent(Region {
            half_size: Region::cuboid(floats(input)?).half_size,
            ..Region::sphere(float(input)?)
        }),
        2 => ObjectSetting::Relevance(input.choice(&RELEVANCES)?),
        3 => ObjectSetting::Audience(input.index(audiences)?, input.option(Input::number)?),
        4 => ObjectSetting::Link(input.choice(&RELATIONS)?, Some(read_id(input)?)),
        5 => ObjectSetting::Priority(float(input)?),
        6 => match input.option(float)? {
            Some(rate) if rate.is_nan() || rate <= 0.0 => return Err(FileError::Corrupted("a rate is not above zero")),
            rate => ObjectSetting::Rate(rate),
        },
        7 => ObjectSetting::Handler(HandlerSetting::Rooms(Some(input.list(usize::MAX, Input::number)?))),
        8 => ObjectSetting::Handler(HandlerSetting::Mask(Some(input.number()?))),
        _ => ObjectSetting::WasPlaced,
    })
}

/// What a setting counts as in a file's budget.
pub(super) fn words_of(setting: &ObjectSetting) -> usize {
    let rooms = if let ObjectSetting::Handler(HandlerSetting::Rooms(Some(rooms))) = setting { rooms.len() } else { 0 };
    WORDS_PER_SETTING * (1 + rooms)
}
