//! Which columns hold the preferences and the counts: the caller's, or else as their headings say.

use std::collections::{HashMap, HashSet};

use text_files::Rows;

use super::candidates::likeness;
use super::table::Table;
use super::words::{
    Heading, is_no_preference, is_one_of, key, names_an_id, question_and_answer, rank_in, unguard,
};
use crate::error::{Result, refuse, unclear};
use crate::parser::Input;
use crate::text::{ballot_count, clean_name, excerpt, excerpts, whole_number};
use crate::{Headings, TableOptions};

/// How a CSV file's columns were taken. Each is called by its heading, or else `column N`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Columns {
    /// What the columns of preferences hold.
    pub cells: Cells,
    /// The columns of preferences, in order of candidate or of rank.
    pub preferences: Vec<String>,
    /// The column that says how many ballots a row stands for.
    pub count: Option<String>,
    /// All the others that have a heading.
    pub ignored: Vec<String>,
}

/// What a CSV file's columns of preferences hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Cells {
    /// Each column is a candidate's.
    Ranks,
    /// Each column is a rank's, or one column holds whole rankings.
    Names,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Preferences,
    Count,
    /// The caller left it out.
    Ignored,
    /// The caller named other candidates. Its cells must not be a forgotten candidate's.
    NoCandidate,
    /// The reader left it out. Its cells must not be preferences or counts.
    Unused,
}

pub(super) struct Layout {
    pub(super) cells: Cells,
    /// The columns of preferences, in order of candidate or of rank.
    pub(super) taken: Vec<usize>,
    /// Their candidates, if the cells hold ranks.
    pub(super) names: Vec<String>,
    /// One for each column.
    pub(super) roles: Vec<Role>,
    pub(super) has_rank_headings: bool,
    /// Whether columns became candidates only because their headings mean nothing else.
    pub(super) is_guessed: bool,
    count: Option<usize>,
    separator: Option<char>,
}

impl Layout {
    pub(super) fn choose(table: &Table, input: &Input, options: &TableOptions) -> Result<Self> {
        let mut layout = Self {
            cells: Cells::Names,
            taken: Vec::new(),
            names: Vec::new(),
            roles: vec![Role::Unused; table.headings.len()],
            has_rank_headings: false,
            is_guessed: false,
            count: None,
            separator: options.separator,
        };
        let chosen = table.find(&options.columns)?;
        layout.assign(&chosen, Role::Preferences);
        layout.assign(&table.find(&options.ignored_columns)?, Role::Ignored);
        layout.choose_count(table, options)?;
        if chosen.is_empty() {
            layout.take_by_headings(table, options)?;
        } else {
            layout.take_chosen(chosen, table, input, options)?;
        }
        if layout.taken.is_empty() {
            unclear!([Columns], "the headings must name the candidates, or else each rank");
        }
        layout.taken.iter().for_each(|&column| layout.roles[column] = Role::Preferences);
        Ok(layout)
    }

    fn assign(&mut self, columns: &[usize], role: Role) {
        columns.iter().for_each(|&column| self.roles[column] = role);
    }

    fn unused(&self) -> Vec<usize> {
        (0..self.roles.len()).filter(|&column| self.roles[column] == Role::Unused).collect()
    }

    fn choose_count(&mut self, table: &Table, options: &TableOptions) -> Result<()> {
        let mut columns = table.find(options.count_column.as_slice())?;
        if columns.is_empty() {
            columns = self.unused();
            columns.retain(|&column| table.headings[column].0 == Heading::Count);
        }
        if let Some(&second) = columns.get(1) {
            let second = excerpt(&table.label(second));
            unclear!([CountColumn, IgnoredColumns], "{second} is a second column of counts");
        }
        self.assign(&columns, Role::Count);
        self.count = columns.pop();
        Ok(())
    }

