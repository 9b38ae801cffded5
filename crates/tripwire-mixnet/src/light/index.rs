//! The answer to `GET /v1/index`: where the officials' records are. It is only the board's word.

use std::fmt;

use bulletin_board::{Cause, Published};

use super::errors::garbled;
use crate::storage::{Counts, IndexEntry};
use crate::{Error, Party, RecordType, Role};

pub(crate) const INDEX: &str = "index";
/// With a number from 0, it gives the position of that `amend`.
pub(crate) const AMENDS: &str = "amends";

const ROLES: [(Role, &str); 4] = [
    (Role::Administrator, "administrator"),
    (Role::Authority, "authority"),
    (Role::Auditor, "auditor"),
    (Role::Server, "server"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Index {
    pub(crate) counts: Counts,
    /// The `amend` records. They are counted and not listed, since there can be thousands.
    pub(crate) amends: u64,
    /// By position, and without the records that a later manifest has retired.
    pub(crate) entries: Vec<IndexEntry>,
}

impl Index {
    /// `None` if nobody there knows the rules, as on a mirror.
    pub(crate) fn ask(board: &dyn Published) -> Result<Option<Self>, Error> {
        let text = match board.ask(INDEX) {
            Err(error) if matches!(error.cause(), Some(Cause::Rule(it)) if it == "mirror") => None,
            text => text?,
        };
        let read = |text: String| Self::read(&text).ok_or_else(|| garbled("its index is not one"));
        text.map(read).transpose()
    }

    pub(crate) fn read(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let mut number = |name| lines.next()?.strip_prefix(name)?.parse::<u64>().ok();
        let (voters, turnout) = (number("voters ")?, number("turnout ")?);
        let (ballots, amends) = (number("ballots ")?, number("amends ")?);
        let entries: Vec<_> = lines.map(read_entry).collect::<Option<_>>()?;
        let is_sound = entries.is_sorted_by(|earlier, later| earlier.position < later.position)
            && turnout <= voters.min(ballots)
            && voters.max(amends) <= crate::MAX_VOTERS.into();
        is_sound.then_some(Self { counts: Counts { voters, turnout, ballots }, amends, entries })
    }
}

fn read_entry(line: &str) -> Option<IndexEntry> {
    let [position, kind, role, number, id] = Vec::from_iter(line.split(' ')).try_into().ok()?;
    let (kind, _) = RecordType::NAMES.into_iter().find(|&(_, name)| name == kind)?;
    let (role, _) = ROLES.into_iter().find(|&(_, name)| name == role)?;
    let author = Party { role, index: number.parse::<u32>().ok()?.checked_sub(1)? };
    Some(IndexEntry { position: position.parse().ok()?, kind, author, id: id.parse().ok()? })
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Counts { voters, turnout, ballots }, amends) = (self.counts, self.amends);
        writeln!(f, "voters {voters}\nturnout {turnout}\nballots {ballots}\namends {amends}")?;
        self.entries.iter().try_for_each(|IndexEntry { position, kind, author, id }| {
            let role = ROLES.iter().find(|(role, _)| *role == author.role).map_or("", |it| it.1);
            writeln!(f, "{position} {kind} {role} {} {id}", author.number())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_form_is_read_and_written() {
        let golden = include_str!("../../tests/golden/index-v1.txt");
        let index = Index::read(golden).unwrap();
        assert_eq!((index.counts.turnout, index.entries[3].author), (2, Party::server(0)));
        assert_eq!(index.to_string(), golden);
    }
}
