use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::sync::{Arc, Mutex, Weak};

use lattice_wire::{Blake3, PartyId, RunId, Transcript};

use crate::{Error, Fault, Identity, PeerFault, Roster, Signature, lock};

/// One party's place in a run: who it is, who the others are, and which run. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Group {
    identity: Identity,
    roster: Roster,
    parties: Arc<[PartyId]>,
    me: PartyId,
    run: RunId,
    pub(crate) joined_late: bool,
    /// The latest round of each topic, so that a slip cannot make us sign one twice.
    rounds: Arc<Mutex<HashMap<String, LatestRound>>>,
}

#[derive(Debug)]
struct LatestRound {
    number: u64,
    turn: Weak<()>,
}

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
        let me = roster.holder_of(identity.public()).ok_or_else(|| {
            let key = identity.public().fingerprint();
            Error::Invalid(format!("our key, {key}, is not in the roster"))
        })?;
        if let Some(stranger) = parties.iter().find(|&&party| roster.member(party).is_none()) {
            return Err(Error::Invalid(format!("the roster has no {stranger}")));
        }
        if !parties.contains(&me.party) {
            return Err(Error::Invalid(format!(
                "we are {} ({}), who is not in this run",
                me.party, me.name
            )));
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
        self.sign_statement(Statement::by_caller(label, message))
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
        self.verifies_statement(signer, Statement::by_caller(label, message), signature)
    }

    pub(crate) fn sign_statement(&self, statement: Statement) -> Signature {
        self.identity.sign(&statement.text(self.run, self.me))
    }

    pub(crate) fn verifies_statement(
        &self,
        signer: PartyId,
        statement: Statement,
        signature: &Signature,
    ) -> bool {
        self.has(signer) && statement.is_signed(&self.roster, self.run, signer, signature)
    }

    pub(crate) fn with_run(self, run: RunId) -> Self {
        Self { run, ..self }
    }

    pub(crate) fn has(&self, party: PartyId) -> bool {
        self.parties.binary_search(&party).is_ok()
    }

    pub(crate) fn check_peer(&self, party: PartyId) -> Result<(), Error> {
        if self.has(party) && party != self.me {
            Ok(())
        } else {
            Err(Error::Invalid(format!("{party} is not one of our peers in this run")))
        }
    }

    pub(crate) fn begin_round(&self, topic: &str, number: u64) -> Result<Turn, Error> {
        let mut rounds = lock(&self.rounds);
        if let Some(LatestRound { number: last, turn }) = rounds.get(topic) {
            if *last >= number {
                return Err(Error::Invalid(format!(
                    "round {number} of {topic:?} cannot follow round {last}"
                )));
            }
            if turn.strong_count() > 0 {
                return Err(Error::Invalid(format!(
                    "round {number} of {topic:?} cannot begin until round {last} ends or is dropped"
                )));
            }
        }
        let turn = Turn::default();
        rounds.insert(topic.to_owned(), LatestRound { number, turn: Arc::downgrade(&turn) });
        Ok(turn)
    }

    pub(crate) fn error(
        &self,
        step: impl Display,
        faults: impl IntoIterator<Item = (PartyId, Fault)>,
    ) -> Error {
        let mut faults: Vec<_> =
            faults.into_iter().map(|(party, fault)| self.name(party, fault)).collect();
        faults.sort_by_key(|fault| fault.party);
        Error::Peers { step: step.to_string(), faults }
    }

    pub(crate) fn name(&self, party: PartyId, fault: Fault) -> PeerFault {
        let name = self.roster.member(party).map(|member| member.name.clone()).unwrap_or_default();
        PeerFault { party, name, fault }
    }
}

/// The digest of what a signature says, under a transcript label that tells its use.
#[derive(Clone, Copy)]
pub(crate) struct Statement(pub(crate) [u8; 32]);

impl Statement {
    fn by_caller(label: &str, message: &[u8]) -> Self {
        Self(Transcript::<Blake3>::new("lattice-net caller").field(label).field(message).digest())
    }

    fn text(self, run: RunId, signer: PartyId) -> Vec<u8> {
        [b"lattice-net signature 1", &run.as_bytes()[..], &signer.number().to_le_bytes(), &self.0]
            .concat()
    }

    pub(crate) fn is_signed(
        self,
        roster: &Roster,
        run: RunId,
        signer: PartyId,
        signature: &Signature,
    ) -> bool {
        let key = roster.member(signer).map(|member| &member.public);
        key.is_some_and(|key| key.verifies(&self.text(run, signer), signature.as_bytes()))
    }
}
