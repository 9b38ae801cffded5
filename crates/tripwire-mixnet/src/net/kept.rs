//! An author's own copy of all that it has posted, and the repair of a board from it.
//!
//! A step is written to `outbox.bundle`. Once the log holds its record, that file becomes
//! `kept/NUMBER-TYPE.bundle`, where the number is the record's in the log.

use std::fs;
use std::path::{Path, PathBuf};

use bulletin_board::Published;
use lattice_store::{Access, create_dir, list_dir, read_file, sync_dir};
use lattice_wire::merkle::{Frontier, Hash, leaf_hash};

use super::following::REPLICA;
use super::keystore::{RECEIPT, receipts};
use super::state::{StateDir, keep_receipt, read_receipt};
use super::{Bundle, OfficialDir, Remote};
use crate::archive::{FileName, at};
use crate::audit::Receipt;
use crate::board::log::Log;
use crate::light::reading;
use crate::{Checkpoint, Cosignature, Error, Milestone, RecordType, Role};

pub(super) const OUTBOX: &str = "outbox.bundle";
const KEPT: &str = "kept";

pub(super) fn has_file(kind: RecordType) -> bool {
    use RecordType::{List, Proxy, Result, Roll, Wires};
    matches!(kind, Roll | Wires | List | Proxy | Result)
}

impl StateDir {
    fn kept_path(&self, position: u64, kind: RecordType) -> PathBuf {
        self.join(KEPT).join(format!("{}-{kind}.bundle", position + 1))
    }

    /// Moves the outbox, which is synced, to its place.
    pub(super) fn keep(&self, position: u64, kind: RecordType) -> Result<(), Error> {
        let (folder, path) = (self.join(KEPT), self.kept_path(position, kind));
        if !folder.is_dir() {
            create_dir(&folder, Access::PreferOwner)?;
        }
        fs::rename(self.join(OUTBOX), &path).map_err(at(&path))?;
        Ok(sync_dir(&folder).and_then(|()| sync_dir(&self.path))?)
    }

    /// Keeps an outbox whose record the log holds: the answer was lost, or a courier posted it.
    pub(super) fn settle(&self, log: &Log) -> Result<(), Error> {
        let sent = Bundle::open(&self.join(OUTBOX)).ok().and_then(|it| it.contribution.record);
        let id = sent.map(|record| record.id());
        match log.posts.iter().find(|post| Some(post.id) == id) {
            Some(post) => self.keep(post.after.size - 1, post.header.kind),
            None => Ok(()),
        }
    }

    /// The first receipt of a type has the plain name.
    pub(super) fn keep_receipt(&self, kind: RecordType, receipt: &Receipt) -> Result<(), Error> {
        let first = self.join(format!("{RECEIPT}{kind}.txt"));
        if first.exists() && read_receipt(&first)?.record() != receipt.record() {
            let later = format!("{RECEIPT}{kind}-{}.txt", receipt.position() + 1);
            return keep_receipt(&self.join(later), receipt);
        }
        keep_receipt(&first, receipt)
    }

    /// The position and type of each kept record, in the order of the log.
    fn kept(&self) -> Result<Vec<(u64, RecordType)>, Error> {
        let folder = self.join(KEPT);
        let parse = |name: &String| {
            let (number, kind) = name.strip_suffix(".bundle")?.split_once('-')?;
            let (kind, _) = RecordType::NAMES.into_iter().find(|&(_, known)| known == kind)?;
            Some((number.parse::<u64>().ok()?.checked_sub(1)?, kind))
        };
        let names = if folder.is_dir() { list_dir(&folder)? } else { Vec::new() };
        let mut kept: Vec<_> = names.iter().filter_map(parse).collect();
        kept.sort_by_key(|&(position, _)| position);
        Ok(kept)
    }
}

impl OfficialDir {
    /// The bundle at `path`, unless it is missing or no longer what was signed.
    pub(super) fn sound_bundle(&self, path: &Path) -> Option<Bundle> {
        let bundle = Bundle::open(path).ok()?;
        let checked = bundle.check(&self.verifying_key(), &self.progress);
        checked.inspect_err(|error| tracing::warn!(%error, "a kept bundle is damaged")).ok()?;
        Some(bundle)
    }

