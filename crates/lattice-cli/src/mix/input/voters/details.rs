//! What a list says of each voter besides the name, for a mail merge.

use std::collections::HashSet;

use text_files::{Rows, heading_key};
use tripwire_mixnet::roles::Credential;

/// The heading of the voters' numbers in a file of credentials.
pub(in crate::mix) const NUMBER_COLUMN: &str = "voter_number";

/// Which columns hold any such thing.
#[derive(Default)]
pub(super) struct Details {
    filled: Vec<bool>,
    /// An earlier file of credentials may serve as the list, and its secrets must not go out again.
    secret: HashSet<usize>,
    pub(super) is_beyond_ascii: bool,
}

impl Details {
    pub(super) fn note(&mut self, row: &Rows, key: usize) {
        for (column, cell) in row.cells().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            self.is_beyond_ascii |= !cell.is_ascii();
            if Credential::is_in(cell) {
                self.secret.insert(column);
            } else if column != key {
                self.filled.resize(self.filled.len().max(column + 1), false);
                self.filled[column] = true;
            }
        }
    }

    /// Each such column, and each other that has a heading, under a name that a mail merge can
    /// tell from the rest and from the `reserved` ones.
    pub(super) fn columns(
        &self,
        headings: &[String],
        key: Option<usize>,
        reserved: &[&str],
    ) -> Vec<(usize, String)> {
        let mut used: HashSet<_> = reserved.iter().map(|name| heading_key(name)).collect();
        let named = |column: usize| {
            let heading = headings.get(column).filter(|it| !it.is_empty() && Some(column) != key);
            let is_kept = heading.is_some() || self.filled.get(column) == Some(&true);
            let number = column + 1;
            let mut name = heading.cloned().unwrap_or_else(|| format!("column {number}"));
            // Such a file's numbers may be those of another election.
            let is_stale = !self.secret.is_empty() && name == NUMBER_COLUMN;
            (is_kept && !is_stale && !self.secret.contains(&column)).then(|| {
                while !used.insert(heading_key(&name)) {
                    name += &format!(" {number}");
                }
                (column, name)
            })
        };
        (0..headings.len().max(self.filled.len())).filter_map(named).collect()
    }
}
