//! The DKG's rounds: commit, publish, deal, complain and answer.

use std::collections::BTreeMap;

use lattice_core::ring::{Ntt, Poly};
use lattice_wire::{DecodeError, PartyId};
use zeroize::Zeroizing;

use super::step_of;
use crate::keys::Holding;
use crate::keys::dealing::{
    CoinShare, Commitment, Dealing, Dealt, Setting, key_piece_digest, pair_key,
};
use crate::keys::ticket::Ticket;
use crate::params::RINGS;
use crate::wire::{
    Coin, Digest, Envelope, find, read_by_party, read_parties, write_by_party, write_parties,
};
use crate::{Error, Outgoing, Phase, PublicKey, SecretKey, Store};

const COMMITMENT: Envelope = Envelope::new("qelect commitment");
const KEY_PIECE: Envelope = Envelope::new("qelect key piece");
const DEALT: Envelope = Envelope::new("qelect dealt shares");
const COMPLAINTS: Envelope = Envelope::new("qelect complaints");
const ANSWERS: Envelope = Envelope::new("qelect answers");

pub(crate) struct Rounds {
    pub(crate) setting: Setting,
    me: PartyId,
    coin: Coin,
    /// Ours, while it is likely to be needed. It is large, and the coin gives it again.
    pub(crate) dealing: Option<Dealing>,
    /// What we dealt to each party for our pair key.
    pair_halves: Vec<Coin>,
    /// Those who have done everything so far.
    dealers: BTreeMap<PartyId, Dealer>,
    /// The sum of the dealers' pieces of the public key.
    sum: Poly<Ntt>,
    /// The sum of the key shares that we were dealt.
    share: Poly<Ntt>,
    /// One for each lane, from each party that published a valid piece.
    pub(crate) tickets: Vec<(PartyId, Vec<Ticket>)>,
}

struct Dealer {
    commitment: Commitment,
    /// What it gave us beside the key share.
    received: Option<(Coin, CoinShare)>,
    /// In rising order.
    complainers: Vec<PartyId>,
}

impl Rounds {
    pub(crate) fn new(setting: Setting, me: PartyId, coin: Coin) -> Self {
        let dealing = Dealing::new(&setting, me, &coin);
        Self {
            pair_halves: dealing.dealt.iter().map(|dealt| dealt.pair_half.clone()).collect(),
            dealing: Some(dealing),
            setting,
            me,
            coin,
            dealers: BTreeMap::new(),
            sum: Poly::zero(&RINGS.wide),
            share: Poly::zero(&RINGS.narrow),
            tickets: Vec::new(),
        }
    }

    fn body_len(&self, phase: Phase) -> usize {
        let committee = &self.setting.committee;
        match phase {
            Phase::Commit => Commitment::ENCODED_LEN,
            Phase::Publish => {
                RINGS.wide.poly_len() + usize::from(committee.lanes()) * Ticket::ENCODED_LEN
            }
            Phase::Deal => Dealt::MAX_LEN,
            Phase::Complain => 4 + 2 * usize::from(committee.parties()),
            _ => {
                let most = self.dealers.values().map(|dealer| dealer.complainers.len()).max();
                4 + most.unwrap_or(0) * (2 + Dealt::MAX_LEN)
            }
        }
    }

    pub(crate) fn max_message_len(&self, phase: Phase) -> usize {
        // No other kind has a longer name.
        DEALT.len(self.body_len(phase))
    }

    pub(crate) fn speak(&mut self, phase: Phase, key: &SecretKey) -> Outgoing {
        let (id, len) = (self.setting.key_id, self.body_len(phase));
        let complainers = match self.dealers.get(&self.me) {
            Some(dealer) => dealer.complainers.as_slice(),
            None if phase == Phase::Commit => &[],
            None => return Outgoing::Nothing,
        };
        if phase == Phase::Complain {
            let unproven = self.dealers.iter().filter(|(_, dealer)| dealer.received.is_none());
            let unproven = Vec::from_iter(unproven.map(|(&party, _)| party));
            return Outgoing::Broadcast(COMPLAINTS.seal(&id, len, |w| write_parties(w, &unproven)));
        }
        if phase == Phase::Answer && complainers.is_empty() {
            return Outgoing::Nothing;
        }
        let again = || Dealing::new(&self.setting, self.me, &self.coin);
        let dealing = &*self.dealing.get_or_insert_with(again);
        Outgoing::Broadcast(match phase {
            Phase::Commit => COMMITMENT.seal(&id, len, |writer| dealing.commitment.write(writer)),
            Phase::Publish => KEY_PIECE.seal(&id, len, |writer| {
                dealing.key_piece.public().write(writer);
                for lane in 0..self.setting.committee.lanes() {
                    Ticket::from_coin(self.me, lane, &key.ticket_coin(lane, &id)).0.write(writer);
                }
            }),
            Phase::Deal => {
                let seal = |dealt: &Dealt| Zeroizing::new(DEALT.seal(&id, len, |w| dealt.write(w)));
                let messages = self.dealers.keys().map(|&j| (j, seal(&dealing.dealt[j.index()])));
                let messages = messages.collect();
                self.dealing = None;
                return Outgoing::Private(messages);
            }
            _ => {
                let answers = complainers.iter().map(|&j| (j, &dealing.dealt[j.index()]));
                let answers = Vec::from_iter(answers);
                ANSWERS.seal(&id, len, |w| write_by_party(w, &answers, |dealt, w| dealt.write(w)))
            }
        })
    }