    /// Its own copy of the record at this position, read back from the disk.
    pub(super) fn kept_bundle(&self, position: u64, kind: RecordType) -> Option<Bundle> {
        self.sound_bundle(&self.dir.kept_path(position, kind))
    }

    /// Posts again the kept records and cosignatures that a restored board lacks, and gives the
    /// types of the records. Each goes only onto the very log that it first followed. Anywhere else
    /// it would make a fork of a loss that can still be made good.
    pub(super) fn put_back(&self, remote: &Remote) -> Result<Vec<RecordType>, Error> {
        let (kept, mut posted) = (self.dir.kept()?, Vec::new());
        if kept.is_empty() {
            return Ok(posted);
        }
        let mut head = remote.checkpoint()?;
        for (position, kind) in kept {
            if head.as_ref().map_or(0, |head| head.size()) != position {
                continue;
            }
            let root = head.as_ref().map(|head| head.root());
            let Some(bundle) = self.kept_bundle(position, kind) else { continue };
            // A record that was signed anew has the old ID, but would give the log another root.
            let leaf = bundle.contribution.record.as_ref().map(|it| leaf_hash(it.as_bytes()));
            let fits = |it: &Receipt| {
                (it.position(), Some(it.leaf), root_before(it)) == (position, leaf, root)
            };
            if receipts(&self.dir.path)?.iter().any(fits) {
                bundle.post(remote)?;
                tracing::info!(record = %kind, position, "posted again");
                posted.push(kind);
                head = remote.checkpoint()?;
            }
        }
        self.put_back_cosignatures(remote).map(|()| posted)
    }

    /// An auditor's copy keeps its lines, and so would never show that the board has lost one.
    fn put_back_cosignatures(&self, remote: &Remote) -> Result<(), Error> {
        let (party, key) = (self.party()?, self.verifying_key());
        let own_line = |signed: &Checkpoint| {
            let is_own = |line: &&Cosignature| signed.statement.is_signed(line, party, &key);
            signed.cosignatures.iter().find(is_own).cloned()
        };
        for at in Milestone::ALL.into_iter().filter(|_| party.role == Role::Auditor) {
            let path = self.dir.join(REPLICA).join(FileName::Checkpoint(at).to_string());
            let copied = read_file(path, Checkpoint::MAX_LEN).ok();
            if let Some(copied) = copied.and_then(|bytes| Checkpoint::from_bytes(&bytes).ok())
                && let Some(line) = own_line(&copied)
                && let Some(shown) = remote.client.marked(at.record_type().name())?
                && let shown = reading::of_election(shown)?
                && shown.statement == copied.statement
                && own_line(&shown).is_none()
            {
                remote.add_cosignature(at, &line)?;
            }
        }
        Ok(())
    }

    /// Offers the board the kept files of these types again, of which it takes only what it lacks
    /// or has found damaged. This reads no log, since that may be what the damage prevents.
    pub(super) fn upload_again(
        &self,
        remote: &Remote,
        is_wanted: impl Fn(RecordType) -> bool,
    ) -> Result<(), Error> {
        for (position, kind) in self.dir.kept()?.into_iter().filter(|&(_, kind)| is_wanted(kind)) {
            // The board checks each piece that it takes, so the file is not hashed here.
            if has_file(kind)
                && remote.checkpoint()?.is_some_and(|head| position < head.size())
                && let Ok(bundle) = Bundle::open(&self.dir.kept_path(position, kind))
                && bundle.record_id() == Some(remote.record(position)?.id())
            {
                match bundle.post(remote) {
                    Ok(Some(receipt)) => self.dir.keep_receipt(kind, &receipt)?,
                    Err(Error::Damaged(damage)) => {
                        tracing::warn!(%damage, "a kept file is damaged")
                    }
                    posted => drop(posted?),
                }
            }
        }
        Ok(())
    }
}

/// The root of the log just before the receipt's record. The empty log has none.
fn root_before(receipt: &Receipt) -> Option<Hash> {
    let before = Frontier::before(receipt.position(), receipt.checkpoint().size(), &receipt.proof);
    before.filter(|tree| !tree.is_empty()).map(|tree| tree.root())
}
