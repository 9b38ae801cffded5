//! From a list's rows to its voters, or to all that is wrong with it.

use std::hash::{BuildHasher, RandomState};

use text_files::{Rows, excerpt};
use tripwire_mixnet::MAX_VOTERS;

use super::columns::{ListFlags, Purpose, VoterColumns};
use super::details::Details;
use super::faults::Faults;
use super::{CHANGED, ListFile, Source, Voters, mailbox};
use crate::failure::Failure;
use crate::mix::input::folded;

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
        let (mut faults, mut details, mut fits) = (Faults::default(), Details::default(), true);
        file.each_row(self.encoding, &mut faults, |line, row| {
            // A row that only a new roll refuses may be a repeat as well.
            let verdict = columns.voter_in(line, row, purpose);
            let found =
                verdict.clone().or_else(|_| columns.voter_in(line, row, Purpose::Credentials));
            if let Ok(Some(key)) = found {
                own.extend(identities(row, key, &columns).map(|(_, text)| keys.hash_one(text)));
                own.sort_unstable();
                own.dedup();
                fits = digests.try_reserve(own.len()).is_ok()
                    && spellings.try_reserve(row.cell(key).len() + 1).is_ok();
                if !fits {
                    return Ok(false);
                }
                digests.append(&mut own);
                spellings.extend([row.cell(key), "\n"]);
                details.note(row, key);
                count += 1;
            }
            verdict.map(|_| true)
        })?;
        if !fits {
            return Err(file.refuse("the list is too long for this machine's memory"));
        }
        digests.sort_unstable();
        let runs = digests.chunk_by(u64::eq).filter(|run| run.len() > 1);
        let repeated: Vec<_> = runs.map(|run| run[0]).collect();
        drop(digests);
        if !repeated.is_empty() {
            drop(spellings);
            self.find_repeats(file, &mut columns, (&keys, &repeated), &mut faults)?;
            return faults.require_none(&file.path).and(Err(file.refuse(CHANGED)));
        }
        faults.require_none(&file.path)?;
        if count == 0 {
            return Err(file.refuse("it lists no voters"));
        }
        let (taken, file, encoding) = (columns.taken(), file.clone(), self.encoding);
        Ok(Voters { taken, spellings, count, source: Source { file, encoding, columns, details } })
    }

    /// Counting rows is far quicker than reading voters.
    fn check_size(&self, file: &ListFile, columns: &VoterColumns) -> Result<(), Failure> {
        if file.len <= MAX_VOTERS.into() {
            return Ok(());
        }
        let (mut voters, mut last) = (0, 0);
        file.each_row(self.encoding, &mut Faults::default(), |line, _| {
            (voters, last) = (voters + u32::from(line > columns.heading_line()), line);
            Ok(voters <= MAX_VOTERS)
        })?;
        if voters > MAX_VOTERS {
            return Err(file.refuse(format!("line {last}: a roll has at most {MAX_VOTERS} voters")));
        }
        Ok(())
    }

    /// Finds the lines behind the `repeated` digests, which are sorted. The keys are new in each
    /// run, so the rare collision of two different voters does not recur.
    fn find_repeats(
        &self,
        file: &ListFile,
        columns: &mut VoterColumns,
        (keys, repeated): (&RandomState, &[u64]),
        faults: &mut Faults,
    ) -> Result<(), Failure> {
        let mut first_lines = vec![None; repeated.len()];
        // The first reading has found every other fault.
        file.each_row(self.encoding, &mut Faults::default(), |line, row| {
            let Ok(Some(key)) = columns.voter_in(line, row, Purpose::Credentials) else {
                return Ok(true);
            };
            let mut repeat = None;
            for (column, text) in identities(row, key, columns) {
                let Ok(index) = repeated.binary_search(&keys.hash_one(&text)) else { continue };
                let first = *first_lines[index].get_or_insert(line);
                repeat = repeat.or((first != line).then_some((column, text, first)));
            }
            let reason = match repeat {
                None => return Ok(true),
                Some((column, _, first)) if column == key => {
                    let cell = excerpt(row.cell(key));
                    format!(
                        "{cell} is already on line {first}; remove one of them, or if they are \
                         different voters, give a --column that tells them apart"
                    )
                }
                Some((column, text, first)) => format!(
                    "{} is already on line {first}; remove one of them, or if different voters \
                     share it, give --ignore-column {}",
                    excerpt(&text),
                    column + 1
                ),
            };
            faults.add(line, reason);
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
