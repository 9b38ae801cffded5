//! A table's columns, and the checks on a row that do not depend on who the candidates are.

use text_files::{DELIMITERS, Rows};

use super::words::{Heading, is_one_of, key, unguard};
use crate::error::{Result, refuse};
use crate::parser::{Declared, Input, Metadata};
use crate::text::{ballot_count, excerpt, excerpts, whole_number};

pub(super) struct Table {
    pub(super) rows: Rows,
    pub(super) metadata: Metadata,
    pub(super) declared_ballots: Option<Declared>,
    pub(super) headings: Vec<(Heading, String)>,
    /// Whether the columns are ranks and the cells are names, not the other way round.
    pub(super) holds_names: bool,
    count_column: Option<usize>,
}

impl Table {
    /// Reads up to and including the row of headings.
    pub(super) fn start(input: &mut Input) -> Result<Self> {
        let mut table = Self {
            rows: Rows::detect(&mut *input.lines.reopen()?),
            metadata: Metadata::default(),
            declared_ballots: None,
            headings: Vec::new(),
            holds_names: false,
            count_column: None,
        };
        table.find_headings(input)?;
        table.headings = table.rows.cells().map(|text| (Heading::of(text), text.into())).collect();
        let mut counts = table.headings.iter().enumerate().filter(|(_, h)| h.0 == Heading::Count);
        table.count_column = counts.next().map(|(column, _)| column);
        if let Some((_, (_, second))) = counts.next() {
            refuse!("{} is a second column of counts", excerpt(second));
        }
        let has = |test: fn(Heading) -> bool| table.headings.iter().any(|heading| test(heading.0));
        table.holds_names = has(|h| matches!(h, Heading::Rank(_))) || !has(|h| h == Heading::Other);
        let ignored = table.headings.iter().filter(|(heading, _)| match heading {
            Heading::Other => table.holds_names,
            heading => *heading == Heading::Label,
        });
        let ignored: Vec<_> = ignored.map(|(_, text)| text.as_str()).collect();
        if !ignored.is_empty() {
            input.note(&format!("these columns are ignored: {}", excerpts(&ignored)));
        }
        Ok(table)
    }

    fn find_headings(&mut self, input: &mut Input) -> Result<()> {
        while self.rows.advance(&mut input.lines)? {
            let first = self.rows.cell(0);
            let name = first.split(DELIMITERS).next().unwrap_or(first);
            let slot = match name.to_ascii_lowercase().as_str() {
                "# title" => Some(&mut self.metadata.title),
                "# seats" => Some(&mut self.metadata.seats),
                "# withdrawn" => Some(&mut self.metadata.withdrawn),
                "# total ballots" => Some(&mut self.declared_ballots),
                _ => None,
            };
            if let Some(slot) = slot {
                if name != first {
                    refuse!("this row has another delimiter than the ballots have");
                }
                Declared::set(slot, input.lines.number(), &unguard(self.rows.cell(1)))?;
                continue;
            }
            let is_comment = first.starts_with('#') && Heading::of(first) == Heading::Other;
            let mut filled = self.rows.filled();
            match (filled.next(), filled.next()) {
                (None, _) => {}
                _ if is_comment || first.starts_with("sep=") => {}
                (Some(only), None) if !matches!(Heading::of(only), Heading::Rank(_)) => {
                    if whole_number(only).is_some() {
                        break;
                    }
                    input.note("the text above the headings is ignored");
                }
                _ => return Ok(()),
            }
        }
        refuse!("expected a row of headings, parted by commas, semicolons or tabs")
    }

    /// Moves to the next ballot's row and returns its count.
    pub(super) fn next_row(&mut self, input: &mut Input) -> Result<Option<u64>> {
        while self.rows.advance(&mut input.lines)? {
            let first = self.rows.cell(0);
            if self.rows.filled().next().is_none() {
                input.note("empty rows are skipped; a blank ballot needs a count or an id");
            } else if first.starts_with("# ") || first == "#" && self.rows.width() == 1 {
                input.note("rows that start with `# ` are skipped as comments");
            } else {
                self.check_row(input)?;
                let count = self.count_column.map(|column| ballot_count(self.rows.cell(column)));
                return count.unwrap_or(Ok(1)).map(Some);
            }
        }
        Ok(None)
    }

    fn check_row(&self, input: &mut Input) -> Result<()> {
        if self.rows.cells().eq(self.headings.iter().map(|(_, text)| text)) {
            refuse!("the headings are repeated");
        }
        // Lists of names often stop at the last preference; a row of ranks has no reason to.
        let width = self.headings.iter().rposition(|h| h.0 != Heading::Empty).map_or(0, |c| c + 1);
        let mut reached = self.headings.iter().take(self.rows.width());
        let may_stop = self.holds_names
            && input.lines.terminated()
            && reached.any(|(heading, _)| matches!(heading, Heading::Rank(_) | Heading::Number(_)));
        if self.rows.width() < width && !may_stop {
            refuse!("the row has {} cells, but there are {width} headings", self.rows.width());
        }
        for (column, cell) in self.rows.cells().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let (heading, text) =
                self.headings.get(column).map_or((Heading::Empty, ""), |h| (h.0, &h.1));
            let is_label = heading == Heading::Label || column == 0;
            if is_label && is_one_of(cell.trim_end_matches(':'), "total totals sum") {
                refuse!("this looks like a row of totals, not a ballot; remove it");
            }
            match heading {
                Heading::Empty if column == 0 => {
                    input.note("the first column has no heading and is ignored");
                }
                Heading::Empty => {
                    refuse!("{} is in column {}, which has no heading", excerpt(cell), column + 1)
                }
                Heading::Other if self.holds_names && whole_number(cell).is_some() => refuse!(
                    "the column {} holds numbers; call it `count` or `id` to say what they are",
                    excerpt(text)
                ),
                // Unlike the other labels, this one is a common surname.
                Heading::Label
                    if !self.holds_names && whole_number(cell).is_some() && key(text) == "ward" =>
                {
                    refuse!("head the column `'Ward` if it is a candidate's, or else `Ward id`")
                }
                Heading::Number(_) if whole_number(cell).is_some() => refuse!(
                    "the heading {} could be a rank, a candidate or a ballot; \
                     head each column with a name, or with `Rank 1` and so on",
                    excerpt(text)
                ),
                _ => {}
            }
        }
        Ok(())
    }
}
