//! A text that can be read more than once.

use std::fs::{self, File};
use std::io::{self, BufReader, Cursor};
use std::{path::PathBuf, sync::Arc};

use text_files::{Encoding, Lines};

use crate::error::Result;

#[derive(Clone, Debug)]
pub(crate) struct InputFile {
    pub(crate) content: Content,
    pub(crate) encoding: Option<Encoding>,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Path(PathBuf),
    Bytes(Arc<[u8]>),
}

impl InputFile {
    /// A new cursor at the start of the text.
    pub(crate) fn lines(&self) -> Result<Lines<'static>> {
        let lines = match &self.content {
            Content::Bytes(bytes) => Lines::new(Cursor::new(bytes.clone()), self.encoding),
            // Checked before opening, because opening a pipe can block.
            Content::Path(path) if fs::metadata(path)?.is_file() => {
                Lines::new(BufReader::new(File::open(path)?), self.encoding)
            }
            Content::Path(_) => {
                let cause = "this is not a regular file, and ballots have to be read twice";
                Err(io::Error::new(io::ErrorKind::InvalidInput, cause).into())
            }
        };
        Ok(lines?)
    }
}
