//! Turns what NATS refuses into advice for whoever runs the world.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_nats::{ClientError, ConnectErrorKind, Event, ServerError};
use tokio::sync::{Notify, mpsc};

/// NATS repeats a refusal for every message, so each kind is reported only this often.
const REPORT_INTERVAL: Duration = Duration::from_secs(10);
/// A report that does not fit is made again after the next interval, if the fault lasts.
const MAX_UNPOLLED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Subscribe,
    Publish,
    Reconnect,
}

#[derive(Debug)]
pub(crate) struct Faults {
    world: String,
    reports: mpsc::Sender<String>,
    /// By [`Kind`].
    last_reported: Mutex<[Option<Instant>; 3]>,
    refused_subscription: Notify,
}

impl Faults {
    pub(crate) fn new(world: String) -> (Self, mpsc::Receiver<String>) {
        let (reports, receiver) = mpsc::channel(MAX_UNPOLLED);
        (Self { world, reports, last_reported: Mutex::default(), refused_subscription: Notify::new() }, receiver)
    }

    pub(crate) fn on_event(&self, event: &Event) {
        let is_about = |text: &str, kind: ConnectErrorKind| text.starts_with(&kind.to_string());
        match event {
            Event::Connected => tracing::info!("NATS: {event}"),
            Event::ServerError(ServerError::Other(text)) if text.starts_with("Permissions Violation") => {
                let (kind, verb) = match text.contains(" for Publish") {
                    true => (Kind::Publish, "publish"),
                    false => (Kind::Subscribe, "subscribe"),
                };
                if kind == Kind::Subscribe {
                    self.refused_subscription.notify_one();
                }
                let world = &self.world;
                self.report(kind, format!("NATS says: {text}; allow this user to {verb} to `netschema.{world}.>`"));
            }
            Event::ClientError(ClientError::Other(text))
                if is_about(text, ConnectErrorKind::AuthorizationViolation)
                    || is_about(text, ConnectErrorKind::Tls) =>
            {
                self.cannot_reconnect(text);
            }
            _ => tracing::warn!("NATS: {event}"),
        }
    }

    pub(crate) fn cannot_reconnect(&self, why: &str) {
        let advice = "check the login and the certificates, and renew any that have expired";
        self.report(Kind::Reconnect, format!("cannot reconnect to NATS: {why}; {advice}"));
    }

    /// Waits until NATS has refused a subscription, or taken one away.
    pub(crate) async fn subscription_refused(&self) {
        self.refused_subscription.notified().await;
    }

    fn report(&self, kind: Kind, text: String) {
        let last = &mut self.last_reported.lock().unwrap_or_else(PoisonError::into_inner)[kind as usize];
        if last.is_none_or(|last| last.elapsed() >= REPORT_INTERVAL) {
            *last = Some(Instant::now());
            tracing::error!("{text}");
            _ = self.reports.try_send(text);
        }
    }
}
