//! The online phase, which spends one shard's [`Material`] on that shard of the sets.
//!
//! Each party places its items in bins, and every pair runs the membership test. The parties then
//! erase each row whose item an earlier party holds, and shuffle all rows to the leader.

#[cfg(feature = "pk")]
mod elgamal;
pub(crate) mod hashing;
mod keep;
pub(crate) mod mssrot;
#[cfg(feature = "pk")]
mod pk;
mod shuffle;
mod sk;
pub(crate) mod sspmt;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, TryStreamExt};
use lattice_core::SecretVec;
use lattice_net::Bytes;
use lattice_wire::{Blake3, Transcript};

use self::hashing::{HashedItem, choices};
use crate::endpoint::{Comm, PhaseName};
use crate::offline::material::Material;
use crate::offline::{Inputs, Shards, Supplied};
use crate::primitives::cuckoo;
use crate::set::Items;
use crate::{Error, Plan, Set, Variant};

/// What all shards of one party's run share.
pub(crate) struct Online {
    plan: Arc<Plan>,
    set: Set,
    salt: [u8; 32],
    hashed: Vec<SecretVec<HashedItem>>,
    #[cfg(feature = "pk")]
    keys: Option<Arc<elgamal::KeyRing>>,
}

/// One shard at one party, as its jobs share it.
pub(crate) struct Shard {
    run: Arc<Online>,
    index: usize,
    pub(crate) material: Material,
    /// The hashed item in each of our bins. An empty bin points past them.
    table: SecretVec<u16>,
}

/// A shard, with the communicator that it runs on.
pub(crate) struct ShardComm<'a> {
    comm: Comm<'a>,
    pub(crate) shard: Arc<Shard>,
}

impl<'a> Deref for ShardComm<'a> {
    type Target = Comm<'a>;

    fn deref(&self) -> &Comm<'a> {
        &self.comm
    }
}

impl ShardComm<'_> {
    async fn on_shard<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Shard) -> T + Send + 'static,
    ) -> T {
        let shard = self.shard.clone();
        self.work(move || job(&shard)).await
    }
}

/// For each peer, our share of whether each bin of the later party holds an item of the earlier.
pub(crate) type Matches = BTreeMap<usize, SecretVec>;

impl Online {
    pub(crate) async fn start(
        comm: &Comm<'_>,
        plan: &Arc<Plan>,
        salt: [u8; 32],
        set: &Set,
    ) -> Result<Arc<Self>, Error> {
        let (sizes, items) = ((plan.shards, plan.capacity(comm.me)), set.clone());
        let (key, bound) = (derive(&salt, "items", &[]), plan.bounds()[comm.me]);
        let (max_length, mut rng) = (plan.settings.max_length, comm.rng("fillers"));
        let split = move || hashing::split((&items, bound), (&key, max_length), sizes, &mut rng);
        Ok(Arc::new(Self {
            hashed: comm.work(split).await?,
            #[cfg(feature = "pk")]
            keys: match plan.variant() {
                Variant::Pk => Some(pk::exchange_keys(comm, plan).await?),
                Variant::Sk | Variant::SkPaper => None,
            },
            plan: plan.clone(),
            set: set.clone(),
            salt,
        }))
    }

    /// Each shard's items that the leader lacks, at the leader. The others get none.
    pub(crate) fn run(self: Arc<Self>, inputs: Inputs<'_>, in_flight: usize) -> Shards<'_, Set> {
        let runs = inputs.enumerate().map(move |(index, input)| {
            let (input, online) = (input?, self.clone());
            Ok(async move {
                let comm = &online.place(index, input.await?).await?;
                let matches = sspmt::run(comm).await?;
                let rows = erase(comm, matches).await?;
                let rows = shuffle(comm, rows).await?;
                comm.on_shard(move |shard| shard.items_in(rows)).await.ok_or(Error::BadRow)
            }
            .boxed())
        });
        runs.try_buffer_unordered(in_flight).boxed()
    }

    pub(crate) async fn place<'a>(
        self: Arc<Self>,
        index: usize,
        (mut comm, material): Supplied<'a>,
    ) -> Result<ShardComm<'a>, Error> {
        comm.phase = PhaseName::Online;
        let bins = self.plan.bins(comm.me);
        let place = move || {
            let items = if bins > 0 { &self.hashed[index][..] } else { &[] };
            let choices: SecretVec<_> = items.iter().map(|item| choices(item, bins)).collect();
            cuckoo::place(&choices, bins).map(|table| Shard { run: self, index, material, table })
        };
        Ok(ShardComm { shard: Arc::new(comm.work(place).await?), comm })
    }
}

