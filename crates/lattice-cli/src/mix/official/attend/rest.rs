//! What `attend` does when no step is due.

use std::time::Duration;

use lattice_wire::now;
use serde_json::json;
use tripwire_mixnet::RecordType;
use tripwire_mixnet::audit::Waiting;
use tripwire_mixnet::net::OfficialDir;

use super::Attendant;
use super::pace::MOST_AT_A_STANDSTILL;
use super::round::Next;
use super::stop::{Stop, aborted};
use crate::mix::show::time;
use crate::mix::unfinished;

impl Attendant<'_> {
    /// It ends, or says what it waits for.
    pub(super) fn rest(
        &mut self,
        official: &mut OfficialDir,
        is_done: bool,
        waiting: &Waiting,
    ) -> Result<Next, Stop> {
        use RecordType::{Close, Deal, Escrow, Keys, Roll, Start, Wires};
        let (party, due) = (official.party()?, waiting.awaited.first().map(|it| it.record));
        if !waiting.aborted.is_empty() {
            return Err(unfinished(waiting).into());
        } else if official.is_halted()? {
            return Err(aborted().into());
        }
        if self.orders.credentials.is_some() {
            self.check_list(official)?;
        }
        let is_done = match &self.orders.credentials {
            Some(_) if matches!(due, Some(Roll | Keys | Escrow | Start | Wires | Deal)) => false,
            Some(out) => self.issue(official, out).map(|()| true)?,
            None => is_done,
        };
        if is_done {
            let text = format!("The work of {party} is done.");
            self.voice.say("done", text, json!({ "party": party }))?;
            return Ok(Next::Done);
        }
        let closes = official.manifest()?.terms().closes_at.filter(|_| due == Some(Close));
        let left = closes.and_then(|closes| closes.checked_sub(now())).filter(|&left| left > 0);
        let text = match closes {
            Some(closes) if left.is_some() => format!("Voting ends at {}.", time(closes)),
            None if due == Some(Close) => "Voting ends when `lattice mix close` is run.".to_owned(),
            _ => format!("Now {waiting}."),
        };
        self.voice.waiting(text, waiting)?;
        let standstill = (due != Some(Close) || closes.is_some()).then_some(MOST_AT_A_STANDSTILL);
        Ok(Next::Wait(left.map(Duration::from_secs).or(standstill)))
    }
}
