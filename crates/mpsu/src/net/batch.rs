//! Offline material on disk, and the record that it has been spent.

#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use futures_util::{StreamExt, stream};
use lattice_core::SecretVec;
use lattice_net::RunId;
use lattice_store::{FileLedger, Ledger, Slot};
use lattice_wire::{DecodeError, Reader};

use super::manifest::{Manifest, checksum, parties_digest};
use super::original::{self, SpentRecord};
use super::{LEDGER, MATERIAL, at, on_disk};
use crate::endpoint::{Comm, Endpoint, Work};
use crate::offline::Shards;
use crate::offline::material::{Material, RECORD_SLACK};
use crate::party::Prepared;
use crate::{BatchMismatch, Error, Settings};

const MAX_MANIFEST_LEN: u64 = 1024;
const DAY: u64 = 24 * 60 * 60;
/// Whoever prepared a batch of version 1 was told of no limit.
const LIFETIME_OF_VERSION_1: Duration = Duration::from_secs(30 * DAY);

/// One party's offline material for one union, as [`Party::prepare`](crate::Party::prepare) left it.
///
/// A run marks the batch as spent, and deletes the material, before it sends anything that depends
/// on it. The directory may be moved within its file system. A copy of it is refused, and so is a
/// batch that has outlived [`LIFETIME`](Self::LIFETIME).
#[derive(Debug)]
pub struct Batch {
    manifest: Manifest,
    directory: PathBuf,
    file: File,
    ledger: FileLedger,
    slot: Slot,
    record: SpentRecord,
    has_record: bool,
    checksum: [u8; 32],
}

impl Batch {
    /// Seven days, after which not even a snapshot of the whole machine brings a batch back.
    pub const LIFETIME: Duration = Duration::from_secs(7 * DAY);

    /// Reads the whole batch once, and refuses it if it is missing, damaged, spent, copied, old
    /// or write-protected.
    ///
    /// This blocks, and spends nothing. The run that spends it also notes that in
    /// `lattice/spent-batches`, under `$XDG_STATE_HOME` or `~/.local/state`. If that cannot be
    /// written, a batch of version 1 is refused, and any other [goes without](Self::has_record).
    pub fn open(directory: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load(directory.as_ref(), SpentRecord::of_user())
    }

    /// As [`open`](Self::open), with another directory for the record of spent batches. It is of
    /// most use on another volume than theirs.
    pub fn open_with_record(
        directory: impl AsRef<Path>,
        record: impl Into<PathBuf>,
    ) -> Result<Self, Error> {
        Self::load(directory.as_ref(), SpentRecord(Some(record.into())))
    }

    pub(super) fn load(directory: &Path, record: SpentRecord) -> Result<Self, Error> {
        let (path, mut ledger) =
            (directory.join(MATERIAL), FileLedger::open(directory.join(LEDGER))?);
        if ledger.load(&Self::spent_slot())?.is_some() {
            return Err(Error::Spent);
        }
        let mut file = File::open(&path).map_err(|error| at(&path, error))?;
        let (manifest, checksum) = read_manifest(&mut file).map_err(|error| at(&path, error))?;
        let slot = original::slot(directory, &manifest)?;
        if ledger.remaining(&slot).map_err(|error| at(&path, error))? == 0 {
            return Err(Error::Spent);
        }
        if manifest.prepared.is_none() {
            original::check_times(directory)?;
        }
        let has_record = record.check(&manifest)?;
        original::check_writable(directory)?;
        let directory = std::path::absolute(directory).map_err(|error| at(directory, error))?;
        let mut batch =
            Self { manifest, directory, file, ledger, slot, record, has_record, checksum };
        batch.verify().map_err(|error| at(&path, error))?;
        batch.check_age(SystemTime::now()).map(|()| batch)
    }

    /// The identifier that all parties' batches of one preparation share.
    pub fn id(&self) -> RunId {
        self.manifest.id
    }

    /// The settings that it was prepared with, with everyone's bounds.
    ///
    /// A run may choose another item type and other recipients, on which no material depends.
    pub fn settings(&self) -> &Settings {
        &self.manifest.plan.settings
    }

    /// The most items that our set may have.
    pub fn max_items(&self) -> usize {
        self.manifest.plan.bounds()[self.manifest.me]
    }

    /// The item type, if one was chosen. Version 1 stored `text` when none was, so a run that took
    /// its word could pool whole lines by accident.
    pub fn item_type(&self) -> Option<&str> {
        let label = self.settings().item_type.as_str();
        let is_default = self.manifest.prepared.is_none() && label == "text";
        Some(label).filter(|label| !label.is_empty() && !is_default)
    }

    /// Refuses the settings that a run with this batch would refuse, before any link is made.
    pub fn check(&self, asked: &Settings) -> Result<(), Error> {
        let (prepared, bounds) = (self.settings(), self.manifest.plan.bounds());
        let has_other_bounds =
            asked.stated_bound(self.manifest.me).is_some_and(|own| own != self.max_items())
                || asked.agreed_bounds(bounds.len()).is_some_and(|agreed| agreed != bounds);
        refuse(BatchMismatch::Variant, asked.variant != prepared.variant)?;
        refuse(BatchMismatch::MaxLength, asked.max_length != prepared.max_length)?;
        refuse(BatchMismatch::Bounds, has_other_bounds)?;
        refuse(BatchMismatch::SilentOt, asked.silent_ot != prepared.silent_ot)
    }

    /// Whether the record of spent batches can be written. Without it, a batch whose volume is
    /// rolled back to a snapshot can run again.
    pub fn has_record(&self) -> bool {
        self.has_record
    }