    fn take_chosen(
        &mut self,
        mut chosen: Vec<usize>,
        table: &Table,
        input: &Input,
        options: &TableOptions,
    ) -> Result<()> {
        if options.question.is_some() {
            refuse!("choose either the columns or a question");
        }
        self.assign(&self.unused(), Role::Ignored);
        chosen.retain(|&column| self.roles[column] == Role::Preferences);
        if chosen.iter().all(|&column| matches!(table.headings[column].0, Heading::Rank(_))) {
            self.take_ranks(table, chosen, false)
        } else if options.headings != Headings::Absent && holds_ranks(&chosen, input, options)? {
            self.take_candidates(table, chosen, options)
        } else {
            self.taken = chosen;
            Ok(())
        }
    }

    fn take_by_headings(&mut self, table: &Table, options: &TableOptions) -> Result<()> {
        let mut columns = self.unused();
        if options.headings == Headings::Absent {
            self.taken = columns;
            return Ok(());
        }
        let heading = |column: &usize| table.headings[*column].0;
        let is_rank = |column: &usize| matches!(heading(column), Heading::Rank(_));
        let question_of =
            |column: &usize| question_and_answer(&table.headings[*column].1).map(|parts| parts.0);
        let is_export = is_export(table) && !columns.iter().any(is_rank);

        // One bracket alone is part of a name, as in `Ada [Green]`.
        let mut sizes = HashMap::new();
        let mut questions = Vec::new();
        for column in &columns {
            let Some(question) = question_of(column) else { continue };
            let size = sizes.entry(question).or_insert(0);
            let before = *size;
            *size += 1 + usize::from(is_rank(column));
            questions.extend((before < 2 && *size >= 2).then_some(question));
        }
        let has_plain_ranks = columns.iter().any(|one| is_rank(one) && question_of(one).is_none());
        let question = match (&options.question, &questions[..]) {
            (Some(wanted), _) => Some(find_question(wanted, &questions)?),
            _ if is_export || has_plain_ranks => None,
            (None, [] | [_]) => questions.first().copied(),
            _ => unclear!([Question], "there are several questions: {}", excerpts(&questions)),
        };
        if question.is_some() {
            let mut others = columns.clone();
            others.retain(|one| question_of(one).is_some_and(|own| sizes[own] >= 2));
            self.assign(&others, Role::Ignored);
            columns.retain(|column| question_of(column) == question);
        }

        let is_id = |column: &usize| !is_export && names_an_id(&table.headings[*column].1);
        let is_other = |column: &usize| heading(column) == Heading::Other && !is_id(column);
        let is_number = |column: &usize| matches!(heading(column), Heading::Number(_));
        if columns.iter().any(is_rank) || !columns.iter().any(is_other) {
            columns.retain(|column| is_rank(column) || is_number(column));
            return self.take_ranks(table, columns, true);
        }
        if options.candidates.is_empty() {
            columns.retain(|column| is_other(column) || is_number(column));
            self.is_guessed = !is_export && question.is_none();
        } else {
            columns.retain(|column| heading(column) != Heading::Empty);
        }
        self.take_candidates(table, columns, options)?;
        let mut seen = HashSet::new();
        match self.names.iter().find(|name| !is_export && !seen.insert(likeness(name))) {
            Some(twin) => unclear!([Columns], "two columns are headed {}", excerpt(twin)),
            None => Ok(()),
        }
    }

    fn take_ranks(&mut self, table: &Table, mut columns: Vec<usize>, from_one: bool) -> Result<()> {
        let rank = |column: &usize| match table.headings[*column].0 {
            Heading::Rank(rank) | Heading::Number(rank) => rank,
            _ => 0,
        };
        columns.sort_by_key(rank);
        let has_gap = columns.iter().map(rank).ne(1..=columns.len() as u64);
        if from_one && has_gap || !columns.is_sorted_by(|a, b| rank(a) < rank(b)) {
            unclear!([Columns], "the headings must name each rank once, starting from 1");
        }
        self.has_rank_headings =
            columns.iter().any(|&column| matches!(table.headings[column].0, Heading::Rank(_)));
        self.taken = columns;
        Ok(())
    }