    /// Each step reads all that it needs before it changes anything, so an error leaves it open.
    pub(crate) fn hear(&mut self, phase: Phase, store: &mut dyn Store) -> Result<(), Error> {
        match phase {
            Phase::Commit => self.hear_commitments(store),
            Phase::Publish => self.hear_key_pieces(store),
            Phase::Deal => self.hear_shares(store),
            Phase::Complain => self.hear_complaints(store),
            _ => self.hear_answers(store),
        }
    }

    /// Fails if too few dealers are left to hold the key.
    pub(crate) fn check_quorum(&self, phase: Phase) -> Result<(), Error> {
        let committee = &self.setting.committee;
        if self.dealers.len() >= committee.threshold().into() {
            return Ok(());
        }
        let absent = committee.members().filter(|party| !self.dealers.contains_key(party));
        Err(Error::missing(step_of(phase), absent.collect()))
    }

    fn hear_commitments(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        let Setting { committee, key_id, .. } = &self.setting;
        let dealers = store.gather(step_of(Phase::Commit), committee, |_, message| {
            let commitment = COMMITMENT.open(key_id, message, Commitment::read).ok()?;
            Some(Dealer { commitment, received: None, complainers: Vec::new() })
        })?;
        self.dealers = dealers.into_iter().collect();
        Ok(())
    }

    fn read_key_piece(&self, dealer: PartyId, message: &[u8]) -> Option<(Poly<Ntt>, Vec<Ticket>)> {
        let (Setting { committee, key_id, .. }, entry) =
            (&self.setting, self.dealers.get(&dealer)?);
        let read = KEY_PIECE.open(key_id, message, |reader| {
            let packed = reader.clone().bytes(RINGS.wide.poly_len())?;
            if key_piece_digest(key_id, dealer, packed) != entry.commitment.key_piece {
                return Err(DecodeError::invalid("the piece is not the one that was committed to"));
            }
            let piece = Poly::read(&RINGS.wide, reader)?;
            let tickets = (0..committee.lanes()).map(|_| Ticket::read(reader));
            Ok((piece, tickets.collect::<Result<_, _>>()?))
        });
        read.ok()
    }

    fn hear_key_pieces(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        let (mut sum, committee) = (Poly::zero(&RINGS.wide), &self.setting.committee);
        self.tickets = store.gather(step_of(Phase::Publish), committee, |dealer, message| {
            let (piece, tickets) = self.read_key_piece(dealer, message)?;
            sum += &piece;
            Some(tickets)
        })?;
        self.dealers.retain(|&dealer, _| find(&self.tickets, dealer).is_some());
        self.sum = sum;
        Ok(())
    }

    fn read_dealt(&self, dealer: PartyId, message: &[u8]) -> Option<Dealt> {
        let (Setting { committee, key_id, .. }, entry) =
            (&self.setting, self.dealers.get(&dealer)?);
        let read = |reader: &mut _| Dealt::read(committee, self.me, &entry.commitment, reader);
        DEALT.open(key_id, message, read).ok()
    }

    fn hear_shares(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        let (mut share, committee) = (Poly::zero(&RINGS.narrow), &self.setting.committee);
        let received = store.gather(step_of(Phase::Deal), committee, |dealer, message| {
            let Dealt { key_share, pair_half, coin_share } = self.read_dealt(dealer, message)?;
            share += &key_share;
            Some((pair_half, coin_share))
        })?;
        self.share = share;
        self.keep(received);
        Ok(())
    }

    fn keep(&mut self, received: Vec<(PartyId, (Coin, CoinShare))>) {
        for (dealer, received) in received {
            self.dealers.entry(dealer).and_modify(|entry| entry.received = Some(received));
        }
    }

