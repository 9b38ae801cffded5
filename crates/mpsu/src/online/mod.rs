//! The online phase, which spends one shard's [`Material`] on that shard of the sets.

#[cfg(feature = "pk")]
pub(crate) mod elgamal;
mod keep;
mod member;
mod paper;
#[cfg(feature = "pk")]
mod pk;
mod sk;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::try_join_all;
use lattice_wire::{Blake3, Transcript};

use crate::cuckoo::{self, EMPTY};
use crate::material::Material;
use crate::secret::Secret;
use crate::session::Lane;
use crate::set::Items;
use crate::shard::{self, Entry};
use crate::{Error, Plan, Set, Variant};

/// What all shards of one party's run share.
pub(crate) struct Online {
    plan: Arc<Plan>,
    set: Set,
    salt: [u8; 32],
    entries: Vec<Secret<Entry>>,
    #[cfg(feature = "pk")]
    keys: Option<Arc<elgamal::Keys>>,
    #[cfg(test)]
    probe: Arc<crate::tests::Probe>,
}

/// One shard at one party, as its jobs share it.
pub(crate) struct Shard {
    run: Arc<Online>,
    index: usize,
    pub(crate) material: Material,
    /// The entry in each of our bins.
    table: Secret<u16>,
}

/// For each peer, our share of whether each bin of the later party holds an item of the earlier.
type Matches = BTreeMap<usize, Secret>;

impl Online {
    pub(crate) async fn start(
        lane: &Lane<'_>,
        plan: &Arc<Plan>,
        salt: [u8; 32],
        set: &Set,
    ) -> Result<Arc<Self>, Error> {
        let (shards, capacity, items) = (plan.shards(), plan.capacity(lane.me), set.clone());
        let (key, bound) = (derive(&salt, "items", &[]), plan.bounds()[lane.me]);
        let max_length = plan.settings.max_length;
        let entries = lane
            .work(move || shard::split((&items, bound), (&key, max_length), shards, capacity))
            .await?;
        Ok(Arc::new(Self {
            #[cfg(feature = "pk")]
            keys: match plan.variant() {
                Variant::Pk => Some(pk::exchange_keys(lane, plan).await?),
                Variant::Sk | Variant::SkPaper => None,
            },
            plan: plan.clone(),
            set: set.clone(),
            salt,
            entries,
            #[cfg(test)]
            probe: lane.session.probe.clone(),
        }))
    }

    /// The shard's items that the leader lacks, at the leader. The others get none.
    pub(crate) async fn run(
        self: &Arc<Self>,
        lane: &Lane<'_>,
        index: usize,
        material: Material,
    ) -> Result<Set, Error> {
        let (run, bins) = (self.clone(), self.plan.bins(lane.me));
        let place = move || {
            let choices = run.entries[index].iter().map(|entry| entry.bins(bins));
            let table = match bins {
                0 => Secret::default(),
                _ => cuckoo::place(&choices.collect::<Secret<_>>(), bins)?,
            };
            Ok::<_, Error>(Arc::new(Shard { run, index, material, table }))
        };
        let shard = lane.work(place).await?;
        let test =
            async |peer: usize| member::test(lane, &shard, peer).await.map(|bits| (peer, bits));
        let matches: Matches = try_join_all(lane.peers().map(test)).await?.into_iter().collect();
        #[cfg(test)]
        lane.session.probe.tested(&shard, &matches);
        let rows = match self.plan.variant() {
            Variant::Sk => sk::run(lane, &shard, matches).await?,
            Variant::SkPaper => paper::run(lane, &shard, matches).await?,
            #[cfg(feature = "pk")]
            Variant::Pk => pk::run(lane, &shard, matches).await?,
            #[cfg(not(feature = "pk"))]
            Variant::Pk => unreachable!("the settings were checked"),
        };
        #[cfg(test)]
        lane.session.probe.opened(&rows);
        lane.work(move || shard.items_in(&rows)).await.ok_or(Error::BadRow)
    }
}

fn derive(salt: &[u8; 32], purpose: &str, numbers: &[usize]) -> [u8; 32] {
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

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.run.entries[self.index]
    }

    /// How any party would hash this item.
    #[cfg(test)]
    pub(crate) fn entry_for(&self, item: &[u8]) -> Entry {
        Entry::new(&derive(&self.run.salt, "items", &[]), item, 0).0
    }

    /// The entry in each bin, if there is one.
    fn bins(&self) -> impl ExactSizeIterator<Item = Option<&Entry>> {
        self.table.iter().map(|&at| (at != EMPTY).then(|| &self.entries()[usize::from(at)]))
    }

    /// Our block: each bin's item after its length, or zeros for a filler or an empty bin. Any tags
    /// are left as zeros too.
    pub(crate) fn rows(&self) -> Secret {
        let row_len = self.plan().row_len();
        let mut rows = Secret::zeroed(self.table.len() * row_len);
        // In a loop of their own, the cache misses of these look-ups overlap.
        let item = |entry: &Entry| match entry.index as usize {
            index if index < self.run.set.len() => self.run.set.get(index),
            _ => &[],
        };
        let items: Vec<&[u8]> = self.entries().iter().map(item).collect();
        for (row, &entry) in rows.chunks_mut(row_len).zip(self.table.iter()) {
            let item = items.get(usize::from(entry)).copied().unwrap_or_default();
            row[0] = item.len() as u8;
            row[1..=item.len()].copy_from_slice(item);
        }
        rows
    }

    /// `None` if a row is neither zero nor an item with its padding.
    fn items_in(&self, rows: &[u8]) -> Option<Set> {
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