    /// Tells a spent batch from one whose material or marker has gone missing.
    fn spent_slot() -> Slot {
        Slot::new("mpsu material deleted", &[])
    }

    fn check_age(&self, now: SystemTime) -> Result<(), Error> {
        let written = self.file.metadata().and_then(|found| found.modified());
        let written = lattice_wire::posix_time(written.map_err(|error| self.fault(error))?);
        let (prepared, lifetime) = match self.manifest.prepared {
            Some(prepared) => (prepared.min(written), Self::LIFETIME),
            None => (written, LIFETIME_OF_VERSION_1),
        };
        // A batch from a clock that ran far ahead would otherwise last for as long.
        if lattice_wire::posix_time(now).abs_diff(prepared) > lifetime.as_secs() {
            return Err(Error::Expired { days: lifetime.as_secs() / DAY });
        }
        Ok(())
    }

    fn fault(&self, error: impl Into<lattice_store::Error>) -> Error {
        at(&self.directory.join(MATERIAL), error)
    }

    fn verify(&mut self) -> Result<(), lattice_store::Error> {
        let (start, checksum) = (self.file.stream_position()?, self.checksum);
        let mut buffer = SecretVec::default();
        for _ in 0..self.manifest.plan.shards {
            self.read_record(&mut buffer)?;
        }
        if self.file.read(&mut [0])? > 0 {
            return Err(damaged("it is too long"));
        }
        self.checksum = checksum;
        Ok(self.file.seek(io::SeekFrom::Start(start)).map(drop)?)
    }

    /// Durably marks the batch as spent. Its open file stays readable, but nobody can open it again.
    fn mark_spent(mut self) -> Result<Self, Error> {
        self.ledger.spend(&self.slot).map_err(|error| self.fault(error))?;
        self.ledger.use_once(&Self::spent_slot())?;
        // It may have been spent and restored since we opened it.
        if original::slot(&self.directory, &self.manifest)? != self.slot {
            return Err(Error::Copied);
        }
        self.record.add(&self.manifest)?;
        original::destroy(&self.directory, &self.manifest)?;
        tracing::info!(batch = %self.id(), recorded = self.has_record, "spent a prepared batch");
        Ok(self)
    }

    /// Reads the next record into a buffer that is used again.
    fn read_record<'a>(
        &mut self,
        buffer: &'a mut SecretVec,
    ) -> Result<&'a [u8], lattice_store::Error> {
        let mut read = |bytes: &mut [u8]| match self.file.read_exact(bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(damaged("it is cut short"))
            }
            other => Ok(other?),
        };
        if buffer.is_empty() {
            *buffer =
                SecretVec::zeroed(self.manifest.plan.material_len(self.manifest.me) + RECORD_SLACK);
        }
        let (mut len, mut stored) = ([0; 4], [0; 32]);
        read(&mut len)?;
        let record = buffer.get_mut(..u32::from_le_bytes(len) as usize);
        let record = record.ok_or_else(|| damaged("a shard is too long"))?;
        read(record)?;
        read(&mut stored)?;
        self.checksum = checksum(&self.checksum, record);
        if stored == self.checksum { Ok(record) } else { Err(damaged("a checksum is wrong")) }
    }
}

impl Prepared for Batch {
    fn fit(&self, endpoint: &Endpoint, asked: &Settings) -> Result<(Settings, RunId), Error> {
        self.check_age(SystemTime::now())?;
        refuse(BatchMismatch::Parties, self.manifest.parties != parties_digest(&endpoint.network))?;
        refuse(BatchMismatch::Owner, self.manifest.me != endpoint.me)?;
        self.check(asked)
            .map(|()| (asked.clone().bounds(self.settings().bounds.clone()), self.id()))
    }

    fn spend<'a>(self: Box<Self>, comm: &'a Comm<'a>) -> Work<'a, Shards<'a, Material>> {
        let next = |(mut batch, mut buffer): (Self, SecretVec)| {
            comm.work(move || {
                let record = batch.read_record(&mut buffer).map_err(|error| batch.fault(error))?;
                let material =
                    Material::from_bytes(record, &batch.manifest.plan, batch.manifest.me);
                Ok(Some((material.map_err(|error| batch.fault(error))?, (batch, buffer))))
            })
        };
        Box::pin(async move {
            let batch = on_disk(move || self.mark_spent()).await?;
            let shards = batch.manifest.plan.shards;
            Ok(stream::try_unfold((batch, SecretVec::default()), next).take(shards).boxed())
        })
    }
}

fn refuse(mismatch: BatchMismatch, differs: bool) -> Result<(), Error> {
    if differs { Err(Error::BatchMismatch(mismatch)) } else { Ok(()) }
}

fn damaged(how: &str) -> lattice_store::Error {
    DecodeError::invalid(format!("the material is damaged: {how}")).into()
}

/// Leaves the file at the first shard.
fn read_manifest(file: &mut File) -> Result<(Manifest, [u8; 32]), lattice_store::Error> {
    let mut start = SecretVec::zeroed(file.metadata()?.len().min(MAX_MANIFEST_LEN) as usize);
    file.read_exact(&mut start)?;
    let mut reader = Reader::new(&start);
    let manifest = Manifest::read(&mut reader)?;
    let checksum = checksum(&[0; 32], &start[..reader.position()]);
    if *reader.array()? != checksum {
        return Err(damaged("a checksum is wrong"));
    }
    file.seek(io::SeekFrom::Start(reader.position() as u64))?;
    Ok((manifest, checksum))
}
