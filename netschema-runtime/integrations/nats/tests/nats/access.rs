use std::fs;

use netschema_nats::async_nats::ConnectErrorKind;
use netschema_nats::{Error, Nats};
use netschema_runtime::ServerEvent;
use netschema_runtime::mirror::{EdgeError, EdgeEvent};
use netschema_tests::cluster::config;
use netschema_tests::world::World;

use crate::broker::{Broker, cluster_on, expect_play, fill};
use crate::certificate::Certificate;
use crate::jwt::Account;

#[ignore = "needs nats-server"]
#[test]
fn a_password_and_tls_are_checked() {
    let (ours, theirs) = (Certificate::new(), Certificate::new());
    let (certificate, stranger) = (ours.path(), theirs.path());
    let login = "authorization { user: game, password: sesame, timeout: 10 }";
    let broker = Broker::start(&format!("{}\n{login}", ours.server_settings("")));
    let nats = |roots, password| broker.world("arena").root_certificates(roots).user("game", password);
    assert!(matches!(nats(&certificate, "wrong").origin_bus(), Err(Error::Connect(_))));
    assert!(matches!(nats(&stranger, "sesame").origin_bus(), Err(Error::Connect(_))));
    let mut cluster = cluster_on(|| nats(&certificate, "sesame"));
    fill(&mut cluster, 2);
    cluster.expect_convergence();
}

#[ignore = "needs nats-server"]
#[test]
fn a_token_is_checked() {
    let broker = Broker::start("authorization { token: sesame, timeout: 10 }");
    assert!(matches!(broker.world("arena").token("wrong").origin_bus(), Err(Error::Connect(_))));
    expect_play(&mut cluster_on(|| broker.world("arena").token("sesame")));
}

#[ignore = "needs nats-server"]
#[test]
fn a_login_in_the_url_is_decoded_and_used() {
    for (settings, login) in
        [(r#"user: "a@b", password: "p:/,%é""#, "a%40b:p%3A%2F%2C%25%C3%A9"), (r#"token: "t/k n""#, "t%2Fk%20n")]
    {
        let broker = Broker::start(&format!("authorization {{ {settings}, timeout: 10 }}"));
        let url = broker.server.url();
        assert!(matches!(Nats::new(&format!("nats://{login}x@{url}"), "arena").origin_bus(), Err(Error::Connect(_))));
        for urls in [format!("nats://{login}@{url}"), format!("{login}@{url}"), format!("{url}, {login}@{url}")] {
            Nats::new(&urls, "arena").origin_bus().unwrap();
        }
    }
    let broker = Broker::start("authorization { user: game, password: sesame, timeout: 10 }");
    Nats::new(&format!("game:old@{}", broker.server.url()), "arena").user("game", "sesame").origin_bus().unwrap();
}

#[test]
fn a_bad_url_is_not_quoted() {
    for url in [
        "nats://game:sesame@127.0.0.1:port",
        "sesame://127.0.0.1:0",
        "nats://127.0.0.1:0/sesame@127.0.0.1:0",
        "nats://game:sesame%FF@127.0.0.1:0",
        "game:sesame@127.0.0.1:0, game:other@127.0.0.1:0",
        "",
    ] {
        let error = Nats::new(url, "arena").origin_bus().unwrap_err();
        assert!(matches!(&error, Error::Connect(error) if error.kind() == ConnectErrorKind::ServerParse), "{url}");
        assert!(!format!("{error} {error:?}").contains("sesame"), "{error}");
    }
}

#[ignore = "needs nats-server"]
#[test]
fn a_client_certificate_is_checked_and_a_renewed_one_is_read() {
    let [server, first, second] = [(); 3].map(|()| Certificate::new());
    let settings =
        |client: &Certificate| server.server_settings(&format!("verify: true, ca_file: {:?}", client.path()));
    let mut broker = Broker::start(&settings(&first));
    let nats = || broker.world("arena").root_certificates(server.path());
    assert!(matches!(nats().origin_bus(), Err(Error::Connect(_))));
    assert!(matches!(nats().client_certificate(second.path(), second.key()).origin_bus(), Err(Error::Connect(_))));
    let mut cluster = cluster_on(|| nats().client_certificate(first.path(), first.key()));
    fill(&mut cluster, 2);

    broker.server.kill();
    fs::copy(second.path(), first.path()).and(fs::copy(second.key(), first.key())).unwrap();
    broker.server.configure(&settings(&second));
    broker.server.resume();
    expect_play(&mut cluster);
}

#[ignore = "needs nats-server"]
#[test]
fn a_credentials_file_is_checked_and_a_renewed_one_is_read() {
    let (first, second, folder) = (Account::new(), Account::new(), tempfile::TempDir::new().unwrap());
    let (mut broker, path) = (Broker::start(&first.server_settings()), folder.path().join("user.creds"));
    fs::write(&path, second.credentials()).unwrap();
    assert!(matches!(broker.world("arena").credentials_file(&path).origin_bus(), Err(Error::Connect(_))));
    fs::write(&path, first.credentials()).unwrap();
    let mut cluster = cluster_on(|| broker.world("arena").credentials_file(&path));
    fill(&mut cluster, 2);

    broker.server.kill();
    broker.server.configure(&second.server_settings());
    broker.server.resume();
    cluster.until("the origin is told", |cluster| {
        cluster
            .events
            .iter()
            .any(|event| matches!(event, ServerEvent::BusError { message: text, .. } if text.contains("renew")))
    });
    // A file that is being written is not used.
    fs::write(&path, "").unwrap();
    cluster.run(15);
    fs::write(&path, second.credentials()).unwrap();
    expect_play(&mut cluster);
}

#[ignore = "needs nats-server"]
#[test]
fn an_edge_with_another_protocol_is_refused() {
    let broker = Broker::start("");
    let mut cluster = broker.cluster("arena");
    let (mut edge, mut event) = (broker.world("arena").edge::<World>(config()).unwrap(), None);
    cluster.until("it is told", |_| {
        edge.update(std::time::Instant::now());
        event = edge.poll_event();
        event.is_some()
    });
    assert!(matches!(event, Some(EdgeEvent::Interrupted(EdgeError::Mismatch { .. }))));
}

/// These fail before any server is looked for.
#[test]
fn bad_settings_are_named() {
    for name in ["", "a.b", "*", ">", "two words", &"x".repeat(65)] {
        assert!(matches!(Nats::new("?", name).origin_bus(), Err(Error::WorldName(given)) if given == name));
    }
    assert!(matches!(Nats::new("?", "x".repeat(64)).origin_bus(), Err(Error::Connect(_))));
    let folder = tempfile::TempDir::new().unwrap();
    let (missing, empty) = (folder.path().join("missing"), folder.path().join("empty"));
    fs::write(&empty, "").unwrap();
    for path in [missing, empty] {
        let nats = || Nats::new("127.0.0.1:0", "arena");
        for nats in
            [nats().credentials_file(&path), nats().root_certificates(&path), nats().client_certificate(&path, &path)]
        {
            assert!(nats.origin_bus().unwrap_err().to_string().contains(path.to_str().unwrap()));
        }
    }
}
