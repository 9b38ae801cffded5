//! Offline material on disk, and the record that it has been spent.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lattice_net::{Group, RunId};
use lattice_store::{Access, AtomicFile, ErrorKind, FileLedger, Ledger, Slot};
use lattice_wire::{Blake3, DecodeError, Kind, Message, Reader, Transcript, Writer};

use crate::material::{Material, RECORD_SLACK};
use crate::secret::Secret;
use crate::settings::MAX_LABEL_LEN;
use crate::{Error, MAX_PARTIES, Plan, Recipients, Settings, Variant};

const MATERIAL: &str = "material";
const LEDGER: &str = "ledger";
const MAX_MANIFEST_LEN: u64 = 1024;

/// What a batch is bound to. It is the first record of the file, and one for each shard follows.
#[derive(Debug)]
pub(crate) struct Manifest {
    /// The run that prepared it, which all parties' batches share.
    id: RunId,
    /// A digest of the parties' keys, in order.
    parties: [u8; 32],
    me: usize,
    plan: Arc<Plan>,
}

fn parties_digest(group: &Group) -> [u8; 32] {
    let mut transcript = Transcript::<Blake3>::new("mpsu batch parties");
    for member in group.parties().iter().filter_map(|&party| group.roster().member(party)) {
        transcript.field(member.public.to_bytes());
    }
    transcript.digest()
}

impl Manifest {
    pub(crate) fn new(group: &Group, me: usize, plan: Arc<Plan>) -> Self {
        Self { id: group.run(), parties: parties_digest(group), me, plan }
    }

    fn slot(&self) -> Slot {
        Slot::new("mpsu batch", &[&self.to_bytes()])
    }
}

impl Message for Manifest {
    const KIND: Kind = Kind::new("prepared union batch");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        let Settings { variant, item_type, .. } = &self.plan.settings;
        64 + 4 + 8 + variant.name().len() + item_type.len() + 4 + 4 * self.plan.parties()
    }

    fn write_body(&self, writer: &mut Writer) {
        let settings = &self.plan.settings;
        writer.bytes(self.id.as_bytes()).bytes(&self.parties);
        writer.u8(self.me as u8).u8(settings.max_length as u8);
        writer.bool(settings.recipients == Recipients::Everyone).bool(settings.silent_ot);
        writer.prefixed(settings.variant.name().as_bytes()).prefixed(settings.item_type.as_bytes());
        writer.count(self.plan.parties());
        for &bound in self.plan.bounds() {
            writer.u32(bound as u32);
        }
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let invalid = |error: Error| DecodeError::invalid(error.to_string());
        let (id, parties) = (RunId::from_bytes(*reader.array()?), *reader.array()?);
        let (me, max_length) = (usize::from(reader.u8()?), usize::from(reader.u8()?));
        let recipients = if reader.bool()? { Recipients::Everyone } else { Recipients::Leader };
        let silent_ot = reader.bool()?;
        let variant: Variant = reader.text(MAX_LABEL_LEN)?.parse().map_err(invalid)?;
        let settings = Settings::new(reader.text(MAX_LABEL_LEN)?, max_length);
        let settings = settings.variant(variant).recipients(recipients).silent_ot(silent_ot);
        let bounds = (0..reader.count(MAX_PARTIES, 4)?).map(|_| Ok(reader.u32()? as usize));
        let bounds = bounds.collect::<Result<Vec<_>, DecodeError>>()?;
        if me >= bounds.len() {
            return Err(DecodeError::invalid("its owner is not among its parties"));
        }
        Ok(Self {
            id,
            parties,
            me,
            plan: Arc::new(Plan::new(&settings, &bounds).map_err(invalid)?),
        })
    }
}

/// Each record's checksum covers the one before it, so none can be moved or swapped.
fn checksum(previous: &[u8; 32], record: &[u8]) -> [u8; 32] {
    Transcript::<Blake3>::new("mpsu batch checksum").field(previous).field(record).digest()
}

