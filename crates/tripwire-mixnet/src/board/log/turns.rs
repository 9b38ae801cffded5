//! Whose turn it is, and what the record of each turn must name.

use lattice_wire::merkle::Hash;

use super::{Log, Post};
use crate::board::record::{Body, NONE, RecordHeader};
use crate::error::{Aborted, Awaited, Waiting};
use crate::params::Seed;
use crate::{Error, Party, RecordId, RecordType};

impl Log {
    /// The context that a record of this type has now.
    pub(crate) fn context(&self, kind: RecordType) -> Hash {
        let named = match kind {
            RecordType::Manifest => None,
            _ if kind.is_setup() => self.posts.first(),
            _ => self.sole(RecordType::Start).or(self.posts.first()),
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
            // It gives a later roll's file a name of its own.
            RecordType::Roll if !self.retired.is_empty() => Some(self.context(kind)),
            RecordType::Gate => output_before(0),
            RecordType::List => output_before(self.shape().step_of(author)),
            RecordType::Open | RecordType::Release | RecordType::Result => {
                output_before(self.shape().steps())
            }
            _ => None,
        };
        parent.unwrap_or(NONE)
    }

    /// The parent that a logged record should have. Rule 1 has settled it for those of a recovery.
    pub(crate) fn right_parent(&self, post: &Post) -> Hash {
        match post.header.kind {
            RecordType::Summons | RecordType::Share | RecordType::Proxy => post.header.parent,
            kind => self.parent(kind, post.header.author),
        }
    }

    /// The header that this party's record with this body has now.
    pub(crate) fn header(&self, body: &Body, author: Party) -> RecordHeader {
        let (kind, dealer) = (body.kind(), self.dealer_of(body));
        let parent = match (kind, dealer) {
            (RecordType::Summons, Some(dealer)) => self.last_step_of(dealer),
            (RecordType::Proxy, Some(dealer)) => self.parent(RecordType::List, dealer),
            (_, Some(dealer)) => self.missing(dealer).map_or(NONE, |it| self.parent(it, dealer)),
            (_, None) => self.parent(kind, author),
        };
        let manifest = if let Body::Manifest(own) = body { own } else { self.manifest() };
        RecordHeader {
            version: manifest.terms().version(),
            kind,
            context: self.context(kind),
            author,
            parent,
        }
    }

    /// The mixer that a record of a recovery is about, if there is such a mixer.
    pub(crate) fn dealer_of(&self, body: &Body) -> Option<Party> {
        match body {
            Body::Summons(step) | Body::Proxy(step, _) => self.shape().try_mixer(*step),
            Body::Share(share) => self.shape().try_mixer(share.dealer),
            _ => None,
        }
    }

    /// The logged record that has the slot of this one.
    pub(crate) fn rival(&self, header: &RecordHeader, body: &Body) -> Option<&Post> {
        match body {
            Body::Manifest(_) => None,
            Body::Close | Body::Result(..) => self.sole(header.kind),
            Body::List(_) => self.list(self.shape().step_of(header.author)).map(|(post, _)| post),
            Body::Proxy(step, _) => self.list((*step).into()).map(|(post, _)| post),
            Body::Summons(step) => self.posts.iter().find(|post| {
                post.header.parent == header.parent
                    && matches!(post.body, Body::Summons(it) if it == *step)
            }),
            Body::Share(new) => self.shares().find_map(|(post, old)| {
                ((post.header.author, old.dealer, old.seed)
                    == (header.author, new.dealer, new.seed))
                    .then_some(post)
            }),
            Body::Amend { serial, .. } => self.amends.get(*serial as usize),
            _ => self.post(header.kind, header.author),
        }
    }

    /// Whether this party's step is done, by itself or by others in its place.
    pub(crate) fn is_filled(&self, kind: RecordType, party: Party) -> bool {
        use RecordType::{Close, Gate, List, Open, Release, Result};
        match kind {
            Close | Result => self.sole(kind).is_some(),
            List => self.list(self.shape().step_of(party)).is_some(),
            Gate | Open | Release => {
                Seed::behind(kind).iter().all(|&it| self.seed(party, it).is_some())
            }
            _ => self.post(kind, party).is_some(),
        }
    }

