//! Between profiles and files.

use std::io::{BufWriter, Write};

use crate::error::Result;
use crate::{BallotFile, Format, Profile, blt, csv, json, preflib};

impl Profile {
    /// Merges all of a file's ballots.
    ///
    /// # Errors
    /// If the file has changed or can no longer be read.
    pub fn read(file: &BallotFile) -> Result<Self> {
        let mut profile = Self::new(file.header().contest.clone())?;
        for ballot in file.ballots()? {
            let ballot = ballot?;
            profile.add(ballot.ranking, ballot.count)?;
        }
        Ok(profile)
    }

    /// Writes UTF-8 that reads back as an equal profile. The output is buffered and flushed.
    ///
    /// BLT is the exception: it gets `'` for each `"` in a name or title, and `Untitled` for no title.
    ///
    /// # Errors
    /// If `out` fails, or if the format is BLT and the contest is not ranked or has no
    /// [`seats`](crate::Contest::seats).
    pub fn write(&self, format: Format, out: impl Write) -> Result<()> {
        let mut out = BufWriter::new(out);
        match format {
            Format::Blt => blt::write(self, &mut out),
            Format::PrefLib => preflib::write(self, &mut out),
            Format::Csv => csv::write(self, &mut out),
            Format::Json => json::write(self, &mut out),
        }?;
        Ok(out.flush()?)
    }
}
