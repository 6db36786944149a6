//! The signed claims behind a `.creds` file.

use data_encoding::BASE64URL_NOPAD;
use nkeys::KeyPair;

const NO_LIMITS: &str = r#""subs":-1,"data":-1,"payload":-1"#;

/// An account, with an operator of its own.
pub(crate) struct Account {
    operator: KeyPair,
    key: KeyPair,
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, claims: &str) -> String {
    let (iss, sub) = (issuer.public_key(), subject.public_key());
    let body = format!(r#"{{"jti":"1","iat":1,"iss":"{iss}","sub":"{sub}","nats":{{"version":2,{claims}}}}}"#);
    let parts = [r#"{"typ":"JWT","alg":"ed25519-nkey"}"#, &body].map(|part| BASE64URL_NOPAD.encode(part.as_bytes()));
    let signed = parts.join(".");
    format!("{signed}.{}", BASE64URL_NOPAD.encode(&issuer.sign(signed.as_bytes()).unwrap()))
}

impl Account {
    pub(crate) fn new() -> Self {
        Self { operator: KeyPair::new_operator(), key: KeyPair::new_account() }
    }

    /// The settings of a server that knows only this account.
    pub(crate) fn server_settings(&self) -> String {
        let operator = jwt(&self.operator, &self.operator, r#""type":"operator""#);
        let claims = format!(r#""type":"account","limits":{{{NO_LIMITS},"conn":-1}}"#);
        let (name, account) = (self.key.public_key(), jwt(&self.operator, &self.key, &claims));
        format!("operator: {operator:?}\nresolver: MEMORY\nresolver_preload {{ {name}: {account:?} }}")
    }

    /// The `.creds` file of a new user.
    pub(crate) fn credentials(&self) -> String {
        let user = KeyPair::new_user();
        let token = jwt(&self.key, &user, &format!(r#""type":"user",{NO_LIMITS}"#));
        let section = |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n");
        section("NATS USER JWT", token) + &section("USER NKEY SEED", user.seed().unwrap())
    }
}
