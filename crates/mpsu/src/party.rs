//! One party's whole run: the handshake, the shards in flight, and the result.

use std::fmt;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use lattice_net::{Bytes, Network};
use lattice_wire::Message;

use crate::batch::{Manifest, NewBatch};
use crate::handshake::{Purpose, agree};
use crate::material::Material;
use crate::offline::{self, Ration, Supply};
use crate::online::Online;
use crate::session::{Lane, Session, Stage, on_disk};
use crate::set::Items;
use crate::{Batch, Error, MAX_ITEMS, Outcome, Plan, Progress, Recipients, Report, Set, Settings};

const DEFAULT_BUDGET: usize = 96 << 20;
/// The union goes to everyone in messages of this many bytes.
const UNION_PART: usize = 1 << 20;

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
    /// Shards in flight share their round trips, so a far and fast link wants more. The parties'
    /// budgets may differ, and the smallest sets the pace.
    pub fn budget(self, bytes: usize) -> Self {
        Self { budget: bytes, ..self }
    }

    /// Calls this when the shards begin, and as each is finished. It must not block.
    pub fn on_progress(self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(callback)), ..self }
    }

    /// Computes the union, and makes each shard's offline material just before it is needed.
    pub async fn run(&self, network: Network, set: &Set) -> Result<Outcome, Error> {
        let session = Session::new(network);
        let result = self.union(&session, set, None).boxed().await;
        session.leave(result).await
    }

    /// Makes the offline material of one union, in a new or empty directory that only we can read.
    ///
    /// There is no set yet, so the settings must state a bound. If any party fails, the others
    /// fail too, and whatever they have written is of no use.
    pub async fn prepare(
        &self,
        network: Network,
        directory: impl AsRef<Path>,
    ) -> Result<Report, Error> {
        let session = Session::new(network);
        let result = self.prepare_in(&session, directory.as_ref()).boxed().await;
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
        let result = self.union(&session, set, Some(batch)).boxed().await;
        session.leave(result).await
    }

    pub(crate) async fn prepare_in(
        &self,
        session: &Session,
        directory: &Path,
    ) -> Result<Report, Error> {
        let (start, me) = (Instant::now(), session.me);
        self.settings.check(session.parties().len())?;
        let bound = self.settings.stated_bound(me).ok_or_else(|| {
            Error::Invalid("preparing needs a stated bound on the number of items".into())
        })?;
        let lane = session.lane("hello", Stage::Offline)?;
        let plan = Arc::new(agree(&lane, &self.settings, Purpose::Prepare, bound).await?.0);
        let work = async {
            let manifest = Manifest::new(session.network.group(), me, plan.clone());
            let directory = directory.to_owned();
            let mut batch = on_disk(move || NewBatch::create(directory, manifest)).await?;
            let lanes = shard_lanes(session, &plan)?;
            let make = |(index, ration)| offline::make(&lanes[index], &plan, ration);
            let rations = numbered(rations(session, &plan).await?);
            let mut made = pin!(rations.map_ok(make).try_buffered(self.in_flight(&plan, me, true)));
            self.report_progress(true, 0, &plan);
            for done in 1..=plan.shards() {
                let material = made.try_next().await?.expect("each shard has a ration");
                batch = on_disk(move || batch.append(&material).map(|()| batch)).await?;
                self.report_progress(true, done, &plan);
            }
            on_disk(move || batch.commit()).await
        };
        session.watched(work.boxed()).await?;
        let mut report = report(session, &plan, start);
        report.offline.elapsed = Some(report.elapsed);
        Ok(report)
    }

    pub(crate) async fn union(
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
        let bound =
            settings.stated_bound(me).unwrap_or(set.len().next_power_of_two().min(MAX_ITEMS));
        let lane = session.lane("hello", Stage::Online)?;
        let (items, max_length) = (set.clone(), settings.max_length);
        lane.work(move || items.check(max_length, bound)).await?;
        let (plan, salt) =
            agree(&lane, &settings, Purpose::Union(batch.as_ref().map(Batch::id)), bound).await?;
        #[cfg(test)]
        let plan = session.probe.plan(plan);
        let plan = Arc::new(plan);

        let work = async {
            let lanes = shard_lanes(session, &plan)?;
            let sources = match batch {
                Some(batch) => stored(&lane, &plan, batch).await?.map_ok(Source::Stored).boxed(),
                None => rations(session, &plan).await?.map_ok(Source::Drawn).boxed(),
            };
            let found =
                self.run_shards(&lane, &lanes, &plan, (salt, set), sources, is_prepared).await?;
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
        is_prepared: bool,
    ) -> Result<Vec<Items>, Error> {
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
        let in_flight = self.in_flight(plan, lane.me, !is_prepared);
        let mut finished = pin!(numbered(sources).map_ok(run).try_buffer_unordered(in_flight));
        let mut found = Vec::new();
        self.report_progress(false, 0, plan);
        while let Some(items) = finished.try_next().await? {
            found.push(items);
            self.report_progress(false, found.len(), plan);
        }
        Ok(found)
    }

    fn in_flight(&self, plan: &Plan, me: usize, with_offline: bool) -> usize {
        (self.budget / plan.shard_memory(me, with_offline)).max(1)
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
    let load = |mut batch: crate::batch::SpentBatch| {
        lane.work(move || Ok(Some((batch.next_shard()?, batch))))
    };
    Ok(stream::try_unfold(batch, load).take(plan.shards()).boxed())
}

/// The union, at those who are to have it.
async fn deliver(
    lane: &Lane<'_>,
    plan: &Plan,
    set: &Set,
    found: Vec<Items>,
) -> Result<Option<Set>, Error> {
    let is_for_everyone = plan.settings.recipients == Recipients::Everyone;
    if lane.me > 0 {
        return if is_for_everyone { receive_union(lane, plan).await.map(Some) } else { Ok(None) };
    }
    // Sorting also hides which items are the leader's own.
    let own = set.clone();
    let union = lane.work(move || own.with(found)).await;
    if is_for_everyone {
        let copy = union.clone();
        let bytes = Bytes::from_owner(lane.work(move || copy.to_secret_bytes()).await);
        let len = Bytes::copy_from_slice(&(bytes.len() as u32).to_le_bytes());
        for part in [len].into_iter().chain(bytes.chunks(UNION_PART).map(|at| bytes.slice_ref(at)))
        {
            for peer in lane.peers() {
                lane.send(peer, part.clone()).await?;
            }
        }
    }
    Ok(Some(union))
}

async fn receive_union(lane: &Lane<'_>, plan: &Plan) -> Result<Set, Error> {
    let (most, max_length) = (plan.bounds().iter().sum::<usize>(), plan.settings.max_length);
    let len = u32::from_le_bytes(crate::bits::padded(&lane.receive(0, 4).await?)) as usize;
    if len > Set::default().to_bytes().len() + most * (max_length + 1) {
        return Err(lane.malformed(0, "its union is longer than all sets together"));
    }
    let mut bytes = crate::secret::Secret::with_capacity(len);
    while bytes.len() < len {
        bytes.extend_from_slice(&lane.receive(0, UNION_PART.min(len - bytes.len())).await?);
    }
    let decode =
        move || Set::from_bytes(&bytes).ok().filter(|set| set.check(max_length, most).is_ok());
    lane.work(decode).await.ok_or_else(|| lane.malformed(0, "its union is not a set of items"))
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
