//! One step's output in one file, to be posted now or from another machine.
//!
//! `header || u64 length || the record's file || manifest || cosignatures || record`. The file
//! comes first because the record is signed only once the file has been written.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use lattice_store::{Access, AtomicFile, ErrorKind, read_bounded};
use lattice_wire::{DecodeError, Header, Kind, Message, Reader, Writer};

use super::{Cast, Remote};
use crate::archive::{FileName, at, write_to};
use crate::audit::Receipt;
use crate::roles::Contribution;
use crate::{Checkpoint, Error, Manifest, Milestone, Misuse, Record, RecordType};

const KIND: Kind = Kind::new("mix bundle");
const VERSION: u8 = 1;
const LENGTH_START: usize = Header::encoded_len(KIND);
const FILE_START: usize = LENGTH_START + size_of::<u64>();
const MAX_TAIL_LEN: usize = 2 * Record::MAX_LEN + Checkpoint::MAX_LEN;

/// A bundle that takes its record's file, and appears only when it is finished.
pub(super) struct Draft(AtomicFile);

impl Draft {
    /// It replaces an earlier bundle, which its step can make again, but nothing else.
    pub(super) fn start(path: &Path) -> Result<Self, Error> {
        let file = if Bundle::is_at(path) {
            AtomicFile::replace(path, Access::PreferOwner)
        } else {
            AtomicFile::create(path, Access::PreferOwner)
        };
        let (mut draft, mut head) = (Self(file?), Writer::new());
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
        if record.as_ref().map(Record::record_type) != Some(RecordType::Manifest) {
            remote.require_election(&self.manifest)?;
        }
        cosignatures.iter().try_for_each(|(at, line)| remote.add_cosignature(*at, line))?;
        let Some(record) = record else { return Ok(None) };
        let posted = match FileName::file_of(record.record_type(), record.author()) {
            Some(_) => remote.post_file(record, self.record_file()?),
            None => remote.post(record),
        };
        posted?.into_receipt(record, &self.manifest).map(Some)
    }

    fn record_file(&self) -> io::Result<impl Read + Seek> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(FILE_START as u64))?;
        Ok(file.take(self.file_len))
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
