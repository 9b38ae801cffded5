//! One validator beside its replica of the log: its secrets, large messages, timeouts and events.
//!
//! It has no socket, file or clock of its own, so the network's driver and the simulator run the
//! same code. What it posts follows from the state and its seeds, and never from what it did before.

mod delivery;
pub(super) mod directory;
mod inputs;
pub(super) mod notes;
mod reporter;
mod requests;
pub(super) mod secrets;
mod speaker;
mod spool;
mod turn;
mod waits;
mod watch;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lattice_bft::{Context, Keys, Replica, Storage};
use lattice_core::rand_core::CryptoRng;
use lattice_core::random_seed;

use self::delivery::Delivery;
use self::directory::{StateFile, Stored};
pub(super) use self::notes::Note;
use self::reporter::Reporter;
use self::requests::Proposal;
use self::secrets::Secrets;
use self::speaker::Speaker;
use self::spool::Spool;
pub(super) use self::turn::Actions;
use self::turn::{Passes, Turn};
use self::watch::Watch;
use super::codec::Field;
use super::error::Error;
use super::event::{Ending, Event, Metrics};
use super::machine::Machine;
use super::machine::step::{Kind, Subject};
use super::settings::Settings;
use super::terms::Terms;
use crate::wire::Digest;

/// The most payloads that wait for their slots.
const MAX_PAYLOADS: usize = 4096;

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Setup<'a> {
    /// What errors call the storage.
    pub(super) path: &'a Path,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) keys: Keys,
    pub(super) terms: Terms,
    pub(super) settings: Settings,
    pub(super) passphrase: Option<&'a [u8]>,
    pub(super) rng: Box<dyn CryptoRng + Send>,
}

/// What the host's thread uses too.
#[derive(Clone)]
pub(super) struct Shared {
    pub(super) state: Arc<Mutex<StateFile>>,
    pub(super) metrics: Arc<Mutex<Metrics>>,
}

pub(super) enum Command {
    Payload(u64, Digest),
    Stop,
}

#[derive(Debug)]
pub(super) enum Report {
    Event(Box<Event>),
    Ended(Ending),
}

pub(super) struct Process {
    pub(super) replica: Replica<Machine>,
    pub(super) shared: Shared,
    pub(super) speaker: Speaker,
    settings: Settings,
    /// Those that we were started with.
    terms: Terms,
    passes: Passes,
    reporter: Reporter,
    watch: Watch,
    /// Whether the directory held blocks when we started. None until those are replayed.
    had_history: Option<bool>,
    /// Whether it was one of release 0.1.0.
    is_upgrade: bool,
    /// The height after which we last let go of what is over.
    swept: Option<u64>,
    has_ended: bool,
    #[cfg(test)]
    pub(super) cheat: Option<super::tests::Cheat>,
}

impl Process {
    pub(super) fn open(setup: Setup<'_>) -> Result<Self, Error> {
        let Setup { path, storage, keys, terms, settings, passphrase, mut rng } = setup;
        let wanted = Stored { owner: keys.id(), is_sealed: passphrase.is_some(), reported: 0 };
        let state = StateFile::open(path, storage.clone(), wanted, &terms)?;
        let config = settings.log(keys, &terms, *random_seed(&mut *rng));
        let checkpoint = state
            .released
            .as_deref()
            .filter(|it| state.history.is_some() && it.is_signed(terms.members.roster()));
        let to = settings.change.as_ref().unwrap_or(&terms).clone();
        let proposal = Proposal { from: terms.clone(), to, not_before: Duration::ZERO };
        let speaker = Speaker {
            secrets: Secrets::open(path, wanted.owner, storage.clone(), passphrase, rng)?,
            delivery: Delivery::new(Spool::open(storage.clone(), settings.memory)?),
            waits: Default::default(),
            said: Default::default(),
            payloads: Default::default(),
            checkpoint: checkpoint.cloned().encode(),
            proposal,
        };
        let replica =
            Replica::open(config, storage, Machine::genesis(terms.clone(), settings.budget))?;
        let mut reporter = Reporter::new(state.stored.reported);
        if state.released.as_ref().is_some_and(|released| released.has_open_audit()) {
            reporter.tell_abandoned(0);
        }
        Ok(Self {
            had_history: None,
            is_upgrade: state.released.is_some(),
            reporter,
            shared: Shared { state: Arc::new(Mutex::new(state)), metrics: Arc::default() },
            passes: Passes::new(),
            watch: Watch::default(),
            swept: None,
            has_ended: false,
            replica,
            speaker,
            settings,
            terms,
            #[cfg(test)]
            cheat: None,
        })
    }

