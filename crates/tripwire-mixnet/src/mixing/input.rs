//! The first step's input: each voter's last ballot without its gate, then the wires. Anyone can
//! derive it, so it is never stored.

use lattice_core::SecretVec;
use lattice_wire::merkle::Frontier;

use super::ballots::{Entering, ONION_START, scan_ballots};
use crate::board::log::Log;
use crate::onion::{DemKey, open_dem};
use crate::params::TAG_LEN;
use crate::storage::{
    Archive, FileName, FlatItems, Items, Listing, ReadAt, digests, require, reserve, scan_digests,
};
use crate::{Error, Progress, RecordType};

/// Which ballots enter the mix, and the listing of the whole input.
pub(crate) struct InputIndex {
    /// Roll indices, ascending.
    voters: Vec<u32>,
    /// The DEM key of each one's gate, if there is a gate.
    gate_keys: Vec<DemKey>,
    listing: Listing,
}

impl InputIndex {
    fn ballots(&self) -> u64 {
        self.voters.len() as u64
    }

    /// Also gives the voters whose gate did not open. The vote must be closed, and rules 2 and 3
    /// must hold for the wires' records and the gate's secrets.
    pub(crate) fn derive(
        log: &Log,
        archive: &dyn Archive,
        progress: &Progress,
    ) -> Result<(Self, Vec<u32>), Error> {
        let (mut voters, mut gate_keys) = (reserve(log.turnout)?, reserve(log.turnout)?);
        let mut tree = Frontier::new();
        let hash = |Entering { voters, gate_keys, items }: Entering<'_>| {
            (voters, gate_keys, digests(items.iter().map(|item| &**item)))
        };
        let task = progress.task("gathering the ballots");
        let dropped = scan_ballots(task, log, archive, hash, |(more, keys, digests)| {
            voters.extend(more);
            gate_keys.extend(keys);
            digests.into_iter().for_each(|digest| tree.push(digest));
        })?;
        for wires in wire_files(log, archive)? {
            let task = progress.task("gathering the wires");
            scan_digests(task, &wires, |&digest| tree.push(digest))?;
        }
        let listing = Listing::over(&tree, log.shape().item_len(0));
        Ok((Self { voters, gate_keys, listing }, dropped))
    }

    /// The items that enter the first step.
    pub(crate) fn items<'a>(
        &'a self,
        log: &'a Log,
        archive: &'a dyn Archive,
    ) -> Result<Box<dyn Items + 'a>, Error> {
        let (source, wires) = (require(archive, FileName::Log)?, wire_files(log, archive)?);
        Ok(Box::new(MixInput { log, index: self, source, wires }))
    }
}

fn wire_files<'a>(log: &Log, archive: &'a dyn Archive) -> Result<Vec<FlatItems<'a>>, Error> {
    let file = |auditor| {
        log.post(RecordType::Wires, auditor).ok_or_else(|| log.not_ready())?.items(archive)
    };
    log.shape().auditors().map(file).collect()
}

struct MixInput<'a> {
    log: &'a Log,
    index: &'a InputIndex,
    source: Box<dyn ReadAt + 'a>,
    wires: Vec<FlatItems<'a>>,
}

impl MixInput<'_> {
    fn onion_offset(&self, voter: u32) -> u64 {
        self.log.voters[voter as usize].offset + ONION_START as u64
    }

    fn read_ballot(&self, at: usize, item: &mut [u8]) -> Result<(), Error> {
        let voter = self.index.voters[at];
        let offset = self.onion_offset(voter);
        let Some(key) = self.index.gate_keys.get(at) else {
            return self.source.read_at(offset, item);
        };
        let shape = self.log.shape();
        let mut onion = SecretVec::<u8>::zeroed(shape.ballot_len());
        self.source.read_at(offset, &mut onion)?;
        let head_len = shape.suite.overhead(shape.auditors) - TAG_LEN;
        let opened = open_dem(key, head_len, &voter.to_le_bytes(), &mut onion);
        let changed = || Error::damaged(FileName::Log, "it changed while in use");
        item.copy_from_slice(opened.ok_or_else(changed)?);
        Ok(())
    }
}

impl Items for MixInput<'_> {
    fn name(&self) -> &str {
        "the ballots and wires"
    }

    fn listing(&self) -> &Listing {
        &self.index.listing
    }

    fn prefetch(&self, item: u64) {
        let per_file = u64::from(self.log.manifest().terms().tripwires);
        match item.checked_sub(self.index.ballots()) {
            None => {
                let offset = self.onion_offset(self.index.voters[item as usize]);
                self.source.prefetch(offset, self.log.shape().ballot_len() as u64);
            }
            Some(wire) => self.wires[(wire / per_file) as usize].prefetch(wire % per_file),
        }
    }

    fn read(&self, first: u64, buffer: &mut [u8]) -> Result<(), Error> {
        let per_file = u64::from(self.log.manifest().terms().tripwires);
        let mut items = (first..).zip(buffer.chunks_mut(self.listing().item_len));
        items.try_for_each(|(at, item)| match at.checked_sub(self.index.ballots()) {
            None => self.read_ballot(at as usize, item),
            Some(wire) => self.wires[(wire / per_file) as usize].read(wire % per_file, item),
        })
    }
}
