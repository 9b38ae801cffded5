//! One party's whole run: the handshake, the shards in flight, and the result.

use std::fmt;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use lattice_net::Network;

use crate::batch::{Manifest, NewBatch, SpentBatch};
use crate::deliver::{conclude, deliver};
use crate::handshake::{Purpose, agree};
use crate::material::Material;
use crate::offline::{self, Ration, Supply};
use crate::online::Online;
use crate::pace::useful_shards;
use crate::session::{Lane, Session, Stage, on_disk};
use crate::{Batch, Error, Outcome, Plan, Progress, Report, Set, Settings};

const DEFAULT_BUDGET: usize = 96 << 20;

/// One party's part in a union, secure against peers that follow the protocol.
///
/// Each call takes a [`Network`] that was made with [`options`](crate::options), and closes it, or
/// tells the peers why it failed. The network's first party leads. Calls need a tokio runtime with
/// its timers on, and compute on rayon's global pool.
#[derive(Clone)]
#[must_use]
pub struct Party {
    pub(crate) settings: Settings,
    budget: usize,
    pub(crate) on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

/// What a shard starts from.
enum Source {
    Drawn(Ration),
    Stored(Material),
}

impl Party {
    /// A party that runs on these terms.
    pub fn new(settings: Settings) -> Self {
        Self { settings, budget: DEFAULT_BUDGET, on_progress: None }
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
    pub async fn run(&self, network: Network, set: &Set) -> Result<Outcome, Error> {
        let session = Session::new(network);
        let result = self.union(&session, set, None).await;
        conclude(session, set, result).await
    }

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
        let session = Session::new(network);
        let result = self.prepare_in(&session, directory.as_ref()).await;
        session.leave(result).await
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
    ) -> Result<Outcome, Error> {
        let session = Session::new(network);
        let result = self.union(&session, set, Some(batch)).await;
        conclude(session, set, result).await
    }

