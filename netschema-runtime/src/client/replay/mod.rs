//! Plays a recording into a client's replica, in the place of a connection.

mod frames;

use std::ops::RangeInclusive;
use std::sync::Arc;

use web_time::Instant;

use self::frames::{apply_frame, parents_first, put_objects, raise_into};
use super::event::{Event, Events};
use super::playback::Playback;
use crate::net::connection::handshake::ServerParameters;
use crate::recording::{FileError, Header, Reader, Source};
use crate::replicate::state::{PlaybackSettings, Replica};
use crate::{ClientId, DisconnectReason, Tick, ViewTime};

const MAX_SPEED: f64 = 64.0;

/// The controls of a client that [plays a recording](crate::Client::play). Each takes effect in the next
/// [`receive`](crate::Client::receive).
#[derive(Debug)]
pub struct Replay {
    reader: Reader,
    settings: PlaybackSettings,
    /// In ticks. Every frame up to this time has been applied. It runs on a little past the end of a finished recording, so
    /// that the render time gets there too.
    clock: f64,
    speed: f64,
    is_paused: bool,
    sought: Option<Tick>,
    last_frame: Option<Instant>,
    has_started: bool,
    is_synced: bool,
}

impl Replay {
    pub(super) fn new(reader: Reader, render_margin: u32) -> Self {
        let Header { tick_rate, periods, .. } = reader.header();
        Self {
            settings: PlaybackSettings {
                server: ServerParameters { tick_rate, periods, inputs_only: true },
                render_margin,
            },
            clock: reader.ticks().start().0 as f64,
            speed: 1.0,
            is_paused: false,
            sought: None,
            last_frame: None,
            has_started: false,
            is_synced: false,
            reader,
        }
    }

    /// Who made the recording.
    pub fn source(&self) -> Source {
        self.reader.source()
    }

    /// The recording's first and last tick. The last grows if the recording is still being written.
    pub fn ticks(&self) -> RangeInclusive<Tick> {
        self.reader.ticks()
    }

    /// Where the replay is, or where it is about to be after a [seek](Self::seek).
    pub fn time(&self) -> ViewTime {
        self.sought.map_or(ViewTime::at(self.clock), ViewTime::from).min((*self.ticks().end()).into())
    }

    /// Whether it has reached the last tick. It waits there, and can still seek.
    pub fn is_at_end(&self) -> bool {
        self.time().tick() == *self.ticks().end()
    }

    /// Goes to a tick, in either direction. A tick outside the recording stands for the nearest end.
    ///
    /// Events say how the objects there differ from those here, and an object that is not there leaves the view. Every state
    /// counts as [changed](crate::Client::changed). The calls and notifications in between are not raised.
    pub fn seek(&mut self, tick: Tick) {
        self.sought = Some(tick.clamp(*self.ticks().start(), *self.ticks().end()));
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Stops the clock, or lets it run.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// How many times faster than the match it runs.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Sets how many times faster than the match it runs, from 0 to 64. One frame never plays more than a second of the match.
    pub fn set_speed(&mut self, speed: f64) {
        self.speed = if speed > 0.0 { speed.min(MAX_SPEED) } else { 0.0 };
    }
}

/// What a replay plays into.
pub(super) struct Output<'a> {
    pub replica: &'a mut Replica,
    pub playback: &'a mut Playback,
    pub events: &'a mut Events,
}

impl Replay {
    pub(super) fn has_started(&self) -> bool {
        self.has_started
    }

    pub(super) fn is_synced(&self) -> bool {
        self.is_synced
    }

    pub(super) fn client(&self) -> ClientId {
        self.source().client().unwrap_or_default()
    }

    pub(super) fn tick_rate(&self) -> u32 {
        self.reader.tick_rate()
    }

    /// The newest tick that has been applied.
    pub(super) fn tick(&self) -> Tick {
        Tick(self.clock as u64).min(*self.ticks().end())
    }

    /// The time of the server's clock, and the render time.
    pub(super) fn clocks(&self) -> [f64; 2] {
        [self.clock, self.render_time_at(self.clock)]
    }

