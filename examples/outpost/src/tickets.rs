//! Stands in for a login service. A real one would sign its tickets, and the server would check the signature.

/// What a ticket says about its holder.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Account {
    pub name: &'static str,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Player { party: u32 },
    Spectator { of: &'static str },
}

const ACCOUNTS: [Account; 4] = [
    Account { name: "Ada", role: Role::Player { party: 1 } },
    Account { name: "Brom", role: Role::Player { party: 1 } },
    Account { name: "Cleo", role: Role::Player { party: 2 } },
    Account { name: "Sam", role: Role::Spectator { of: "Ada" } },
];

pub(crate) fn issue(name: &str) -> String {
    format!("ticket for {name}")
}

pub(crate) fn redeem(ticket: &[u8]) -> Option<Account> {
    ACCOUNTS.into_iter().find(|account| issue(account.name).as_bytes() == ticket)
}
