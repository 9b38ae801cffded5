//! One step's output in one file, to be posted now or from another machine.
//!
//! `header || u64 length || the record's file || manifest || cosignatures || record`. The file
//! comes first because the record is signed only once the file has been written.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use lattice_store::{Access, AtomicFile, ErrorKind, read_bounded};
use lattice_wire::{DecodeError, Header, Kind, Message, Reader, Writer};

use super::{Cast, Remote};
use crate::archive::{ReadAt, at, write_to};
use crate::audit::Receipt;
use crate::roles::Contribution;
use crate::storage::{FlatItems, scan_digests};
use crate::{
    Checkpoint, Error, Manifest, Milestone, Misuse, Progress, Record, RecordId, RecordType,
    VerifyingKey,
};

const KIND: Kind = Kind::new("mix bundle");
const VERSION: u8 = 1;
const LENGTH_START: usize = Header::encoded_len(KIND);
const FILE_START: usize = LENGTH_START + size_of::<u64>();
const MAX_TAIL_LEN: usize = 2 * Record::MAX_LEN + Checkpoint::MAX_LEN;

/// A bundle that takes its record's file, and appears only when it is finished.
pub(super) struct Draft(AtomicFile);

impl Draft {
    pub(super) fn start(path: &Path) -> Result<Self, Error> {
        let (mut draft, mut head) = (Self(replace_bundle(path)?), Writer::new());
        Header::new(KIND, VERSION, 0).write(&mut head);
        head.u64(0);
        draft.write_all(&head.finish())?;
        Ok(draft)
    }

    /// Takes room on the disk for a record's file of this length.
    pub(super) fn reserve(&mut self, file_len: u64) -> Result<(), Error> {
        self.0.reserve(file_len.saturating_add(FILE_START as u64)).map_err(|error| {
            let ErrorKind::Io(cause) = error.kind() else { return error.into() };
            let reason = format!("{cause}; this step needs {file_len} bytes there");
            at(self.0.path())(io::Error::new(cause.kind(), reason))
        })
    }

