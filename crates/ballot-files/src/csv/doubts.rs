//! Cells that speak against the columns that were taken by their headings.

use text_files::Rows;

use super::candidates::Candidates;
use super::layout::{Cells, Layout, Role};
use super::table::Table;
use super::words::{Heading, hints_at_preferences, is_no_preference, key, names_an_id, rank_in};
use crate::error::{Result, unclear};
use crate::text::{digits, excerpt};

/// How many columns of small numbers may stand before a contest for it still to be noticed.
const MAX_LEADING_COLUMNS: usize = 8;

pub(super) struct Doubts {
    left_out: Vec<LeftOut>,
    /// The guessed candidates' columns that have been empty so far.
    empty: Vec<usize>,
    /// `contests[first][more]`: whether the guessed candidates `first..=first + more` have been
    /// ranked on their own so far, without ties or gaps.
    contests: Vec<Vec<bool>>,
    tied_rows: u64,
    /// Scratch space, with a place for every rank.
    is_given: Vec<bool>,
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
        let guessed = if layout.is_guessed { &layout.taken[..] } else { &[] };
        let is_unmarked = |column: &usize| !table.headings[*column].1.starts_with('\'');
        Self {
            left_out: left_out.collect(),
            empty: guessed.iter().copied().filter(is_unmarked).collect(),
            contests: (0..guessed.len().min(MAX_LEADING_COLUMNS))
                .map(|first| (0..guessed.len() - first).map(|more| more > 0).collect())
                .collect(),
            tied_rows: 0,
            is_given: vec![false; table.headings.len() + 2],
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
        self.empty.retain(|&column| row.cell(column).is_empty());
        self.is_given.fill(false);
        let mut is_tied = false;
        for &rank in ranks.iter().filter(|&&rank| rank > 0) {
            is_tied |= std::mem::replace(&mut self.is_given[usize::from(rank)], true);
        }
        self.tied_rows += u64::from(is_tied);
        let last = ranks.iter().copied().max().map_or(0, usize::from);
        for column in &mut self.left_out {
            column.observe(row.cell(column.column), &self.is_given, last, candidates);
        }
        self.observe_contests(ranks, is_tied);
    }

    fn observe_contests(&mut self, ranks: &[u16], is_tied: bool) {
        for (first, runs) in self.contests.iter_mut().enumerate().filter(|(_, r)| !r.is_empty()) {
            self.is_given.fill(false);
            let (mut ranked, mut last, mut is_strict) = (0, 0, true);
            for (is_contest, &rank) in runs.iter_mut().zip(&ranks[first..]) {
                if rank > 0 {
                    is_strict &= !std::mem::replace(&mut self.is_given[usize::from(rank)], true);
                    (ranked, last) = (ranked + 1, last.max(rank));
                }
                // Columns that a tied row leaves empty explain nothing.
                *is_contest &= is_strict && ranked == last && (ranked > 0 || !is_tied);
            }
            while runs.pop_if(|is_contest| !*is_contest).is_some() {}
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
        if let Some(&column) = self.empty.first() {
            unclear!(
                [IgnoredColumns, Columns, Candidates],
                "the column {} is empty, so it may not be a candidate's",
                label(column)
            );
        }
        let longest = self.contests.iter().enumerate().rev().max_by_key(|(_, runs)| runs.len());
        match longest.filter(|(_, runs)| !runs.is_empty() && self.tied_rows > 1) {
            Some((first, runs)) => unclear!(
                [Columns, IgnoredColumns, Candidates],
                "the columns from {} to {} hold whole rankings, and the others only add ties",
                label(layout.taken[first]),
                label(layout.taken[first + runs.len() - 1])
            ),
            None => Ok(()),
        }
    }
}

impl LeftOut {
    fn observe(&mut self, cell: &str, is_given: &[bool], last: usize, candidates: &Candidates) {
        if self.is_label && self.missing_ranks.is_none() {
            // Ids and times fill every row, so they get only the cheapest test.
            self.filled += u64::from(!cell.is_empty());
            let is_name = digits(cell).is_none() && candidates.exact(cell).is_some();
            self.candidates += u64::from(is_name);
            return;
        } else if is_no_preference(cell) {
            return;
        }
        let number = rank_in(cell);
        self.filled += 1;
        self.numbers += u64::from(number.is_some());
        let first_name = cell.split(';').next().unwrap_or(cell);
        self.candidates += u64::from(candidates.alike(first_name).is_some());
        let rank = number.and_then(|rank| usize::try_from(rank).ok());
        self.missing_ranks = self.missing_ranks.and_then(|missing| {
            let is_missing = !*is_given.get(rank?)? && rank? <= last + 1;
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
        if self.missing_ranks.is_some_and(|missing| is_most(missing) || is_surname) {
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
        } else if holds_candidates || self.filled > 0 && hints_at_preferences(heading) {
            unclear!(
                [Columns, IgnoredColumns],
                "the column {shown} was not taken, but may hold candidates"
            );
        } else {
            Ok(())
        }
    }
}
