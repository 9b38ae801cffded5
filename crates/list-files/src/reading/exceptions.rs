//! The names that a blocklist allows, which no other line of it may add.

use std::collections::HashMap;

use crate::MAX_EXCEPTIONS;
use crate::error::{Error, ErrorKind, Result};
use crate::rule::Reach;

#[derive(Default)]
pub(crate) struct Exceptions {
    /// Canonical names, each with its widest exception and that one's line.
    names: HashMap<Vec<u8>, (Reach, u64)>,
    /// Whether an item has been given that cannot be taken back.
    pub(crate) is_too_late: bool,
}

impl Exceptions {
    pub(crate) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub(crate) fn add(&mut self, name: Vec<u8>, reach: Reach, line: u64) -> Result<()> {
        if self.is_too_late {
            let cause = "this line allows a name that may have been given already, so the file \
                         must be read as a whole `List`";
            return Err(Error::new(ErrorKind::LateException, cause));
        }
        let known = self.names.entry(name).or_insert((reach, line));
        if reach > known.0 {
            *known = (reach, line);
        }
        if self.names.len() > MAX_EXCEPTIONS {
            let cause =
                format!("more than {MAX_EXCEPTIONS} names are allowed or have real addresses");
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        Ok(())
    }

    /// The line that allows a name, if one does.
    pub(crate) fn line_of(&self, name: &[u8]) -> Option<u64> {
        let parents = (0..name.len()).filter(|&at| name[at] == b'.').map(|at| &name[at + 1..]);
        let mut above = parents.filter_map(|parent| self.names.get(parent));
        let found = self.names.get(name).or_else(|| above.find(|one| one.0 == Reach::Subdomains));
        found.map(|&(_, line)| line)
    }
}
