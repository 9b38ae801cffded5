//! What a log says so far. The board and every reader build it with the same code.

mod admission;

#[cfg(feature = "net")]
pub(crate) use admission::BallotCheck;
pub(crate) use admission::{Admitted, Inspected};
use lattice_wire::merkle::{self, Frontier, Hash};

use crate::board::record::{Body, NONE, RecordHeader, TreeHead};
use crate::error::{Aborted, Awaited, Waiting};
use crate::onion::{GATE, Layer, LayerKey, PublicKey, Route, SecretKey, StepOutcome};
use crate::params::OnionShape;
use crate::storage::{Archive, FileName, FlatItems, ItemBatch, reserve, scan, scan_digests};
use crate::{Error, Fingerprint, Manifest, Party, Progress, Record, RecordId, RecordType};

/// An official's record in the log.
#[derive(Debug)]
pub(crate) struct Post {
    pub(crate) header: RecordHeader,
    pub(crate) id: RecordId,
    pub(crate) body: Body,
    /// The log just after this record.
    pub(crate) after: TreeHead,
    /// Whether its file ascends strictly: a roll by its items, and a list by their digests.
    pub(crate) ascending: bool,
}

/// A voter's latest ballot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Latest {
    /// Where the record starts in the log, in bytes.
    pub(crate) offset: u64,
    /// Which leaf it is.
    pub(crate) position: u64,
    pub(crate) sequence: u32,
    /// How many ballots the voter has posted.
    pub(crate) posted: u32,
}

/// Which of an official's public keys, in the order of its `keys` record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyUse {
    Mixing,
    Repetition,
    Gate,
}

/// The records that passed rule 1. It keeps 88 bytes for each voter who has posted once.
#[derive(Default)]
pub(crate) struct Log {
    pub(crate) leaves: Vec<Hash>,
    tree: Frontier,
    pub(crate) byte_len: u64,
    pub(crate) posts: Vec<Post>,
    pub(crate) roll: Vec<Hash>,
    pub(crate) voters: Vec<Latest>,
    pub(crate) ballots: u64,
    /// The voters who have posted.
    pub(crate) turnout: u64,
}

impl Log {
    /// Adds a record that [`Log::admit`] passed, if its file matches it. An error changes nothing.
    pub(crate) fn add(
        &mut self,
        inspected: &Inspected<'_>,
        admitted: Admitted,
        archive: &dyn Archive,
        progress: &Progress,
    ) -> Result<(), Error> {
        let Inspected { record, leaf, .. } = *inspected;
        let ascending = match &admitted {
            Admitted::Official(body) => self.read_file(record.author(), body, archive, progress)?,
            Admitted::Ballot { .. } => true,
        };
        self.push(record, leaf, admitted, ascending);
        Ok(())
    }