/// The rows that we bring to the shuffle, masked or encrypted, with every match erased.
pub(crate) async fn erase(comm: &ShardComm<'_>, matches: Matches) -> Result<Bytes, Error> {
    match comm.shard.plan().variant() {
        #[cfg(feature = "pk")]
        Variant::Pk => pk::erase(comm, matches).await,
        Variant::SkPaper => mssrot::erase(comm, matches).await.map(Bytes::from_owner),
        _ => sk::erase(comm, matches).await.map(Bytes::from_owner),
    }
}

/// All rows in the clear and in a secret order, at the leader. The others get none.
pub(crate) async fn shuffle(comm: &ShardComm<'_>, rows: Bytes) -> Result<SecretVec, Error> {
    match comm.shard.plan().variant() {
        #[cfg(feature = "pk")]
        Variant::Pk => pk::shuffle(comm, rows).await,
        Variant::SkPaper => shuffle::by_everyone(comm, rows).await,
        _ => shuffle::downwards(comm, rows).await,
    }
}

pub(crate) fn derive(salt: &[u8; 32], purpose: &str, numbers: &[usize]) -> [u8; 32] {
    let mut transcript = Transcript::<Blake3>::new("mpsu hash key");
    transcript.field(salt).field(purpose);
    for &number in numbers {
        transcript.number(number as u64);
    }
    transcript.digest()
}

impl Shard {
    pub(crate) fn plan(&self) -> &Plan {
        &self.run.plan
    }

    pub(crate) fn hashed(&self) -> &[HashedItem] {
        &self.run.hashed[self.index]
    }

    /// Our block: each bin's item after its length, or zeros for a filler or an empty bin. Any tags
    /// are left as zeros too.
    pub(crate) fn rows(&self) -> SecretVec {
        let row_len = self.plan().row_len();
        let mut rows = SecretVec::zeroed(self.table.len() * row_len);
        // In a loop of their own, the cache misses of these look-ups overlap.
        let item = |&[.., index]: &HashedItem| match index as usize {
            index if index < self.run.set.len() => self.run.set.get(index),
            _ => &[],
        };
        let items: Vec<&[u8]> = self.hashed().iter().map(item).collect();
        for (row, &at) in rows.chunks_mut(row_len).zip(self.table.iter()) {
            let item = items.get(usize::from(at)).copied().unwrap_or_default();
            row[0] = item.len() as u8;
            row[1..=item.len()].copy_from_slice(item);
        }
        rows
    }

    /// `None` if a row is neither zero nor an item with its padding.
    pub(crate) fn items_in(&self, mut rows: SecretVec) -> Option<Set> {
        if self.plan().variant() == Variant::SkPaper {
            self.clear_untagged(&mut rows);
        }
        let (row_len, max_length) = (self.plan().row_len(), self.plan().settings.max_length);
        let mut items =
            Items::with_capacity(rows.len() / row_len, rows.len() / row_len * row_len.min(16));
        for row in rows.chunks(row_len) {
            let (item, padding) = row[1..=max_length].split_at_checked(row[0].into())?;
            if padding.iter().fold(0, |any, byte| any | byte) != 0 {
                return None;
            }
            if !item.is_empty() {
                items.push(item);
            }
        }
        Some(items.into_set())
    }
}
