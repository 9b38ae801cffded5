//! The authority's roll against a list of voters: how they differ, and changes to it.

use std::path::Path;

use lattice_wire::now;

use super::following::Reach;
use super::{Location, OfficialDir, Wanted};
use crate::Error;
use crate::archive::Archive;
use crate::light::errors::garbled;
use crate::roles::{Amendment, Change, Issued, Office};

impl OfficialDir {
    /// The authority's present credentials for these voters of its roll, once the vote has started.
    pub fn credentials(&mut self, voters: &[String], board: &Location) -> Result<Issued, Error> {
        self.on_roll(board, |office, log| office.issue(voters, log))
    }

    /// As [`Office::unlisted`].
    pub fn unlisted(&mut self, voters: &[String], board: &Location) -> Result<usize, Error> {
        self.on_roll(board, |office, log| office.unlisted(voters, log))
    }

    /// As [`Office::plan_amendment`]. Give the plan to [`amend`](Self::amend), send the
    /// [`new_credentials`](Self::new_credentials), and then call [`delivered`](Self::delivered).
    pub fn plan_amendment(
        &mut self,
        change: Change,
        voters: &[String],
        is_repeat: bool,
        board: &Location,
    ) -> Result<Amendment, Error> {
        self.on_roll(board, |office, log| {
            office.plan_amendment(change, voters, is_repeat, log, now())
        })
    }

    /// Posts what is left of an amendment, and says whether the log now holds all of it. With a
    /// `bundle` it writes the next record there: post that, and plan again on a newer export.
    pub fn amend(
        &mut self,
        amendment: &Amendment,
        board: &Location,
        bundle: Option<&Path>,
    ) -> Result<bool, Error> {
        for step in amendment.steps() {
            self.session(|_, office| office.official().note_amendment(amendment, false))?;
            match bundle {
                Some(out) => return self.take_offline(step, board, out).map(|_| false),
                None => self.take(step, board)?,
            };
        }
        Ok(true)
    }

    /// As [`credentials`](Self::credentials), but never from a log without this amendment, which
    /// would give the exposed ones again.
    pub fn new_credentials(
        &mut self,
        amendment: &Amendment,
        voters: &[String],
        board: &Location,
    ) -> Result<Issued, Error> {
        self.on_roll(board, |office, log| {
            let issued = office.issue(voters, log)?;
            let is_shown = office.official().view.log.amends.len() >= amendment.end();
            is_shown.then_some(issued).ok_or_else(|| garbled("it leaves out the latest `amend`"))
        })
    }

    /// Ends an amendment, so that the same order is from now on taken for a new one.
    pub fn delivered(&mut self, amendment: &Amendment) -> Result<(), Error> {
        self.session(|_, office| office.official().note_amendment(amendment, true))
    }

    fn on_roll<T>(
        &mut self,
        board: &Location,
        work: impl FnMut(&mut Office, &dyn Archive) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.session(|this, office| this.on_log(office, board, Reach::Excerpt(Wanted::Roll), work))
    }
}
