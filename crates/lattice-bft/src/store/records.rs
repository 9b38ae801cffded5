//! A file that grows by whole records: a header, and then for each record
//! `u32 length ‖ u32 its complement ‖ 16-byte checksum ‖ bytes`.

use std::sync::Arc;

use lattice_wire::{Blake3, DecodeError, Header, Kind, Reader, Transcript, Writer};

use crate::Error;
use crate::storage::Storage;

const VERSION: u8 = 1;
const FRAME_LEN: usize = 24;

pub(super) struct Records {
    storage: Arc<dyn Storage>,
    name: String,
    kind: Kind,
    len: u64,
}

fn checksum(bytes: &[u8]) -> [u8; 16] {
    let digest = Transcript::<Blake3>::new("lattice-bft record").field(bytes).digest();
    *digest.first_chunk().expect("a digest is longer")
}

impl Records {
    /// Replaces any file of this name.
    pub(super) fn create(
        storage: &Arc<dyn Storage>,
        name: String,
        kind: Kind,
    ) -> Result<Self, Error> {
        let mut writer = Writer::new();
        Header::new(kind, VERSION, 0).write(&mut writer);
        storage.write(&name, &writer.finish())?;
        Ok(Self { storage: storage.clone(), name, kind, len: Header::encoded_len(kind) as u64 })
    }

    /// Visits each record with its offset, and cuts off one that a crash left unfinished.
    pub(super) fn open(
        storage: &Arc<dyn Storage>,
        name: String,
        kind: Kind,
        mut visit: impl FnMut(u64, &[u8]) -> Result<(), DecodeError>,
    ) -> Result<Self, Error> {
        let start = storage.read_range(&name, 0, Header::MAX_LEN)?;
        let mut file =
            Self { storage: storage.clone(), name, kind, len: Header::encoded_len(kind) as u64 };
        Header::expect_plain(&mut Reader::new(&start), kind, VERSION)
            .map_err(|cause| file.damaged(cause))?;
        while let Some(record) = file.read_unless_torn(file.len)? {
            visit(file.len, &record).map_err(|cause| file.damaged(cause))?;
            file.len += (FRAME_LEN + record.len()) as u64;
        }
        if !file.ends_at(file.len)? {
            file.storage.truncate(&file.name, file.len)?;
        }
        Ok(file)
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    /// Gives the record's offset.
    pub(super) fn append(&mut self, record: &[u8]) -> Result<u64, Error> {
        let (mut writer, len) =
            (Writer::with_capacity(FRAME_LEN + record.len()), record.len() as u32);
        writer.u32(len).u32(!len).bytes(&checksum(record)).bytes(record);
        self.storage.append(&self.name, &writer.finish())?;
        let end = self.len + (FRAME_LEN + record.len()) as u64;
        Ok(std::mem::replace(&mut self.len, end))
    }

    pub(super) fn read(&self, offset: u64) -> Result<Vec<u8>, Error> {
        self.read_unless_torn(offset)?.ok_or_else(|| self.bad_record(offset))
    }

    pub(super) fn clear(&mut self) -> Result<(), Error> {
        self.len = Header::encoded_len(self.kind) as u64;
        Ok(self.storage.truncate(&self.name, self.len)?)
    }

    pub(super) fn remove(self) -> Result<(), Error> {
        Ok(self.storage.remove(&self.name)?)
    }

    pub(super) fn damaged(&self, cause: DecodeError) -> Error {
        Error::Damaged { file: self.name.clone(), cause }
    }

    /// Only the last record can be unfinished, and a crash leaves it short or with zeros in it.
    /// Other damage must not pass for that, since it would hide votes that we have sent.
    fn read_unless_torn(&self, offset: u64) -> Result<Option<Vec<u8>>, Error> {
        let frame = self.storage.read_range(&self.name, offset, FRAME_LEN)?;
        let mut reader = Reader::new(&frame);
        let (Ok(len), Ok(complement), Ok(sum)) = (reader.u32(), reader.u32(), reader.array())
        else {
            return Ok(None);
        };
        if len != !complement {
            let is_torn = (len == 0 || *sum == [0; 16]) && !self.has_record_after(offset)?;
            return if is_torn { Ok(None) } else { Err(self.bad_record(offset)) };
        }
        let start = offset + FRAME_LEN as u64;
        let record = self.storage.read_range(&self.name, start, len as usize)?;
        if record.len() == len as usize && checksum(&record) == *sum {
            return Ok(Some(record));
        }
        if self.ends_at(start + u64::from(len))? { Ok(None) } else { Err(self.bad_record(offset)) }
    }

    fn has_record_after(&self, offset: u64) -> Result<bool, Error> {
        let rest = self.storage.read_range(&self.name, offset, usize::MAX)?;
        let starts_with_record = |bytes: &[u8]| {
            let mut reader = Reader::new(bytes);
            let (len, complement, sum) =
                (reader.u32().ok()?, reader.u32().ok()?, reader.array().ok()?);
            (len == !complement && checksum(reader.bytes(len as usize).ok()?) == *sum).then_some(())
        };
        Ok((1..rest.len()).any(|start| starts_with_record(&rest[start..]).is_some()))
    }

    fn ends_at(&self, offset: u64) -> Result<bool, Error> {
        Ok(self.storage.read_range(&self.name, offset, 1)?.is_empty())
    }

    fn bad_record(&self, offset: u64) -> Error {
        self.damaged(DecodeError::invalid(format!(
            "the record at byte {offset} fails its checksum"
        )))
    }
}
