//! Which election a verdict is about.

use lattice_wire::Message;

use crate::archive::{Archive, Entry, Source, require};
use crate::record::{HEADER_LEN, Header};
use crate::{Error, Fingerprint, Manifest, Record, RecordType};

/// The election that a log says it holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subject {
    /// The terms and officials.
    pub manifest: Manifest,
    /// `None` until the administrator has started the vote.
    pub fingerprint: Option<Fingerprint>,
}

impl Subject {
    /// Reads the log up to its `start`, to put a name to a verdict of blame or incomplete. This is
    /// no audit, and means nothing for an export that is damaged.
    pub fn read(archive: &dyn Archive) -> Result<Self, Error> {
        let log = require(archive, Entry::Log)?;
        let first = record_at(&*log, 0)?;
        let manifest = Manifest::from_bytes(first.body()).map_err(damaged)?;
        let mut offset = first.as_bytes().len() as u64;
        while offset < log.size() {
            let record = record_at(&*log, offset)?;
            if record.record_type() == RecordType::Start
                && record.header.context == *first.id().as_bytes()
                && record.is_signed_by(&manifest.officials().administrator)
            {
                return Ok(Self { manifest, fingerprint: Some(record.id()) });
            }
            offset += record.as_bytes().len() as u64;
        }
        Ok(Self { manifest, fingerprint: None })
    }
}

fn record_at(log: &dyn Source, offset: u64) -> Result<Record, Error> {
    let mut bytes = vec![0; HEADER_LEN];
    log.read_at(offset, &mut bytes)?;
    bytes.resize(Header::read(&bytes).map_err(damaged)?.1, 0);
    log.read_at(offset, &mut bytes)?;
    Record::try_from(bytes).map_err(damaged)
}

fn damaged(error: lattice_wire::DecodeError) -> Error {
    Error::damaged(Entry::Log, error)
}
