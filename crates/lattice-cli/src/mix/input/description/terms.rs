//! A description's terms: which it must state, and what follows for those that it leaves out.

use jiff::{Span, SpanRelativeTo, Timestamp};
use toml::{Spanned, Value};
use tripwire_mixnet::ranked::BallotStyle;
use tripwire_mixnet::{Revoting, Stakes, Terms};

use super::{DescriptionText, File};
use crate::failure::Failure;
use crate::files::refuse;
use crate::mix::figures::chance;
use crate::mix::input::folded;

// A line to add for each required term. None is valid as it stands, since no value suits everyone.
const CLOSES: &str = "closes = TIME      # with its offset, such as 2027-05-06T22:00:00+01:00";
const VOTERS: &str = "voters = N         # the most that the roll may hold, late voters included";
const MINIMUM: &str =
    "min-ballots = N    # the fewest voters whose ballots may be mixed; 3 or more";
const MARGIN: &str = "margin = N         # the least lead, in votes, that must be safe";
const MIRRORS: &str = "mirrors = [FILE]   # 1, 3 or 5 public keys from `lattice board mirror`";
const WIRES: &str = "tripwires = N      # of each auditor";

const LEAST_BALLOTS: u32 = 3;

fn lacking(lines: impl IntoIterator<Item = (bool, &'static str)>) -> String {
    lines.into_iter().filter(|&(lacks, _)| lacks).flat_map(|(_, line)| ["\n  ", line]).collect()
}

/// How to bring terms of version 1 up to date.
pub(super) fn upgrade(terms: &Terms) -> Option<String> {
    let lines = lacking([
        (terms.closes_at.is_none(), CLOSES),
        (true, VOTERS),
        (terms.min_ballots < LEAST_BALLOTS, MINIMUM),
        (true, MARGIN),
        (true, MIRRORS),
    ]);
    (terms.version() == 1).then(|| {
        format!(
            "a new election needs a description of version 2. Delete `tripwires`, which now follows \
             from the margin, and put these lines at the top:\n  version = 2{lines}"
        )
    })
}

fn given<T: Copy>(term: &Option<Spanned<T>>) -> Option<T> {
    term.as_ref().map(|term| *term.get_ref())
}

impl DescriptionText<'_> {
    pub(super) fn terms(&self, file: &File) -> Result<Terms, Failure> {
        let contests = file.contest.iter().map(|question| self.contest(question));
        let mut style = BallotStyle::new(contests.collect::<Result<_, _>>()?);
        style.title = file.title.as_ref().map_or(Ok(String::new()), |it| self.title(it))?;
        style.description = self.description(&file.description)?;
        let format = file.format.as_ref().map(|name| self.word(name)).transpose()?;
        style.source_format =
            format.unwrap_or(ballot_files::Format::Blt).to_string().to_lowercase();
        let mut terms = Terms::ranked(style, given(&file.tripwires).unwrap_or(1));
        terms.min_ballots = given(&file.min_ballots).unwrap_or(1);
        terms.suite =
            file.suite.as_ref().map(|name| self.word(name)).transpose()?.unwrap_or_default();
        terms.opens_at = file.opens.as_ref().map(|time| self.time(time)).transpose()?;
        terms.closes_at = file.closes.as_ref().map(|time| self.time(time)).transpose()?;
        terms.revoting = self.revoting(file)?;
        if file.version == 1 { self.version_1(file, terms) } else { self.version_2(file, terms) }
    }

    fn require(&self, lines: String) -> Result<(), Failure> {
        if lines.is_empty() {
            return Ok(());
        }
        Err(refuse(self.path, format_args!("these terms are missing; add them at the top:{lines}")))
    }

    fn version_1(&self, file: &File, terms: Terms) -> Result<Terms, Failure> {
        let numbers = [&file.voters, &file.margin, &file.amendments];
        let newer = (numbers.into_iter().flatten().map(Spanned::span))
            .chain(file.mirrors.iter().chain(&file.officials.mirrors).map(Spanned::span))
            .chain(file.risk.iter().chain(&file.grace).map(Spanned::span))
            .chain(file.title.iter().chain(&file.description).map(Spanned::span))
            .chain(file.contest.iter().flat_map(|it| it.get_ref().later_terms()))
            .chain(file.recovery.iter().map(Spanned::span))
            .chain(file.rehearsal.iter().map(Spanned::span));
        if let Some(span) = newer.min_by_key(|span| span.start) {
            return Err(self.refuse(span, "this term needs `version = 2`"));
        }
        let lines = [(file.tripwires.is_none(), WIRES), (file.min_ballots.is_none(), MINIMUM)];
        self.require(lacking(lines))?;
        Ok(terms.into_version_1())
    }

    fn version_2(&self, file: &File, mut terms: Terms) -> Result<Terms, Failure> {
        let (voters, margin) = (given(&file.voters), given(&file.margin));
        let (mirrors, rehearsal) = (self.mirrors(file)?, given(&file.rehearsal) == Some(true));
        let needs_sizing = !rehearsal || file.tripwires.is_none();
        self.require(lacking([
            (!rehearsal && file.closes.is_none(), CLOSES),
            (needs_sizing && voters.is_none(), VOTERS),
            (!rehearsal && file.min_ballots.is_none(), MINIMUM),
            (needs_sizing && margin.is_none(), MARGIN),
            (!rehearsal && mirrors.is_none(), MIRRORS),
        ]))?;
        if let Some(few) = file.min_ballots.as_ref().filter(|it| *it.get_ref() < LEAST_BALLOTS)
            && !rehearsal
        {
            let reason = format_args!("below {LEAST_BALLOTS} ballots, no vote is secret");
            return Err(self.refuse(few.span(), reason));
        }

        // A rehearsal gets the defaults of the election that it rehearses.
        let (closes_at, min_ballots) = (terms.closes_at, terms.min_ballots);
        let stakes = Stakes {
            closes_at: closes_at.unwrap_or(u64::MAX),
            voters: voters.unwrap_or(terms.voters),
            min_ballots,
            margin: margin.unwrap_or(terms.margin),
            mirrors: mirrors.unwrap_or_default(),
        };
        terms = terms.binding(stakes);
        (terms.closes_at, terms.rehearsal) = (closes_at, rehearsal);
        terms.risk = file.risk.as_ref().map_or(Ok(terms.risk), |risk| self.millionths(risk))?;
        terms.grace = file.grace.as_ref().map_or(Ok(terms.grace), |span| self.seconds(span))?;
        terms.amendments = given(&file.amendments).unwrap_or(terms.amendments);
        let (auditors, servers) = (file.officials.auditors.len(), file.officials.servers.len());
        terms.recovery =
            given(&file.recovery).unwrap_or_else(|| Terms::default_recovery(auditors, servers));
        terms.tripwires = self.tripwires(file, &terms)?;
        Ok(terms)
    }

    fn tripwires(&self, file: &File, terms: &Terms) -> Result<u32, Failure> {
        match (&file.tripwires, terms.least_tripwires()) {
            (Some(wires), Some(least)) if *wires.get_ref() < least && !terms.rehearsal => {
                let reason = format_args!(
                    "a margin of {} among {} voters needs {least} trip wires; delete this line, or \
                     raise it",
                    terms.margin, terms.voters
                );
                Err(self.refuse(wires.span(), reason))
            }
            (Some(wires), _) => Ok(*wires.get_ref()),
            (None, Some(least)) => Ok(least),
            (None, None) => Err(refuse(
                self.path,
                "no number of trip wires is enough; raise `margin` or `risk`",
            )),
        }
    }

    fn revoting(&self, file: &File) -> Result<Revoting, Failure> {
        let rule = file.revoting.as_ref().map(|rule| (folded(rule.get_ref()), rule.span()));
        match (rule, &file.ballots_per_voter) {
            (Some((rule, _)), None) if rule == "last" => Ok(Revoting::LAST),
            (Some((rule, _)), Some(cap)) if rule == "last" => {
                Ok(Revoting::Last { cap: *cap.get_ref() })
            }
            (Some((rule, span)), _) if rule != "none" => {
                Err(self.refuse(span, "revoting is \"none\" or \"last\""))
            }
            (_, Some(cap)) => Err(self.refuse(cap.span(), "this needs revoting = \"last\"")),
            (_, None) => Ok(Revoting::None),
        }
    }

    fn word<T: std::str::FromStr<Err: std::fmt::Display>>(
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
        let seconds = text.parse().ok().map(Timestamp::as_second);
        let hint = "write a time with its offset from UTC, such as 2027-05-06T22:00:00+01:00";
        seconds
            .and_then(|seconds| seconds.try_into().ok())
            .ok_or_else(|| self.refuse(time.span(), hint))
    }

    /// A bare 24 could be hours or seconds, so only 0 may go without a unit.
    fn seconds(&self, span: &Spanned<Value>) -> Result<u32, Failure> {
        let length = match span.get_ref() {
            Value::Integer(0) => Some(Span::new()),
            Value::String(text) => folded(text).parse::<Span>().ok(),
            _ => None,
        };
        let length = length.and_then(|it| it.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        let hint = "write a length of time with its unit, such as \"24h\" or \"3 days\"";
        (length.filter(|length| length.subsec_nanos() == 0))
            .and_then(|length| length.as_secs().try_into().ok())
            .ok_or_else(|| self.refuse(span.span(), hint))
    }

    fn millionths(&self, risk: &Spanned<Value>) -> Result<u32, Failure> {
        let text = match risk.get_ref() {
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        let exact = chance(&text).ok().map(|chance| chance * 1e6);
        let whole = exact.filter(|it| it.round() >= 1.0 && (it - it.round()).abs() < 1e-6);
        let hint = "a risk is a whole number of millionths below 1, such as 0.01 or \"0.1%\"";
        whole.map(|it| it.round() as u32).ok_or_else(|| self.refuse(risk.span(), hint))
    }
}
