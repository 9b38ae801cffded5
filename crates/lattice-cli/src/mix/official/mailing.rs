//! The file of credentials, ready for a mail merge.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use lattice_store::{Access, AtomicFile, require_modes};
use safe_text::csv_cell;
use serde_json::{Value, json};
use tripwire_mixnet::roles::Issued;
use zeroize::Zeroizing;

use crate::failure::Failure;
use crate::files::refuse;
use crate::mix::input::voters::{NUMBER_COLUMN, Voters};
use crate::mix::link::Links;

/// The last two come only with links, so that a plain list gives the file that scripts expect.
const OWN_COLUMNS: [&str; 4] = ["voter", "credential", NUMBER_COLUMN, "link"];
const NO_LINKS: &str = "For links that open in a browser, give --booth URL and a new file to `lattice mix credentials`.";
const BUFFER_LEN: usize = 1 << 16;

/// Refuses a place where the file could not be written, or not be kept from others.
pub(super) fn require_room(out: &Path) -> Result<(), Failure> {
    let folder = lattice_store::parent_of(out);
    folder.read_dir().map_err(|error| Failure::io(folder, &error))?;
    Ok(require_modes(folder)?)
}

pub(super) fn taken(out: &Path) -> Failure {
    refuse(out, "it already exists with other contents, and is never overwritten; name a new file")
}

pub(super) struct Mailing<'a> {
    pub(super) voters: &'a Voters,
    /// Whether the voter at this place in the list gets a row.
    pub(super) is_chosen: &'a dyn Fn(usize) -> bool,
    /// One for each of those, and at least one.
    pub(super) issued: &'a Issued,
    pub(super) links: Option<&'a Links>,
}

impl Mailing<'_> {
    /// Gives what to report. A file that an earlier run of this very command wrote is left alone.
    pub(super) fn write(&self, out: &Path) -> Result<(String, Value), Failure> {
        if out.is_file() {
            self.require_written(out)?;
        } else {
            let mut file = AtomicFile::create(out, Access::Owner)?;
            self.pour(|bytes| file.write_all(bytes).map_err(|error| Failure::io(out, &error)))?;
            file.commit()?;
        }
        let all = &self.issued.credentials;
        let (count, election, out) = (all.len(), all[0].election, out.to_string_lossy());
        let public = self.links.map(|links| links.public_page(election));
        let (what, last) = match &public {
            Some(page) => {
                (" with their links", format!("Anyone can follow the election at {page}"))
            }
            None => ("", NO_LINKS.to_owned()),
        };
        let text = format!(
            "{out} holds {count} credential(s){what}. Send each voter their own, and then destroy \
             it.\nThe election's fingerprint is {election}.\n{last}"
        );
        let json = json!({
            "out": out, "credentials": count, "fingerprint": election, "public": public,
            "column": self.voters.taken.column, "ignored": self.voters.taken.ignored,
        });
        Ok((text, json))
    }

    fn require_written(&self, out: &Path) -> Result<(), Failure> {
        let mut file = File::open(out).map_err(|_| taken(out))?;
        let mut old = Zeroizing::new(vec![0; BUFFER_LEN]);
        self.pour(|bytes| {
            let old = &mut old[..bytes.len()];
            (file.read_exact(old).is_ok() && old == bytes).then_some(()).ok_or_else(|| taken(out))
        })?;
        matches!(file.read(&mut old), Ok(0)).then_some(()).ok_or_else(|| taken(out))
    }

    /// Gives the file in pieces, through one buffer that never grows and so leaves no unwiped copy.
    fn pour(&self, mut sink: impl FnMut(&[u8]) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut buffer = Zeroizing::new(Vec::with_capacity(BUFFER_LEN));
        let mut put = |parts: &[&str]| {
            for piece in parts.iter().flat_map(|part| part.as_bytes().chunks(BUFFER_LEN)) {
                if buffer.len() + piece.len() > BUFFER_LEN {
                    sink(&buffer)?;
                    buffer.clear();
                }
                buffer.extend_from_slice(piece);
            }
            Ok(())
        };
        let (others, link) =
            (self.voters.other_columns(&OWN_COLUMNS), self.links.map(Links::before_credential));
        // Excel needs the mark to read UTF-8. A script may trip over it, and those want no links.
        if link.is_some()
            && (self.voters.is_beyond_ascii() || others.iter().any(|(_, name)| !name.is_ascii()))
        {
            put(&["\u{feff}"])?;
        }
        put(&[&OWN_COLUMNS[..if link.is_some() { 4 } else { 2 }].join(",")])?;
        others.iter().try_for_each(|(_, name)| put(&[",", &csv_cell(name)]))?;
        put(&["\n"])?;
        let quote = if link.as_ref().is_some_and(|it| it.contains([',', ';'])) { "\"" } else { "" };
        let mut issued = self.issued.credentials.iter().zip(&self.issued.places);
        self.voters.each(|voter| {
            let chosen = (self.is_chosen)(voter.place).then(|| issued.next()).flatten();
            let Some((credential, place)) = chosen else { return Ok(()) };
            let secret = credential.to_secret_text();
            put(&[&csv_cell(voter.name()), ",", &secret])?;
            if let Some(link) = &link {
                put(&[",", &(place + 1).to_string(), ",", quote, link, &secret, quote])?;
            }
            others.iter().try_for_each(|&(at, _)| put(&[",", &csv_cell(voter.detail(at))]))?;
            put(&["\n"])
        })?;
        sink(&buffer)
    }
}
