//! Single requests about logged files. [`fetch_file`](crate::fetch_file) makes many at once.

use std::ops::Range;

use super::{Call, Client};
use crate::NetworkFault::Garbled;
use crate::{Error, FILE_PIECE_LEN, LoggedFile, UsageError};

impl Client {
    pub(super) fn read_range(&self, path: &str, bytes: Range<u64>) -> Result<Vec<u8>, Error> {
        let length = bytes.end.saturating_sub(bytes.start);
        if !(1..=FILE_PIECE_LEN as u64).contains(&length) {
            return Err(UsageError::ReadLength.into());
        }
        let limit = length as usize;
        let piece = self.call(&Call { range: Some(bytes), limit, ..Call::get(path) })?;
        if piece.len() == limit { Ok(piece) } else { Err(self.fault(Garbled)) }
    }

    pub(super) fn list_files(&self) -> Result<Vec<LoggedFile>, Error> {
        self.text(&Call { limit: FILE_PIECE_LEN, ..Call::get("files") })
    }
}
