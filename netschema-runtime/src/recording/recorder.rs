//! The thread that writes a recording, and its two handles: one for the game, and one for the server or the client.

use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::capture::Capture;
use super::frame::Header;
use super::writer::Writer;
use crate::Tick;
use crate::protocol::tables::Tables;

/// While this much waits for the writer, ticks are skipped.
const MAX_BACKLOG_BYTES: usize = 64 << 20;

enum Message {
    /// Replaces the tables and the header. It can come only before the first frame.
    Describe(Arc<Tables>, Header),
    Frame(Box<Capture>),
    Finish,
}

#[derive(Debug, Default)]
struct Shared {
    backlog_bytes: AtomicUsize,
    skipped_ticks: AtomicU64,
    has_stopped: AtomicBool,
    /// An empty capture whose memory can be used again. Neither thread waits for the lock.
    spare: Mutex<Option<Box<Capture>>>,
}

/// A recording that is being written, on a thread of its own. It ends when it is [finished](Self::finish) or dropped.
///
/// Each tick goes to the writer as soon as it can, so the file can be [played](crate::Client::play) while it grows, and
/// after a crash.
#[derive(Debug)]
#[must_use = "a recording ends when it is dropped"]
pub struct Recording<W> {
    shared: Arc<Shared>,
    sender: Sender<Message>,
    thread: Option<JoinHandle<io::Result<W>>>,
}

impl<W> Recording<W> {
    /// Ends the recording, waits until all of it is written, and returns the writer.
    ///
    /// # Errors
    ///
    /// The writer has failed, now or earlier. What it accepted until then can be opened.
    pub fn finish(mut self) -> io::Result<W> {
        self.join().expect("only this method and `drop` take the thread")
    }

    /// Whether the recording has ended early, as when the disk is full. [`finish`](Self::finish) returns the error.
    pub fn has_failed(&self) -> bool {
        self.shared.has_stopped.load(Ordering::Relaxed)
    }

    /// How many ticks were left out because the writer was 64 MiB behind. The calls of those ticks are missing, and the
    /// next tick brings every object up to date.
    pub fn skipped_ticks(&self) -> u64 {
        self.shared.skipped_ticks.load(Ordering::Relaxed)
    }

    fn join(&mut self) -> Option<io::Result<W>> {
        _ = self.sender.send(Message::Finish);
        Some(self.thread.take()?.join().unwrap_or_else(|_| Err(io::Error::other("the recording's writer panicked"))))
    }
}

impl<W> Drop for Recording<W> {
    fn drop(&mut self) {
        // The thread has logged any error.
        self.join();
    }
}

/// The end of a recording that a server or a client holds. None of its methods waits.
#[derive(Debug)]
pub(crate) struct Recorder {
    shared: Arc<Shared>,
    sender: Sender<Message>,
    has_begun: bool,
    /// The last tick that was skipped, if no frame has followed it.
    skipped: Option<Tick>,
}

impl Recorder {
    pub(crate) fn start<W: Write + Send + 'static>(
        mut writer: W,
        tables: Arc<Tables>,
        header: Header,
    ) -> io::Result<(Self, Recording<W>)> {
        let (shared, (sender, receiver)) = (Arc::<Shared>::default(), mpsc::channel());
        let inbox = Inbox { shared: Arc::clone(&shared), receiver };
        let write = move || {
            let result = inbox.write_all(&mut writer, tables, header);
            result.inspect_err(|error| tracing::error!("a recording has failed: {error}")).map(|()| writer)
        };
        let thread = Some(thread::Builder::new().name("netschema-recording".to_owned()).spawn(write)?);
        let recorder = Self { shared: Arc::clone(&shared), sender: sender.clone(), has_begun: false, skipped: None };
        Ok((recorder, Recording { shared, sender, thread }))
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.shared.has_stopped.load(Ordering::Relaxed)
    }

    /// Replaces the tables and the header, unless the recording has a frame already.
    pub(crate) fn describe(&self, tables: &Arc<Tables>, header: Header) {
        if !self.has_begun {
            _ = self.sender.send(Message::Describe(Arc::clone(tables), header));
        }
    }

    /// Records the frame that `fill` captures, or skips it if the writer is too far behind.
    pub(crate) fn record(&mut self, tick: Tick, fill: impl FnOnce(&mut Capture)) {
        // The frame after a gap has the whole world, so it waits until no other does.
        let limit = if self.skipped.is_some() { 0 } else { MAX_BACKLOG_BYTES };
        if self.shared.backlog_bytes.load(Ordering::Relaxed) > limit {
            if self.skipped.is_none() {
                tracing::warn!("a recording skips ticks, because its writer is too slow");
            }
            self.shared.skipped_ticks.fetch_add((self.skipped.replace(tick) != Some(tick)).into(), Ordering::Relaxed);
            return;
        }
        let mut capture = self.shared.spare.try_lock().ok().and_then(|mut spare| spare.take()).unwrap_or_default();
        (capture.tick, capture.follows_gap) = (tick, self.skipped.take().is_some());
        capture.is_whole = !std::mem::replace(&mut self.has_begun, true) || capture.follows_gap;
        fill(&mut capture);
        self.shared.backlog_bytes.fetch_add(capture.backlog_bytes(), Ordering::Relaxed);
        _ = self.sender.send(Message::Frame(capture));
    }
}

/// The thread's end of a recording. Dropping it tells the other ends that the thread has stopped, even after a panic.
struct Inbox {
    shared: Arc<Shared>,
    receiver: Receiver<Message>,
}

impl Inbox {
    fn write_all(self, file: &mut dyn Write, mut tables: Arc<Tables>, mut header: Header) -> io::Result<()> {
        let mut next = self.receiver.recv().ok();
        while let Some(Message::Describe(new_tables, new_header)) = next {
            (tables, header, next) = (new_tables, new_header, self.receiver.recv().ok());
        }
        let first_tick = if let Some(Message::Frame(capture)) = &next { capture.tick } else { Tick(0) };
        let mut writer = Writer::new(BufWriter::new(file), tables, header, first_tick)?;
        while let Some(Message::Frame(mut capture)) = next {
            let bytes = capture.backlog_bytes();
            writer.write(&mut capture)?;
            capture.clear();
            self.shared.backlog_bytes.fetch_sub(bytes, Ordering::Relaxed);
            if let Ok(mut spare) = self.shared.spare.try_lock() {
                *spare = Some(capture);
            }
            next = match self.receiver.try_recv() {
                Ok(message) => Some(message),
                Err(_) => writer.flush().map(|()| self.receiver.recv().ok())?,
            };
        }
        writer.finish()
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.shared.has_stopped.store(true, Ordering::Relaxed);
    }
}
