//! The ledger's file: a header, a mark, and a hash chain of entries.
//!
//! A change appends its entry and syncs, then moves the mark past the entry and syncs again. The
//! mark is what tells a crash from damage. A crash tears the entry after the mark, or the mark, but
//! never both; and a bad or missing entry before the mark can only be damage.
//!
//! A file that is mostly superseded entries gives way to a [successor](Journal::successor).

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use lattice_wire::{Blake3, DecodeError, Header, Kind, Reader, Transcript, Writer};

use super::{MAX_VALUE_LEN, Slot, USED};
use crate::{Error, ErrorKind};

const KIND: Kind = Kind::new("spend-once ledger");
const VERSION: u8 = 1;

const MARK_START: usize = Header::encoded_len(KIND);
const MARK_LEN: usize = 8 + 32;
const ENTRIES_START: usize = MARK_START + MARK_LEN;
const MAX_RECORD_LEN: usize = 1 + MAX_VALUE_LEN;
/// An entry's slot, length and link.
const ENTRY_OVERHEAD: usize = 32 + 4 + 32;
/// So many bytes of superseded entries cost less to read than to clear away.
const TOLERATED_WASTE: u64 = 256 << 10;

/// The hash of an entry and of all before it.
type ChainHash = [u8; 32];

/// A file, or the tests' model of one that loses power.
pub(super) trait Disk: Read + Write + Seek {
    fn truncate(&mut self, length: u64) -> io::Result<()>;
    fn sync(&mut self) -> io::Result<()>;
}

impl Disk for File {
    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.set_len(length)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
    }
}

/// What has been read of the file so far. The caller holds the file's lock during each call.
#[derive(Clone, Default)]
pub(super) struct Journal {
    records: HashMap<Slot, Box<[u8]>>,
    end: u64,
    link: ChainHash,
    synced_mark: Option<u64>,
    /// The bytes of the entries that are not among `records`.
    waste: u64,
    skips_used: bool,
}

struct JournalEntry {
    slot: Slot,
    record: Box<[u8]>,
    link: ChainHash,
}

impl JournalEntry {
    fn new(previous: &ChainHash, slot: Slot, record: Box<[u8]>) -> Self {
        let mut transcript = Transcript::<Blake3>::new("lattice-store ledger entry");
        let link = transcript.field(previous).field(slot.as_bytes()).field(&record).digest();
        Self { slot, record, link }
    }

    fn write(&self, writer: &mut Writer) {
        writer.bytes(self.slot.as_bytes()).prefixed(&self.record).bytes(&self.link);
    }

    /// The entry that follows `previous`, or `None` if it is absent, torn or damaged.
    fn read(source: &mut impl Read, previous: &ChainHash) -> io::Result<Option<Self>> {
        let mut read = || {
            let slot = Slot(read_array(source)?);
            let length = u32::from_le_bytes(read_array(source)?);
            if length as usize > MAX_RECORD_LEN {
                return Ok(None);
            }
            let mut record = Vec::new();
            source.take(length.into()).read_to_end(&mut record)?;
            let entry = Self::new(previous, slot, record.into());
            io::Result::Ok((read_array(source)? == entry.link).then_some(entry))
        };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            other => other,
        }
    }
}

impl Journal {
    pub(super) fn new() -> Self {
        Self { end: ENTRIES_START as u64, ..Self::default() }
    }

    /// One that leaves the marks of `use_once` out of its records, and so out of its successor.
    pub(super) fn skipping_used() -> Self {
        Self { skips_used: true, ..Self::new() }
    }

    pub(super) fn empty_file() -> Vec<u8> {
        file_of(&[])
    }

    /// How many files came before this one.
    pub(super) fn generation(&self) -> u64 {
        let record = self.records.get(&generation_slot()).and_then(|record| record.first_chunk());
        record.map_or(0, |&bytes| u64::from_le_bytes(bytes))
    }

    /// Whether most of the file is waste. Each rewrite is then paid for by the changes before it.
    pub(super) fn is_wasteful(&self) -> bool {
        self.waste > TOLERATED_WASTE.max(self.end / 2)
    }

    /// A file of the next generation, with each slot's last record and nothing else.
    pub(super) fn successor(&self) -> Vec<u8> {
        let (own, generation) = (generation_slot(), self.generation().saturating_add(1));
        let generation = generation.to_le_bytes();
        let others = self.records.iter().filter(|(slot, _)| **slot != own);
        let mut records: Vec<_> = others.map(|(slot, record)| (*slot, &**record)).collect();
        records.sort_unstable_by_key(|(slot, _)| slot.0);
        records.insert(0, (own, &generation));
        file_of(&records)
    }

    pub(super) fn load(
        &mut self,
        disk: &mut impl Disk,
        slot: &Slot,
    ) -> Result<Option<Vec<u8>>, Error> {
        self.catch_up(disk)?;
        Ok(self.records.get(slot).map(|record| record.to_vec()))
    }

