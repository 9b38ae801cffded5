//! One look at the board, and the one thing that is then due.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tripwire_mixnet::audit::Waiting;
use tripwire_mixnet::net::{Agenda, Delivery, OfficialDir};
use tripwire_mixnet::roles::{Duty, Step};
use tripwire_mixnet::{Error, Misuse, Party, RecordType};

use super::Attendant;
use super::stop::{Stop, aborted};
use crate::mix::official::chores;
use crate::mix::official::step::{describe, erasure, working};

pub(super) enum Next {
    Again,
    /// For news, but no longer than this.
    Wait(Option<Duration>),
    Done,
}

impl Attendant<'_> {
    pub(super) fn round(&mut self) -> Result<Next, Stop> {
        let mut official = self.orders.dir.open_with(&mut self.passphrase, self.console)?;
        let (was_erased, was_finished) = (official.is_erased(), official.is_finished());
        let mut next = self.join(&mut official).and_then(|()| self.serve(&mut official));
        // An abort may show only in a log that this official cannot otherwise follow.
        if matches!(next, Err(Stop::Passing(_)))
            && official.manifest().is_ok()
            && official.is_halted()?
        {
            next = Err(aborted().into());
        }
        if official.is_finished() && !was_finished {
            self.voice.say("finished", chores::finished(official.party()?), Value::Null)?;
        } else if official.is_erased() && !was_erased {
            self.voice.say("erased", erasure(official.party()?), Value::Null)?;
        }
        next
    }

    pub(super) fn call<T>(
        &self,
        official: &mut OfficialDir,
        work: impl FnOnce(&mut OfficialDir) -> Result<T, Error>,
    ) -> Result<T, Stop> {
        working(official, self.console, work).map_err(|error| match error {
            // Whoever answers there now, it was the board before.
            Error::Invalid(Misuse::OtherElection { .. } | Misuse::OtherBoard { .. })
                if self.has_met =>
            {
                Stop::Passing(error.to_string())
            }
            error => error.into(),
        })
    }

    fn serve(&mut self, official: &mut OfficialDir) -> Result<Next, Stop> {
        // First, since a damaged file may be what keeps this official from reading the log.
        self.call(official, |it| it.repair_files(&self.board))?;
        let Agenda { duty, absent, waiting, bad_deal, .. } =
            self.call(official, |it| it.agenda(&self.board))?;
        self.has_met = true;
        if let Some(damage) = bad_deal.filter(|_| !std::mem::replace(&mut self.has_warned, true)) {
            let text =
                format!("Tell the other officials that {damage}. It could not be recovered.");
            self.voice.say("warning", text, Value::Null)?;
        }
        let due = waiting.awaited.first().map(|awaited| awaited.record);
        if !matches!(duty, Duty::Confirm(dealer) if self.asked == Some((dealer, due))) {
            (self.asked, self.confirmation) = (None, None);
        }
        self.awaited.retain(|&((_, kind), _)| kind == due);
        for &mixer in &absent {
            if self.time_left(mixer, due, self.orders.summon_after).is_zero() {
                return self.take(official, Step::Summons(mixer));
            }
        }
        let after = self.orders.summon_after;
        let summons = absent.iter().map(|&mixer| self.time_left(mixer, due, after)).min();
        let next = match duty {
            Duty::Take(kind) => self.post(official, kind, &waiting)?,
            Duty::Cosign => self.take(official, Step::Cosign)?,
            Duty::Proxy(dealer) => self.take(official, Step::Proxy(dealer))?,
            Duty::Share(dealer) => self.share(official, dealer)?,
            Duty::Confirm(dealer) => self.confirm(official, dealer, due)?,
            Duty::LowTurnout { voters, least } => {
                let text = format!(
                    "Voting has ended with {voters} voter(s), and the close needs {least}. Unless \
                     this clock is wrong, run `lattice mix abort`."
                );
                self.voice.say("turnout", text, json!({ "voters": voters, "least": least }))?;
                Next::Wait(None)
            }
            Duty::Finish => {
                self.call(official, |it| it.finish(&self.board))?;
                Next::Again
            }
            _ => self.rest(official, duty == Duty::Done, &waiting)?,
        };
        Ok(match next {
            Next::Wait(most) => Next::Wait(most.into_iter().chain(summons).min()),
            other => other,
        })
    }

    /// What is left of a wait that began when this party's record was first seen to be due.
    fn time_left(&mut self, party: Party, due: Option<RecordType>, wait: Duration) -> Duration {
        let known = self.awaited.iter().find(|(key, _)| *key == (party, due));
        let since = known.map(|&(_, since)| since).unwrap_or_else(|| {
            self.awaited.push(((party, due), Instant::now()));
            Instant::now()
        });
        wait.saturating_sub(since.elapsed())
    }

    pub(super) fn take(
        &mut self,
        official: &mut OfficialDir,
        step: Step<'_>,
    ) -> Result<Next, Stop> {
        // The close is cosigned, and the wires are opened, only on a log that the evidence fits.
        let is_counting = matches!(step, Step::Close | Step::Cosign | Step::Mix | Step::Open);
        if is_counting && self.orders.evidence.paths().next().is_some() {
            let shown = self.evidence(official)?;
            self.call(official, |it| it.weigh(&shown, &self.board))?;
        }
        let delivery = self.call(official, |it| it.take(step, &self.board))?;
        let (text, json) = describe(official.party()?, step, &delivery, None);
        self.voice.say("posted", text, json)?;
        // With nothing posted, a duty that stays would otherwise be taken without a pause.
        Ok(match delivery {
            Delivery::Posted(Some(_)) => Next::Again,
            _ => Next::Wait(Some(Duration::from_millis(100))),
        })
    }

    fn post(
        &mut self,
        official: &mut OfficialDir,
        kind: RecordType,
        waiting: &Waiting,
    ) -> Result<Next, Stop> {
        let shown;
        let step = match kind {
            RecordType::Roll => return self.post_roll(official),
            RecordType::Keys => Step::Keys,
            RecordType::Escrow => Step::Escrow,
            RecordType::Start => Step::Start,
            RecordType::Wires => Step::Wires,
            RecordType::Deal => Step::Deal,
            RecordType::Close => Step::Close,
            RecordType::Gate => Step::Gate,
            RecordType::List => Step::Mix,
            RecordType::Open => Step::Open,
            RecordType::Release => {
                let left = self.time_left(official.party()?, Some(kind), self.orders.release_after);
                if !left.is_zero() {
                    let wait = self.orders.release_after.as_secs();
                    let text =
                        format!("Waiting {wait} second(s) for evidence before the `release`.");
                    self.voice.waiting(text, waiting)?;
                    return Ok(Next::Wait(Some(left)));
                }
                shown = self.evidence(official)?;
                Step::Release(&shown)
            }
            RecordType::Result => Step::Result,
            _ => Step::Manifest,
        };
        self.take(official, step)
    }
}
