//! Cells that speak against the columns that were taken by their headings.

use text_files::{Rows, heading_key};

use super::candidates::Candidates;
use super::columns::{ColumnMap, ColumnUse};
use super::table::BallotTable;
use super::words::{Heading, Meaning, hints_at_preferences, is_amount, is_no_preference, rank_in};
use crate::Cells;
use crate::error::{Result, unclear};
use crate::text::{digits, excerpt};

/// How many columns of small numbers may stand before a contest for it still to be noticed.
const MAX_LEADING_COLUMNS: usize = 8;

/// Some of the columns explain the ties if there are this many for each row that they do not rank.
const TIES_PER_FAULT: u64 = 4;

/// Counts what three mistakes would show: a column of preferences or counts was left out, a column
/// about the voter was taken for a candidate's, or two contests were taken for one.
///
/// A *fault* of some columns is a row that they do not rank on their own, without ties or gaps.
pub(super) struct Doubts {
    left_out: Vec<LeftOut>,
    guessed: Vec<Guessed>,
    /// `contests[first][more]`: the faults of the guessed candidates `first..=first + more`.
    contests: Vec<Vec<u64>>,
    rows: u64,
    tied_rows: u64,
    /// Those with a tie or an unranked candidate.
    loose_rows: u64,
    /// Scratch space: how often a row gives each rank.
    given: Vec<u16>,
}

/// A column that is a candidate's only because its heading means nothing else.
#[derive(Default)]
struct Guessed {
    column: usize,
    filled: u64,
    /// Those of all the other columns together.
    faults: u64,
}

/// A column that was not taken, and how many of its cells are of each sort.
#[derive(Default)]
struct LeftOut {
    column: usize,
    /// Whether its heading says what it is, as `Name` and `Batch id` do.
    is_label: bool,
    filled: u64,
    numbers: u64,
    candidates: u64,
    /// Ranks that complete their row's ranking. `None` after any cell that cannot be a rank.
    missing_ranks: Option<u64>,
    /// Whether it was ever empty or filled a gap. An id may follow the last rank by chance.
    is_unlike_an_id: bool,
}

impl Doubts {
    pub(super) fn new(table: &BallotTable, map: &ColumnMap) -> Self {
        let left_out = (0..table.headings.len())
            .filter(|&at| matches!(map.uses[at], ColumnUse::Unused | ColumnUse::NoCandidate))
            .map(|at| LeftOut::new(at, &table.headings[at], map.cells));
        let guessed = if map.is_guessed { &map.taken[..] } else { &[] };
        let firsts = 0..guessed.len().min(MAX_LEADING_COLUMNS);
        Self {
            left_out: left_out.collect(),
            guessed: guessed
                .iter()
                .map(|&column| Guessed { column, ..Guessed::default() })
                .collect(),
            contests: firsts.map(|first| vec![0; guessed.len() - first]).collect(),
            rows: 0,
            tied_rows: 0,
            loose_rows: 0,
            given: vec![0; table.headings.len() + 2],
        }
    }

    /// `ranks` has one for each candidate if the cells hold ranks, and is otherwise empty.
    pub(super) fn observe(&mut self, row: &Rows, ranks: &[u16], candidates: &Candidates) {
        if self.left_out.is_empty() && self.guessed.is_empty() {
            return;
        }
        self.given.fill(0);
        let (mut ranked, mut ties, mut sum, mut last) = (0, 0, 0, 0);
        for rank in ranks.iter().map(|&rank| usize::from(rank)).filter(|&rank| rank > 0) {
            self.given[rank] += 1;
            ties += usize::from(self.given[rank] > 1);
            (ranked, sum, last) = (ranked + 1, sum + rank, last.max(rank));
        }
        self.rows += 1;
        self.tied_rows += u64::from(ties > 0);
        self.loose_rows += u64::from(ties > 0 || ranked < ranks.len());
        for column in &mut self.left_out {
            column.observe(row.cell(column.column), &self.given, last, candidates);
        }
        for (guessed, &rank) in self.guessed.iter_mut().zip(ranks) {
            let rank = usize::from(rank);
            let others = ranked - usize::from(rank > 0);
            // Different ranks have no gap just if their sum is the least possible.
            let is_whole = ties == usize::from(self.given[rank] > 1)
                && 2 * (sum - rank) == others * (others + 1);
            guessed.faults += u64::from(!is_whole || others == 0 && rank > 0);
            guessed.filled += u64::from(!row.cell(guessed.column).is_empty());
        }
        self.observe_contests(ranks, ties > 0);
    }

    fn observe_contests(&mut self, ranks: &[u16], is_tied: bool) {
        for (first, runs) in self.contests.iter_mut().enumerate().filter(|(_, r)| r.len() > 1) {
            self.given.fill(0);
            let (mut ranked, mut last, mut is_strict) = (0, 0, true);
            for (faults, &rank) in runs.iter_mut().zip(&ranks[first..]) {
                if rank > 0 {
                    is_strict &= std::mem::replace(&mut self.given[usize::from(rank)], 1) == 0;
                    (ranked, last) = (ranked + 1, last.max(rank));
                }
                // Columns that a tied row leaves empty explain nothing.
                *faults += u64::from(!is_strict || ranked != last || ranked == 0 && is_tied);
            }
            // Giving up on hopeless runs keeps a long file quick.
            while runs.pop_if(|faults| *faults > 16 + self.rows / TIES_PER_FAULT).is_some() {}
        }
    }

