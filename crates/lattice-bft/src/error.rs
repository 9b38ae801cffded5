//! Why a replica stops, and why a light client refuses.

use lattice_wire::DecodeError;

/// Why a replica cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// A read or write failed. Nothing that depended on it was sent.
    #[error(transparent)]
    Store(#[from] lattice_store::Error),
    /// The links cannot be set up.
    #[error(transparent)]
    Net(#[from] lattice_net::Error),
    /// A file of the log is not what we wrote.
    #[error(
        "{file} is damaged: {cause}; move the folder `log` away, and it is fetched from the peers"
    )]
    Damaged { file: String, cause: DecodeError },
    /// Quorums signed blocks that contradict each other.
    #[error(
        "the log has forked at height {height}, so a third of its members or more are corrupt or \
         were restored; both certificates are in log/fork-{height}"
    )]
    Fork { height: u64 },
    /// The application is not deterministic, or the members run different ones.
    #[error("the members decided block {height}, which does not follow from our state")]
    Diverged { height: u64 },
    #[error("a log has 1 to {limit} members, but the roster has {count}")]
    TooManyMembers { count: usize, limit: usize },
    /// The replica was used after an error.
    #[error("the replica has stopped after an earlier error")]
    Stopped,
}

/// Why a certificate or a handover proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Refusal {
    #[error("it belongs to another chain")]
    OtherChain,
    #[error(
        "it is signed by other members than those that we know for height {height} \
         (the roster is wrong, or a handover is missing)"
    )]
    OtherMembers { height: u64 },
    #[error("it has {found} signatures, but a quorum is {quorum}")]
    TooFewSigners { found: usize, quorum: usize },
    #[error("party {0} is no member, signs twice or is out of order")]
    BadSigner(u16),
    #[error("the signature of party {0} is wrong")]
    BadSignature(u16),
    #[error("the result is not among those that the header certifies")]
    NotIncluded,
    #[error("the header does not hand over to these members")]
    NotHandedOver,
    #[error("it is not later than the handover before")]
    OutOfOrder,
}
