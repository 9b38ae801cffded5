//! The credential authority's list of voters.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use list_files::ItemType;
use text_files::{Encoding, Lines, Rows, excerpt};

use super::folded;
use crate::failure::Failure;
use crate::files::{self, refuse};

pub(in crate::mix) const FILE_LIMIT: usize = 2 << 30;
/// In order of preference, without spaces or punctuation.
const HEADINGS: [&str; 6] = ["email", "emailaddress", "voter", "voterid", "id", "name"];
/// How many rows of titles may come before the headings.
const MAX_TITLE_ROWS: usize = 20;

#[derive(clap::Args)]
pub(in crate::mix) struct List {
    /// A CSV file of the voters, or their e-mail addresses one a line (- for standard input)
    voters: PathBuf,
    #[command(flatten)]
    layout: Layout,
}

#[derive(clap::Args, Default)]
pub(in crate::mix) struct Layout {
    /// The heading of the column that tells voters apart [default: email, voter, id or name]
    #[arg(long, value_name = "HEADING")]
    column: Option<String>,
    /// The list's encoding, such as windows-1250 [default: UTF-8, or else Windows-1252]
    #[arg(long)]
    encoding: Option<Encoding>,
}

/// At least one voter, and none twice.
#[derive(Default)]
pub(in crate::mix) struct Voters {
    /// The names from which credentials derive, which do not depend on how the file was saved.
    pub(in crate::mix) names: Vec<String>,
    /// The same as the file spells them.
    pub(in crate::mix) spellings: Vec<String>,
}

impl List {
    pub(in crate::mix) fn read(&self) -> Result<Voters, Failure> {
        self.layout.read(&self.voters, &files::read(&self.voters, FILE_LIMIT)?)
    }
}

impl Layout {
    pub(in crate::mix) fn read(&self, path: &Path, bytes: &[u8]) -> Result<Voters, Failure> {
        self.parse(bytes).map_err(|reason| refuse(path, reason))
    }

    /// A title or a total must never get a credential, so whatever is in doubt is refused.
    fn parse(&self, bytes: &[u8]) -> Result<Voters, String> {
        let heading = self.find_heading(bytes)?;
        let (mut voters, mut lines_of) = (Voters::default(), HashMap::new());
        self.each_row(bytes, |line, row| {
            let name = match &heading {
                Some(heading) if line <= heading.line => return Ok(true),
                Some(heading) => heading.cell_of(row)?,
                None if row.filled().count() == 1 && row.filled().all(is_address) => {
                    row.filled().collect()
                }
                None => {
                    return Err("this is no e-mail address; any other list needs the heading \
                                email, voter, id or name, or --column"
                        .to_owned());
                }
            };
            if let Some(first) = lines_of.insert(folded(&name), line) {
                return Err(format!("{} is already on line {first}", excerpt(&name)));
            }
            voters.names.push(folded(&name));
            voters.spellings.push(name);
            Ok(true)
        })?;
        if voters.names.is_empty() { Err("it lists no voters".to_owned()) } else { Ok(voters) }
    }

    fn find_heading(&self, bytes: &[u8]) -> Result<Option<Heading>, String> {
        let wanted = match &self.column {
            Some(column) => vec![plain(column)],
            None => HEADINGS.map(str::to_owned).to_vec(),
        };
        let (mut found, mut seen) = (None, 0);
        self.each_row(bytes, |line, row| {
            let titles: Vec<_> = row.cells().map(plain).collect();
            let column = wanted.iter().find_map(|one| titles.iter().position(|title| title == one));
            if let Some(column) = column {
                let title = titles[column].clone();
                if titles.iter().filter(|other| **other == title).count() > 1 {
                    return Err(format!("two columns are headed {}", excerpt(row.cell(column))));
                }
                found = Some(Heading { line, column, width: row.width(), title });
            }
            seen += 1;
            Ok(found.is_none() && seen <= MAX_TITLE_ROWS)
        })?;
        match (&found, &self.column) {
            (None, Some(column)) => Err(format!("no column is headed {}", excerpt(column))),
            _ => Ok(found),
        }
    }