    pub(super) fn judge(
        &self,
        table: &BallotTable,
        map: &ColumnMap,
        candidates: &Candidates,
    ) -> Result<()> {
        let label = |column: usize| excerpt(&table.label(column));
        if map.cells == Cells::Names && !map.has_rank_headings {
            let mut headings = map.taken.iter().map(|&column| &table.headings[column].text);
            if let Some(name) = headings.find(|text| candidates.alike(text).is_some()) {
                return Err(table.heading_in_cell(name));
            }
        }
        for column in &self.left_out {
            column.judge(table, map, candidates)?;
        }
        let explains = |faults: u64, rows: u64| rows > 1 && TIES_PER_FAULT * faults <= rows;
        for &Guessed { column, filled, faults } in &self.guessed {
            // Where voters stop early, a column that none leaves empty stands out as ties do.
            let is_full = filled == self.rows && self.rows > 2;
            let odd_rows = if is_full { self.loose_rows } else { self.tied_rows };
            let doubt = match filled {
                _ if table.headings[column].text.starts_with('\'') => continue,
                0 => "is empty",
                _ if self.guessed.len() > 2 && explains(faults, odd_rows) => {
                    "only adds ties or last places to whole rankings"
                }
                _ => continue,
            };
            unclear!(
                [IgnoredColumns, CountColumn, Columns, Candidates],
                "the column {} {doubt}, so it may not be a candidate's",
                label(column)
            );
        }
        for (first, runs) in self.contests.iter().enumerate() {
            if let Some(more @ 1..) = runs.iter().rposition(|&run| explains(run, self.tied_rows)) {
                unclear!(
                    [Columns, IgnoredColumns, Candidates],
                    "the columns from {} to {} hold whole rankings, and the others only add ties",
                    label(map.taken[first]),
                    label(map.taken[first + more])
                );
            }
        }
        Ok(())
    }
}

impl LeftOut {
    fn new(column: usize, heading: &Heading, cells: Cells) -> Self {
        let is_unknown = matches!(heading.meaning, Meaning::Other | Meaning::Number(_));
        let missing_ranks = (cells == Cells::Ranks && !heading.text.is_empty()).then_some(0);
        Self {
            column,
            is_label: !is_unknown || heading.names_an_id(),
            missing_ranks,
            ..Self::default()
        }
    }

    fn observe(&mut self, cell: &str, given: &[u16], last: usize, candidates: &Candidates) {
        if self.is_label && self.missing_ranks.is_none() {
            // Ids and times fill every row, so they get only the cheapest test.
            self.filled += u64::from(!cell.is_empty());
            let is_name = digits(cell).is_none() && candidates.exact(cell).is_some();
            self.candidates += u64::from(is_name);
            return;
        } else if is_no_preference(cell) {
            self.is_unlike_an_id = true;
            return;
        }
        let number = rank_in(cell);
        self.filled += 1;
        self.numbers += u64::from(number.is_some() || is_amount(cell));
        let first_name = cell.split(';').next().unwrap_or(cell);
        self.candidates += u64::from(candidates.alike(first_name).is_some());
        let rank = number.and_then(|rank| usize::try_from(rank).ok());
        self.missing_ranks = self.missing_ranks.and_then(|missing| {
            let is_missing = *given.get(rank?)? == 0 && rank? <= last + 1;
            self.is_unlike_an_id |= is_missing && rank? < last;
            Some(missing + u64::from(is_missing))
        });
    }

    fn judge(&self, table: &BallotTable, map: &ColumnMap, candidates: &Candidates) -> Result<()> {
        let (heading, usage) = (&table.headings[self.column].text, map.uses[self.column]);
        let shown = excerpt(&table.label(self.column));
        let is_most = |cells: u64| 2 * cells > self.filled;
        // Candidates vote too, but each only once.
        let names_voters = self.is_label || heading_key(heading).contains("name");
        let holds_candidates = match names_voters {
            true => is_most(self.candidates) && self.candidates > candidates.len() as u64,
            false => self.candidates > 0,
        };
        // Unlike the other labels, `Ward` is a common surname.
        let is_surname =
            heading_key(heading) == "ward" && self.numbers > 0 && usage == ColumnUse::Unused;
        let are_ranks = |missing| is_most(missing) && (self.is_unlike_an_id || !self.is_label);
        let next_rank = (map.cells == Cells::Names).then_some(map.taken.len() as u64 + 1);
        if self.missing_ranks.is_some_and(|missing| are_ranks(missing) || is_surname) {
            unclear!(
                [Columns, Candidates, IgnoredColumns],
                "the column {shown} was not taken, but may hold a candidate's ranks"
            );
        } else if usage == ColumnUse::NoCandidate {
            return Ok(());
        } else if !self.is_label && is_most(self.numbers) {
            unclear!(
                [CountColumn, IgnoredColumns, Columns],
                "the column {shown} holds numbers, which may be counts or preferences"
            );
        } else if holds_candidates || self.filled > 0 && hints_at_preferences(heading, next_rank) {
            unclear!(
                [Columns, IgnoredColumns],
                "the column {shown} was not taken, but may hold candidates"
            );
        }
        Ok(())
    }
}
