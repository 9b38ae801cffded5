//! The log's first step, in which each validator posts its checkpoint of release 0.1.0, or none.

use std::collections::BTreeMap;

use lattice_wire::PartyId;

use super::step::{Awaited, Kind, Now, OpenStep, Tries};
use crate::Step;
use crate::net::codec::{Field, fields};
use crate::net::released::{History, Released};
use crate::net::terms::{Terms, witnesses};

#[derive(Clone)]
pub(in crate::net) struct Import {
    pub(super) tries: Tries,
    pub(super) posts: BTreeMap<PartyId, Option<History>>,
}

fields!(Import: tries, posts);

impl Import {
    pub(super) fn new(now: Now) -> Self {
        Self { tries: Tries::new(now), posts: BTreeMap::new() }
    }

    pub(super) fn step<'a>(&'a self, terms: &'a Terms) -> OpenStep<'a> {
        let silent = terms.committee.members().filter(|party| !self.posts.contains_key(party));
        OpenStep::new(
            (Kind::Import, 0, Step::KEY_GENERATION),
            terms,
            &self.tries,
            Awaited::all(silent),
        )
    }

    /// `None` if the post is invalid.
    pub(in crate::net) fn read(terms: &Terms, contents: &[u8]) -> Option<Option<History>> {
        let Some(released) = Option::<Released>::decode(contents).ok()? else { return Some(None) };
        let roster = terms.members.roster();
        released.is_signed(roster).then(|| released.history(roster).ok()).flatten().map(Some)
    }

    /// An earlier run of this roster signed checkpoints too. So only the key that most posts share
    /// counts, and only if an honest validator is among them.
    pub(super) fn into_history(self, terms: &Terms) -> Option<History> {
        let posts = Vec::from_iter(self.posts.into_values().flatten());
        let sharing = |post: &History| posts.iter().filter(|other| other.key == post.key).count();
        let credible = posts.iter().filter(|post| sharing(post) >= witnesses(&terms.committee));
        let age = |post: &History| (post.last_result(), post.unfinished.len(), post.blamed.len());
        credible.max_by_key(|post| (sharing(post), age(post))).cloned()
    }
}
