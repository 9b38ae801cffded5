//! The input of the first step: each voter's last ballot without its gate, then the wires. Anyone
//! can derive it, so it is never stored.

use std::ops::Range;

use lattice_wire::merkle::Frontier;

use super::View;
use crate::archive::{Archive, Entry, Source, require};
use crate::items::{FlatItems, Items, Listing, digests, in_batches, scan_digests};
use crate::log::{Latest, Log};
use crate::onion::{DemKey, GATE, LayerKey, SecretKey, TAG_LEN, layer_overhead, open_dem};
use crate::record::{BallotBody, Body, HEADER_LEN, record_len};
use crate::{Error, RecordType};
use lattice_core::SecretVec;

const ONION_START: usize = HEADER_LEN + BallotBody::ONION_START;

/// Which ballots enter the mix, and the listing of the whole input.
pub(super) struct InputIndex {
    /// Roll indices, ascending.
    voters: Vec<u32>,
    /// The DEM key of each one's gate, if there is a gate.
    gate_keys: Vec<DemKey>,
    pub(super) listing: Listing,
}

impl InputIndex {
    pub(super) fn ballots(&self) -> u64 {
        self.voters.len() as u64
    }
}

impl View {
    /// Derives the input once. The vote must be closed, and rules 2 and 3 must hold for the wire
    /// files and all gate secrets.
    pub(super) fn input_index(&mut self, archive: &dyn Archive) -> Result<&InputIndex, Error> {
        let index = match self.input.take() {
            Some(index) => index,
            None => self.derive_input(archive)?,
        };
        Ok(self.input.insert(index))
    }

    fn derive_input(&self, archive: &dyn Archive) -> Result<InputIndex, Error> {
        let (log, shape) = (&self.log, self.log.shape());
        let gate = shape.gated.then(|| joint_key(log, RecordType::Gate, GATE)).transpose()?;
        let source = require(archive, Entry::Log)?;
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
                return Err(Error::damaged(Entry::Log, "it changed while in use"));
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
        let task = self.progress.task("gathering the ballots");
        in_batches(task, log.voters.len() as u64, length, open_batch, |entering| {
            for ((voter, gate_key), digest) in entering {
                voters.push(voter);
                gate_keys.extend(gate_key);
                tree.push(digest);
            }
            Ok(())
        })?;
        for wires in wire_files(log, archive)? {
            let task = self.progress.task("gathering the wires");
            scan_digests(task, &wires, |&digest| tree.push(digest))?;
        }
        Ok(InputIndex { voters, gate_keys, listing: Listing::over(&tree, shape.item_len(0)) })
    }

    /// Does what must come before [`View::input_of`] for this step.
    pub(crate) fn prepare_input(
        &mut self,
        step: usize,
        archive: &dyn Archive,
    ) -> Result<(), Error> {
        if step == 0 { self.input_index(archive).map(drop) } else { Ok(()) }
    }

    /// The items that enter a step, or with `step` past the last, the last list.
    pub(crate) fn input_of<'a>(
        &'a self,
        step: usize,
        archive: &'a dyn Archive,
    ) -> Result<Box<dyn Items + 'a>, Error> {
        let log = &self.log;
        if let Some(before) = step.checked_sub(1) {
            let (post, _) = log.list(before).ok_or_else(|| log.not_ready())?;
            return Ok(Box::new(post.items(archive)?));
        }
        let index = self.input.as_ref().expect("the first step's input is prepared first");
        let (source, wires) = (require(archive, Entry::Log)?, wire_files(log, archive)?);
        Ok(Box::new(MixInput { log, index, source, wires }))
    }
}

/// The key of a joint layer, from the secret that each auditor posted in a record of this type.
pub(super) fn joint_key(log: &Log, kind: RecordType, layer: u16) -> Result<LayerKey, Error> {
    let key = |auditor| match log.post(kind, auditor).map(|post| &post.body) {
        Some(Body::Gate(secret) | Body::Release(secret)) => {
            Ok(SecretKey::from_secret(log.shape().suite, secret))
        }
        _ => Err(log.not_ready()),
    };
    let keys = log.shape().auditors().map(key).collect::<Result<_, _>>()?;
    LayerKey::new(log.fingerprint()?, layer, keys)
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
    source: Box<dyn Source + 'a>,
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
        let head_len = layer_overhead(shape.suite, shape.auditors) - TAG_LEN;
        let opened = open_dem(key, head_len, &voter.to_le_bytes(), &mut onion);
        let changed = || Error::damaged(Entry::Log, "it changed while in use");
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
