//! The secret side of an election: what one party sends in each step.
//!
//! Every message is a function of the secret key and the public side, so a restarted party says
//! the same again. The ledger covers the case in which the public side is not the same.

use lattice_core::declassify;
use lattice_store::{Ledger, Slot};
use subtle::ConstantTimeEq;

use super::Progress;
use super::mixer::Prepared;
use super::token::Notice;
use crate::keys::ticket::{Ternary, Ticket, Tickets};
use crate::wire::{Coin, Envelope, hash};
use crate::{Error, Phase, SecretKey, Store};

const READY: Envelope = Envelope::new("qelect ready");

/// One party's ticket in a table.
pub(crate) struct TicketOpening {
    pub(crate) coin: Coin,
    pub(crate) secret: Ternary,
    /// Bound in the ledger once the ticket must not be used again.
    given_up: Slot,
}

impl TicketOpening {
    /// `None` if the party has no ticket, or one that came from another secret key.
    pub(crate) fn find(key: &SecretKey, lane: u16, tickets: &Tickets) -> Option<Self> {
        let entry = tickets[key.party().index()].as_ref()?;
        let coin = key.ticket_coin(lane, &entry.origin);
        let (ticket, secret) = Ticket::from_coin(key.party(), lane, &coin);
        let given_up = Slot::new("qelect v1 ticket given up", &[entry.ticket.digest()]);
        let is_ours = declassify(ticket.digest().ct_eq(entry.ticket.digest()).into());
        is_ours.then_some(Self { coin, secret, given_up })
    }

    pub(crate) fn give_up(&self, ledger: &mut dyn Ledger) -> Result<(), Error> {
        Ok(ledger.bind(&self.given_up, &[])?)
    }
}

pub(crate) struct Speaker<'a> {
    pub(crate) key: &'a SecretKey,
    pub(crate) election: &'a Progress,
}

impl Speaker<'_> {
    /// `prepared` is this party's for this slot, if it made that ahead of time.
    pub(crate) fn speak(
        &self,
        prepared: Option<&Prepared>,
        ledger: &mut dyn Ledger,
        store: &mut dyn Store,
    ) -> Result<Option<Vec<u8>>, Error> {
        match self.election.phase {
            Phase::Mix => self.mix(prepared, ledger),
            Phase::Claim => self.claim(ledger),
            Phase::Open => self.open(ledger),
            _ => match self.sign(ledger, store) {
                // Without round 1 it cannot sign, and the next attempt does without it.
                Err(Error::Unavailable { .. }) => Ok(None),
                result => result,
            },
        }
    }

    /// The name in the ledger of something that this party does once in this slot.
    fn once(&self, purpose: &str, step: u32) -> Slot {
        let (party, slot) = (self.key.party().number(), self.election.layout.slot);
        let numbers = [party.into(), slot, step.into()].map(u64::to_le_bytes);
        Slot::new(purpose, &[self.election.key.id(), numbers.as_flattened()])
    }

    /// Bound in the ledger once this party has taken round 1 on anybody's word.
    pub(crate) fn follower_mark(&self) -> Slot {
        self.once("qelect v1 follower", 0)
    }

    fn mixing_coin(&self) -> Coin {
        self.key.mixing_coin(&self.election.key, self.election.layout.slot)
    }

    fn mix(
        &self,
        prepared: Option<&Prepared>,
        ledger: &mut dyn Ledger,
    ) -> Result<Option<Vec<u8>>, Error> {
        let (Progress { key, layout, .. }, me) = (self.election, self.key.party());
        if !self.election.invitation().0.contains(&me) {
            return Ok(self.key.has_share_of(key).then(|| READY.seal(&layout.id, 0, |_| {})));
        }
        ledger.bind(&self.once("qelect v1 mixing coin", 0), &layout.id)?;
        Ok(Some(match prepared {
            Some(prepared) => prepared.message(layout),
            None => Prepared::new(key, me, &self.mixing_coin()).message(layout),
        }))
    }

    fn sign(
        &self,
        ledger: &mut dyn Ledger,
        store: &mut dyn Store,
    ) -> Result<Option<Vec<u8>>, Error> {
        let (election, attempt) = (self.election, self.election.attempt());
        let holding = self.key.holding_of(&election.key);
        let Some(holding) = holding.filter(|_| attempt.has(self.key.party())) else {
            return Ok(None);
        };
        if ledger.bound_value(&self.follower_mark())?.is_some() {
            return Ok(None);
        }
        let message = attempt.sign(election.key.committee(), self.key, holding, |index| {
            election.target_of(&attempt, index, store)
        })?;
        ledger.bind(&self.once("qelect v1 ciphertext", 0), &election.mixed().digest)?;
        let digest = hash("qelect v1 issued share").field(&message).digest();
        ledger.bind(&self.once("qelect v1 share", election.step().number), &digest)?;
        Ok(Some(message))
    }

    fn ticket(&self) -> Option<TicketOpening> {
        TicketOpening::find(self.key, self.election.lane(), &self.election.layout.tickets)
    }

    fn wins_with(&self, ticket: &TicketOpening) -> bool {
        let token = self.election.token.as_ref();
        token
            .is_some_and(|token| declassify(token.matches(self.key.party(), &ticket.secret).into()))
    }

    pub(crate) fn is_leader(&self) -> bool {
        self.ticket().is_some_and(|ticket| self.wins_with(&ticket))
    }

    /// A new ticket, unless the present one is still fit for use.
    fn new_ticket(
        &self,
        present: Option<&TicketOpening>,
        ledger: &mut dyn Ledger,
    ) -> Result<Option<Ticket>, Error> {
        if let Some(ticket) = present
            && ledger.bound_value(&ticket.given_up)?.is_none()
        {
            return Ok(None);
        }
        let lane = self.election.lane();
        let coin = self.key.ticket_coin(lane, &self.election.layout.id);
        Ok(Some(Ticket::from_coin(self.key.party(), lane, &coin).0))
    }

    fn claim(&self, ledger: &mut dyn Ledger) -> Result<Option<Vec<u8>>, Error> {
        let present = self.ticket();
        let winning = present.as_ref().filter(|ticket| self.wins_with(ticket));
        // Once its coin has left, a ticket is open to all, even if the claim comes too late.
        winning.map(|ticket| ticket.give_up(ledger)).transpose()?;
        let coin = winning.map(|ticket| ticket.coin.clone());
        let ticket = self.new_ticket(present.as_ref(), ledger)?;
        Ok(Notice { coin, ticket }.seal(Notice::CLAIM, &self.election.layout.id))
    }

    fn open(&self, ledger: &mut dyn Ledger) -> Result<Option<Vec<u8>>, Error> {
        let me = self.key.party();
        // A party that has lost the secret key that it mixed with would be blamed for another coin.
        let coin = self.election.mixed().has(me).then(|| self.mixing_coin());
        let coin = coin.filter(|coin| self.election.replay_mixer(me, coin).is_some());
        let ticket = match self.election.may_replace_ticket(me) {
            true => self.new_ticket(self.ticket().as_ref(), ledger)?,
            false => None,
        };
        Ok(Notice { coin, ticket }.seal(Notice::OPENING, &self.election.layout.id))
    }
}
