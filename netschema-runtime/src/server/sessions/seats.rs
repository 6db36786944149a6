//! The tokens with which clients return to their seats.
//!
//! A welcome can be lost, and so can its acknowledgement. The server therefore cannot know whether a returning client has its
//! new token, and honours the old one too until that client has joined. Only the newest claim on a seat can join, so no token
//! seats a client twice.

use std::collections::HashMap;

use rustc_hash::FxHashMap;

use crate::{ClientId, DisconnectReason, SeatToken};

struct Seat {
    token: SeatToken,
    /// The connection that is returning to the seat, and the token that it was welcomed with.
    claim: Option<(ClientId, SeatToken)>,
}

#[derive(Default)]
pub(super) struct Seats {
    seats: FxHashMap<ClientId, Seat>,
    /// The standard hasher has a secret key, so the time of a lookup says nothing about the tokens.
    by_token: HashMap<SeatToken, ClientId>,
    /// The seat that each returning connection has claimed, even if a newer claim has replaced its own.
    claims: FxHashMap<ClientId, ClientId>,
    /// Takes the place of the operating system's generator in a simulation.
    seeded: Option<fastrand::Rng>,
}

impl Seats {
    pub(super) fn seed(&mut self, seed: u64) {
        self.seeded = Some(fastrand::Rng::with_seed(seed));
    }

    fn new_token(&mut self, seat: ClientId) -> Result<SeatToken, DisconnectReason> {
        let mut bytes = [0; 16];
        match &mut self.seeded {
            Some(rng) => rng.fill(&mut bytes),
            None => getrandom::fill(&mut bytes)
                .map_err(|error| DisconnectReason::Refused(format!("no token can be made: {error}")))?,
        }
        self.by_token.insert(SeatToken::from_bytes(bytes), seat);
        Ok(SeatToken::from_bytes(bytes))
    }

    /// Gives a new client a seat, and returns its token.
    pub(super) fn open(&mut self, client: ClientId) -> Result<SeatToken, DisconnectReason> {
        let token = self.new_token(client)?;
        self.seats.insert(client, Seat { token, claim: None });
        Ok(token)
    }

    pub(super) fn contains(&self, client: ClientId) -> bool {
        self.seats.contains_key(&client)
    }

    pub(super) fn find(&self, token: SeatToken) -> Option<ClientId> {
        self.by_token.get(&token).copied()
    }

    /// Lets `connection` claim `seat` with its `token`, and returns the next token.
    pub(super) fn claim(
        &mut self,
        seat: ClientId,
        token: SeatToken,
        connection: ClientId,
    ) -> Result<SeatToken, DisconnectReason> {
        let next = self.new_token(seat)?;
        self.forget(seat);
        self.by_token.insert(token, seat);
        self.seats.insert(seat, Seat { token, claim: Some((connection, next)) });
        self.claims.insert(connection, seat);
        Ok(next)
    }

    /// The seat on which a connection has the newest claim.
    pub(super) fn claimed_by(&self, connection: ClientId) -> Option<ClientId> {
        let seat = *self.claims.get(&connection)?;
        (self.seats.get(&seat)?.claim?.0 == connection).then_some(seat)
    }

    /// The id under which a connection that has its welcome joins. If it claimed a seat, the token that it used is spent.
    pub(super) fn confirm(&mut self, connection: ClientId) -> Result<ClientId, DisconnectReason> {
        let Some(id) = self.claims.remove(&connection) else { return Ok(connection) };
        let seat = self.seats.get_mut(&id).ok_or(DisconnectReason::NoSeat)?;
        let (_, next) = seat.claim.take_if(|(newest, _)| *newest == connection).ok_or(DisconnectReason::Replaced)?;
        self.by_token.remove(&std::mem::replace(&mut seat.token, next));
        Ok(id)
    }

    /// Forgets a client's seat and its tokens, or a connection's claim.
    pub(super) fn forget(&mut self, client: ClientId) {
        self.claims.remove(&client);
        if let Some(Seat { token, claim }) = self.seats.remove(&client) {
            self.by_token.remove(&token);
            claim.map(|(_, next)| self.by_token.remove(&next));
        }
    }
}
