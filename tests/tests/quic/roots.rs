//! Trust in the system's roots. They are named by the environment, so the client is a process of its own.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use netschema_runtime::transport::quic::{Identity, QuicClient, Trust};
use netschema_runtime::{Client, ClientConfig, ClientEvent, ServerConfig};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

use crate::game::{Clock, Duel, Host};

/// The file with the server's chain and key, and the name that the client expects.
const IDENTITY: &str = "NETSCHEMA_TEST_IDENTITY";
const NAME: &str = "NETSCHEMA_TEST_NAME";

/// A root, and the certificate and key of `game.test` under it, in PEM.
fn authority() -> (String, String) {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let root = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let server = CertificateParams::new(["game.test".to_owned()]).unwrap().signed_by(&key, &root).unwrap();
    (root.pem(), server.pem() + &key.serialize_pem())
}

fn outcome(folder: &Path, roots: &str, name: &str) -> String {
    fs::write(folder.join("roots.pem"), roots).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["roots::client_process", "--exact", "--ignored", "--nocapture"]);
    command.env("SSL_CERT_FILE", folder.join("roots.pem")).env_remove("SSL_CERT_DIR");
    let output = command.env(IDENTITY, folder.join("server.pem")).env(NAME, name).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_systems_roots_admit_only_their_own_servers_by_name() {
    let (folder, (root, server)) = (tempfile::tempdir().unwrap(), authority());
    fs::write(folder.path().join("server.pem"), server).unwrap();
    let unparsable = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    for (roots, name, expected) in [
        (unparsable.to_owned() + &root, "game.test", "outcome: Connected"),
        (root, "other.test", "not valid for name"),
        (authority().0, "game.test", "invalid peer certificate"),
        (String::new(), "game.test", "cannot load the system's root certificates: there are none"),
    ] {
        let outcome = outcome(folder.path(), &roots, name);
        assert!(outcome.contains(expected), "{outcome}");
    }
}

#[test]
#[ignore = "another test runs it as a child process"]
fn client_process() {
    let (Ok(path), Ok(name)) = (env::var(IDENTITY), env::var(NAME)) else { return };
    let trust = match Trust::system(&name) {
        Ok(trust) => trust,
        Err(error) => return println!("outcome: {error}"),
    };
    let (pem, mut host) = (fs::read(path).unwrap(), Host::new(ServerConfig::new()));
    host.renew(&Identity::from_pem(&pem, &pem).unwrap());
    let mut client = Client::<Duel>::connect(QuicClient::connect(host.address, trust).unwrap(), ClientConfig::new());
    Clock::new().until("the client is told something", |now| {
        host.step(now);
        client.receive(now);
        client.send(now);
        client.poll_event().inspect(|event: &ClientEvent<Duel>| println!("outcome: {event:?}")).is_some()
    });
}
