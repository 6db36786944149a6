//! Messages between the tick's thread and the connection's.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

/// What waiting costs a message besides its bytes.
const OVERHEAD_BYTES: usize = 128;

/// A queue that holds up to `max_bytes` and drops what does not fit, as NATS itself would.
pub(crate) fn bounded<T>(max_bytes: usize) -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    (Sender { sender, room: Arc::new(Semaphore::new(max_bytes)) }, Receiver(receiver))
}

#[derive(Debug)]
pub(crate) struct Sender<T> {
    sender: mpsc::UnboundedSender<(T, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
}

impl<T> Sender<T> {
    pub(crate) fn offer(&self, message: T, bytes: usize) {
        let weight = u32::try_from(bytes + OVERHEAD_BYTES).unwrap_or(u32::MAX);
        match Arc::clone(&self.room).try_acquire_many_owned(weight) {
            Ok(room) => _ = self.sender.send((message, room)),
            Err(_) => tracing::debug!("dropped a message of {bytes} bytes from a full queue"),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Receiver<T>(mpsc::UnboundedReceiver<(T, OwnedSemaphorePermit)>);

impl<T> Receiver<T> {
    pub(crate) fn try_next(&mut self) -> Option<T> {
        self.0.try_recv().ok().map(|(message, _)| message)
    }

    /// `None` once the queue is empty and its sender is gone.
    pub(crate) async fn next(&mut self) -> Option<T> {
        self.0.recv().await.map(|(message, _)| message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_drops_the_newest_until_it_is_read() {
        let (sender, mut receiver) = bounded(2 * (100 + OVERHEAD_BYTES));
        (1..=3).for_each(|number| sender.offer(number, 100));
        assert_eq!(receiver.try_next(), Some(1));
        sender.offer(4, 100);
        assert_eq!(std::iter::from_fn(|| receiver.try_next()).collect::<Vec<_>>(), [2, 4]);
    }
}
