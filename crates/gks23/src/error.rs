use std::fmt;

use lattice_wire::{Abort, DecodeError, PartyId};

use crate::Step;

/// Why a call failed. Only [`Abort::Cheated`] is held against anyone.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The caller's own mistake.
    #[error("{0}")]
    Invalid(String),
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
        reason: String,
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
    /// could not be written.
    #[error(transparent)]
    Ledger(#[from] lattice_store::Error),
}

impl Error {
    /// The parties that are shown to have cheated, in order and each once.
    pub fn culprits(&self) -> Vec<PartyId> {
        match self {
            Self::Aborted(abort) => abort.culprits(),
            Self::Invalid(_)
            | Self::Stray { .. }
            | Self::Spoiled
            | Self::BadSignature
            | Self::Unconfirmed
            | Self::StaleRun
            | Self::Ledger(_) => Vec::new(),
        }
    }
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
    BadProof(Statement),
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

/// What a zero-knowledge proof shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Statement {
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

impl Statement {
    /// The name that is hashed.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Degree => "deg",
            Self::Opening => "open",
            Self::Piece => "piece",
            Self::Encryption => "enc",
            Self::Nonce => "nonce",
            Self::Decryption => "dec",
        }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Key => "that it shared a short decryption key",
            Self::Degree => "that its shares lie on one polynomial of the right degree",
            Self::Opening => "that it holds its share",
            Self::Piece => "that it encrypted a short piece of the signing key",
            Self::Encryption => "that it encrypted with short randomness",
            Self::Nonce => "that it encrypted the short nonce to which it had committed",
            Self::Decryption => "that its decryption share is right",
        })
    }
}
