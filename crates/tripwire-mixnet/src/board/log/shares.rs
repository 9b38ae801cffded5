//! Who has been summoned, whose shares are public, and the seeds that they give.

use lattice_wire::merkle::Hash;

use super::{Log, Post};
use crate::board::record::{Body, NONE, Share};
use crate::params::Seed;
use crate::recovery::{Dealing, recover};
use crate::{Party, RecordId, RecordType, Role, Secret};

/// A seed that the first `k` of its shares give. It may be a wrong one.
pub(super) struct Recovered {
    dealer: Party,
    seed: Seed,
    secret: Secret,
    /// The last of those shares.
    id: RecordId,
}

impl Log {
    /// Notes the seed that the newest record completes, if it does.
    pub(super) fn recover(&mut self) {
        let Some(&Post { id, body: Body::Share(Share { dealer, seed, .. }), .. }) =
            self.posts.last()
        else {
            return;
        };
        let shape = self.shape();
        let alike = self.shares().filter(|(_, share)| (share.dealer, share.seed) == (dealer, seed));
        let shares: Vec<_> = alike
            .map(|(post, share)| (shape.step_of(post.header.author) as u16, &share.value))
            .collect();
        if shares.len() == usize::from(self.manifest().terms().recovery) {
            let (dealer, secret) = (shape.mixer(dealer.into()), recover(&shares));
            self.recovered.push(Recovered { dealer, seed, secret, id });
        }
    }

    pub(crate) fn shares(&self) -> impl Iterator<Item = (&Post, &Share)> {
        self.posts.iter().filter_map(|post| match &post.body {
            Body::Share(share) => Some((post, share)),
            _ => None,
        })
    }

    /// A seed that is public, with its owner's record or else the share that completed it.
    pub(crate) fn seed(&self, owner: Party, seed: Seed) -> Option<(&Secret, RecordId)> {
        let mut own = self.posts.iter().filter(|post| post.header.author == owner);
        let posted = own.find_map(|post| match (&post.body, seed) {
            (Body::Gate { secret, .. }, Seed::Gate) | (Body::Release(secret), Seed::Repetition) => {
                Some((secret, post.id))
            }
            (Body::Open(opening), Seed::Mixing) => Some((&opening.explicit, post.id)),
            (Body::Open(opening), Seed::Wires) => Some((&opening.wires, post.id)),
            _ => None,
        });
        posted.or(self.recovered_seed(owner, seed))
    }

    /// A seed that shares give. Its owner may have come back and posted another, so check both.
    pub(crate) fn recovered_seed(&self, owner: Party, seed: Seed) -> Option<(&Secret, RecordId)> {
        let found = self.recovered.iter().find(|it| (it.dealer, it.seed) == (owner, seed))?;
        Some((&found.secret, found.id))
    }

    pub(crate) fn is_recovered(&self, party: Party) -> bool {
        self.recovered.iter().any(|it| it.dealer == party)
    }

    /// Those of whom any share is in the log, in mixing order.
    pub(crate) fn shared_dealers(&self) -> Vec<Party> {
        let is_shared = |&(step, _): &(u16, Party)| self.shares().any(|(_, it)| it.dealer == step);
        (0..).zip(self.shape().mixers()).filter(is_shared).map(|(_, mixer)| mixer).collect()
    }

    /// Whether shares of all these distinct mixers may be public: the rest can still recover one
    /// another's, and keep an auditor and a server.
    pub(crate) fn may_share(&self, dealers: &[Party]) -> bool {
        let shape = self.shape();
        let of = |role| dealers.iter().filter(|dealer| dealer.role == role).count();
        dealers.len() + usize::from(self.manifest().terms().recovery) <= shape.steps()
            && of(Role::Auditor) < shape.auditors
            && of(Role::Server) < shape.servers
    }

    /// The record of this mixer that is due, and that recovery could stand in for.
    pub(crate) fn missing(&self, dealer: Party) -> Option<RecordType> {
        let (kind, _) = self.due().into_iter().find(|&(_, party)| party == dealer)?;
        let is_on = self.manifest().terms().recovery > 0 && self.sole(RecordType::Abort).is_none();
        (is_on && !self.missing_seeds(kind, dealer).is_empty()).then_some(kind)
    }

    /// The seeds behind this mixer's record of this type that are not public.
    pub(crate) fn missing_seeds(&self, kind: RecordType, dealer: Party) -> Vec<Seed> {
        Seed::behind(kind).iter().copied().filter(|&it| self.seed(dealer, it).is_none()).collect()
    }

    /// The parent of a summons: the mixer's last record of its own steps. Its summonses and shares
    /// do not count, or two mixers could summon each other for ever.
    pub(crate) fn last_step_of(&self, dealer: Party) -> Hash {
        use RecordType::{Deal, Gate, List, Open, Wires};
        let is_step = |post: &&Post| {
            post.header.author == dealer
                && matches!(post.header.kind, Wires | Deal | Gate | List | Open)
        };
        self.posts.iter().rfind(is_step).map_or(NONE, |post| *post.id.as_bytes())
    }

    /// The summons for this mixer that has not lapsed.
    pub(crate) fn summons(&self, dealer: Party) -> Option<&Post> {
        let parent = self.last_step_of(dealer);
        self.posts_of(RecordType::Summons).find(|post| post.header.parent == parent)
    }

    /// This mixer's deal, with the way to read it.
    pub(crate) fn deal(&self, dealer: Party) -> Option<(Dealing, &[u8])> {
        let Body::Deal(deal) = &self.post(RecordType::Deal, dealer)?.body else { return None };
        Some((Dealing { election: self.fingerprint().ok()?, shape: self.shape(), dealer }, deal))
    }

    /// Whether this is the very share that its dealer gave to `holder`.
    pub(crate) fn is_dealt(&self, holder: Party, Share { dealer, seed, value }: &Share) -> bool {
        let deal = self.shape().try_mixer(*dealer).and_then(|dealer| self.deal(dealer));
        deal.is_some_and(|(dealing, deal)| dealing.commits_to(deal, holder, *seed, value))
    }
}
