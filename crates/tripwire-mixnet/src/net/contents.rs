//! What a copy notes of the records that it sees, and the checkpoints that go with them.

use std::collections::BTreeMap;

use bulletin_board::Published;
use lattice_wire::merkle::{Frontier, Hash, leaf_hash};

use crate::archive::FileName;
use crate::audit::Fault;
use crate::light::errors::garbled;
use crate::light::reading;
use crate::storage::Listing;
use crate::{Checkpoint, Error, Manifest, Milestone, Record, RecordType};

/// Whether the records keep the rules is for the audit to say.
#[derive(Default)]
pub(super) struct Contents {
    pub(super) tree: Frontier,
    /// The latest. They all name one board and the same mirrors.
    pub(super) manifest: Option<Manifest>,
    pub(super) files: Vec<(FileName, Listing)>,
    /// With the size and root of the log just after each.
    milestones: Vec<(Milestone, u64, Hash)>,
}

impl Contents {
    pub(super) fn push(&mut self, record: &Record) {
        let (is_first, kind) = (self.tree.is_empty(), record.record_type());
        self.tree.push(leaf_hash(record.as_bytes()));
        if kind == RecordType::Ballot {
            return;
        }
        let follows =
            |it: &Manifest| is_first || self.manifest.as_ref().is_some_and(|old| it.corrects(old));
        if let Some(manifest) = reading::manifest_of(record).filter(follows) {
            self.manifest = Some(manifest);
        }
        let is_official =
            |manifest: &Manifest| manifest.officials().key_of(record.author()).is_some();
        if let Some((entry, listing)) = reading::file_of(record)
            && self.manifest.as_ref().is_some_and(is_official)
            && self.files.iter().all(|&(earlier, _)| earlier != entry)
        {
            self.files.push((entry, listing));
        }
        if let Some(at) = Milestone::ALL.into_iter().find(|at| at.record_type() == kind)
            && self.milestones.iter().all(|&(earlier, ..)| earlier != at)
        {
            self.milestones.push((at, self.tree.len(), self.tree.root()));
        }
    }

    pub(super) fn manifest(&self) -> Result<&Manifest, Error> {
        self.manifest.as_ref().ok_or_else(|| garbled("its log does not begin with a manifest"))
    }

    pub(super) fn matches(&self, head: &Checkpoint) -> bool {
        (head.size(), head.root()) == (self.tree.len(), self.tree.root())
    }

    /// A milestone's checkpoint, with every valid cosignature that the copy or the board has. If the
    /// old records are unread, the milestone may lie among them.
    pub(super) fn milestone(
        &self,
        board: &dyn Published,
        at: Milestone,
        kept: Option<&Checkpoint>,
        is_unread: bool,
        head: &Checkpoint,
    ) -> Result<Option<Checkpoint>, Error> {
        let manifest = self.manifest()?;
        let seen = self.milestones.iter().find(|&&(found, ..)| found == at);
        let seen = seen.map(|&(_, size, root)| (size, root));
        let kept_held = kept.and_then(|kept| kept.held(manifest));
        let known =
            seen.or(kept_held.as_ref().filter(|_| is_unread).map(|it| (it.size(), it.root())));
        if known.is_none() && !is_unread {
            return Ok(None);
        }
        let shown =
            reading::marked(board, at)?.and_then(|shown| Some((shown.held(manifest)?, shown)));
        let fits =
            |it: &Checkpoint| known.map_or(it.size() <= head.size(), |(size, _)| it.size() == size);
        let Some((held, shown)) = shown.filter(|(held, _)| fits(held)) else {
            let lacking = |_| Err(garbled("it shows no held checkpoint after a milestone"));
            return known.map_or(Ok(None), lacking);
        };
        let root =
            known.map_or_else(|| reading::root_at(board, held.size(), head), |it| Ok(it.1))?;
        if root != held.root() {
            return Err(fork(head, held));
        }
        let mut lines = BTreeMap::new();
        for line in kept.into_iter().chain([&shown]).flat_map(|checkpoint| &checkpoint.cosignatures)
        {
            if let Some(signer) = shown.statement.cosigner(line, &manifest.officials().auditors) {
                lines.entry(signer).or_insert_with(|| line.clone());
            }
        }
        let mut merged = kept_held.filter(|kept| kept.statement == held.statement).unwrap_or(held);
        merged.cosignatures.extend(lines.into_values());
        Ok(Some(merged))
    }
}

pub(super) fn fork(held: &Checkpoint, shown: Checkpoint) -> Error {
    Error::conflict(held.blame_with(&shown, Fault::Fork), &[held.clone(), shown], Vec::new())
}