    /// The steps of the current phase that are still due, whether or not anyone has aborted.
    pub(crate) fn due(&self) -> Vec<(RecordType, Party)> {
        use RecordType::*;
        let Some(manifest) = self.try_manifest() else {
            return vec![(Manifest, Party::ADMINISTRATOR)];
        };
        let (terms, shape) = (manifest.terms(), manifest.shape());
        let auditors = |kind| shape.auditors().map(|auditor| (kind, auditor)).collect::<Vec<_>>();
        let mixers = |kind| shape.mixers().map(|mixer| (kind, mixer)).collect::<Vec<_>>();
        let dealers = |kind| if terms.recovery > 0 { mixers(kind) } else { Vec::new() };
        let closer = if terms.version() == 1 { Party::ADMINISTRATOR } else { Party::ANY_AUDITOR };
        let mut phases = [
            [vec![(Roll, Party::AUTHORITY)], mixers(Keys), dealers(Escrow)].concat(),
            vec![(Start, Party::ADMINISTRATOR)],
            [auditors(Wires), dealers(Deal)].concat(),
            vec![(Close, closer)],
            if shape.gated { auditors(Gate) } else { Vec::new() },
        ]
        .into_iter()
        .chain(shape.mixers().map(|mixer| vec![(List, mixer)]))
        .chain([auditors(Open), auditors(Release), vec![(Result, closer)]]);
        let unfilled = phases.find_map(|mut steps: Vec<_>| {
            steps.retain(|&(kind, author)| !self.is_filled(kind, author));
            (!steps.is_empty()).then_some(steps)
        });
        unfilled.unwrap_or_default()
    }

    /// Whether this party may post a record of this type now. For one of a recovery, that also
    /// depends on its dealer.
    pub(crate) fn is_in_turn(&self, kind: RecordType, author: Party) -> bool {
        use RecordType::*;
        let Some(manifest) = self.try_manifest() else { return kind == Manifest };
        let has = |kind| self.sole(kind).is_some();
        manifest.terms().lets(author.role, kind)
            && match kind {
                Abort => !self.shape().auditors().all(|auditor| self.is_filled(Release, auditor)),
                // Auditors may still open after an abort, or a cheating server could abort to stay hidden.
                _ if has(Abort) && kind != Open => false,
                Manifest => !has(Start),
                Amend => has(Start) && !has(Close),
                Summons | Share | Proxy => has(Close),
                Close | Result => self.due().first().is_some_and(|&(due, _)| due == kind),
                _ => self.due().contains(&(kind, author)),
            }
    }

    /// Whether every record is in that a ballot waits for, so that an absence before costs no vote.
    pub(crate) fn is_ready_for_ballots(&self) -> bool {
        let (terms, shape) = (self.manifest().terms(), self.shape());
        let deals = if terms.recovery > 0 { shape.steps() } else { 0 };
        let posted = |kind| self.posts_of(kind).count();
        terms.version() == 1
            || (posted(RecordType::Wires), posted(RecordType::Deal)) == (shape.auditors, deals)
    }

    /// The most records that this log can ever have, once no more ballots can come.
    pub(crate) fn most_records(&self) -> Option<u64> {
        if let Some(result) = self.sole(RecordType::Result) {
            return Some(result.after.size);
        }
        let (shape, threshold) = (self.shape(), usize::from(self.manifest().terms().recovery));
        let (gates_opens_and_releases, lists, result) = (3 * shape.auditors, shape.steps(), 1);
        let aborts = shape.steps() + 2;
        // A mixer has at most four records to be summoned for, and four seeds.
        let recovery =
            if threshold > 0 { 4 * (lists + (lists - threshold) * threshold) } else { 0 };
        let steps = gates_opens_and_releases + lists + result + aborts + recovery;
        Some(self.sole(RecordType::Close)?.after.size + steps as u64)
    }

    /// What a `start` record lists.
    pub(crate) fn setup_ids(&self) -> Vec<RecordId> {
        let of = |kind| self.shape().mixers().map(move |mixer| self.post(kind, mixer));
        let setup = [self.posts.first(), self.sole(RecordType::Roll)].into_iter();
        let setup = setup.chain(of(RecordType::Keys)).chain(of(RecordType::Escrow));
        setup.flatten().map(|post| post.id).collect()
    }

    pub(crate) fn waiting(&self) -> Waiting {
        let aborted = self.posts.iter().filter_map(|post| match &post.body {
            Body::Abort(reason) => {
                Some(Aborted { party: post.header.author, reason: reason.clone() })
            }
            _ => None,
        });
        let awaited = |(record, party)| match record {
            RecordType::List if self.seed(party, Seed::Mixing).is_some() => {
                Awaited { party: Party::ANY_AUDITOR, record: RecordType::Proxy, cosignature: false }
            }
            _ => Awaited { party, record, cosignature: false },
        };
        Waiting {
            awaited: self.due().into_iter().map(awaited).collect(),
            aborted: aborted.collect(),
        }
    }

    pub(crate) fn not_ready(&self) -> Error {
        Error::NotReady(self.waiting())
    }
}
