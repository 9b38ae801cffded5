//! CSV with a column per candidate that holds ranks, or a column per rank that holds names.

mod names;
mod table;
mod words;

use std::collections::HashMap;
use std::io::Write;

use self::names::{collect_names, name_in};
use self::table::Table;
use self::words::{Heading, guard, is_no_preference, unguard, worded_rank};
use crate::error::{Error, Result, refuse};
use crate::parser::{Input, Parser};
use crate::text::{candidate_count, clean_name, excerpt, in_quotes, numbered, whole_number};
use crate::{Contest, Profile};

pub(crate) struct Reader {
    table: Table,
    contest: Contest,
    /// The columns that hold preferences, in order of candidate or of rank.
    columns: Vec<usize>,
    /// Each name's candidate, if the cells hold names.
    indices: HashMap<String, u16>,
}

impl Reader {
    pub(crate) fn start(input: &mut Input) -> Result<Self> {
        let table = Table::start(input)?;
        let (columns, names) = if table.holds_names {
            let columns = rank_columns(&table)?;
            let names = collect_names(input, &columns)?;
            (columns, names)
        } else {
            candidate_columns(&table)?
        };
        candidate_count(names.len() as u64)?;
        let indices: HashMap<_, _> = names.iter().cloned().zip(0..).collect();
        if indices.len() < names.len() {
            input.note("two columns have the same heading, and are read as two candidates");
        }
        let contest = table.metadata.contest(names)?;
        Ok(Self { table, contest, columns, indices })
    }

    fn mark_names(&self, input: &mut Input) -> Result<()> {
        for (&column, rank) in self.columns.iter().zip(1..) {
            let Some(name) = name_in(self.table.rows.cell(column))? else { continue };
            let Some(&candidate) = self.indices.get(&name) else {
                return Err(Error::changed());
            };
            input.mark(rank, candidate, &name)?;
        }
        Ok(())
    }

    fn mark_ranks(&self, input: &mut Input) -> Result<()> {
        let candidates = self.columns.len();
        for ((&column, name), candidate) in
            self.columns.iter().zip(&self.contest.candidates).zip(0..)
        {
            let cell = self.table.rows.cell(column);
            if cell.is_empty() {
                continue;
            }
            match whole_number(cell).or_else(|| worded_rank(cell)) {
                Some(0) => input.note("a rank of 0 is read as unranked"),
                Some(rank) if rank <= candidates as u64 => {
                    input.mark(rank as usize, candidate, name)?
                }
                None if is_no_preference(cell) => {}
                _ => refuse!(
                    "{} under {} is not a rank from 1 to {candidates}; a column that is not a \
                     candidate's needs a heading such as `id`, `count` or `Rank 1`",
                    excerpt(cell),
                    excerpt(name)
                ),
            }
        }
        Ok(())
    }
}

fn candidate_columns(table: &Table) -> Result<(Vec<usize>, Vec<String>)> {
    let headings = table.headings.iter().enumerate();
    headings
        .filter(|(_, (heading, _))| matches!(heading, Heading::Other | Heading::Number(_)))
        .map(|(column, (_, text))| Ok((column, clean_name(&unguard(text))?)))
        .collect()
}

fn rank_columns(table: &Table) -> Result<Vec<usize>> {
    let mut columns = Vec::new();
    for (column, (heading, _)) in table.headings.iter().enumerate() {
        if let Heading::Rank(rank) | Heading::Number(rank) = heading {
            columns.push((*rank, column));
        }
    }
    columns.sort_unstable();
    if columns.is_empty() || !columns.iter().zip(1..).all(|(column, rank)| column.0 == rank) {
        refuse!("the headings must name the candidates, or else each rank once, starting from 1");
    }
    Ok(columns.into_iter().map(|(_, column)| column).collect())
}

impl Parser for Reader {
    fn next_ballot(&mut self, input: &mut Input) -> Result<Option<u64>> {
        let Some(count) = self.table.next_row(input)? else { return Ok(None) };
        if self.table.holds_names { self.mark_names(input) } else { self.mark_ranks(input) }?;
        if input.is_blank() {
            input.note("a row with no preferences counts as a blank ballot");
        }
        if !input.lines.terminated() {
            input.note("the last row has no line break after it, so it may be cut short");
        }
        Ok(Some(count))
    }

    fn finish(&mut self, _input: &mut Input, total: u64) -> Result<Contest> {
        self.table
            .declared_ballots
            .iter()
            .try_for_each(|ballots| ballots.check(total, "ballots"))?;
        Ok(std::mem::take(&mut self.contest))
    }
}

pub(crate) fn write(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    let contest = profile.contest();
    if !contest.title.is_empty() {
        writeln!(out, "# title,{}", in_quotes(&guard(&contest.title)))?;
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
