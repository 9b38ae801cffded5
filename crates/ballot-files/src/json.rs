//! This crate's JSON layout. The outer object and the list of ballots are walked here, so that
//! ballots stream; `serde_json` parses each value in them.

use std::io::Write;

use serde_json::{Value, json};

use text_files::Lines;

use crate::contest::seat_count;
use crate::error::{Error, Result, malformed, over_limit, refuse};
use crate::parser::{Declared, Input, Parser};
use crate::text::{
    ballot_count, candidate_count, candidate_index, clean_name, clean_title, excerpt, printable,
};
use crate::{Contest, Kind, MAX_CANDIDATES, MAX_LINE_LEN, Profile};

const VERSION: &str = "1";

/// The most commas and brackets in one value. It bounds the tree that `serde_json` builds.
const MAX_PUNCTUATION: usize = 4 * MAX_CANDIDATES;

#[derive(Default)]
pub(crate) struct Reader {
    scanner: Scanner,
    version: Option<Declared>,
    title: Option<Declared>,
    kind: Option<Declared>,
    seats: Option<Declared>,
    candidates: Option<Declared>,
    withdrawn: Option<Declared>,
    total: Option<Declared>,
    ballots: Option<Declared>,
    is_past_first_ballot: bool,
    /// The highest candidate's number so far, and its line: the names may follow the ballots.
    highest: (usize, u64),
}

impl Reader {
    pub(crate) fn start(input: &mut Input) -> Result<Self> {
        let mut reader = Self::default();
        reader.scanner.expect(b'{', &mut input.lines)?;
        reader.read_members(&mut input.lines)?;
        if reader.ballots.is_none() {
            refuse!("there is no `ballots` member");
        }
        Ok(reader)
    }

    /// Reads members until the list of ballots opens or the object closes.
    fn read_members(&mut self, lines: &mut Lines<'_>) -> Result<()> {
        loop {
            let key = self.scanner.key(lines)?;
            let line = lines.number();
            let slot = match key.as_str() {
                "ballots" => {
                    Declared::set(&mut self.ballots, line, "")?;
                    return self.scanner.expect(b'[', lines);
                }
                "version" => &mut self.version,
                "title" => &mut self.title,
                "kind" => &mut self.kind,
                "seats" => &mut self.seats,
                "candidates" => &mut self.candidates,
                "withdrawn" => &mut self.withdrawn,
                "total" => &mut self.total,
                _ => refuse!("{} is not a member of a ballot file", excerpt(&key)),
            };
            Declared::set(slot, line, &self.scanner.value(lines)?)?;
            if let Some(version) = self.version.as_ref().filter(|version| version.text != VERSION) {
                refuse!("the version is {}, and only {VERSION} is known", excerpt(&version.text));
            }
            if !self.scanner.take(b',', lines)? {
                return self.scanner.expect(b'}', lines);
            }
        }
    }

    fn read_ballot(&mut self, input: &mut Input) -> Result<u64> {
        let lines = &mut input.lines;
        let (mut count, mut ranking) = (None, None);
        for opening in [b'{', b','] {
            self.scanner.expect(opening, lines)?;
            let key = self.scanner.key(lines)?;
            match key.as_str() {
                "count" => count = Some(self.scanner.value(lines)?),
                "ranking" => ranking = Some(self.scanner.value(lines)?),
                _ => refuse!("{} is not a member of a ballot", excerpt(&key)),
            }
        }
        self.scanner.expect(b'}', lines)?;
        let (Some(count), Some(ranking)) = (count, ranking) else {
            refuse!("a ballot needs one `count` and one `ranking`");
        };
        let groups: Vec<Vec<u64>> = serde_json::from_str(&ranking).map_err(invalid(&ranking))?;
        for (group, rank) in groups.iter().zip(1..) {
            for number in group.iter().map(u64::to_string) {
                let index = candidate_index(&number, 1, MAX_CANDIDATES)?;
                input.mark(rank, index, &number)?;
                if usize::from(index) >= self.highest.0 {
                    self.highest = (usize::from(index) + 1, input.lines.number());
                }
            }
        }
        ballot_count(&count)
    }

    fn contest(&self) -> Result<Contest> {
        let (Some(_), Some(candidates)) = (&self.version, &self.candidates) else {
            refuse!("the file needs a `version` and a `candidates` member");
        };
        let names: Vec<_> = candidates.read(|text| {
            let names: Vec<String> = serde_json::from_str(text).map_err(invalid(text))?;
            candidate_count(names.len() as u64)?;
            names.iter().map(|name| clean_name(name)).collect()
        })?;
        let count = names.len();
        let mut contest = Contest::new("", names);
        if let Some(title) = &self.title {
            contest.title = title.read(|text| clean_title(&string(text)?))?;
        }
        if let Some(kind) = &self.kind {
            contest.kind = kind.read(|text| Kind::read(&string(text)?, count))?;
        }
        if let Some(seats) = &self.seats {
            contest.seats = seats.read(|text| {
                let seats: Option<u64> = serde_json::from_str(text).map_err(invalid(text))?;
                seats.map(|seats| seat_count(seats, count)).transpose()
            })?;
        }
        if let Some(withdrawn) = &self.withdrawn {
            withdrawn.read(|text| {
                let numbers: Vec<u64> = serde_json::from_str(text).map_err(invalid(text))?;
                numbers.iter().try_for_each(|number| contest.withdraw(&number.to_string(), count))
            })?;
        }
        Ok(contest)
    }
}

