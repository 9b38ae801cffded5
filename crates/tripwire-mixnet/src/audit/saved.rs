//! A view as bytes, so that an official who starts again checks no signature twice.
//!
//! Officials' records and the roll are not in it. They are read again, and hashed against it.

use lattice_wire::merkle::{Hash, leaf_hash};
use lattice_wire::{DecodeError, Header, Kind, Reader, Writer};

use super::View;
use super::passed::Passed;
use crate::board::log::{Latest, Log};
use crate::storage::{Archive, FileName, require};
use crate::{Checkpoint, Error, MAX_VOTERS, Record, RecordId, RecordType};

const KIND: Kind = Kind::new("mix view");
const VERSION: u8 = 1;
const LATEST_LEN: usize = 61;
const MOST: usize = u32::MAX as usize;

/// Where a record that is no ballot lies in the log.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) position: u64,
    pub(super) offset: u64,
}

struct Saved<'a> {
    head: Checkpoint,
    byte_len: u64,
    leaves: &'a [Hash],
    places: Vec<Place>,
    voters: &'a [u8],
    passed: Passed,
}

impl View {
    /// No bytes, unless it holds a whole log that has passed rule 1.
    pub(crate) fn save(&self) -> Vec<u8> {
        let (log, passed) = (&self.log, self.passed.borrow());
        let Some(head) = self.head.as_ref().filter(|_| self.is_whole()) else { return Vec::new() };
        let wires = passed.last_wires.as_deref().unwrap_or_default();
        let drops = passed.gate_drops.as_deref().unwrap_or_default();
        // Room for all, as growing would double the memory that this takes.
        let tables = 32 * (log.leaves.len() + wires.len()) + LATEST_LEN * log.voters.len();
        let rest = 4 * drops.len() + 48 * self.places.len() + Checkpoint::MAX_LEN + 200;
        let mut writer = Writer::with_capacity(tables + rest);

        Header::new(KIND, VERSION, 0).write(&mut writer);
        writer.prefixed(head.to_string().as_bytes()).u64(log.byte_len);
        write_hashes(&mut writer, &log.leaves).count(self.places.len());
        for &Place { position, offset } in &self.places {
            writer.u64(position).u64(offset);
        }
        writer.count(log.voters.len());
        for &Latest { offset, position, id, sequence, posted, since, is_amended } in &log.voters {
            writer.u64(offset).u64(position).bytes(&id).u32(sequence).u32(posted);
            writer.u32(since).bool(is_amended);
        }
        let mut ascending: Vec<Hash> = passed.ascending.iter().map(|id| *id.as_bytes()).collect();
        ascending.sort_unstable();
        write_hashes(&mut writer, &ascending).u32(passed.mixing);
        write_hashes(&mut writer, passed.ballots_root.as_slice());
        write_hashes(&mut writer, wires).bool(passed.gate_drops.is_some()).count(drops.len());
        drops.iter().fold(&mut writer, |writer, &voter| writer.u32(voter));
        writer.finish()
    }

    /// Becomes the saved view and says so, if that is of this election and the archive still has
    /// its records. Otherwise it stays as it is: the saved view only spares work.
    pub(crate) fn load(&mut self, bytes: &[u8], archive: &dyn Archive) -> Result<bool, Error> {
        let Ok(saved) = Saved::read(bytes) else { return Ok(false) };
        let Saved { head, places, passed, .. } = &saved;
        let log = match saved.log(archive) {
            Err(Error::Damaged(_)) => return Ok(false),
            log => log?,
        };
        let first = log.posts.first().map(|post| post.after.manifest);
        if log.head() != Some(head.statement) || self.manifest.is_some_and(|it| Some(it) != first) {
            return Ok(false);
        }
        self.reset();
        self.starts.extend(log.fingerprint().ok());
        (self.log, self.head, self.places) = (log, Some(head.clone()), places.clone());
        self.passed = passed.clone().into();
        Ok(true)
    }
}

