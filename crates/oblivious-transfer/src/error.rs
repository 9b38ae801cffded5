use lattice_wire::DecodeError;

/// Why a message was refused. A refusal leaves a sender or receiver as it was.
///
/// These checks find accidents, not cheating: most changes to a message go unnoticed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The message is too short or too long for the call.
    #[error("an oblivious transfer message has {found} bytes, but {expected} were expected")]
    #[allow(missing_docs, reason = "the message says what the fields hold")]
    Length { expected: usize, found: usize },
    /// A setup message is of another kind or version, or holds a forbidden value.
    #[error("bad oblivious transfer message: {0}")]
    Decode(#[from] DecodeError),
    /// A setup message belongs to another mode, run, pair of parties, offer or batch.
    #[error("the two ends of an oblivious transfer disagree on the mode, the run or the parties")]
    Mismatch,
}

impl Error {
    pub(crate) fn check_length(message: &[u8], expected: usize) -> Result<(), Self> {
        let found = message.len();
        if found == expected { Ok(()) } else { Err(Self::Length { expected, found }) }
    }
}
