//! An election's errors as a board's, and back.

use bulletin_board::{Cause, Refusal};
use lattice_wire::DecodeError;
use lattice_wire::merkle::Hash;

use crate::audit::{Blame, Fault};
use crate::{Checkpoint, Conflict, Error, Misuse, NetworkFault};

/// The faults for which a board refuses a record, with their codes over HTTP.
const CODES: [(Fault, &str); 19] = [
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
    (Fault::Amendment, "amendment"),
    (Fault::Share, "share"),
    (Fault::TooManyDealers, "too_many_dealers"),
];

#[cfg(feature = "net")]
pub(crate) fn refusal(fault: Fault) -> Refusal {
    let code = CODES.iter().find(|&&(listed, _)| listed == fault);
    Refusal::rule(code.map_or("other", |&(_, code)| code), fault)
}

/// An answer that neither helps nor proves anything against the board.
pub(crate) fn garbled(what: &'static str) -> Error {
    NetworkFault::Inconsistent(what).into()
}

pub(crate) fn malformed(error: DecodeError) -> Error {
    NetworkFault::Malformed(error).into()
}

impl From<bulletin_board::Error> for Error {
    fn from(error: bulletin_board::Error) -> Self {
        use bulletin_board::Error as Board;
        match error {
            Board::Refused(refusal) => refused(refusal),
            Board::Usage(mistake) => Misuse::Request(mistake).into(),
            Board::Storage(error) => Self::Storage(error),
            Board::Conflict(found) => conflict(*found).unwrap_or_else(malformed),
            other => NetworkFault::Request(other).into(),
        }
    }
}

fn refused(refusal: Refusal) -> Error {
    match &refusal.cause {
        Cause::Rule(code) => match CODES.iter().find(|(_, listed)| listed == code) {
            Some(&(fault, _)) => Error::Refused(fault),
            None => Misuse::Rejected(refusal).into(),
        },
        Cause::WrongFile => Error::damaged("the file", refusal.reason),
        Cause::TooLarge | Cause::BadRequest | Cause::OutOfStep => Misuse::Rejected(refusal).into(),
        _ => NetworkFault::Unable(refusal).into(),
    }
}

fn conflict(found: bulletin_board::Conflict) -> Result<Error, DecodeError> {
    let (held, shown) = (Checkpoint::from_note(found.held)?, Checkpoint::from_note(found.shown)?);
    let fault = if shown.size() < held.size() { Fault::Truncation } else { Fault::Fork };
    let proof = found.proof.map(|proof| [vec![proof.old_root], proof.path].concat());
    Ok(Error::conflict(held.blame_with(&shown, fault), &[held, shown], proof.unwrap_or_default()))
}

impl Conflict {
    /// The checkpoint that this party held, and then the one that the board shows. There is only
    /// the second if an official's receipt holds the first.
    pub fn checkpoints(&self) -> Vec<Checkpoint> {
        self.notes.iter().cloned().flat_map(Checkpoint::from_note).collect()
    }
}

impl Error {
    pub(crate) fn conflict(blame: Blame, signed: &[Checkpoint], proof: Vec<Hash>) -> Self {
        tracing::warn!(fault = %blame.fault, "the board's checkpoints conflict");
        let notes = signed.iter().map(Checkpoint::to_note).collect();
        Self::Conflict(Box::new(Conflict { blame, proof, saved: None, notes }))
    }
}
