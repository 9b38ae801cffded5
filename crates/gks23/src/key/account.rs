//! A share's one record in its ledger: its budget, its latest runs and its peers' counts.
//!
//! The record is bounded, so signing costs the same however many signatures came before. It may
//! forget a run because a signer answers only a run that it finds here.

use std::collections::{BTreeMap, VecDeque};

use lattice_store::{ErrorKind, Ledger, Slot, budget_units};
use lattice_wire::{DecodeError, Kind, Message, PartyId, Reader, RunId, Writer};
use rand_core::Rng;

use crate::primitives::Digest;
use crate::{Budget, Error, KeyShare, Parameters, system_rng};

/// How many of a share's runs can be under way at once.
pub(crate) const REMEMBERED_RUNS: usize = 128;

/// The number under which an account holds a run.
pub(crate) type Ticket = u64;

pub(crate) struct Account {
    pub(crate) left: u64,
    /// The ticket of the first of `runs`.
    first_ticket: Ticket,
    /// Each with the view that it has answered.
    runs: VecDeque<(RunId, Option<Digest>)>,
    /// The highest count that each peer has told us of.
    pub(crate) counts: BTreeMap<PartyId, Count>,
}

/// How many units a share had spent, with a code that only that share can make or check.
#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    pub(crate) spent: u64,
    pub(crate) code: Digest,
}

impl Count {
    pub(crate) const LEN: usize = 8 + 32;

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.u64(self.spent).bytes(&self.code);
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { spent: reader.u64()?, code: *reader.array()? })
    }
}

impl Account {
    fn new(left: u64, first_ticket: Ticket) -> Self {
        Self { left, first_ticket, runs: VecDeque::new(), counts: BTreeMap::new() }
    }

    pub(crate) fn load(
        share: &KeyShare,
        ledger: &mut (impl Ledger + ?Sized),
    ) -> Result<Self, Error> {
        let record = ledger.load(&share.budget_slot())?;
        Self::of_record(share, record.as_deref(), ledger)
    }

    /// Makes a change in one durable step, and starts again if another process got in between.
    pub(crate) fn update<V>(
        share: &KeyShare,
        ledger: &mut (impl Ledger + ?Sized),
        change: impl Fn(&mut Self) -> Result<V, Error>,
    ) -> Result<V, Error> {
        loop {
            let old = ledger.load(&share.budget_slot())?;
            let mut account = Self::of_record(share, old.as_deref(), ledger)?;
            let before = account.to_bytes();
            let value = change(&mut account).map_err(|error| located(error, ledger))?;
            let new = account.to_bytes();
            if new == before
                || ledger.compare_and_swap(&share.budget_slot(), old.as_deref(), &new)?
            {
                return Ok(value);
            }
        }
    }

    fn of_record(
        share: &KeyShare,
        record: Option<&[u8]>,
        ledger: &mut (impl Ledger + ?Sized),
    ) -> Result<Self, Error> {
        let budget = share.parameters().budget();
        let account = match record {
            // Until its first run, an account is the ledger's own record of a budget.
            Some(record) if let Some(left) = budget_units(record) => Ok(Self::new(left, 0)),
            Some(record) => Self::from_bytes(record),
            // Time bounds this budget, so it needs no memory. The tickets must be new, and the
            // caller's generator may have come back from a snapshot.
            None if budget == Budget::Max && share.is_confirmed() => {
                Ok(Self::new(budget.signatures(), system_rng().next_u64()))
            }
            None if budget == Budget::Max || !share.is_confirmed() && share.is_noted(ledger)? => {
                return Err(Error::Unconfirmed);
            }
            None => return Err(located(refusal(ErrorKind::NoBudget), ledger)),
        };
        account.map_err(|error| located(Error::Ledger(error.into()), ledger))
    }

    /// Notes a run before its nonce exists.
    pub(crate) fn start(&mut self, run: RunId) -> Result<Ticket, Error> {
        if self.left == 0 {
            return Err(refusal(ErrorKind::Exhausted));
        }
        if self.runs.iter().any(|(started, _)| *started == run) {
            return Err(refusal(ErrorKind::AlreadyUsed));
        }
        let ticket = self.first_ticket.wrapping_add(self.runs.len() as u64);
        if self.runs.len() == REMEMBERED_RUNS {
            self.runs.pop_front();
            self.first_ticket = self.first_ticket.wrapping_add(1);
        }
        self.runs.push_back((run, None));
        Ok(ticket)
    }

