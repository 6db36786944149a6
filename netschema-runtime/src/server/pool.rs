//! Runs per-client work on one thread or, with the `parallel` feature, on rayon's threads.

use super::config::ServerConfig;
use crate::base::prefetch::{Depth, looking_ahead};
use crate::interest::ViewScratch;
use crate::net::connection::PacketBuffer;
use crate::replicate::state::Encoder;

/// One thread's scratch memory and caches. Nothing here affects the bytes that a client is sent, so it does not matter
/// which worker serves which client.
#[derive(Debug, Default)]
pub(super) struct Worker {
    pub views: ViewScratch,
    pub encoder: Encoder,
    pub buffer: PacketBuffer,
}

#[derive(Debug)]
pub(crate) struct WorkerPool {
    /// Never empty.
    workers: Vec<Worker>,
    #[cfg(feature = "parallel")]
    is_parallel: bool,
}

impl WorkerPool {
    pub(super) fn new(#[cfg_attr(not(feature = "parallel"), expect(unused))] config: &ServerConfig) -> Self {
        Self {
            workers: vec![Worker::default()],
            #[cfg(feature = "parallel")]
            is_parallel: config.parallel,
        }
    }

    pub(super) fn workers_mut(&mut self) -> &mut [Worker] {
        &mut self.workers
    }

    /// Does the `work` for each job. The same thread calls `prefetch` for the job shortly before.
    pub(super) fn for_each<T>(
        &mut self,
        jobs: impl Iterator<Item = T> + Send,
        prefetch: impl Fn(&T, Depth) + Sync,
        work: impl Fn(&mut Worker, T) + Sync,
    ) {
        #[cfg(feature = "parallel")]
        if self.is_parallel && rayon::current_num_threads() > 1 {
            return self.for_each_parallel(jobs, prefetch, work);
        }
        looking_ahead(jobs, &prefetch).for_each(|job| work(&mut self.workers[0], job));
    }

    #[cfg(feature = "parallel")]
    fn for_each_parallel<T>(
        &mut self,
        jobs: impl Iterator<Item = T> + Send,
        prefetch: impl Fn(&T, Depth) + Sync,
        work: impl Fn(&mut Worker, T) + Sync,
    ) {
        use std::sync::{Mutex, PoisonError};

        use rayon::prelude::*;
        use smallvec::SmallVec;

        /// Jobs are taken this many at a time, which keeps the lock cheap and the threads evenly loaded.
        const CHUNK_JOBS: usize = 16;

        while self.workers.len() < rayon::current_num_threads() {
            let mut worker = Worker::default();
            worker.buffer.profile = self.workers[0].buffer.profile.as_ref().map(|_| Box::default());
            self.workers.push(worker);
        }
        let jobs = Mutex::new(jobs.fuse());
        self.workers.par_iter_mut().with_max_len(1).for_each(|worker| {
            let take = || jobs.lock().unwrap_or_else(PoisonError::into_inner).by_ref().take(CHUNK_JOBS).collect();
            let chunks = std::iter::repeat_with(take).take_while(|chunk: &SmallVec<[T; CHUNK_JOBS]>| !chunk.is_empty());
            looking_ahead(chunks.flatten(), &prefetch).for_each(|job| work(worker, job));
        });
    }
}
