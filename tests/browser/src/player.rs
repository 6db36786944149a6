//! The client, as a page's script calls it.

use netschema_runtime::transport::browser::{BrowserClient, BrowserOptions, CarrierHandle};
use netschema_runtime::{Client, ClientConfig, ClientEvent, Instant, Predicted};
use wasm_bindgen::prelude::*;

use crate::game::{Comet, Controls, Race, Runner};

#[wasm_bindgen]
pub struct Player {
    client: Client<Race>,
    carrier: CarrierHandle,
    runner: Option<Predicted<Runner>>,
}

#[wasm_bindgen]
impl Player {
    #[wasm_bindgen(constructor)]
    pub fn new(
        web_transport: Option<String>,
        hash: Option<Vec<u8>>,
        web_socket: Option<String>,
        credentials: &str,
    ) -> Result<Player, JsError> {
        let mut options = BrowserOptions::new();
        if let Some(url) = web_transport {
            options = options.web_transport(url);
        }
        if let Some(hash) = hash {
            options = options.certificate_hash(hash[..].try_into()?);
        }
        if let Some(url) = web_socket {
            options = options.web_socket(url);
        }
        let transport = BrowserClient::connect(options.clone())?;
        let carrier = transport.carrier();
        let mut client = Client::connect(transport, ClientConfig::new().credentials(credentials));
        client.reconnect_with(move || BrowserClient::connect(options.clone()));
        Ok(Self { client, carrier, runner: None })
    }

    /// Runs one frame, and returns what happened to the connection.
    pub fn frame(&mut self, is_running: bool) -> Vec<String> {
        let (now, mut events) = (Instant::now(), Vec::new());
        self.client.receive(now);
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Spawned { id, .. } if self.client.owner(id) == self.client.id() => {
                    self.runner = Some(Predicted::new(id));
                }
                ClientEvent::Connected { .. } => events.push("connected".to_owned()),
                ClientEvent::Reconnecting { reason, .. } => events.push(format!("reconnecting: {reason}")),
                ClientEvent::Reconnected { .. } => events.push("reconnected".to_owned()),
                ClientEvent::Disconnected { reason, .. } => events.push(format!("disconnected: {reason}")),
                _ => {}
            }
        }
        if let Some(runner) = &mut self.runner
            && self.client.input(&Controls { is_running }).is_ok()
        {
            runner.update(&mut self.client, |runner, controls: &Controls, _| runner.step(controls));
        }
        self.client.send(now);
        events
    }

    pub fn leave(&mut self) {
        self.client.disconnect();
    }

    /// What the first connection ran on.
    pub fn carrier(&self) -> Option<String> {
        self.carrier.get().map(|carrier| carrier.to_string())
    }

    pub fn predicted(&self) -> Option<f32> {
        Some(self.runner.as_ref()?.get()?.x)
    }

    /// Where the server last said that the runner is.
    pub fn confirmed(&self) -> Option<f32> {
        Some(self.client.get::<Runner>(self.runner.as_ref()?.id())?.x)
    }

    /// The comet as it would be drawn.
    pub fn shown(&self) -> Option<f32> {
        self.client.samples::<Comet>().next().map(|(_, comet)| comet.x)
    }

    pub fn newest(&self) -> Option<f32> {
        self.client.iter::<Comet>().next().map(|(_, comet)| comet.x)
    }
}