    /// Binds a run to its view, for one unit. The same view again gives the same answer, for free.
    pub(crate) fn answer(&mut self, ticket: Ticket, run: RunId, view: Digest) -> Result<(), Error> {
        let index = usize::try_from(ticket.wrapping_sub(self.first_ticket)).ok();
        let found = index.and_then(|index| self.runs.get_mut(index));
        match found.filter(|(started, _)| *started == run) {
            Some((_, answered @ None)) => {
                self.left =
                    self.left.checked_sub(1).ok_or_else(|| refusal(ErrorKind::Exhausted))?;
                *answered = Some(view);
                Ok(())
            }
            Some((_, Some(answered))) if *answered == view => Ok(()),
            _ => Err(Error::StaleRun),
        }
    }
}

fn refusal(kind: ErrorKind) -> Error {
    Error::Ledger(kind.into())
}

fn located(error: Error, ledger: &(impl Ledger + ?Sized)) -> Error {
    match (error, ledger.path()) {
        (Error::Ledger(cause), Some(path)) => Error::Ledger(cause.at(path)),
        (error, _) => error,
    }
}

impl Message for Account {
    const KIND: Kind = Kind::new("gks23 account");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        let views = self.runs.iter().filter(|(_, view)| view.is_some()).count();
        24 + 33 * self.runs.len() + 32 * views + (2 + Count::LEN) * self.counts.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.u64(self.left).u64(self.first_ticket).count(self.runs.len());
        for (run, view) in &self.runs {
            writer.bytes(run.as_bytes()).bool(view.is_some());
            writer.bytes(view.as_slice().as_flattened());
        }
        writer.count(self.counts.len());
        for (peer, count) in &self.counts {
            peer.write(writer);
            count.write(writer);
        }
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let mut account = Self::new(reader.u64()?, reader.u64()?);
        for _ in 0..reader.count(REMEMBERED_RUNS, 33)? {
            let run = RunId::from_bytes(*reader.array()?);
            let view = if reader.bool()? { Some(*reader.array()?) } else { None };
            account.runs.push_back((run, view));
        }
        for _ in 0..reader.count(Parameters::MAX_PARTIES.into(), 2 + Count::LEN)? {
            let peer = PartyId::read(reader, Parameters::MAX_PARTIES)?;
            account.counts.insert(peer, Count::read(reader)?);
        }
        Ok(account)
    }
}

impl KeyShare {
    /// How many more signatures this share may contribute to, or [`Error::Unconfirmed`].
    pub fn remaining(&self, ledger: &mut (impl Ledger + ?Sized)) -> Result<u64, Error> {
        Account::load(self, ledger).map(|account| account.left)
    }

    /// Gives the share as a [confirmed](Self::is_confirmed) one, to be stored in place of this.
    ///
    /// If [`remaining`](Self::remaining) says [`Error::Unconfirmed`], call it only on the word of
    /// a trusted party whose key generation finished, since all honest parties then have shares.
    /// It never refills [`Budget::One`] or [`Budget::Year`]: those need the ledger of their key
    /// generation, and a budget that is open stays as it is.
    pub fn confirm(&self, ledger: &mut (impl Ledger + ?Sized)) -> Result<Self, Error> {
        match self.remaining(ledger) {
            Err(Error::Unconfirmed) if self.is_noted(ledger)? => {
                ledger.grant(&self.budget_slot(), self.parameters().budget().signatures())?;
            }
            Ok(_) | Err(Error::Unconfirmed) => {}
            Err(error) => return Err(error),
        }
        Ok(self.confirmed())
    }

    /// Marks the one ledger in which the budget may be opened.
    pub(crate) fn note(&self, ledger: &mut (impl Ledger + ?Sized)) -> Result<(), Error> {
        Ok(ledger.bind(&self.stored_slot(), &[])?)
    }

    fn is_noted(&self, ledger: &mut (impl Ledger + ?Sized)) -> Result<bool, Error> {
        Ok(ledger.bound_value(&self.stored_slot())?.is_some())
    }

    fn stored_slot(&self) -> Slot {
        Slot::new("gks23 stored share", &[self.budget_slot().as_bytes()])
    }

    pub(crate) fn budget_slot(&self) -> Slot {
        Slot::new("gks23 budget", &[self.group().id(), &self.party().number().to_le_bytes()])
    }
}
