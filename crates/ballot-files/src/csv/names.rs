//! The candidates of a table whose cells hold names, and which therefore has no list of them.

use std::collections::{BTreeMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::table::Table;
use super::words::{is_no_preference, unguard};
use crate::error::{Result, refuse};
use crate::parser::Input;
use crate::text::{candidate_count, clean_name, digits, excerpt, excerpts, whole_number};

/// The name in a cell, without differences that cannot be seen.
pub(super) fn name_in(cell: &str) -> Result<Option<String>> {
    if cell.eq_ignore_ascii_case("overvote") {
        refuse!("an `overvote` does not say who was marked; remove it or name the candidate");
    }
    match whole_number(cell) {
        Some(0) => Ok(None),
        Some(number) => Ok(Some(number.to_string())),
        None if is_no_preference(cell) => Ok(None),
        None => {
            let name = clean_name(&unguard(cell))?;
            if name.is_ascii() && !name.contains("  ") {
                return Ok(Some(name));
            }
            let spaced = name.split_whitespace().collect::<Vec<_>>().join(" ");
            clean_name(&spaced.nfc().collect::<String>()).map(Some)
        }
    }
}

/// Reads the whole table ahead of `input`. The names come sorted, because the order in which they
/// first appear would give away the first ballot.
pub(super) fn collect_names(input: &mut Input, columns: &[usize]) -> Result<Vec<String>> {
    let mut ahead = Input::new(input.lines.reopen()?, false);
    let mut names = Names::default();
    names.read(&mut ahead, columns).map_err(|error| error.at(ahead.lines.number()))?;

    let mut spellings: Vec<_> = names.by_likeness.into_iter().collect();
    spellings.sort_by_key(|(likeness, _)| digits(likeness));
    let rare = spellings.iter().map(|(_, spelling)| spelling);
    let rare: Vec<_> = rare.filter(|spelling| !names.repeated.contains(&spelling.name)).collect();
    if let Some(line) = rare.iter().map(|spelling| spelling.line).min() {
        let rare: Vec<_> = rare.iter().map(|spelling| spelling.name.as_str()).collect();
        input.note_at(line, &format!("read as candidates, but named once: {}", excerpts(&rare)));
    }
    Ok(spellings.into_iter().map(|(_, spelling)| spelling.name).collect())
}

#[derive(Default)]
struct Names {
    by_likeness: BTreeMap<String, Spelling>,
    repeated: HashSet<String>,
}

struct Spelling {
    name: String,
    line: u64,
}

impl Names {
    fn read(&mut self, input: &mut Input, columns: &[usize]) -> Result<()> {
        let mut table = Table::start(input)?;
        while table.next_row(input)?.is_some() {
            for &column in columns {
                if let Some(name) = name_in(table.rows.cell(column))? {
                    let ends_file = !input.lines.terminated() && column + 1 == table.rows.width();
                    self.add(name, input.lines.number(), ends_file)?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, name: String, line: u64, ends_file: bool) -> Result<()> {
        if self.repeated.contains(&name) {
            return Ok(());
        }
        let likeness = likeness(&name);
        match self.by_likeness.get(&likeness) {
            Some(known) if known.name == name => {
                self.repeated.insert(name);
            }
            Some(known) => refuse!(
                "{} is spelled {} on line {}; make them the same",
                excerpt(&name),
                excerpt(&known.name),
                known.line
            ),
            None if ends_file && self.by_likeness.keys().any(|key| key.starts_with(&likeness)) => {
                refuse!("the file ends in {}, part of a name; is it cut short?", excerpt(&name))
            }
            None => {
                candidate_count(self.by_likeness.len() as u64 + 1)?;
                self.by_likeness.insert(likeness, Spelling { name, line });
            }
        }
        Ok(())
    }
}

/// What two spellings of one name share. Symbols stay, since `C` and `C++` differ.
fn likeness(name: &str) -> String {
    name.nfkc().filter(|c| !" .,'’-".contains(*c)).flat_map(char::to_lowercase).collect()
}
