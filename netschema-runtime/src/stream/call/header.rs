//! The layout of a call.

use super::Envelope;
use crate::protocol::RpcId;
use crate::rpc::{CallInfo, Caller};
use crate::stream::state::{read_id, write_id};
use crate::tables::Tables;
use crate::wire::{BitReader, BitWriter, Malformed};
use crate::{ClientId, NetId, Tick, ViewTime};

const BAD_CALL: Malformed = Malformed("a call with an impossible header");

/// When a call may run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Order {
    /// Counts the connection's calls.
    pub number: u64,
    /// Every reliable call before this number has run.
    pub floor: u64,
    /// The reliable call that must run first.
    pub after: Option<u64>,
    /// The tick that the receiver's copy of the target must have reached, if it needs the target.
    pub needs: Option<Tick>,
}

pub(super) fn write(out: &mut BitWriter, call: &Envelope, order: &Order, tables: &Tables) {
    let CallInfo { target, caller, tick, view_time } = call.info;
    out.put_golomb(call.rpc.0.into(), 2);
    out.put_golomb(order.number, 8);
    out.put_golomb(order.number - order.floor, 0);
    out.put_golomb(order.after.map_or(0, |after| order.number - after), 0);
    out.put_golomb(if let Caller::Client(client) = caller { client.0.into() } else { 0 }, 0);
    out.put_golomb(tick.0, 14);
    let view_time = view_time.min(tick.into());
    out.put_bool(view_time != tick.into());
    if view_time != tick.into() {
        out.put_golomb(tick.since(view_time.tick), 2);
        out.put(view_time.part.into(), 8);
    }
    if !tables.rpc(call.rpc).routing.global {
        write_id(out, target);
        match order.needs {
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
    out.put_bytes(&call.args);
}

pub(super) fn read(input: &mut BitReader<'_>, tables: &Tables) -> Result<(Envelope, Order), Malformed> {
    let rpc = input.get_golomb(2)?;
    let descriptor = usize::try_from(rpc).ok().and_then(|rpc| tables.protocol.rpcs.get(rpc)).ok_or(BAD_CALL)?;
    let number = input.get_golomb(8)?;
    let floor = number.checked_sub(input.get_golomb(0)?).ok_or(BAD_CALL)?;
    let after = match input.get_golomb(0)? {
        0 => None,
        back => Some(number.checked_sub(back).ok_or(BAD_CALL)?),
    };
    let caller = match u32::try_from(input.get_golomb(0)?).map_err(|_| BAD_CALL)? {
        0 => Caller::Server,
        client => Caller::Client(ClientId(client)),
    };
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
    if len > descriptor.max_bytes() as u64 {
        return Err(Malformed("a call with more arguments than it can have"));
    }
    input.get_bytes(len as usize, &mut args)?;
    let call =
        Envelope { rpc: RpcId(rpc as u16), info: CallInfo { target, caller, tick, view_time }, args: args.into() };
    Ok((call, Order { number, floor, after, needs }))
}