impl Parser for Reader {
    fn next_ballot(&mut self, input: &mut Input) -> Result<Option<u64>> {
        if self.scanner.take(b']', &mut input.lines)? {
            return Ok(None);
        }
        if std::mem::replace(&mut self.is_past_first_ballot, true) {
            self.scanner.expect(b',', &mut input.lines)?;
        }
        self.read_ballot(input).map(Some)
    }

    fn finish(&mut self, input: &mut Input, total: u64) -> Result<Contest> {
        let lines = &mut input.lines;
        match self.scanner.take(b',', lines)? {
            true => self.read_members(lines)?,
            false => self.scanner.expect(b'}', lines)?,
        }
        if self.scanner.peek(lines)?.is_some() {
            refuse!("there is text after the closing `}}`");
        }
        let contest = self.contest()?;
        if let (number @ 1.., line) = self.highest {
            candidate_index(&number.to_string(), 1, contest.candidates.len())
                .map_err(|error| error.at(line))?;
        }
        self.total.iter().try_for_each(|declared| declared.check(total, "ballots"))?;
        Ok(contest)
    }
}

fn string(text: &str) -> Result<String> {
    serde_json::from_str(text).map_err(invalid(text))
}

fn invalid(text: &str) -> impl FnOnce(serde_json::Error) -> Error {
    move |error| {
        // Its position is within the value, and it may quote the value at any length.
        let reason = error.to_string();
        let reason = reason.rsplit_once(" at line ").map_or(&*reason, |(reason, _)| reason);
        let reason = printable(&reason[..reason.floor_char_boundary(100)]);
        malformed(format!("cannot read {}: {reason}", excerpt(text)))
    }
}

/// A position in the current line.
#[derive(Default)]
struct Scanner {
    position: usize,
}

impl Scanner {
    /// The next byte that is not white space.
    fn peek(&mut self, lines: &mut Lines<'_>) -> Result<Option<u8>> {
        loop {
            let rest = lines.current()[self.position..].trim_start();
            self.position = lines.current().len() - rest.len();
            if let Some(byte) = rest.bytes().next() {
                return Ok(Some(byte));
            }
            self.position = 0;
            if !lines.advance()? {
                return Ok(None);
            }
        }
    }

    fn take(&mut self, byte: u8, lines: &mut Lines<'_>) -> Result<bool> {
        let is_next = self.peek(lines)? == Some(byte);
        self.position += usize::from(is_next);
        Ok(is_next)
    }

    fn expect(&mut self, byte: u8, lines: &mut Lines<'_>) -> Result<()> {
        if self.take(byte, lines)? {
            return Ok(());
        }
        match &lines.current()[self.position..] {
            "" => refuse!("the file ends before a `{}`; is it cut short?", char::from(byte)),
            rest => refuse!("expected `{}`, found {}", char::from(byte), excerpt(rest)),
        }
    }

    fn key(&mut self, lines: &mut Lines<'_>) -> Result<String> {
        let key = string(&self.value(lines)?)?;
        self.expect(b':', lines)?;
        Ok(key)
    }

    /// The text of the next value or key, up to the punctuation that follows it.
    fn value(&mut self, lines: &mut Lines<'_>) -> Result<String> {
        let mut text = String::new();
        let (mut depth, mut punctuation) = (0_usize, 0);
        while self.peek(lines)?.is_some() {
            let rest = &lines.current()[self.position..];
            let (mut in_string, mut escaped) = (false, false);
            let end = rest.bytes().position(|byte| {
                match byte {
                    _ if escaped => escaped = false,
                    b'\\' => escaped = in_string,
                    b'"' => in_string = !in_string,
                    _ if in_string => {}
                    b',' | b':' | b']' | b'}' if depth == 0 => return true,
                    b'[' | b'{' => (depth, punctuation) = (depth + 1, punctuation + 1),
                    b']' | b'}' => depth -= 1,
                    b',' => punctuation += 1,
                    _ => {}
                }
                false
            });
            let piece = &rest[..end.unwrap_or(rest.len())];
            if text.len() + piece.len() > MAX_LINE_LEN || punctuation > MAX_PUNCTUATION {
                return Err(over_limit("the value is too long for any contest"));
            }
            if in_string {
                refuse!("the string is not closed on its line; is the file cut short?");
            }
            text.push_str(piece);
            self.position += piece.len();
            if end.is_some() {
                if text.is_empty() {
                    refuse!("something is missing before {}", excerpt(rest));
                }
                text.truncate(text.trim_end().len());
                return Ok(text);
            }
            text.push(' ');
        }
        refuse!("the file ends inside the object; is it cut short?")
    }
}

pub(crate) fn write(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    fn from_one(indices: impl Iterator<Item = u16>) -> Value {
        indices.map(|index| index + 1).collect()
    }
    let contest = profile.contest();
    writeln!(out, "{{\n  \"version\": {VERSION},")?;
    if contest.kind != Kind::Ranked {
        writeln!(out, "  \"kind\": \"{}\",", contest.kind)?;
    }
    for (key, value) in [
        ("title", json!(contest.title)),
        ("seats", json!(contest.seats)),
        ("candidates", json!(contest.candidates)),
        ("withdrawn", from_one(contest.withdrawn.iter().copied())),
        ("total", json!(profile.ballots())),
    ] {
        writeln!(out, "  \"{key}\": {value},")?;
    }
    write!(out, "  \"ballots\": [")?;
    let mut separator = "";
    for (ranking, count) in profile.rankings() {
        let groups: Value = ranking.groups().map(from_one).collect();
        write!(out, "{separator}\n    {{\"count\": {count}, \"ranking\": {groups}}}")?;
        separator = ",";
    }
    Ok(writeln!(out, "\n  ]\n}}")?)
}
