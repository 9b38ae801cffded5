//! What can be wrong with a key. Making one and proving one cannot fail.

use lattice_proof::Check;
use lattice_wire::DecodeError;

use crate::params::ParameterSet;

/// Why a key is refused.
///
/// [`Message::from_bytes`](lattice_wire::Message::from_bytes) gives these as a [`DecodeError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// The key was damaged or crafted. The field is the first check that its proof fails.
    #[error("its proof does not hold, so the key is damaged or crafted")]
    BadProof(Check),
    #[error("your key is of parameter set {ours} and the peer's of set {theirs}, which do not mix")]
    DifferentSets { ours: ParameterSet, theirs: ParameterSet },
    #[error(
        "unreduced: coefficient {coefficient} of polynomial {polynomial} is not below the modulus"
    )]
    Unreduced { polynomial: usize, coefficient: usize },
    #[error("damaged or crafted: polynomial {polynomial} has a run of zeros")]
    Zeroed { polynomial: usize },
    #[error("damaged: the seed does not match its fingerprint")]
    DamagedSeed,
    #[error("damaged, or not a secret key: a coefficient is not -1, 0 or 1")]
    NotTernary,
    /// The header or the length is wrong.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

impl From<Error> for DecodeError {
    fn from(error: Error) -> Self {
        match error {
            Error::Decode(error) => error,
            error => Self::invalid(error.to_string()),
        }
    }
}
