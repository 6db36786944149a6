//! The list of servers, and the login that its URLs may hold.

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

const BAD_URL: &str = "a URL is not of the form nats://[user:password@]host[:port] or tls://...; \
    percent-encode any of , / ? # @ % in a user, a password or a token";
const DIFFERENT_LOGINS: &str = "the URLs have different logins; give one that every server of the cluster accepts";

/// It has no `Debug`, so that it cannot be logged.
#[derive(PartialEq)]
pub(crate) enum Login {
    Token(String),
    User { name: String, password: String },
}

impl Login {
    pub(crate) fn apply(self, options: ConnectOptions) -> ConnectOptions {
        match self {
            Self::Token(token) => options.token(token),
            Self::User { name, password } => options.user_and_password(name, password),
        }
    }
}

/// Splits a list of URLs into addresses and a login. `async-nats` logs addresses, so they keep nothing of the login.
///
/// An error quotes nothing, because any part of a URL that is written wrongly may be a secret.
pub(crate) fn parse(list: &str) -> Result<(Vec<ServerAddr>, Option<Login>), &'static str> {
    let (mut addresses, mut login) = (Vec::new(), None);
    for url in list.split(',') {
        let (address, own) = split(url.trim()).ok_or(BAD_URL)?;
        if own.is_some() && login.is_some() && own != login {
            return Err(DIFFERENT_LOGINS);
        }
        addresses.push(address);
        login = login.or(own);
    }
    Ok((addresses, login))
}

fn split(text: &str) -> Option<(ServerAddr, Option<Login>)> {
    let mut url = text.parse::<ServerAddr>().ok()?.into_inner();
    // A `/`, `?` or `#` in a password makes the user's name the host.
    if [Some(url.path()), url.query(), url.fragment()].into_iter().flatten().any(|rest| rest.contains('@')) {
        return None;
    }
    let decode = |text| Some(percent_decode_str(text).decode_utf8().ok()?.into_owned());
    let login = match (url.username(), url.password()) {
        ("", None) => None,
        (token, None) => Some(Login::Token(decode(token)?)),
        (name, Some(password)) => Some(Login::User { name: decode(name)?, password: decode(password)? }),
    };
    // These fail for a URL without a host.
    url.set_username("").and(url.set_password(None)).ok()?;
    Some((ServerAddr::from_url(url).ok()?, login))
}
