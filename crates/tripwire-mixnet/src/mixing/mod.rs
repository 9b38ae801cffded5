//! The mixing phase (Section 4.2): the auditors' explicit steps, and then the servers' main steps.
//!
//! The first step's input is each voter's last ballot without its gate, then the wires. Anyone can
//! derive it, so it is never stored.

use std::ops::Range;

use lattice_core::SecretVec;
use lattice_wire::merkle::Frontier;

use crate::board::log::{Latest, Log};
use crate::board::record::{BallotBody, HEADER_LEN, record_len};
use crate::onion::{DemKey, GATE, LayerKey, SecretKey, Sorted, open_dem};
use crate::params::{OnionShape, TAG_LEN};
use crate::storage::{
    Archive, FileName, FlatItems, Items, Listing, ProgressTask, ReadAt, digests, in_batches,
    require, scan_digests,
};
use crate::{Error, Progress, RecordType};

const ONION_START: usize = HEADER_LEN + BallotBody::ONION_START;

/// Which ballots enter the mix, and the listing of the whole input.
pub(crate) struct InputIndex {
    /// Roll indices, ascending.
    voters: Vec<u32>,
    /// The DEM key of each one's gate, if there is a gate.
    gate_keys: Vec<DemKey>,
    pub(crate) listing: Listing,
}

impl InputIndex {
    pub(crate) fn ballots(&self) -> u64 {
        self.voters.len() as u64
    }

    /// The vote must be closed, and rules 2 and 3 must hold for the wire files and gate secrets.
    pub(crate) fn derive(
        log: &Log,
        archive: &dyn Archive,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let shape = log.shape();
        let gate = shape.gated.then(|| log.joint_key(RecordType::Gate, GATE)).transpose()?;
        let source = require(archive, FileName::Log)?;
        let length = record_len(BallotBody::ONION_START + shape.ballot_len());

        let open_batch = |span: Range<u64>| {
            let posted = |&voter: &u32| log.voters[voter as usize].posted > 0;
            let voters: Vec<u32> = (span.start as u32..span.end as u32).filter(posted).collect();
            let mut records = vec![0; voters.len() * length];
            let latest = || voters.iter().map(|&voter| &log.voters[voter as usize]);
            for (record, Latest { offset, .. }) in records.chunks_mut(length).zip(latest()) {
                source.read_at(*offset, record)?;
            }
            let logged = latest().map(|latest| log.leaves[latest.position as usize]);
            if !logged.eq(digests(records.chunks(length))) {
                return Err(Error::damaged(FileName::Log, "it changed while in use"));
            }
            let records = records.chunks_mut(length);
            let mut onions: Vec<_> =
                records.map(|record| &mut record[ONION_START..][..shape.ballot_len()]).collect();
            let mut entering = Vec::with_capacity(voters.len());
            match &gate {
                Some(gate) => gate.open(
                    &mut onions,
                    |at| voters[at].to_le_bytes(),
                    |at, key, item| entering.push(((voters[at], Some(*key)), item)),
                ),
                None => {
                    entering.extend(voters.iter().zip(onions).map(|(&v, item)| ((v, None), &*item)))
                }
            }
            let (senders, items): (Vec<_>, Vec<_>) = entering.into_iter().unzip();
            Ok(senders.into_iter().zip(digests(items)))
        };
        let (mut voters, mut gate_keys, mut tree) = (Vec::new(), Vec::new(), Frontier::new());
        let task = progress.task("gathering the ballots");
        in_batches(task, log.voters.len() as u64, length, open_batch, |entering| {
            for ((voter, gate_key), digest) in entering {
                voters.push(voter);
                gate_keys.extend(gate_key);
                tree.push(digest);
            }
            Ok(())
        })?;
        for wires in wire_files(log, archive)? {
            let task = progress.task("gathering the wires");
            scan_digests(task, &wires, |&digest| tree.push(digest))?;
        }
        Ok(Self { voters, gate_keys, listing: Listing::over(&tree, shape.item_len(0)) })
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

/// Removes a step's layer from its input. Its mixer then writes the list, and a verifier does not.
pub(crate) fn open_layer<'a>(
    log: &Log,
    step: usize,
    key: SecretKey,
    input: &'a dyn Items,
    task: ProgressTask<'_>,
) -> Result<Sorted<'a>, Error> {
    let key = LayerKey::new(log.fingerprint()?, OnionShape::layer_of(step), vec![key])?;
    Sorted::open(task, &key, input)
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
    fn read_ballot(&self, at: usize, item: &mut [u8]) -> Result<(), Error> {
        let voter = self.index.voters[at];
        let offset = self.log.voters[voter as usize].offset + ONION_START as u64;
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

    fn read(&self, first: u64, buffer: &mut [u8]) -> Result<(), Error> {
        let per_file = u64::from(self.log.manifest().terms().tripwires);
        let mut items = (first..).zip(buffer.chunks_mut(self.listing().item_len));
        items.try_for_each(|(at, item)| match at.checked_sub(self.index.ballots()) {
            None => self.read_ballot(at as usize, item),
            Some(wire) => self.wires[(wire / per_file) as usize].read(wire % per_file, item),
        })
    }
}
