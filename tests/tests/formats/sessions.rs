//! The sessions whose datagrams are stored.

use netschema_runtime::{ClientConfig, SeatToken};

use crate::earlier::Veteran;
use crate::host::{self, Host};
use crate::player::Player;
use crate::tape::{End, Port};

#[derive(Clone, Copy, PartialEq)]
pub enum Session {
    /// The client has a cache, and leaves at the end.
    SameBuild,
    /// The welcome has a description. The client has no cache, and stays until the server shuts down.
    OtherBuild,
    /// The server asks for the client's manifest, and names the difference.
    Mismatch,
    /// The client presents a token that the server does not know.
    LostSeat,
}

impl Session {
    pub const ALL: [Self; 4] = [Self::SameBuild, Self::OtherBuild, Self::Mismatch, Self::LostSeat];

    pub fn name(self) -> &'static str {
        match self {
            Self::SameBuild => "same-build",
            Self::OtherBuild => "other-build",
            Self::Mismatch => "mismatch",
            Self::LostSeat => "lost-seat",
        }
    }

    pub fn ticks(self) -> usize {
        match self {
            Self::SameBuild => 132,
            Self::OtherBuild => 150,
            Self::Mismatch | Self::LostSeat => 24,
        }
    }

    pub fn server(self, port: &Port) -> Host {
        let cache = usize::from(self == Self::SameBuild);
        Host::new(host::config().client_cache(cache).compatible_clients(self == Self::OtherBuild), port)
    }

    pub fn client(self, port: &Port) -> Box<dyn End> {
        match self {
            Self::SameBuild => Box::new(player(port)),
            Self::OtherBuild | Self::Mismatch => Box::new(Veteran::new(port)),
            Self::LostSeat => {
                Box::new(Player::new(ClientConfig::new().seat_token(SeatToken::from_bytes([7; 16])), port))
            }
        }
    }
}

pub fn player(port: &Port) -> Player {
    Player::new(ClientConfig::new().credentials([1, 2, 255]), port)
}
