//! A window onto a match among bots, over a simulated link that the player can make worse.

mod hud;
mod line;
mod palette;
mod player;
mod scene;
mod watch;

use std::path::Path;
use std::sync::mpsc::{self, TryRecvError};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, anyhow, ensure};
use macroquad::prelude::*;
use netschema_runtime::recording::Recording;
use netschema_runtime::sim::{Link, Network};
use netschema_runtime::{Client, ClientConfig, Ticker};

use crate::bot::Bot;
use crate::clock::TICK_RATE;
use crate::host::{Host, MAX_PLAYERS};
use crate::replay;
use crate::schema::{Arena, Controls};
use line::Line;
use player::Player;
use scene::Camera;

pub(crate) fn run(bots: u16, seconds: Option<u16>, record: Option<&Path>) -> Result<()> {
    ensure!(usize::from(bots) < MAX_PLAYERS, "with {bots} bots there is no room for you");
    let network = Network::new(1, Instant::now());
    let (line, transport) = Line::connect(&network);
    let mut client = Client::connect(transport, ClientConfig::new().credentials("you"));
    let recording = record.map(replay::create).transpose()?.map(|file| client.record(file)).transpose()?;

    // The server runs until `playing` is dropped.
    let (playing, window_open) = mpsc::channel::<()>();
    let host = thread::spawn(move || host(&network, bots, || window_open.try_recv() == Err(TryRecvError::Empty)));
    let outcome = in_window(play(Player::new(client), line, seconds));
    drop(playing);
    host.join().map_err(|_| anyhow!("the server panicked"))??;
    recording.map(Recording::finish).transpose()?;
    outcome
}

pub(crate) fn watch(replay: Client<Arena>, seconds: Option<u16>) -> Result<()> {
    in_window(async move {
        let (mut player, is_open) = (Player::new(replay), stays_open(seconds));
        while is_open() {
            watch::frame(&mut player)?;
            next_frame().await;
        }
        Ok(())
    })
}

fn in_window(frames: impl Future<Output = Result<()>> + 'static) -> Result<()> {
    ensure!(
        !cfg!(target_os = "linux") || env::var_os("DISPLAY").is_some(),
        "the window needs a display; without one, try `xvfb-run`"
    );
    let window = Conf {
        window_title: "Arena".to_owned(),
        window_width: 1280,
        window_height: 720,
        sample_count: 4,
        ..Conf::default()
    };
    let (report, outcome) = mpsc::channel();
    macroquad::Window::from_config(window, async move { _ = report.send(frames.await) });
    outcome.try_recv().unwrap_or(Ok(()))
}

/// Returns a function that says whether to draw another frame.
fn stays_open(seconds: Option<u16>) -> impl Fn() -> bool {
    let end = seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds.into()));
    move || !is_key_pressed(KeyCode::Escape) && end.is_none_or(|end| Instant::now() < end)
}

/// Runs the server and the bots.
fn host(network: &Network, bots: u16, is_wanted: impl Fn() -> bool) -> Result<()> {
    let mut host = Host::new(network.server_transport())?;
    let mut bots: Vec<_> = (1..=bots).map(|number| Bot::new(network.connect(Link::new()).1, number)).collect();
    let mut ticker = Ticker::new(TICK_RATE);
    while is_wanted() {
        let now = ticker.wait();
        host.tick(now)?;
        bots.iter_mut().try_for_each(|bot| bot.tick(now))?;
    }
    Ok(())
}

async fn play(mut player: Player, mut line: Line, seconds: Option<u16>) -> Result<()> {
    let is_open = stays_open(seconds);
    while is_open() {
        let now = Instant::now();
        line.update(now);
        player.frame(now, &controls())?;
        let camera = Camera::on(player.body().unwrap_or_default().position.into());
        scene::draw(&player, &camera);
        hud::draw(&player, &line);
        next_frame().await;
    }
    println!("You scored {}, and were rolled back {} times.", player.fighter().score, player.rollbacks);
    Ok(())
}

fn controls() -> Controls {
    use KeyCode::{A, D, Down, Left, Right, S, Space, Up, W};
    let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
    let pointer = Vec2::from(mouse_position()) - vec2(screen_width(), screen_height()) / 2.0;
    Controls {
        run: [held([D, Right]) - held([A, Left]), held([S, Down]) - held([W, Up])],
        aim: pointer.y.atan2(pointer.x),
        fire: is_mouse_button_down(MouseButton::Left)
            || is_mouse_button_pressed(MouseButton::Left)
            || is_key_down(Space),
    }
}
