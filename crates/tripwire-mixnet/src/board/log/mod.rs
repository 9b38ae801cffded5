//! What a log says so far. The board and every reader build it with the same code.

mod admission;
mod keys;
mod partial;
mod shares;
mod turns;
mod voters;

use std::collections::HashMap;
use std::sync::Arc;

#[cfg(feature = "net")]
pub(crate) use admission::BallotCheck;
pub(crate) use admission::{Admitted, Inspected};
use lattice_wire::merkle::{self, Frontier, Hash};

pub(crate) use keys::KeyUse;
use shares::Recovered;
pub(crate) use voters::Latest;

use crate::board::record::{Body, RecordHeader, TreeHead};
use crate::onion::StepOutcome;
use crate::params::OnionShape;
use crate::storage::{Archive, Excerpt, FileName, FlatItems, ItemBatch, reserve, scan};
use crate::{Error, Fingerprint, Manifest, Party, Progress, Record, RecordId, RecordType};

/// An official's record in the log.
#[derive(Debug)]
pub(crate) struct Post {
    pub(crate) header: RecordHeader,
    pub(crate) id: RecordId,
    pub(crate) body: Body,
    /// The log just after this record.
    pub(crate) after: TreeHead,
    /// If it is a roll, whether that ascends strictly.
    pub(crate) ascending: bool,
}

/// The records that passed rule 1. It keeps 128 bytes for each voter who has posted once.
#[derive(Default)]
pub(crate) struct Log {
    pub(crate) leaves: Vec<Hash>,
    tree: Frontier,
    pub(crate) byte_len: u64,
    /// The officials' records under the current manifest, which is the first, but for amendments.
    pub(crate) posts: Vec<Post>,
    /// Those under manifests that have been corrected.
    pub(crate) retired: Vec<Post>,
    /// Apart, since there may be thousands.
    pub(crate) amends: Vec<Post>,
    recovered: Vec<Recovered>,
    /// The key that an amendment last gave to each place on the roll.
    pub(crate) amended: HashMap<u32, Hash>,
    /// Every key of an amendment, with its place on the roll and its record's in the log.
    pub(crate) amended_keys: HashMap<Hash, (u32, u64)>,
    pub(crate) roll: Vec<Hash>,
    pub(crate) voters: Vec<Latest>,
    pub(crate) ballots: u64,
    /// The voters who have posted.
    pub(crate) turnout: u64,
    /// What it was built from, if that is not the whole log.
    pub(crate) excerpt: Option<Arc<Excerpt>>,
}

impl Log {
    /// Adds a record that [`Log::admit`] passed, and reads a roll. An error changes nothing.
    pub(crate) fn add(
        &mut self,
        inspected: &Inspected<'_>,
        admitted: Admitted,
        archive: &dyn Archive,
        progress: &Progress,
    ) -> Result<(), Error> {
        let Inspected { record, leaf, .. } = *inspected;
        let ascending = match &admitted {
            Admitted::Official(body) => self.read_file(&record.header, body, archive, progress)?,
            Admitted::Ballot { .. } => true,
        };
        self.push(record, leaf, admitted, ascending);
        Ok(())
    }

    /// Adds a record that was admitted at this very place, and reads a roll from `files`.
    pub(crate) fn restore(
        &mut self,
        record: &Record,
        leaf: Hash,
        files: Option<&dyn Archive>,
    ) -> Result<(), Error> {
        let damaged = |error| Error::damaged("the board's log", error);
        let admitted = match record.record_type() {
            RecordType::Ballot => {
                let ballot = super::record::BallotBody::decode(record.body()).map_err(damaged)?;
                Admitted::Ballot { sequence: ballot.sequence, id: *record.id().as_bytes() }
            }
            _ => Admitted::Official(record.decode_body().map_err(damaged)?),
        };
        let ascending = match (&admitted, files) {
            (Admitted::Official(roll @ Body::Roll(_)), Some(files)) => {
                self.read_file(&record.header, roll, files, &Progress::default())?
            }
            _ => true,
        };
        self.push(record, leaf, admitted, ascending);
        Ok(())
    }

    /// Adds ballots by their leaves alone, which end at this byte. The caller restores the voters.
    pub(crate) fn restore_ballots(&mut self, leaves: &[Hash], end: u64) {
        leaves.iter().for_each(|&leaf| self.tree.push(leaf));
        self.leaves.extend(leaves);
        self.ballots += leaves.len() as u64;
        self.byte_len = end;
    }

    /// Catches up with another log of this process, which is this one and then only ballots.
    pub(crate) fn adopt_ballots(&mut self, longer: &Self) {
        self.restore_ballots(&longer.leaves[self.leaves.len()..], longer.byte_len);
        self.voters.clone_from(&longer.voters);
        self.turnout = longer.turnout;
    }

    /// Counts a record in the tree, and takes no other notice of it.
    pub(crate) fn skip(&mut self, inspected: &Inspected<'_>) {
        self.count(inspected.record.as_bytes().len(), inspected.leaf);
    }

    /// Adds a record that rule 1 has let in at this place. A roll must be [set](Log::set_roll) too.
    pub(crate) fn push(
        &mut self,
        record: &Record,
        leaf: Hash,
        admitted: Admitted,
        ascending: bool,
    ) {
        let (header, length) = (record.header, record.as_bytes().len());
        match admitted {
            Admitted::Ballot { sequence, id } => {
                self.push_ballot(header.author.index, sequence, id, leaf, length)
            }
            Admitted::Official(body) => {
                self.count(length, leaf);
                let id = record.id();
                let manifest = self.posts.first().map_or(id, |first| first.after.manifest);
                let after = TreeHead { manifest, size: self.tree.len(), root: self.tree.root() };
                self.push_post(Post { header, id, body, after, ascending });
            }
        }
    }

