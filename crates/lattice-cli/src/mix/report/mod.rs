//! `lattice mix verify --report`: a verdict as one page that needs no other file.

mod command;
mod counts;
mod detail;
mod election;
mod findings;
mod page;
mod plot;
mod result;
mod text;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lattice_store::{Access, AtomicFile, replace_file};
use maud::Render;
use tripwire_mixnet::archive::Archive;
use tripwire_mixnet::net::Location;

pub(super) use self::command::Request;
use self::page::{OPENING, Page};
use super::tally::Tally;
use super::verdict::Judged;
use crate::console::Console;
use crate::failure::Failure;
use crate::files;

/// Where the page goes, if one is wanted.
#[derive(clap::Args)]
pub(super) struct Destination {
    /// Also write the result and the verdict as one self-contained page that an observer can read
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

    /// Writes the page, with the count of the ballots in `copy` if the audit passed them.
    pub(super) fn write(
        &self,
        Judged { verdict, subject, .. }: &Judged,
        copy: &dyn Archive,
        request: &Request<'_>,
        console: &Console,
    ) -> Result<(), Failure> {
        let Some(path) = &self.report else { return Ok(()) };
        let style = subject.as_ref().and_then(|subject| subject.manifest.terms().style.as_ref());
        let tally = match verdict.report().zip(style) {
            Some((report, style)) => {
                Tally::of_messages(style, None, |visit| Ok(report.read_messages(copy, visit)?))?
            }
            None => Tally::default(),
        };
        let page = Page { verdict, subject: subject.as_ref(), tally: &tally, request };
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