    /// Boxed, as is [`union`](Self::union), so that callers need not compile the protocol again.
    #[inline(never)]
    pub(crate) fn prepare_in<'a>(
        &'a self,
        session: &'a Session,
        directory: &'a Path,
    ) -> BoxFuture<'a, Result<Report, Error>> {
        self.write_batch(session, directory).boxed()
    }

    #[inline(never)]
    pub(crate) fn union<'a>(
        &'a self,
        session: &'a Session,
        set: &'a Set,
        batch: Option<Batch>,
    ) -> BoxFuture<'a, Result<Outcome, Error>> {
        self.unite(session, set, batch).boxed()
    }

    async fn write_batch(&self, session: &Session, directory: &Path) -> Result<Report, Error> {
        let (start, me) = (Instant::now(), session.me);
        self.settings.check(session.parties().len())?;
        let bound = self.settings.bound_for(me, None)?;
        let lane = session.lane("hello", Stage::Offline)?;
        let plan = Arc::new(agree(&lane, &self.settings, Purpose::Prepare, bound).await?.0);
        let work = async {
            let in_flight = self.in_flight(&lane, &plan, true).await?;
            let manifest = Manifest::new(session.network.group(), me, plan.clone());
            let directory = directory.to_owned();
            let mut batch = on_disk(move || NewBatch::create(&directory, manifest)).await?;
            let lanes = shard_lanes(session, &plan)?;
            let make = |(index, ration)| offline::make(&lanes[index], &plan, ration);
            let rations = numbered(rations(session, &plan).await?);
            let mut made = pin!(rations.map_ok(make).try_buffered(in_flight));
            self.report_progress(true, 0, &plan);
            for done in 1..=plan.shards() {
                let material = made.try_next().await?.expect("each shard has a ration");
                batch = on_disk(move || batch.append(&material).map(|()| batch)).await?;
                self.report_progress(true, done, &plan);
            }
            on_disk(move || batch.finish()).await
        };
        let batch = session.watched(work.boxed()).await?;
        on_disk(move || batch.commit()).await?;
        let mut report = report(session, &plan, start);
        report.offline.elapsed = Some(report.elapsed);
        Ok(report)
    }

    async fn unite(
        &self,
        session: &Session,
        set: &Set,
        batch: Option<Batch>,
    ) -> Result<Outcome, Error> {
        let (start, me, is_prepared) = (Instant::now(), session.me, batch.is_some());
        self.settings.check(session.parties().len())?;
        let settings = match &batch {
            Some(batch) => batch.fit(session.network.group(), me, &self.settings)?,
            None => self.settings.clone(),
        };
        let bound = settings.bound_for(me, Some(set))?;
        let lane = session.lane("hello", Stage::Online)?;
        let (items, max_length) = (set.clone(), settings.max_length);
        lane.work(move || items.check(max_length, bound)).await?;
        let (plan, salt) =
            agree(&lane, &settings, Purpose::Union(batch.as_ref().map(Batch::id)), bound).await?;
        #[cfg(test)]
        let plan = session.probe.plan(plan);
        let plan = Arc::new(plan);

        let work = async {
            let in_flight = self.in_flight(&lane, &plan, !is_prepared).await?;
            let lanes = shard_lanes(session, &plan)?;
            let sources = match batch {
                Some(batch) => stored(&lane, &plan, batch).await?.map_ok(Source::Stored).boxed(),
                None => rations(session, &plan).await?.map_ok(Source::Drawn).boxed(),
            };
            let found =
                self.run_shards(&lane, &lanes, &plan, (salt, set), sources, in_flight).await?;
            deliver(&lane, &plan, set, found).await
        };
        let union = session.watched(work.boxed()).await?;
        let mut report = report(session, &plan, start);
        report.online.elapsed = is_prepared.then_some(report.elapsed);
        Ok(Outcome { union, report })
    }

    async fn run_shards(
        &self,
        lane: &Lane<'_>,
        lanes: &[Lane<'_>],
        plan: &Arc<Plan>,
        (salt, set): ([u8; 32], &Set),
        sources: BoxStream<'_, Result<Source, Error>>,
        in_flight: usize,
    ) -> Result<Vec<Set>, Error> {
        let online = Online::start(lane, plan, salt, set).await?;
        let run = |(index, source): (usize, Source)| {
            let (lane, online) = (&lanes[index], &online);
            async move {
                let material = match source {
                    Source::Drawn(ration) => offline::make(lane, plan, ration).await?,
                    Source::Stored(material) => material,
                };
                online.run(&lane.in_stage(Stage::Online), index, material).await
            }
        };
        let mut finished = pin!(numbered(sources).map_ok(run).try_buffer_unordered(in_flight));
        let mut found = Vec::new();
        self.report_progress(false, 0, plan);
        while let Some(items) = finished.try_next().await? {
            found.push(items);
            self.report_progress(false, found.len(), plan);
        }
        Ok(found)
    }

    async fn in_flight(
        &self,
        lane: &Lane<'_>,
        plan: &Plan,
        with_offline: bool,
    ) -> Result<usize, Error> {
        let fitting = self.budget / plan.shard_memory(lane.me, with_offline);
        Ok(fitting.clamp(1, useful_shards(lane, plan).await?))
    }

    fn report_progress(&self, preparing: bool, done: usize, plan: &Plan) {
        if let Some(callback) = &self.on_progress {
            callback(Progress { preparing, done, total: plan.shards() });
        }
    }
}

/// All are opened at once, so that no shard waits for the credit of its channels.
fn shard_lanes<'a>(session: &'a Session, plan: &Plan) -> Result<Vec<Lane<'a>>, Error> {
    let open = |index| session.lane(&format!("shard {index}"), Stage::Offline);
    (0..plan.shards()).map(open).collect()
}

fn numbered<'a, T: 'a>(
    items: BoxStream<'a, Result<T, Error>>,
) -> BoxStream<'a, Result<(usize, T), Error>> {
    items.enumerate().map(|(index, item)| Ok((index, item?))).boxed()
}

async fn rations<'a>(
    session: &'a Session,
    plan: &'a Plan,
) -> Result<BoxStream<'a, Result<Ration, Error>>, Error> {
    let supply = Supply::start(session.lane("supply", Stage::Offline)?, plan).await?;
    let draw =
        move |mut supply: Supply<'a>| async move { Ok(Some((supply.draw(plan).await?, supply))) };
    Ok(stream::try_unfold(supply, draw).take(plan.shards()).boxed())
}

async fn stored<'a>(
    lane: &'a Lane<'_>,
    plan: &Plan,
    batch: Batch,
) -> Result<BoxStream<'a, Result<Material, Error>>, Error> {
    let batch = on_disk(move || batch.spend()).await?;
    let load = |mut batch: SpentBatch| lane.work(move || Ok(Some((batch.next_shard()?, batch))));
    Ok(stream::try_unfold(batch, load).take(plan.shards()).boxed())
}

fn report(session: &Session, plan: &Plan, start: Instant) -> Report {
    let [offline, online] = session.take_phases();
    Report { bounds: plan.bounds().to_vec(), elapsed: start.elapsed(), offline, online }
}

impl fmt::Debug for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut party = f.debug_struct("Party");
        party
            .field("settings", &self.settings)
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}