    pub(super) fn compare_and_swap(
        &mut self,
        disk: &mut impl Disk,
        slot: &Slot,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, Error> {
        if new.len() > MAX_RECORD_LEN {
            return Err(ErrorKind::TooLarge { limit: MAX_RECORD_LEN }.into());
        }
        if self.load(disk, slot)?.as_deref() != old {
            return Ok(false);
        }
        self.append(disk, JournalEntry::new(&self.link, *slot, new.into()))?;
        Ok(true)
    }

    /// Reads the entries added since the last call, and finishes a change that a crash cut short.
    pub(super) fn catch_up(&mut self, disk: &mut impl Disk) -> Result<(), Error> {
        let length = disk.seek(SeekFrom::End(0))?;
        let marked = read_mark(disk)?;
        if !self.is_start_of(disk, length)? {
            return self.move_to_successor(disk);
        }

        // A torn mark was being moved to the end of the file.
        let committed = marked.unwrap_or(length);
        disk.seek(SeekFrom::Start(self.end))?;
        let mut source = BufReader::new(&mut *disk);
        while self.end < committed {
            let entry =
                JournalEntry::read(&mut source, &self.link)?.ok_or_else(|| self.damaged())?;
            self.apply(entry);
        }
        // Whole entries beyond the mark are kept, since spending too much is the safe mistake.
        // The last is written again, in case its sync had failed.
        let mut unmarked = JournalEntry::read(&mut source, &self.link)?;
        while let Some(entry) = &unmarked
            && let Some(next) = JournalEntry::read(&mut source, &entry.link)?
        {
            unmarked.replace(next).into_iter().for_each(|earlier| self.apply(earlier));
        }
        match unmarked {
            Some(entry) => self.append(disk, entry)?,
            None if marked != Some(self.end) => write_mark(disk, self.end)?,
            // Whoever moved the mark may have died before syncing it. Were we to append now, a
            // power cut could tear both the mark and the entry.
            None if self.synced_mark != Some(self.end) => disk.sync()?,
            None => {}
        }
        self.synced_mark = Some(self.end);
        Ok(())
    }

    /// Whether the file still begins with what has been read of it.
    fn is_start_of(&self, disk: &mut impl Disk, length: u64) -> io::Result<bool> {
        if self.end == ENTRIES_START as u64 {
            return Ok(true);
        }
        disk.seek(SeekFrom::Start(self.end - size_of::<ChainHash>() as u64))?;
        Ok(length >= self.end && read_array(disk)? == self.link)
    }

    /// Any other file in our place is an older copy, or another ledger.
    fn move_to_successor(&mut self, disk: &mut impl Disk) -> Result<(), Error> {
        let mut next = Self::new();
        next.catch_up(disk)?;
        if next.generation() <= self.generation() {
            let reason = "the ledger was cut short or replaced while it was in use";
            return Err(DecodeError::invalid(reason).into());
        }
        *self = next;
        Ok(())
    }

    fn append(&mut self, disk: &mut impl Disk, entry: JournalEntry) -> io::Result<()> {
        let mut writer = Writer::with_capacity(ENTRY_OVERHEAD + entry.record.len());
        entry.write(&mut writer);
        let bytes = writer.finish();
        let end = self.end + bytes.len() as u64;
        disk.seek(SeekFrom::Start(self.end))?;
        disk.write_all(&bytes)?;
        // What is left of a longer, torn entry has to go before the mark can be torn.
        disk.truncate(end)?;
        disk.sync()?;
        write_mark(disk, end)?;
        self.synced_mark = Some(end);
        self.apply(entry);
        Ok(())
    }

    fn apply(&mut self, entry: JournalEntry) {
        self.end += entry_len(&entry.record);
        self.link = entry.link;
        let dropped = if self.skips_used && *entry.record == [USED] {
            Some(entry.record)
        } else {
            self.records.insert(entry.slot, entry.record)
        };
        self.waste += dropped.map_or(0, |record| entry_len(&record));
    }

    fn damaged(&self) -> DecodeError {
        DecodeError::invalid(format!(
            "the ledger is damaged or cut short after byte {}, so all that it guards counts as spent",
            self.end
        ))
    }
}

fn generation_slot() -> Slot {
    Slot::new("lattice-store ledger generation", &[])
}

fn entry_len(record: &[u8]) -> u64 {
    (ENTRY_OVERHEAD + record.len()) as u64
}

fn file_of(records: &[(Slot, &[u8])]) -> Vec<u8> {
    let end = ENTRIES_START as u64 + records.iter().map(|(_, of)| entry_len(of)).sum::<u64>();
    let (mut writer, mut link) = (Writer::with_capacity(end as usize), [0; 32]);
    Header::new(KIND, VERSION, 0).write(&mut writer);
    writer.bytes(&mark(end));
    for &(slot, record) in records {
        let entry = JournalEntry::new(&link, slot, record.into());
        entry.write(&mut writer);
        link = entry.link;
    }
    writer.finish()
}

/// Says that the entries reach at least to `end`.
fn mark(end: u64) -> Vec<u8> {
    let check = Transcript::<Blake3>::new("lattice-store ledger mark").number(end).digest();
    [&end.to_le_bytes()[..], &check].concat()
}

fn write_mark(disk: &mut impl Disk, end: u64) -> io::Result<()> {
    disk.seek(SeekFrom::Start(MARK_START as u64))?;
    disk.write_all(&mark(end))?;
    disk.sync()
}

/// Checks the header, and returns the mark unless it is torn.
fn read_mark(disk: &mut impl Disk) -> Result<Option<u64>, Error> {
    let mut bytes = Vec::with_capacity(ENTRIES_START);
    disk.rewind()?;
    disk.take(ENTRIES_START as u64).read_to_end(&mut bytes)?;
    let mut reader = Reader::new(&bytes);
    Header::expect_plain(&mut reader, KIND, VERSION)?;
    let found = reader.bytes(MARK_LEN)?;
    let end = Reader::new(found).u64()?;
    Ok((found == mark(end)).then_some(end))
}

fn read_array<const N: usize>(source: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}