    /// How many ticks the render time is behind, as it is for a client on a perfect link.
    fn delay(&self) -> u32 {
        1 + self.settings.render_margin
    }

    fn render_time_at(&self, clock: f64) -> f64 {
        (clock - f64::from(self.delay())).max(self.ticks().start().0 as f64)
    }

    /// How long before or after a moment the frames can matter to what is drawn. Slow objects are drawn late.
    fn lead(&self) -> u64 {
        (self.delay() + self.tick_rate()).into()
    }

    /// Plays on to the frame at `now`. It waits while the event queue is full.
    pub(super) fn advance(&mut self, now: Instant, mut output: Output<'_>) -> Result<(), DisconnectReason> {
        let elapsed = now.saturating_duration_since(self.last_frame.replace(now).unwrap_or(now));
        self.reader.refresh().map_err(unreadable)?;
        if output.events.is_full() {
            return Ok(());
        }
        if !std::mem::replace(&mut self.has_started, true) {
            output.events.push(Event::Connected(self.client()));
        }
        match self.sought.take() {
            Some(tick) => self.jump(tick, &mut output),
            None => self.play(if self.is_paused { 0.0 } else { elapsed.as_secs_f64() * self.speed }, &mut output),
        }
    }

    /// Raises `Synced` the first time that the replay is at a moment in which its client was synced.
    fn note_sync(&mut self, is_synced: bool, tick: Tick, events: &mut Events) {
        if is_synced && !std::mem::replace(&mut self.is_synced, true) {
            events.push(Event::Synced(tick));
        }
    }

    fn play(
        &mut self,
        seconds: f64,
        Output { replica, playback, events }: &mut Output<'_>,
    ) -> Result<(), DisconnectReason> {
        let end = self.ticks().end().0 + if self.reader.is_finished() { self.lead() } else { 0 };
        let (start, mut clock) =
            (self.clock, (self.clock + seconds.min(1.0) * f64::from(self.tick_rate())).min(end as f64));
        while let Some(frame) = self.reader.next_frame(Tick(clock as u64)).map_err(unreadable)? {
            apply_frame(&frame, &self.reader, replica, Some(events))?;
            self.note_sync(frame.is_synced, frame.tick, events);
            if events.is_full() {
                clock = start.max(frame.tick.0 as f64);
                break;
            }
        }
        self.clock = clock;
        playback.advance(replica, self.render_time_at(clock), self.settings, self.tick());
        Ok(())
    }

    /// Builds a new replica without telling the game, and then tells the game only how that differs from the old one. The
    /// new replica starts a little before `tick`, so that it has the versions to interpolate between.
    fn jump(&mut self, tick: Tick, output: &mut Output<'_>) -> Result<(), DisconnectReason> {
        let (old, start) = (&*output.replica, Tick(tick.0.saturating_sub(self.lead())).max(*self.ticks().start()));
        let mut replica = Replica::new(Arc::clone(&old.tables), old.max_objects, old.max_bytes);
        let mut playback = Playback::wanted();

        self.reader.seek(start).map_err(unreadable)?;
        put_objects(&self.reader, &mut replica)?;
        // Playback then takes these objects to have been there all along, and shows them at once.
        replica.begin_frame();
        playback.advance(&mut replica, self.render_time_at(start.0 as f64), self.settings, start);
        while let Some(frame) = self.reader.next_frame(tick).map_err(unreadable)? {
            apply_frame(&frame, &self.reader, &mut replica, None)?;
        }
        self.clock = tick.0 as f64;
        playback.advance(&mut replica, self.render_time_at(self.clock), self.settings, tick);

        let (old, ids) = (std::mem::replace(output.replica, replica), parents_first(self.reader.objects()));
        output.replica.take_over_from(old, ids.iter().map(|it| it.id()), tick, &mut raise_into(Some(output.events)));
        *output.playback = playback;
        self.note_sync(self.reader.is_synced(), tick, output.events);
        Ok(())
    }
}

fn unreadable(error: FileError) -> DisconnectReason {
    DisconnectReason::Transport(format!("cannot play the recording: {error}"))
}
