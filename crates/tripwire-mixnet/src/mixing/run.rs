//! Consecutive steps whose keys are public, repeated in one pass over the first one's input.
//!
//! Each item is opened as deep as it goes, and only its digests are kept: 32 bytes a step.

use lattice_wire::merkle::Hash;
use rayon::prelude::*;

use super::ballots::{Entering, scan_ballots};
use crate::Error;
use crate::board::log::Log;
use crate::onion::{LayerKey, StepOutcome};
use crate::params::TAG_LEN;
use crate::storage::{Archive, ItemBatch, Items, Listing, ProgressTask, digests, reserve, scan};

/// What one step makes of the items that reach it, before any copy is removed.
#[derive(Default)]
struct Level {
    /// The digests of its outputs.
    opened: Vec<Hash>,
    /// The digests of the inputs that did not open. The first step has none, and counts them.
    rejected: Vec<Hash>,
}

/// Some steps, and what they have made of the inputs so far. The inputs may come in any order.
pub(crate) struct Run {
    keys: Vec<LayerKey>,
    item_len: usize,
    inputs: u64,
    levels: Vec<Level>,
}

impl Run {
    /// Steps with these keys, for at most `most` inputs of this length.
    pub(crate) fn new(keys: Vec<LayerKey>, item_len: usize, most: u64) -> Result<Self, Error> {
        let level = |_| Ok(Level { opened: reserve(most)?, rejected: Vec::new() });
        let levels = keys.iter().map(level).collect::<Result<_, Error>>()?;
        Ok(Self { keys, item_len, inputs: 0, levels })
    }

    /// Takes each voter's last ballot, and gives the voters whose gate did not open.
    pub(crate) fn add_ballots(
        &mut self,
        task: ProgressTask<'_>,
        log: &Log,
        archive: &dyn Archive,
    ) -> Result<Vec<u32>, Error> {
        let work = |entering: Entering<'_>| peel(&self.keys, entering.items);
        let dropped =
            scan_ballots(task, log, archive, work, |more| extend(&mut self.levels, more))?;
        self.inputs += log.turnout - dropped.len() as u64;
        Ok(dropped)
    }

    pub(crate) fn add_items(
        &mut self,
        task: ProgressTask<'_>,
        items: &dyn Items,
    ) -> Result<(), Error> {
        let work = |batch: ItemBatch<'_>| {
            peel(&self.keys, batch.bytes.chunks_mut(self.item_len).collect())
        };
        self.inputs += items.listing().count;
        scan(task, items, work, |_, more| {
            extend(&mut self.levels, more);
            Ok(())
        })
    }

    /// Takes items that this process has sealed, by their digests after each step.
    pub(crate) fn add_sealed(&mut self, digests: &[Vec<Hash>]) {
        self.inputs += digests[0].len() as u64;
        self.levels.iter_mut().zip(digests).for_each(|(level, more)| level.opened.extend(more));
    }

    /// What each step should have posted.
    pub(crate) fn outcomes(self) -> Vec<StepOutcome> {
        let (mut inputs, mut item_len) = (self.inputs, self.item_len);
        let outcome = |(at, (Level { opened, rejected }, key)): (usize, (Level, LayerKey))| {
            // A later step never sees the copies that the one before it has removed.
            let rejected = match at {
                0 => inputs - opened.len() as u64,
                _ => distinct(rejected).len() as u64,
            };
            item_len -= key.overhead();
            let output = Listing::over(&distinct(opened).into_iter().collect(), item_len);
            let duplicates = inputs - rejected - output.count;
            inputs = output.count;
            StepOutcome { output, rejected, duplicates }
        };
        self.levels.into_iter().zip(self.keys).enumerate().map(outcome).collect()
    }
}

fn peel(keys: &[LayerKey], mut items: Vec<&mut [u8]>) -> Vec<Level> {
    let mut levels: Vec<Level> = Vec::with_capacity(keys.len());
    for key in keys {
        let mut valid = vec![false; items.len()];
        key.open(&mut items, |_| [], |at, _, _| valid[at] = true);
        let before = levels.last().map_or(&[][..], |level| &level.opened);
        let failed = before.iter().zip(&valid).filter(|(_, valid)| !**valid);
        let rejected = failed.map(|(digest, _)| *digest).collect();
        let kept = items.into_iter().zip(valid).filter(|(_, valid)| *valid);
        items = kept
            .map(|(item, _)| {
                let end = item.len() - TAG_LEN;
                &mut item[key.head_len()..end]
            })
            .collect();
        levels.push(Level { opened: digests(items.iter().map(|item| &**item)), rejected });
    }
    levels
}

fn extend(levels: &mut [Level], more: Vec<Level>) {
    for (level, more) in levels.iter_mut().zip(more) {
        level.opened.extend(more.opened);
        level.rejected.extend(more.rejected);
    }
}

fn distinct(mut digests: Vec<Hash>) -> Vec<Hash> {
    digests.par_sort_unstable();
    digests.dedup();
    digests
}
