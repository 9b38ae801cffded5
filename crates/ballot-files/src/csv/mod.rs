//! CSV with a column per candidate that holds ranks, or a column per rank that holds names.
//!
//! `columns` takes columns by their headings and `names` takes candidates from the cells, unless the
//! caller chose them. `doubts` then refuses a table whose cells speak against the columns taken.

mod candidates;
mod columns;
mod doubts;
mod names;
mod table;
mod words;

use std::io::Write;

use self::candidates::{Candidates, spelling};
use self::columns::{ColumnMap, ColumnUse};
use self::doubts::Doubts;
use self::names::collect_names;
use self::table::BallotTable;
use self::words::{guard, is_amount, is_no_preference, is_overvote, rank_in};
use crate::error::{Error, Result, changed, malformed, unclear};
use crate::parser::{Input, Parser};
use crate::text::{excerpt, excerpts, in_quotes, numbered};
use crate::{Cells, Contest, Kind, Overvote, Profile, Setting, TableOptions};

/// How many of the skipped write-ins a note lists.
const LISTED_WRITE_INS: usize = 8;

pub(crate) struct Reader {
    options: TableOptions,
    table: BallotTable,
    map: ColumnMap,
    candidates: Candidates,
    contest: Contest,
    /// Only the first pass looks for them.
    doubts: Option<Doubts>,
    /// The current row's rank for each candidate, if the cells hold ranks.
    ranks: Vec<u16>,
    is_first_row: bool,
    /// The first few that were skipped, each with its line.
    write_ins: Vec<(u64, String)>,
}

impl Reader {
    /// `known` is what an earlier pass found.
    pub(crate) fn start(
        input: &mut Input,
        options: &TableOptions,
        known: Option<&Contest>,
    ) -> Result<Self> {
        let table = BallotTable::start(input, options)?;
        let map = ColumnMap::choose(&table, input, options)?;
        let names = match (map.cells, known) {
            (Cells::Ranks, _) => map.names.clone(),
            (Cells::Names, Some(contest)) => contest.candidates.clone(),
            (Cells::Names, None) if options.candidates.is_empty() => {
                collect_names(input, options, &table, &map)?
            }
            (Cells::Names, None) => candidates::given(&options.candidates)?,
        };
        let candidates = Candidates::new(&names)?;
        let doubts = known.is_none().then(|| Doubts::new(&table, &map));
        let ignored = &input.columns.insert(map.columns(&table)).ignored;
        if !ignored.is_empty() {
            let note = format!("these columns are ignored: {}", excerpts(ignored));
            input.note_at(table.line, &note);
        }
        Ok(Self {
            options: options.clone(),
            contest: table.metadata.contest(names)?,
            table,
            map,
            candidates,
            doubts,
            ranks: Vec::new(),
            is_first_row: true,
            write_ins: Vec::new(),
        })
    }

    fn mark_row(&mut self, input: &mut Input) -> Result<u64> {
        let count = self.map.check_row(&self.table, input)?;
        match self.map.cells {
            Cells::Names => self.mark_names(input),
            Cells::Ranks => self.mark_ranks(input),
        }?;
        Ok(count)
    }

    fn mark_names(&mut self, input: &mut Input) -> Result<()> {
        let are_given = !self.options.candidates.is_empty();
        for (entry, rank) in self.map.entries(&self.table.rows).zip(1..) {
            if entry.is_empty() {
                continue;
            }
            let name = spelling(entry)?;
            let found =
                if are_given { self.candidates.alike(&name) } else { self.candidates.exact(&name) };
            match found {
                Some(candidate) => input.mark(rank, candidate, &name)?,
                None if is_no_preference(&name) => {}
                None if is_overvote(&name) => match self.options.overvote {
                    Some(Overvote::Skip) => input.note("an overvoted rank is skipped"),
                    Some(Overvote::End) => {
                        input.note("a ballot ends at an overvote");
                        break;
                    }
                    None => unclear!([Overvote], "an overvote does not say who was marked"),
                },
                None if !are_given => return Err(changed()),
                None if self.options.skip_write_ins => {
                    let listed = &mut self.write_ins;
                    if listed.len() < LISTED_WRITE_INS && listed.iter().all(|one| one.1 != name) {
                        listed.push((input.lines.number(), name.into_owned()));
                    }
                }
                None => unclear!(
                    [Candidates, SkipWriteIns],
                    "{} is not one of the candidates; correct it if it is misspelt",
                    excerpt(&name)
                ),
            }
        }
        Ok(())
    }

