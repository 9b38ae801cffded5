//! Joining the election, or as its administrator posting its manifest.

use serde_json::json;
use tripwire_mixnet::net::OfficialDir;
use tripwire_mixnet::roles::Step;
use tripwire_mixnet::{Error, Misuse, Role};

use super::Attendant;
use super::stop::{Stop, passing};
use crate::mix::input::description;
use crate::mix::official::step::working;

impl Attendant<'_> {
    /// Until the vote starts, the description is read anew, as a typo in it may have been put right.
    pub(super) fn join(&mut self, official: &mut OfficialDir) -> Result<(), Stop> {
        if official.manifest().is_ok() {
            for kind in self.call(official, |it| it.post_again(&self.board))? {
                let text = format!("The board had lost your `{kind}`, and has it again.");
                self.voice.say("restored", text, json!({ "type": kind }))?;
            }
        }
        if official.has_seen_start() && self.has_met {
            return Ok(());
        }
        let (path, own) = (self.orders.description.as_deref(), official.manifest().ok().cloned());
        let agreed = path.map(description::read).transpose().map_err(passing)?;
        let Some(agreed) = agreed.or(own.clone()) else { return Ok(()) };
        let (terms, officials) = (agreed.terms(), agreed.officials());
        let joined = working(official, self.console, |official| match official.role() {
            Role::Administrator => official.propose(Some(&self.board.remote()?), terms, officials),
            _ => official.join(&self.board, terms, officials),
        });
        let name = path.unwrap_or(&self.orders.dir.state);
        match joined {
            Err(error @ Error::Differs(_)) if self.may_be_corrected(official) => {
                let advice = "correct it, or have the administrator correct the manifest";
                return Err(Stop::Passing(format!("{}: {error}; {advice}", name.display())));
            }
            Err(Error::Invalid(Misuse::OldTerms)) => description::require_current(name, &agreed)?,
            Err(error @ (Error::Differs(_) | Error::Invalid(Misuse::NotInManifest))) => {
                return Err(self.orders.dir.refusal(error, name).into());
            }
            joined => self.call(official, |_| joined)?,
        }
        let (party, id) = (official.party()?, official.manifest()?.id());
        if party.role == Role::Administrator && !official.has_posted_manifest() {
            self.take(official, Step::Manifest)?;
        } else if own.is_none_or(|own| own.id() != id) {
            let text = format!("Joined the manifest {id} as {party}.");
            self.voice.say("joined", text, json!({ "party": party, "manifest": id }))?;
        }
        Ok(())
    }

    fn may_be_corrected(&self, official: &OfficialDir) -> bool {
        let is_started = || self.board.setup().is_ok();
        official.role() != Role::Administrator && !official.has_seen_start() && !is_started()
    }
}
