//! What a connection does to its process: the default rustls provider, and the log. Other tests would disturb both.

#[path = "nats/certificate.rs"]
mod certificate;

use std::fmt::{Debug, Write};
use std::sync::Mutex;

use certificate::Certificate;
use netschema_nats::Nats;
use netschema_nats::async_nats::rustls::crypto::CryptoProvider;
use netschema_tests::nats_server::NatsServer;
use tracing::span::{Attributes, Id, Record};

/// Whenever rustls has to choose a provider, it either installs one as the default or panics.
#[ignore = "needs nats-server"]
#[test]
fn tls_never_leaves_the_choice_of_a_provider_to_rustls() {
    let certificate = Certificate::new();
    let server = NatsServer::start(&certificate.server_settings(""));
    let nats = |scheme| Nats::new(&format!("{scheme}://{}", server.url()), "arena");
    nats("nats").root_certificates(certificate.path()).origin_bus().unwrap();
    let with_identity = nats("nats").client_certificate(certificate.path(), certificate.key());
    // These trust the system's roots, so they get as far as checking the server's certificate.
    for nats in [nats("nats"), nats("tls"), with_identity] {
        let error = nats.origin_bus().unwrap_err();
        assert!(error.to_string().contains("invalid peer certificate"), "{error}");
    }
    let plain = NatsServer::start("");
    let error = Nats::new(&format!("tls://{}", plain.url()), "arena").origin_bus().unwrap_err();
    assert!(error.to_string().contains("does not offer it"), "{error}");
    assert!(CryptoProvider::get_default().is_none());

    // With options of the game's own, the default is installed before any handshake could look for it.
    Nats::new(&plain.url(), "arena").options(|options| options.name("game")).origin_bus().unwrap();
    assert!(CryptoProvider::get_default().is_some());
    nats("nats").options(|options| options.add_root_certificates(certificate.path())).origin_bus().unwrap();
}

static LOG: Mutex<String> = Mutex::new(String::new());

/// Writes every field of every event to [`LOG`].
struct Recorder;

impl tracing::Subscriber for Recorder {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut |_: &tracing::field::Field, value: &dyn Debug| {
            writeln!(LOG.lock().unwrap(), "{value:?}").unwrap();
        });
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

#[ignore = "needs nats-server"]
#[test]
fn a_login_in_the_url_is_never_shown() {
    tracing::subscriber::set_global_default(Recorder).unwrap();
    let server = NatsServer::start("authorization { user: alibaba, password: sesame, timeout: 10 }");
    let mut shown = String::new();
    for login in ["nats://alibaba:sesame", "nats://alibaba:sesame2", "nats://sesame", "tls://alibaba:sesame"] {
        let nats = Nats::new(&format!("{login}@{}", server.url()), "arena");
        write!(shown, "{nats:?}").unwrap();
        let result = nats.origin_bus();
        assert_eq!(result.is_ok(), login == "nats://alibaba:sesame");
        write!(shown, "{result:?} {:?}", result.as_ref().map_err(ToString::to_string)).unwrap();
    }
    let shown = shown + &LOG.lock().unwrap();
    assert!(shown.contains("attempting connection"), "the log is recorded");
    // At its `trace` level `async-nats` logs the handshake, with the user's name and without any secret.
    let tells = |line: &&str| line.contains("sesame") || (line.contains("alibaba") && !line.starts_with("ConnectInfo"));
    assert_eq!(shown.lines().find(tells), None);
}