fn at(path: &Path, error: impl Into<lattice_store::Error>) -> Error {
    let error = error.into().at(path);
    if matches!(error.kind(), ErrorKind::Exhausted) { Error::Spent } else { Error::Storage(error) }
}

/// A batch that is being written. It can be used only once it is committed.
pub(crate) struct NewBatch {
    manifest: Manifest,
    directory: PathBuf,
    file: AtomicFile,
    checksum: [u8; 32],
}

impl NewBatch {
    pub(crate) fn create(directory: PathBuf, manifest: Manifest) -> Result<Self, Error> {
        lattice_store::create_dir(&directory, Access::Owner)?;
        if lattice_store::available_space(&directory)? < manifest.plan.stored_bytes(manifest.me) {
            return Err(at(&directory, io::Error::from(io::ErrorKind::StorageFull)));
        }
        let mut file = AtomicFile::create(directory.join(MATERIAL), Access::Owner)?;
        let bytes = manifest.to_bytes();
        let checksum = checksum(&[0; 32], &bytes);
        let written = file.write_all(&[&bytes[..], &checksum].concat());
        written.map_err(|error| at(file.path(), error))?;
        Ok(Self { manifest, directory, file, checksum })
    }

    pub(crate) fn append(&mut self, material: &Material) -> Result<(), Error> {
        let record = material.to_bytes(&self.manifest.plan, self.manifest.me);
        self.checksum = checksum(&self.checksum, &record);
        let parts = [&(record.len() as u32).to_le_bytes()[..], &record, &self.checksum];
        let written = parts.into_iter().try_for_each(|part| self.file.write_all(part));
        written.map_err(|error| at(self.file.path(), error))
    }

    pub(crate) fn commit(self) -> Result<(), Error> {
        self.file.commit()?;
        Ok(FileLedger::create(self.directory.join(LEDGER))?.grant(&self.manifest.slot(), 1)?)
    }
}

/// One party's offline material for one union, as [`Party::prepare`](crate::Party::prepare) left it.
///
/// Its directory holds the material and a ledger. A run marks the batch as spent before it sends
/// anything that depends on it, and then deletes the material. **Never copy or restore the
/// directory:** if all parties did, nothing could notice, and a second use would expose the sets.
#[derive(Debug)]
pub struct Batch {
    manifest: Manifest,
    path: PathBuf,
    file: File,
    ledger: FileLedger,
    checksum: [u8; 32],
}

impl Batch {
    /// Reads the whole batch once, and refuses it if it is missing, damaged or spent.
    ///
    /// This blocks, and spends nothing.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, ledger_path) =
            (directory.as_ref().join(MATERIAL), directory.as_ref().join(LEDGER));
        let mut ledger = FileLedger::open(&ledger_path)?;
        let mut file = match File::open(&path) {
            Ok(file) => file,
            Err(_) if ledger.load(&Self::spent_slot())?.is_some() => return Err(Error::Spent),
            Err(error) => return Err(at(&path, error)),
        };
        let (manifest, checksum) = read_manifest(&mut file).map_err(|error| at(&path, error))?;
        if ledger.remaining(&manifest.slot())? == 0 {
            return Err(Error::Spent);
        }
        let mut batch = Self { manifest, path, file, ledger, checksum };
        batch.verify().map_err(|error| at(&batch.path, error))?;
        Ok(batch)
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

    /// Tells deleted material from material that has gone missing.
    fn spent_slot() -> Slot {
        Slot::new("mpsu material deleted", &[])
    }

    fn verify(&mut self) -> Result<(), lattice_store::Error> {
        let (start, checksum) = (self.file.stream_position()?, self.checksum);
        let mut buffer = Secret::default();
        for _ in 0..self.manifest.plan.shards() {
            self.read_record(&mut buffer)?;
        }
        if self.file.read(&mut [0])? > 0 {
            return Err(damaged("it is too long"));
        }
        self.checksum = checksum;
        Ok(self.file.seek(io::SeekFrom::Start(start)).map(drop)?)
    }

