//! Lines of a text that can be read more than once.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor};
use std::ops::{Deref, DerefMut};
use std::{path::PathBuf, sync::Arc};

use crate::Encoding;
use crate::error::Result;

/// Bytes that can be read more than once.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Path(PathBuf),
    Bytes(Arc<[u8]>),
}

impl Source {
    fn open(&self) -> Result<Box<dyn BufRead + Send>> {
        match self {
            Self::Bytes(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
            // Checked before opening, because opening a pipe can block.
            Self::Path(path) if fs::metadata(path)?.is_file() => {
                Ok(Box::new(BufReader::new(File::open(path)?)))
            }
            Self::Path(_) => {
                let cause = "this is not a regular file, and ballots have to be read twice";
                Err(io::Error::new(io::ErrorKind::InvalidInput, cause).into())
            }
        }
    }
}

/// A cursor that remembers where its text came from.
pub(crate) struct Lines {
    source: Source,
    chosen: Option<Encoding>,
    cursor: text_files::Lines<'static>,
}

impl Lines {
    pub(crate) fn open(source: &Source, chosen: Option<Encoding>) -> Result<Self> {
        let cursor = text_files::Lines::new(source.open()?, chosen)?;
        Ok(Self { source: source.clone(), chosen, cursor })
    }

    /// A second cursor at the start of the same text, for looking ahead.
    pub(crate) fn reopen(&self) -> Result<Self> {
        Self::open(&self.source, self.chosen)
    }
}

impl Deref for Lines {
    type Target = text_files::Lines<'static>;

    fn deref(&self) -> &Self::Target {
        &self.cursor
    }
}

impl DerefMut for Lines {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}
