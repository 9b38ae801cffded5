//! Each voter's last ballot, read again from the log and taken through the gate.

use std::ops::Range;

use crate::board::log::{Latest, Log};
use crate::board::record::{BallotBody, HEADER_LEN, record_len};
use crate::onion::{DemKey, GATE};
use crate::params::TAG_LEN;
use crate::storage::{Archive, FileName, ProgressTask, digests, in_batches, require};
use crate::{Error, RecordType};

pub(super) const ONION_START: usize = HEADER_LEN + BallotBody::ONION_START;

/// Some ballots that enter the mix, in the order of the roll.
#[derive(Default)]
pub(super) struct Entering<'a> {
    pub(super) voters: Vec<u32>,
    /// The DEM key of each one's gate, if there is a gate.
    pub(super) gate_keys: Vec<DemKey>,
    pub(super) items: Vec<&'a mut [u8]>,
}

/// Runs `work` on the ballots in parallel, and hands its results to `collect` in order. Gives the
/// voters whose gate did not open. The vote must be closed, and rule 3 must hold for the gate.
pub(super) fn scan_ballots<T: Send>(
    task: ProgressTask<'_>,
    log: &Log,
    archive: &dyn Archive,
    work: impl Fn(Entering<'_>) -> T + Sync,
    mut collect: impl FnMut(T),
) -> Result<Vec<u32>, Error> {
    let shape = log.shape();
    let gate = shape.gated.then(|| log.joint_key(RecordType::Gate, GATE)).transpose()?;
    let source = require(archive, FileName::Log)?;
    let length = record_len(BallotBody::ONION_START + shape.ballot_len());

    let open_batch = |span: Range<u64>| {
        let posted = |&voter: &u32| log.voters[voter as usize].posted > 0;
        let voters: Vec<u32> = (span.start as u32..span.end as u32).filter(posted).collect();
        let latest = || voters.iter().map(|&voter| &log.voters[voter as usize]);
        // Voters come in any order, so these reads are scattered over the log.
        latest().for_each(|latest| source.prefetch(latest.offset, length as u64));
        let mut records = vec![0; voters.len() * length];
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
        let Some(gate) = &gate else {
            let entering = Entering { voters, gate_keys: Vec::new(), items: onions };
            return Ok((work(entering), Vec::new()));
        };
        let mut keys = vec![None; voters.len()];
        gate.open(&mut onions, |at| voters[at].to_le_bytes(), |at, key, _| keys[at] = Some(*key));
        let (mut entering, mut dropped) = (Entering::default(), Vec::new());
        for ((voter, key), onion) in voters.into_iter().zip(keys).zip(onions) {
            let Some(key) = key else {
                dropped.push(voter);
                continue;
            };
            entering.voters.push(voter);
            entering.gate_keys.push(key);
            entering.items.push(&mut onion[gate.head_len()..shape.ballot_len() - TAG_LEN]);
        }
        Ok((work(entering), dropped))
    };
    let mut all_dropped = Vec::new();
    in_batches(task, log.voters.len() as u64, length, open_batch, |(result, dropped)| {
        collect(result);
        all_dropped.extend(dropped);
        Ok(())
    })?;
    Ok(all_dropped)
}
