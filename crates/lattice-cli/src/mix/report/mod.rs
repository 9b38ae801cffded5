//! `lattice mix verify --report`: a verdict as one page that needs no other file.

mod accepted;
mod contests;
mod election;
mod findings;
mod page;
mod plot;
mod text;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lattice_store::{Access, AtomicFile, replace_file};
use maud::Render;
use tripwire_mixnet::Fingerprint;
use tripwire_mixnet::net::Location;

use self::page::{OPENING, Page};
use super::verdict::Judged;
use crate::console::Console;
use crate::failure::Failure;
use crate::files;

/// Where the page goes, if one is wanted.
#[derive(clap::Args)]
pub(super) struct Destination {
    /// Also write the verdict as one self-contained page that an observer can read
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl Destination {
    /// Refuses a path before the audit, which may take hours. `export` is what will be audited.
    pub(super) fn check(&self, export: Option<&Path>) -> Result<(), Failure> {
        let Some(path) = &self.report else { return Ok(()) };
        export.map(|export| Location::Export(export.into()).require_outside(path)).transpose()?;
        if files::is_standard_input(path) {
            return Err(Failure::input("--report needs a file name"));
        } else if path.is_file() && !is_replaceable(path)? {
            return Err(files::refuse(path, "it already exists, and is not an earlier report"));
        }
        drop(AtomicFile::replace(path, Access::Public)?);
        Ok(())
    }

    /// Writes the page. The audit was given the fingerprint `pinned`, if any.
    pub(super) fn write(
        &self,
        Judged { verdict, subject, .. }: &Judged,
        pinned: Option<Fingerprint>,
        console: &Console,
    ) -> Result<(), Failure> {
        let Some(path) = &self.report else { return Ok(()) };
        let page = Page { verdict, subject: subject.as_ref(), pinned };
        replace_file(path, page.render().0.as_bytes(), Access::Public)?;
        console.note(format_args!("The report is in {}.", path.display()));
        Ok(())
    }
}

/// Whether the file is empty or an earlier report, so that a slip of the hand costs no key.
fn is_replaceable(path: &Path) -> Result<bool, Failure> {
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(OPENING.len() as u64).read_to_end(&mut start))
        .map_err(|error| Failure::io(path, &error))?;
    Ok(start.is_empty() || start == OPENING.as_bytes())
}
