//! One party's whole run: the handshake, the shards in flight, and the result.

pub(crate) mod deliver;
pub(crate) mod handshake;
pub(crate) mod pace;
mod report;

use std::future::ready;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use lattice_core::rand_core::CryptoRng;
use lattice_core::sample::AesPrg;
use lattice_core::{SecretVec, random_seed, system_rng};
use lattice_net::{Network, RunId};

use self::deliver::{conclude, deliver};
use self::handshake::{Purpose, agree};
pub use self::report::{Progress, Report, UnionOutcome};
use crate::endpoint::{Comm, Endpoint, PhaseName, Randomness, Work, lock};
use crate::offline::material::Material;
use crate::offline::{self, Shards};
use crate::online::Online;
use crate::{Error, Plan, Set, Settings};

const DEFAULT_BUDGET: usize = 96 << 20;

/// One party's part in a union, secure against semi-honest peers, which follow the protocol.
///
/// Each call takes a [`Network`] that was made with [`options`](crate::options), and closes it, or
/// tells the peers why it failed. The network's first party leads. Calls need a tokio runtime with
/// its timers on, and compute on rayon's global pool.
#[derive(Clone)]
#[must_use]
#[doc(alias("PSU", "MPSU", "semi-honest"))]
pub struct Party {
    pub(crate) settings: Settings,
    pub(crate) budget: usize,
    pub(crate) randomness: Randomness,
    pub(crate) on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

/// The offline material of one union, made in an earlier run.
pub(crate) trait Prepared: Send {
    /// The settings of a run with this material, if it fits, and the run that made it.
    fn fit(&self, endpoint: &Endpoint, asked: &Settings) -> Result<(Settings, RunId), Error>;
    /// Rules out any other use of the material, and only then gives it out.
    fn spend<'a>(self: Box<Self>, comm: &'a Comm<'a>) -> Work<'a, Shards<'a, Material>>;
}

impl Party {
    /// A party that runs with these settings.
    pub fn new(settings: Settings) -> Self {
        let randomness = seeded_by(system_rng());
        Self { settings, budget: DEFAULT_BUDGET, randomness, on_progress: None }
    }

    /// Mixes this generator, which clones share, into the system's randomness.
    ///
    /// Either one is enough for secrecy. A seed that is used twice repeats no pad and no run.
    pub fn rng(self, rng: impl CryptoRng + Send + 'static) -> Self {
        Self { randomness: seeded_by(rng), ..self }
    }

    /// About how many bytes the shards in flight may take, 96 MiB by default. One always runs.
    ///
    /// Shards in flight share their round trips, so a far and fast link wants more, and near
    /// parties leave most of it unused. The budgets may differ, and the smallest sets the pace.
    pub fn budget(self, bytes: usize) -> Self {
        Self { budget: bytes, ..self }
    }

    /// Calls this when the shards begin, and as each is finished. It must not block.
    pub fn on_progress(self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(callback)), ..self }
    }

    /// Computes the union, and makes each shard's offline material just before it is needed.
    ///
    /// The settings must have [`bounds`](Settings::bounds).
    pub async fn run(&self, network: Network, set: &Set) -> Result<UnionOutcome, Error> {
        self.run_on(self.endpoint(network), set, None).await
    }

    pub(crate) fn endpoint(&self, network: Network) -> Endpoint {
        Endpoint::new(network, self.randomness.clone())
    }

    /// Boxed, so that callers need not compile the protocol again.
    #[inline(never)]
    pub(crate) fn run_on<'a>(
        &'a self,
        endpoint: Endpoint,
        set: &'a Set,
        batch: Option<Box<dyn Prepared>>,
    ) -> Work<'a, UnionOutcome> {
        Box::pin(async move {
            let result = self.unite(&endpoint, set, batch).boxed().await;
            conclude(endpoint, set, result).await
        })
    }

    async fn unite(
        &self,
        endpoint: &Endpoint,
        set: &Set,
        batch: Option<Box<dyn Prepared>>,
    ) -> Result<UnionOutcome, Error> {
        let start = Instant::now();
        self.settings.check(endpoint.parties().len())?;
        let fitted = batch.as_ref().map(|batch| batch.fit(endpoint, &self.settings));
        let (settings, id) = fitted.transpose()?.unzip();
        let settings = settings.as_ref().unwrap_or(&self.settings);
        let bound = settings.bound_for(endpoint.me, Some(set.len()))?;
        let comm = endpoint.open("hello", PhaseName::Online)?;
        let (items, max_length) = (set.clone(), settings.max_length);
        comm.work(move || items.check(max_length, bound)).await?;
        let (plan, salt) = &agree(&comm, settings, Purpose::Union(id), bound).await?;

        let work = async {
            let in_flight = pace::in_flight(&comm, plan, self.budget, id.is_none()).await?;
            let inputs = match batch {
                Some(batch) => {
                    let comms = stream::iter(endpoint.open_shards(plan.shards)?);
                    let stored = batch.spend(&comm).await?.zip(comms);
                    stored.map(|(read, comm)| Ok(ready(Ok((comm, read?))).boxed())).boxed()
                }
                None => offline::shards(endpoint, plan).await?,
            };
            let online = Online::start(&comm, plan, *salt, set).await?;
            let (mut finished, mut found) = (online.run(inputs, in_flight), Vec::new());
            self.report_progress(false, 0, plan);
            while let Some(items) = finished.try_next().await? {
                found.push(items);
                self.report_progress(false, found.len(), plan);
            }
            // The leader's last sort sets the peak of its memory, so the hashed items go before it.
            drop(finished);
            deliver(&comm, plan, set, found).await
        };
        let union = endpoint.watched(work.boxed()).await?;
        let mut report = report(endpoint, plan, start);
        report.online.elapsed = id.map(|_| report.elapsed);
        tracing::info!("every party has finished the union");
        Ok(UnionOutcome { union, report })
    }

    pub(crate) fn report_progress(&self, preparing: bool, done: usize, plan: &Plan) {
        tracing::debug!(preparing, done, total = plan.shards, "shards finished");
        if let Some(callback) = &self.on_progress {
            callback(Progress { preparing, done, total: plan.shards });
        }
    }
}

/// Each job gets a fast generator of its own. Its key depends on the system's randomness too, since
/// pads and masks that serve in two runs hide nothing.
fn seeded_by(rng: impl CryptoRng + Send + 'static) -> Randomness {
    let rng = Mutex::new(rng);
    Arc::new(move |purpose| {
        let (given, mut key) = (random_seed(&mut *lock(&rng)), random_seed(&mut system_rng()));
        *key = blake3::derive_key(purpose, &SecretVec::concat(&[&given[..], &key[..]]));
        Box::new(AesPrg::new(&key))
    })
}

pub(crate) fn report(endpoint: &Endpoint, plan: &Plan, start: Instant) -> Report {
    let [offline, online] = endpoint.take_phases();
    Report { bounds: plan.bounds().to_vec(), elapsed: start.elapsed(), offline, online }
}

lattice_core::redacted_debug!(Party, |party| { settings: party.settings, budget: party.budget });