    fn mark_ranks(&mut self, input: &mut Input) -> Result<()> {
        let candidates = self.map.taken.len();
        self.ranks.clear();
        self.ranks.resize(candidates, 0);
        for ((&column, name), candidate) in
            self.map.taken.iter().zip(&self.contest.candidates).zip(0..)
        {
            let cell = self.table.rows.cell(column);
            if cell.is_empty() {
                continue;
            }
            match rank_in(cell) {
                Some(0) => input.note("a rank of 0 is read as unranked"),
                Some(rank) if rank <= candidates as u64 => {
                    self.ranks[usize::from(candidate)] = rank as u16;
                    input.mark(rank as usize, candidate, name)?;
                }
                None if is_no_preference(cell) => {}
                _ => return Err(self.no_rank(cell, name)),
            }
        }
        Ok(())
    }

    /// The fault may lie with this column, or with a candidate's that was left out.
    fn no_rank(&self, cell: &str, name: &str) -> Error {
        let (most, uses) = (self.map.taken.len(), &self.map.uses);
        let mut cause =
            format!("{} under {} is not a rank from 1 to {most}", excerpt(cell), excerpt(name));
        let is_rank = |cell| rank_in(cell).is_some_and(|rank| rank <= uses.len() as u64);
        let is_left_out =
            |&at: &usize| uses[at] == ColumnUse::Unused && is_rank(self.table.rows.cell(at));
        if let Some(column) = (0..uses.len()).rfind(is_left_out).filter(|_| is_rank(cell)) {
            cause +=
                &format!(", but the column {} was not taken", excerpt(&self.table.label(column)));
        }
        let counts = is_amount(cell).then_some(Setting::CountColumn);
        malformed(cause).settled_by([Setting::Columns, Setting::IgnoredColumns]).settled_by(counts)
    }

    /// A first ballot that holds no ranks may show that the headings are not where they seemed.
    fn suspect_headings(&self, error: Error) -> Error {
        let cells = || self.map.taken.iter().map(|&column| self.table.rows.cell(column));
        if self.map.cells == Cells::Names || cells().any(|cell| rank_in(cell).is_some()) {
            return error;
        }
        let names_another = |&(cell, own): &(&str, u16)| {
            self.candidates.exact(cell).is_some_and(|candidate| candidate != own)
        };
        let Some((name, _)) = cells().zip(0..).find(names_another) else {
            return error.settled_by([Setting::HeadingLine, Setting::NoHeadings]);
        };
        self.table.heading_in_cell(name)
    }
}

impl Parser for Reader {
    fn next_ballot(&mut self, input: &mut Input) -> Result<Option<u64>> {
        if !self.table.advance(input)? {
            return Ok(None);
        }
        let count = match (self.mark_row(input), std::mem::take(&mut self.is_first_row)) {
            (Err(error), true) => return Err(self.suspect_headings(error)),
            (count, _) => count?,
        };
        if let Some(doubts) = &mut self.doubts {
            doubts.observe(&self.table.rows, &self.ranks, &self.candidates);
        }
        if input.is_blank() {
            input.note("a row with no preferences counts as a blank ballot");
        }
        if !input.lines.terminated() {
            input.note("the last row has no line break after it, so it may be cut short");
        }
        Ok(Some(count))
    }

    fn finish(&mut self, input: &mut Input, total: u64) -> Result<Contest> {
        if let Some(declared) = &self.table.declared_ballots {
            declared.check(total, "ballots")?;
        }
        if let Some(doubts) = self.doubts.as_ref().filter(|_| total > 0) {
            let judged = doubts.judge(&self.table, &self.map, &self.candidates);
            judged.map_err(|error| error.at(self.table.line))?;
        }
        if let Some(&(line, _)) = self.write_ins.first() {
            let names = self.write_ins.iter().map(|(_, name)| name);
            input.note_at(line, &format!("write-ins are skipped, such as {}", excerpts(names)));
        }
        Ok(std::mem::take(&mut self.contest))
    }
}

pub(crate) fn write(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    let contest = profile.contest();
    if !contest.title.is_empty() {
        writeln!(out, "# title,{}", in_quotes(&guard(&contest.title)))?;
    }
    if contest.kind != Kind::Ranked {
        writeln!(out, "# kind,{}", contest.kind)?;
    }
    if let Some(seats) = contest.seats {
        writeln!(out, "# seats,{seats}")?;
    }
    if !contest.withdrawn.is_empty() {
        writeln!(out, "# withdrawn,{}", numbered(contest.withdrawn.iter().copied(), " "))?;
    }
    write!(out, "# total ballots,{}\ncount", profile.ballots())?;
    for name in &contest.candidates {
        write!(out, ",{}", in_quotes(&guard(name)))?;
    }
    for (ranking, count) in profile.rankings() {
        write!(out, "\n{count}")?;
        for rank in ranking.to_ranks(contest.candidates.len()) {
            if rank == 0 { write!(out, ",") } else { write!(out, ",{rank}") }?;
        }
    }
    Ok(writeln!(out)?)
}