    fn take_candidates(
        &mut self,
        table: &Table,
        columns: Vec<usize>,
        options: &TableOptions,
    ) -> Result<()> {
        self.cells = Cells::Ranks;
        let text = |column: &usize| table.headings[*column].1.as_str();
        let question = |column| question_and_answer(text(column)).map(|parts| parts.0);
        let is_one_question = !is_export(table)
            && matches!(&columns[..], [first, _, ..]
                if columns.iter().all(|other| question(other) == question(first)));
        let wanted: HashSet<_> = options.candidates.iter().map(|name| likeness(name)).collect();
        let mut found = HashSet::new();
        for column in &columns {
            let answer = question_and_answer(text(column)).filter(|_| is_one_question);
            let name = unguard(answer.map_or(text(column), |parts| parts.1));
            if wanted.is_empty() || wanted.contains(&likeness(&name)) {
                found.insert(likeness(&name));
                self.taken.push(*column);
                self.names.push(clean_name(&name)?);
            } else {
                self.roles[*column] = Role::NoCandidate;
            }
        }
        match options.candidates.iter().find(|name| !found.contains(&likeness(name))) {
            Some(name) => unclear!([Columns, HeadingLine], "no column is headed {}", excerpt(name)),
            None => Ok(()),
        }
    }

    pub(super) fn columns(&self, table: &Table) -> Columns {
        let ignored = (0..self.roles.len()).filter(|&column| {
            !matches!(self.roles[column], Role::Preferences | Role::Count)
                && table.headings[column].0 != Heading::Empty
        });
        Columns {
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
    pub(super) fn check_row(&self, table: &Table, input: &mut Input) -> Result<u64> {
        let (row, headings) = (&table.rows, &table.headings);
        if row.cells().eq(headings.iter().map(|(_, text)| text)) {
            refuse!("the headings are repeated");
        }
        // Lists of names often stop at the last preference; a row of ranks has no reason to.
        let width = headings.iter().rposition(|h| h.0 != Heading::Empty).map_or(0, |c| c + 1);
        let may_stop = || {
            self.cells == Cells::Names
                && (input.lines.terminated() || headings[self.taken[0]].1.is_empty())
                && self.taken.iter().any(|&column| column < row.width())
        };
        if row.width() < width && !may_stop() {
            refuse!("the row has {} cells, but there are {width} headings", row.width());
        }
        for (column, cell) in row.cells().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let role = self.roles.get(column).copied().unwrap_or(Role::Unused);
            let (heading, text) =
                headings.get(column).map_or((Heading::Empty, ""), |h| (h.0, &h.1));
            let is_label = heading == Heading::Label || column == 0;
            if is_label && is_one_of(cell.trim_end_matches(':'), "total totals sum") {
                refuse!("this looks like a row of totals, not a ballot; remove it");
            }
            match (heading, role) {
                (Heading::Empty, Role::Unused) if column == 0 => {
                    input.note("the first column has no heading and is ignored");
                }
                (Heading::Empty, Role::Unused) => {
                    unclear!(
                        [Columns, IgnoredColumns],
                        "{} is in column {}, which has no heading",
                        excerpt(cell),
                        column + 1
                    )
                }
                (Heading::Number(_), Role::Preferences) if whole_number(cell).is_some() => refuse!(
                    "the heading {} could be a rank, a candidate or a ballot; \
                     head each column with a name, or with `Rank 1` and so on",
                    excerpt(text)
                ),
                _ => {}
            }
        }
        self.count.map_or(Ok(1), |column| ballot_count(row.cell(column)))
    }
}

/// Whether the table begins as this crate writes one, where every heading is a candidate's name.
fn is_export(table: &Table) -> bool {
    table.declared_ballots.is_some() && table.headings.first().is_some_and(|h| h.1 == "count")
}

/// Judges by the first preference in these columns.
fn holds_ranks(columns: &[usize], input: &Input, options: &TableOptions) -> Result<bool> {
    Table::look_ahead(input, options, |table, ahead| {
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
    let start = key(wanted);
    let begun: Vec<_> = questions.iter().filter(|one| key(one).starts_with(&start)).collect();
    let whole: Vec<_> = begun.iter().filter(|one| key(one) == start).collect();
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
