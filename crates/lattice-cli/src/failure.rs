//! Errors as the user sees them, and the exit statuses that go with them.

use std::collections::BTreeSet;
use std::fmt;
use std::io;
use std::path::Path;

use lattice_wire::PartyId;
use serde_json::{Map, Value};

/// The exit statuses. Other programs rely on these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Success = 0,
    /// A cryptographic check failed, or a party was blamed.
    CheckFailed = 1,
    /// Wrong usage or bad input.
    BadInput = 2,
    /// A network or disk fault, or a silent party.
    SystemFault = 3,
    /// The election is not finished yet.
    Unfinished = 4,
    /// An election breaks no rule, but a lead is narrow or an official's secrets were shared.
    Qualified = 5,
}

impl Status {
    /// A path that is missing, taken or of the wrong sort is the user's mistake, not the disk's.
    pub(crate) fn of_io(kind: io::ErrorKind) -> Self {
        let error = lattice_store::Error::from(io::Error::from(kind));
        if error.is_system_fault() { Self::SystemFault } else { Self::BadInput }
    }
}

/// Why a command stopped.
#[derive(Debug)]
pub(crate) struct Failure {
    status: Status,
    message: String,
    /// What `--json` prints besides `ok` and `error`.
    members: Map<String, Value>,
}

impl Failure {
    pub(crate) fn new(status: Status, message: impl fmt::Display) -> Self {
        Self { status, message: message.to_string(), members: Map::new() }
    }

    pub(crate) fn check(message: impl fmt::Display) -> Self {
        Self::new(Status::CheckFailed, message)
    }

    pub(crate) fn input(message: impl fmt::Display) -> Self {
        Self::new(Status::BadInput, message)
    }

    pub(crate) fn system(message: impl fmt::Display) -> Self {
        Self::new(Status::SystemFault, message)
    }

    pub(crate) fn io(path: &Path, error: &io::Error) -> Self {
        Self::new(Status::of_io(error.kind()), error).about(path.display())
    }

    /// Puts the file, flag or party that the message is about in front of it.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// The same failure in other words.
    pub(crate) fn saying(self, message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), ..self }
    }

    /// Lists the parties who were absent, silent or gone.
    pub(crate) fn missing(self, parties: impl IntoIterator<Item = PartyId>) -> Self {
        self.naming("missing", parties)
    }

    /// Lists the parties who are known to have cheated.
    pub(crate) fn cheaters(self, parties: impl IntoIterator<Item = PartyId>) -> Self {
        self.naming("cheaters", parties)
    }

    fn naming(self, member: &str, parties: impl IntoIterator<Item = PartyId>) -> Self {
        let numbers: BTreeSet<_> = parties.into_iter().map(|party| party.number()).collect();
        self.with(member, Value::from_iter(numbers))
    }

    /// Adds a member to the object that `--json` prints.
    pub(crate) fn with(mut self, member: &str, value: impl Into<Value>) -> Self {
        self.members.insert(member.to_owned(), value.into());
        self
    }

    pub(crate) fn to_json(&self) -> Map<String, Value> {
        let mut object = self.members.clone();
        object.insert("ok".to_owned(), false.into());
        object.insert("error".to_owned(), self.message.as_str().into());
        object
    }

    pub(crate) fn status(&self) -> Status {
        self.status
    }
}

impl From<lattice_store::Error> for Failure {
    fn from(error: lattice_store::Error) -> Self {
        if error.is_system_fault() { Self::system(error) } else { Self::input(error) }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
