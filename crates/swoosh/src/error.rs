//! What can be wrong with a key. Making one and deriving with one cannot fail.

use lattice_wire::DecodeError;

/// Why some bytes are not a key. **Bytes that pass may still be a crafted key.**
///
/// [`Message::from_bytes`](lattice_wire::Message::from_bytes) gives these as a [`DecodeError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    #[error(
        "unreduced: coefficient {coefficient} of polynomial {polynomial} is not below the modulus \
         2^214 - 255"
    )]
    Unreduced { polynomial: usize, coefficient: usize },
    #[error("damaged: the seed does not match its fingerprint")]
    DamagedSeed,
    #[error("damaged, or not a secret key: a coefficient is not -1, 0 or 1")]
    NotTernary,
    /// The length is wrong.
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
