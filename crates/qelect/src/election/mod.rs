//! One single secret leader election (SSLE), from its layout to its audit.
//!
//! [`Progress`] is the public side: a function of the layout and of how each step closed. A party
//! that hears the steps, one that catches up and one that reloads its state all go through
//! [`Progress::close`], so they cannot differ. The secret side is in [`speak`].

mod audit;
pub(crate) mod circuit;
pub(crate) mod decryption;
pub(crate) mod layout;
pub(crate) mod mixer;
pub(crate) mod outcome;
pub(crate) mod record;
mod round_one;
pub(crate) mod speak;
pub(crate) mod token;

use std::collections::BTreeMap;

use lattice_wire::PartyId;

use self::decryption::{Attempt, Target};
use self::layout::SlotLayout;
use self::mixer::{Escrow, MESSAGE_LEN};
use self::record::{Closed, Heard};
pub(crate) use self::round_one::Mixed;
use self::token::{Notice, Token};
use crate::keys::ticket::{Registered, Ticket, Tickets};
use crate::params::DKG_STEPS;
use crate::wire::{Digest, find};
use crate::{
    ClaimError, Error, Mismatch, Phase, ProvisionalClaim, PublicKey, Record, Step, Store, Verdict,
};

const BAD_RECORD: Error = Error::Mismatch(Mismatch::ImpossibleStep);

#[derive(Clone)]
pub(crate) struct Progress {
    pub(crate) key: PublicKey,
    pub(crate) layout: SlotLayout,
    pub(crate) log: Vec<Closed>,
    phase: Phase,
    pub(crate) mixed: Option<Mixed>,
    /// The circuit's result. Only a party that read round 1 has it, and only signers need it.
    target: Option<Target>,
    /// The key holders. The first `t` sign, and one that fails moves to the back.
    queue: Vec<PartyId>,
    /// The attempts that gave a result, each with its index in the log.
    pub(crate) decrypted: Vec<(Attempt, usize)>,
    pub(crate) token: Option<Token>,
    pub(crate) claims: Vec<ProvisionalClaim>,
    /// They count from the lane's next election.
    new_tickets: BTreeMap<PartyId, Ticket>,
    coins: BTreeMap<PartyId, [u8; 32]>,
    /// The mixers whose coins come from their escrows.
    unopened: Vec<PartyId>,
    pub(crate) end: Option<End>,
}

/// What the audit leaves.
#[derive(Clone)]
pub(crate) struct End {
    pub(crate) verdict: Verdict,
    /// For the lane's next election.
    pub(crate) beacon: Digest,
    /// The mixers whose messages do not follow from what their escrows decrypted to.
    pub(crate) failed_escrows: Vec<PartyId>,
}

impl Progress {
    pub(crate) fn new(key: PublicKey, layout: SlotLayout) -> Self {
        Self {
            key,
            layout,
            log: Vec::new(),
            phase: Phase::Mix,
            mixed: None,
            target: None,
            queue: Vec::new(),
            decrypted: Vec::new(),
            token: None,
            claims: Vec::new(),
            new_tickets: BTreeMap::new(),
            coins: BTreeMap::new(),
            unopened: Vec::new(),
            end: None,
        }
    }

    /// Closes a record's steps, which must hold only what hearing them would have kept.
    pub(crate) fn replay(mut self, record: &Record) -> Result<Self, Error> {
        if record.id != self.layout.id || record.stakes != self.layout.stakes {
            return Err(Mismatch::OtherElection.into());
        }
        for step in &record.steps {
            self.close(step.clone())?;
            if self.log.last() != Some(step) {
                return Err(BAD_RECORD);
            }
        }
        Ok(self)
    }

    pub(crate) fn record(&self) -> Record {
        let SlotLayout { id, slot, ref stakes, .. } = self.layout;
        Record { id, slot, stakes: stakes.clone(), steps: self.log.clone() }
    }

    pub(crate) fn is_trial(&self) -> bool {
        self.layout.slot == Step::KEY_GENERATION
    }

    pub(crate) fn lane(&self) -> u16 {
        self.key.committee().lane(self.layout.slot)
    }

    pub(crate) fn step(&self) -> Step {
        let before = if self.is_trial() { DKG_STEPS } else { 0 };
        Step { slot: self.layout.slot, number: before + self.log.len() as u32, phase: self.phase }
    }

    pub(crate) fn max_message_len(&self) -> usize {
        match self.phase {
            Phase::Mix => MESSAGE_LEN,
            Phase::Decrypt | Phase::Recover => self.attempt().message_len(),
            _ => Notice::OPENING.len(Notice::MAX_BODY_LEN),
        }
    }

    /// Closes the open step with what the store holds.
    pub(crate) fn deadline(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        if self.phase == Phase::Mix {
            return self.close_round_one(store);
        }
        let limit = self.max_message_len();
        let heard = store.gather(self.step(), self.key.committee(), |_, message| {
            (message.len() <= limit).then(|| message.to_vec())
        })?;
        self.close(Closed::Heard(heard))
    }

