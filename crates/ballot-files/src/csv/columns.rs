//! Which columns hold the preferences and the counts: the caller's, or else as their headings say.

use std::collections::HashSet;

use text_files::{Rows, heading_key, is_one_of};

use super::candidates::likeness;
use super::table::BallotTable;
use super::words::{Heading, Meaning, is_no_preference, rank_in, unguard};
use crate::error::{Result, refuse, unclear};
use crate::parser::Input;
use crate::text::{ballot_count, clean_name, excerpt, excerpts, whole_number};
use crate::{Cells, Headings, TableOptions, TakenColumns};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ColumnUse {
    Preferences,
    Count,
    /// The caller left it out.
    Ignored,
    /// The caller named other candidates. Its cells must not be a forgotten candidate's.
    NoCandidate,
    /// The reader left it out. Its cells must not be preferences or counts.
    Unused,
}

pub(super) struct ColumnMap {
    pub(super) cells: Cells,
    /// The columns of preferences, in order of candidate or of rank.
    pub(super) taken: Vec<usize>,
    /// Their candidates, if the cells hold ranks.
    pub(super) names: Vec<String>,
    /// One for each column.
    pub(super) uses: Vec<ColumnUse>,
    pub(super) has_rank_headings: bool,
    /// Whether columns became candidates only because their headings mean nothing else.
    pub(super) is_guessed: bool,
    count: Option<usize>,
    separator: Option<char>,
}

impl ColumnMap {
    pub(super) fn choose(
        table: &BallotTable,
        input: &Input,
        options: &TableOptions,
    ) -> Result<Self> {
        let mut map = Self {
            cells: Cells::Names,
            taken: Vec::new(),
            names: Vec::new(),
            uses: vec![ColumnUse::Unused; table.headings.len()],
            has_rank_headings: false,
            is_guessed: false,
            count: None,
            separator: options.separator,
        };
        let chosen = table.find(&options.columns)?;
        map.assign(&chosen, ColumnUse::Preferences);
        map.assign(&table.find(&options.ignored_columns)?, ColumnUse::Ignored);
        map.choose_count(table, options)?;
        if chosen.is_empty() {
            map.take_by_headings(table, options)?;
        } else {
            map.take_chosen(chosen, table, input, options)?;
        }
        if map.taken.is_empty() {
            unclear!([Columns], "the headings must name the candidates, or else each rank");
        }
        map.taken.iter().for_each(|&column| map.uses[column] = ColumnUse::Preferences);
        Ok(map)
    }

    fn assign(&mut self, columns: &[usize], usage: ColumnUse) {
        columns.iter().for_each(|&column| self.uses[column] = usage);
    }

    fn unused(&self) -> Vec<usize> {
        (0..self.uses.len()).filter(|&column| self.uses[column] == ColumnUse::Unused).collect()
    }

    fn choose_count(&mut self, table: &BallotTable, options: &TableOptions) -> Result<()> {
        let mut columns = table.find(options.count_column.as_slice())?;
        if columns.is_empty() {
            columns = self.unused();
            columns.retain(|&column| table.headings[column].meaning == Meaning::Count);
        }
        if let Some(&second) = columns.get(1) {
            let second = excerpt(&table.label(second));
            unclear!([CountColumn, IgnoredColumns], "{second} is a second column of counts");
        }
        self.assign(&columns, ColumnUse::Count);
        self.count = columns.pop();
        Ok(())
    }

    fn take_chosen(
        &mut self,
        mut chosen: Vec<usize>,
        table: &BallotTable,
        input: &Input,
        options: &TableOptions,
    ) -> Result<()> {
        if options.question.is_some() {
            refuse!("choose either the columns or a question");
        }
        self.assign(&self.unused(), ColumnUse::Ignored);
        chosen.retain(|&column| self.uses[column] == ColumnUse::Preferences);
        if chosen.iter().all(|&column| table.headings[column].is_rank()) {
            self.take_ranks(&table.headings, chosen, false)
        } else if options.headings != Headings::Absent && holds_ranks(&chosen, input, options)? {
            self.take_candidates(table, chosen, options)
        } else {
            self.taken = chosen;
            Ok(())
        }
    }

