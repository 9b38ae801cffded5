//! A list's rows, which can be read more than once.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lattice_store::ErrorKind;
use text_files::{Encoding, Lines, Rows};
use zeroize::Zeroizing;

use super::faults::Faults;
use crate::failure::{Failure, Status};
use crate::files;
use crate::mix::input::TEXT_LIMIT;

const FILE_LIMIT: usize = 2 << 30;
/// A pipe cannot be read twice, so it is held in memory.
const PIPE_LIMIT: usize = 250_000_000;

#[derive(Clone)]
pub(in crate::mix) struct ListFile {
    pub(super) path: PathBuf,
    /// `None` for a large file, which is read from the disk each time. Wiped, since `show` takes
    /// credentials too.
    held: Option<Rc<Zeroizing<Vec<u8>>>>,
    pub(super) len: u64,
}

impl ListFile {
    pub(in crate::mix) fn open(path: &Path) -> Result<Self, Failure> {
        let on_disk = path.metadata().ok().filter(|_| !files::is_standard_input(path));
        match on_disk.filter(|found| found.is_file()).map(|found| found.len()) {
            Some(len) if len > FILE_LIMIT as u64 => {
                let error = lattice_store::Error::from(ErrorKind::TooLarge { limit: FILE_LIMIT });
                Err(error.at(path).into())
            }
            Some(len) if len > TEXT_LIMIT as u64 => Ok(Self { path: path.into(), held: None, len }),
            _ => Ok(Self::holding(path, files::read(path, PIPE_LIMIT)?)),
        }
    }

    pub(super) fn holding(path: &Path, bytes: Zeroizing<Vec<u8>>) -> Self {
        Self { path: path.into(), len: bytes.len() as u64, held: Some(bytes.into()) }
    }

    /// The bytes, if they are few enough to be anything but a list of voters.
    pub(in crate::mix) fn small(&self) -> Option<&[u8]> {
        self.held.as_ref().map(|bytes| &bytes[..]).filter(|bytes| bytes.len() <= TEXT_LIMIT)
    }

    pub(super) fn refuse(&self, reason: impl Display) -> Failure {
        files::refuse(&self.path, reason)
    }

    /// Shows `visit` each row that holds anything, for as long as it says to go on. Its objections,
    /// and the rows that cannot be read, are added to `faults`.
    pub(super) fn each_row(
        &self,
        encoding: Option<Encoding>,
        faults: &mut Faults,
        mut visit: impl FnMut(u64, &Rows) -> Result<bool, String>,
    ) -> Result<(), Failure> {
        let (mut row, mut lines) =
            (Rows::detect(&mut self.lines(encoding)?), self.lines(encoding)?);
        loop {
            let before = lines.number();
            match row.advance_to_data(&mut lines) {
                Ok(None) => return Ok(()),
                Ok(Some(line)) => match visit(line, &row) {
                    Ok(true) => {}
                    Ok(false) => return Ok(()),
                    Err(reason) => faults.add(line, reason),
                },
                Err(error) => {
                    let (kind, Some(line)) = (error.kind(), error.line()) else {
                        return Err(self.fault(error));
                    };
                    if let text_files::ErrorKind::Io(_) = kind {
                        return Err(self.fault(error));
                    }
                    faults.add(line, error.cause().to_string());
                    // A misplaced quote spoils only its own row.
                    if kind != text_files::ErrorKind::Malformed || lines.number() == before {
                        return Ok(());
                    }
                }
            }
        }
    }

    fn lines(&self, encoding: Option<Encoding>) -> Result<Lines<'_>, Failure> {
        let lines = match &self.held {
            Some(bytes) => Lines::new(&bytes[..], encoding),
            None => {
                let file = File::open(&self.path).map_err(|error| Failure::io(&self.path, &error));
                Lines::new(BufReader::new(file?), encoding)
            }
        };
        lines.map_err(|error| self.fault(error))
    }

    fn fault(&self, error: text_files::Error) -> Failure {
        match error.kind() {
            text_files::ErrorKind::Io(kind) => {
                Failure::new(Status::of_io(kind), error).about(self.path.display())
            }
            _ => self.refuse(error),
        }
    }
}
