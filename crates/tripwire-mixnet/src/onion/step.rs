//! The mixing step (Section 3.2): open, drop, deduplicate and sort.

use std::io::Write;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use lattice_core::SecretVec;
use lattice_wire::merkle::Hash;
use rayon::prelude::*;
use subtle::ConstantTimeEq;
use zeroize::{DefaultIsZeroes, Zeroizing};

use super::layer::Checksum;
use super::{DemKey, LayerKey, open_dem};
use crate::params::TAG_LEN;
use crate::storage::{
    FlatItems, ItemBatch, Items, Listing, ProgressTask, ReadAt, digests, in_batches, reserve, scan,
};
use crate::{Error, Misuse, Progress};

/// What a step made of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct StepOutcome {
    /// The output list.
    pub output: Listing,
    /// The inputs that did not open.
    pub rejected: u64,
    /// The inputs that opened to the same bytes as another, which was kept.
    pub duplicates: u64,
}

/// Removes one layer from every item of `input`, and writes the distinct results to `output` in
/// ascending order of their digests. It uses all cores, and 88 bytes of memory an item.
///
/// Nothing is written unless `input` matches `listing`. The order of the reads from `input` is the
/// secret permutation, so it must be local storage. **A key must never see two different inputs**;
/// the steps in [`roles`](crate::roles) enforce that, and this function does not.
#[doc(alias("shuffle", "mix"))]
pub fn step(
    key: &LayerKey,
    input: &(impl ReadAt + ?Sized),
    listing: &Listing,
    output: &mut dyn Write,
) -> Result<StepOutcome, Error> {
    let items = FlatItems::new("the input".to_owned(), Box::new(input), *listing)?;
    let silent = Progress::default();
    let sorted = Sorted::open(silent.task(""), key, &items)?;
    sorted.write(silent.task(""), output)?;
    Ok(sorted.outcome)
}

/// All that the first pass keeps of an item.
#[derive(Clone, Copy, Default)]
struct Opened {
    digest: Hash,
    input: u64,
    key: DemKey,
    /// Of the output. The item's own tag is no check, since its sender knows the DEM key.
    checksum: [u8; TAG_LEN],
}

impl DefaultIsZeroes for Opened {}

/// A step between its two passes. It holds the secret permutation.
pub(crate) struct Sorted<'a> {
    input: &'a dyn Items,
    head_len: usize,
    checksum: Checksum,
    order: Zeroizing<Vec<Opened>>,
    pub(crate) outcome: StepOutcome,
}

impl<'a> Sorted<'a> {
    /// The first pass, which is all that a verifier needs.
    pub(crate) fn open(
        task: ProgressTask<'_>,
        key: &LayerKey,
        input: &'a dyn Items,
    ) -> Result<Self, Error> {
        let Listing { count, item_len, .. } = *input.listing();
        if item_len <= key.overhead() {
            return Err(Misuse::ShortItem(item_len).into());
        }
        let checksum = Checksum::new();
        let open_batch = |batch: ItemBatch<'_>| {
            let mut opened = Zeroizing::new(Vec::with_capacity(batch.digests.len()));
            let mut plaintexts = Vec::with_capacity(batch.digests.len());
            let mut items: Vec<_> = batch.bytes.chunks_mut(item_len).collect();
            let keep = |at: usize, key: &DemKey, plaintext| {
                let (input, checksum) = (batch.first + at as u64, checksum.of(plaintext));
                opened.push(Opened { digest: Hash::default(), input, key: *key, checksum });
                plaintexts.push(plaintext);
            };
            key.open(&mut items, |_| [], keep);
            // In this order, the digests give the permutation away.
            for (opened, digest) in opened.iter_mut().zip(&*Zeroizing::new(digests(plaintexts))) {
                opened.digest = *digest;
            }
            opened
        };
        // Reserved in full, because a vector that grows leaves unwiped copies behind.
        let mut order = Zeroizing::new(reserve(count)?);
        scan(task, input, open_batch, |_, opened| {
            order.extend_from_slice(&opened);
            Ok(())
        })?;

        let valid = order.len() as u64;
        order.par_sort_unstable_by(|left: &Opened, right| left.digest.cmp(&right.digest));
        order.dedup_by(|left, right| left.digest == right.digest);
        let digests = order.iter().map(|opened| opened.digest).collect();
        let output = Listing::over(&digests, item_len - key.overhead());
        let outcome =
            StepOutcome { output, rejected: count - valid, duplicates: valid - output.count };
        Ok(Self { input, head_len: key.head_len(), checksum, order, outcome })
    }

    /// The second pass, which reads the inputs in the order of the outputs and repeats the DEM.
    pub(crate) fn write(
        &self,
        task: ProgressTask<'_>,
        output: &mut dyn Write,
    ) -> Result<(), Error> {
        let item_len = self.input.listing().item_len;
        // A freed buffer of this size goes back to the system, and costs page faults to get again.
        let spare = Mutex::new(Vec::<Vec<u8>>::new());
        let spare = || spare.lock().unwrap_or_else(PoisonError::into_inner);
        let reopen = |span: Range<u64>| {
            let batch = &self.order[span.start as usize..span.end as usize];
            let mut outputs = spare().pop().unwrap_or_default();
            outputs.reserve_exact(batch.len() * self.outcome.output.item_len);
            let mut item = SecretVec::<u8>::zeroed(item_len);
            // One at a time, a read from the disk costs as much CPU time as all the cryptography.
            batch.iter().for_each(|opened| self.input.prefetch(opened.input));
            for opened in batch {
                self.input.read(opened.input, &mut item)?;
                let plaintext = open_dem(&opened.key, self.head_len, &[], &mut item)
                    .filter(|text| self.checksum.of(text).ct_eq(&opened.checksum).into())
                    .ok_or_else(|| Error::damaged(self.input.name(), "it changed while in use"))?;
                outputs.extend_from_slice(plaintext);
            }
            Ok(outputs)
        };
        let count = self.outcome.output.count;
        in_batches(task, count, item_len, reopen, |mut outputs| {
            output.write_all(&outputs)?;
            outputs.clear();
            spare().push(outputs);
            Ok(())
        })
    }
}