    fn take_by_headings(&mut self, table: &BallotTable, options: &TableOptions) -> Result<()> {
        let mut columns = self.unused();
        if options.headings == Headings::Absent {
            self.taken = columns;
            return Ok(());
        }
        let headings = &table.headings;
        let is_export = is_export(table) && !columns.iter().any(|&at| headings[at].is_rank());
        let has_question = self.keep_one_question(&mut columns, headings, options, is_export)?;
        let is_name = |at: usize| {
            headings[at].meaning == Meaning::Other && (is_export || !headings[at].names_an_id())
        };
        let has_ranks = columns.iter().any(|&at| headings[at].is_rank());
        if has_ranks || !columns.iter().any(|&at| is_name(at)) {
            columns.retain(|&at| headings[at].number().is_some());
            return self.take_ranks(headings, columns, true);
        } else if options.candidates.is_empty() {
            columns.retain(|&at| is_name(at) || headings[at].number().is_some());
            self.is_guessed = !is_export && !has_question;
        } else {
            columns.retain(|&at| headings[at].meaning != Meaning::Empty);
        }
        self.take_candidates(table, columns, options)?;
        let mut seen = HashSet::new();
        match self.names.iter().find(|name| !is_export && !seen.insert(likeness(name))) {
            Some(twin) => unclear!([Columns], "two columns are headed {}", excerpt(twin)),
            None => Ok(()),
        }
    }

    /// In a form's table, narrows `columns` to the answers of one question, and says so.
    fn keep_one_question(
        &mut self,
        columns: &mut Vec<usize>,
        headings: &[Heading],
        options: &TableOptions,
        is_export: bool,
    ) -> Result<bool> {
        // One bracket alone is part of a name, as in `Ada [Green]`, unless it holds a rank.
        let (mut seen, mut is_asked, mut questions) = (HashSet::new(), HashSet::new(), Vec::new());
        for heading in columns.iter().map(|&at| &headings[at]) {
            if let Some(question) = heading.question()
                && (!seen.insert(question) || heading.is_rank())
                && is_asked.insert(question)
            {
                questions.push(question);
            }
        }
        let is_plain_rank =
            |&at: &usize| headings[at].is_rank() && headings[at].question().is_none();
        let question = match (&options.question, &questions[..]) {
            (Some(wanted), _) => find_question(wanted, &questions)?,
            (None, []) => return Ok(false),
            _ if is_export || columns.iter().any(is_plain_rank) => return Ok(false),
            (None, [only]) => only,
            _ => unclear!([Question], "there are several questions: {}", excerpts(&questions)),
        };
        for &at in &*columns {
            if headings[at].question().is_some_and(|own| is_asked.contains(own)) {
                self.uses[at] = ColumnUse::Ignored;
            }
        }
        columns.retain(|&at| headings[at].question() == Some(question));
        Ok(true)
    }

    fn take_ranks(
        &mut self,
        headings: &[Heading],
        mut columns: Vec<usize>,
        from_one: bool,
    ) -> Result<()> {
        let rank = |&at: &usize| headings[at].number().unwrap_or(0);
        columns.sort_by_key(rank);
        let has_gap = columns.iter().map(rank).ne(1..=columns.len() as u64);
        if from_one && has_gap || !columns.is_sorted_by(|a, b| rank(a) < rank(b)) {
            unclear!([Columns], "the headings must name each rank once, starting from 1");
        }
        self.has_rank_headings = columns.iter().any(|&at| headings[at].is_rank());
        self.taken = columns;
        Ok(())
    }

    fn take_candidates(
        &mut self,
        table: &BallotTable,
        columns: Vec<usize>,
        options: &TableOptions,
    ) -> Result<()> {
        self.cells = Cells::Ranks;
        let question = |at: usize| table.headings[at].question();
        let is_one_question = !is_export(table)
            && columns.len() > 1
            && columns.iter().all(|&at| question(at) == question(columns[0]));
        let wanted: HashSet<_> = options.candidates.iter().map(|name| likeness(name)).collect();
        let mut found = HashSet::new();
        for column in columns {
            let heading = &table.headings[column];
            let name =
                unguard(heading.answer().filter(|_| is_one_question).unwrap_or(&heading.text));
            if wanted.is_empty() || wanted.contains(&likeness(&name)) {
                found.insert(likeness(&name));
                self.taken.push(column);
                self.names.push(clean_name(&name)?);
            } else {
                self.uses[column] = ColumnUse::NoCandidate;
            }
        }
        match options.candidates.iter().find(|name| !found.contains(&likeness(name))) {
            Some(name) => unclear!([Columns, HeadingLine], "no column is headed {}", excerpt(name)),
            None => Ok(()),
        }
    }

