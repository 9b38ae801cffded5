//! Errors, with the faults, steps and proofs that they name.

use std::fmt;

use lattice_wire::{Abort, DecodeError, Kind, PartyId};

/// Why a call failed. Only [`Abort::Cheated`] is held against anyone.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The caller's own mistake.
    #[error(transparent)]
    Misuse(#[from] Misuse),
    /// Other parties were silent, or cheated.
    #[error(transparent)]
    Aborted(#[from] Abort<Fault>),
    /// A message is not this sender's for this step of this run. That may be the network's doing,
    /// so the message is dropped, and the round still waits for the right one.
    #[error("{step}: a message from {sender} was dropped, because {reason}")]
    #[non_exhaustive]
    Stray {
        /// The step that was waiting.
        step: Step,
        /// Who the message was said to come from.
        sender: PartyId,
        /// What is wrong with it.
        reason: StrayReason,
    },
    /// Every signer answered, but the answers make no signature. [`blame`](crate::blame) finds out
    /// whose fault that is.
    #[error("the signers' messages do not combine into a valid signature")]
    Spoiled,
    /// The signature is not valid for this key and message.
    #[error("the signature is not valid for this key and message")]
    BadSignature,
    /// Neither the share nor its ledger says that all parties confirmed the key. See
    /// [`KeyShare::confirm`](crate::KeyShare::confirm).
    #[error("the key was never confirmed by all parties, so this share does not sign")]
    Unconfirmed,
    /// The ledger has bound this run to other first messages, or no longer holds it. The signer was
    /// resumed from a snapshot, its ledger was replaced, or 128 later runs have begun.
    #[error(
        "the ledger no longer has this run open, so answering could reuse a nonce; start a new run"
    )]
    StaleRun,
    /// The ledger refused, because the budget is spent or the run has been started before, or it
    /// or a share's file could not be read or written.
    #[error(transparent)]
    Ledger(#[from] lattice_store::Error),
    /// Our own [`Notary`](crate::sign::Notary) could not sign.
    #[error("the notary could not sign: {0}")]
    Notary(#[source] signature::Error),
}

impl Error {
    /// The parties that are shown to have cheated, in order and each once.
    pub fn culprits(&self) -> Vec<PartyId> {
        match self {
            Self::Aborted(abort) => abort.culprits(),
            _ => Vec::new(),
        }
    }
}

/// A call that cannot be right, whatever the other parties do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the mistake is")]
pub enum Misuse {
    #[error("{name:?} is not {what}; choose from {}", choices.join(", "))]
    UnknownName { name: String, what: &'static str, choices: &'static [&'static str] },
    #[error(
        "{threshold} of {parties} is not allowed: the threshold must be from 2 to the number of \
         parties, and that at most {most}"
    )]
    Threshold { threshold: u16, parties: u16, most: u16 },
    #[error("the {ring} ring is not secure for {threshold} of {parties} with the budget {budget}")]
    InsecureRing { ring: &'static str, threshold: u16, parties: u16, budget: &'static str },
    #[error("{party} is not one of parties 1 to {parties}")]
    UnknownParty { party: PartyId, parties: u16 },
    #[error("{parties} parties need as many different identities, not {given} ({distinct} differ)")]
    Identities { parties: u16, given: usize, distinct: usize },
    #[error("this key needs exactly {needed} signers, not {given}")]
    SignerCount { needed: u16, given: usize },
    #[error("there are no signers")]
    NoSigners,
    #[error("{0} is among the signers twice")]
    RepeatedSigner(PartyId),
    #[error("{0} is not among the signers")]
    NotASigner(PartyId),
    #[error("the share of {0} is of another key")]
    OtherKey(PartyId),
    #[error("the notary's signature has {len} bytes, above the limit of {limit}")]
    LongSignature { len: usize, limit: usize },
    #[error("the notary does not sign with the key that it holds for {0}")]
    OtherNotary(PartyId),
    #[error("only a signer takes part in blame; a combiner sends it an accusation")]
    CombinerInBlame,
    #[error("the accuser {0}")]
    FalseAccusation(Fault),
    #[error("key generation needs every party of the roster")]
    PartialRoster,
    #[error("the share is that of {owner}, but we are {me} in the roster")]
    OtherParty { owner: PartyId, me: PartyId },
    #[error(
        "we cannot join a run that began without this process; all parties must connect afresh"
    )]
    JoinedLate,
    #[error(
        "the topic {topic:?} has had its run on this network; each attempt needs a new topic, the \
         same for all parties"
    )]
    UsedTopic { topic: String },
}

