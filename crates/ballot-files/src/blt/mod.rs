//! BLT: the numbers of candidates and seats, withdrawals, ballots, a zero, the names and the title.

mod names;
mod tokens;

use std::io::Write;

use self::tokens::Tokens;
use text_files::Lines;

use crate::contest::seat_count;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::parser::{Input, Parser};
use crate::text::{
    ballot_count, candidate_count, candidate_index, digits, excerpt, number, numbered,
};
use crate::{Contest, Kind, Profile};

pub(crate) struct Reader {
    tokens: Tokens,
    candidates: usize,
    contest: Contest,
    /// Whether the ballots start on the first line. Only then may one line hold several, since
    /// elsewhere `1 2 0 3 0` is more likely a mistake than two ballots.
    free_form: bool,
    /// Whether a ballot's id is followed by a weight; worked out when the first id is met.
    ids_have_weights: Option<bool>,
}

impl Reader {
    pub(crate) fn start(input: &mut Input) -> Result<Self> {
        let mut tokens = Tokens::default();
        let mut next_number = |what| match tokens.advance(&mut input.lines)? {
            true => number(tokens.current(), what),
            false => refuse!("the file ends before {what}"),
        };
        let candidates = candidate_count(next_number("the number of candidates")?)?;
        let seats = seat_count(next_number("the number of seats")?, candidates)?;
        let contest = Contest { seats: Some(seats), ..Contest::default() };
        let mut reader =
            Self { tokens, candidates, contest, free_form: false, ids_have_weights: None };
        reader.read_preamble(input)?;
        Ok(reader)
    }

    /// Reads withdrawals and Droop's bracketed options, and stops before the first ballot.
    fn read_preamble(&mut self, input: &mut Input) -> Result<()> {
        let first_line = input.lines.number();
        while self.tokens.advance(&mut input.lines)? {
            let token = self.tokens.current();
            if let Some(number) = token.strip_prefix('-') {
                self.contest.withdraw(number, self.candidates)?;
            } else if let Some(option) = token.strip_prefix('[') {
                let mut words = option.trim_end_matches(']').split_whitespace();
                match words.next() {
                    Some("withdrawn") => {
                        words.try_for_each(|word| self.contest.withdraw(word, self.candidates))?;
                    }
                    Some("tie" | "nick" | "droop" | "undeclared") => {
                        input.note("options for the count, in brackets, are ignored");
                    }
                    _ => refuse!("{} is not a known option", excerpt(token)),
                }
            } else {
                self.free_form = input.lines.number() == first_line;
                self.tokens.put_back();
                break;
            }
        }
        Ok(())
    }

    fn count_after_id(&mut self, input: &mut Input) -> Result<u64> {
        let have_weights = match self.ids_have_weights {
            Some(known) => known,
            None => *self.ids_have_weights.insert(ids_have_weights(input.file.lines()?)),
        };
        if have_weights {
            input.note("the 1 after each ballot id is read as its weight");
            self.tokens.advance_in_line()?;
        } else {
            input.note("the numbers after each ballot id are read as preferences, with no weight");
        }
        Ok(1)
    }

    fn read_preferences(&mut self, input: &mut Input) -> Result<()> {
        for rank in 1.. {
            if !self.tokens.advance_in_line()? {
                refuse!("the ballot does not end with 0 on its line; is the file cut short?");
            }
            match self.tokens.current() {
                "0" => break,
                "-" => {}
                group => {
                    for number in group.split('=') {
                        input.mark(rank, candidate_index(number, 1, self.candidates)?, number)?;
                    }
                }
            }
        }
        if !self.free_form && self.tokens.advance_in_line()? {
            refuse!("{} follows the 0 that ends the ballot", excerpt(self.tokens.current()));
        }
        Ok(())
    }
}

/// OpenSTV writes `(id) 1 preferences 0` and Droop leaves the weight out. An id stands for one
/// ballot, so any number but 1 after an id shows that the file is Droop's.
fn ids_have_weights(mut lines: Lines<'_>) -> bool {
    let mut tokens = Tokens::default();
    let mut previous_was_zero = false;
    // A fault is left for the real pass, which may meet an earlier one.
    while tokens.advance(&mut lines).unwrap_or(false) {
        let is_zero = tokens.current() == "0";
        if is_zero && previous_was_zero {
            break;
        }
        previous_was_zero = is_zero;
        if tokens.current().starts_with('(')
            && tokens.advance_in_line().unwrap_or(false)
            && tokens.current() != "1"
        {
            return false;
        }
    }
    true
}

impl Parser for Reader {
    fn next_ballot(&mut self, input: &mut Input) -> Result<Option<u64>> {
        if !self.tokens.advance(&mut input.lines)? {
            refuse!("the file ends before the 0 that closes the ballots; is it cut short?");
        }
        let count = match self.tokens.current() {
            "0" => return Ok(None),
            id if id.starts_with('(') => self.count_after_id(input)?,
            name if name.starts_with(|c: char| c == '"' || c.is_alphabetic()) => {
                refuse!("expected a ballot or the 0 that closes them, found {}", excerpt(name))
            }
            weight => ballot_count(weight)?,
        };
        self.read_preferences(input)?;
        Ok(Some(count))
    }

    fn finish(&mut self, input: &mut Input, _total: u64) -> Result<Contest> {
        let rest = self.tokens.rest_of_line();
        if !self.free_form && rest.split_whitespace().next().and_then(digits).is_some() {
            refuse!("a ballot cannot have the weight 0, which closes the ballots");
        }
        (self.contest.candidates, self.contest.title) =
            names::read(&mut self.tokens, input, self.candidates)?;
        Ok(std::mem::take(&mut self.contest))
    }
}

pub(crate) fn write(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    let contest = profile.contest();
    if contest.kind != Kind::Ranked {
        let cause = format!("BLT holds only rankings, and this contest is `{}`", contest.kind);
        return Err(Error::new(ErrorKind::Format, cause));
    }
    let Some(seats) = contest.seats else {
        let cause = "a BLT file states the number of seats, and this contest has none";
        return Err(Error::new(ErrorKind::SeatsNeeded, cause));
    };
    writeln!(out, "{} {seats}", contest.candidates.len())?;
    if !contest.withdrawn.is_empty() {
        writeln!(out, "-{}", numbered(contest.withdrawn.iter().copied(), " -"))?;
    }
    for (ranking, count) in profile.rankings() {
        write!(out, "{count}")?;
        for group in ranking.groups() {
            write!(out, " {}", numbered(group, "="))?;
        }
        writeln!(out, " 0")?;
    }
    writeln!(out, "0")?;
    // OpenSTV takes no empty string, and has no way to write a quote inside one.
    let title = if contest.title.is_empty() { "Untitled" } else { &contest.title };
    for text in contest.candidates.iter().map(String::as_str).chain([title]) {
        writeln!(out, "\"{}\"", text.replace('"', "'"))?;
    }
    Ok(())
}
