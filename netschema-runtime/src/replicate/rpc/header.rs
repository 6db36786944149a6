//! The wire format of a call.

use super::{MessageType, RpcMessage};
use crate::base::bits::{BitReader, BitWriter, Malformed};
use crate::protocol::RpcId;
use crate::protocol::rpc::{CallInfo, Caller, Failure, RequestId, ReturnPath};
use crate::protocol::tables::Tables;
use crate::replicate::state::{read_id, write_id};
use crate::value::layout::{Callers, Recipients, RpcDescriptor};
use crate::{ClientId, NetId, Tick, ViewTime};

const BAD_CALL: Malformed = Malformed("a call with an impossible header");

/// What must have happened before a call may run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sequencing {
    /// The call's sequence number on its connection.
    pub number: u64,
    /// Every reliable call below this number has run. The receiver can forget those.
    pub floor: u64,
    /// The previous reliable call on the channel, if it may not have run yet.
    pub after: Option<u64>,
    /// The tick that the receiver's copy of the target must have reached, if the call needs its target. From a client,
    /// it is the send tick of the writes that must arrive first.
    pub needs: Option<Tick>,
}

/// Whether the header carries the recipient that a client picked. Only the way to the server needs it, and a call on
/// that way has `Caller::Server`, because a client leaves out its own id.
fn names_recipient(rpc: &RpcDescriptor, message_type: MessageType, caller: Caller) -> bool {
    let is_picked = rpc.routing.to == Recipients::Client && rpc.routing.from != Callers::Server;
    is_picked && message_type == MessageType::Call && caller == Caller::Server
}

fn read_number(input: &mut BitReader<'_>, order: u32) -> Result<u32, Malformed> {
    u32::try_from(input.get_golomb(order)?).map_err(|_| BAD_CALL)
}

fn read_client(input: &mut BitReader<'_>, order: u32) -> Result<ClientId, Malformed> {
    read_number(input, order).map(ClientId)
}

/// Writes all that precedes the bytes of the arguments.
pub(super) fn write(out: &mut BitWriter, call: &RpcMessage, sequencing: &Sequencing, tables: &Tables) {
    let CallInfo { target, caller, by_owner, tick, view_time, back, group } = call.info;
    let descriptor = tables.rpc(call.rpc);
    out.put_golomb(call.rpc.0.into(), 2);
    let message_type = match call.message_type {
        MessageType::Call => 0,
        MessageType::Reply => 1,
        MessageType::Failure(failure) => 2 + failure as u64,
    };
    out.put_golomb(message_type, 0);
    out.put_golomb(sequencing.number, 8);
    out.put_golomb(sequencing.number - sequencing.floor, 0);
    out.put_golomb(sequencing.after.map_or(0, |after| sequencing.number - after), 0);
    out.put_golomb(if let Caller::Client(client) = caller { client.0.into() } else { 0 }, 0);
    if caller != Caller::Server {
        out.put_bool(by_owner);
    }
    if names_recipient(descriptor, call.message_type, caller) {
        out.put_golomb(call.to.0.into(), 4);
    }
    if call.message_type.names_group(&descriptor.routing) {
        out.put_golomb(group.unwrap_or_default().into(), 4);
    }
    if descriptor.reply.is_some() {
        out.put_golomb(back.request.0, 6);
    }
    out.put_golomb(tick.0, 14);
    let view_time = view_time.min(tick.into());
    out.put_bool(view_time != tick.into());
    if view_time != tick.into() {
        out.put_golomb(tick.since(view_time.tick), 2);
        out.put(view_time.part.into(), 8);
    }
    if !descriptor.routing.global {
        write_id(out, target);
        // The two commonest ticks have codes of their own: any version of the target, and the tick of the call.
        match sequencing.needs {
            None => out.put(0, 2),
            Some(Tick(0)) => out.put(1, 2),
            Some(needs) if needs == tick => out.put(2, 2),
            Some(needs) => {
                out.put(3, 2);
                out.put_golomb(needs.0, 14);
            }
        }
    }
    out.put_golomb(call.args.len() as u64, 2);
}

/// Reads a header and the arguments that follow it.
pub(super) fn read(input: &mut BitReader<'_>, tables: &Tables) -> Result<(RpcMessage, Sequencing), Malformed> {
    let rpc = input.get_golomb(2)?;
    let descriptor = usize::try_from(rpc).ok().and_then(|rpc| tables.protocol.rpcs.get(rpc)).ok_or(BAD_CALL)?;
    let (message_type, max_bytes) = match input.get_golomb(0)? {
        0 => (MessageType::Call, descriptor.max_bytes()),
        1 => (MessageType::Reply, descriptor.reply.ok_or(BAD_CALL)?.size().bytes()),
        code => (MessageType::Failure(Failure::from_code(code - 2)), 0),
    };
    let number = input.get_golomb(8)?;
    let floor = number.checked_sub(input.get_golomb(0)?).ok_or(BAD_CALL)?;
    let after = match input.get_golomb(0)? {
        0 => None,
        back => Some(number.checked_sub(back).ok_or(BAD_CALL)?),
    };
    let caller = read_client(input, 0)?.some().map_or(Caller::Server, Caller::Client);
    let by_owner = caller != Caller::Server && input.get_bool()?;
    let to = if names_recipient(descriptor, message_type, caller) { read_client(input, 4)? } else { ClientId::NONE };
    let group = message_type.names_group(&descriptor.routing).then(|| read_number(input, 4)).transpose()?;
    let mut back = ReturnPath::HERE;
    if descriptor.reply.is_some() {
        back.request = RequestId(input.get_golomb(6)?);
    }
    let tick = Tick(input.get_golomb(14)?);
    let mut view_time = ViewTime::from(tick);
    if input.get_bool()? {
        view_time.tick.0 = tick.0.checked_sub(input.get_golomb(2)?).ok_or(BAD_CALL)?;
        view_time.part = input.get(8)? as u8;
    }
    let (mut target, mut needs) = (NetId::NONE, None);
    if !descriptor.routing.global {
        target = read_id(input)?;
        needs = match input.get(2)? {
            0 => None,
            1 => Some(Tick(0)),
            2 => Some(tick),
            _ => Some(Tick(input.get_golomb(14)?)),
        };
    }
    let (len, mut args) = (input.get_golomb(2)?, Vec::new());
    if len > max_bytes as u64 {
        return Err(Malformed("a call with more arguments than it can have"));
    }
    input.get_bytes(len as usize, &mut args)?;
    let info = CallInfo { target, caller, by_owner, tick, view_time, back, group };
    let call = RpcMessage { rpc: RpcId(rpc as u16), message_type, info, to, args: args.into() };
    Ok((call, Sequencing { number, floor, after, needs }))
}