    /// Lets `decide` look at the state, if we may sign, and does what it decides. Gives whether
    /// that changed anything, and when it wants another look.
    fn act(
        &mut self,
        now: Duration,
        decide: impl FnOnce(&mut Speaker, &mut Turn<'_>) -> Result<(), Error>,
    ) -> Result<(bool, Option<Duration>), Error> {
        let (replica, settings, passes) = (&self.replica, &self.settings, &self.passes);
        let Some(chain) = replica.chain().filter(|_| replica.is_caught_up()) else {
            return Ok((false, None));
        };
        let (machine, me, actions) = (replica.state(), replica.keys().id(), Actions::default());
        let mut turn = Turn { replica, machine, settings, passes, chain, me, now, actions };
        decide(&mut self.speaker, &mut turn)?;
        let actions = turn.actions;
        #[cfg(test)]
        let actions = super::tests::tamper(self, actions);

        let has_spoken = !actions.transactions.is_empty() || !actions.passes.is_empty();
        actions.notes.into_iter().for_each(|(to, note)| self.replica.send(to, note));
        for body in actions.transactions {
            let is_timeout =
                Subject::split(&body).is_some_and(|(subject, _)| subject.kind == Kind::Timeout);
            self.reporter.metrics.timeouts += u64::from(is_timeout);
            self.replica.submit(body);
        }
        for subject in actions.passes {
            self.note_pass(me, subject);
            let note = Note::Pass(subject).to_bytes();
            for peer in self.replica.state().validators().into_iter().filter(|&peer| peer != me) {
                self.replica.send(peer, note.clone());
            }
        }
        actions.forwards.iter().for_each(|digest| self.replica.forward(digest));
        if actions.is_hurried {
            self.replica.hurry();
        }
        Ok((has_spoken, actions.wake_at))
    }

    /// Lets go of the secrets, messages and notes of all that is over.
    fn sweep(&mut self) -> Result<(), Error> {
        let (machine, me, speaker) =
            (self.replica.state(), self.replica.keys().id(), &mut self.speaker);
        if self.swept.replace(machine.height) != Some(machine.height) {
            speaker.said.retain(|&subject| machine.awaits(me, subject));
            speaker.payloads.retain(|&slot, _| slot > machine.last_slot());
            speaker.secrets.erase_old(machine)?;
            speaker.delivery.sweep(machine)?;
        }
        Ok(())
    }

    fn work(&mut self, cx: &mut Context<Self>) -> Result<Option<Ending>, Error> {
        let now = cx.now();
        loop {
            while let Some(event) = self.replica.poll(now)? {
                self.hear(event, now)?;
            }
            self.had_history.get_or_insert(self.replica.chain().is_some());
            self.check_terms()?;
            self.follow()?;
            let ending = self.ending();
            // Until then the state may be older than the files.
            if self.replica.is_caught_up() || ending == Some(Ending::Left) {
                self.sweep()?;
            }
            if ending.is_some() {
                return Ok(ending);
            }
            if !self.replica.is_caught_up() || self.replica.is_behind() {
                break;
            }
            self.reporter.tell_wins(self.replica.state(), &mut self.speaker.secrets)?;
            let (has_spoken, wake_at) = self.act(now, Speaker::speak)?;
            if !has_spoken {
                match self.replica.poll(now)? {
                    Some(event) => self.hear(event, now)?,
                    None => {
                        wake_at.into_iter().for_each(|time| cx.wake_at(time));
                        break;
                    }
                }
            }
        }
        self.watch_progress(cx).map(|()| None)
    }

    fn end(&mut self, ending: Ending, cx: &mut Context<Self>) {
        self.has_ended = true;
        cx.emit(Report::Ended(ending));
        cx.stop();
    }
}

impl lattice_bft::Node for Process {
    type Application = Machine;
    type Command = Command;
    type Event = Report;
    type Error = Error;

    fn replica(&mut self) -> &mut Replica<Machine> {
        &mut self.replica
    }

    fn run(&mut self, cx: &mut Context<Self>) -> Result<(), Error> {
        if self.has_ended {
            return Ok(());
        }
        let ending = self.work(cx);
        *lock(&self.shared.metrics) = self.reporter.measure(&self.replica);
        self.reporter.events.drain(..).for_each(|event| cx.emit(Report::Event(event.into())));
        ending?.into_iter().for_each(|ending| self.end(ending, cx));
        Ok(())
    }

    fn command(&mut self, command: Command, cx: &mut Context<Self>) -> Result<(), Error> {
        match command {
            Command::Payload(slot, digest) => {
                self.speaker.payloads.insert(slot, digest);
                if self.speaker.payloads.len() > MAX_PAYLOADS {
                    self.speaker.payloads.pop_last();
                }
            }
            Command::Stop if !self.has_ended => self.end(Ending::Stopped, cx),
            Command::Stop => {}
        }
        Ok(())
    }
}
