//! Reads and writes ranked ballots as BLT, PrefLib, CSV and JSON.
//!
//! [`BallotFile::open`] checks a whole file and learns its [`Header`]. [`BallotFile::ballots`]
//! then reads it again, one ranking at a time, so neither pass holds the ballots in memory. A
//! [`Profile`] merges equal rankings and writes them in any [`Format`].
//!
//! ```
//! use ballot_files::{BallotFile, Format, Options, Profile};
//!
//! let text = "3 1\n4 1 2 0\n2 3 1=2 0\n1 1 2 0\n0\nAda\nBrian\nChloé\nTreasurer\n";
//! let file = BallotFile::from_bytes("club.blt", text.as_bytes(), &Options::default())?;
//! assert_eq!(file.header().ballots, 7);
//! assert_eq!(file.header().contest.candidates, ["Ada", "Brian", "Chloé"]);
//!
//! let mut profile = Profile::new(file.header().contest.clone())?;
//! for ballot in file.ballots()? {
//!     let ballot = ballot?;
//!     profile.add(ballot.ranking, ballot.count)?;
//! }
//! let mut preflib = Vec::new();
//! profile.write(Format::PrefLib, &mut preflib)?;
//! assert!(preflib.ends_with(b"5: 1,2\n2: 3,{1,2}\n"));
//! # Ok::<(), ballot_files::Error>(())
//! ```
//!
//! Candidates are numbered from 0 in this API, and from 1 in files and messages.

#![forbid(unsafe_code)]

mod blt;
mod contest;
mod convert;
mod csv;
mod error;
mod file;
mod format;
mod header;
mod input_file;
mod json;
mod kind;
mod options;
mod parser;
mod preflib;
mod profile;
mod ranking;
mod text;

pub use contest::Contest;
pub use error::{Error, ErrorKind, Setting};
pub use file::{BallotFile, Ballots};
pub use format::Format;
pub use header::{Cells, Header, Note, TakenColumns};
pub use kind::Kind;
pub use options::{Headings, Options, Overvote, TableOptions};
pub use profile::Profile;
pub use ranking::{Ballot, Ranking};
pub use text_files::Encoding;

/// The most candidates that a contest may have.
pub const MAX_CANDIDATES: usize = 4096;

/// The most ballots that a file or a profile may hold, counting each with its weight.
pub const MAX_BALLOTS: u64 = u32::MAX as u64;

/// The longest name or title, in bytes of UTF-8.
pub const MAX_NAME_LEN: usize = 500;

/// The longest line, CSV row or JSON value, in bytes of UTF-8. The longest names all fit in one.
pub const MAX_LINE_LEN: usize = text_files::MAX_LINE_LEN;
