//! The parties of one run, and the signatures that are bound to that run.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::sync::{Arc, Mutex, Weak};

use lattice_wire::{PartyId, RunId};

use crate::equivocation::Signable;
use crate::{Error, Fault, Identity, PeerFault, Roster, Signature, UsageError, lock};

/// One party's view of a run: who it is, who the others are, and which run. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Group {
    identity: Identity,
    roster: Roster,
    parties: Arc<[PartyId]>,
    me: PartyId,
    pub(crate) run: RunId,
    pub(crate) joined_late: bool,
    /// The latest round of each topic, so that a slip cannot make us sign one twice.
    rounds: Arc<Mutex<HashMap<String, LatestRound>>>,
}

/// Its number, and its turn while it lasts.
type LatestRound = (u64, Weak<()>);

/// A round's hold on its topic. Two rounds at once would take each other's messages, and blame
/// their senders.
pub(crate) type Turn = Arc<()>;

impl Group {
    /// For a [`Transport`](crate::Transport) of your own; a [`Network`](crate::Network) makes its
    /// group itself. All parties must pass the same `run`, which no earlier run had.
    ///
    /// Make one group for a run, and clone it: only clones know which rounds have been signed.
    pub fn new(
        identity: &Identity,
        roster: &Roster,
        parties: impl IntoIterator<Item = PartyId>,
        run: RunId,
    ) -> Result<Self, Error> {
        let parties: BTreeSet<PartyId> = parties.into_iter().collect();
        let key = identity.public();
        let me =
            roster.holder_of(key).ok_or_else(|| UsageError::KeyNotInRoster(key.fingerprint()))?;
        if let Some(&stranger) = parties.iter().find(|&&party| roster.member(party).is_none()) {
            return Err(UsageError::NotInRoster(stranger).into());
        }
        if !parties.contains(&me.party) {
            return Err(UsageError::NotInRun { party: me.party, name: me.name.clone() }.into());
        }
        let (identity, roster, me) = (identity.clone(), roster.clone(), me.party);
        Ok(Self {
            identity,
            roster,
            parties: parties.into_iter().collect(),
            me,
            run,
            joined_late: false,
            rounds: Arc::default(),
        })
    }

    /// Our own number. A party keeps its number in the roster when a run has only a subset.
    pub fn me(&self) -> PartyId {
        self.me
    }

    /// The parties of this run, in order, whether they are connected or not.
    pub fn parties(&self) -> &[PartyId] {
        &self.parties
    }

    /// The parties other than us.
    pub fn peers(&self) -> impl Iterator<Item = PartyId> + Clone + '_ {
        self.parties.iter().copied().filter(|&party| party != self.me)
    }

    /// The whole roster.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// The run's identifier.
    pub fn run(&self) -> RunId {
        self.run
    }

    /// See [`Network::joined_late`](crate::Network::joined_late).
    pub fn joined_late(&self) -> bool {
        self.joined_late
    }

    /// Signs a message as ours in this run. Each use takes a label of its own.
    pub fn sign(&self, label: &str, message: &[u8]) -> Signature {
        self.sign_digest(Signable::by_caller(label, message))
    }

    /// Whether a party of this run made the signature, with [`sign`](Self::sign).
    #[must_use]
    pub fn verifies(
        &self,
        signer: PartyId,
        label: &str,
        message: &[u8],
        signature: &Signature,
    ) -> bool {
        self.verifies_digest(signer, Signable::by_caller(label, message), signature)
    }

    pub(crate) fn sign_digest(&self, digest: Signable) -> Signature {
        self.identity.sign(&digest.text(self.run, self.me))
    }

    pub(crate) fn verifies_digest(
        &self,
        signer: PartyId,
        digest: Signable,
        signature: &Signature,
    ) -> bool {
        self.has(signer) && digest.is_signed(&self.roster, self.run, signer, signature)
    }

    pub(crate) fn has(&self, party: PartyId) -> bool {
        self.parties.binary_search(&party).is_ok()
    }

    pub(crate) fn check_peer(&self, party: PartyId) -> Result<(), UsageError> {
        if self.has(party) && party != self.me { Ok(()) } else { Err(UsageError::NotAPeer(party)) }
    }

    pub(crate) fn begin_round(&self, topic: &str, number: u64) -> Result<Turn, UsageError> {
        let mut rounds = lock(&self.rounds);
        if let Some(&(last, ref turn)) = rounds.get(topic) {
            if last >= number {
                return Err(UsageError::RoundOutOfOrder { topic: topic.to_owned(), number, last });
            }
            if turn.strong_count() > 0 {
                return Err(UsageError::RoundUnderWay { topic: topic.to_owned(), number, last });
            }
        }
        let turn = Turn::default();
        rounds.insert(topic.to_owned(), (number, Arc::downgrade(&turn)));
        Ok(turn)
    }

    pub(crate) fn error(
        &self,
        step: impl Display,
        faults: impl IntoIterator<Item = (PartyId, Fault)>,
    ) -> Error {
        let name = |party| self.roster.member(party).map_or(String::new(), |it| it.name.clone());
        let named = |(party, fault)| PeerFault { party, name: name(party), fault };
        let mut faults: Vec<_> = faults.into_iter().map(named).collect();
        faults.sort_by_key(|fault| fault.party);
        Error::Peers { step: step.to_string(), faults }
    }
}
