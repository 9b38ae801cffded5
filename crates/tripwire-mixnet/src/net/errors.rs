//! An election's errors as a board's, and back.

use std::fmt;

use bulletin_board::{Cause, Refusal};
use lattice_wire::DecodeError;

use super::Conflict;
use crate::audit::Fault;
use crate::{Checkpoint, Error};

/// The faults for which a board refuses a record, with their codes over HTTP.
const CODES: [(Fault, &str); 16] = [
    (Fault::Signature, "signature"),
    (Fault::Context, "context"),
    (Fault::Author, "author"),
    (Fault::Phase, "phase"),
    (Fault::Malformed, "malformed"),
    (Fault::Repeated, "repeated"),
    (Fault::TwoRecords, "two_records"),
    (Fault::ForeignParent, "foreign_parent"),
    (Fault::DuplicateKey, "duplicate_key"),
    (Fault::NotOnRoll, "not_on_roll"),
    (Fault::Sequence, "sequence"),
    (Fault::Cap, "cap"),
    (Fault::TooFewBallots, "too_few_ballots"),
    (Fault::EarlyClose, "early_close"),
    (Fault::EarlyBallot, "early_ballot"),
    (Fault::LateBallot, "late_ballot"),
];

pub(super) fn refusal(fault: Fault) -> Refusal {
    let code = CODES.iter().find(|&&(listed, _)| listed == fault);
    Refusal::rule(code.map_or("other", |&(_, code)| code), fault)
}

/// An answer that neither helps nor proves anything against the board.
pub(super) fn garbled(what: impl fmt::Display) -> Error {
    Error::Network(format!("the board, or the way to it, is faulty: {what}"))
}

/// A failure of the board's own storage.
pub(super) fn storage(error: Error) -> bulletin_board::Error {
    match error {
        Error::Storage(error) => error.into(),
        other => lattice_store::Error::from(DecodeError::invalid(other.to_string())).into(),
    }
}

impl From<bulletin_board::Error> for Error {
    fn from(error: bulletin_board::Error) -> Self {
        use bulletin_board::Error as Board;
        match error {
            Board::Refused(refusal) => refused(&refusal),
            Board::Usage(mistake) => Self::Invalid(mistake.to_string()),
            Board::Storage(error) => Self::Storage(error),
            Board::Conflict(found) => conflict(*found).unwrap_or_else(garbled),
            other => Self::Network(other.to_string()),
        }
    }
}

fn refused(Refusal { cause, reason }: &Refusal) -> Error {
    let explained = format!("the board refuses it: {reason}");
    match cause {
        Cause::Rule(code) => match CODES.iter().find(|(_, listed)| listed == code) {
            Some(&(fault, _)) => Error::Refused(fault),
            None => Error::Invalid(explained),
        },
        Cause::WrongFile => Error::damaged("the file", reason),
        Cause::TooLarge => Error::invalid(format!("the board refuses it as too large: {reason}")),
        Cause::TooSlow => Error::Network(format!("the board refuses it as too slow: {reason}")),
        Cause::BadRequest | Cause::OutOfStep => Error::Invalid(explained),
        Cause::DiskFull | Cause::Broken => Error::Network(reason.clone()),
        _ => Error::Network(explained),
    }
}

fn conflict(found: bulletin_board::Conflict) -> Result<Error, DecodeError> {
    let (held, shown) = (Checkpoint::from_note(found.held)?, Checkpoint::from_note(found.shown)?);
    let fault = if shown.size() < held.size() { Fault::Truncation } else { Fault::Fork };
    let proof = found.proof.map(|proof| [vec![proof.old_root], proof.path].concat());
    Ok(Error::Conflict(Box::new(Conflict { fault, held, shown, proof: proof.unwrap_or_default() })))
}
