//! The candidates of a table whose cells hold names, and which therefore has no list of them.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::candidates::{likeness, spelling};
use super::columns::ColumnMap;
use super::table::BallotTable;
use super::words::{is_no_preference, is_overvote, may_be_no_preference, worded_rank};
use crate::error::{Result, malformed, refuse, unclear};
use crate::parser::Input;
use crate::text::{candidate_count, digits, excerpt, excerpts};
use crate::{Setting, TableOptions};

/// Once any name is on this many ballots, a name on only one stands out as a slip or a write-in.
const COMMON: u64 = 10;

/// Reads the whole table ahead of `input`. The names come sorted, because the order in which they
/// first appear would give away the first ballot.
pub(super) fn collect_names(
    input: &mut Input,
    options: &TableOptions,
    table: &BallotTable,
    map: &ColumnMap,
) -> Result<Vec<String>> {
    let mut names = Names::default();
    BallotTable::look_ahead(input, options, |ahead, input| {
        ahead.headings.clone_from(&table.headings);
        names.read(ahead, input, map)
    })?;
    names.refuse_strays()?;

    let mut names = names.all;
    names.sort_by_cached_key(|name| {
        let likeness = likeness(&name.text);
        (digits(&likeness), likeness)
    });
    let rare = || names.iter().filter(|name| name.ballots == 1);
    if let Some(line) = rare().map(|name| name.line).min() {
        let rare = excerpts(rare().map(|name| &name.text));
        input.note_at(line, &format!("read as candidates, but named once: {rare}"));
    }
    Ok(names.into_iter().map(|name| name.text).collect())
}

/// In the order in which they first appear.
#[derive(Default)]
struct Names {
    all: Vec<Name>,
    by_text: HashMap<String, usize>,
    by_likeness: HashMap<String, usize>,
}

struct Name {
    text: String,
    line: u64,
    ballots: u64,
    /// A bit for each name that shares a ballot with this one, and so is another candidate.
    rivals: Vec<u64>,
}

impl Names {
    fn read(&mut self, table: &mut BallotTable, input: &mut Input, map: &ColumnMap) -> Result<()> {
        let (mut on_ballot, mut bits) = (Vec::new(), Vec::new());
        while table.advance(input)? {
            let count = map.check_row(table, input)?;
            for entry in map.entries(&table.rows).filter(|entry| !entry.is_empty()) {
                let text = spelling(entry)?;
                let index = match self.by_text.get(&*text) {
                    Some(&index) => index,
                    None if is_no_preference(&text) || is_overvote(&text) => continue,
                    None => {
                        let last = table.rows.cell(table.rows.width() - 1);
                        let ends_file = !input.lines.terminated() && last.ends_with(entry);
                        refuse_other_meanings(&text, map)?;
                        self.add(text.into_owned(), input.lines.number(), ends_file)?
                    }
                };
                bits.resize(self.all.len().div_ceil(64), 0_u64);
                bits[index / 64] |= 1 << (index % 64);
                on_ballot.push(index);
            }
            for index in on_ballot.drain(..) {
                let name = &mut self.all[index];
                name.ballots = name.ballots.saturating_add(count);
                name.rivals.resize(bits.len(), 0);
                name.rivals.iter_mut().zip(&bits).for_each(|(known, new)| *known |= new);
            }
            bits.fill(0);
        }
        Ok(())
    }

    fn add(&mut self, text: String, line: u64, ends_file: bool) -> Result<usize> {
        let (likeness, index) = (likeness(&text), self.all.len());
        if let Some(&known) = self.by_likeness.get(&likeness) {
            let Name { text: known, line, .. } = &self.all[known];
            let (text, known) = (excerpt(&text), excerpt(known));
            unclear!([Candidates], "{text} is spelled {known} on line {line}");
        }
        if ends_file && self.by_likeness.keys().any(|key| key.starts_with(&likeness)) {
            refuse!("the file ends in {}, part of a name; is it cut short?", excerpt(&text));
        }
        candidate_count(index as u64 + 1)?;
        self.by_likeness.insert(likeness, index);
        self.by_text.insert(text.clone(), index);
        self.all.push(Name { text, line, ballots: 0, rivals: Vec::new() });
        Ok(index)
    }

