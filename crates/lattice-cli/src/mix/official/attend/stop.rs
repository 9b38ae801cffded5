//! Which errors `attend` waits out, and which end it.

use tripwire_mixnet::audit::{Fault, Waiting};
use tripwire_mixnet::{Error, Misuse};

use crate::failure::{Failure, Status};

pub(super) enum Stop {
    /// It may well be put right without this official.
    Passing(String),
    /// Others must act first.
    Early(Waiting),
    Final(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Final(failure)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        use Misuse::{ClosedEarly, InGrace, LowTurnout, NoElection, NotMissing, NotSummoned};
        let advice = match &error {
            Error::Conflict(_) | Error::Suspended(_) => {
                "\nYour keys are kept. If the board cannot be put right, run `lattice mix abort`."
            }
            Error::Blame(_) => {
                let text =
                    format!("{error}\nTell the other officials, and run `lattice mix abort`.");
                return Self::Final(Failure::from(error).saying(text));
            }
            Error::Storage(fault) if fault.is_system_fault() => "",
            Error::NotReady(waiting) => return Self::Early(waiting.clone()),
            Error::Network(_) | Error::Damaged(_) => "",
            // The log has moved on, or two clocks differ.
            Error::Refused(
                Fault::Phase | Fault::Context | Fault::EarlyClose | Fault::ForeignParent,
            )
            | Error::Invalid(NoElection { .. } | Misuse::Corrected | ClosedEarly { .. })
            | Error::Invalid(Misuse::StillOpen { .. } | LowTurnout { .. } | Misuse::Ended(_))
            | Error::Invalid(NotMissing(_) | NotSummoned(_) | InGrace { .. })
            | Error::Invalid(
                Misuse::TooLateToStart
                | Misuse::Withheld(..)
                | Misuse::TooManyDealers(_)
                | Misuse::Rejected(_),
            )
            | Error::Halted(_) => "",
            _ => return Self::Final(error.into()),
        };
        Self::Passing(format!("{error}{advice}"))
    }
}

/// A file that a person may be editing, or that a stranger has sent.
pub(super) fn passing(failure: Failure) -> Stop {
    Stop::Passing(failure.to_string())
}

/// For an abort that the board does not show.
pub(super) fn aborted() -> Failure {
    Failure::new(
        Status::Unfinished,
        "the election is aborted, and this official has halted; a new election needs new state directories",
    )
}
