//! The files in the folder `log`. There is history exactly when there is a snapshot.

mod blocks;
mod records;
mod wal;

use std::sync::Arc;

use lattice_wire::{DecodeError, Kind, Message};

use self::blocks::Blocks;
use self::records::Records;
use self::wal::Wal;
use crate::Error;
use crate::block::Snapshot;
use crate::codec::{Codec, file_format, struct_codec};
use crate::header::CertifiedHeader;
use crate::light::Handover;
use crate::members::Members;
use crate::storage::Storage;

const SNAPSHOT: &str = "log/snapshot";
const HANDOVERS: &str = "log/handovers";
const HANDOVERS_KIND: Kind = Kind::new("log handovers");
/// An empty file, there while we may have voted at a height without remembering it.
const JOINING: &str = "log/joining";

/// Two certified headers that cannot be of one log.
pub(crate) struct Fork {
    pub(crate) ours: CertifiedHeader,
    pub(crate) theirs: CertifiedHeader,
}

struct_codec!(Fork { ours, theirs });
file_format!(Fork, "log fork");

pub(crate) struct Store {
    storage: Arc<dyn Storage>,
    pub(crate) blocks: Blocks,
    pub(crate) wal: Wal,
    handovers: Vec<Handover>,
    handover_file: Option<Records>,
    snapshot_height: Option<u64>,
    joining: bool,
}

impl Store {
    pub(crate) fn open(storage: Arc<dyn Storage>) -> Result<(Self, Option<Snapshot>), Error> {
        let names = storage.list("log")?;
        let exists =
            |name: &str| names.iter().any(|found| name.strip_prefix("log/") == Some(found));
        if let Some(height) = names.iter().find_map(|name| name.strip_prefix("fork-")?.parse().ok())
        {
            return Err(Error::Fork { height });
        }
        let snapshot = read_snapshot(&*storage)?;
        let snapshot_height = snapshot.as_ref().map(Snapshot::height);
        let mut handovers = Vec::new();
        let open_handovers = || {
            Records::open(&storage, HANDOVERS.to_owned(), HANDOVERS_KIND, |_, record| {
                Handover::decode(record).map(|handover| handovers.push(handover))
            })
        };
        let handover_file = snapshot.is_some().then(open_handovers).transpose()?;
        let blocks = Blocks::open(&storage, &names, snapshot_height.map(|height| height + 1))?;
        // Without its write-ahead log, a replica is in the position of one that lost everything.
        let has_lost_wal = snapshot.is_some() && !exists("log/wal");
        if has_lost_wal {
            storage.write(JOINING, &[])?;
        }
        let (wal, joining) =
            (Wal::open(&storage, exists("log/wal"))?, has_lost_wal || exists(JOINING));
        let store =
            Self { storage, blocks, wal, handovers, handover_file, snapshot_height, joining };
        Ok((store, snapshot))
    }

    pub(crate) fn handovers(&self) -> &[Handover] {
        &self.handovers
    }

    /// Who votes at this height, as far as our handovers tell.
    pub(crate) fn members_at(&self, height: u64) -> Option<&Members> {
        let before = self.handovers.iter().rfind(|handover| handover.height() < height);
        before.or(self.handovers.first()).map(Handover::members)
    }

    /// One that we hold is skipped, and the first of a chain replaces those of any other.
    pub(crate) fn add_handover(&mut self, handover: &Handover) -> Result<(), Error> {
        let last = self.handovers.last().filter(|last| last.chain() == handover.chain());
        let file = match (last, &mut self.handover_file) {
            (Some(last), _) if last.height() >= handover.height() => return Ok(()),
            (Some(_), Some(file)) => file,
            (_, file) => {
                self.handovers.clear();
                file.insert(Records::create(&self.storage, HANDOVERS.to_owned(), HANDOVERS_KIND)?)
            }
        };
        file.append(&handover.encode())?;
        self.handovers.push(handover.clone());
        Ok(())
    }

    pub(crate) fn snapshot_height(&self) -> Option<u64> {
        self.snapshot_height
    }

    pub(crate) fn snapshot(&self) -> Result<Option<Snapshot>, Error> {
        read_snapshot(&*self.storage)
    }

    /// Our own snapshot. The blocks since the one before stay, for peers that lag a little.
    pub(crate) fn save_snapshot(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.storage.write(SNAPSHOT, &snapshot.to_bytes())?;
        self.snapshot_height = Some(snapshot.height());
        self.blocks.prune(snapshot.next.header.height)
    }

    /// A peer's snapshot, from beyond all our blocks.
    pub(crate) fn install_snapshot(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.save_snapshot(snapshot)?;
        self.blocks.keep_newest(0)
    }

    pub(crate) fn is_joining(&self) -> bool {
        self.joining
    }

    pub(crate) fn set_joining(&mut self, joining: bool) -> Result<(), Error> {
        self.joining = joining;
        Ok(if joining { self.storage.write(JOINING, &[]) } else { self.storage.remove(JOINING) }?)
    }

    /// Gives the error to stop with.
    pub(crate) fn save_fork(&self, fork: &Fork) -> Error {
        let height = fork.ours.header.height;
        let saved = self.storage.write(&format!("log/fork-{height}"), &fork.to_bytes());
        saved.map_or_else(Error::Store, |()| Error::Fork { height })
    }

    pub(crate) fn damaged_snapshot(cause: DecodeError) -> Error {
        Error::Damaged { file: SNAPSHOT.to_owned(), cause }
    }
}

fn read_snapshot(storage: &dyn Storage) -> Result<Option<Snapshot>, Error> {
    let bytes = storage.read(SNAPSHOT)?;
    bytes.map(|bytes| Snapshot::from_bytes(&bytes).map_err(Store::damaged_snapshot)).transpose()
}
