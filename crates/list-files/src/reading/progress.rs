//! Ends a file that goes on without giving anything new, as a pipe can for ever.

use crate::error::{Error, ErrorKind, Result};
use crate::{MAX_IDLE_BYTES, MAX_IDLE_LINES};

/// How far reading has gone since the last new item.
#[derive(Default)]
pub(crate) struct Progress {
    /// The line and the byte that reading has reached.
    reached: (u64, u64),
    marked: (u64, u64),
    further_names: u64,
}

impl Progress {
    /// Records that there was a new item.
    pub(crate) fn mark(&mut self) {
        (self.marked, self.further_names) = (self.reached, 0);
    }

    /// Counts a name that shares its line with an earlier one, since it costs as much as a line.
    pub(crate) fn count_name(&mut self) {
        self.further_names += 1;
    }

    pub(crate) fn reach(&mut self, line: u64, offset: u64) -> Result<()> {
        // The line that has just been read may hold a new item, so it does not count yet.
        let (lines, bytes) = std::mem::replace(&mut self.reached, (line, offset));
        let (most, unit) = if lines - self.marked.0 + self.further_names > MAX_IDLE_LINES {
            (MAX_IDLE_LINES, "lines")
        } else if bytes - self.marked.1 > MAX_IDLE_BYTES {
            (MAX_IDLE_BYTES, "bytes")
        } else {
            return Ok(());
        };
        let cause = format!(
            "more than {most} {unit} in a row gave no new item; remove the repeats and comments"
        );
        Err(Error::new(ErrorKind::Limit, cause).at(line))
    }
}
