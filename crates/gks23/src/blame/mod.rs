//! Identifiable abort: finds out who spoiled a signature.
//!
//! Signing defers every proof that protects no secret. When [`Round2::combine`] fails, the signers
//! run up to three more steps, each with **authenticated senders, and the same messages for all**
//! (see [`Round::echo`](crate::Round::echo)). The relay that carried the two rounds is not enough.
//!
//! | State | Each signer shows | It names |
//! |---|---|---|
//! | [`Testimonies`] | The signed hash of every message that it got, and the signature if it has one | Whoever signed two messages for one round |
//! | [`Defences`] | Its second message, commitments to its pads, and proofs about its nonce and share | Whoever fails a proof |
//! | [`Disclosures`] | The seeds of a pad on which two signers differ | Whoever committed to another pad |
//!
//! A signer whose own run succeeded, or that lacks a second message, testifies too. Blame ends with
//! a valid signature, with a cheater's name, or with a silent party reported as missing. A combiner
//! sends the signers its [`Round2::accusation`] first.
//!
//! Testimonies and disclosures convict whether or not all have received the same. So send each to
//! every signer directly as well, if one silent party can stop your broadcast.
//!
//! [`Round2::accusation`]: crate::sign::Round2::accusation
//! [`Round2::combine`]: crate::sign::Round2::combine

mod accusation;
mod defence;
mod disclosure;
mod testimony;
#[cfg(test)]
mod tests;

pub use defence::Defences;
pub use disclosure::Disclosures;
use lattice_wire::PartyId;
pub use testimony::{Testimonies, testimony_after_closing};

use crate::{Fault, Signature};

/// How a step of blame ends, unless that is with an error.
#[derive(Debug)]
pub enum Progress<Next> {
    /// There is a valid signature after all, so the run is over.
    Signed {
        /// The signature.
        signature: Signature,
        /// Those who were nonetheless seen to cheat, as by sending one signer a wrong share.
        culprits: Vec<(PartyId, Fault)>,
    },
    /// Another step is needed.
    Continue(Next),
}