    /// Shows `visit` each row that holds anything, for as long as it says to go on.
    fn each_row(
        &self,
        bytes: &[u8],
        mut visit: impl FnMut(u64, &Rows) -> Result<bool, String>,
    ) -> Result<(), String> {
        let open = || Lines::new(bytes, self.encoding).map_err(|error| error.to_string());
        let (mut row, mut lines) = (Rows::detect(&mut open()?), open()?);
        while lines.advance_to_text().map_err(|error| error.to_string())? {
            let (line, start) = (lines.number(), lines.current().trim_start_matches([' ', '"']));
            // `#1042` may be a member's number, and `#,Name` a row of headings.
            if start.starts_with("# ") || start.trim_end() == "#" || start.starts_with("sep=") {
                continue;
            }
            row.read(&mut lines).map_err(|error| error.to_string())?;
            let at = |reason| format!("line {line}: {reason}");
            if row.filled().next().is_some() && !visit(line, &row).map_err(at)? {
                break;
            }
        }
        Ok(())
    }
}

struct Heading {
    line: u64,
    column: usize,
    width: usize,
    title: String,
}

impl Heading {
    fn cell_of(&self, row: &Rows) -> Result<String, String> {
        let cell = row.cell(self.column);
        let reason = if row.cells().skip(self.width).any(|cell| !cell.is_empty()) {
            "the row has more cells than there are headings; put a name with a comma in quotes"
        } else if cell.is_empty() {
            "the cell that names the voter is empty"
        } else if plain(cell) == self.title {
            "the headings are repeated"
        } else if self.title.starts_with("email") && !is_address(cell) {
            return Err(format!("{} is not an e-mail address", excerpt(cell)));
        } else if self.is_remark(row) {
            "this looks like a total or a remark, and not a voter; remove the row or fill it in"
        } else if cell.contains(char::is_control) {
            "the voter's name holds a line break or another control character"
        } else {
            return Ok(cell.to_owned());
        };
        Err(reason.to_owned())
    }

    fn is_remark(&self, row: &Rows) -> bool {
        let (cell, first) = (row.cell(self.column), row.filled().next().unwrap_or_default());
        let word = first.split([' ', ':']).next().unwrap_or_default().to_lowercase();
        let is_number = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
        ["total", "totals", "subtotal"].contains(&&*word)
            || cell.strip_prefix('#').is_some_and(|rest| !is_number(rest))
            || !cell.contains(char::is_alphanumeric)
            || (row.width() == 1 && self.width > 1 && !is_address(cell))
    }
}

fn plain(heading: &str) -> String {
    let letters: String = folded(heading).chars().filter(|c| c.is_alphanumeric()).collect();
    if letters.is_empty() { heading.to_owned() } else { letters }
}

fn is_address(cell: &str) -> bool {
    ItemType::Email.canonical(cell).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Result<Vec<String>, String> {
        Layout::default().parse(text.as_bytes()).map(|voters| voters.names)
    }

    #[test]
    fn a_spreadsheets_forms_give_the_same_voters() {
        for text in [
            "ada@example.org\nBo@Example.org",
            "\u{feff}Name,E-mail\r\nAda,ada@example.org\r\n,\r\n\"Lee, Bo\",bo@example.org\r\n",
            "sep=;\nMembers, 2027\n\n# paid up\n#;Email Address;\n1; ada@example.org ;\n2;bo@example.org;",
        ] {
            assert_eq!(names(text).unwrap(), ["ada@example.org", "bo@example.org"], "{text:?}");
        }
        assert_eq!(names("id\n#1042\nChloe\u{301}  B").unwrap(), ["#1042", "chloé b"]);
    }

    #[test]
    fn nothing_doubtful_gets_a_credential() {
        for (text, reason) in [
            ("Members\nAda\nBo", "line 1: this is no e-mail address"),
            ("name\nAda\n\nADA", "line 4: `ADA` is already on line 2"),
            ("name\nAda\nLee, Bo", "line 3: the row has more cells"),
            ("name,town\nAda,Ayr\n,Ayr", "line 3: the cell that names the voter is empty"),
            ("name\nAda\nName\nBo", "line 3: the headings are repeated"),
            ("name\nAda\nTotal: 1", "line 3: this looks like a total"),
            ("name,town\nAda,Ayr\nAs of May", "line 3: this looks like a total or a remark"),
            ("name\nAda\n---", "line 3: this looks like a total or a remark"),
            ("email\nada@example.org\nnone", "line 3: `none` is not an e-mail address"),
            ("name,Name\nAda,Bo", "line 1: two columns are headed"),
            ("name\n", "it lists no voters"),
        ] {
            assert!(names(text).unwrap_err().starts_with(reason), "{text:?}: {:?}", names(text));
        }
    }
}
