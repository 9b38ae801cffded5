//! The credential authority's list of voters.

mod columns;
mod file;
mod mailbox;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use serde::{Serialize, Serializer};
use text_files::{Rows, excerpt, excerpts};
use tripwire_mixnet::MAX_VOTERS;

pub(in crate::mix) use self::columns::{ListFlags, Purpose};
use self::columns::{Taken, VoterColumns};
pub(in crate::mix) use self::file::ListFile;
use super::folded;
use crate::console::Console;
use crate::failure::Failure;

#[derive(clap::Args)]
#[group(id = "voter-list")]
pub(in crate::mix) struct Arguments {
    /// A CSV file of the voters, or their e-mail addresses one a line (- for standard input)
    voters: PathBuf,
    #[command(flatten)]
    flags: ListFlags,
}

/// At least one voter, and no name or mailbox twice.
#[derive(Serialize)]
pub(in crate::mix) struct Voters {
    #[serde(flatten)]
    pub(in crate::mix) taken: Taken,
    /// One a line, since a string for each would take three times the memory.
    #[serde(rename = "voters", serialize_with = "as_lines")]
    spellings: String,
    #[serde(skip)]
    pub(in crate::mix) count: usize,
}

fn as_lines<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(text.lines())
}

impl Voters {
    /// The names from which credentials derive, which do not depend on how the file was saved.
    pub(in crate::mix) fn names(&self) -> Vec<String> {
        self.spellings().map(folded).collect()
    }

    /// The same as the file spells them.
    pub(in crate::mix) fn spellings(&self) -> impl Iterator<Item = &str> {
        self.spellings.lines()
    }

    pub(in crate::mix) fn describe(&self, console: &Console) {
        let (count, column) = (self.count, excerpt(&self.taken.column));
        console.note(format_args!("The list has {count} voter(s), told apart by {column}."));
        if !self.taken.ignored.is_empty() {
            console.note(format_args!("Not taken: {}.", excerpts(&self.taken.ignored)));
        }
    }
}

impl Arguments {
    pub(in crate::mix) fn read(
        &self,
        purpose: Purpose,
        console: &Console,
    ) -> Result<Voters, Failure> {
        let voters = self.flags.read(&ListFile::open(&self.voters)?, purpose)?;
        voters.describe(console);
        Ok(voters)
    }
}

impl ListFlags {
    /// A title, a total or a second spelling must never get a credential, so whatever is in doubt
    /// is refused.
    pub(in crate::mix) fn read(
        &self,
        file: &ListFile,
        purpose: Purpose,
    ) -> Result<Voters, Failure> {
        let mut columns = VoterColumns::find(self, file)?;
        self.check_size(file, &columns)?;
        let (mut spellings, mut count) = (String::with_capacity(4096), 0);
        let (keys, mut digests, mut own) = (RandomState::new(), Vec::new(), Vec::new());
        file.each_row(self.encoding, |line, row| {
            let Some(key) = columns.voter_in(line, row, purpose)? else { return Ok(true) };
            own.extend(identities(row, key, &columns).map(|(_, text)| keys.hash_one(text)));
            own.sort_unstable();
            own.dedup();
            (digests.try_reserve(own.len()))
                .and_then(|()| spellings.try_reserve(row.cell(key).len() + 1))
                .map_err(|_| "the list is too long for this machine's memory")?;
            digests.append(&mut own);
            spellings.extend([row.cell(key), "\n"]);
            count += 1;
            Ok(true)
        })?;
        if count == 0 {
            return Err(file.refuse("it lists no voters"));
        }
        digests.sort_unstable();
        let runs = digests.chunk_by(u64::eq).filter(|run| run.len() > 1);
        let repeated: Vec<_> = runs.map(|run| run[0]).collect();
        if repeated.is_empty() {
            return Ok(Voters { taken: columns.taken(), spellings, count });
        }
        drop((spellings, digests));
        self.refuse_first_repeat(file, &mut columns, &keys, &repeated)?;
        Err(file.refuse("it changed while it was being read"))
    }

    /// Counting rows is far quicker than reading voters.
    fn check_size(&self, file: &ListFile, columns: &VoterColumns) -> Result<(), Failure> {
        if file.len <= MAX_VOTERS.into() {
            return Ok(());
        }
        let mut voters = 0;
        file.each_row(self.encoding, |line, _| {
            voters += u32::from(line > columns.heading_line());
            if voters > MAX_VOTERS {
                return Err(format!("a roll has at most {MAX_VOTERS} voters"));
            }
            Ok(true)
        })
    }

    /// Finds the lines behind the `repeated` digests, which are sorted. The keys are new in each
    /// run, so the rare collision of two different voters does not recur.
    fn refuse_first_repeat(
        &self,
        file: &ListFile,
        columns: &mut VoterColumns,
        keys: &RandomState,
        repeated: &[u64],
    ) -> Result<(), Failure> {
        let mut first_lines = vec![None; repeated.len()];
        file.each_row(self.encoding, |line, row| {
            let Some(key) = columns.voter_in(line, row, Purpose::Credentials)? else {
                return Ok(true);
            };
            for (column, text) in identities(row, key, columns) {
                let Ok(index) = repeated.binary_search(&keys.hash_one(&text)) else { continue };
                let first = *first_lines[index].get_or_insert(line);
                if first != line && column == key {
                    let cell = excerpt(row.cell(key));
                    return Err(format!("{cell} is already on line {first}; remove one of them"));
                } else if first != line {
                    return Err(format!(
                        "{} is already on line {first}; remove one of them, or if different \
                         voters share it, give --ignore-column {}",
                        excerpt(&text),
                        column + 1
                    ));
                }
            }
            Ok(true)
        })
    }
}

/// What no other row may have, each with its column: the voter's name, and every mailbox.
fn identities<'a>(
    row: &'a Rows,
    key: usize,
    columns: &'a VoterColumns,
) -> impl Iterator<Item = (usize, String)> {
    let cells = row.cells().enumerate().filter(|&(column, _)| !columns.is_ignored(column));
    let mailboxes = cells
        .flat_map(|(column, cell)| mailbox::all_in(cell).into_iter().map(move |one| (column, one)));
    [(key, folded(row.cell(key)))].into_iter().chain(mailboxes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(text: &str) -> ListFile {
        ListFile::holding("list".as_ref(), text.as_bytes().to_vec().into())
    }

    fn names(text: &str) -> Result<Vec<String>, String> {
        let voters = ListFlags::default().read(&list(text), Purpose::Roll);
        let reason = |failure: Failure| failure.to_string().replacen("list: ", "", 1);
        voters.map(|voters| voters.names()).map_err(reason)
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
    fn a_posted_roll_is_served_whatever_a_new_one_refuses() {
        let flags = ListFlags { no_headings: true, ..Default::default() };
        let file = list("Members\n#ada@example.org\nbo@example.org cy@example.org\n");
        assert!(flags.read(&file, Purpose::Roll).is_err());
        assert_eq!(flags.read(&file, Purpose::Credentials).ok().map(|all| all.count), Some(3));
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
