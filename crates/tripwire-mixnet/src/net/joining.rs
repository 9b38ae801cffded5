//! How an official comes by its manifest, and by a correction of it.

use lattice_store::{Access, replace_file};

use super::keystore::{MANIFEST, STARTED, receipts};
use super::state::keep_first;
use super::{Location, OfficialDir, Remote};
use crate::archive::Archive;
use crate::audit::{Receipt, View};
use crate::rand_core::Rng;
use crate::{Error, Fingerprint, Manifest, Message, Misuse, Officials, Role, Terms, system_rng};

/// The manifest that is in force in a log, and whether its vote has started.
pub(super) fn posted_manifest(log: &dyn Archive) -> Result<(Manifest, bool), Error> {
    let mut view = View::default();
    view.update(log, None)?;
    Ok((view.log.manifest().clone(), view.log.fingerprint().is_ok()))
}

impl OfficialDir {
    /// Has the administrator draw up the manifest that [`Step::Manifest`](crate::roles::Step::Manifest) then signs. It first
    /// makes sure that the `board`, if it is in reach, would take it.
    ///
    /// Until the vote has started, other terms or keys than before give a correction, which
    /// replaces the manifest in the same log. The other officials then join again.
    pub fn propose(
        &mut self,
        board: Option<&Remote>,
        terms: &Terms,
        officials: &Officials,
    ) -> Result<(), Error> {
        self.draw_up(board, terms, officials, false)
    }

    /// The same, but it replaces even a manifest with these very terms, to be rid of a wrong roll.
    /// A correction that the board does not show yet is not replaced again.
    pub fn propose_again(
        &mut self,
        board: Option<&Remote>,
        terms: &Terms,
        officials: &Officials,
    ) -> Result<(), Error> {
        self.draw_up(board, terms, officials, true)
    }

    fn draw_up(
        &mut self,
        board: Option<&Remote>,
        terms: &Terms,
        officials: &Officials,
        again: bool,
    ) -> Result<(), Error> {
        if self.role() != Role::Administrator {
            return Err(Misuse::NotTheAdministrator(self.dir.path.clone()).into());
        }
        let posted = board.map(|board| self.catch_up(board, officials)).transpose()?;
        // What the board holds or, out of reach, will hold.
        let earlier = match posted {
            Some(None) if receipts(&self.dir.path)?.is_empty() => None,
            posted => posted.flatten().or(self.manifest.clone()),
        };
        if let Some(own) = &self.manifest {
            let same = own.require_same(terms, officials);
            if same.is_ok() && !(again && earlier.as_ref() == Some(own)) {
                return Ok(());
            } else if self.has_seen_start() {
                return same.and(Err(Misuse::Started.into()));
            } else if own.terms().version() == 1 {
                return same.and(Err(Misuse::NoCorrection.into()));
            }
        }
        if terms.version() == 1 {
            return Err(Misuse::OldTerms.into());
        }
        let (mut election_id, terms, officials) = ([0; 32], terms.clone(), officials.clone());
        system_rng().fill_bytes(&mut election_id);
        self.approve(match earlier {
            Some(earlier) => earlier.replacing(election_id, terms, officials)?,
            None => Manifest::new(election_id, terms, officials)?,
        })
    }

    /// Has the administrator, which may come from a backup, learn which manifest the board holds.
    fn catch_up(
        &mut self,
        remote: &Remote,
        officials: &Officials,
    ) -> Result<Option<Manifest>, Error> {
        let url = remote.url().to_owned();
        if remote.board_key()? != officials.board {
            return Err(Misuse::OtherBoard { url }.into());
        } else if remote.checkpoint()?.is_none() {
            return Ok(None);
        }
        let log = self.glimpse(&Location::Url(url.clone()))?;
        let (posted, is_started) = posted_manifest(&log)?;
        if posted.officials().administrator != self.verifying_key() {
            return Err(Misuse::OtherElection { url }.into());
        }
        let is_pending = |own: &Manifest| own.replaces() == Some(posted.id());
        if is_started || !self.manifest.as_ref().is_some_and(is_pending) {
            self.adopt(posted.clone(), &log)?;
        }
        Ok(Some(posted))
    }

    /// Binds this official to the board's manifest, if that holds exactly these terms and keys.
    /// Take the keys from their owners, and never from the board or the administrator.
    ///
    /// It follows the administrator's correction in the same way, but never once it has seen the
    /// vote start.
    pub fn join(
        &mut self,
        board: &Location,
        terms: &Terms,
        officials: &Officials,
    ) -> Result<(), Error> {
        if let Some(own) = &self.manifest
            && (self.has_seen_start() || own.terms().version() == 1)
        {
            return own.require_same(terms, officials);
        }
        let log = self.glimpse(board)?;
        let (posted, _) = posted_manifest(&log)?;
        posted.require_same(terms, officials)?;
        self.adopt(posted, &log)
    }

    /// Takes a log's manifest for its own, if that log extends all that it has seen.
    fn adopt(&mut self, posted: Manifest, log: &dyn Archive) -> Result<(), Error> {
        let is_own = self.manifest.as_ref().is_some_and(|own| own.id() == posted.id());
        if self.manifest.as_ref().is_some_and(|own| own.log_id() != posted.log_id()) {
            return Err(Misuse::OtherManifest.into());
        } else if !is_own && self.has_seen_start() {
            return Err(Misuse::Started.into());
        }
        let mut office = self.office(&posted)?;
        // The manifest comes first, or a crash could leave an old one final.
        let extends = office.official().compare(log, &[]);
        extends.map_err(|error| self.with_evidence(error, &mut office))?;
        if !is_own {
            self.approve(posted)?;
        }
        self.compare(&mut office, log).map_err(|error| self.with_evidence(error, &mut office))
    }

    fn approve(&mut self, manifest: Manifest) -> Result<(), Error> {
        self.office(&manifest)?;
        replace_file(self.dir.join(MANIFEST), &manifest.to_bytes(), Access::PreferOwner)?;
        self.manifest = Some(manifest);
        Ok(())
    }

    /// Whether the administrator has the board's receipt for its manifest, or has seen the start.
    pub fn has_posted_manifest(&self) -> bool {
        let is_own =
            |receipt: &Receipt| self.manifest().is_ok_and(|it| it.id() == receipt.record());
        self.has_seen_start() || receipts(&self.dir.path).is_ok_and(|all| all.iter().any(is_own))
    }

    /// Whether it has seen the vote start, so that its manifest is final.
    pub fn has_seen_start(&self) -> bool {
        self.dir.join(STARTED).exists()
    }

    pub(super) fn note_start(&self, fingerprint: Fingerprint) -> Result<(), Error> {
        let line = format!("{fingerprint}\n");
        Ok(keep_first(&self.dir.join(STARTED), line.as_bytes(), Access::PreferOwner)?)
    }
}