/// Why a message was [dropped](Error::Stray).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the reason is")]
pub enum StrayReason {
    #[error(transparent)]
    Unreadable(#[from] DecodeError),
    #[error("it names another sender")]
    OtherSender,
    #[error("it is for another key, message or run, or follows other messages than ours")]
    OtherRun,
    #[error("that party sends nothing in this step")]
    NotASender,
    #[error("it does not bear that party's signature")]
    Unsigned,
    #[error("its counts are not that party's message to us")]
    ForgedCounts,
    #[error("it has a count that we never gave")]
    RaisedCount,
}

/// What a cheater did.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the fault is")]
pub enum Fault {
    #[error("sent a malformed message: {0}")]
    Malformed(String),
    #[error("sent two different messages for one step")]
    TwoMessages,
    #[error("opened a value that it had not committed to")]
    BrokenCommitment,
    #[error("gave a wrong opening of a share commitment")]
    BadOpening,
    #[error("failed to prove {0}")]
    BadProof(ProofKind),
    #[error("opened its nonce commitment with randomness that is too long")]
    LongBlinding,
    #[error("answered for other first messages than those it had received")]
    WrongView,
    #[error("showed evidence that does not verify")]
    FalseEvidence,
    #[error("committed to a wrong pad")]
    FalsePad,
}

impl From<DecodeError> for Fault {
    fn from(error: DecodeError) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// What a non-interactive zero-knowledge (NIZK) proof shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[doc(alias = "NIZK")]
pub enum ProofKind {
    /// A dealer's piece of the decryption key is short, and is what it has shared.
    Key,
    /// A dealer's shares lie on one polynomial of degree below the threshold.
    Degree,
    /// A party can open the commitment to its share.
    Opening,
    /// A ciphertext holds a short piece of the signing key, which matches its public half.
    Piece,
    /// A nonce was encrypted with short randomness.
    Encryption,
    /// A ciphertext holds a short nonce, which matches its commitment.
    Nonce,
    /// A decryption share was made with the right key share, pads and flooding.
    Decryption,
}

impl ProofKind {
    /// The name that is hashed, and what the prover claims.
    pub(crate) fn name_and_claim(self) -> (&'static str, &'static str) {
        match self {
            Self::Key => ("key", "it shared a short decryption key"),
            Self::Degree => ("deg", "its shares lie on one polynomial of the right degree"),
            Self::Opening => ("open", "it holds its share"),
            Self::Piece => ("piece", "it encrypted a short piece of the signing key"),
            Self::Encryption => ("enc", "it encrypted with short randomness"),
            Self::Nonce => ("nonce", "it encrypted the short nonce to which it had committed"),
            Self::Decryption => ("dec", "its decryption share is right"),
        }
    }
}

impl fmt::Display for ProofKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "that {}", self.name_and_claim().1)
    }
}

macro_rules! steps {
    ($($(#[$doc:meta])* $step:ident = $name:literal,)+) => {
        /// One kind of message, and the exchange that carries it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
        #[non_exhaustive]
        pub enum Step {
            $($(#[$doc])* $step,)+
        }

        impl Step {
            /// The name that errors use. A message's kind is `gks23` and this name.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$step => $name,)+
                }
            }

            pub(crate) fn kind(self) -> Kind {
                match self {
                    $(Self::$step => const { Kind::new(concat!("gks23 ", $name)) },)+
                }
            }
        }
    };
}

steps! {
    /// Key generation by coin toss: the hash of a party's toss.
    TossHash = "toss hash",
    /// Key generation by coin toss: the toss.
    Toss = "toss",
    /// Key generation: the hash of a party's public pieces.
    Commitment = "key commitment",
    /// Key generation: those pieces, and commitments to the shares of the decryption key.
    Dealing = "dealing",
    /// Key generation: the private opening of one share, sent beside the dealing.
    Opening = "share opening",
    /// Key generation: the dealers whose openings were wrong.
    Complaints = "complaints",
    /// Key generation: an accused dealer's openings, in public.
    Answers = "answers",
    /// Key generation: an encrypted piece of the signing key.
    Piece = "key piece",
    /// Key generation: a party has stored its share.
    Confirmation = "confirmation",
    /// Signing: an encrypted nonce and its commitment.
    Round1 = "round 1",
    /// Signing: a decryption share.
    Round2 = "round 2",
    /// Blame: what a signer has received.
    Testimony = "testimony",
    /// Blame: the proofs that signing defers.
    Defence = "defence",
    /// Blame: the seeds of a disputed pad.
    Disclosure = "disclosure",
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