    pub(crate) fn close(&mut self, mut closed: Closed) -> Result<(), Error> {
        if self.end.is_some() {
            return Err(BAD_RECORD);
        }
        match (self.phase, &mut closed) {
            (Phase::Mix, Closed::TooFewMixers) => {}
            (Phase::Mix, Closed::Mixed(summary)) => self.accept_summary(summary)?,
            (Phase::Decrypt | Phase::Recover, Closed::Heard(heard)) => self.hear_shares(heard),
            (Phase::Claim, Closed::Heard(heard)) => self.hear_claims(heard),
            (Phase::Open, Closed::Heard(heard)) => self.hear_openings(heard),
            _ => return Err(BAD_RECORD),
        }
        self.log.push(closed);
        Ok(())
    }

    pub(crate) fn mixed(&self) -> &Mixed {
        self.mixed.as_ref().expect("round 1 is over")
    }

    /// The open attempt. Each one decrypts the same ciphertext, so a signer that has seen the
    /// result cannot force another draw.
    pub(crate) fn attempt(&self) -> Attempt {
        let signers = &self.queue[..self.key.committee().threshold().into()];
        Attempt::new(&self.mixed().digest, self.step().number, signers, &self.unopened)
    }

    fn move_to_back(&mut self, failed: impl Fn(PartyId) -> bool) {
        self.queue.sort_by_key(|&party| failed(party));
    }

    fn hear_shares(&mut self, heard: &mut Heard) {
        let attempt = self.attempt();
        let Some(mut phases) = attempt.combine(heard) else {
            return self.move_to_back(|party| attempt.has(party) && find(heard, party).is_none());
        };
        self.decrypted.push((attempt, self.log.len()));
        if self.phase == Phase::Recover {
            let recovered = self.unopened.iter().copied().zip(phases.iter().map(Escrow::decode));
            self.coins.extend(recovered);
            return self.audit();
        }
        let sample_sum = self.mixed().summary.sample_sum.clone();
        let (tags, signers) = (self.layout.tags(&sample_sum), self.key.committee().threshold());
        self.token = Some(Token { sample_sum, tags, value: phases.swap_remove(0), signers });
        self.target = None;
        self.phase = if self.is_trial() { Phase::Open } else { Phase::Claim };
    }

    /// Reads a message of the claim step. It holds a new ticket, and perhaps a claim.
    pub(crate) fn read_claim(
        &self,
        sender: PartyId,
        message: &[u8],
    ) -> Result<(Option<ProvisionalClaim>, Ticket), ClaimError> {
        let token = self.token.as_ref().ok_or(ClaimError::NoToken)?;
        let Notice { coin, ticket } = Notice::open(Notice::CLAIM, &self.layout.id, message)?;
        let new_ticket = ticket.ok_or(ClaimError::NoNewTicket)?;
        let Some(coin) = coin else { return Ok((None, new_ticket)) };
        let (opened, secret) = Ticket::from_coin(sender, self.lane(), &coin);
        if self.layout.ticket(sender) != Some(&opened) {
            return Err(ClaimError::WrongOpening);
        }
        if !bool::from(token.matches(sender, &secret)) {
            return Err(ClaimError::DidNotWin);
        }
        let SlotLayout { id: election, slot, .. } = self.layout;
        Ok((Some(ProvisionalClaim { election, slot, claimant: sender }), new_ticket))
    }

    fn hear_claims(&mut self, heard: &mut Heard) {
        heard.retain(|&(sender, ref message)| {
            let is_member = self.key.committee().has(sender);
            let Some(Ok((claim, ticket))) = is_member.then(|| self.read_claim(sender, message))
            else {
                return false;
            };
            self.claims.extend(claim);
            self.new_tickets.insert(sender, ticket);
            true
        });
        self.phase = Phase::Open;
    }

    /// A first ticket would change the stakes, so it must come before the next beacon is opened.
    fn may_replace_ticket(&self, party: PartyId) -> bool {
        !self.is_trial()
            && self.layout.ticket(party).is_some()
            && !self.new_tickets.contains_key(&party)
    }

    fn hear_openings(&mut self, heard: &mut Heard) {
        heard.retain(|&(sender, ref message)| {
            let Ok(notice) = Notice::open(Notice::OPENING, &self.layout.id, message) else {
                return false;
            };
            let coin = notice.coin.filter(|_| self.mixed().has(sender));
            let ticket = notice.ticket.filter(|_| self.may_replace_ticket(sender));
            let counts = coin.is_some() || ticket.is_some();
            self.coins.extend(coin.map(|coin| (sender, *coin)));
            self.new_tickets.extend(ticket.map(|ticket| (sender, ticket)));
            counts
        });
        let unopened =
            Vec::from_iter(self.mixed().mixers().filter(|i| !self.coins.contains_key(i)));
        if unopened.is_empty() {
            return self.audit();
        }
        self.move_to_back(|party| unopened.binary_search(&party).is_ok());
        (self.unopened, self.phase) = (unopened, Phase::Recover);
    }

    /// The lane's tickets after this election.
    pub(crate) fn next_tickets(&self) -> Tickets {
        let mut tickets = self.layout.tickets.clone();
        for (party, ticket) in &self.new_tickets {
            let origin = self.layout.id;
            tickets[party.index()] = Some(Registered { ticket: ticket.clone(), origin });
        }
        tickets
    }
}
