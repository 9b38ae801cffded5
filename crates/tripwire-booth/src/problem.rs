//! Failures, sorted by what a voter can do about them. `page/problems.js` has the words.

use std::fmt::Display;

use serde::Serialize;
use tripwire_mixnet::audit::Fault;
use tripwire_mixnet::{Error, Misuse, NetworkFault};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Kind {
    BrokenLink,
    OtherElection,
    OldElection,
    NotOnRoll,
    Replaced,
    Early,
    Late,
    Stopped,
    /// The voter has cast as many ballots as the terms allow.
    Cap,
    /// Another ballot of this voter counts.
    Overtaken,
    Busy,
    /// An answer that may be better next time.
    Faulty,
    /// The election's own records break a rule.
    Unsound,
    BadReceipt,
    /// Our own mistake.
    Bug,
}

#[derive(Debug, Serialize)]
pub(crate) struct Problem {
    pub(crate) kind: Kind,
    /// For whoever helps the voter.
    detail: String,
}

impl Kind {
    pub(crate) fn because(self, detail: impl Display) -> Problem {
        Problem { kind: self, detail: detail.to_string() }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Invalid(Misuse::NotOnRoll) => Kind::NotOnRoll,
            Error::Invalid(Misuse::ReplacedCredential) | Error::Refused(Fault::NotOnRoll) => {
                Kind::Replaced
            }
            Error::Invalid(Misuse::NoBooth) => Kind::OldElection,
            Error::Refused(Fault::EarlyBallot) => Kind::Early,
            Error::Refused(Fault::LateBallot) => Kind::Late,
            Error::Refused(Fault::Phase) => Kind::Stopped,
            Error::NotReady(waiting) if !waiting.aborted.is_empty() => Kind::Stopped,
            Error::NotReady(_) => Kind::OtherElection,
            Error::Superseded => Kind::Overtaken,
            Error::Network(NetworkFault::Unable(_)) => Kind::Busy,
            Error::Blame(_) | Error::Conflict(_) => Kind::Unsound,
            _ => Kind::Faulty,
        };
        kind.because(error)
    }
}