    /// Takes note of an official's record that the tree holds already.
    pub(crate) fn push_post(&mut self, post: Post) {
        match &post.body {
            Body::Amend { entries, .. } => {
                self.amend(entries, post.after.size - 1);
                return self.amends.push(post);
            }
            Body::Manifest(_) => {
                self.retired.append(&mut self.posts);
                self.set_roll(Vec::new());
            }
            _ => {}
        }
        self.posts.push(post);
        self.recover();
    }

    fn count(&mut self, length: usize, leaf: Hash) {
        self.leaves.push(leaf);
        self.tree.push(leaf);
        self.byte_len += length as u64;
    }

    /// Checks a roll against its root, keeps it, and says whether it ascends. No other file is read.
    fn read_file(
        &mut self,
        header: &RecordHeader,
        body: &Body,
        archive: &dyn Archive,
        progress: &Progress,
    ) -> Result<bool, Error> {
        let (Some(file), Body::Roll(listing)) = (header.file_name(body), body) else {
            return Ok(true);
        };
        let (items, name) = (FlatItems::open(archive, file, *listing)?, format!("checking {file}"));
        let mut roll = reserve(listing.count)?;
        let copy = |batch: ItemBatch<'_>| batch.bytes.as_chunks::<32>().0.to_vec();
        scan(progress.task(&name), &items, copy, |_, keys| {
            roll.extend(keys);
            Ok(())
        })?;
        self.set_roll(roll);
        Ok(self.roll.is_sorted_by(|earlier, later| earlier < later))
    }

    /// What a checkpoint over the whole log says.
    pub(crate) fn head(&self) -> Option<TreeHead> {
        let manifest = self.posts.first()?.after.manifest;
        let own = || (self.tree.len(), self.tree.root());
        let (size, root) = self.excerpt.as_ref().map_or_else(own, |it| (it.size, it.root));
        Some(TreeHead { manifest, size, root })
    }

    pub(crate) fn root_at(&self, size: u64) -> Option<Hash> {
        let known = self.posts.iter().map(|post| post.after).find(|after| after.size == size);
        let compute = || self.leaves.get(..usize::try_from(size).ok()?).map(merkle::root);
        known.map(|after| after.root).or_else(compute)
    }

    pub(crate) fn try_manifest(&self) -> Option<&Manifest> {
        match &self.posts.first()?.body {
            Body::Manifest(manifest) => Some(manifest),
            _ => None,
        }
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        self.try_manifest().expect("the manifest is admitted before anything that needs it")
    }

    pub(crate) fn shape(&self) -> OnionShape {
        self.manifest().shape()
    }

    pub(crate) fn post(&self, kind: RecordType, author: Party) -> Option<&Post> {
        self.posts.iter().find(|post| post.header.kind == kind && post.header.author == author)
    }

    pub(crate) fn posts_of(&self, kind: RecordType) -> impl Iterator<Item = &Post> {
        self.posts.iter().filter(move |post| post.header.kind == kind)
    }

    /// The first record of a type, which for `start`, `close` and `result` is the only one.
    pub(crate) fn sole(&self, kind: RecordType) -> Option<&Post> {
        self.posts_of(kind).next()
    }

    /// The list of a step, from its mixer or by proxy.
    pub(crate) fn list(&self, step: usize) -> Option<(&Post, &StepOutcome)> {
        self.posts
            .iter()
            .filter_map(|post| match &post.body {
                Body::List(outcome) | Body::Proxy(_, outcome) => Some((post, outcome)),
                _ => None,
            })
            .nth(step)
    }

    pub(crate) fn fingerprint(&self) -> Result<Fingerprint, Error> {
        self.sole(RecordType::Start).map(|start| start.id).ok_or_else(|| self.not_ready())
    }

    /// The wires of all auditors.
    pub(crate) fn wires(&self) -> u64 {
        u64::from(self.manifest().terms().tripwires) * self.shape().auditors as u64
    }

    /// The ballots that entered the mix, as the first list states and rule 2 checks.
    pub(crate) fn mixed(&self) -> u64 {
        let Some((_, first)) = self.list(0) else { return 0 };
        let items = first.output.count.saturating_add(first.rejected);
        items.saturating_add(first.duplicates).saturating_sub(self.wires())
    }

    /// The most bytes that an honest wire, list or result file can have, whoever posts it for `author`.
    pub(crate) fn most_file_bytes(&self, kind: RecordType, author: Party) -> Option<u64> {
        let (shape, wires) = (self.shape(), u64::from(self.manifest().terms().tripwires));
        let items = self.turnout + self.wires();
        let (count, item_len) = match kind {
            RecordType::Wires => (wires, shape.item_len(0)),
            RecordType::List => (items, shape.item_len(shape.step_of(author) + 1)),
            RecordType::Result => (items, shape.message_len),
            _ => return None,
        };
        Some(count.saturating_mul(item_len as u64))
    }
}

impl Post {
    /// Opens the file that goes with this record.
    pub(crate) fn items<'a>(&self, archive: &'a dyn Archive) -> Result<FlatItems<'a>, Error> {
        let listing = self.body.file().expect("only records with a file are asked for one");
        FlatItems::open(archive, self.file_name().expect("it has a listing"), *listing)
    }

    pub(crate) fn file_name(&self) -> Option<FileName> {
        self.header.file_name(&self.body)
    }
}
