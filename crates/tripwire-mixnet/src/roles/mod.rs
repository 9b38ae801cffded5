//! The parties of an election, without I/O.
//!
//! A step reads an [`Archive`](crate::archive::Archive), checks the log under rules 1 to 3, and
//! returns a signed [`Record`](crate::Record) for someone to post. A file that goes with the record
//! is written to the caller's writer. No step needs another role's secret or a network.
//!
//! [`Office`] puts the steps of any role behind one call, and [`Keyring`] is what it keeps on disk.
//! The many steps of an [`Administrator`] and an [`Auditor`] can also be taken one by one.
//! [`LocalElection`](crate::LocalElection) and the `lattice mix` commands both act through it.
//! These types keep no files, so they erase no stored key and save no ballot. `net::OfficialDir`
//! and `net::Wallet` do, and are what a real election should use.
//!
//! Each official is made for one [`Manifest::id`](crate::Manifest::id), and acts on no other log.
//! Under a [corrected](crate::Manifest::replacing) manifest, only an [`Office`] can act.
//! [`VerifyingKey::from_secret`](crate::VerifyingKey::from_secret) gives its key for that manifest.
//!
//! An official's [`Ledger`](lattice_store::Ledger) makes it safe to repeat a step after a crash:
//! it gives the same record, and refuses any other input or log. A ledger serves one election, and
//! must last exactly as long as the secrets beside it. It holds the latest checkpoint, which every
//! later log must extend. Proof of a fork, a truncation or a lost ballot suspends an official, who
//! can then only abort. Once it has aborted or seen an abort, it can only `open` and `abort`.

mod administrator;
mod amendment;
mod auditor;
mod authority;
mod conflicts;
mod duty;
mod holder;
mod journal;
mod keyring;
mod office;
mod official;
mod sealed;
mod step;
mod voter;

pub use administrator::Administrator;
pub use amendment::{Amendment, Change, Fate};
pub use auditor::{Auditor, AuditorSecrets};
pub use authority::Issued;
pub(crate) use authority::first_secret;
pub use duty::Duty;
pub use keyring::Keyring;
pub use office::Office;
pub use official::Official;
pub use sealed::{Disclosure, SealedBallot};
pub use step::{Contribution, Step};
pub use voter::{Election, LastBallot, Vote};

pub use crate::setup::credential::Credential;
