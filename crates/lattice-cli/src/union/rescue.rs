//! Keeping a union that cannot go where it was asked to, since a run takes all parties to repeat.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::{env, path};

use lattice_store::rand_core::Rng;
use lattice_store::{Access, AtomicFile, system_rng};

use crate::console::Console;
use crate::failure::Failure;

pub(super) trait Writes: Fn(&mut dyn Write) -> io::Result<()> + Copy {}

impl<F: Fn(&mut dyn Write) -> io::Result<()> + Copy> Writes for F {}

pub(super) struct Rescue {
    /// The batch that the run has spent. Its material has made more room than the union needs.
    pub(super) batch: Option<PathBuf>,
}

impl Rescue {
    /// Prints the result. Here even a reader that stops early is a fault.
    pub(super) fn print(
        &self,
        result: impl Writes,
        lines: impl Writes,
        console: &Console,
    ) -> Result<(), Failure> {
        if self.batch.is_some()
            && is_output_discarded()
            && let Some(path) = self.keep(lines)
        {
            let path = path.display();
            console.note(format_args!("standard output is closed; the union is kept in {path}"));
        }
        console.stream(|out| result(out).and_then(|()| out.flush()).map_err(io::Error::other))
    }

    /// Keeps the union, and adds its place to the failure.
    pub(super) fn after(&self, failure: &Failure, lines: impl Writes) -> Failure {
        let fate = match self.keep(lines) {
            Some(path) => format!("the union is kept in {}", path.display()),
            None => "the union could not be kept anywhere else".to_owned(),
        };
        Failure::new(failure.status(), format_args!("{failure}; {fate}"))
    }

    /// Writes a new file that only the user can read, in the first directory that takes it.
    fn keep(&self, lines: impl Writes) -> Option<PathBuf> {
        let name = format!("union-{:08x}.txt", system_rng().next_u32());
        self.batch.iter().cloned().chain([".".into(), env::temp_dir()]).find_map(|directory| {
            let path = path::absolute(directory.join(&name)).ok()?;
            fill(AtomicFile::create(&path, Access::Owner).ok()?, lines).ok().map(|()| path)
        })
    }
}

pub(super) fn fill(file: AtomicFile, write: impl Writes) -> Result<(), Failure> {
    let (path, mut out) = (file.path().to_owned(), BufWriter::new(file));
    let file = write(&mut out).and_then(|()| Ok(out.into_inner()?));
    Ok(file.map_err(|error| Failure::io(&path, &error))?.commit()?)
}

/// Rust opens `/dev/null` in place of a standard output that is closed, so no write fails.
#[cfg(unix)]
fn is_output_discarded() -> bool {
    use std::fs;
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let output = io::stdout().as_fd().try_clone_to_owned().map(fs::File::from);
    match (output.and_then(|file| file.metadata()), fs::metadata("/dev/null")) {
        (Ok(output), Ok(null)) => (output.dev(), output.ino()) == (null.dev(), null.ino()),
        _ => false,
    }
}

#[cfg(not(unix))]
fn is_output_discarded() -> bool {
    false
}
