//! The public-key infrastructure (PKI): who the parties are, and where.

mod address;
mod file;

use std::sync::Arc;

pub use address::Address;
use lattice_wire::{Blake3, DecodeError, Message, PartyId, Transcript};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::limits::quoted;
use crate::{Fingerprint, PublicIdentity};

/// The parties that may take part in runs, numbered from 1 in their order. Clones are cheap.
///
/// It parses from and prints as TOML:
///
/// ```toml
/// version = 1
///
/// [[party]]
/// name = "alice"
/// address = "alice.example.org:7000"
/// public = "TFRXSw9wdWJsaWMgaWRlbnRpdHk…"
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(alias = "PKI")]
pub struct Roster(Arc<Vec<Member>>);

/// One party of a roster.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its number.
    pub party: PartyId,
    /// What people call it.
    pub name: String,
    /// Where the others reach it.
    pub address: Address,
    /// The key that it must prove to hold.
    pub public: PublicIdentity,
    /// Its weight in leader elections, if the file gives one. The fingerprint does not cover it.
    pub stake: Option<u64>,
}

/// As `party 2 (bob)`.
impl std::fmt::Display for Member {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.party, self.name)
    }
}

impl Roster {
    /// The most parties in a roster.
    pub const MAX_PARTIES: usize = 2048;
    /// The most bytes of text that are parsed.
    pub const MAX_TEXT_LEN: usize = 16 << 20;

    /// An empty roster.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a party, and gives its number.
    ///
    /// A name is up to 64 letters, digits, inner spaces and `-_.@'`, and is not a number. No two
    /// parties share a key, an address, or a name in any letter case. Accents are stored composed
    /// (NFC), so that a name has the same bytes whichever system it was typed on.
    pub fn add(
        &mut self,
        name: &str,
        address: Address,
        public: PublicIdentity,
    ) -> Result<PartyId, RosterError> {
        let name: String = name.nfc().collect();
        check_name(&name)?;
        let lower_case = name.to_lowercase();
        for other in self.members() {
            let shared = [
                ("name", other.name.to_lowercase() == lower_case),
                ("address", other.address == address),
                ("key", other.public == public),
            ];
            if let Some(&(field, _)) = shared.iter().find(|(_, same)| *same) {
                let (party, holder) = (other.party, other.name.clone());
                return Err(RosterErrorKind::Duplicate { name, field, party, holder }.into());
            }
        }
        let party = PartyId::from_index(self.0.len())
            .filter(|party| party.index() < Self::MAX_PARTIES)
            .ok_or(RosterErrorKind::TooLarge { limit: Self::MAX_PARTIES, unit: "parties" })?;
        Arc::make_mut(&mut self.0).push(Member { party, name, address, public, stake: None });
        Ok(party)
    }

    /// The parties, in order.
    pub fn members(&self) -> &[Member] {
        &self.0
    }

    /// The party with this number.
    pub fn member(&self, party: PartyId) -> Option<&Member> {
        self.0.get(party.index())
    }

    /// The party with this name, in any letter case, or with this number.
    pub fn find(&self, name_or_number: &str) -> Option<&Member> {
        let wanted = name_or_number.trim().nfc().collect::<String>().to_lowercase();
        let matches = |member: &&Member| {
            member.name.to_lowercase() == wanted || wanted.parse() == Ok(member.party.number())
        };
        self.0.iter().find(matches)
    }

    /// The party that holds this key.
    pub fn holder_of(&self, public: &PublicIdentity) -> Option<&Member> {
        self.0.iter().find(|member| member.public == *public)
    }

    /// Covers every name, address and key, in order, and nothing of the file's layout or comments.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.transcript())
    }

    pub(crate) fn transcript(&self) -> Transcript<Blake3> {
        let mut transcript = Transcript::new("lattice-net roster");
        for member in self.members() {
            transcript
                .field(&member.name)
                .field(member.address.as_str())
                .field(member.public.to_bytes());
        }
        transcript
    }
}

/// Names reach terminals and lists of parties, and stand in for numbers.
fn check_name(name: &str) -> Result<(), RosterError> {
    let allowed = |c: char| c.is_alphanumeric() || is_combining_mark(c) || " -_.@'".contains(c);
    let why = if !(1..=64).contains(&name.chars().count()) {
        "must have 1 to 64 characters"
    } else if !name.chars().all(allowed)
        || name.trim() != name
        || name.starts_with(is_combining_mark)
    {
        "may only have letters, digits, inner spaces and -_.@'"
    } else if name.bytes().all(|byte| byte.is_ascii_digit()) {
        "would pass for a party's number"
    } else {
        return Ok(());
    };
    Err(RosterErrorKind::Name { name: redacted(name), why }.into())
}

/// Why a roster, or a part of one, is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{kind}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct RosterError {
    line: Option<usize>,
    kind: RosterErrorKind,
}

/// What is wrong with a roster.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum RosterErrorKind {
    #[error("a roster has at most {limit} {unit}")]
    TooLarge { limit: usize, unit: &'static str },
    /// The TOML library's own words.
    #[error("{0}")]
    Syntax(String),
    #[error("a roster must begin with the line `version = 1`")]
    NoVersion,
    #[error("the roster has version {0}, but this release reads only version 1")]
    UnknownVersion(u64),
    #[error("the name \"{name}\" {why}")]
    Name { name: String, why: &'static str },
    #[error("the address \"{address}\" {why}")]
    Address { address: String, why: &'static str },
    #[error(transparent)]
    Key(DecodeError),
    #[error("a stake is a whole number from 0, without quotes")]
    Stake,
    #[error("{name} has the same {field} as {party} ({holder})")]
    Duplicate { name: String, field: &'static str, party: PartyId, holder: String },
}

impl RosterError {
    /// The line of the file, from 1, if the error came from parsing one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What is wrong.
    pub fn kind(&self) -> &RosterErrorKind {
        &self.kind
    }
}

impl From<RosterErrorKind> for RosterError {
    fn from(kind: RosterErrorKind) -> Self {
        Self { line: None, kind }
    }
}

/// The file's text as an error may repeat it: without long runs of Base64 or hex, which may be a
/// secret that was pasted in the wrong place.
fn redacted(text: &str) -> String {
    let runs = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
    quoted(&runs.map(|run| if run.len() > 32 { "…" } else { run }).collect::<String>())
}