    /// A misspelt name would take votes from its candidate.
    fn refuse_strays(&self) -> Result<()> {
        let bare: Vec<_> = self.all.iter().map(|name| BareName::of(&name.text)).collect();
        let commonest = self.all.iter().map(|name| name.ballots).max().unwrap_or(0);
        let stray = |name: &Name, doubt: String| {
            let cause = format!("{} {doubt}; correct it if it is misspelt", excerpt(&name.text));
            malformed(cause).settled_by([Setting::Candidates]).at(name.line)
        };
        for (index, name) in self.all.iter().enumerate() {
            let is_rival = |other: usize| name.rivals[other / 64] >> (other % 64) & 1 == 1;
            let is_twin = |&other: &usize| !is_rival(other) && bare[index].is_near(&bare[other]);
            if let Some(twin) = (0..index).find(is_twin).map(|other| &self.all[other]) {
                let (rare, usual) =
                    if twin.ballots < name.ballots { (twin, name) } else { (name, twin) };
                let doubt = format!("may be {} of line {}", excerpt(&usual.text), usual.line);
                let separator = rare.text.contains(',').then_some(Setting::Separator);
                return Err(stray(rare, doubt).settled_by(separator));
            }
        }
        match self.all.iter().find(|name| name.ballots == 1 && commonest >= COMMON) {
            Some(name) => Err(stray(name, "is on only one ballot".to_owned())),
            None => Ok(()),
        }
    }
}

fn refuse_other_meanings(name: &str, map: &ColumnMap) -> Result<()> {
    let shown = excerpt(name);
    if name.contains([';', '>', '|']) {
        unclear!([Separator, Columns, Candidates], "{shown} may be one name or several");
    } else if may_be_no_preference(name) {
        unclear!([Candidates, SkipWriteIns], "{shown} may be a candidate or no preference");
    } else if !map.has_rank_headings && (digits(name).is_some() || worded_rank(name).is_some()) {
        unclear!(
            [HeadingLine, IgnoredColumns, CountColumn, Candidates],
            "{shown} stands among names, and may be a rank, a count or an id"
        );
    }
    Ok(())
}

/// A name without its case, accents and punctuation.
struct BareName {
    letters: Vec<char>,
    /// Sorted.
    words: Vec<String>,
}

impl BareName {
    fn of(name: &str) -> Self {
        let plain: String = name.nfkd().filter(|&c| !is_combining_mark(c)).collect();
        let words = plain.split(|c: char| !c.is_alphanumeric() && !"'’".contains(c)).map(likeness);
        let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let letters = words.concat().chars().collect();
        words.sort_unstable();
        Self { letters, words }
    }

    /// Whether one is the other with a slip of the finger, or with words left out or reordered.
    fn is_near(&self, other: &Self) -> bool {
        let (a, b) = (&self.letters[..], &other.letters[..]);
        if a.len().min(b.len()) < 2 || a.len().max(b.len()) < 3 {
            return false;
        }
        if self.words_beyond(other).next().is_none() || other.words_beyond(self).next().is_none() {
            return true;
        }
        let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let (a, b) = (&a[start..], &b[start..]);
        let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
        let is_slip = match (&a[..a.len() - end], &b[..b.len() - end]) {
            ([] | [_], [] | [_]) => true,
            ([a, b], [c, d]) => a == d && b == c,
            _ => false,
        };
        // `Plan A` and `Plan B`, or `List 12` and `List 13`, are meant to differ.
        let is_label = |word: &str| word.len() == 1 || word.contains(|c: char| c.is_ascii_digit());
        is_slip && !self.words_beyond(other).chain(other.words_beyond(self)).all(is_label)
    }

    fn words_beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        self.words
            .iter()
            .filter(|word| other.words.binary_search(word).is_err())
            .map(|word| &**word)
    }
}