    /// Adds a record that was admitted at this very place, and whose file matched it then. Only a
    /// roll is read again, from `files`, so this log says nothing of the order of lists.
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
                Admitted::Ballot { sequence: ballot.sequence }
            }
            kind => Admitted::Official(Body::decode(kind, record.body()).map_err(damaged)?),
        };
        if let (Admitted::Official(roll @ Body::Roll(_)), Some(files)) = (&admitted, files) {
            self.read_file(record.author(), roll, files, &Progress::default())?;
        }
        self.push(record, leaf, admitted, true);
        Ok(())
    }

    /// Adds ballots by their leaves alone, which end at this byte. The caller restores the voters.
    pub(crate) fn restore_ballots(&mut self, leaves: &[Hash], end: u64) {
        leaves.iter().for_each(|&leaf| self.tree.push(leaf));
        self.leaves.extend(leaves);
        self.ballots += leaves.len() as u64;
        self.byte_len = end;
    }

    /// Counts a record in the tree, and takes no other notice of it.
    pub(crate) fn skip(&mut self, inspected: &Inspected<'_>) {
        self.count(inspected.record, inspected.leaf);
    }

    fn push(&mut self, record: &Record, leaf: Hash, admitted: Admitted, ascending: bool) {
        let (header, offset, position) = (record.header, self.byte_len, self.tree.len());
        self.count(record, leaf);
        match admitted {
            Admitted::Ballot { sequence } => {
                let latest = &mut self.voters[header.author.index as usize];
                *latest = Latest { offset, position, sequence, posted: latest.posted + 1 };
                self.ballots += 1;
                self.turnout += u64::from(latest.posted == 1);
            }
            Admitted::Official(body) => {
                let id = record.id();
                let manifest = self.posts.first().map_or(id, |first| first.id);
                let after = TreeHead { manifest, size: self.tree.len(), root: self.tree.root() };
                self.posts.push(Post { header, id, body, after, ascending });
            }
        }
    }

    fn count(&mut self, record: &Record, leaf: Hash) {
        self.leaves.push(leaf);
        self.tree.push(leaf);
        self.byte_len += record.as_bytes().len() as u64;
    }

    /// Checks a record's file against its root, keeps a roll, and says whether the file ascends.
    fn read_file(
        &mut self,
        author: Party,
        body: &Body,
        archive: &dyn Archive,
        progress: &Progress,
    ) -> Result<bool, Error> {
        let Some(listing) = body.file() else { return Ok(true) };
        let file = FileName::Items(body.kind(), author);
        let (items, name) = (FlatItems::open(archive, file, *listing)?, format!("checking {file}"));
        if let Body::Roll(_) = body {
            let (mut roll, mut voters) = (reserve(listing.count)?, reserve(listing.count)?);
            let copy = |batch: ItemBatch<'_>| batch.bytes.as_chunks::<32>().0.to_vec();
            scan(progress.task(&name), &items, copy, |_, keys| {
                roll.extend(keys);
                Ok(())
            })?;
            voters.resize(roll.len(), Latest::default());
            (self.roll, self.voters) = (roll, voters);
            return Ok(self.roll.is_sorted_by(|earlier, later| earlier < later));
        }
        let (mut previous, mut ascending) = (None, true);
        scan_digests(progress.task(&name), &items, |&digest| {
            ascending &= previous.replace(digest) < Some(digest);
        })?;
        Ok(ascending)
    }

    /// What a checkpoint over the whole log says.
    pub(crate) fn head(&self) -> Option<TreeHead> {
        let manifest = self.posts.first()?.id;
        Some(TreeHead { manifest, size: self.tree.len(), root: self.tree.root() })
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

    /// The first record of a type, which for the administrator's types is the only one.
    pub(crate) fn sole(&self, kind: RecordType) -> Option<&Post> {
        self.posts_of(kind).next()
    }

    /// The list that a step posted.
    pub(crate) fn list(&self, step: usize) -> Option<(&Post, &StepOutcome)> {
        let post = self.posts_of(RecordType::List).nth(step)?;
        let Body::List(outcome) = &post.body else { return None };
        Some((post, outcome))
    }

    pub(crate) fn fingerprint(&self) -> Result<Fingerprint, Error> {
        self.sole(RecordType::Start).map(|start| start.id).ok_or_else(|| self.not_ready())
    }

    /// The context that a record of this type has now.
    pub(crate) fn context(&self, kind: RecordType) -> Hash {
        use RecordType::{Keys, Manifest, Roll, Start};
        let named = match kind {
            Manifest => None,
            Roll | Keys | Start => self.posts.first(),
            _ => self.sole(Start).or(self.posts.first()),
        };
        named.map_or(NONE, |post| *post.id.as_bytes())
    }

    /// What a record of this type and author acts on. The log must have reached its turn.
    pub(crate) fn parent(&self, kind: RecordType, author: Party) -> Hash {
        let output_before = |step: usize| match step.checked_sub(1) {
            None => self.sole(RecordType::Close).map(|close| close.after.root),
            Some(before) => self.list(before).map(|(post, _)| *post.id.as_bytes()),
        };
        let parent = match kind {
            RecordType::Gate => output_before(0),
            RecordType::List => output_before(self.shape().step_of(author)),
            RecordType::Open | RecordType::Release | RecordType::Result => {
                output_before(self.shape().steps())
            }
            _ => None,
        };
        parent.unwrap_or(NONE)
    }

    /// The header that this party's record of this type has now.
    pub(crate) fn header(&self, kind: RecordType, author: Party) -> RecordHeader {
        RecordHeader {
            kind,
            context: self.context(kind),
            author,
            parent: self.parent(kind, author),
        }
    }

    /// The wires of all auditors.
    pub(crate) fn wires(&self) -> u64 {
        u64::from(self.manifest().terms().tripwires) * self.shape().auditors as u64
    }

    /// The most bytes that an honest wire, list or result file can have.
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

    /// The most records that this log can ever have, once no more ballots can come.
    pub(crate) fn most_records(&self) -> Option<u64> {
        if let Some(result) = self.sole(RecordType::Result) {
            return Some(result.after.size);
        }
        let shape = self.shape();
        let (gates_opens_and_releases, lists, result) = (3 * shape.auditors, shape.steps(), 1);
        let aborts = shape.steps() + 2;
        let steps = gates_opens_and_releases + lists + result + aborts;
        Some(self.sole(RecordType::Close)?.after.size + steps as u64)
    }

    /// What a `start` record lists.
    pub(crate) fn setup_ids(&self) -> Vec<RecordId> {
        let keys = self.shape().mixers().map(|mixer| self.post(RecordType::Keys, mixer));
        let setup = [self.posts.first(), self.sole(RecordType::Roll)].into_iter().chain(keys);
        setup.flatten().map(|post| post.id).collect()
    }

    /// The steps of the current phase that are still due, whether or not anyone has aborted.
    pub(crate) fn due(&self) -> Vec<(RecordType, Party)> {
        use RecordType::*;
        let administrator = |kind| vec![(kind, Party::ADMINISTRATOR)];
        let Some(shape) = self.try_manifest().map(crate::Manifest::shape) else {
            return administrator(Manifest);
        };
        let auditors = |kind| shape.auditors().map(|auditor| (kind, auditor)).collect::<Vec<_>>();
        let keys = shape.mixers().map(|mixer| (Keys, mixer));
        let setup = [(Roll, Party::AUTHORITY)].into_iter().chain(keys).collect();
        let gates = if shape.gated { auditors(Gate) } else { Vec::new() };
        let mut phases =
            [setup, administrator(Start), auditors(Wires), administrator(Close), gates]
                .into_iter()
                .chain(shape.mixers().map(|mixer| vec![(List, mixer)]))
                .chain([auditors(Open), auditors(Release), administrator(Result)]);
        let unfilled = phases.find_map(|mut steps: Vec<_>| {
            steps.retain(|&(kind, author)| self.post(kind, author).is_none());
            (!steps.is_empty()).then_some(steps)
        });
        unfilled.unwrap_or_default()
    }

    pub(crate) fn waiting(&self) -> Waiting {
        let aborted = self.posts.iter().filter_map(|post| match &post.body {
            Body::Abort(reason) => {
                Some(Aborted { party: post.header.author, reason: reason.clone() })
            }
            _ => None,
        });
        let awaited = |(record, party)| Awaited { party, record, cosignature: false };
        Waiting {
            awaited: self.due().into_iter().map(awaited).collect(),
            aborted: aborted.collect(),
        }
    }

    pub(crate) fn not_ready(&self) -> Error {
        Error::NotReady(self.waiting())
    }

    pub(crate) fn raw_key(&self, owner: Party, key_use: KeyUse) -> Option<&[u8]> {
        let Body::Keys(keys) = &self.post(RecordType::Keys, owner)?.body else { return None };
        keys.chunks(self.shape().suite.public_key_len()).nth(key_use as usize)
    }

    pub(crate) fn layer(&self, number: u16) -> Result<Layer, Error> {
        let (shape, election) = (self.shape(), self.fingerprint()?);
        let (owners, key_use): (Vec<Party>, _) = match usize::from(number).checked_sub(1) {
            None => (shape.auditors().collect(), KeyUse::Gate),
            Some(step) if step < shape.steps() => (vec![shape.mixer(step)], KeyUse::Mixing),
            Some(_) => (shape.auditors().collect(), KeyUse::Repetition),
        };
        let key = |owner| {
            let raw = self.raw_key(owner, key_use).unwrap_or_default();
            PublicKey::from_raw(shape.suite, raw)
                .map_err(|error| Error::damaged(FileName::Log, error))
        };
        Layer::new(election, number, owners.into_iter().map(key).collect::<Result<_, _>>()?)
    }

    /// The key of a joint layer, from the secret that each auditor posted in a record of this type.
    pub(crate) fn joint_key(&self, kind: RecordType, layer: u16) -> Result<LayerKey, Error> {
        let key = |auditor| match self.post(kind, auditor).map(|post| &post.body) {
            Some(Body::Gate(secret) | Body::Release(secret)) => {
                Ok(SecretKey::from_secret(self.shape().suite, secret))
            }
            _ => Err(self.not_ready()),
        };
        let keys = self.shape().auditors().map(key).collect::<Result<_, _>>()?;
        LayerKey::new(self.fingerprint()?, layer, keys)
    }

    /// The layers of a ballot, or without the gate those of a wire.
    pub(crate) fn route(&self, with_gate: bool) -> Result<Route, Error> {
        let shape = self.shape();
        let first = if with_gate && shape.gated { GATE } else { OnionShape::layer_of(0) };
        let layers = (first..=OnionShape::layer_of(shape.steps())).map(|number| self.layer(number));
        Route::new(layers.collect::<Result<_, _>>()?, shape.message_len)
    }
}

impl Post {
    /// Opens the file that goes with this record.
    pub(crate) fn items<'a>(&self, archive: &'a dyn Archive) -> Result<FlatItems<'a>, Error> {
        let listing = self.body.file().expect("only records with a file are asked for one");
        FlatItems::open(archive, FileName::Items(self.header.kind, self.header.author), *listing)
    }
}
