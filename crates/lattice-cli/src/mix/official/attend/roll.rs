//! The authority's list of voters, which a person may change while `attend` runs.

use std::time::{Duration, SystemTime};

use serde_json::json;
use tripwire_mixnet::net::OfficialDir;
use tripwire_mixnet::roles::Step;
use tripwire_mixnet::{Error, Misuse};

use super::round::Next;
use super::stop::{Stop, passing};
use super::{Arguments, Attendant};
use crate::failure::Failure;
use crate::mix::input::voters::{ListFile, Purpose, Voters};
use crate::mix::official::mailing::Mailing;

/// A list that changes again within this time is still being saved.
const SETTLING: Duration = Duration::from_millis(500);

/// Tells one saved form of a file from the next.
pub(super) type Stamp = Option<(SystemTime, u64)>;

impl Arguments {
    pub(super) fn read_voters(&self, purpose: Purpose) -> Result<Voters, Failure> {
        let path = self.voters.as_ref().ok_or_else(|| Failure::input("give --voters"))?;
        self.list.read(&ListFile::open(path)?, purpose)
    }

    pub(super) fn list_stamp(&self) -> Stamp {
        let found = self.voters.as_ref()?.metadata().ok()?;
        Some((found.modified().ok()?, found.len()))
    }

    pub(super) fn has_new_list(&self, seen: Stamp) -> bool {
        let stamp = self.list_stamp();
        stamp != seen && {
            std::thread::sleep(SETTLING);
            stamp == self.list_stamp()
        }
    }
}

impl Attendant<'_> {
    pub(super) fn post_roll(&mut self, official: &mut OfficialDir) -> Result<Next, Stop> {
        let stamp = self.orders.list_stamp();
        let names = self.orders.read_voters(Purpose::Roll).map_err(passing)?.names();
        let next = self.take(official, Step::Roll(&names))?;
        self.fitting_list = stamp;
        Ok(next)
    }

    /// Says how a list that has changed differs from the posted roll.
    pub(super) fn check_list(&mut self, official: &mut OfficialDir) -> Result<(), Stop> {
        let stamp = self.orders.list_stamp();
        if stamp.is_some() && stamp == self.fitting_list {
            return Ok(());
        }
        let voters = self.orders.read_voters(Purpose::Credentials).map_err(passing)?;
        let board = &self.board;
        let unlisted = self.on_list(official, &voters, |it, names| it.unlisted(names, board))?;
        if unlisted > 0 {
            let remedy = if official.has_seen_start() {
                "They stay on it, but get no credential from this list."
            } else {
                "Until the start, the administrator's `lattice mix manifest --again` makes room for \
                 a new roll."
            };
            let text = format!("The roll has {unlisted} voter(s) whom the list lacks. {remedy}");
            self.voice.say("warning", text, json!({ "unlisted": unlisted }))?;
        }
        self.fitting_list = stamp;
        Ok(())
    }

    pub(super) fn issue(
        &mut self,
        official: &mut OfficialDir,
        out: &std::path::Path,
    ) -> Result<(), Stop> {
        let voters = &self.orders.read_voters(Purpose::Credentials).map_err(passing)?;
        let (board, links) = (&self.board, self.links.as_ref());
        let issued = &self.on_list(official, voters, |it, all| it.credentials(all, board))?;
        let (text, json) = Mailing { voters, is_chosen: &|_| true, issued, links }.write(out)?;
        Ok(self.voice.say("credentials", text, json)?)
    }

    /// Voters who are not on the roll are waited out, since the list or the roll can be put right.
    fn on_list<T>(
        &self,
        official: &mut OfficialDir,
        voters: &Voters,
        work: impl FnOnce(&mut OfficialDir, &[String]) -> Result<T, Error>,
    ) -> Result<T, Stop> {
        let done = self.call(official, |it| match work(it, &voters.names()) {
            Err(Error::Invalid(Misuse::UnknownVoters(places))) => Ok(Err(places)),
            done => done.map(Ok),
        })?;
        let remedy = if official.has_seen_start() {
            "run `lattice mix amend --add` for late voters"
        } else {
            "have the administrator run `lattice mix manifest --again` for a new roll"
        };
        done.map_err(|places| {
            let faults = voters.refuse(&places, "is not on the posted roll");
            Stop::Passing(format!("{faults}\nUndo the change to the list, or {remedy}."))
        })
    }
}