    pub(super) fn finish(mut self, manifest: &Manifest, made: &Contribution) -> Result<(), Error> {
        let mut tail = Writer::new();
        tail.prefixed(&manifest.to_bytes());
        for milestone in Milestone::ALL {
            let line = made.cosignatures.iter().find(|(at, _)| *at == milestone);
            tail.prefixed(line.map(|(_, line)| line.to_string()).unwrap_or_default().as_bytes());
        }
        tail.prefixed(made.record.as_ref().map_or(&[], Record::as_bytes));
        let file_len = self.0.stream_position()? - FILE_START as u64;
        self.write_all(&tail.finish())?;
        self.0.seek(SeekFrom::Start(LENGTH_START as u64))?;
        self.write_all(&file_len.to_le_bytes())?;
        Ok(self.0.commit()?)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        write_to(&mut self.0, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// One step's output, which an offline party hands to a courier. Its record's file stays on disk.
#[derive(Debug)]
pub struct Bundle {
    path: PathBuf,
    file_len: u64,
    /// The election that it is for.
    pub manifest: Manifest,
    /// What it posts.
    pub contribution: Contribution,
}

impl Bundle {
    /// Whether this is a file that begins as a bundle does.
    pub fn is_at(path: &Path) -> bool {
        let mut head = [0; LENGTH_START];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
            && Header::read(&mut Reader::new(&head)).is_ok_and(|found| found.kind == KIND.name())
    }

    /// Reads all but the record's file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let (unreadable, malformed) = (&at::<io::Error>(path), &at::<DecodeError>(path));
        let (mut file, mut head) = (File::open(path).map_err(unreadable)?, Vec::new());
        // More than our own header, so that a file of another kind is named.
        (&file).take(512).read_to_end(&mut head).map_err(unreadable)?;
        let reader = &mut Reader::new(&head);
        let file_len = Header::expect_plain(reader, KIND, VERSION)
            .and_then(|_| reader.u64())
            .map_err(malformed)?;
        let size = file.metadata().map_err(unreadable)?.len();
        let tail_start = file_len.saturating_add(FILE_START as u64).min(size);
        file.seek(SeekFrom::Start(tail_start)).map_err(unreadable)?;
        let tail = read_bounded(file, MAX_TAIL_LEN).map_err(|error| error.at(path))?;
        let (manifest, contribution) = read_tail(&tail).map_err(malformed)?;
        Ok(Self { path: path.to_owned(), file_len, manifest, contribution })
    }

    /// Its record, if it is a voter's.
    pub fn ballot(&self) -> Option<&Record> {
        self.contribution.record.as_ref().filter(|it| it.record_type() == RecordType::Ballot)
    }

    /// Sends a voter's bundle, and fails unless its ballot then counts. It may be repeated.
    pub fn cast(&self, remote: &Remote) -> Result<Cast, Error> {
        remote.require_election(&self.manifest)?;
        remote.cast(self.ballot().ok_or(Misuse::NoBallot)?, &self.manifest)
    }

    /// Sends any bundle, and gives the checked receipt of its record. It may be repeated.
    pub fn post(&self, remote: &Remote) -> Result<Option<Receipt>, Error> {
        // A plain post could show the board a second ballot, or pass a replaced one off as counted.
        if self.ballot().is_some() {
            return self.cast(remote).map(|cast| Some(cast.receipt));
        }
        let Contribution { cosignatures, record } = &self.contribution;
        let is_manifest = record.as_ref().map(Record::record_type) == Some(RecordType::Manifest);
        if !is_manifest || self.manifest.replaces().is_some() {
            remote.require_election(&self.manifest)?;
        }
        cosignatures.iter().try_for_each(|(at, line)| remote.add_cosignature(*at, line))?;
        let Some(record) = record else { return Ok(None) };
        let posted = match record.file_name() {
            Some(_) => remote.post_file(record, self.record_file()?),
            None => remote.post(record),
        };
        posted?.into_receipt(record, &self.manifest).map(Some)
    }

    pub(super) fn record_id(&self) -> Option<RecordId> {
        self.contribution.record.as_ref().map(Record::id)
    }

    /// Fails unless `author` signed its record, and its file is the one that the record promises.
    pub(super) fn check(&self, author: &VerifyingKey, progress: &Progress) -> Result<(), Error> {
        let name = self.path.display().to_string();
        let record = self.contribution.record.as_ref().filter(|it| it.is_signed_by(author));
        let record = record.ok_or_else(|| Error::damaged(&name, "it holds no signed record"))?;
        let body = record.decode_body().map_err(at(&self.path))?;
        let Some(&listing) = body.file() else { return Ok(()) };
        let file = File::open(&self.path).map_err(at(&self.path))?;
        let source = Box::new(RecordFile { file: file.into(), bundle: self });
        let items = FlatItems::new(name, source, listing)?;
        scan_digests(progress.task("checking its own copy"), &items, |_| ())
    }

    /// Writes it to `path` too.
    pub(super) fn copy_to(&self, path: &Path) -> Result<(), Error> {
        let (mut copy, original) = (replace_bundle(path)?, File::open(&self.path));
        let mut original = BufReader::with_capacity(1 << 20, original.map_err(at(&self.path))?);
        io::copy(&mut original, &mut copy).map_err(at(path))?;
        Ok(copy.commit()?)
    }

    fn record_file(&self) -> io::Result<impl Read + Seek> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(FILE_START as u64))?;
        Ok(file.take(self.file_len))
    }
}

struct RecordFile<'a> {
    file: Mutex<File>,
    bundle: &'a Bundle,
}

impl ReadAt for RecordFile<'_> {
    fn size(&self) -> u64 {
        self.bundle.file_len
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let moved = file.seek(SeekFrom::Start(FILE_START as u64 + offset));
        moved.and_then(|_| file.read_exact(buffer)).map_err(at(&self.bundle.path))
    }
}

/// A new bundle replaces an earlier one, which its step can make again, but nothing else.
fn replace_bundle(path: &Path) -> Result<AtomicFile, lattice_store::Error> {
    if Bundle::is_at(path) {
        AtomicFile::replace(path, Access::PreferOwner)
    } else {
        AtomicFile::create(path, Access::PreferOwner)
    }
}

fn read_tail(bytes: &[u8]) -> Result<(Manifest, Contribution), DecodeError> {
    let mut reader = Reader::new(bytes);
    let manifest = Manifest::from_bytes(reader.prefixed(Record::MAX_LEN)?)?;
    let mut made = Contribution::default();
    for milestone in Milestone::ALL {
        match reader.text(Checkpoint::MAX_LEN)? {
            "" => {}
            line => made.cosignatures.push((milestone, line.parse()?)),
        }
    }
    let record = reader.prefixed(Record::MAX_LEN)?;
    made.record = (!record.is_empty()).then(|| record.to_vec().try_into()).transpose()?;
    reader.finish()?;
    Ok((manifest, made))
}
