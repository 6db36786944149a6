//! Which web pages may connect.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The sites whose pages may connect to a server.
///
/// Any page that a player visits can open a connection to any server, even one on the player's own machine or network.
/// The browser names the page's *origin* in the request, and the server refuses those that it does not know. A request
/// with no origin is not from a page, and is admitted. So this is no authentication: use credentials for that.
///
/// ```
/// use netschema_runtime::transport::web::Origins;
///
/// let in_development = Origins::default();
/// let in_production = Origins::only(["https://game.example.com"]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Origins {
    any: bool,
    loopback: bool,
    listed: Vec<String>,
}

/// The same as [`Origins::loopback`].
impl Default for Origins {
    fn default() -> Self {
        Self::loopback()
    }
}

impl Origins {
    /// Pages from `localhost`, `127.0.0.1` or `[::1]`, on any port.
    pub fn loopback() -> Self {
        Self { any: false, loopback: true, listed: Vec::new() }
    }

    /// Pages from these origins, and no others. Each is written as for [`allow`](Self::allow).
    pub fn only(origins: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        origins.into_iter().fold(Self { loopback: false, ..Self::loopback() }, Self::allow)
    }

    /// Every page, for a game that any site may embed.
    pub fn any() -> Self {
        Self { any: true, ..Self::loopback() }
    }

    /// Adds an origin: a scheme, a host and perhaps a port, as in `https://game.example.com`. It has no path and no
    /// wildcard.
    pub fn allow(mut self, origin: impl AsRef<str>) -> Self {
        let origin = origin.as_ref().trim_end_matches('/').to_ascii_lowercase();
        // A browser leaves out the scheme's default port.
        let default_port = if origin.starts_with("https://") { ":443" } else { ":80" };
        self.listed.push(origin.strip_suffix(default_port).unwrap_or(&origin).to_owned());
        self
    }

    fn contains(&self, origin: &str) -> bool {
        self.any || (self.loopback && is_loopback(origin)) || self.listed.iter().any(|listed| listed == origin)
    }
}

fn is_loopback(origin: &str) -> bool {
    let Some(authority) = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://")) else {
        return false;
    };
    let host = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    matches!(host.map_or(authority, |(host, _)| host), "localhost" | "127.0.0.1" | "[::1]")
}

/// A server's [`Origins`], shared by its handshakes.
#[derive(Clone)]
pub(super) struct OriginCheck {
    origins: Arc<Origins>,
    has_warned: Arc<AtomicBool>,
}

impl OriginCheck {
    pub(super) fn new(origins: Origins) -> Self {
        Self { origins: Arc::new(origins), has_warned: Arc::default() }
    }

    /// Decides on a request, by its `Origin` header.
    pub(super) fn admits(&self, header: Option<&[u8]>) -> bool {
        let Some(origin) = header.map(String::from_utf8_lossy) else { return true };
        let is_allowed = self.origins.contains(&origin);
        // The browser hides the refusal from the page, so only this log can explain it. One warning cannot flood the log.
        if !is_allowed && !self.has_warned.swap(true, Ordering::Relaxed) {
            tracing::warn!("a page from {origin:?} was refused; if it is the game's, add it with `Origins::allow`");
        }
        is_allowed
    }
}
