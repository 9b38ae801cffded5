//! The TOML file in which the officials agree on an election.

mod contest;
mod hints;
mod terms;
mod wording;

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::{Spanned, Value};
use tripwire_mixnet::{MAX_PER_ROLE, Manifest, Officials, VerifyingKey};

use self::contest::Question;
use super::{armor, read_text};
use crate::console::Console;
use crate::failure::Failure;
use crate::files::refuse;

/// Among fewer ballots, the result itself often shows how someone voted.
const FEW_BALLOTS: u32 = 10;

/// Read first and alone, since another version may have other fields.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u64>,
}

type KeyFile = Spanned<PathBuf>;

/// Required terms are optional here, so that all that are missing can be named at once.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    version: u64,
    title: Option<Spanned<String>>,
    description: Option<Spanned<String>>,
    closes: Option<Spanned<Value>>,
    voters: Option<Spanned<u32>>,
    min_ballots: Option<Spanned<u32>>,
    margin: Option<Spanned<u32>>,
    mirrors: Option<Spanned<Vec<KeyFile>>>,
    risk: Option<Spanned<Value>>,
    tripwires: Option<Spanned<u32>>,
    recovery: Option<Spanned<u8>>,
    grace: Option<Spanned<Value>>,
    amendments: Option<Spanned<u32>>,
    rehearsal: Option<Spanned<bool>>,
    suite: Option<Spanned<String>>,
    revoting: Option<Spanned<String>>,
    ballots_per_voter: Option<Spanned<u32>>,
    opens: Option<Spanned<Value>>,
    format: Option<Spanned<String>>,
    officials: KeyFiles,
    contest: Vec<Spanned<Question>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyFiles {
    board: KeyFile,
    mirrors: Option<Spanned<Vec<KeyFile>>>,
    administrator: KeyFile,
    authority: KeyFile,
    auditors: Vec<KeyFile>,
    servers: Vec<KeyFile>,
}

/// The manifest that the file describes, with zeros in place of its random ID.
///
/// A file of version 1 gives terms of version 1, which only an election that has begun may have:
/// see [`require_current`].
pub(in crate::mix) fn read(path: &Path) -> Result<Manifest, Failure> {
    let text = &**read_text(path)?;
    let toml_text = DescriptionText { path, text };
    let syntax = |error: toml::de::Error| match error.span() {
        Some(span) if span != (0..0) => {
            let hint = hints::of(text, span.start, error.message());
            toml_text.refuse(span, format_args!("{}{hint}", error.message()))
        }
        _ => refuse(path, error.message()),
    };
    match toml::from_str::<Versioned>(text).map_err(syntax)?.version {
        Some(1 | 2) => {}
        Some(other) => return Err(refuse(path, format_args!("version {other} is not known"))),
        None => return Err(refuse(path, "a description begins with the line `version = 2`")),
    }
    let file: File = toml::from_str(text).map_err(syntax)?;
    let (terms, officials) = (toml_text.terms(&file)?, toml_text.officials(&file.officials)?);
    Manifest::new([0; 32], terms, officials).map_err(|error| refuse(path, error))
}

/// Refuses a description of version 1 for a new election, and gives the lines that it lacks.
pub(in crate::mix) fn require_current(path: &Path, described: &Manifest) -> Result<(), Failure> {
    match terms::upgrade(described.terms()) {
        Some(advice) => Err(refuse(path, advice)),
        None => Ok(()),
    }
}

/// Tells whoever is about to agree to these terms what they give up.
pub(in crate::mix) fn warn(described: &Manifest, console: &Console) {
    let terms = described.terms();
    if terms.version() == 1 {
        return;
    } else if terms.rehearsal {
        return console.note("warning: this is a rehearsal, and every verdict on it will say so");
    }
    if terms.closes_at.is_some_and(|closes| closes <= lattice_wire::now()) {
        console.note("warning: the closing time has passed");
    }
    if terms.mirrors.is_empty() {
        console.note(
            "warning: there is no mirror, so a board that loses its disk, or is restored from a \
             backup, ends the election",
        );
    }
    if terms.min_ballots < FEW_BALLOTS {
        console.note(format_args!(
            "warning: min-ballots is {}, and among fewer than {FEW_BALLOTS} ballots the result can \
             show how someone voted",
            terms.min_ballots
        ));
    }
}

struct DescriptionText<'a> {
    path: &'a Path,
    text: &'a str,
}

impl DescriptionText<'_> {
    fn refuse(&self, span: Range<usize>, reason: impl Display) -> Failure {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        refuse(self.path, format_args!("line {line}: {reason}"))
    }

    /// A key's path is relative to the description.
    fn key(&self, file: &KeyFile) -> Result<VerifyingKey, Failure> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        armor::read(&folder.join(file.get_ref())).map_err(|fault| {
            let hint = hints::of(self.text, file.span().start, "");
            self.refuse(file.span(), format_args!("{fault}{hint}"))
        })
    }

    fn keys(&self, files: &[KeyFile]) -> Result<Vec<VerifyingKey>, Failure> {
        files.iter().map(|file| self.key(file)).collect()
    }

    fn officials(&self, files: &KeyFiles) -> Result<Officials, Failure> {
        let mut lists = [&files.auditors, &files.servers].into_iter();
        if let Some(excess) = lists.find_map(|list| list.get(MAX_PER_ROLE)) {
            let reason = format_args!("a role has at most {MAX_PER_ROLE} officials");
            return Err(self.refuse(excess.span(), reason));
        }
        Ok(Officials {
            board: self.key(&files.board)?,
            administrator: self.key(&files.administrator)?,
            authority: self.key(&files.authority)?,
            auditors: self.keys(&files.auditors)?,
            servers: self.keys(&files.servers)?,
        })
    }

    /// `None` if the file does not say, which is not the same as naming none.
    fn mirrors(&self, file: &File) -> Result<Option<Vec<VerifyingKey>>, Failure> {
        match (&file.mirrors, &file.officials.mirrors) {
            (None, None) => Ok(None),
            (Some(_), Some(again)) => Err(self.refuse(again.span(), "`mirrors` is given twice")),
            (Some(list), None) | (None, Some(list)) => match list.get_ref().len() {
                0 | 1 | 3 | 5 => self.keys(list.get_ref()).map(Some),
                count => Err(self.refuse(
                    list.span(),
                    format_args!("name 1, 3 or 5 mirrors, not {count}, as a majority must sign"),
                )),
            },
        }
    }
}