    pub(super) fn columns(&self, table: &BallotTable) -> TakenColumns {
        let ignored = (0..self.uses.len()).filter(|&column| {
            !matches!(self.uses[column], ColumnUse::Preferences | ColumnUse::Count)
                && table.headings[column].meaning != Meaning::Empty
        });
        TakenColumns {
            cells: self.cells,
            preferences: self.taken.iter().map(|&column| table.label(column)).collect(),
            count: self.count.map(|column| table.label(column)),
            ignored: ignored.map(|column| table.label(column)).collect(),
        }
    }

    /// What a row of names holds for each rank. Forms end every name of a ranking with `;`.
    pub(super) fn entries<'a>(&'a self, row: &'a Rows) -> impl Iterator<Item = &'a str> {
        self.taken.iter().flat_map(|&column| {
            let cell = row.cell(column);
            let is_list = self.taken.len() == 1 && cell.ends_with(';');
            let separator = self.separator.or(is_list.then_some(';'));
            let most = if separator.is_some() { usize::MAX } else { 1 };
            cell.splitn(most, separator.unwrap_or(';')).map(str::trim)
        })
    }

    /// Makes the checks that do not depend on who the candidates are, and returns the row's count.
    pub(super) fn check_row(&self, table: &BallotTable, input: &mut Input) -> Result<u64> {
        let (row, headings) = (&table.rows, &table.headings);
        if row.cells().eq(headings.iter().map(|heading| &heading.text)) {
            refuse!("the headings are repeated");
        }
        // Lists of names often stop at the last preference; a row of ranks has no reason to.
        let width = headings.iter().rposition(|h| h.meaning != Meaning::Empty).map_or(0, |c| c + 1);
        let may_stop = || {
            self.cells == Cells::Names
                && (input.lines.terminated() || headings[self.taken[0]].text.is_empty())
                && self.taken.iter().any(|&column| column < row.width())
        };
        if row.width() < width && !may_stop() {
            refuse!("the row has {} cells, but there are {width} headings", row.width());
        }
        for (column, cell) in row.cells().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let usage = self.uses.get(column).copied().unwrap_or(ColumnUse::Unused);
            let (meaning, text) =
                headings.get(column).map_or((Meaning::Empty, ""), |h| (h.meaning, &h.text));
            let is_label = meaning == Meaning::Label || column == 0;
            if is_label && is_one_of(cell.trim_end_matches(':'), &["total", "totals", "sum"]) {
                refuse!("this looks like a row of totals, not a ballot; remove it");
            }
            match (meaning, usage) {
                (Meaning::Empty, ColumnUse::Unused) if column == 0 => {
                    input.note("the first column has no heading and is ignored");
                }
                (Meaning::Empty, ColumnUse::Unused) => {
                    unclear!(
                        [Columns, IgnoredColumns],
                        "{} is in column {}, which has no heading",
                        excerpt(cell),
                        column + 1
                    )
                }
                (Meaning::Number(_), ColumnUse::Preferences) if whole_number(cell).is_some() => {
                    refuse!(
                        "the heading {} could be a rank, a candidate or a ballot; \
                     head each column with a name, or with `Rank 1` and so on",
                        excerpt(text)
                    )
                }
                _ => {}
            }
        }
        self.count.map_or(Ok(1), |column| ballot_count(row.cell(column)))
    }
}

/// Whether the table begins as this crate writes one, where every heading is a candidate's name.
fn is_export(table: &BallotTable) -> bool {
    table.declared_ballots.is_some() && table.headings.first().is_some_and(|h| h.text == "count")
}

/// Judges by the first preference in these columns.
fn holds_ranks(columns: &[usize], input: &Input, options: &TableOptions) -> Result<bool> {
    BallotTable::look_ahead(input, options, |table, ahead| {
        while table.advance(ahead)? {
            let mut cells = columns.iter().map(|&column| table.rows.cell(column));
            if let Some(cell) = cells.find(|cell| !is_no_preference(cell)) {
                return Ok(rank_in(cell).is_some());
            }
        }
        Ok(true)
    })
}

fn find_question<'a>(wanted: &str, questions: &[&'a str]) -> Result<&'a str> {
    let start = heading_key(wanted);
    let begun: Vec<_> =
        questions.iter().filter(|one| heading_key(one).starts_with(&start)).collect();
    let whole: Vec<_> = begun.iter().filter(|one| heading_key(one) == start).collect();
    match (&begun[..], &whole[..]) {
        _ if questions.is_empty() => {
            unclear!([Columns], "no headings have the form `Question [answer]`")
        }
        (&[one], _) | (_, &[&one]) => Ok(one),
        _ => unclear!(
            [Question, Columns],
            "{} does not pick one of the questions {}",
            excerpt(wanted),
            excerpts(questions)
        ),
    }
}
