//! The TOML file in which the officials agree on an election.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::{Spanned, Value};
use tripwire_mixnet::ranked::{BallotStyle, Contest};
use tripwire_mixnet::{MAX_PER_ROLE, Manifest, Officials, Revoting, Terms};
use unicode_normalization::UnicodeNormalization;

use super::{armor, folded, read_text};
use crate::failure::Failure;
use crate::files::refuse;

const VERSION: u64 = 1;

/// Read first and alone, since another version may have other fields.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    #[serde(rename = "version")]
    _version: u64,
    tripwires: u32,
    min_ballots: u32,
    suite: Option<Spanned<String>>,
    revoting: Option<Spanned<String>>,
    ballots_per_voter: Option<Spanned<u32>>,
    opens: Option<Spanned<Value>>,
    closes: Option<Spanned<Value>>,
    format: Option<Spanned<String>>,
    officials: KeyFiles,
    contest: Vec<Spanned<Question>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyFiles {
    board: Spanned<PathBuf>,
    administrator: Spanned<PathBuf>,
    authority: Spanned<PathBuf>,
    auditors: Vec<Spanned<PathBuf>>,
    servers: Vec<Spanned<PathBuf>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    title: String,
    candidates: Vec<Spanned<String>>,
    seats: Option<u16>,
    #[serde(default)]
    ties: bool,
    #[serde(default)]
    withdrawn: Vec<Spanned<String>>,
}

/// The manifest that the file describes, with zeros in place of its random ID.
pub(in crate::mix) fn read(path: &Path) -> Result<Manifest, Failure> {
    let text = &**read_text(path)?;
    let toml_text = DescriptionText { path, text };
    let syntax = |error: toml::de::Error| match error.span() {
        Some(span) if span != (0..0) => {
            let pasted = text[..span.start].rsplit('\n').next().unwrap_or_default().to_owned()
                + text[span.start..].lines().next().unwrap_or_default();
            let hint = if pasted.contains(['“', '”', '‘', '’', '\u{a0}']) {
                " (the line has curly quotes or a no-break space; type plain ones)"
            } else if pasted.contains('\\') {
                " (write a path with / instead of \\)"
            } else {
                ""
            };
            toml_text.refuse(span, format_args!("{}{hint}", error.message()))
        }
        _ => refuse(path, error.message()),
    };
    match toml::from_str::<Versioned>(text).map_err(syntax)?.version {
        Some(VERSION) => {}
        Some(other) => return Err(refuse(path, format_args!("version {other} is not known"))),
        None => return Err(refuse(path, "a description begins with the line `version = 1`")),
    }
    let file: File = toml::from_str(text).map_err(syntax)?;
    let (terms, officials) = (toml_text.terms(&file)?, toml_text.officials(&file.officials)?);
    Manifest::new([0; 32], terms, officials).map_err(|error| refuse(path, error))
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

    fn terms(&self, file: &File) -> Result<Terms, Failure> {
        let contests = file.contest.iter().map(|question| self.contest(question));
        let mut style = BallotStyle::new(contests.collect::<Result<_, _>>()?);
        let format = file.format.as_ref().map(|name| self.word(name)).transpose()?;
        style.source_format =
            format.unwrap_or(ballot_files::Format::Blt).to_string().to_lowercase();
        let mut terms = Terms::ranked(style, file.tripwires);
        terms.min_ballots = file.min_ballots;
        terms.suite =
            file.suite.as_ref().map(|name| self.word(name)).transpose()?.unwrap_or_default();
        terms.opens_at = file.opens.as_ref().map(|time| self.time(time)).transpose()?;
        terms.closes_at = file.closes.as_ref().map(|time| self.time(time)).transpose()?;
        let rule = file.revoting.as_ref().map(|rule| (folded(rule.get_ref()), rule.span()));
        terms.revoting = match (rule, &file.ballots_per_voter) {
            (Some((rule, _)), None) if rule == "last" => Revoting::LAST,
            (Some((rule, _)), Some(cap)) if rule == "last" => {
                Revoting::Last { cap: *cap.get_ref() }
            }
            (Some((rule, span)), _) if rule != "none" => {
                return Err(self.refuse(span, "revoting is \"none\" or \"last\""));
            }
            (_, Some(cap)) => return Err(self.refuse(cap.span(), "this needs revoting = \"last\"")),
            (_, None) => Revoting::None,
        };
        Ok(terms)
    }

    fn word<T: std::str::FromStr<Err: Display>>(
        &self,
        word: &Spanned<String>,
    ) -> Result<T, Failure> {
        folded(word.get_ref()).parse().map_err(|error| self.refuse(word.span(), error))
    }

    /// Officials sit in different places, so a time without an offset is refused.
    fn time(&self, time: &Spanned<Value>) -> Result<u64, Failure> {
        let text = match time.get_ref() {
            Value::String(text) => text.trim().to_owned(),
            Value::Datetime(time) => time.to_string(),
            _ => String::new(),
        };
        let seconds = text.parse().ok().map(jiff::Timestamp::as_second);
        let hint = "write a time with its offset from UTC, such as 2027-05-06T22:00:00+01:00";
        seconds
            .and_then(|seconds| seconds.try_into().ok())
            .ok_or_else(|| self.refuse(time.span(), hint))
    }

    fn contest(&self, question: &Spanned<Question>) -> Result<Contest, Failure> {
        let Question { title, candidates, seats, ties, withdrawn } = question.get_ref();
        let mut indices = HashMap::new();
        let is_twin = |name: &&Spanned<String>| {
            indices.insert(folded(name.get_ref()), indices.len() as u16).is_some()
        };
        if let Some(twin) = candidates.iter().find(is_twin) {
            let reason = format!(
                "voters could not tell {twin:?} from another candidate",
                twin = twin.get_ref()
            );
            return Err(self.refuse(twin.span(), reason));
        }
        // Each official reads its own copy, and all must come to the same bytes.
        let clean = |text: &str| text.trim().nfc().collect::<String>();
        let names: Vec<_> = candidates.iter().map(|name| clean(name.get_ref())).collect();
        let mut exported = ballot_files::Contest::new(clean(title), &names);
        exported.seats = *seats;
        for name in withdrawn {
            let stranger = || self.refuse(name.span(), "only a candidate can be withdrawn");
            exported.withdrawn.push(*indices.get(&folded(name.get_ref())).ok_or_else(stranger)?);
        }
        exported.withdrawn.sort_unstable();
        exported.validate().map_err(|error| self.refuse(question.span(), error))?;
        let mut contest = Contest::new(exported.title, names);
        (contest.seats, contest.ties, contest.withdrawn) = (*seats, *ties, exported.withdrawn);
        Ok(contest)
    }

    /// A key's path is relative to the description.
    fn officials(&self, files: &KeyFiles) -> Result<Officials, Failure> {
        let mut lists = [&files.auditors, &files.servers].into_iter();
        if let Some(excess) = lists.find_map(|list| list.get(MAX_PER_ROLE)) {
            let reason = format_args!("a role has at most {MAX_PER_ROLE} officials");
            return Err(self.refuse(excess.span(), reason));
        }
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let key = |file: &Spanned<PathBuf>| {
            armor::read(&folder.join(file.get_ref()))
                .map_err(|fault| self.refuse(file.span(), fault))
        };
        Ok(Officials {
            board: key(&files.board)?,
            administrator: key(&files.administrator)?,
            authority: key(&files.authority)?,
            auditors: files.auditors.iter().map(key).collect::<Result<_, _>>()?,
            servers: files.servers.iter().map(key).collect::<Result<_, _>>()?,
        })
    }
}
