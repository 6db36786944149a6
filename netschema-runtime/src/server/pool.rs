//! Runs per-client work on one thread or, with the `parallel` feature, on rayon's.

use crate::base::prefetch::{Depth, looking_ahead};
use crate::interest::ViewScratch;
use crate::net::connection::PacketBuffer;
use crate::replicate::state::Encoder;
use crate::server::schedule::Selection;

/// What one thread needs for any client. Nothing in it affects a client's bytes, so neither does who gets which client.
#[derive(Debug, Default)]
pub(super) struct Worker {
    pub views: ViewScratch,
    pub selection: Selection,
    pub encoder: Encoder,
    pub buffer: PacketBuffer,
}

#[derive(Debug)]
pub(super) struct WorkerPool {
    /// Never empty.
    pub workers: Vec<Worker>,
    #[cfg(feature = "parallel")]
    is_parallel: bool,
}

impl WorkerPool {
    pub(super) fn new(#[cfg_attr(not(feature = "parallel"), expect(unused))] config: &super::ServerConfig) -> Self {
        Self {
            workers: vec![Worker::default()],
            #[cfg(feature = "parallel")]
            is_parallel: config.parallel,
        }
    }

    /// Does the `work` for each job, on a thread that was asked to `prefetch` it just before.
    pub(super) fn for_each<T>(
        &mut self,
        jobs: impl Iterator<Item = T> + Send,
        prefetch: impl Fn(&T, Depth) + Sync,
        work: impl Fn(&mut Worker, T) + Sync,
    ) {
        #[cfg(feature = "parallel")]
        if self.is_parallel && rayon::current_num_threads() > 1 {
            return self.share(jobs, prefetch, work);
        }
        looking_ahead(jobs, &prefetch).for_each(|job| work(&mut self.workers[0], job));
    }

    #[cfg(feature = "parallel")]
    fn share<T>(
        &mut self,
        jobs: impl Iterator<Item = T> + Send,
        prefetch: impl Fn(&T, Depth) + Sync,
        work: impl Fn(&mut Worker, T) + Sync,
    ) {
        use std::sync::{Mutex, PoisonError};

        use rayon::prelude::*;
        use smallvec::SmallVec;

        /// Jobs are taken this many at a time, which keeps the lock cheap and the threads evenly loaded.
        const HANDFUL: usize = 16;

        while self.workers.len() < rayon::current_num_threads() {
            let mut worker = Worker::default();
            worker.buffer.profile = self.workers[0].buffer.profile.as_ref().map(|_| Box::default());
            self.workers.push(worker);
        }
        let jobs = Mutex::new(jobs.fuse());
        self.workers.par_iter_mut().with_max_len(1).for_each(|worker| {
            let take = || jobs.lock().unwrap_or_else(PoisonError::into_inner).by_ref().take(HANDFUL).collect();
            let handfuls =
                std::iter::repeat_with(take).take_while(|handful: &SmallVec<[T; HANDFUL]>| !handful.is_empty());
            looking_ahead(handfuls.flatten(), &prefetch).for_each(|job| work(worker, job));
        });
    }
}
