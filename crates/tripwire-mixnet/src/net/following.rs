//! An official's own copy of the board, and its saved view of what it has checked there.

use std::fs;

use aws_lc_rs::hmac;
use lattice_store::{Access, replace_file};
use lattice_wire::{Header, Kind, Reader, Writer};

use super::keystore::receipts;
use super::{Location, OfficialDir, Replica, Wanted};
use crate::archive::{Archive, at};
use crate::audit::Receipt;
use crate::roles::{Office, Step};
use crate::{Error, Role, Secret};

pub(super) const REPLICA: &str = "board";
const EXCERPT: &str = "excerpt";
const VIEW: &str = "view";
const VIEW_KIND: Kind = Kind::new("mix saved view");
const VIEW_VERSION: u8 = 1;
const TAG_LEN: usize = 32;

/// How much of the log a step reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Every record.
    Replica,
    /// The officials' records.
    Excerpt(Wanted),
}

impl Reach {
    pub(super) fn of(step: Step<'_>, role: Role) -> Self {
        match step {
            Step::Close | Step::Result => Self::Replica,
            Step::Share { dealer, .. } if dealer.role == Role::Auditor => Self::Replica,
            _ if role == Role::Auditor => Self::Replica,
            _ if role == Role::Authority => Self::Excerpt(Wanted::Roll),
            _ => Self::Excerpt(Wanted::Official),
        }
    }
}

impl OfficialDir {
    /// Runs `work` on the export, or on this official's copy brought up to date, if that extends its
    /// ledger and its receipts. If the copy proves damaged, it is fetched again.
    pub(super) fn on_log<T>(
        &self,
        office: &mut Office,
        board: &Location,
        reach: Reach,
        mut work: impl FnMut(&mut Office, &dyn Archive) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let log = self.copy(office, board, reach)?;
        let has_view = reach == Reach::Replica;
        log.mending(|| {
            office.official().view.reset();
            let saved = has_view.then(|| self.load_view(office, &log)).flatten();
            self.compare(office, &log)?;
            self.dir.settle(&office.official().view.log)?;
            let done = work(office, &log);
            // Without it the next step only takes longer.
            if has_view && let Err(error) = self.save_view(office, saved) {
                tracing::warn!(%error, "the view is not saved");
            }
            done
        })
    }

    /// Demands that the log extends this official's ledger and receipts, and notes its start.
    pub(super) fn compare(&self, office: &mut Office, log: &dyn Archive) -> Result<(), Error> {
        let receipts = receipts(&self.dir.path)?;
        // All lie in one log, so the longest stands for the rest.
        let longest = receipts.iter().map(Receipt::checkpoint).max_by_key(|it| it.size());
        office.official().compare(log, longest.map_or(&[], std::slice::from_ref))?;
        let started = office.official().view.log.fingerprint();
        started.map_or(Ok(()), |fingerprint| self.note_start(fingerprint))
    }

    /// The officials' records as the board shows them now, whatever it has shown before.
    pub(super) fn glimpse(&self, board: &Location) -> Result<Replica, Error> {
        board.excerpt(self.manifest.as_ref(), None, Wanted::Official, &self.progress)
    }

    fn copy(&self, office: &mut Office, board: &Location, reach: Reach) -> Result<Replica, Error> {
        let (manifest, progress) = (self.manifest()?, &self.progress);
        let copied = match reach {
            Reach::Replica => board.replica(manifest, &self.dir.join(REPLICA), progress),
            Reach::Excerpt(wanted) => {
                board.excerpt(Some(manifest), Some(&self.dir.join(EXCERPT)), wanted, progress)
            }
        };
        if let Err(Error::Conflict(conflict)) = &copied {
            let mut held = conflict.checkpoints();
            held.retain(|checkpoint| checkpoint.is_held(manifest));
            office.official().suspend(&held)?;
            // An abort counts in whichever log it is shown. The comparison fails, as these conflict.
            let _ = self.glimpse(board).and_then(|shown| office.official().compare(&shown, &[]));
        }
        copied
    }

    /// Gives the tag of the view that it loaded. One that fails any check is made again.
    fn load_view(&self, office: &mut Office, log: &dyn Archive) -> Option<[u8; TAG_LEN]> {
        let file = fs::read(self.dir.join(VIEW)).ok()?;
        let (view, tag) = open_view(&self.keyring.mac_key(), &file)?;
        office.official().load_view(view, log).is_ok_and(|fits| fits).then_some(tag)
    }

    fn save_view(&self, office: &mut Office, old: Option<[u8; TAG_LEN]>) -> Result<(), Error> {
        let (path, view) = (self.dir.join(VIEW), office.official().save_view());
        let file = seal_view(&self.keyring.mac_key(), &view);
        if view.is_empty() || old.is_some_and(|tag| file.ends_with(&tag)) {
            return Ok(());
        }
        replace_file(&path, &file, Access::PreferOwner).map_err(at(&path))
    }
}

/// `header || view || HMAC-SHA256 of both`
fn seal_view(key: &Secret, view: &[u8]) -> Vec<u8> {
    let mut writer = Writer::with_capacity(Header::encoded_len(VIEW_KIND) + view.len() + TAG_LEN);
    Header::new(VIEW_KIND, VIEW_VERSION, 0).write(&mut writer);
    writer.bytes(view);
    let mut file = writer.finish();
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.expose()), &file);
    file.extend(tag.as_ref());
    file
}

fn open_view<'a>(key: &Secret, file: &'a [u8]) -> Option<(&'a [u8], [u8; TAG_LEN])> {
    let (signed, tag) = file.split_last_chunk::<TAG_LEN>()?;
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, key.expose()), signed, tag).ok()?;
    let mut reader = Reader::new(signed);
    Header::expect_plain(&mut reader, VIEW_KIND, VIEW_VERSION).ok()?;
    Some((&signed[reader.position()..], *tag))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_view_opens_only_whole_and_under_its_key() {
        let (key, golden) =
            (Secret::from_array([1; 32]), include_bytes!("../../tests/golden/view-mac-v1.bin"));
        assert_eq!(seal_view(&key, b"checked"), golden);
        assert_eq!(open_view(&key, golden).unwrap().0, b"checked");
        assert!(open_view(&Secret::from_array([2; 32]), golden).is_none());
        for at in 0..golden.len() {
            let mut changed = golden.to_vec();
            changed[at] ^= 1;
            assert!(
                open_view(&key, &changed).is_none() && open_view(&key, &golden[..at]).is_none()
            );
        }
    }
}