#[cfg(feature = "fuzzing")]
pub(crate) fn fuzz_saved_view(bytes: &[u8]) {
    drop(Saved::read(bytes));
}

impl<'a> Saved<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let mut whole = Reader::new(bytes);
        let reader = &mut whole;
        Header::expect(reader, KIND, VERSION)?;
        let head = Checkpoint::from_bytes(reader.prefixed(Checkpoint::MAX_LEN)?)?;
        let (byte_len, leaves) = (reader.u64()?, read_hashes(reader)?);
        let places = (0..reader.count(MOST, 16)?)
            .map(|_| Ok(Place { position: reader.u64()?, offset: reader.u64()? }));
        let places = places.collect::<Result<_, DecodeError>>()?;
        let voters = reader.count(MAX_VOTERS as usize, LATEST_LEN)?;
        let voters = reader.bytes(voters * LATEST_LEN)?;
        let ascending = read_hashes(reader)?.iter().copied().map(RecordId::from_bytes).collect();
        let (mixing, ballots_root) = (reader.u32()?, read_hashes(reader)?.first().copied());
        let (wires, is_gate_open) = (read_hashes(reader)?, reader.bool()?);
        let drops = (0..reader.count(MAX_VOTERS as usize, 4)?).map(|_| reader.u32());
        let gate_drops = Some(drops.collect::<Result<_, _>>()?).filter(|_| is_gate_open);
        let last_wires = (!wires.is_empty()).then(|| wires.to_vec());
        let passed =
            Passed { ascending, ballots_root, mixing, last_wires, gate_drops, ..Passed::default() };
        whole.finish()?;
        Ok(Self { head, byte_len, leaves, places, voters, passed })
    }

    fn log(&self, archive: &dyn Archive) -> Result<Log, Error> {
        let changed = || Error::damaged(FileName::Log, "it is not the one that was checked");
        let (source, mut log) = (require(archive, FileName::Log)?, Log::default());
        if source.size() < self.byte_len {
            return Err(changed());
        }
        log.leaves.reserve_exact(self.leaves.len() + self.leaves.len() / 16);
        for &Place { position, offset } in &self.places {
            let leaves = self.leaves.get(log.leaves.len()..=position as usize);
            let (&leaf, ballots) = leaves.and_then(<[_]>::split_last).ok_or_else(changed)?;
            let record = Record::read_at(&*source, offset)?;
            if leaf_hash(record.as_bytes()) != leaf || record.record_type() == RecordType::Ballot {
                return Err(changed());
            }
            log.restore_ballots(ballots, offset);
            log.restore(&record, leaf, Some(archive))?;
        }
        log.restore_ballots(&self.leaves[log.leaves.len()..], self.byte_len);
        if self.voters.len() != log.voters.len() * LATEST_LEN {
            return Err(changed());
        }
        let mut reader = Reader::new(self.voters);
        for latest in &mut log.voters {
            *latest = read_latest(&mut reader).map_err(|_| changed())?;
            log.turnout += u64::from(latest.posted > 0);
        }
        Ok(log)
    }
}

fn read_latest(reader: &mut Reader<'_>) -> Result<Latest, DecodeError> {
    let (offset, position) = (reader.u64()?, reader.u64()?);
    Ok(Latest {
        offset,
        position,
        id: *reader.array()?,
        sequence: reader.u32()?,
        posted: reader.u32()?,
        since: reader.u32()?,
        is_amended: reader.bool()?,
    })
}

fn write_hashes<'a>(writer: &'a mut Writer, hashes: &[Hash]) -> &'a mut Writer {
    writer.count(hashes.len()).bytes(hashes.as_flattened())
}

fn read_hashes<'a>(reader: &mut Reader<'a>) -> Result<&'a [Hash], DecodeError> {
    let count = reader.count(MOST, size_of::<Hash>())?;
    Ok(reader.bytes(count * size_of::<Hash>())?.as_chunks().0)
}
