//! A list's rows, which can be read more than once.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use lattice_store::ErrorKind;
use text_files::{Encoding, Lines, Rows};
use zeroize::Zeroizing;

use crate::failure::{Failure, Status};
use crate::files;
use crate::mix::input::TEXT_LIMIT;

const FILE_LIMIT: usize = 2 << 30;
/// A pipe cannot be read twice, so it is held in memory.
const PIPE_LIMIT: usize = 250_000_000;

pub(in crate::mix) struct Source {
    path: PathBuf,
    content: Content,
}

enum Content {
    /// Wiped, since `show` takes credentials too.
    Held(Zeroizing<Vec<u8>>),
    OnDisk {
        len: u64,
    },
}

impl Source {
    pub(in crate::mix) fn open(path: &Path) -> Result<Self, Failure> {
        let on_disk = path.metadata().ok().filter(|_| !files::is_standard_input(path));
        let content = match on_disk.filter(|found| found.is_file()).map(|found| found.len()) {
            Some(len) if len > FILE_LIMIT as u64 => {
                let error = lattice_store::Error::from(ErrorKind::TooLarge { limit: FILE_LIMIT });
                return Err(error.at(path).into());
            }
            Some(len) if len > TEXT_LIMIT as u64 => Content::OnDisk { len },
            _ => Content::Held(files::read(path, PIPE_LIMIT)?),
        };
        Ok(Self { path: path.to_owned(), content })
    }

    #[cfg(test)]
    pub(super) fn of(text: &str) -> Self {
        Self { path: "list".into(), content: Content::Held(text.as_bytes().to_vec().into()) }
    }

    /// The bytes, if they are few enough to be anything but a list of voters.
    pub(in crate::mix) fn small(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Held(bytes) if bytes.len() <= TEXT_LIMIT => Some(bytes),
            _ => None,
        }
    }

    pub(super) fn len(&self) -> u64 {
        match &self.content {
            Content::Held(bytes) => bytes.len() as u64,
            Content::OnDisk { len } => *len,
        }
    }

    pub(super) fn refuse(&self, reason: impl Display) -> Failure {
        files::refuse(&self.path, reason)
    }

    /// Shows `visit` each row that holds anything, for as long as it says to go on.
    pub(super) fn each_row(
        &self,
        encoding: Option<Encoding>,
        mut visit: impl FnMut(u64, &Rows) -> Result<bool, String>,
    ) -> Result<(), Failure> {
        let (mut row, mut lines) =
            (Rows::detect(&mut self.lines(encoding)?), self.lines(encoding)?);
        while lines.advance_to_text().map_err(|error| self.fault(error))? {
            let (line, start) = (lines.number(), lines.current().trim_start_matches([' ', '"']));
            // `#1042` may be a member's number, and `#,Name` a row of headings.
            if start.starts_with("# ") || start.trim_end() == "#" || start.starts_with("sep=") {
                continue;
            }
            row.read(&mut lines).map_err(|error| self.fault(error))?;
            let at = |reason| self.refuse(format_args!("line {line}: {reason}"));
            if row.filled().next().is_some() && !visit(line, &row).map_err(at)? {
                break;
            }
        }
        Ok(())
    }

    fn lines(&self, encoding: Option<Encoding>) -> Result<Lines<'_>, Failure> {
        let lines = match &self.content {
            Content::Held(bytes) => Lines::new(&bytes[..], encoding),
            Content::OnDisk { .. } => {
                let file = File::open(&self.path).map_err(|error| Failure::io(&self.path, &error));
                Lines::new(BufReader::new(file?), encoding)
            }
        };
        lines.map_err(|error| self.fault(error))
    }

    fn fault(&self, error: text_files::Error) -> Failure {
        match error.kind {
            text_files::ErrorKind::Io(kind) => {
                Failure::new(Status::of_io(kind), error).about(self.path.display())
            }
            _ => self.refuse(error),
        }
    }
}
