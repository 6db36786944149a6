//! A call as bytes.

use netschema_layout::file::{Budget, FileError, Input, Output, read_value, write_value};

use super::chunk::read_tick;
use crate::protocol::rpc::{CallInfo, Caller};
use crate::recording::frame::RecordedCall;
use crate::replicate::rpc::MessageType;
use crate::value::layout::ProtocolTables;
use crate::{ClientId, NetId, RpcId, ViewTime};

/// What a call counts as in a frame's budget, apart from its value.
const WORDS_PER_CALL: usize = 32;

pub(in crate::recording) fn write_call(
    out: &mut Output,
    call: &RecordedCall,
    budget: &mut Budget,
) -> Result<(), FileError> {
    let CallInfo { target, caller, by_owner, tick, view_time, group, .. } = call.info;
    out.number(call.rpc.0);
    out.number(call.is_reply());
    out.number(target.to_bits());
    out.option(caller.client(), |out, client| out.number(client.0));
    out.number(by_owner);
    out.number(call.to.0);
    group.into_iter().for_each(|group| out.number(group));
    out.number(tick.0);
    out.number(view_time.tick.0);
    out.number(view_time.part);
    budget.spend(WORDS_PER_CALL)?;
    write_value(&call.layout(), &mut &call.words[..], out, budget)
}

pub(in crate::recording) fn read_call(
    input: &mut Input,
    tables: &'static ProtocolTables,
    budget: &mut Budget,
) -> Result<RecordedCall, FileError> {
    let index = input.index(tables.rpcs.len())?;
    let descriptor = &tables.rpcs[index];
    let reply = input.option(|_| descriptor.reply.ok_or(FileError::Corrupted("a reply is to a call that has none")))?;
    let target = NetId::from_bits(input.number()?);
    let caller = input.option(Input::number)?.map_or(Caller::Server, |client| Caller::Client(ClientId(client)));
    let (by_owner, to) = (input.flag()?, ClientId(input.number()?));
    let group = MessageType::Call.names_group(&descriptor.routing).then(|| input.number()).transpose()?;
    let tick = read_tick(input)?;
    let view_time = ViewTime { tick: read_tick(input)?, part: input.number()? };
    let info = CallInfo { caller, by_owner, view_time, group, ..CallInfo::new(target, tick) };
    let mut call = RecordedCall { rpc: RpcId(index as u16), descriptor, reply, info, to, words: Vec::new() };
    budget.spend(WORDS_PER_CALL)?;
    read_value(&call.layout(), input, &mut call.words, budget)?;
    Ok(call)
}
