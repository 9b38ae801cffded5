//! Cells that speak against the columns that were taken by their headings.

use text_files::Rows;

use super::candidates::Candidates;
use super::layout::{Cells, Layout, Role};
use super::table::Table;
use super::words::{
    Heading, hints_at_preferences, is_amount, is_no_preference, key, names_an_id, rank_in,
};
use crate::error::{Result, unclear};
use crate::text::{digits, excerpt};

/// How many columns of small numbers may stand before a contest for it still to be noticed.
const MAX_LEADING_COLUMNS: usize = 8;

/// Some of the columns explain the ties if there are this many for each row that they do not rank.
const TIES_PER_FAULT: u64 = 4;

/// A *fault* of some columns is a row that they do not rank on their own, without ties or gaps.
pub(super) struct Doubts {
    left_out: Vec<LeftOut>,
    /// For each guessed candidate, its filled cells and the faults of all the others.
    guessed: Vec<(u64, u64)>,
    /// `contests[first][more]`: the faults of the guessed candidates `first..=first + more`.
    contests: Vec<Vec<u64>>,
    rows: u64,
    tied_rows: u64,
    /// Those with a tie or an unranked candidate.
    loose_rows: u64,
    /// Scratch space: how often a row gives each rank.
    given: Vec<u16>,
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
    pub(super) fn new(table: &Table, layout: &Layout) -> Self {
        let columns = table.headings.iter().zip(&layout.roles).enumerate();
        let left_out = columns
            .filter(|(_, (_, role))| matches!(role, Role::Unused | Role::NoCandidate))
            .map(|(column, ((heading, text), _))| LeftOut {
                column,
                is_label: !matches!(heading, Heading::Other | Heading::Number(_))
                    || names_an_id(text),
                missing_ranks: (layout.cells == Cells::Ranks && !text.is_empty()).then_some(0),
                ..LeftOut::default()
            });
        let guessed = if layout.is_guessed { layout.taken.len() } else { 0 };
        Self {
            left_out: left_out.collect(),
            guessed: vec![(0, 0); guessed],
            contests: (0..guessed.min(MAX_LEADING_COLUMNS))
                .map(|first| vec![0; guessed - first])
                .collect(),
            rows: 0,
            tied_rows: 0,
            loose_rows: 0,
            given: vec![0; table.headings.len() + 2],
        }
    }

    /// `ranks` has one for each candidate if the cells hold ranks, and is otherwise empty.
    pub(super) fn observe(
        &mut self,
        row: &Rows,
        layout: &Layout,
        ranks: &[u16],
        candidates: &Candidates,
    ) {
        if self.left_out.is_empty() && !layout.is_guessed {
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
        for (((filled, faults), &rank), &column) in
            self.guessed.iter_mut().zip(ranks).zip(&layout.taken)
        {
            let rank = usize::from(rank);
            let others = ranked - usize::from(rank > 0);
            // Different ranks have no gap just if their sum is the least possible.
            let is_whole = ties == usize::from(self.given[rank] > 1)
                && 2 * (sum - rank) == others * (others + 1);
            *faults += u64::from(!is_whole || others == 0 && rank > 0);
            *filled += u64::from(!row.cell(column).is_empty());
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
        table: &Table,
        layout: &Layout,
        candidates: &Candidates,
    ) -> Result<()> {
        let label = |column: usize| excerpt(&table.label(column));
        if layout.cells == Cells::Names && !layout.has_rank_headings {
            let mut headings = layout.taken.iter().map(|&column| &table.headings[column].1);
            if let Some(name) = headings.find(|text| candidates.alike(text).is_some()) {
                return Err(table.heading_in_cell(name));
            }
        }
        for column in &self.left_out {
            column.judge(table, layout, candidates)?;
        }
        let explains = |faults: u64, rows: u64| rows > 1 && TIES_PER_FAULT * faults <= rows;
        let guessed = self.guessed.iter().zip(&layout.taken);
        for (&(filled, faults), &column) in guessed {
            // Where voters stop early, a column that none leaves empty stands out as ties do.
            let is_full = filled == self.rows && self.rows > 2;
            let odd_rows = if is_full { self.loose_rows } else { self.tied_rows };
            let doubt = match filled {
                _ if table.headings[column].1.starts_with('\'') => continue,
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
                    label(layout.taken[first]),
                    label(layout.taken[first + more])
                );
            }
        }
        Ok(())
    }
}

impl LeftOut {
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

    fn judge(&self, table: &Table, layout: &Layout, candidates: &Candidates) -> Result<()> {
        let (heading, role) = (&table.headings[self.column].1, layout.roles[self.column]);
        let shown = excerpt(&table.label(self.column));
        let is_most = |cells: u64| 2 * cells > self.filled;
        // Candidates vote too, but each only once.
        let names_voters = self.is_label || key(heading).contains("name");
        let holds_candidates = match names_voters {
            true => is_most(self.candidates) && self.candidates > candidates.len() as u64,
            false => self.candidates > 0,
        };
        // Unlike the other labels, `Ward` is a common surname.
        let is_surname = key(heading) == "ward" && self.numbers > 0 && role == Role::Unused;
        let are_ranks = |missing| is_most(missing) && (self.is_unlike_an_id || !self.is_label);
        let next_rank = (layout.cells == Cells::Names).then_some(layout.taken.len() as u64 + 1);
        if self.missing_ranks.is_some_and(|missing| are_ranks(missing) || is_surname) {
            unclear!(
                [Columns, Candidates, IgnoredColumns],
                "the column {shown} was not taken, but may hold a candidate's ranks"
            );
        } else if role == Role::NoCandidate {
            Ok(())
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
        } else {
            Ok(())
        }
    }
}