    /// The settings of a run with this batch, if it fits them and these parties.
    pub(crate) fn fit(
        &self,
        group: &Group,
        me: usize,
        asked: &Settings,
    ) -> Result<Settings, Error> {
        let (Manifest { plan, parties, .. }, prepared) = (&self.manifest, self.settings());
        let has_other_bounds = asked
            .stated_bound(me)
            .is_some_and(|bound| bound != self.max_items())
            || asked.agreed_bounds(plan.parties()).is_some_and(|bounds| bounds != plan.bounds());
        let differences = [
            ("other parties, or another order of them", *parties != parties_digest(group)),
            ("another party", self.manifest.me != me),
            ("another variant", asked.variant != prepared.variant),
            ("another maximum length", asked.max_length != prepared.max_length),
            ("another maximum number of items", has_other_bounds),
            ("another use of silent OT", asked.silent_ot != prepared.silent_ot),
        ];
        match differences.into_iter().find(|(_, differs)| *differs) {
            Some((what, _)) => Err(Error::Invalid(format!("the batch was prepared for {what}"))),
            None => Ok(asked.clone().bounds(prepared.bounds.clone())),
        }
    }

    /// Durably marks the batch as spent. Its open file stays readable, but nobody can open it again.
    pub(crate) fn spend(mut self) -> Result<SpentBatch, Error> {
        self.ledger.spend(&self.manifest.slot()).map_err(|error| at(&self.path, error))?;
        self.ledger.use_once(&Self::spent_slot())?;
        // Where an open file cannot be deleted, the ledger alone refuses it.
        let _ = fs::remove_file(&self.path);
        Ok(SpentBatch { batch: self, buffer: Secret::default() })
    }

    /// Reads the next record into a buffer that is used again.
    fn read_record<'a>(
        &mut self,
        buffer: &'a mut Secret,
    ) -> Result<&'a [u8], lattice_store::Error> {
        let mut read = |bytes: &mut [u8]| match self.file.read_exact(bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(damaged("it is cut short"))
            }
            other => Ok(other?),
        };
        if buffer.is_empty() {
            *buffer =
                Secret::zeroed(self.manifest.plan.material_len(self.manifest.me) + RECORD_SLACK);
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

fn damaged(how: &str) -> lattice_store::Error {
    DecodeError::invalid(format!("the material is damaged: {how}")).into()
}

/// Leaves the file at the first shard.
fn read_manifest(file: &mut File) -> Result<(Manifest, [u8; 32]), lattice_store::Error> {
    let mut start = Secret::zeroed(file.metadata()?.len().min(MAX_MANIFEST_LEN) as usize);
    file.read_exact(&mut start)?;
    let mut reader = Reader::new(&start);
    lattice_wire::Header::expect_plain(&mut reader, Manifest::KIND, Manifest::VERSION)?;
    let manifest = Manifest::read_body(0, &mut reader)?;
    let checksum = checksum(&[0; 32], &start[..reader.position()]);
    if *reader.array()? != checksum {
        return Err(damaged("a checksum is wrong"));
    }
    file.seek(io::SeekFrom::Start(reader.position() as u64))?;
    Ok((manifest, checksum))
}

/// Only a batch that has been marked as spent gives out its material.
pub(crate) struct SpentBatch {
    batch: Batch,
    buffer: Secret,
}

impl SpentBatch {
    pub(crate) fn next_shard(&mut self) -> Result<Material, Error> {
        let Self { batch, buffer } = self;
        let record = batch.read_record(buffer).map_err(|error| at(&batch.path, error))?;
        let material = Material::from_bytes(record, &batch.manifest.plan, batch.manifest.me);
        material.map_err(|error| at(&batch.path, error))
    }
}
