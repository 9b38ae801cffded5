//! One party with a prepared batch: its directory, and every rule that keeps it from a second use.

mod batch;
mod create;
pub(crate) mod manifest;
mod original;

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use futures_util::{FutureExt, StreamExt, TryStreamExt};
use lattice_net::Network;
use lattice_net::tokio::task::spawn_blocking;
use lattice_store::ErrorKind;

pub use self::batch::Batch;
use self::create::NewBatch;
use self::manifest::Manifest;
use self::original::SpentRecord;
use crate::endpoint::{Endpoint, PhaseName, Work};
use crate::local::{Preparation, Scratch};
use crate::party::handshake::{Purpose, agree};
use crate::party::{pace, report};
use crate::{Error, Local, Party, Report, Set, UnionOutcome, offline};

const MATERIAL: &str = "material";
const LEDGER: &str = "ledger";

impl Party {
    /// Makes the offline material of one union, in a new or empty directory that only we can read.
    ///
    /// The settings must state a bound. If any party fails, the others fail too, and all leave
    /// their directories free for another attempt. But if one fails in the last step, which moves
    /// its batch into place, the others keep batches that are of no use, and must remove them.
    pub async fn prepare(
        &self,
        network: Network,
        directory: impl AsRef<Path>,
    ) -> Result<Report, Error> {
        let endpoint = self.endpoint(network);
        let result = self.prepare_in(&endpoint, directory.as_ref()).await;
        endpoint.leave(result).await
    }

    /// Computes the union with a prepared batch.
    ///
    /// The batch is spent once all parties have shown the same batch and settings, even if the run
    /// then fails.
    pub async fn run_prepared(
        &self,
        network: Network,
        set: &Set,
        batch: Batch,
    ) -> Result<UnionOutcome, Error> {
        self.run_on(self.endpoint(network), set, Some(Box::new(batch))).await
    }

    /// Boxed, so that callers need not compile the protocol again.
    #[inline(never)]
    fn prepare_in<'a>(&'a self, endpoint: &'a Endpoint, directory: &'a Path) -> Work<'a, Report> {
        self.write_batch(endpoint, directory).boxed()
    }

    async fn write_batch(&self, endpoint: &Endpoint, directory: &Path) -> Result<Report, Error> {
        let (start, me) = (Instant::now(), endpoint.me);
        self.settings.check(endpoint.parties().len())?;
        let bound = self.settings.bound_for(me, None)?;
        let comm = endpoint.open("hello", PhaseName::Offline)?;
        let (plan, _) = agree(&comm, &self.settings, Purpose::Prepare, bound).await?;
        let work = async {
            let in_flight = pace::in_flight(&comm, &plan, self.budget, true).await?;
            let manifest = Manifest::new(endpoint, plan.clone());
            let directory = directory.to_owned();
            let mut batch = on_disk(move || NewBatch::create(&directory, manifest)).await?;
            let mut made = offline::shards(endpoint, &plan).await?.try_buffered(in_flight).boxed();
            self.report_progress(true, 0, &plan);
            for done in 1..=plan.shards {
                let (_, material) = made.try_next().await?.expect("each shard is made");
                batch = on_disk(move || batch.append(&material).map(|()| batch)).await?;
                self.report_progress(true, done, &plan);
            }
            on_disk(move || batch.finish()).await
        };
        on_disk(endpoint.watched(work.boxed()).await?).await?;
        tracing::info!(batch = %endpoint.network.group().run(), "prepared a batch");
        let mut report = report(endpoint, &plan, start);
        report.offline.elapsed = Some(report.elapsed);
        Ok(report)
    }
}

impl Local {
    /// Runs the whole offline phase first, so that each phase has a time of its own.
    ///
    /// The batches go into `party-1` and so on, inside this existing directory. A spent batch
    /// leaves only its small ledger there.
    pub fn prepared_in(mut self, directory: impl Into<PathBuf>) -> Self {
        self.scratch = Some(Arc::<PathBuf>::new(directory.into()));
        self
    }
}

impl Scratch for PathBuf {
    fn prepare<'a>(&'a self, party: &'a Party, endpoint: &'a Endpoint) -> Work<'a, Preparation> {
        Box::pin(async {
            let directory = self.join(format!("party-{}", endpoint.me + 1));
            let report = party.prepare_in(endpoint, &directory).await?;
            let batch = on_disk(move || Batch::load(&directory, SpentRecord(None))).await?;
            Ok::<Preparation, _>((Box::new(batch), report))
        })
    }
}

/// Runs a job that waits for the disk.
async fn on_disk<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    spawn_blocking(job).await.unwrap_or_else(|error| resume_unwind(error.into_panic()))
}

fn at(path: &Path, error: impl Into<lattice_store::Error>) -> Error {
    let error = error.into().at(path);
    match error.kind() {
        ErrorKind::Exhausted => Error::Spent,
        ErrorKind::NoBudget => Error::Copied,
        _ => Error::Storage(error),
    }
}