    /// A party that sends no list may lack shares, so it cannot hold the key. A dealer with `t`
    /// complaints is dropped too, since its answers would publish its secret.
    ///
    /// An honest party's shares, once published, would complete those of `t - 1` corrupt ones. So
    /// one that was late, as complaints of `t` dealers show, is dropped, and nobody who is dropped
    /// is answered.
    fn hear_complaints(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        let Setting { committee, key_id, .. } = &self.setting;
        let mut lists = store.gather(step_of(Phase::Complain), committee, |party, message| {
            self.dealers.get(&party)?;
            COMPLAINTS.open(key_id, message, read_parties).ok()
        })?;
        let threshold = committee.threshold().into();
        let present = Vec::from_iter(lists.iter().map(|(party, _)| *party));
        let is_present = |dealer: &&PartyId| present.binary_search(dealer).is_ok();
        lists.retain(|(_, list)| list.iter().filter(is_present).count() < threshold);

        let complainers = |dealer: PartyId| {
            let against = lists.iter().filter(move |(_, list)| list.binary_search(&dealer).is_ok());
            against.map(|(party, _)| *party)
        };
        let fails = |d| find(&lists, d).is_none() || complainers(d).count() >= threshold;
        self.drop_dealers(fails, store)?;
        let remaining = Vec::from_iter(self.dealers.keys().copied());
        for (&dealer, entry) in &mut self.dealers {
            let remains = |party: &PartyId| remaining.binary_search(party).is_ok();
            entry.complainers = complainers(dealer).filter(remains).collect();
        }
        Ok(())
    }

    /// If the dealer answers every complaint, this gives the answer to ours, if we made one.
    fn read_answers(&self, dealer: PartyId, message: &[u8]) -> Option<Option<Dealt>> {
        let (Setting { committee, key_id, .. }, entry) =
            (&self.setting, self.dealers.get(&dealer)?);
        let (mut due, mut ours) = (entry.complainers.iter(), None);
        let answered = ANSWERS.open(key_id, message, |reader| {
            read_by_party(reader, |reader| {
                let &holder = due.next().ok_or(DecodeError::invalid("too many answers"))?;
                let dealt = Dealt::read(committee, holder, &entry.commitment, reader)?;
                if holder == self.me {
                    ours = Some(dealt);
                }
                Ok(())
            })
        });
        answered.ok()?.iter().map(|(holder, ())| holder).eq(&entry.complainers).then_some(ours)
    }

    fn hear_answers(&mut self, store: &mut dyn Store) -> Result<(), Error> {
        let (mut late_shares, mut received) = (Poly::zero(&RINGS.narrow), Vec::new());
        let committee = &self.setting.committee;
        let answered = store.gather(step_of(Phase::Answer), committee, |dealer, message| {
            if let Some(dealt) = self.read_answers(dealer, message)?
                && self.dealers[&dealer].received.is_none()
            {
                late_shares += &dealt.key_share;
                received.push((dealer, (dealt.pair_half, dealt.coin_share)));
            }
            Some(())
        })?;
        let accused = self.dealers.iter().filter(|(_, entry)| !entry.complainers.is_empty());
        let accused = Vec::from_iter(accused.map(|(&dealer, _)| dealer));
        let fails = |d| accused.binary_search(&d).is_ok() && find(&answered, d).is_none();
        self.drop_dealers(fails, store)?;
        self.share += &late_shares;
        self.keep(received);
        Ok(())
    }

    /// Takes what these dealers gave out of the sums again.
    fn drop_dealers(
        &mut self,
        fails: impl Fn(PartyId) -> bool,
        store: &mut dyn Store,
    ) -> Result<(), Error> {
        let (mut sum, mut share) = (self.sum.clone(), self.share.clone());
        for (&sender, entry) in self.dealers.iter().filter(|(dealer, _)| fails(**dealer)) {
            let step = step_of(Phase::Publish);
            let piece = self.read_key_piece(sender, &store.fetch(step, sender)?);
            sum -= &piece.ok_or(Error::Unavailable { step, sender })?.0;
            if entry.received.is_some() {
                let step = step_of(Phase::Deal);
                let dealt = self.read_dealt(sender, &store.fetch(step, sender)?);
                share -= &dealt.ok_or(Error::Unavailable { step, sender })?.key_share;
            }
        }
        (self.sum, self.share) = (sum, share);
        self.dealers.retain(|&dealer, _| !fails(dealer));
        Ok(())
    }

    /// The joint key, and our part of it if we are a dealer still.
    pub(crate) fn finish(&self) -> (PublicKey, Option<Holding>) {
        let Setting { committee, key_id, .. } = self.setting;
        let commitments = self.dealers.iter().map(|(&dealer, entry)| (dealer, entry.commitment));
        let key = PublicKey::new(committee, key_id, commitments.collect(), self.sum.clone());
        (key, self.holding(key_id))
    }

    fn holding(&self, key_id: Digest) -> Option<Holding> {
        self.dealers.get(&self.me)?;
        // A list that grew would leave copies of the keys behind.
        let mut pair_keys = Vec::with_capacity(self.dealers.len());
        let mut coin_shares = Vec::new();
        for (&dealer, entry) in &self.dealers {
            let (half, coin_share) = entry.received.as_ref()?;
            let ours = (self.me, &self.pair_halves[dealer.index()]);
            pair_keys.push((dealer, pair_key(ours, (dealer, half))));
            coin_shares.push((dealer, coin_share.clone()));
        }
        let (share, coin) = (self.share.clone(), self.coin.clone());
        Some(Holding { key_id, share, coin, pair_keys, coin_shares })
    }
}
