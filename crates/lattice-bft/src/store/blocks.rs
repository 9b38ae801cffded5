//! The decided blocks, in one file for each snapshot, so that pruning removes whole files.

use std::collections::VecDeque;
use std::sync::Arc;

use lattice_wire::{DecodeError, Kind, Reader};

use super::records::Records;
use crate::Error;
use crate::block::DecidedBlock;
use crate::codec::Codec;
use crate::header::{BlockHash, Header};
use crate::storage::Storage;

const KIND: Kind = Kind::new("log blocks");
const PREFIX: &str = "blocks-";

pub(crate) struct Blocks {
    storage: Arc<dyn Storage>,
    /// Oldest first, with no gap between them.
    segments: VecDeque<Segment>,
}

struct Segment {
    file: Records,
    first: u64,
    /// Each block's offset and hash.
    index: Vec<(u64, BlockHash)>,
}

impl Segment {
    fn name(first: u64) -> String {
        format!("log/{PREFIX}{first:020}")
    }

    fn open(storage: &Arc<dyn Storage>, first: u64) -> Result<Self, Error> {
        let mut index = Vec::new();
        let file = Records::open(storage, Self::name(first), KIND, |offset, record| {
            let header = Header::get(&mut Reader::new(record))?;
            if header.height.checked_sub(first) != Some(index.len() as u64) {
                return Err(DecodeError::invalid("a block is out of place"));
            }
            index.push((offset, header.hash()));
            Ok(())
        })?;
        Ok(Self { file, first, index })
    }

    fn end(&self) -> u64 {
        self.first + self.index.len() as u64
    }
}

impl Blocks {
    /// `next` is the block after the snapshot, if there is one. Whatever does not lead up to that
    /// block was left by a crash while a snapshot was put in place.
    pub(super) fn open(
        storage: &Arc<dyn Storage>,
        names: &[String],
        next: Option<u64>,
    ) -> Result<Self, Error> {
        let mut blocks = Self { storage: storage.clone(), segments: VecDeque::new() };
        for first in names.iter().filter_map(|name| name.strip_prefix(PREFIX)?.parse().ok()) {
            let segment = Segment::open(storage, first)?;
            if blocks.end() != Some(first) {
                if first > next.unwrap_or(1) {
                    let cause = DecodeError::invalid("what comes before it is missing");
                    return Err(segment.file.damaged(cause));
                }
                blocks.keep_newest(0)?;
            }
            blocks.segments.push_back(segment);
        }
        if next.is_none() || blocks.end() < next {
            blocks.keep_newest(0)?;
        }
        Ok(blocks)
    }

    fn end(&self) -> Option<u64> {
        self.segments.back().map(Segment::end)
    }

    fn find(&self, height: u64) -> Option<(&Records, u64, BlockHash)> {
        let segment = self.segments.iter().rfind(|segment| segment.first <= height)?;
        let (offset, hash) = segment.index.get(usize::try_from(height - segment.first).ok()?)?;
        Some((&segment.file, *offset, *hash))
    }

    pub(crate) fn hash(&self, height: u64) -> Option<BlockHash> {
        self.find(height).map(|(_, _, hash)| hash)
    }

    /// A block, and the length of its encoding.
    pub(crate) fn get(&self, height: u64) -> Result<Option<(DecidedBlock, usize)>, Error> {
        let Some((file, offset, _)) = self.find(height) else { return Ok(None) };
        let record = file.read(offset)?;
        let block = DecidedBlock::decode(&record).map_err(|cause| file.damaged(cause))?;
        Ok(Some((block, record.len())))
    }

    pub(crate) fn append(&mut self, block: &DecidedBlock, in_new_file: bool) -> Result<(), Error> {
        let header = &block.certified.header;
        let first = header.height;
        if self.segments.back().is_none_or(|last| in_new_file && last.first != first) {
            let file = Records::create(&self.storage, Segment::name(first), KIND)?;
            self.segments.push_back(Segment { file, first, index: Vec::new() });
        }
        let last = self.segments.back_mut().expect("there is one by now");
        last.index.push((last.file.append(&block.encode())?, header.hash()));
        Ok(())
    }

    /// Keeps the file of this block, the file before it, and all later ones.
    pub(super) fn prune(&mut self, height: u64) -> Result<(), Error> {
        let later = self.segments.iter().filter(|segment| segment.first > height).count();
        self.keep_newest(later + 2)
    }

    pub(super) fn keep_newest(&mut self, count: usize) -> Result<(), Error> {
        let old = self.segments.len().saturating_sub(count);
        self.segments.drain(..old).try_for_each(|segment| segment.file.remove())
    }
}
